//! A planned read, and what it learns when it starts.

use std::fmt::Debug;
use std::ops::RangeInclusive;
use std::sync::Arc;

use firesteel_core::serialization::{Pack, Packed};
use firesteel_core::{Error, Result};

use super::{ExactStatistics, Source};
use crate::{Attribute, Expr};

/// A table's answer to a [`Scan`](crate::Scan).
pub trait TableScan: Debug + Send + Sync {
    /// Starts to read. Each batch has the scan's columns, in their order.
    fn open(&self, context: &ScanContext<'_>) -> Result<Box<dyn Source>>;

    /// What it does about the scan's filter at this position.
    fn pushdown(&self, _filter: usize) -> Pushdown {
        Pushdown::Unsupported
    }

    /// What is certain of the rows that pass its filters, if that is known without reading them.
    fn exact_statistics(&self) -> Option<ExactStatistics> {
        None
    }

    /// Which of a cluster's processes can read it.
    fn placement(&self) -> Placement {
        Placement::Driver
    }

    /// Says how another process makes it, if it can be read [anywhere](Placement::Anywhere).
    fn pack(&self) -> Result<Packed<dyn TableScan>> {
        Err(Error::internal(format_args!("{self:?} cannot be part of a job's plan")))
    }

    /// Whether reading it twice would be noticed, as when it counts malformed records.
    fn has_side_effects(&self) -> bool {
        false
    }
}

impl Pack for dyn TableScan {
    fn pack(this: &Arc<Self>) -> Result<Packed<Self>> {
        TableScan::pack(&**this)
    }
}

/// What a scan does about one filter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Pushdown {
    /// It gives only rows for which the filter is true, so the engine does not test them.
    Exact,
    /// It skips some rows that fail, and the engine tests the others.
    Inexact,
    /// It takes no notice, and the engine tests all rows.
    Unsupported,
}

/// Which of a cluster's processes can read a scan.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placement {
    /// Only the driver, which sends the rows along with the job.
    Driver,
    /// Any task.
    Anywhere,
    /// The executors, which have cached the rows with this id or read them by their own means.
    Executors(u64),
}

/// What a scan learns when it starts.
pub struct ScanContext<'a> {
    /// More filters, from the joins above it. It may skip the rows that fail them.
    pub runtime_filters: &'a [RuntimeFilter],
    /// Those of its columns that are needed after the filters.
    pub output: &'a [Attribute],
    /// The only members that are used of some of its structs. It may give nulls for the others.
    pub members: &'a [MemberPath],
    /// Whether nothing depends on where its partitions end, so that it may cut them to suit the threads.
    pub may_repartition: bool,
    /// What it may use.
    pub resources: Resources,
}

/// A member of a struct column, at any depth.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct MemberPath {
    /// The column.
    pub column: Attribute,
    /// The position of each member on the way among those of its struct.
    pub ordinals: Vec<usize>,
}

/// What a scan or a write may use of the process that it runs in.
#[derive(Clone, Copy, Debug)]
pub struct Resources {
    /// How many threads work on the query.
    pub threads: usize,
    /// About how many rows a batch should have.
    pub batch_rows: usize,
    /// The memory budget of all queries.
    pub memory_bytes: usize,
}

/// A condition on one column that is known only once the query runs, such as the keys of a join's
/// build side. The rows that fail it would be dropped later anyway.
#[derive(Clone)]
pub struct RuntimeFilter {
    /// The condition, which cannot fail.
    pub condition: Expr,
    /// Comparisons with constants that follow from it, for skipping by statistics.
    pub bounds: Vec<Expr>,
    /// The values that pass, if they are integers that lie close together.
    pub keys: Option<Arc<dyn KeyBitmap>>,
}

/// A set of integers, with a bit for each one in its range.
pub trait KeyBitmap: Send + Sync {
    /// From the least member to the greatest.
    fn range(&self) -> RangeInclusive<i64>;

    /// The bits, from that of the least member on. At least one word of zeros follows them.
    fn words(&self) -> &[u32];
}
