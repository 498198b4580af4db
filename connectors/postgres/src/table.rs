//! A table or a query of a server, as the catalog knows it.

use std::fmt::{self, Display};
use std::sync::Arc;

use firesteel_catalog::transactional::{TransactionalTable, Write};
use firesteel_catalog::{Engine, invalidate};
use firesteel_core::{Error, Result, Schema};
use firesteel_formats::Options;
use firesteel_formats::table_format::SessionContext;
use firesteel_plan::Scan;
use firesteel_plan::table::{Table, TableScan};
use firesteel_sql::TableDefinition;

use crate::columns::{Column, describe_read};
use crate::options::JdbcOptions;
use crate::{read, write};

/// The table or the query that the options of `jdbc` name. It does not connect yet.
pub fn open(given: Options, session: SessionContext) -> Result<Arc<dyn TransactionalTable>> {
    let options = Arc::new(JdbcOptions::new(given.clone())?);
    Ok(Arc::new(PostgresTable { options, given, session }))
}

struct PostgresTable {
    options: Arc<JdbcOptions>,
    given: Options,
    session: SessionContext,
}

impl Table for PostgresTable {
    fn schema(&self) -> Result<Schema> {
        Ok(self.definition()?.schema())
    }

    fn scan(&self, _: &Scan) -> Result<Arc<dyn TableScan>> {
        Err(Error::internal(format_args!("{self} is scanned without a snapshot")))
    }

    fn snapshot(&self) -> Result<Option<Arc<dyn Table>>> {
        let snapshot = read::snapshot(self.options.clone(), self.session.now().settings);
        snapshot.map(Some).map_err(|it| it.within(self))
    }

    fn locations(&self) -> Vec<String> {
        vec![self.options.location()]
    }
}

impl TransactionalTable for PostgresTable {
    fn definition(&self) -> Result<TableDefinition> {
        let connection = self.options.server.connect(&self.session.now().settings);
        let columns = connection.and_then(|mut it| describe_read(&mut it, &self.options));
        let columns = columns.map_err(|it| it.within(self))?;
        let columns = columns.iter().map(Column::definition).collect();
        Ok(TableDefinition { columns, ..TableDefinition::default() })
    }

    fn hides_defaults(&self) -> bool {
        true
    }

    fn save(&self, write: Write, engine: &dyn Engine) -> Result<()> {
        let pairs = self.given.pairs().iter().chain(write.options.pairs());
        let options = JdbcOptions::new(pairs.cloned().collect())?;
        if options.to_string() != self.to_string() {
            let message = format_args!("the table is {self}; leave out `url` and `dbtable`");
            return Err(Error::analysis(message));
        }
        let settings = self.session.now().settings;
        let save = || write::save(&options, &settings, write, engine);
        let outcome = engine.runtime().supervise(save);
        invalidate(&[options.location_of_queries()]);
        outcome.map_err(|it| it.within(format_args!("writing to {self}")))
    }
}

impl fmt::Display for PostgresTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.options.fmt(f)
    }
}

impl fmt::Debug for PostgresTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.options.fmt(f)
    }
}
