//! Data files as a table, with what the log knows of each.

mod deletion_vector;
mod padded;
pub(crate) mod statistics;

use std::sync::{Arc, OnceLock};

use arrow::array::{ArrayRef, StringViewArray};
use firesteel_catalog::transactional::char_lengths;
use firesteel_core::rows::Mode;
use firesteel_core::{DataType, Field, Origin, Result, Value};
use firesteel_formats::File;
use firesteel_formats::table_format::{
    DataFile, DataFiles, FieldMapping, Manifest, RoaringTreemap, RowSelection,
};
use firesteel_functions::{Settings, cast};
use firesteel_plan::table::{Table, Zone};
use firesteel_plan::unresolved::{Relation, RelationKind};
use jiff::tz::TimeZone;

use self::padded::Padded;
use crate::actions::Add;
use crate::config::Config;
use crate::config::schema::TYPE_CHANGES;
use crate::log::Root;

/// The statistics of this many files are parsed as one task.
const FILES_OF_TASK: usize = 1024;

/// A file of the log. All the snapshots that have it share what is learned of it.
pub(crate) struct LogFile {
    pub add: Box<Add>,
    file: OnceLock<File>,
    rows: OnceLock<Option<u64>>,
    deleted: OnceLock<Arc<RoaringTreemap>>,
}

/// Some rows of a file.
#[derive(Clone)]
pub(crate) struct Part {
    pub file: Arc<LogFile>,
    /// Which, if not those that its deletion vector leaves.
    pub selection: Option<RowSelection>,
    /// Values for columns that follow the table's own.
    pub constants: Vec<(usize, Value)>,
}

/// Parts of files, to be read with the schema of `config`.
pub(crate) struct FileSet {
    root: Arc<Root>,
    config: Arc<Config>,
    parts: Vec<Part>,
}

impl LogFile {
    pub(crate) fn new(add: impl Into<Box<Add>>) -> Arc<Self> {
        Arc::new(Self {
            add: add.into(),
            file: OnceLock::new(),
            rows: OnceLock::new(),
            deleted: OnceLock::new(),
        })
    }

    /// How many rows it stores, if the log says.
    pub(crate) fn rows(&self) -> Option<u64> {
        *self.rows.get_or_init(|| statistics::rows(self.add.stats.as_deref()?))
    }

    /// The rows of its deletion vector.
    pub(crate) fn deleted(&self, root: &Root) -> Result<Arc<RoaringTreemap>> {
        if let Some(known) = self.deleted.get() {
            return Ok(known.clone());
        }
        let read = self.add.deletion_vector.as_ref().map(|vector| vector.read(root)).transpose()?;
        Ok(self.deleted.get_or_init(|| Arc::new(read.unwrap_or_default())).clone())
    }
}

impl From<Arc<LogFile>> for Part {
    fn from(file: Arc<LogFile>) -> Self {
        Self { file, selection: None, constants: Vec::new() }
    }
}

impl FileSet {
    pub(crate) fn new(
        root: &Arc<Root>,
        config: &Arc<Config>,
        parts: impl IntoIterator<Item = impl Into<Part>>,
    ) -> Self {
        Self {
            root: root.clone(),
            config: config.clone(),
            parts: parts.into_iter().map(Into::into).collect(),
        }
    }

    pub(crate) fn with_config(self, config: &Arc<Config>) -> Self {
        Self { config: config.clone(), ..self }
    }

    pub(crate) fn into_table(self, description: String) -> Result<Arc<dyn Table>> {
        let lengths = self.config.fields.iter().map(|field| Ok(char_lengths(&field.column()?)));
        let lengths = lengths.collect::<Result<_>>()?;
        Ok(Padded::around(self.with_columns(description, [])?, lengths))
    }

    pub(crate) fn into_relation(self) -> Result<Relation> {
        let description = format!("delta {}", self.root.path);
        Ok(Relation::new(RelationKind::Table(self.into_table(description)?), Origin::Unknown))
    }

