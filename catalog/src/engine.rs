use std::sync::Arc;

use arrow::array::ArrayRef;
use firesteel_core::{Origin, Result};
use firesteel_exec::Runtime;
use firesteel_formats::table_format::SessionContext;
use firesteel_formats::{DefaultFs, PartitionOverwriteMode};
use firesteel_plan::Plan;
use firesteel_plan::table::{Table, WriteInput};
use firesteel_plan::unresolved::Relation;

/// What commands and caches need of a session: its settings, and a way to run queries.
pub trait Engine {
    /// A query's plan, and the tables that it names, also through views and subqueries.
    fn analyze_with_tables(&self, relation: &Relation) -> Result<(Plan, Vec<Arc<dyn Table>>)>;

    /// The files at `path`, whose columns are found at their first use.
    fn read_files(&self, format: &str, path: &str) -> Relation;

    /// Where a user's path is if it has no scheme.
    fn default_fs(&self) -> DefaultFs<'_>;

    /// Runs a small query, and gives its columns.
    fn collect(&self, relation: Relation) -> Result<Vec<ArrayRef>>;

    /// Runs a query, and gives a table that keeps its rows.
    fn cache_rows(&self, relation: &Relation, origin: Origin) -> Result<Relation>;

    /// Marks `rows` as the stored result of `query`, whose datasets `df.col` must not overlook.
    fn stored(&self, rows: Relation, query: &Relation) -> Result<Relation>;

    /// Has `write` store the rows of `relation` at `locations`.
    fn write_rows(
        &self,
        relation: &Relation,
        locations: &[String],
        write: &dyn Fn(&dyn WriteInput) -> Result<()>,
    ) -> Result<()>;

    /// What tables of files are read and written with.
    fn session_context(&self) -> SessionContext;

    /// What a command's own steps run under, so that they can be cancelled.
    fn runtime(&self) -> &Runtime;

    /// What `SET` has given to `key`.
    fn setting(&self, key: &str) -> Option<String>;

    /// Which partitions an overwrite replaces.
    fn partition_overwrite_mode(&self) -> PartitionOverwriteMode;
}
