//! Manifest lists.

use firesteel_core::{Error, Result, Value};

use super::{required, schemas};
use crate::avro::{self, Container, Datum, Record};
use crate::corrupt;
use crate::io::FileIo;
use crate::metadata::Snapshot;

/// What a list says of one manifest.
#[derive(Clone, Debug, Default)]
pub(crate) struct ManifestFile {
    pub path: String,
    pub length: i64,
    pub spec_id: i32,
    pub has_deletes: bool,
    pub sequence_number: i64,
    pub min_sequence_number: i64,
    pub added_snapshot_id: i64,
    /// How many files are added, existing and deleted. Version 1 may not say.
    pub files: Option<[i64; 3]>,
    /// Likewise for the rows in those.
    pub rows: Option<[i64; 3]>,
    pub partitions: Vec<FieldSummary>,
    pub first_row_id: Option<i64>,
}

/// What is known of one partition field in all of a manifest's files.
#[derive(Clone, Debug)]
pub(crate) struct FieldSummary {
    pub contains_null: bool,
    pub contains_nan: Option<bool>,
    pub lower: Option<Vec<u8>>,
    pub upper: Option<Vec<u8>>,
}

const FILE_COUNTS: [i32; 3] = [504, 505, 506];
const ROW_COUNTS: [i32; 3] = [512, 513, 514];

/// The manifests of a snapshot.
pub(crate) fn read_list(snapshot: &Snapshot, io: &FileIo) -> Result<Vec<ManifestFile>> {
    if let Some(path) = &snapshot.manifest_list {
        return io.read(path, |bytes| {
            let list = Container::open(bytes)?.records(&io.schemas, ManifestFile::read)?;
            check_complete(&list, snapshot).map(|()| list)
        });
    }
    let describe = |path: &String| {
        io.read(path, |bytes| {
            let id = Container::open(bytes)?.metadata("partition-spec-id").unwrap_or(b"0");
            let spec_id = required(String::from_utf8_lossy(id).parse().ok(), "partition-spec-id")?;
            Ok(ManifestFile { path: path.clone(), spec_id, ..ManifestFile::default() })
        })
    };
    required(snapshot.manifests.as_ref(), "manifest-list")?.iter().map(describe).collect()
}

/// Avro cannot tell that a file ends after the wrong block, so this compares with the summary.
///
/// Writers get totals wrong. So a list may have more files, and fewer if it still has all the rows.
fn check_complete(list: &[ManifestFile], snapshot: &Snapshot) -> Result<()> {
    let total = |key: &str| snapshot.summary.get(key)?.parse::<i64>().ok();
    let deletes = total("total-position-deletes").zip(total("total-equality-deletes"));
    for (has_deletes, key, total_rows) in [
        (false, "total-data-files", total("total-records")),
        (true, "total-delete-files", deletes.map(|(a, b)| a.saturating_add(b))),
    ] {
        let sum = |count: fn(&ManifestFile) -> Option<i64>| {
            let mut manifests = list.iter().filter(|it| it.has_deletes == has_deletes);
            manifests.try_fold(0i64, |sum, it| Some(sum.saturating_add(count(it)?)))
        };
        let rows = sum(ManifestFile::live_rows).zip(total_rows);
        if let Some((files, total)) = sum(ManifestFile::live_files).zip(total(key))
            && files < total
            && rows.is_none_or(|(rows, total)| rows != total)
        {
            return Err(corrupt(format_args!(
                "the manifest list is cut off, since it has {files} files where `{key}` is {total}"
            )));
        }
    }
    Ok(())
}

/// The list of `snapshot`, in a format `version`.
pub(crate) fn encode_list(
    manifests: &[ManifestFile],
    snapshot: &Snapshot,
    version: u32,
) -> Result<Vec<u8>> {
    let numbers = [
        ("format-version", Some(version.into())),
        ("snapshot-id", Some(snapshot.snapshot_id)),
        ("parent-snapshot-id", snapshot.parent_snapshot_id),
        ("sequence-number", snapshot.sequence_number),
        ("first-row-id", snapshot.first_row_id),
    ];
    let metadata = numbers.into_iter().filter_map(|(key, it)| Some((key, it?.to_string())));
    let records = manifests.iter().map(ManifestFile::record).collect::<Result<Vec<_>>>()?;
    avro::write(&schemas::list(version), &Vec::from_iter(metadata), &records)
}

impl ManifestFile {
    /// How many files the snapshot has in it.
    pub fn live_files(&self) -> Option<i64> {
        self.files.map(|[added, existing, _]| added.saturating_add(existing))
    }

    /// How many rows those have.
    pub fn live_rows(&self) -> Option<i64> {
        self.rows.map(|[added, existing, _]| added.saturating_add(existing))
    }

    fn read(mut record: Record) -> Result<Self> {
        if record.bytes(519).is_some() {
            return Err(Error::unsupported("an encrypted manifest"));
        }
        let mut counts =
            |[a, b, c]: [i32; 3]| Some([record.long(a)?, record.long(b)?, record.long(c)?]);
        let (files, rows) = (counts(FILE_COUNTS), counts(ROW_COUNTS));
        let summaries = record.take(507).into_list().into_iter().map(Datum::into_record);
        let summaries = summaries.map(|mut it| FieldSummary {
            contains_null: it.flag(509).unwrap_or(true),
            contains_nan: it.flag(518),
            lower: it.bytes(510),
            upper: it.bytes(511),
        });
        Ok(Self {
            path: required(record.text(500), "manifest_path")?,
            length: required(record.long(501), "manifest_length")?,
            spec_id: required(record.long(502), "partition_spec_id")? as i32,
            has_deletes: record.long(517).unwrap_or(0) != 0,
            sequence_number: record.long(515).unwrap_or(0),
            min_sequence_number: record.long(516).unwrap_or(0),
            added_snapshot_id: record.long(503).unwrap_or(0),
            files,
            rows,
            partitions: summaries.collect(),
            first_row_id: record.long(520),
        })
    }

    fn record(&self) -> Result<Datum> {
        let (files, rows) = self.files.zip(self.rows).ok_or_else(|| {
            Error::unsupported("appending to a snapshot that does not count its files and rows")
        })?;
        let summary = |it: &FieldSummary| {
            let record = Record::default().with(509, it.contains_null).with(518, it.contains_nan);
            let bound = |bytes: &Option<Vec<u8>>| bytes.clone().map_or(Value::Null, Value::Binary);
            Datum::Record(record.with(510, bound(&it.lower)).with(511, bound(&it.upper)))
        };
        let record = Record::default()
            .with(500, self.path.as_str())
            .with(501, self.length)
            .with(502, i64::from(self.spec_id))
            .with(517, i64::from(self.has_deletes))
            .with(515, self.sequence_number)
            .with(516, self.min_sequence_number)
            .with(503, self.added_snapshot_id)
            .with_datum(507, Datum::List(self.partitions.iter().map(summary).collect()))
            .with(520, self.first_row_id);
        let counts = FILE_COUNTS.into_iter().zip(files).chain(ROW_COUNTS.into_iter().zip(rows));
        Ok(Datum::Record(counts.fold(record, |record, (id, count)| record.with(id, count))))
    }
}
