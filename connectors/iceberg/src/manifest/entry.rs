//! The entries of a manifest.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use firesteel_core::{Error, Result, Value};
use firesteel_formats::File;
use firesteel_formats::table_format::{RoaringTreemap, get_or_try};
use firesteel_plan::table::Zone;
use serde_json::json;

use super::{ManifestFile, required, schemas};
use crate::avro::{self, Container, Datum, Pairs, Record};
use crate::io::FileIo;
use crate::partition::{Partition, PartitionSpec};
use crate::types::{Field, Schema, Type};

const ADDED: i64 = 1;
const DELETED: i64 = 2;
/// Version 1 requires this field, which nothing reads.
const BLOCK_BYTES: i64 = 64 << 20;

/// The live entries of a manifest, once it has been read.
#[derive(Default)]
pub(crate) struct Entries(OnceLock<Vec<Arc<Entry>>>);

/// A data file or a delete file.
pub(crate) struct Entry {
    pub content: Content,
    pub path: String,
    pub partition: Partition,
    /// Its data sequence number, which says what deletes apply to it, or what it applies to.
    pub sequence_number: i64,
    pub rows: u64,
    pub metrics: Metrics,
    /// The only data file that it deletes from, if it says.
    pub referenced_file: Option<String>,
    /// The positions that it deletes from each data file, once they have been read.
    pub positions: OnceLock<HashMap<String, Arc<RoaringTreemap>>>,
    size: u64,
    /// What keeps it from being read.
    unsupported: Option<String>,
    file: OnceLock<File>,
}

#[derive(Debug, PartialEq)]
pub(crate) enum Content {
    Data,
    PositionDeletes,
    /// A blob of a Puffin file.
    DeletionVector {
        offset: u64,
        length: u64,
    },
    /// With the ids of the fields that must be equal, in order.
    EqualityDeletes(Vec<i32>),
}

/// What a manifest says of the columns of a file.
#[derive(Clone, Default)]
pub(crate) struct Metrics {
    pub values: Pairs,
    pub nulls: Pairs,
    pub nans: Pairs,
    pub lower: Pairs,
    pub upper: Pairs,
}

/// A data file that a commit adds.
pub(crate) struct NewFile {
    pub path: String,
    /// Its values in Avro form.
    pub partition: Vec<Value>,
    pub rows: i64,
    pub size: i64,
    pub metrics: Metrics,
}

impl Entries {
    pub fn get(
        &self,
        manifest: &ManifestFile,
        spec: &PartitionSpec,
        io: &FileIo,
    ) -> Result<&[Arc<Entry>]> {
        let decode = |bytes: &[u8]| {
            let read = |record| Entry::read(record, manifest, spec);
            let entries = Container::open(bytes)?.records(&io.schemas, read)?;
            let live = Vec::from_iter(entries.into_iter().flatten().map(Arc::new));
            // Avro cannot tell that a file ends after the wrong block.
            let is_whole = manifest.live_files().is_none_or(|count| count <= live.len() as i64);
            required(is_whole.then_some(live), "added_files_count")
        };
        get_or_try(&self.0, || io.read(&manifest.path, decode)).map(Vec::as_slice)
    }
}

