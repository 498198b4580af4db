//! An Iceberg table, as queries and commands see it.

use std::fmt;
use std::sync::Arc;

use firesteel_catalog::Engine;
use firesteel_catalog::transactional::{TransactionalTable, Write};
use firesteel_core::{Error, Result, Schema, Value};
use firesteel_formats::table_format::SessionContext;
use firesteel_plan::Scan;
use firesteel_plan::table::{Table, TableScan};
use firesteel_plan::unresolved::{Name, Relation};
use firesteel_sql::{Maintenance, TableDefinition};

use crate::operations::{TableOperations, TableState};
use crate::read::{Version, history};
use crate::write;

#[derive(Clone)]
pub(crate) struct IcebergTable {
    pub operations: Arc<dyn TableOperations>,
    pub session: SessionContext,
    version: Version,
}

impl IcebergTable {
    pub fn new(operations: Arc<dyn TableOperations>, session: SessionContext) -> Self {
        Self { operations, session, version: Version::Current }
    }

    pub fn missing(&self) -> Error {
        Error::analysis(format_args!("there is no Iceberg table at {}", self.operations))
    }

    fn state(&self) -> Result<Arc<TableState>> {
        self.operations.current()?.ok_or_else(|| self.missing())
    }

    fn rows(&self) -> Result<Arc<dyn Table>> {
        let state = self.state()?;
        let chosen = self.version.choose(&state.metadata);
        let (snapshot, schema) = chosen.map_err(|error| error.within(self))?;
        state.snapshots.open(&state, snapshot, schema, self)
    }
}

impl Table for IcebergTable {
    fn schema(&self) -> Result<Schema> {
        self.rows()?.schema()
    }

    fn scan(&self, scan: &Scan) -> Result<Arc<dyn TableScan>> {
        self.rows()?.scan(scan)
    }

    fn snapshot(&self) -> Result<Option<Arc<dyn Table>>> {
        self.rows().map(Some)
    }

    fn with_options(&self, options: &[(Name, Value)]) -> Result<Arc<dyn Table>> {
        let version = self.version.with_options(options, &self.session.now().settings)?;
        Ok(Arc::new(Self { version, ..self.clone() }))
    }

    fn locations(&self) -> Vec<String> {
        self.operations.locations()
    }
}

impl TransactionalTable for IcebergTable {
    fn definition(&self) -> Result<TableDefinition> {
        write::definition(&self.state()?.metadata, &self.session.now().settings)
    }

    fn save(&self, write: Write, engine: &dyn Engine) -> Result<()> {
        write::save(self, write, engine)
    }

    fn maintain(&self, command: &Maintenance, _engine: &dyn Engine) -> Result<Option<Relation>> {
        match command {
            Maintenance::History(most) => history(&self.state()?.metadata, *most).map(Some),
            _ => Err(Error::unsupported(format_args!("{} on {self}", command.operation()))),
        }
    }
}

impl fmt::Display for IcebergTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the Iceberg table {}", self.operations)
    }
}

impl fmt::Debug for IcebergTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
