//! Opens and creates the tables of the format `jdbc`.

use std::sync::Arc;

use firesteel_core::{Error, ErrorKind, Result};
use firesteel_formats::Options;
use firesteel_plan::unresolved::{Name, Relation};
use firesteel_sql::{CreateTable, IfExists, Storage};

use super::create::check_agrees;
use super::{Commands, Save};
use crate::Entry;
use crate::transactional::{Policy, TransactionalTable, Write, WriteKind};

impl Commands<'_> {
    /// The table or query that `options` name. There must be no `path`.
    pub fn open_jdbc(
        &self,
        path: Option<&str>,
        options: Options,
    ) -> Result<Arc<dyn TransactionalTable>> {
        if path.is_some_and(|path| !path.is_empty()) {
            return Err(Error::analysis(
                "jdbc takes no path; give the options `url` and `dbtable`",
            ));
        }
        let open = self.catalog.jdbc_driver.ok_or_else(|| {
            let message = "jdbc needs Firesteel to be built with the `postgres` feature";
            Error::new(ErrorKind::Unsupported, message)
        })?;
        open(options, self.engine.session_context())
    }

    /// Writes to the table that the destination's options name.
    pub fn save_to_jdbc(&self, mut save: Save) -> Result<()> {
        let options = std::mem::take(&mut save.destination.format.options);
        let table = self.open_jdbc(Some(&save.destination.path), options)?;
        self.save_transactional(&Entry::of_transactional("jdbc".into(), None, table), save)
    }

    pub(super) fn open_jdbc_storage(&self, of: &Storage) -> Result<Arc<dyn TransactionalTable>> {
        self.open_jdbc(of.path.as_deref(), Options::from_iter(of.options.clone()))
    }

    /// Only a query replaces a table of the server. Without one, a table that is there gets a name.
    pub(super) fn create_jdbc(
        &self,
        name: Name,
        mut table: CreateTable,
        rows: Option<Relation>,
    ) -> Result<Entry> {
        let mode = match (table.if_exists, &rows) {
            (_, None) => WriteKind::CreateIfMissing,
            (IfExists::Replace | IfExists::Alter, _) => WriteKind::Replace,
            _ => WriteKind::Create,
        };
        let declared = std::mem::take(&mut table.definition);
        let entry = self.open_table(name, table, None)?;
        let (definition, options) = (declared.clone(), Options::default());
        let checks_columns = rows.is_none();
        let write =
            Write { rows, mode, definition, merges_schema: false, policy: Policy::Exact, options };
        self.change(&entry, "CREATE TABLE", |table| {
            table.save(write, self.engine)?;
            if checks_columns { check_agrees(&declared, &table.definition()?) } else { Ok(()) }
        })?;
        Ok(entry)
    }

    /// A temporary view that takes `INSERT`, as in Spark.
    pub(super) fn jdbc_view(&self, name: Name, storage: &Storage) -> Result<Entry> {
        let entry = Entry::of_transactional(name, None, self.open_jdbc_storage(storage)?);
        self.analyze(&entry.relation)?;
        Ok(Entry { table: None, base_table: entry.table, ..entry })
    }
}