impl Entry {
    /// The entry, unless it says that its file has been deleted.
    fn read(
        mut entry: Record,
        manifest: &ManifestFile,
        spec: &PartitionSpec,
    ) -> Result<Option<Self>> {
        if required(entry.long(0), "status")? == DELETED {
            return Ok(None);
        }
        let mut file = entry.take(2).into_record();
        let format = required(file.text(101), "file_format")?.to_ascii_lowercase();
        let mut size = |id, name| required(file.long(id).and_then(|it| it.try_into().ok()), name);
        let (rows, bytes) = (size(103, "record_count")?, size(104, "file_size_in_bytes")?);
        let blob = (size(144, "content_offset"), size(145, "content_size_in_bytes"));
        let content = match (file.long(134).unwrap_or(0), manifest.has_deletes) {
            (0, false) => Content::Data,
            (1, true) if format == "puffin" => {
                Content::DeletionVector { offset: blob.0?, length: blob.1? }
            }
            (1, true) => Content::PositionDeletes,
            (2, true) => {
                let ids = file.take(135).into_list().into_iter();
                let ids = ids.map(|id| id.into_value().as_i64()?.try_into().ok());
                let ids = ids.collect::<Option<Vec<_>>>().filter(|ids| !ids.is_empty());
                let mut ids = required(ids, "equality_ids")?;
                ids.sort_unstable();
                Content::EqualityDeletes(ids)
            }
            _ => return required(None, "content"),
        };
        let unsupported = match (&content, &*format) {
            _ if file.bytes(131).is_some() => Some("an encrypted file".to_owned()),
            (Content::DeletionVector { .. }, _) | (_, "parquet") => None,
            _ => Some(format!("the file format {format} in an Iceberg table")),
        };
        let values = file.take(102).into_record().0.into_iter().map(|(_, it)| it.into_value());
        let values = Some(Vec::from_iter(values)).filter(|it| it.len() == spec.fields.len());
        let mut pairs = |id| file.take(id).into_pairs();
        let (nulls, nans, lower, upper) = (pairs(110), pairs(137), pairs(125), pairs(128));
        Ok(Some(Self {
            content,
            path: required(file.text(100), "file_path")?,
            partition: Partition { spec_id: spec.spec_id, values: required(values, "partition")? },
            sequence_number: entry.long(3).unwrap_or(manifest.sequence_number),
            rows,
            metrics: Metrics { values: Pairs::default(), nulls, nans, lower, upper },
            referenced_file: file.text(143),
            positions: OnceLock::new(),
            size: bytes,
            unsupported,
            file: OnceLock::new(),
        }))
    }

    /// The file, which remembers its footer for as long as the entry lives.
    pub fn file(&self, io: &FileIo) -> Result<File> {
        let open = || match &self.unsupported {
            Some(what) => Err(Error::unsupported(what).within(&self.path)),
            None => io.storage.file(&io.locate(&self.path), self.size, 0),
        };
        get_or_try(&self.file, open).cloned()
    }

    /// The zone of a column, as far as the metrics tell.
    pub fn zone(&self, Field { id, kind, .. }: &Field) -> Zone {
        let Metrics { nulls, nans, lower, upper, .. } = &self.metrics;
        let bound = |bounds: &Pairs| kind.read_avro(kind.bound_as_avro(bounds.bytes(*id)?)?);
        let (mut least, mut greatest) = (bound(lower), bound(upper));
        let is_float = kind.data_type().is_float();
        // Old writers gave NaN as one bound, and then the other is not to be trusted.
        if is_float && (least.is_none() || greatest.is_none()) {
            (least, greatest) = (None, None);
        }
        Zone {
            least: least.unwrap_or_default(),
            greatest: greatest.unwrap_or_default(),
            nulls: nulls.number(*id),
            may_have_nan: is_float && nans.number(*id) != Some(0),
            rows: self.rows,
        }
    }
}

/// A manifest of `files` that the snapshot `id` adds. Their partition values have the types `results`.
pub(crate) fn encode_manifest(
    files: &[NewFile],
    id: i64,
    schema: &Schema,
    (spec, results): (&PartitionSpec, &[Type]),
    version: u32,
) -> Result<Vec<u8>> {
    let entry = |file: &NewFile| {
        let values = spec.fields.iter().zip(&file.partition);
        let values = values.map(|(field, value)| (field.field_id, Datum::Value(value.clone())));
        let Metrics { values: counts, nulls, nans, lower, upper } = file.metrics.clone();
        let record = Record::default()
            .with(134, 0i64)
            .with(100, file.path.as_str())
            .with(101, "PARQUET")
            .with_datum(102, Datum::Record(Record(values.collect())))
            .with(103, file.rows)
            .with(104, file.size)
            .with(105, BLOCK_BYTES);
        let metrics = [(109, counts), (110, nulls), (137, nans), (125, lower), (128, upper)];
        let record =
            metrics.into_iter().fold(record, |it, (id, of)| it.with_datum(id, Datum::Pairs(of)));
        // The sequence numbers are left to be inherited from the list.
        let entry = Record::default().with(0, ADDED).with(1, id);
        Datum::Record(entry.with_datum(2, Datum::Record(record)))
    };
    let metadata = [
        ("schema", json!(schema).to_string()),
        ("schema-id", schema.schema_id.to_string()),
        ("partition-spec", json!(spec.fields).to_string()),
        ("partition-spec-id", spec.spec_id.to_string()),
        ("format-version", version.to_string()),
        ("content", "data".to_owned()),
    ];
    let entries = Vec::from_iter(files.iter().map(entry));
    avro::write(&schemas::entry(spec, results, version), &metadata, &entries)
}
