//! The boundary between the engine and the places where rows are stored.
//!
//! Files, cached rows, `range` and a user's own tables all implement [`Table`]. The design follows
//! Spark's DataSource V2: a scan is planned once and read in splits, and a write is tasks and a commit.

mod batch_write;
mod catalog;
mod filter;
mod intervals;
mod range;
mod scan;
mod seek;
mod splits;
mod stages;
mod statistics;
mod stream;
mod write;
mod zone;

use std::fmt::{Debug, Display};
use std::sync::Arc;

use firesteel_core::{Error, Result, Schema, Value};
use firesteel_encoders::Layout;

pub use self::batch_write::BatchWrite;
pub use self::catalog::{Catalog, CatalogEntry};
pub use self::filter::{Comparison, Filter};
pub use self::intervals::{Interval, Intervals};
pub use self::range::RangeTable;
pub use self::scan::{
    KeyBitmap, MemberPath, Placement, Pushdown, Resources, RuntimeFilter, ScanContext, TableScan,
};
pub use self::seek::{Seekable, Seeker, Sought};
pub use self::splits::Split;
pub use self::stages::{Candidates, Stage, StagedFilter};
pub use self::statistics::{ColumnStatistics, ExactStatistics, Statistics};
pub use self::stream::{Reader, Sink, Source, Writer};
pub use self::write::{CommitMessage, PushRows, WriteInput, WriteMode, WriteTask};
pub use self::zone::Zone;
use crate::Scan;
use crate::unresolved::{Name, Relation};

/// Rows that a query can read, and perhaps write. It displays as a short description, for `EXPLAIN`.
pub trait Table: Debug + Display + Send + Sync {
    /// The columns.
    fn schema(&self) -> Result<Schema>;

    /// Plans a read. [`Scan::of_splits`] makes the usual answer.
    fn scan(&self, scan: &Scan) -> Result<Arc<dyn TableScan>>;

    /// Stores `rows`, which have the table's columns, and leaves the table as it was if that fails.
    /// [`write_batches`](trait.WriteInput.html#method.write_batches) is the usual way.
    fn write(&self, _mode: &WriteMode, _rows: &dyn WriteInput) -> Result<()> {
        Err(Error::unsupported(format_args!("writing to {self}")))
    }

    /// The table as it is now, if its rows can change. A query asks once, however often it names the
    /// table, and then reads only the answer.
    fn snapshot(&self) -> Result<Option<Arc<dyn Table>>> {
        Ok(None)
    }

    /// The table that `options` choose, such as an earlier version or the feed of its changes.
    fn with_options(&self, _options: &[(Name, Value)]) -> Result<Arc<dyn Table>> {
        Err(Error::analysis(format_args!("{self} keeps no versions, and takes no options here")))
    }

    /// A query that is read in place of a [`scan`](Self::scan), if a snapshot's rows need one.
    fn query(&self) -> Option<Relation> {
        None
    }

    /// What is cheaply known of the rows. It guides choices, and no result depends on it.
    fn statistics(&self) -> Statistics {
        Statistics::default()
    }

    /// Where the rows are stored, such as paths or URLs. A write drops the cached rows that were
    /// read from any of them. A table whose rows never change has none. By default they are its
    /// description and its address.
    fn locations(&self) -> Vec<String> {
        vec![self.to_string(), format!("memory://{:p}", std::ptr::from_ref(self).cast::<()>())]
    }

    /// Columns that `*` leaves out, such as a row's file. Their positions follow the schema's.
    fn metadata_columns(&self) -> Schema {
        Schema::default()
    }

    /// The same table for rows that will be read as a Rust type, if that spares it guessing types.
    fn read_as(&self, _rows: &Layout) -> Option<Arc<dyn Table>> {
        None
    }

    /// Whether the columns were inferred from JSON, so that a string in one has lost its quotes.
    /// Such a column cannot be read as a Rust type that has no fixed shape.
    fn is_inferred_json(&self) -> bool {
        false
    }
}
