//! The names that a session knows: its open views and tables, and what the user has registered.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, MutexGuard};

use firesteel_core::{Result, Schema, same_name};
use firesteel_formats::{CustomFormat, FormatChoice};
use firesteel_functions::Function;
use firesteel_plan::table::{Catalog, CatalogEntry};
use firesteel_plan::unresolved::{CATALOG, DATABASE, GLOBAL_DATABASE, Name};
use firesteel_sql::{TableName, parse_query};

use crate::transactional::{JdbcDriver, TableFormat, TableFormats, TransactionalCatalog};
use crate::{Cache, Entry, Warehouse, invalidate, lock};

/// A session's names. They match in any letter case.
pub struct SessionCatalog {
    names: Mutex<Names>,
    pub(crate) warehouse: Arc<Warehouse>,
    pub(crate) table_formats: TableFormats,
    pub(crate) jdbc_driver: Option<JdbcDriver>,
}

#[derive(Default)]
struct Names {
    /// By their keys, the temporary entries and those of the warehouse that have been used.
    relations: BTreeMap<Name, Entry>,
    functions: BTreeMap<String, Arc<Function>>,
    catalogs: BTreeMap<String, Arc<dyn Catalog>>,
    /// Those of the catalogs that commands can change.
    transactional_catalogs: BTreeMap<String, Arc<dyn TransactionalCatalog>>,
    formats: Vec<CustomFormat>,
    /// The columns that views had when they were created, unless a name has changed since.
    view_columns: BTreeMap<Name, Schema>,
    /// The current catalog, and the current database in it.
    namespace: Vec<Name>,
}

impl SessionCatalog {
    /// The names of a new session.
    pub fn new(
        warehouse: Warehouse,
        table_formats: Vec<TableFormat>,
        jdbc_driver: Option<JdbcDriver>,
    ) -> Self {
        let names = Names { namespace: vec![CATALOG.into(), DATABASE.into()], ..Names::default() };
        Self {
            names: Mutex::new(names),
            warehouse: Arc::new(warehouse),
            table_formats: table_formats.into(),
            jdbc_driver,
        }
    }

    /// Fails if the path of the warehouse is wrong.
    pub fn check_warehouse(&self) -> Result<()> {
        self.warehouse.check()
    }

    /// The temporary view or table called `name`.
    pub fn temporary(&self, name: &str) -> Option<Entry> {
        self.get(&name.to_lowercase()).filter(|entry| entry.record.is_none())
    }

    pub(crate) fn get(&self, key: &str) -> Option<Entry> {
        self.names().relations.get(key).cloned()
    }

    /// Adds an entry, in place of any of the same name.
    pub fn insert(&self, entry: Entry) {
        let key = entry.key();
        self.uncache_readers(&key);
        let mut names = self.names();
        if names.relations.insert(key, entry).is_some() {
            names.view_columns.clear();
        }
    }

    /// Adds an entry that has just been read from the warehouse, and so changes no other.
    pub(crate) fn insert_opened(&self, entry: Entry) -> Entry {
        self.names().relations.entry(entry.key()).or_insert(entry).clone()
    }

    /// Notes the `columns` that a view has just been found to have.
    pub(crate) fn set_view_columns(&self, key: Name, columns: Schema) {
        self.names().view_columns.insert(key, columns);
    }

    /// The columns of a view, if they are known without analyzing it.
    pub(crate) fn view_columns(&self, key: &str) -> Option<Schema> {
        self.names().view_columns.get(key).cloned()
    }

    /// Forgets the temporary view or table called `name`, and says whether there was one.
    pub fn remove_temporary(&self, name: &str) -> bool {
        self.temporary(name).map(|entry| self.remove(&entry.key())).is_some()
    }

    pub(crate) fn remove(&self, key: &str) {
        self.uncache_readers(key);
        self.names().view_columns.clear();
        self.names().relations.remove(key);
    }

    /// DataFrames that read the earlier cache go back to its query.
    pub(crate) fn set_cached(&self, key: &str, mut cache: Option<Arc<Cache>>) {
        if let Some(entry) = self.names().relations.get_mut(key) {
            std::mem::swap(&mut entry.cached, &mut cache);
        }
        cache.inspect(|earlier| earlier.drop_rows());
    }

    /// Drops the cached rows that a change to the entry at `key` makes stale.
    pub(crate) fn uncache_readers(&self, key: &str) {
        if let Some(table) = self.get(key).and_then(|entry| entry.table) {
            invalidate(&table.table.locations());
        }
        let is_cached = |(_, entry): &(&Name, &Entry)| entry.cached.is_some();
        let cached: Vec<_> =
            self.names().relations.iter().filter(is_cached).map(|(key, _)| key.clone()).collect();
        for reader in cached {
            if self.leads_to(vec![reader.clone()], key) {
                self.set_cached(&reader, None);
            }
        }
    }

    /// Whether `target` is one of `keys`, or is read by them through any number of views.
    pub(crate) fn leads_to(&self, mut keys: Vec<Name>, target: &str) -> bool {
        let mut seen = BTreeSet::new();
        while let Some(key) = keys.pop() {
            if seen.insert(key.clone()) {
                keys.extend(self.get(&key).into_iter().flat_map(|entry| entry.reads));
            }
        }
        seen.contains(target)
    }

    pub(crate) fn entries(&self) -> Vec<Entry> {
        self.names().relations.values().cloned().collect()
    }

    /// The current catalog, and the current database in it.
    pub fn namespace(&self) -> Vec<Name> {
        self.names().namespace.clone()
    }

    pub(crate) fn set_namespace(&self, namespace: Vec<Name>) {
        self.names().namespace = namespace;
    }

