//! A table as one query reads it.

mod filter;
mod scan;
mod snapshot;
mod splits;

use std::fmt::{self, Display};
use std::sync::Arc;

use firesteel_catalog::transactional::char_lengths;
use firesteel_core::{Origin, Result, Schema};
use firesteel_functions::Settings;
use firesteel_plan::Scan;
use firesteel_plan::table::{Statistics, Table, TableScan};
use firesteel_plan::unresolved::{Relation, RelationKind};

use self::scan::PostgresScan;
use self::snapshot::Snapshot;
use crate::columns::schema_of;
use crate::options::JdbcOptions;

pub fn snapshot(options: Arc<JdbcOptions>, settings: Settings) -> Result<Arc<dyn Table>> {
    let snapshot = Arc::new(Snapshot::describe(options, settings)?);
    Ok(Arc::new(SnapshotTable { snapshot, declares_lengths: true }))
}

struct SnapshotTable {
    snapshot: Arc<Snapshot>,
    /// Whether it is read as a query that tells the analyzer which columns are `char(n)`.
    declares_lengths: bool,
}

impl Table for SnapshotTable {
    fn schema(&self) -> Result<Schema> {
        Ok(schema_of(&self.snapshot.columns))
    }

    fn scan(&self, scan: &Scan) -> Result<Arc<dyn TableScan>> {
        Ok(Arc::new(PostgresScan::new(self.snapshot.clone(), scan)))
    }

    fn query(&self) -> Option<Relation> {
        let columns = self.snapshot.columns.iter();
        let lengths = Vec::from_iter(columns.map(|it| char_lengths(&it.definition())));
        (self.declares_lengths && lengths.iter().any(|it| !it.is_empty())).then(|| {
            let plain = Self { snapshot: self.snapshot.clone(), declares_lengths: false };
            let plain = Relation::new(RelationKind::Table(Arc::new(plain)), Origin::Unknown);
            Relation::new(RelationKind::Chars(plain, lengths), Origin::Unknown)
        })
    }

    fn statistics(&self) -> Statistics {
        Statistics { rows: self.snapshot.estimated_rows, ..Statistics::default() }
    }

    fn locations(&self) -> Vec<String> {
        vec![self.snapshot.options.location()]
    }
}

impl Display for SnapshotTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.snapshot.options.fmt(f)
    }
}

impl fmt::Debug for SnapshotTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.snapshot.options.fmt(f)
    }
}
