//! Opens a table that SQL has defined, whose rows are in files or in the session's memory.

use std::sync::Arc;

use firesteel_core::{Error, Origin, Result, Schema};
use firesteel_exec::MutableTable;
use firesteel_formats::{DeclaredTable, FileTable, Input, Options};
use firesteel_plan::table::Table;
use firesteel_plan::unresolved::{Name, Relation, RelationKind};
use firesteel_sql::{CreateTable, Storage, TableDefinition};

use super::Commands;
use crate::Entry;
use crate::entry::StoredTable;
use crate::text_length::{is_padded, padded_table};
use crate::transactional::{is_jdbc, without_password};
use crate::warehouse::{OwnedTable, Record};

impl Commands<'_> {
    /// The table `declared`, whose files are in `folder` if the warehouse owns them. One with no
    /// files starts empty.
    pub(super) fn open_table(
        &self,
        name: Name,
        declared: CreateTable,
        folder: Option<&str>,
    ) -> Result<Entry> {
        let storage = self.with_folder(&declared.storage, folder)?;
        if is_jdbc(storage.format.as_deref()) {
            let table = self.open_jdbc_storage(&storage)?;
            return Ok(Entry::of_transactional(name, Some(declared), table));
        }
        if let Some(format) = storage.format.as_deref().filter(|it| self.is_table_format(it)) {
            let mut options = Options::from_iter(storage.options.clone());
            let table = self.open_path(format, path_of(&storage)?, &mut options)?;
            return Ok(Entry::of_transactional(name, Some(declared), table));
        }
        let definition = &declared.definition;
        let table: Arc<dyn Table> = match storage.path {
            Some(_) => {
                let files = Arc::new(self.declared_files(&storage, definition)?);
                match folder {
                    Some(folder) => {
                        Arc::new(OwnedTable::new(files, &self.catalog.warehouse, folder))
                    }
                    None => files,
                }
            }
            None => {
                let runtime = self.engine.session_context().context.runtime;
                Arc::new(MutableTable::new(
                    definition.schema(),
                    definition.partition_by.clone(),
                    runtime,
                ))
            }
        };
        Ok(entry_of(name, declared, table))
    }

    /// `storage`, with the path of any `folder` that the warehouse owns.
    pub(super) fn with_folder(&self, storage: &Storage, folder: Option<&str>) -> Result<Storage> {
        let owned = folder.map(|folder| self.catalog.warehouse.path_of(folder)).transpose()?;
        Ok(Storage { path: owned.or(storage.path.clone()), ..storage.clone() })
    }

    /// A user's `path`, on the default file system if it has no scheme. One that the warehouse has
    /// stored needs no more of this, and without a scheme is local.
    pub(super) fn qualify(&self, path: &str) -> Result<String> {
        self.engine.default_fs().qualify(path)
    }

    /// The same for the paths in `storage`.
    pub(super) fn qualify_storage(&self, storage: &Storage) -> Result<Storage> {
        let mut options = Options::from_iter(storage.options.clone());
        options.qualify_paths(&self.engine.default_fs())?;
        let path = storage.path.as_deref().map(|path| self.qualify(path)).transpose()?;
        Ok(Storage { path, options: options.pairs().to_vec(), ..storage.clone() })
    }

    /// Some files with the columns of `definition`, or if it has none with their own.
    pub(super) fn files(
        &self,
        storage: &Storage,
        definition: &TableDefinition,
    ) -> Result<Relation> {
        let mut options = Options::from_iter(storage.options.clone());
        let table: Arc<dyn Table> = match storage.format.as_deref() {
            Some(format) if self.is_table_format(format) => {
                self.read_path(format, path_of(storage)?, &mut options)?
            }
            _ if definition.columns.is_empty() => Arc::new(self.undeclared_files(storage)?),
            _ => Arc::new(self.declared_files(storage, definition)?),
        };
        Ok(Relation::new(RelationKind::Table(table), Origin::Unknown))
    }

    /// The table of a table format at `path`, as a reader with these `options` sees it.
    pub fn read_path(
        &self,
        format: &str,
        path: &str,
        options: &mut Options,
    ) -> Result<Arc<dyn Table>> {
        let table = self.open_path(format, path, options)?;
        let pair = |(name, value): &(String, String)| (name.as_str().into(), value.as_str().into());
        match &Vec::from_iter(options.pairs().iter().map(pair))[..] {
            [] => Ok(table),
            options => table.with_options(options),
        }
    }

    pub(super) fn undeclared_files(&self, storage: &Storage) -> Result<FileTable> {
        let session = self.engine.session_context();
        Ok(FileTable::new(self.input(storage, None)?, session.context).following(session.time_zone))
    }

    pub(super) fn declared_files(
        &self,
        storage: &Storage,
        definition: &TableDefinition,
    ) -> Result<DeclaredTable> {
        let session = self.engine.session_context();
        let padded = definition.columns.iter().filter(|column| is_padded(column));
        Ok(DeclaredTable {
            input: self.input(storage, Some(definition.schema()))?,
            partition_by: definition.partition_by.iter().map(ToString::to_string).collect(),
            padded_columns: padded.map(|column| column.field.name.to_string()).collect(),
            context: session.context,
            time_zone: session.time_zone,
        })
    }

    fn input(&self, storage: &Storage, schema: Option<Schema>) -> Result<Input> {
        let mut format = self.catalog.format_choice();
        format.name = storage.format.as_deref().map(str::to_owned);
        format.options = Options::from_iter(storage.options.clone());
        Ok(Input { paths: vec![path_of(storage)?.to_owned()], format, schema })
    }
}

