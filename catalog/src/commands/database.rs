//! The commands on databases.

use firesteel_core::{Error, Result, same_name};
use firesteel_plan::unresolved::{CATALOG, DATABASE, GLOBAL_DATABASE, Name};
use firesteel_sql::{CreateDatabase, IfExists, Properties};

use super::Commands;
use super::table::absolute;
use crate::warehouse::{Change, Database};

impl Commands<'_> {
    /// `CREATE DATABASE`.
    pub fn create_database(&self, database: CreateDatabase) -> Result<()> {
        let CreateDatabase { name, if_exists, comment, location, properties } = database;
        if matches!(&name[..], [only] if same_name(only, GLOBAL_DATABASE) || self.catalog.is_catalog(only))
        {
            return Err(Error::analysis(format_args!("the name `{}` is reserved", name[0])));
        }
        let location = location.map(|path| absolute(&self.qualify(&path)?)).transpose()?;
        let taken = || match if_exists {
            IfExists::Keep => Ok(()),
            _ => Err(Error::analysis(format_args!(
                "database `{}` exists already; add IF NOT EXISTS",
                name.join(".")
            ))),
        };
        let full_name = self.catalog.full_database_name(&name);
        if let Some((catalog, rest)) = self.catalog.transactional_catalog(&full_name) {
            let notes = [("comment", comment), ("location", location)].into_iter();
            let notes = notes.filter_map(|(key, value)| Some((key.to_owned(), value?)));
            let is_new = catalog.create_database(&rest, &notes.chain(properties).collect())?;
            return if is_new { Ok(()) } else { taken() };
        }
        let name = self.database_name(&name)?;
        let new = Database { name: name.to_string(), comment, location, properties };
        self.catalog.warehouse.change(|state| match state.database(&name) {
            Err(_) => Ok((vec![Change::PutDatabase(new.clone())], ())),
            Ok(_) => taken().map(|()| (vec![], ())),
        })
    }

    /// `ALTER DATABASE .. SET`.
    pub fn alter_database(&self, name: &[Name], properties: &Properties) -> Result<()> {
        let name = self.database_name(name)?;
        self.catalog.warehouse.change(|state| {
            let mut database = state.database(&name)?.clone();
            database.properties.extend(properties.clone());
            Ok((vec![Change::PutDatabase(database)], ()))
        })
    }

    /// `DROP DATABASE`.
    pub fn drop_database(&self, name: &[Name], if_exists: bool, cascades: bool) -> Result<()> {
        let name = self.database_name(name)?;
        if same_name(&name, DATABASE) {
            return Err(Error::analysis("the default database cannot be dropped"));
        }
        let dropped = self.catalog.warehouse.change(|state| {
            let records = match state.database(&name) {
                Err(_) if if_exists => return Ok((vec![], vec![])),
                found => found.map(|_| state.records(Some(&name)))?,
            };
            if let Some(first) = records.first().filter(|_| !cascades) {
                return Err(Error::analysis(format_args!(
                    "database `{name}` still has `{}`; add CASCADE to drop all that it has",
                    first.name
                )));
            }
            let changes = records.iter().map(|record| record.removal());
            Ok((changes.chain([Change::DropDatabase(name.to_string())]).collect(), records))
        })?;
        // One that fails must not keep the others' files.
        Vec::from_iter(dropped.iter().map(|record| self.forget(record))).into_iter().collect()
    }

    /// `USE`.
    pub fn use_database(&self, name: &[Name]) -> Result<()> {
        let mut namespace = self.catalog.full_database_name(name);
        if self.catalog.catalog(&namespace[0]).is_none() {
            namespace = vec![CATALOG.into(), self.database(name)?.name.into()];
        }
        self.catalog.set_namespace(namespace);
        Ok(())
    }

    /// The warehouse's database called `name`, or with no name the current one.
    pub(super) fn database(&self, name: &[Name]) -> Result<Database> {
        let name = self.database_name(name)?;
        self.catalog.warehouse.read(|state| state.database(&name).cloned())
    }

    fn database_name(&self, name: &[Name]) -> Result<Name> {
        match &self.catalog.full_database_name(name)[..] {
            [catalog, database] if same_name(catalog, CATALOG) => Ok(database.clone()),
            other => Err(Error::unsupported(format_args!("this command on `{}`", other.join(".")))),
        }
    }
}
