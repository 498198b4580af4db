//! Iceberg's REST catalog.

mod client;
mod config;
mod http;
mod table;

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex};

use firesteel_catalog::transactional::{TransactionalCatalog, TransactionalTable};
use firesteel_core::{Error, Result};
use firesteel_formats::table_format::SessionContext;
use firesteel_plan::table::{Catalog, CatalogEntry};
use firesteel_sql::Properties;
use serde_json::json;

use self::client::Client;
pub use self::config::RestCatalog;
use self::table::RestTable;
use crate::lock;
use crate::operations::LastState;
use crate::table::IcebergTable;

/// This many tables stay open after their last use.
const OPEN_TABLES: usize = 64;

/// A catalog that a session has registered.
struct Connection {
    name: String,
    client: Arc<Client>,
    session: SessionContext,
    /// The tables by the parts of their names. The most recently used comes first.
    open: Mutex<VecDeque<(Vec<String>, Arc<LastState>)>>,
    /// The tables that each namespace had when it was last listed.
    listed: Mutex<BTreeMap<String, Vec<String>>>,
}

impl RestCatalog {
    /// The catalog for a session that calls it `name`. Nothing is sent before its first use.
    #[doc(hidden)]
    pub fn connect(self, name: &str, session: SessionContext) -> Arc<dyn TransactionalCatalog> {
        let (client, name) = (Arc::new(Client::new(name, self)), name.to_owned());
        Arc::new(Connection {
            name,
            client,
            session,
            open: Mutex::default(),
            listed: Mutex::default(),
        })
    }
}

impl Connection {
    fn rest_table(&self, name: &[&str], location: Option<&str>) -> Option<RestTable> {
        let parts = Vec::from_iter(name.iter().map(|part| part.to_string()));
        let (table, namespace) = parts.split_last().filter(|(_, rest)| !rest.is_empty())?;
        let mut open = lock(&self.open);
        let known = open.iter().position(|(own, _)| *own == parts).and_then(|at| open.remove(at));
        let last = known.map(|(_, last)| last).unwrap_or_default();
        open.push_front((parts.clone(), last.clone()));
        open.truncate(OPEN_TABLES);
        Some(RestTable {
            full_name: format!("{}.{}", self.name, name.join(".")),
            namespace: namespace.to_vec(),
            name: table.clone(),
            location: location.map(str::to_owned),
            client: self.client.clone(),
            session: self.session.clone(),
            last,
            preloaded: Mutex::default(),
        })
    }

    fn wrap(&self, table: RestTable) -> Arc<dyn TransactionalTable> {
        Arc::new(IcebergTable::new(Arc::new(table), self.session.clone()))
    }
}

impl Catalog for Connection {
    fn get(&self, name: &[&str]) -> Result<Option<CatalogEntry>> {
        Ok(self.table(name)?.map(|table| CatalogEntry::Table(table)))
    }

    /// A catalog may have very many tables, so these are only the ones that have been listed.
    fn names(&self) -> Vec<String> {
        let listed = lock(&self.listed);
        let names =
            listed.iter().flat_map(|(it, all)| all.iter().map(move |name| format!("{it}.{name}")));
        names.collect()
    }
}

impl TransactionalCatalog for Connection {
    fn format(&self) -> &'static str {
        crate::FORMAT.name
    }

    /// Servers tell letter cases apart, so a name is tried as it is written, and then in lower case.
    fn table(&self, name: &[&str]) -> Result<Option<Arc<dyn TransactionalTable>>> {
        let Some(table) = self.rest_table(name, None) else { return Ok(None) };
        if table.preload()? {
            return Ok(Some(self.wrap(table)));
        }
        let lower = Vec::from_iter(name.iter().map(|part| part.to_lowercase()));
        let lower = Vec::from_iter(lower.iter().map(String::as_str));
        if lower == name { Ok(None) } else { self.table(&lower) }
    }

    fn new_table(
        &self,
        name: &[&str],
        location: Option<&str>,
    ) -> Result<Arc<dyn TransactionalTable>> {
        self.rest_table(name, location).map(|table| self.wrap(table)).ok_or_else(|| {
            let (catalog, name) = (&self.name, name.join("."));
            Error::analysis(format_args!("a table needs a namespace, as in {catalog}.db.{name}"))
        })
    }

    fn databases(&self) -> Result<Vec<String>> {
        let namespaces = self.client.list("namespaces", "namespaces")?;
        let name = |parts| serde_json::from_value::<Vec<String>>(parts).ok().map(|it| it.join("."));
        Ok(namespaces.into_iter().filter_map(name).collect())
    }

    fn create_database(&self, name: &[&str], properties: &Properties) -> Result<bool> {
        let body = json!({"namespace": name, "properties": properties});
        let response = self.client.send("namespaces", Some(&body))?;
        if response.status == http::CONFLICT { Ok(false) } else { response.body().map(|_| true) }
    }

    fn tables(&self, database: &[&str]) -> Result<Vec<String>> {
        if database.is_empty() {
            return Ok(Vec::new());
        }
        let tables = self.client.list(&self.client.tables_path(database)?, "identifiers")?;
        let names =
            Vec::from_iter(tables.iter().filter_map(|it| Some(it["name"].as_str()?.to_owned())));
        lock(&self.listed).insert(database.join("."), names.clone());
        Ok(names)
    }
}
