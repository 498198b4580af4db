//! The one vectorized evaluator, which serves execution and constant folding alike.
//!
//! Expressions compile to a [`Program`], in which equal subexpressions are one node. A [`Frame`]
//! computes nodes for some rows: a whole batch, or the rows that take a branch. What depends on one
//! dictionary column alone is computed on the dictionary, and kept in a [`DictionaryMemo`].

mod amplification;
mod dictionary;
mod frame;
mod pace;
mod predicate;
mod program;
mod states;
#[cfg(test)]
mod tests;

use firesteel_core::{Batch, Column, Result};

use self::dictionary::DictionaryMemo;
use self::frame::Frame;
use self::pace::Pace;
pub use self::predicate::Predicate;
use self::program::{NodeId, Program};
use self::states::States;
use crate::{Attribute, Expr};

/// Computes some expressions for batch after batch. Each worker has its own.
pub struct Evaluator {
    program: Program,
    results: Vec<NodeId>,
    memo: DictionaryMemo,
    states: States,
    pace: Pace,
}

impl Evaluator {
    /// Prepares to compute `exprs` for batches that have the columns `input`.
    pub fn new(exprs: &[Expr], input: &[Attribute]) -> Result<Self> {
        let (program, results) = Program::compile(exprs, input)?;
        let (pace, memo, states) = (program.pace(&results), Default::default(), Default::default());
        Ok(Self { program, results, memo, states, pace })
    }

    /// Starts a partition. With that, `rand` and its kin give the same values in every run.
    pub fn begin(&mut self, partition: usize) {
        self.states = States::of_partition(partition);
        self.pace.begin();
    }

    /// How many rows the next batch may have, so that its results are not too large. A caller that
    /// can work on slices should keep to it.
    pub fn rows_at_once(&self) -> usize {
        self.pace.rows()
    }

    /// As [`evaluate`](Self::evaluate), unless the results would be far too large. Then
    /// [`rows_at_once`](Self::rows_at_once) has become less than the rows of `batch`.
    pub fn evaluate_if_small(&mut self, batch: &Batch) -> Result<Option<Vec<Column>>> {
        self.pace.attempt(batch.rows());
        let outcome = self.evaluate(batch);
        self.pace.conclude(batch.rows(), outcome)
    }

    /// Computes a column, of any form, for each expression.
    pub fn evaluate(&mut self, batch: &Batch) -> Result<Vec<Column>> {
        let frame = Frame::of_batch(&self.program, &self.memo, &self.states, &self.pace, batch);
        let columns = self.results.iter().map(|&node| frame.column(node));
        let columns: Vec<_> = columns.collect::<Result<_>>()?;
        let made =
            columns.iter().zip(&self.results).filter(|(_, node)| self.program.is_call(**node));
        self.pace.adapt(batch.rows(), made.map(|(column, _)| column));
        Ok(columns)
    }
}
