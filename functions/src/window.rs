//! The functions that only make sense over a window.

use crate::Family;

pub(crate) const FAMILY: Family = Family { title: "Window", define: Vec::new };

/// What the window operator is to compute. Counts and offsets are constant, so they stand here.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WindowFunction {
    /// The row's number in its partition, from 1.
    RowNumber,
    /// One more than the number of rows that sort before this one.
    Rank,
    /// One more than the number of distinct sort keys before this row's.
    DenseRank,
    /// The rank, scaled to lie from 0 to 1.
    PercentRank,
    /// The share of rows that do not sort after this one.
    CumeDist,
    /// Which of so many nearly equal buckets the row is in, from 1.
    Ntile(u64),
    /// The first argument so many rows later (earlier, if negative), or else the third argument.
    Shift(i64),
    /// The first argument in this row of the frame, from 1.
    NthValue(u64),
}
