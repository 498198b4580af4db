//! What a name stands for: a temporary entry, a record of the warehouse, or the files at a path.

use std::sync::Arc;

use firesteel_core::{Error, Origin, Result, same_name};
use firesteel_formats::Options;
use firesteel_plan::unresolved::{
    CATALOG, DATABASE, GLOBAL_DATABASE, Name, Relation, RelationKind, failed,
};
use firesteel_sql::{Parameters, Statement, StatementKind, TableName, parse};

use super::Commands;
use crate::Entry;
use crate::entry::key_of;
use crate::transactional::{TableFormats, TransactionalTable};
use crate::warehouse::Record;

impl Commands<'_> {
    /// Binds the names `tables` in `query`, so that files are listed once, however often it runs.
    pub fn bind(&self, query: Relation, tables: &[TableName]) -> Relation {
        let find = |name: &TableName| {
            let full_name = self.catalog.full_name(name);
            let is_in_catalog = full_name != *name && self.catalog.catalog(&full_name[0]).is_some();
            let rows = self.find_relation(name).or_else(|| is_in_catalog.then(|| named(full_name)));
            Some((name.clone(), rows?))
        };
        let origin = query.origin.clone();
        Relation::new(RelationKind::Bound(query, tables.iter().filter_map(find).collect()), origin)
    }

    /// The rows of `name`, unless that is unknown or in a registered catalog.
    pub fn find_relation(&self, name: &[Name]) -> Option<Relation> {
        match (self.find(name), self.as_path(name)) {
            (Ok(Some(entry)), _) => Some(entry.into_rows()),
            (Ok(None), path) => path.map(|(format, path)| self.engine.read_files(format, path)),
            (Err(error), _) => Some(failed(error, Origin::Unknown)),
        }
    }

    /// Whether `name` is a format such as Delta Lake, whose files have a log.
    pub fn is_table_format(&self, name: &str) -> bool {
        TableFormats::knows(name)
    }

    /// The table of such a format at `path`. It takes the options of storage.
    pub fn open_path(
        &self,
        format: &str,
        path: &str,
        options: &mut Options,
    ) -> Result<Arc<dyn TransactionalTable>> {
        self.catalog.table_formats.open(format, path, options, self.engine.session_context())
    }

    /// The view or table that a command names.
    pub(super) fn entry(&self, name: &[Name]) -> Result<Entry> {
        if let Some(entry) = self.find_anywhere(name)? {
            return Ok(entry);
        } else if self.as_path(name).is_some() {
            return Err(Error::unsupported(format_args!(
                "this command on the files `{}`",
                name[1]
            )));
        }
        // The analyzer's error lists the names that there are.
        let unknown = self.analyze(&named(name.to_vec())).err();
        Err(unknown.unwrap_or_else(|| Error::analysis("the table has just changed")))
    }

    pub(super) fn find_anywhere(&self, name: &[Name]) -> Result<Option<Entry>> {
        self.find(name)?.map_or_else(|| self.catalog.get_from_catalogs(name), |it| Ok(Some(it)))
    }

    /// A temporary entry hides a lasting one from a name of one part.
    pub(super) fn find(&self, name: &[Name]) -> Result<Option<Entry>> {
        if let Some(entry) = self.find_temporary(name) {
            return Ok(Some(entry));
        } else if let Some((format, path)) = self.as_path(name) {
            let open = || self.open_path(format, &self.qualify(path)?, &mut Options::default());
            let table = self.is_table_format(format).then(open).transpose()?;
            return Ok(
                table.map(|table| Entry::of_transactional(name.join(".").into(), None, table))
            );
        }
        let Some((database, name)) = self.in_warehouse(name) else { return Ok(None) };
        let temporary = || self.catalog.temporary(&name).filter(|_| same_name(&database, DATABASE));
        Ok(self.find_lasting(&database, &name)?.or_else(temporary))
    }

    /// The temporary entry that comes before any lasting one of this name.
    pub(super) fn find_temporary(&self, name: &[Name]) -> Option<Entry> {
        let in_default = || {
            let (database, name) = self.in_warehouse(name).filter(|_| self.has_one_namespace())?;
            same_name(&database, DATABASE).then_some(name)
        };
        self.catalog.temporary(&temporary_name(name).or_else(in_default)?)
    }

    /// Whether temporary entries are part of the default database, as they are if nothing lasts.
    pub(super) fn has_one_namespace(&self) -> bool {
        self.catalog.warehouse.is_in_memory()
    }

    pub(super) fn find_lasting(&self, database: &Name, name: &Name) -> Result<Option<Entry>> {
        let record =
            self.catalog.warehouse.read(|state| Ok(state.record(database, name).cloned()))?;
        let key = key_of(&[CATALOG.into(), database.clone(), name.clone()]);
        if let Some(open) = self.catalog.get(&key) {
            if open.record.as_ref().map(|it| &it.id) == record.as_ref().map(|it| &it.id) {
                return Ok(Some(open));
            }
            self.catalog.remove(&key);
        }
        record.map(|record| Ok(self.catalog.insert_opened(self.open(record)?))).transpose()
    }

    pub(super) fn open(&self, record: Arc<Record>) -> Result<Entry> {
        let within =
            |error: Error| error.within(format_args!("the definition of `{}`", record.name));
        let name = record.name.as_str().into();
        let entry = match parse_definition(&record.sql).map_err(within)? {
            StatementKind::CreateTable(table) => {
                self.open_table(name, table, record.folder.as_deref())?
            }
            StatementKind::CreateView(view) => self.open_view(name, view, &record),
            _ => return Err(within(Error::data("it is no table or view"))),
        };
        Ok(Entry { record: Some(record), ..entry })
    }

    /// The database and the name there, unless `name` is in another catalog.
    pub(super) fn in_warehouse(&self, name: &[Name]) -> Option<(Name, Name)> {
        match &self.catalog.full_name(name)[..] {
            [catalog, database, name] if same_name(catalog, CATALOG) => {
                Some((database.clone(), name.clone()))
            }
            _ => None,
        }
    }

    /// The format and the path of a name such as ``csv.`path` ``. A catalog or a database of that
    /// name comes first.
    pub(super) fn as_path<'n>(&self, name: &'n [Name]) -> Option<(&'n str, &'n str)> {
        let [format, path] = name else { return None };
        let is_format =
            self.is_table_format(format) || self.catalog.format_choice().named(format).is_ok();
        let is_database = || {
            let has_database =
                self.catalog.warehouse.read(|state| state.database(format).map(drop));
            has_database.is_ok()
        };
        let is_path = is_format
            && !self.catalog.is_catalog(format)
            && (path.contains(['/', '.', '*']) || !is_database());
        is_path.then_some((format, path))
    }
}

/// What a temporary entry is called, if `name` can be that of one.
pub(super) fn temporary_name(name: &[Name]) -> Option<Name> {
    match name {
        [name] => Some(name.clone()),
        [database, _] if same_name(database, GLOBAL_DATABASE) => Some(name.join(".").into()),
        _ => None,
    }
}

pub(super) fn parse_definition(sql: &str) -> Result<StatementKind> {
    match <[_; 1]>::try_from(parse(sql, &Parameters::default())?) {
        Ok([Statement { kind, .. }]) => Ok(kind),
        Err(_) => Err(Error::data("it is not one statement")),
    }
}

pub(super) fn named(name: TableName) -> Relation {
    Relation::new(RelationKind::Named(name), Origin::Unknown)
}
