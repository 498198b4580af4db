//! Some files of a snapshot, as the reader of Parquet wants them described.

use std::sync::Arc;

use arrow::array::ArrayRef;
use firesteel_core::{Result, Value};
use firesteel_formats::table_format::{DataFile, DataFiles, FieldMapping, Manifest, RowSelection};
use firesteel_plan::table::Zone;

use super::SnapshotFiles;
use super::mapping::mappings_for_reading;
use crate::corrupt;
use crate::manifest::{Content, Entry};
use crate::partition::{Transform, zone_in_partition};
use crate::types::Field;

/// The id of a `long` column that has each file's data sequence number. No real field has it.
pub(super) const SEQUENCE_ID: i32 = -1;
/// Likewise for the number of its partition among those that have equality deletes, or else -1.
pub(super) const PARTITION_ID: i32 = -2;

/// The columns to read from the files of a snapshot.
pub(super) struct Columns {
    pub snapshot: Arc<SnapshotFiles>,
    pub fields: Vec<Field>,
    mappings: Vec<FieldMapping>,
}

struct FileList {
    columns: Arc<Columns>,
    entries: Vec<Arc<Entry>>,
}

impl Columns {
    pub fn new(snapshot: &Arc<SnapshotFiles>, fields: Vec<Field>) -> Result<Arc<Self>> {
        let settings = snapshot.io.session.now().settings;
        let mappings = mappings_for_reading(&fields, &snapshot.metadata, &settings)?;
        Ok(Arc::new(Self { snapshot: snapshot.clone(), fields, mappings }))
    }

    /// The table of these columns in the files of `entries`.
    pub fn in_files(self: &Arc<Self>, entries: Vec<Arc<Entry>>) -> DataFiles {
        let SnapshotFiles { description, io, .. } = &*self.snapshot;
        let columns = self.fields.iter().map(Field::to_engine).zip(self.mappings.clone()).collect();
        let files = FileList { columns: self.clone(), entries };
        DataFiles::new(description.clone(), columns, files, &io.storage, &io.session)
    }

    /// The value of `field` in all rows of a file, if its entry gives one.
    fn constant(&self, entry: &Entry, field: &Field) -> Result<Option<Value>> {
        let SnapshotFiles { metadata, deletes, .. } = &*self.snapshot;
        match field.id {
            SEQUENCE_ID => return Ok(Some(entry.sequence_number.into())),
            PARTITION_ID => return Ok(Some(deletes.partition_number(&entry.partition).into())),
            _ if entry.content != Content::Data => return Ok(None),
            _ => {}
        }
        let mut transforms = metadata.spec(entry.partition.spec_id)?.transforms_of(field.id);
        let identity = transforms.find(|(_, transform)| **transform == Transform::Identity);
        let Some((at, _)) = identity else { return Ok(None) };
        let value = field.kind.read_avro(entry.partition.values[at].clone());
        let wrong =
            || corrupt(format_args!("{} has a wrong value of `{}`", entry.path, field.name));
        value.map(Some).ok_or_else(wrong)
    }

    fn zone(&self, entry: &Entry, field: &Field) -> Result<Zone> {
        if let Some(value) = self.constant(entry, field)? {
            return Ok(Zone::of_constant(value, entry.rows));
        } else if field.kind.data_type().is_nested() {
            return Ok(Zone::default());
        }
        let zone = entry.zone(field);
        if zone.nulls.is_some() || !zone.least.is_null() || entry.content != Content::Data {
            return Ok(zone);
        }
        let spec = self.snapshot.metadata.spec(entry.partition.spec_id)?;
        Ok(zone_in_partition(field, spec, &entry.partition))
    }
}

impl Manifest for FileList {
    fn files(&self) -> usize {
        self.entries.len()
    }

    fn file(&self, number: usize) -> Result<DataFile> {
        let (entry, snapshot) = (&self.entries[number], &self.columns.snapshot);
        let mut constants = Vec::new();
        for (column, field) in self.columns.fields.iter().enumerate() {
            constants.extend(self.columns.constant(entry, field)?.map(|value| (column, value)));
        }
        let deleted = snapshot.deletes.positions(entry, &snapshot.io)?;
        let selection = deleted.map(RowSelection::Except);
        Ok(DataFile { file: entry.file(&snapshot.io)?, selection, constants })
    }

    fn rows(&self, number: usize) -> Option<u64> {
        Some(self.entries[number].rows)
    }

    fn constants(&self, column: usize) -> Result<Option<ArrayRef>> {
        let field = &self.columns.fields[column];
        let values =
            self.entries.iter().map(|entry| self.columns.constant(entry, field).transpose());
        let Some(values) = values.collect::<Option<Result<Vec<_>>>>() else { return Ok(None) };
        Value::write_all(&values?, &field.kind.data_type()).map(Some)
    }

    fn zones(&self, column: usize) -> Result<Vec<Zone>> {
        let field = &self.columns.fields[column];
        self.entries.iter().map(|entry| self.columns.zone(entry, field)).collect()
    }
}
