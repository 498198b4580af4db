use arrow::array::BooleanBufferBuilder;
use arrow::buffer::BooleanBuffer;
use firesteel_core::rows::bits;
use firesteel_core::{Batch, Result};

use super::{DictionaryMemo, Frame, NodeId, Pace, Program, States};
use crate::{Attribute, Expr};

/// Finds the rows that meet some conditions, for batch after batch. Each worker has its own.
pub struct Predicate {
    program: Program,
    conditions: Vec<NodeId>,
    memo: DictionaryMemo,
    states: States,
    pace: Pace,
}

impl Predicate {
    /// Prepares to test batches that have the columns `input`. Each of the boolean `conditions`
    /// guards those after it: they do not fail on a row that it drops.
    pub fn new(conditions: &[Expr], input: &[Attribute]) -> Result<Self> {
        let conjuncts: Vec<_> = conditions.iter().flat_map(Expr::conjuncts).collect();
        let (program, conditions) = Program::compile(&conjuncts, input)?;
        let (pace, memo, states) = (program.pace(&[]), Default::default(), Default::default());
        Ok(Self { program, conditions, memo, states, pace })
    }

    /// Starts a partition. With that, `rand` and its kin give the same values in every run.
    pub fn begin(&mut self, partition: usize) {
        self.states = States::of_partition(partition);
        self.pace.begin();
    }

    /// A bit for each row, which is set where every condition is true.
    pub fn select(&mut self, batch: &Batch) -> Result<BooleanBuffer> {
        if batch.rows() <= self.pace.rows() {
            return self.select_at_once(batch);
        }
        let (mut kept, mut slices) = (BooleanBufferBuilder::new(batch.rows()), batch.slices());
        while let Some(slice) = slices.next(self.pace.rows()) {
            kept.append_buffer(&self.select_at_once(&slice)?);
        }
        Ok(kept.finish())
    }

    fn select_at_once(&mut self, batch: &Batch) -> Result<BooleanBuffer> {
        self.pace.attempt(batch.rows());
        let outcome = self.test(batch);
        self.pace.conclude(batch.rows(), outcome)?.map_or_else(|| self.select(batch), Ok)
    }

    fn test(&mut self, batch: &Batch) -> Result<BooleanBuffer> {
        let frame = Frame::of_batch(&self.program, &self.memo, &self.states, &self.pace, batch);
        let mut kept = BooleanBuffer::new_set(batch.rows());
        for &condition in &self.conditions {
            let Some(column) = frame.column_among(condition, &kept)? else { break };
            kept = bits::among(&kept, &bits::rows_that_are(true, &column));
        }
        self.pace.adapt(batch.rows(), std::iter::empty());
        Ok(kept)
    }
}
