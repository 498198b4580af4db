//! One worker's reader of a scan's splits.

use std::sync::Arc;

use arrow::array::UInt64Array;
use firesteel_core::{Batch, Column, Flow, Output, Result};
use firesteel_exec::Reader;
use firesteel_plan::Attribute;
use firesteel_plan::table::{Seeker, Sought};

use super::column::RowGroup;
use super::filter::{Filter, Passed};
use super::footprint::Footprint;
use super::scan::ParquetScan;
use super::split::Columns;
use crate::OpenFile;
use crate::columnar::{Origin, Pool};

pub(super) struct ParquetReader<'a> {
    scan: &'a ParquetScan,
    pool: Pool,
    /// The file of the last split.
    open: Option<(usize, Arc<OpenFile>)>,
    filter: Option<Filter>,
}

impl<'a> ParquetReader<'a> {
    pub(super) fn new(scan: &'a ParquetScan) -> Self {
        Self { scan, pool: Pool::default(), open: None, filter: None }
    }

    fn open(&mut self, split: usize) -> Result<(Columns<'_>, &mut Filter)> {
        let scan = self.scan;
        let row_range = &scan.row_ranges[split];
        let (file, footer) = (&scan.files[row_range.file], &*scan.footers[row_range.file]);
        let open = match self.open.take() {
            Some((index, open)) if index == row_range.file => open,
            _ => Arc::new(file.open()?),
        };
        let filter = match &mut self.filter {
            Some(filter) => filter,
            none => none.insert(Filter::new(&scan.request)?),
        };
        let open = &self.open.insert((row_range.file, open)).1;
        let (origins, index) =
            (Origin::of_all(&scan.request, &footer.columns.stored, file), row_range.group);
        let row_bytes = Footprint::of(footer, index, &origins).row_bytes;
        let most_rows = (scan.context.runtime.batch_bytes() / row_bytes.max(1)).max(1);
        let group = RowGroup { file: open, footer, index, pool: &self.pool, most_rows };
        Ok((Columns::new(scan, group, origins, row_range.rows.clone()), filter))
    }
}

impl Reader for ParquetReader<'_> {
    fn read(&mut self, partition: usize, output: &mut dyn Output) -> Result<Flow> {
        let batch_rows = self.scan.batch_rows();
        let places = Vec::from_iter(0..self.scan.request.columns.len());
        let (mut columns, filter) = self.open(partition)?;
        columns.filter(filter, None, &places, &mut |passed, _| {
            output.push_all(passed.batch.chunks(batch_rows).map(Ok))
        })
    }
}

/// The number of a row is its position in its row group.
impl Seeker for ParquetReader<'_> {
    fn seek(
        &mut self,
        split: usize,
        columns: &[Attribute],
        rows: Sought<'_>,
        output: &mut dyn Output,
    ) -> Result<Flow> {
        let batch_rows = self.scan.batch_rows();
        let places = Vec::from_iter(columns.iter().filter_map(|it| self.scan.place_of(it)));
        let mut emit = |Passed { batch, picks }, start: usize| {
            let (rows, start) = (batch.rows(), start as u64);
            let numbers = match picks {
                Some(picks) => {
                    UInt64Array::from_iter_values(picks.iter().map(|&at| start + u64::from(at)))
                }
                None => UInt64Array::from_iter_values(start..start + rows as u64),
            };
            let columns = batch.into_columns().into_iter().chain([Column::flat(numbers)]);
            output.push_all(Batch::new(columns.collect(), rows).chunks(batch_rows).map(Ok))
        };
        let (mut columns, filter) = self.open(split)?;
        match rows {
            Sought::Passing { threshold } => columns.filter(filter, threshold, &places, &mut emit),
            Sought::Numbered(numbers) => columns.fetch(numbers, &places, &mut emit),
        }
    }
}
