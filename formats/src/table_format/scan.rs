//! Data skipping: drops the files whose zones rule out a filter, and scans the others as any files.

use std::fmt;
use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanArray, Int32Array};
use arrow::compute::take;
use firesteel_core::serialization::Packed;
use firesteel_core::{DataType, Field, Result};
use firesteel_plan::table::{
    ExactStatistics, Placement, Pushdown, ScanContext, Source, TableScan, Zone,
};
use firesteel_plan::{Attribute, Expr, Named, Scan};

use super::data_files::Shared;
use super::{DataFile, Overlay, ROW_NUMBER};
use crate::table::{FileScan, ScanFormat, metadata};
use crate::{File, FileFormat, Options, ParquetOptions, Request};

pub(super) struct DataFilesScan {
    table: Arc<Shared>,
    columns: Vec<Named<usize>>,
    files: FileScan,
}

pub(super) fn plan(table: &Arc<Shared>, scan: &Scan) -> Result<DataFilesScan> {
    let context = table.session.now();
    let may_match = matcher(table, &scan.columns, Vec::from_iter(&scan.filters))?;
    let numbers = (0..table.manifest.files()).filter(|&number| may_match(number));
    let numbers = Int32Array::from_iter_values(numbers.map(|number| number as i32));
    let files = context.runtime.map(numbers.len(), |at| file(table, numbers.value(at) as usize))?;

    let width = table.schema.len();
    let (mut stored, mut constants) = (Vec::new(), Vec::<(usize, ArrayRef)>::new());
    for (place, column) in scan.columns.iter().enumerate() {
        match column.value.checked_sub(width) {
            None => match table.constants(column.value)? {
                Some(values) => constants.push((place, take(values, &numbers, None)?)),
                None => stored.push(column.clone()),
            },
            Some(0) => constants.push((place, Arc::new(numbers.clone()))),
            Some(1) => stored.push(Named { value: width, ..column.clone() }),
            Some(hidden) => constants.push((place, metadata::values(hidden - 2, &files)?)),
        }
    }
    let schema = table.schema.iter().cloned().chain([Field::new(ROW_NUMBER, DataType::Int64)]);
    let request = Request {
        mappings: Some(table.mappings.clone()),
        limit: scan.limit,
        ..Request::new(schema.collect(), stored)
    };
    let choice = FileFormat::Parquet(ParquetOptions::new());
    let format = ScanFormat::new(choice, Options::default(), table.storage.options().clone())?;
    let files = FileScan::new(format.into(), scan, files, request, constants, context)?;
    Ok(DataFilesScan { table: table.clone(), columns: scan.columns.clone(), files })
}

fn file(table: &Shared, number: usize) -> Result<File> {
    let DataFile { file, selection, constants } = table.manifest.file(number)?;
    let rows = table.manifest.rows(number);
    let rows = rows.map(|rows| selection.as_ref().map_or(rows, |it| it.count(rows)));
    Ok(file.with_overlay(Overlay { number, rows, selection, constants }))
}

/// Tells by its number whether a file may have a row that meets all `conditions` on `columns`.
fn matcher<'a>(
    table: &'a Shared,
    columns: &'a [Named<usize>],
    conditions: Vec<&'a Expr>,
) -> Result<impl Fn(usize) -> bool + 'a> {
    let used = Vec::from_iter(conditions.iter().flat_map(|condition| condition.columns()));
    let tested =
        columns.iter().filter(|it| it.value < table.schema.len() && used.contains(&it.output));
    let zones = tested.map(|column| Ok((&column.output, table.zones(column.value)?)));
    let zones = zones.collect::<Result<Vec<_>>>()?;
    Ok(move |number: usize| {
        let zone = |column: &Attribute| {
            zones.iter().find(|(own, _)| *own == column).and_then(|(_, zones)| zones.get(number))
        };
        conditions.iter().all(|condition| Zone::may_match(condition, &zone))
    })
}

impl TableScan for DataFilesScan {
    fn open(&self, context: &ScanContext<'_>) -> Result<Box<dyn Source>> {
        let added = context.runtime_filters.iter();
        let added = added.flat_map(|filter| filter.bounds.iter().chain([&filter.condition]));
        let may_match = matcher(&self.table, &self.columns, added.collect())?;
        let numbers = self.files.files.iter().filter_map(|file| Some(file.overlay()?.number));
        let mut files = self.files.clone();
        files.retain(&BooleanArray::from_iter(numbers.map(|it| Some(may_match(it)))))?;
        files.open(context)
    }

    fn pushdown(&self, filter: usize) -> Pushdown {
        self.files.pushdown(filter)
    }

    fn exact_statistics(&self) -> Option<ExactStatistics> {
        self.files.exact_statistics()
    }

    fn placement(&self) -> Placement {
        Placement::Anywhere
    }

    fn pack(&self) -> Result<Packed<dyn TableScan>> {
        self.files.pack()
    }
}

impl fmt::Debug for DataFilesScan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.files.fmt(f)
    }
}
