//! Late materialization: filters run in stages, and a column is decoded only for the rows that
//! passed the earlier ones.

use std::ops::Bound::Included;

use arrow::array::{Array, UInt32Array};
use arrow::buffer::BooleanBuffer;
use fearless_simd::dispatch;
use firesteel_core::simd::{BLOCK_BYTES, level};
use firesteel_core::{Batch, Column, Result};
use firesteel_plan::Expr;
use firesteel_plan::table::{Candidates, Intervals, Stage, StagedFilter};
use firesteel_text::scan::Positions;

use super::flat::gather;
use crate::Request;

/// At most this many batches are tested at once. That is about a page.
const MOST_BATCHES: usize = 5;

/// What testing a row costs beside the bytes of its columns, in the time that such a byte takes.
const ROW_COST: f32 = 8.0;

/// The filters of a scan.
pub(super) struct Filter {
    stages: StagedFilter,
    columns: usize,
    batches_at_once: usize,
}

/// The rows that passed.
pub(super) struct Passed {
    pub batch: Batch,
    /// Their positions among those tested, unless they are all.
    pub picks: Option<Vec<u32>>,
}

/// Some rows of a batch, and the columns that have been decoded for them.
struct Picked<'a, 'd> {
    decode: &'a mut Decode<'d>,
    bytes_per_row: &'a [f32],
    rows: usize,
    /// Their positions in the batch, unless they are all.
    picks: Option<Vec<u32>>,
    columns: Vec<Option<Column>>,
    /// Which of them have passed so far, and how many, unless all have.
    passed: Option<(BooleanBuffer, usize)>,
}

/// Decodes the column at a place, for the rows at some positions or for all.
type Decode<'a> = dyn FnMut(usize, Option<&[u32]>) -> Result<Column> + 'a;

impl Filter {
    pub(super) fn new(request: &Request) -> Result<Self> {
        let input = Vec::from_iter(request.columns.iter().map(|column| column.output.clone()));
        let stages = StagedFilter::new(&request.filters, &input, |_| ())?;
        Ok(Self { stages, columns: input.len(), batches_at_once: 1 })
    }

    pub(super) fn set_threshold(&mut self, threshold: &Expr) -> Result<()> {
        self.stages.set_threshold(threshold, |_| ())
    }

    /// The place of a column that is decoded for every batch, if there is one. Those at `places`
    /// are wanted.
    pub(super) fn first_place(&self, places: &[usize]) -> Option<usize> {
        self.stages.first().map_or(places, |stage| &stage.places).first().copied()
    }

    /// The place of the column that is tested first and its condition, if that lists some values.
    pub(super) fn first_lookup(&self) -> Option<(usize, &Expr)> {
        let Stage { conditions, places, .. } = self.stages.first()?;
        let lists_values = |condition: &&Expr| {
            Intervals::of(condition).is_some_and(|found| {
                found.intervals.iter().all(|it| matches!(it, (Included(a), Included(b)) if a == b))
            })
        };
        Some((*places.first()?, conditions.iter().find(lists_values)?))
    }

    /// How many batches' rows to test at once, so that those which pass fill about one batch.
    pub(super) fn batches_at_once(&self) -> usize {
        self.batches_at_once
    }

    /// The columns at `places` of those of `rows` rows that pass, if any do. Columns of few
    /// `bytes_per_row` are tested early. Rows that are not `live` are deleted, and no filter fails on them.
    pub(super) fn apply(
        &mut self,
        rows: usize,
        live: Option<BooleanBuffer>,
        places: &[usize],
        bytes_per_row: &[f32],
        decode: &mut Decode<'_>,
    ) -> Result<Option<Passed>> {
        let columns = vec![None; self.columns];
        let passed = live.map(|live| (live.clone(), live.count_set_bits()));
        let mut candidates = Picked { decode, bytes_per_row, rows, picks: None, columns, passed };
        if candidates.count() > 0 {
            self.stages.run(&mut candidates)?;
        }
        if candidates.count() == 0 {
            self.batches_at_once = MOST_BATCHES;
            return Ok(None);
        }
        for &place in self.stages.places().filter(|place| !places.contains(place)) {
            candidates.columns[place] = None;
        }
        candidates.drop_failed()?;
        for column in candidates.columns.iter_mut().flatten() {
            if let Column::Dictionary { values, .. } = column
                && values.data_type().is_primitive()
            {
                *column = Column::Flat(column.flatten()?);
            }
        }
        self.batches_at_once = (rows / candidates.rows).min(MOST_BATCHES);
        Ok(Some(Passed { batch: candidates.batch(places)?, picks: candidates.picks }))
    }
}

impl Candidates<()> for Picked<'_, '_> {
    fn count(&self) -> usize {
        self.passed.as_ref().map_or(self.rows, |(_, count)| *count)
    }

    fn cost(&self, stage: &Stage, (): &()) -> f32 {
        ROW_COST + stage.places.iter().map(|&place| self.bytes_per_row[place]).sum::<f32>()
    }

    fn test(&mut self, stage: &mut Stage, (): &mut ()) -> Result<()> {
        // While most rows pass, testing the others costs less than picking those out.
        if !stage.is_harmless || self.count() * 2 < self.rows {
            self.drop_failed()?;
        }
        let mut bits = stage.predicate.select(&self.batch(&stage.places)?)?;
        if let Some((passed, _)) = &self.passed {
            bits = &bits & passed;
        }
        let count = bits.count_set_bits();
        self.passed = (count < self.rows).then_some((bits, count));
        Ok(())
    }
}

impl Picked<'_, '_> {
    fn drop_failed(&mut self) -> Result<()> {
        let Some((passed, count)) = self.passed.take() else { return Ok(()) };
        let mut kept = Positions::with_capacity(count);
        dispatch!(level(), simd => for (at, word) in passed.bit_chunks().iter_padded().enumerate() {
            kept.push_mask(simd, word, (at * BLOCK_BYTES) as u32);
        });
        self.picks = match &self.picks {
            Some(picks) => Some(gather(picks, &kept)?),
            None => Some(kept.to_vec()),
        };
        self.rows = count;
        let kept = UInt32Array::from(kept.to_vec());
        for column in self.columns.iter_mut().flatten() {
            *column = column.take(&kept)?;
        }
        Ok(())
    }

    fn batch(&mut self, places: &[usize]) -> Result<Batch> {
        let columns = places.iter().map(|&place| match &mut self.columns[place] {
            Some(column) => Ok(column.clone()),
            none => Ok(none.insert((self.decode)(place, self.picks.as_deref())?).clone()),
        });
        Ok(Batch::new(columns.collect::<Result<_>>()?, self.rows))
    }
}
