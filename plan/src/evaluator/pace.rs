//! Slow start for batch sizes: an expression may make values of any size, which only its results
//! tell. So it first gets one row, and then ever more, as many as keep a batch to [`BATCH_BYTES`].
//! Where a call can tell that its values have suddenly grown, the batch is refused and tried again
//! in slices.

use std::cell::Cell;

use firesteel_core::{BATCH_BYTES, Column, Error, Result, estimated_bytes};

/// By what factor the number of rows may grow from batch to batch.
const GROWTH: usize = 16;

/// A batch for which one call would make more than this is refused.
const MOST_BYTES: usize = 4 * BATCH_BYTES;

/// How many rows a program should be given at once.
pub(super) struct Pace {
    /// The rows of a partition's first batch.
    first: usize,
    rows: usize,
    /// Whether the program makes strings or nested values.
    varies: bool,
    /// The largest column that has been made for the current batch.
    largest: Cell<usize>,
    /// Whether the program can run on the same rows twice: it has no random value or user code.
    is_repeatable: bool,
    /// Whether the current batch may be refused.
    is_tentative: bool,
    /// The bytes of the column that it was refused for.
    refused: Cell<Option<usize>>,
}

impl Pace {
    pub fn new(varies: bool, is_repeatable: bool, computed_columns: usize) -> Self {
        let row_bytes = computed_columns * size_of::<u64>();
        let fitting = BATCH_BYTES.checked_div(row_bytes).map_or(usize::MAX, |rows| rows.max(1));
        let first = if varies { 1 } else { fitting };
        let (largest, is_tentative, refused) = Default::default();
        Self { first, rows: first, varies, largest, is_repeatable, is_tentative, refused }
    }

    /// Starts again, so that batches end at the same rows whichever worker has the partition.
    pub fn begin(&mut self) {
        self.rows = self.first;
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    /// Starts a batch of `rows` that the caller can cut into slices.
    pub fn attempt(&mut self, rows: usize) {
        self.is_tentative = self.varies && self.is_repeatable && rows > 1;
    }

    /// Fails if the current batch is refused, as it is if a call is to make too many `bytes`.
    pub fn admit(&self, bytes: impl FnOnce() -> Option<usize>) -> Result<()> {
        if self.is_tentative && self.refused.get().is_none() {
            self.refused.set(bytes().filter(|&bytes| bytes > MOST_BYTES));
        }
        self.refused.get().map_or(Ok(()), |_| Err(Error::internal("a batch is too large")))
    }

    /// Ends an attempt at `rows`. If they were refused, there is no `outcome` and the next batch must
    /// have fewer. The error cannot tell that, since a call may have caught it.
    pub fn conclude<T>(&mut self, rows: usize, outcome: Result<T>) -> Result<Option<T>> {
        self.is_tentative = false;
        let Some(bytes) = self.refused.take() else { return outcome.map(Some) };
        self.rows = (BATCH_BYTES / bytes.div_ceil(rows)).max(1);
        Ok(None)
    }

    /// Notes a column that a call has made.
    pub fn note(&self, column: &Column) {
        if self.varies {
            self.largest.update(|largest| largest.max(flat_bytes(column)));
        }
    }

    /// Ends a batch of `rows`, for which the program has computed `results`.
    pub fn adapt<'a>(&mut self, rows: usize, results: impl Iterator<Item = &'a Column>) {
        if self.varies && rows > 0 {
            let bytes = results.map(flat_bytes).sum::<usize>().max(self.largest.take());
            let fitting = BATCH_BYTES / bytes.div_ceil(rows).max(1);
            self.rows = fitting.clamp(1, self.rows.max(rows.saturating_mul(GROWTH)));
        }
    }
}

fn flat_bytes(column: &Column) -> usize {
    if let Column::Flat(array) = column { estimated_bytes(array) } else { 0 }
}