/// The entry of a `table` that is not transactional.
pub(super) fn entry_of(name: Name, declared: CreateTable, table: Arc<dyn Table>) -> Entry {
    let columns = declared.definition.columns.clone();
    let stored = StoredTable { declared: Some(declared), table, transactional: None };
    let entry = Entry::of_stored(name, stored);
    Entry { relation: padded_table(entry.relation.clone(), &columns), ..entry }
}

/// What the warehouse keeps of a table.
pub(super) fn record_of(declared: &CreateTable, folder: Option<String>) -> Record {
    Record { sql: without_credentials(declared).to_string(), folder, ..Record::default() }
}

pub(super) fn without_credentials(declared: &CreateTable) -> CreateTable {
    let options = match is_jdbc(declared.storage.format.as_deref()) {
        true => without_password(&declared.storage.options),
        false => Options::from_iter(declared.storage.options.clone()).without_credentials(),
    };
    CreateTable { storage: Storage { options, ..declared.storage.clone() }, ..declared.clone() }
}

/// Where the files of a table or a view are.
pub fn path_of(storage: &Storage) -> Result<&str> {
    let missing = || Error::analysis("this needs a path, in LOCATION or in the option `path`");
    storage.path.as_deref().ok_or_else(missing)
}

/// `path` as a process with another working directory must spell it.
pub(super) fn absolute(path: &str) -> Result<String> {
    let rest = path.split_once("://").map_or("", |(_, rest)| rest);
    let host = rest.split('/').next().unwrap_or_default();
    // A password may hold a slash, and then looks like a port that is no number.
    let has_odd_port = host.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_err());
    if host.contains('@') || has_odd_port && rest.contains('@') {
        return Err(Error::analysis("a location that is stored cannot hold a user or a password"));
    } else if path.is_empty() || path.contains(":/") {
        return Ok(path.to_owned());
    }
    let absolute =
        std::path::absolute(path).map_err(|it| Error::io(format!("look up {path}"), it))?;
    let not_text = |_| Error::analysis("the working directory's name is not UTF-8");
    absolute.into_os_string().into_string().map_err(not_text)
}
