//! Creates tables in a registered catalog.

use firesteel_core::{Error, Result, same_name};
use firesteel_formats::Options;
use firesteel_plan::unresolved::{Name, Relation};
use firesteel_sql::{CreateTable, IfExists};

use super::Commands;
use super::table::absolute;
use crate::Entry;
use crate::transactional::{Policy, Write, WriteKind};

impl Commands<'_> {
    /// The table that a write in `format` goes to, if `name` is in a transactional catalog. It need
    /// not exist.
    pub(super) fn registered_target(
        &self,
        name: &[Name],
        format: Option<&str>,
        location: Option<&str>,
    ) -> Result<Option<Entry>> {
        let full_name = self.catalog.full_name(name);
        let found = self.catalog.transactional_catalog(&full_name);
        let Some((catalog, rest)) = found.filter(|_| self.as_path(name).is_none()) else {
            return Ok(None);
        };
        if let Some(other) = format.filter(|format| !same_name(format, catalog.format())) {
            let (name, own) = (&full_name[0], catalog.format());
            return Err(Error::analysis(format_args!("`{name}` has {own} tables, not {other}")));
        }
        let table = match catalog.table(&rest)? {
            Some(table) => table,
            None => catalog.new_table(&rest, location.map(absolute).transpose()?.as_deref())?,
        };
        Ok(Some(Entry::of_transactional(full_name.join(".").into(), None, table)))
    }

    /// `CREATE TABLE` of such a `target`.
    pub(super) fn create_registered(
        &self,
        target: &Entry,
        table: CreateTable,
        rows: Option<Relation>,
    ) -> Result<()> {
        let mode = match table.if_exists {
            IfExists::Fail => WriteKind::Create,
            IfExists::Keep => WriteKind::CreateIfMissing,
            IfExists::Replace | IfExists::Alter => WriteKind::Replace,
        };
        let (definition, options) = (table.definition, Options::from_iter(table.storage.options));
        let write =
            Write { rows, mode, definition, merges_schema: false, policy: Policy::Exact, options };
        let write = write.with_policy_of_options()?;
        self.change(target, "CREATE TABLE", |table| table.save(write, self.engine))
    }
}
