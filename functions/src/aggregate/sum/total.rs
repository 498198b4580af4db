use std::sync::Arc;

use arrow::array::{ArrayRef, Int64Array};
use arrow::buffer::NullBuffer;
use firesteel_encoders::{Column, DataType, Result};

use crate::aggregate::count::Counts;
use crate::aggregate::fold::Seen;
use crate::{Accumulator, Groups};

/// A running total for each group.
pub(super) trait Sums: Clone + Send + Sync + 'static {
    /// The type of a partial total.
    const STATE: DataType;

    /// Adds arguments or partial totals, and returns which rows were null.
    fn add(&mut self, groups: Groups<'_>, values: &Column) -> Result<Option<NullBuffer>>;

    fn into_state(self, groups: usize, nulls: Option<NullBuffer>) -> Result<ArrayRef>;

    fn into_totals(self, groups: usize, nulls: Option<NullBuffer>) -> Result<ArrayRef>;

    fn into_means(self, counts: &[i64]) -> Result<ArrayRef>;

    fn bytes(&self) -> usize;
}

#[derive(Clone)]
pub(super) struct Sum<S> {
    sums: S,
    seen: Seen,
}

impl<S> Sum<S> {
    pub fn new(sums: S) -> Self {
        Self { sums, seen: Seen::default() }
    }
}

impl<S: Sums> Accumulator for Sum<S> {
    fn update(&mut self, groups: Groups<'_>, arguments: &[Column]) -> Result<()> {
        let nulls = self.sums.add(groups, &arguments[0])?;
        self.seen.mark(groups, nulls.as_ref());
        Ok(())
    }

    fn merge(&mut self, groups: Groups<'_>, states: &[Column]) -> Result<()> {
        self.update(groups, states)
    }

    fn into_states(self: Box<Self>, groups: usize) -> Result<Vec<ArrayRef>> {
        Ok(vec![self.sums.into_state(groups, self.seen.into_nulls(groups))?])
    }

    fn finish(self: Box<Self>, groups: usize) -> Result<ArrayRef> {
        self.sums.into_totals(groups, self.seen.into_nulls(groups))
    }

    fn bytes(&self) -> usize {
        self.sums.bytes()
    }
}

#[derive(Clone)]
pub(super) struct Average<S> {
    sums: S,
    counts: Counts,
}

impl<S> Average<S> {
    pub fn new(sums: S) -> Self {
        Self { sums, counts: Counts::default() }
    }
}

impl<S: Sums> Accumulator for Average<S> {
    fn update(&mut self, groups: Groups<'_>, arguments: &[Column]) -> Result<()> {
        self.sums.add(groups, &arguments[0])?;
        self.counts.update(groups, arguments)
    }

    fn merge(&mut self, groups: Groups<'_>, states: &[Column]) -> Result<()> {
        self.sums.add(groups, &states[0])?;
        self.counts.merge(groups, &states[1..])
    }

    fn into_states(self: Box<Self>, groups: usize) -> Result<Vec<ArrayRef>> {
        let counts = Int64Array::from(self.counts.into_values(groups));
        Ok(vec![self.sums.into_state(groups, None)?, Arc::new(counts)])
    }

    fn finish(self: Box<Self>, groups: usize) -> Result<ArrayRef> {
        self.sums.into_means(&self.counts.into_values(groups))
    }

    fn bytes(&self) -> usize {
        self.sums.bytes() + self.counts.bytes()
    }
}