    /// The name of a table, starting with that of its catalog.
    pub(crate) fn full_name(&self, name: &[Name]) -> TableName {
        let namespace = self.namespace();
        let before = match name {
            [_] => &namespace[..],
            [first, ..] if self.is_catalog(first) => &[],
            [first, _] if same_name(first, GLOBAL_DATABASE) => return name.to_vec(),
            _ => &namespace[..1],
        };
        [before, name].concat()
    }

    /// The same for a database. With no name it is the current one.
    pub(crate) fn full_database_name(&self, name: &[Name]) -> TableName {
        match name {
            [] => self.namespace(),
            [only] if same_name(only, CATALOG) => vec![CATALOG.into(), DATABASE.into()],
            [first, ..] if self.is_catalog(first) => name.to_vec(),
            _ => [&self.namespace()[..1], name].concat(),
        }
    }

    pub(crate) fn is_catalog(&self, name: &str) -> bool {
        same_name(name, CATALOG) || self.catalog(name).is_some()
    }

    /// The registered function called `name`.
    pub fn function(&self, name: &str) -> Option<Arc<Function>> {
        self.names().functions.get(&name.to_lowercase()).cloned()
    }

    /// The names of the registered functions.
    pub fn function_names(&self) -> Vec<String> {
        self.names().functions.keys().cloned().collect()
    }

    /// Adds a function, in place of any of the same name.
    pub fn insert_function(&self, function: Arc<Function>) {
        self.names().functions.insert(function.name.to_lowercase(), function);
    }

    /// Adds a catalog, in place of any of the same name.
    pub fn insert_catalog(&self, name: &str, catalog: Arc<dyn Catalog>) {
        self.remove_catalog(name);
        self.names().catalogs.insert(name.to_lowercase(), catalog);
    }

    /// The same for one that commands can change.
    pub fn insert_transactional_catalog(&self, name: &str, catalog: Arc<dyn TransactionalCatalog>) {
        let mut names = self.names();
        names.catalogs.insert(name.to_lowercase(), catalog.clone());
        names.transactional_catalogs.insert(name.to_lowercase(), catalog);
    }

    /// Forgets the catalog called `name`.
    pub fn remove_catalog(&self, name: &str) {
        let mut names = self.names();
        names.catalogs.remove(&name.to_lowercase());
        names.transactional_catalogs.remove(&name.to_lowercase());
    }

    /// The transactional catalog that a `full_name` is in, if any, and the rest of the name.
    pub(crate) fn transactional_catalog<'n>(
        &self,
        full_name: &'n [Name],
    ) -> Option<(Arc<dyn TransactionalCatalog>, Vec<&'n str>)> {
        let (first, rest) = full_name.split_first()?;
        let catalog = self.names().transactional_catalogs.get(&first.to_lowercase()).cloned()?;
        Some((catalog, rest.iter().map(|part| &**part).collect()))
    }

    pub(crate) fn catalog(&self, name: &str) -> Option<Arc<dyn Catalog>> {
        self.names().catalogs.get(&name.to_lowercase()).cloned()
    }

    pub(crate) fn catalog_names(&self) -> Vec<String> {
        self.names().catalogs.keys().cloned().collect()
    }

    /// What a registered catalog has under `name`.
    pub fn get_from_catalogs(&self, name: &[Name]) -> Result<Option<Entry>> {
        let name = self.full_name(name);
        if let Some((catalog, rest)) = self.transactional_catalog(&name) {
            let entry = |table| Entry::of_transactional(name.join(".").into(), None, table);
            return Ok(catalog.table(&rest)?.map(entry));
        }
        let [first, rest @ ..] = &name[..] else { return Ok(None) };
        let Some(catalog) = self.catalog(first) else { return Ok(None) };
        let name: Name = name.join(".").into();
        Ok(match catalog.get(&Vec::from_iter(rest.iter().map(|part| &**part)))? {
            Some(CatalogEntry::Table(table)) => Some(Entry::of_table(name, table)),
            Some(CatalogEntry::View(text)) => Some(Entry::view(name, parse_query(&text)?)),
            _ => None,
        })
    }

    /// The shortest name of each view and table, in order, and then those of the registered catalogs.
    /// A warehouse that cannot be read adds none.
    pub fn all_names(&self) -> Vec<String> {
        let temporary = self.entries().into_iter().filter(|entry| entry.record.is_none());
        let mut names = Vec::from_iter(temporary.map(|entry| entry.name.to_string()));
        let current = self.namespace();
        for record in self.warehouse.records(None).unwrap_or_default() {
            let is_current = matches!(&current[..], [catalog, database]
                if **catalog == *CATALOG && same_name(database, &record.database));
            let database = if is_current { String::new() } else { format!("{}.", record.database) };
            names.push(database + &record.name);
        }
        names.sort_by_key(|name| name.to_lowercase());
        names.dedup();
        let catalogs = self.names().catalogs.clone();
        for (prefix, catalog) in catalogs {
            names.extend(catalog.names().iter().map(|name| format!("{prefix}.{name}")));
        }
        names
    }

    /// The names of the warehouse's databases, in order.
    pub fn database_names(&self) -> Result<Vec<String>> {
        Ok(self.warehouse.databases()?.into_iter().map(|database| database.name).collect())
    }

    /// Adds a file format.
    pub fn insert_format(&self, format: CustomFormat) {
        self.names().formats.push(format);
    }

    /// An unset format choice that knows the built-in and the registered formats.
    pub fn format_choice(&self) -> FormatChoice {
        FormatChoice { registered: self.names().formats.clone(), ..FormatChoice::default() }
    }

    fn names(&self) -> MutexGuard<'_, Names> {
        lock(&self.names)
    }
}
