//! The Parquet files of one version of a table, as a [`Table`].

use std::fmt;
use std::sync::{Arc, OnceLock};

use arrow::array::ArrayRef;
use firesteel_core::{DataType, Field, Result, Schema, Value};
use firesteel_plan::Scan;
use firesteel_plan::table::{ColumnStatistics, Statistics, Table, TableScan, Zone};

use super::{FieldMapping, RowSelection, SessionContext, Storage, scan};
use crate::table::metadata;
use crate::{File, Format, ParquetOptions};

/// The hidden `int` column with the position of a row's file in its [`Manifest`].
pub const FILE_NUMBER: &str = "_firesteel_file";
/// The hidden `bigint` column with the position of a row in its file.
pub const ROW_NUMBER: &str = "_firesteel_row";

/// Estimates come from the footers of up to this many files, and else from a sample of the log.
const SUMMARIZED_FILES: usize = 256;

/// A list of data files, and what their log knows of them. Columns go by their positions.
pub trait Manifest: Send + Sync {
    /// How many files there are.
    fn files(&self) -> usize;

    /// One of them. It is asked only for those that a scan cannot skip.
    fn file(&self, number: usize) -> Result<DataFile>;

    /// How many rows a file has, deleted ones too, if the log says.
    fn rows(&self, number: usize) -> Option<u64>;

    /// A column's value in each file, if it is a partition column of them all.
    fn constants(&self, column: usize) -> Result<Option<ArrayRef>>;

    /// The zone of another column in each file, or none at all.
    fn zones(&self, column: usize) -> Result<Vec<Zone>>;
}

/// A file of a [`Manifest`].
pub struct DataFile {
    /// The file. It remembers its footer, so a manifest should keep it.
    pub file: File,
    /// Which of its rows count, if not all.
    pub selection: Option<RowSelection>,
    /// Values that stand in for columns of this file alone, whether or not it stores them.
    pub constants: Vec<(usize, Value)>,
}

/// The rows of a [`Manifest`]. It is cheap to clone.
#[derive(Clone)]
pub struct DataFiles(pub(super) Arc<Shared>);

pub(super) struct Shared {
    description: String,
    pub schema: Schema,
    pub mappings: Arc<[FieldMapping]>,
    pub manifest: Box<dyn Manifest>,
    pub storage: Storage,
    pub session: SessionContext,
    columns: Vec<KnownValues>,
    statistics: OnceLock<Statistics>,
}

/// What the log says of one column in each file.
#[derive(Default)]
struct KnownValues {
    constants: OnceLock<Option<ArrayRef>>,
    zones: OnceLock<Vec<Zone>>,
}

impl DataFiles {
    /// Each of `columns` has a mapping. The `description` is for `EXPLAIN`.
    pub fn new(
        description: String,
        columns: Vec<(Field, FieldMapping)>,
        manifest: impl Manifest + 'static,
        storage: &Storage,
        session: &SessionContext,
    ) -> Self {
        let (fields, mappings): (Vec<_>, Vec<_>) = columns.into_iter().unzip();
        Self(Arc::new(Shared {
            description,
            columns: fields.iter().map(|_| KnownValues::default()).collect(),
            schema: Schema::new(fields),
            mappings: mappings.into(),
            manifest: Box::new(manifest),
            storage: storage.clone(),
            session: session.clone(),
            statistics: OnceLock::new(),
        }))
    }
}

impl Shared {
    pub(super) fn constants(&self, column: usize) -> Result<Option<&ArrayRef>> {
        let known = &self.columns[column].constants;
        get_or_try(known, || self.manifest.constants(column)).map(Option::as_ref)
    }

    pub(super) fn zones(&self, column: usize) -> Result<&[Zone]> {
        let zones = get_or_try(&self.columns[column].zones, || {
            let Some(values) = self.constants(column)? else { return self.manifest.zones(column) };
            let values = Value::read_all(values, &self.schema[column].data_type);
            Ok(values.into_iter().map(|value| Zone::of_constant(value, 1)).collect())
        });
        zones.map(Vec::as_slice)
    }

    fn summarize(&self) -> Result<Statistics> {
        let (manifest, count) = (&self.manifest, self.manifest.files());
        if count > SUMMARIZED_FILES {
            let sample =
                (0..SUMMARIZED_FILES).map(|at| manifest.rows(at * count / SUMMARIZED_FILES));
            let rows = sample.sum::<Option<u64>>();
            let rows = rows.map(|rows| rows.saturating_mul(count as u64) / SUMMARIZED_FILES as u64);
            return Ok(Statistics { rows, columns: Vec::new() });
        }
        let files = (0..count).map(|number| Ok(manifest.file(number)?.file));
        let stored = self.schema.iter().zip(&*self.mappings).map(|(field, mapping)| {
            Field::new(
                mapping.names.first().unwrap_or(&field.name).clone(),
                field.data_type.clone(),
            )
        });
        let files = files.collect::<Result<Vec<_>>>()?;
        let mut statistics =
            ParquetOptions::new().statistics(&files, &stored.collect(), &self.session.now());
        for (column, summary) in statistics.columns.iter_mut().enumerate() {
            if self.constants(column)?.is_some() {
                *summary = summarize_constants(self.zones(column)?);
            }
        }
        Ok(statistics)
    }
}

fn summarize_constants(zones: &[Zone]) -> ColumnStatistics {
    let distinct = ahash::AHashSet::from_iter(zones.iter().map(|zone| &zone.least)).len() as u64;
    let all = zones.iter().cloned().reduce(Zone::union).filter(|all| !all.least.is_null());
    let range = all.map(|all| (all.least, all.greatest));
    ColumnStatistics { range, distinct: Some(distinct), nulls: None }
}

/// What `cell` has, or else what `make` gives it. A failure, such as a cancellation, is not remembered.
pub fn get_or_try<T>(cell: &OnceLock<T>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    match cell.get() {
        Some(known) => Ok(known),
        None => make().map(|made| cell.get_or_init(|| made)),
    }
}

impl Table for DataFiles {
    fn schema(&self) -> Result<Schema> {
        Ok(self.0.schema.clone())
    }

    fn metadata_columns(&self) -> Schema {
        let numbers = [(FILE_NUMBER, DataType::Int32), (ROW_NUMBER, DataType::Int64)];
        numbers.map(Field::from).into_iter().chain(metadata::columns().to_vec()).collect()
    }

    fn scan(&self, scan: &Scan) -> Result<Arc<dyn TableScan>> {
        Ok(Arc::new(scan::plan(&self.0, scan)?))
    }

    fn statistics(&self) -> Statistics {
        let summarize =
            || self.0.summarize().and_then(|it| firesteel_exec::check_cancelled().map(|()| it));
        get_or_try(&self.0.statistics, summarize).cloned().unwrap_or_default()
    }

    fn locations(&self) -> Vec<String> {
        Vec::new()
    }
}

impl fmt::Display for DataFiles {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.description)
    }
}

impl fmt::Debug for DataFiles {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
