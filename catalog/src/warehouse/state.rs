//! What a warehouse has, and the changes to it. These types are its stored form.

use std::collections::BTreeMap;
use std::sync::Arc;

use firesteel_core::{Error, Result};
use firesteel_plan::unknown_name;
use firesteel_plan::unresolved::DATABASE;
use firesteel_sql::{Properties, TableName};
use serde::{Deserialize, Serialize};

/// A table or a view.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Record {
    /// Tells it from every earlier and later record of the name.
    pub id: String,
    pub database: String,
    pub name: String,
    pub is_view: bool,
    /// The `CREATE` statement that defines it.
    pub sql: String,
    /// The folder of a table whose files the warehouse owns. A relative path starts at the warehouse.
    pub folder: Option<String>,
    /// For a view, each name in its query and what that meant.
    pub bindings: Vec<(TableName, TableName)>,
    /// For a view, the columns that its query had.
    pub columns: Vec<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Database {
    pub name: String,
    pub comment: Option<String>,
    /// The folder for its tables, if that was chosen.
    pub location: Option<String>,
    pub properties: Properties,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Change {
    PutDatabase(Database),
    DropDatabase(String),
    Put(Arc<Record>),
    Drop { database: String, name: String },
}

/// The keys are names in lower case.
pub(crate) struct State {
    databases: BTreeMap<String, Database>,
    records: BTreeMap<(String, String), Arc<Record>>,
}

impl Default for State {
    fn default() -> Self {
        let default = Database { name: DATABASE.to_owned(), ..Database::default() };
        Self { databases: [(default.name.clone(), default)].into(), records: BTreeMap::new() }
    }
}

impl State {
    pub(crate) fn record(&self, database: &str, name: &str) -> Option<&Arc<Record>> {
        self.records.get(&key(database, name))
    }

    pub(super) fn owns(&self, folder: &str) -> bool {
        self.records.values().any(|record| record.folder.as_deref() == Some(folder))
    }

    /// The records of one database, or of all.
    pub(crate) fn records(&self, database: Option<&str>) -> Vec<Arc<Record>> {
        let wanted = database.map(str::to_lowercase);
        let is_wanted = |own: &String| wanted.as_ref().is_none_or(|wanted| wanted == own);
        let records = self.records.iter().filter(|((own, _), _)| is_wanted(own));
        records.map(|(_, record)| record.clone()).collect()
    }

    pub(crate) fn database(&self, name: &str) -> Result<&Database> {
        self.databases.get(&name.to_lowercase()).ok_or_else(|| self.unknown_database(name))
    }

    pub(super) fn databases(&self) -> impl Iterator<Item = &Database> {
        self.databases.values()
    }

    fn unknown_database(&self, name: &str) -> Error {
        unknown_name("database", name, &Vec::from_iter(self.databases.keys()))
    }

    pub(super) fn apply(&mut self, change: Change) {
        match change {
            Change::PutDatabase(it) => _ = self.databases.insert(it.name.to_lowercase(), it),
            Change::DropDatabase(name) => _ = self.databases.remove(&name.to_lowercase()),
            Change::Put(it) => _ = self.records.insert(key(&it.database, &it.name), it),
            Change::Drop { database, name } => _ = self.records.remove(&key(&database, &name)),
        }
    }

    /// The changes that make it of an empty one.
    pub(super) fn as_changes(&self) -> Vec<Change> {
        let databases = self.databases().cloned().map(Change::PutDatabase);
        databases.chain(self.records.values().cloned().map(Change::Put)).collect()
    }
}

impl Record {
    pub(crate) fn removal(&self) -> Change {
        Change::Drop { database: self.database.clone(), name: self.name.clone() }
    }
}

fn key(database: &str, name: &str) -> (String, String) {
    (database.to_lowercase(), name.to_lowercase())
}
