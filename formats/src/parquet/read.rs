//! Reads splits: first the columns that the filters test, then the others for the rows that pass.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::UInt32Array;
use firesteel_encoders::{Batch, Column, Flow, Output, Result};
use firesteel_exec::Reader;
use firesteel_plan::{Attribute, Predicate};

use super::column::{Decoder, RowGroup};
use super::prune::may_match;
use super::scan::ParquetScan;
use super::zones;
use crate::OpenFile;
use crate::columnar::{Origin, Pool, decoding};

pub(super) struct ParquetReader<'a> {
    scan: &'a ParquetScan,
    pool: Pool,
    /// The file of the last split.
    open: Option<(usize, Arc<OpenFile>)>,
    predicate: Option<Predicate>,
}

/// The columns of one split.
struct Columns<'a> {
    scan: &'a ParquetScan,
    group: RowGroup<'a>,
    origins: Vec<Origin<'a>>,
    /// Each is made when its column is first needed, which may be never.
    decoders: Vec<Option<Box<dyn Decoder>>>,
}

impl<'a> ParquetReader<'a> {
    pub(super) fn new(scan: &'a ParquetScan) -> Self {
        Self { scan, pool: Pool::default(), open: None, predicate: None }
    }
}

impl Reader for ParquetReader<'_> {
    fn read(&mut self, partition: usize, output: &mut dyn Output) -> Result<Flow> {
        let scan = self.scan;
        let stretch = &scan.stretches[partition];
        let (file, footer) = (&scan.files[stretch.file], &*scan.footers[stretch.file]);
        let open = match self.open.take() {
            Some((index, open)) if index == stretch.file => open,
            _ => Arc::new(file.open()?),
        };
        if self.predicate.is_none() && !scan.request.filters.is_empty() {
            let input = scan.tested.iter().map(|&place| scan.request.columns[place].output.clone());
            self.predicate = Some(Predicate::new(&scan.request.filters, &Vec::from_iter(input))?);
        }
        let open = &self.open.insert((stretch.file, open)).1;
        let mut columns = Columns {
            scan,
            group: RowGroup { file: open, footer, index: stretch.group, pool: &self.pool },
            origins: Origin::of_all(&scan.request, &footer.columns.stored),
            decoders: scan.request.columns.iter().map(|_| None).collect(),
        };

        let batch_rows = scan.context.runtime.options().batch_rows;
        for range in decoding(file, || columns.rows_that_may_match(stretch.rows.clone()))? {
            for start in range.clone().step_by(batch_rows) {
                let rows = start..range.end.min(start + batch_rows);
                if let Some(batch) = columns.batch(rows, self.predicate.as_mut())?
                    && output.push(batch)? == Flow::Enough
                {
                    return Ok(Flow::Enough);
                }
            }
        }
        Ok(Flow::More)
    }
}

impl Columns<'_> {
    /// What is left of `rows` without the pages that an index rules out.
    fn rows_that_may_match(&self, rows: Range<usize>) -> Result<Vec<Range<usize>>> {
        let mut excluded = Vec::new();
        for &place in &self.scan.tested {
            let Some(position) = self.origins[place].exact_position() else { continue };
            let column = &self.scan.request.columns[place].output;
            for (page_rows, zone) in zones::of_pages(&self.group, position)? {
                let zone = |asked: &Attribute| (asked == column).then_some(&zone);
                if !self.scan.request.filters.iter().all(|filter| may_match(filter, &zone)) {
                    excluded.push(page_rows);
                }
            }
        }
        excluded.sort_unstable_by_key(|range| range.start);
        excluded.push(rows.end..rows.end);
        let (mut left, mut start) = (Vec::new(), rows.start);
        for range in excluded {
            left.push(start..range.start.min(rows.end));
            start = start.max(range.end);
        }
        left.retain(|range| !range.is_empty());
        Ok(left)
    }

    /// Those of `rows` that pass, if any do.
    fn batch(
        &mut self,
        rows: Range<usize>,
        predicate: Option<&mut Predicate>,
    ) -> Result<Option<Batch>> {
        let scan = self.scan;
        let tested = scan.tested.iter().map(|&place| self.read(place, &rows, None));
        let tested = Batch::new(tested.collect::<Result<_>>()?, rows.len());
        let passed = predicate.map(|predicate| predicate.select(&tested)).transpose()?;
        let count = passed.as_ref().map_or(rows.len(), |passed| passed.count_set_bits());
        if count == 0 {
            return Ok(None);
        }
        let picks = passed.filter(|_| count < rows.len()).map(|passed| {
            let mut picks = Vec::with_capacity(count);
            picks.extend(passed.set_indices_u32());
            UInt32Array::from(picks)
        });
        let tested = match &picks {
            Some(picks) => tested.take(picks)?,
            None => tested,
        };
        let columns =
            (0..self.origins.len()).map(|place| match scan.tested.binary_search(&place) {
                Ok(at) => Ok(tested.columns()[at].clone()),
                Err(_) => self.read(place, &rows, picks.as_ref().map(|picks| &picks.values()[..])),
            });
        Ok(Some(Batch::new(columns.collect::<Result<_>>()?, count)))
    }

    fn read(&mut self, place: usize, rows: &Range<usize>, picks: Option<&[u32]>) -> Result<Column> {
        let origin = &self.origins[place];
        let Some(position) = origin.position else {
            return Ok(origin.nulls(picks.map_or(rows.len(), <[u32]>::len)));
        };
        decoding(self.group.file.file(), || {
            let decoder = match &mut self.decoders[place] {
                Some(decoder) => decoder,
                none => none.insert(self.group.decoder(position, rows.start)?),
            };
            let column = decoder.read(rows.start, rows.len(), picks);
            origin.convert(
                column.map_err(|error| origin.name_in(error))?,
                &self.scan.context.settings,
            )
        })
    }
}
