//! The commands on databases, views and tables.

mod alter;
mod caching;
mod create;
mod database;
mod describe;
mod insert;
mod jdbc;
mod lookup;
mod registered;
mod save;
mod slot;
mod table;
mod view;

use std::collections::HashSet;
use std::sync::Arc;

use firesteel_core::{Batch, Column, Error, ErrorKind, Field, Origin, Result, Schema, Value};
use firesteel_exec::MemoryTable;
use firesteel_plan::Plan;
use firesteel_plan::unresolved::{Name, Relation, RelationKind};
use firesteel_sql::{Maintenance, Merge};

pub(crate) use self::insert::not_null;
pub use self::save::Save;
pub use self::table::path_of;
use crate::transactional::TransactionalTable;
use crate::{Engine, Entry, SessionCatalog, invalidate};

const AUTO_MERGE: &str = "spark.databricks.delta.schema.autoMerge.enabled";

/// Runs commands on one session's catalog.
#[derive(Clone, Copy)]
pub struct Commands<'a> {
    /// The names that they change.
    pub catalog: &'a SessionCatalog,
    /// What runs their queries.
    pub engine: &'a dyn Engine,
}

impl Commands<'_> {
    /// `MERGE`, `UPDATE` or `DELETE`.
    pub fn merge(&self, mut merge: Merge) -> Result<()> {
        merge.evolves_schema |= self.merges_schemas();
        let entry = self.entry(&merge.table)?;
        self.change(&entry, merge.operation(), |table| table.merge(&merge, self.engine))
    }

    /// A command on the versions or the files of a table, and any rows that it shows.
    pub fn maintain(&self, name: &[Name], command: &Maintenance) -> Result<Option<Relation>> {
        let entry = self.entry(name)?;
        let run = |table: &dyn TransactionalTable| table.maintain(command, self.engine);
        match command {
            Maintenance::Restore(..) => self.change(&entry, command.operation(), run),
            _ => run(transactional(&entry, command.operation())?),
        }
    }

    /// Runs an `operation` that only a transactional table has, and drops the rows cached from it.
    fn change<T>(
        &self,
        entry: &Entry,
        operation: &str,
        run: impl FnOnce(&dyn TransactionalTable) -> Result<T>,
    ) -> Result<T> {
        let table = transactional(entry, operation)?;
        let outcome = run(table);
        // Even a command that failed may have committed.
        invalidate(&table.locations());
        self.catalog.uncache_readers(&entry.key());
        outcome
    }

    fn merges_schemas(&self) -> bool {
        self.engine.setting(AUTO_MERGE).is_some_and(|value| value.eq_ignore_ascii_case("true"))
    }

    fn analyze(&self, relation: &Relation) -> Result<Plan> {
        Ok(self.engine.analyze_with_tables(relation)?.0)
    }
}

fn transactional<'e>(entry: &'e Entry, operation: &str) -> Result<&'e dyn TransactionalTable> {
    entry.transactional().map(|table| &**table).ok_or_else(|| {
        Error::new(ErrorKind::Unsupported, format_args!(
            "{operation} needs a Delta Lake table, and `{}` is not one; create it with USING delta",
            entry.name
        ))
    })
}

/// A table of a few `rows`, such as a command shows.
pub fn table_of(
    columns: impl IntoIterator<Item = impl Into<Field>>,
    rows: &[Vec<Value>],
) -> Result<Relation> {
    let schema = Schema::new(columns);
    let column = |(at, field): (usize, &Field)| {
        Value::write_all(rows.iter().map(|row| &row[at]), &field.data_type).map(Column::Flat)
    };
    let columns = schema.iter().enumerate().map(column).collect::<Result<_>>()?;
    let batches = Vec::from_iter((!rows.is_empty()).then(|| vec![Batch::new(columns, rows.len())]));
    let table = MemoryTable::new(schema, batches);
    Ok(Relation::new(RelationKind::Table(Arc::new(table)), Origin::Unknown))
}

fn no_rows(schema: &Schema) -> Relation {
    let table = MemoryTable::new(schema.clone(), vec![]);
    Relation::new(RelationKind::Table(Arc::new(table)), Origin::Unknown)
}

/// Fails if two columns have names with the same `key`.
pub(crate) fn refuse_equal_names(schema: &Schema, key: fn(&str) -> String) -> Result<()> {
    let mut names = HashSet::new();
    match schema.iter().find(|field| !names.insert(key(&field.name))) {
        Some(Field { name, .. }) => {
            Err(Error::analysis(format_args!("two columns are called `{name}`; give one an alias")))
        }
        None => Ok(()),
    }
}
