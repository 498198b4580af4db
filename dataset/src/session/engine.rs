//! A session as the catalog's commands see it.

use std::sync::Arc;

use arrow::array::ArrayRef;
use firesteel_catalog::{Commands, Engine};
use firesteel_core::{Origin, Result};
use firesteel_exec::{MemoryTable, Runtime};
use firesteel_formats::table_format::SessionContext;
use firesteel_formats::{DefaultFs, PartitionOverwriteMode};
use firesteel_plan::Plan;
use firesteel_plan::table::{Table, WriteInput};
use firesteel_plan::unresolved::Relation;

use super::Session;
use crate::DataFrame;

impl Session {
    pub(crate) fn commands(&self) -> Commands<'_> {
        Commands { catalog: self.catalog(), engine: self }
    }

    /// Where a user's path is if it has no scheme.
    pub(crate) fn default_fs(&self) -> DefaultFs<'_> {
        DefaultFs::new(|| self.master().default_fs())
    }
}

impl Engine for Session {
    fn analyze_with_tables(&self, relation: &Relation) -> Result<(Plan, Vec<Arc<dyn Table>>)> {
        self.analyze_with_tables(relation)
    }

    fn read_files(&self, format: &str, path: &str) -> Relation {
        let files = self.read().format(format).load(path).relation();
        Relation { kind: files.kind.clone(), origin: Origin::default() }
    }

    fn default_fs(&self) -> DefaultFs<'_> {
        self.default_fs()
    }

    fn collect(&self, relation: Relation) -> Result<Vec<ArrayRef>> {
        Ok(DataFrame::new(self, relation).to_record_batch()?.columns().to_vec())
    }

    fn cache_rows(&self, relation: &Relation, origin: Origin) -> Result<Relation> {
        self.materialize(relation, MemoryTable::pack, origin)
    }

    fn stored(&self, rows: Relation, query: &Relation) -> Result<Relation> {
        self.stored(rows, query)
    }

    fn write_rows(
        &self,
        relation: &Relation,
        locations: &[String],
        write: &dyn Fn(&dyn WriteInput) -> Result<()>,
    ) -> Result<()> {
        self.write(relation, locations, write)
    }

    fn session_context(&self) -> SessionContext {
        SessionContext { context: self.file_context(), time_zone: self.shared_time_zone() }
    }

    fn runtime(&self) -> &Runtime {
        self.runtime()
    }

    fn setting(&self, key: &str) -> Option<String> {
        self.setting(key)
    }

    fn partition_overwrite_mode(&self) -> PartitionOverwriteMode {
        self.partition_overwrite_mode()
    }
}
