//! Loads, creates and commits to one table of a REST catalog.

use std::fmt;
use std::sync::{Arc, Mutex};

use firesteel_core::Result;
use firesteel_formats::table_format::SessionContext;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::client::{Client, encode};
use super::config::Properties;
use super::http::{CONFLICT, NOT_FOUND, Response};
use crate::lock;
use crate::metadata::{MAIN_BRANCH, Metadata, Snapshot};
use crate::operations::{Commit, LastState, Source, TableOperations, TableState};
use crate::write::NewTable;

const REQUEST_TIMEOUT: u16 = 408;

pub(super) struct RestTable {
    pub full_name: String,
    pub namespace: Vec<String>,
    pub name: String,
    /// Where it is to be created, unless the catalog chooses.
    pub location: Option<String>,
    pub client: Arc<Client>,
    pub session: SessionContext,
    pub last: Arc<LastState>,
    /// What the lookup of its name loaded. The statement that follows then needs no request.
    pub preloaded: Mutex<Option<Arc<TableState>>>,
}

/// The answer to a load, but for the metadata, which is parsed only if it is new.
#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Loaded {
    metadata_location: Option<String>,
    config: Option<Properties>,
    storage_credentials: Option<Vec<StorageCredential>>,
    metadata: Location,
}

#[derive(Deserialize)]
struct Location {
    location: String,
}

#[derive(Deserialize)]
struct StorageCredential {
    prefix: String,
    config: Properties,
}

impl RestTable {
    /// Says whether the table exists.
    pub fn preload(&self) -> Result<bool> {
        let state = self.current()?;
        lock(&self.preloaded).clone_from(&state);
        Ok(state.is_some())
    }

    fn path(&self) -> Result<String> {
        Ok(format!("{}/{}", self.client.tables_path(&self.namespace)?, encode(&self.name)))
    }

    fn state(&self, response: &Response, is_staged: bool) -> Result<Arc<TableState>> {
        let Loaded { metadata_location, config, storage_credentials, metadata } =
            response.json()?;
        let folder = metadata.location + "/";
        let credentials = storage_credentials.iter().flatten();
        let credential = credentials.filter(|it| folder.starts_with(&it.prefix));
        let credential = credential.max_by_key(|it| it.prefix.len()).map(|it| &it.config);
        let storage = self.client.storage(&Vec::from_iter(config.iter().chain(credential)))?;
        let source = match metadata_location {
            _ if is_staged => Source { path: None, bytes: Vec::new() },
            Some(path) => Source { path: Some(path), bytes: Vec::new() },
            None => Source { path: Some(String::new()), bytes: response.body()?.to_vec() },
        };
        self.last.update(source, &storage, &self.session, |_| {
            let json = response.json::<Json>()?["metadata"].to_string();
            Ok((Metadata::parse(json.as_bytes()).map_err(|error| error.within(self))?, None))
        })
    }

    /// Asks for the table to be made or staged. There is no answer if its name is taken.
    fn request(&self, table: &NewTable, is_staged: bool) -> Result<Option<Response>> {
        let mut body = json!({
            "name": self.name,
            "schema": table.schema,
            "partition-spec": table.spec,
            "properties": table.properties,
            "stage-create": is_staged,
        });
        self.location.as_deref().inspect(|location| body["location"] = (*location).into());
        let response = self.client.send(&self.client.tables_path(&self.namespace)?, Some(&body))?;
        if response.status == CONFLICT {
            return Ok(None);
        }
        response.body()?;
        Ok(Some(response))
    }
}

impl TableOperations for RestTable {
    fn current(&self) -> Result<Option<Arc<TableState>>> {
        if let Some(state) = lock(&self.preloaded).take() {
            return Ok(Some(state));
        }
        let response = self.client.send(&self.path()?, None)?;
        (response.status != NOT_FOUND).then(|| self.state(&response, false)).transpose()
    }

    fn stage(&self, table: &NewTable) -> Result<Option<Arc<TableState>>> {
        self.request(table, true)?.map(|response| self.state(&response, true)).transpose()
    }

    fn create(&self, table: &NewTable) -> Result<bool> {
        Ok(self.request(table, false)?.is_some())
    }

    fn commit(&self, base: &TableState, snapshot: Option<&Snapshot>) -> Result<Commit> {
        let metadata = &base.metadata;
        let (mut requirements, mut updates) = (Vec::new(), Vec::new());
        if base.source.path.is_none() {
            requirements.push(json!({"type": "assert-create"}));
            updates = creation(metadata)?;
        } else {
            let uuid = metadata.table_uuid.as_ref();
            requirements
                .extend(uuid.map(|uuid| json!({"type": "assert-table-uuid", "uuid": uuid})));
            let head = metadata.current_snapshot().map(|snapshot| snapshot.snapshot_id);
            requirements.push(
                json!({"type": "assert-ref-snapshot-id", "ref": MAIN_BRANCH, "snapshot-id": head}),
            );
        }
        if let Some(snapshot) = snapshot {
            let retention = metadata.refs.get(MAIN_BRANCH).map(|main| main.retention.clone());
            let mut head = Json::Object(retention.unwrap_or_default());
            (head["action"], head["ref-name"]) = ("set-snapshot-ref".into(), MAIN_BRANCH.into());
            (head["type"], head["snapshot-id"]) = ("branch".into(), snapshot.snapshot_id.into());
            updates.extend([json!({"action": "add-snapshot", "snapshot": snapshot}), head]);
        }
        let identifier = json!({"namespace": self.namespace, "name": self.name});
        let body =
            json!({"identifier": identifier, "requirements": requirements, "updates": updates});
        let response = self.client.send(&self.path()?, Some(&body))?;
        match (response.body(), response.status) {
            (Ok(_), _) => Ok(Commit::Done),
            (Err(error), status @ 400..500) if status != REQUEST_TIMEOUT => {
                Ok(Commit::Rejected(error))
            }
            (Err(error), _) => Err(error),
        }
    }

    fn locations(&self) -> Vec<String> {
        vec![format!("iceberg://{}/", self.full_name.to_lowercase())]
    }
}

/// The updates that make a staged table out of nothing. An id of -1 means the one just added.
fn creation(metadata: &Metadata) -> Result<Vec<Json>> {
    let (schema, last_id) = (metadata.schema(None)?, metadata.last_column_id);
    Ok(vec![
        json!({"action": "assign-uuid", "uuid": metadata.table_uuid}),
        json!({"action": "upgrade-format-version", "format-version": metadata.format_version}),
        json!({"action": "add-schema", "schema": schema, "last-column-id": last_id}),
        json!({"action": "set-current-schema", "schema-id": -1}),
        json!({"action": "add-spec", "spec": metadata.default_spec()?}),
        json!({"action": "set-default-spec", "spec-id": -1}),
        json!({"action": "add-sort-order", "sort-order": {"order-id": 0, "fields": []}}),
        json!({"action": "set-default-sort-order", "sort-order-id": -1}),
        json!({"action": "set-location", "location": metadata.location}),
        json!({"action": "set-properties", "updates": metadata.properties}),
    ])
}

impl fmt::Display for RestTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.full_name)
    }
}