    /// The table's columns, and then the `added` ones.
    pub(crate) fn with_columns(
        self,
        description: String,
        added: impl IntoIterator<Item = Field>,
    ) -> Result<DataFiles> {
        let by_name = |field: Field| {
            (field.clone(), FieldMapping { names: vec![field.name], ..Default::default() })
        };
        let columns =
            self.config.columns()?.into_iter().chain(added.into_iter().map(by_name)).collect();
        let root = self.root.clone();
        Ok(DataFiles::new(description, columns, self, &root.storage, &root.session))
    }

    /// For each file, its values in the partition columns.
    pub(crate) fn partitions(&self) -> Result<Vec<Vec<Value>>> {
        let mut partitions = vec![Vec::new(); self.parts.len()];
        for column in self.config.partition_positions()? {
            let data_type = self.config.fields[column].logical()?.data_type;
            let values = Value::read_all(&self.partition_values(column)?, &data_type);
            partitions.iter_mut().zip(values).for_each(|(partition, value)| partition.push(value));
        }
        Ok(partitions)
    }

    /// An empty text is null, and a time with no zone is in UTC.
    fn partition_values(&self, column: usize) -> Result<ArrayRef> {
        let field = &self.config.fields[column];
        let name = field.physical_name(self.config.column_mapping());
        let texts = self.parts.iter().map(|part| {
            let values = &part.file.add.partition_values;
            let in_any_case =
                || Some(values.iter().find(|(key, _)| key.eq_ignore_ascii_case(name))?.1);
            values.get(name).or_else(in_any_case)?.as_deref().filter(|text| !text.is_empty())
        });
        let cast =
            cast::bind(&DataType::String, &field.logical()?.data_type, Mode::Ansi, &in_utc())?;
        let values = cast::apply(&cast, Arc::new(StringViewArray::from_iter(texts)));
        values.map_err(|error| self.root.within(error.in_column(&field.name)))
    }
}

impl Manifest for FileSet {
    fn files(&self) -> usize {
        self.parts.len()
    }

    fn file(&self, number: usize) -> Result<DataFile> {
        let Part { file: logged, selection, constants } = self.parts[number].clone();
        let Add { path, size, modification_time, deletion_vector, .. } = &*logged.add;
        let file = match logged.file.get() {
            Some(file) => file.clone(),
            None => {
                let (path, modified) = (self.root.path_of(path), modification_time.unwrap_or(0));
                let file = self.root.storage.file(&path, *size as u64, modified)?;
                logged.file.get_or_init(|| file).clone()
            }
        };
        let deleted = deletion_vector.as_ref().filter(|_| selection.is_none());
        let deleted = deleted.map(|_| logged.deleted(&self.root).map(RowSelection::Except));
        Ok(DataFile { file, selection: selection.or(deleted.transpose()?), constants })
    }

    fn rows(&self, number: usize) -> Option<u64> {
        self.parts[number].file.rows()
    }

    fn constants(&self, column: usize) -> Result<Option<ArrayRef>> {
        let is_partition = self.config.partition_positions()?.contains(&column);
        is_partition.then(|| self.partition_values(column)).transpose()
    }

    fn zones(&self, column: usize) -> Result<Vec<Zone>> {
        // Bounds that were written for a narrower type may have been rounded to suit it.
        let field =
            self.config.fields.get(column).filter(|it| !it.metadata.contains_key(TYPE_CHANGES));
        let Some(field) = field else { return Ok(Vec::new()) };
        let (name, settings) = (field.physical_name(self.config.column_mapping()), in_utc());
        let (data_type, tasks) =
            (field.logical()?.data_type, Vec::from_iter(self.parts.chunks(FILES_OF_TASK)));
        let zone = |part: &Part| {
            let stats = part.file.add.stats.as_deref();
            stats
                .and_then(|stats| statistics::zone(stats, name, &data_type, &settings))
                .unwrap_or_default()
        };
        let runtime = &self.root.session.context.runtime;
        let zones =
            runtime.map(tasks.len(), |at| Ok(Vec::from_iter(tasks[at].iter().map(zone))))?;
        Ok(zones.into_iter().flatten().collect())
    }
}

fn in_utc() -> Settings {
    Settings::new(TimeZone::UTC)
}
