//! A REST catalog in memory, with the prefix `main` and the client `id:secret`.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::{Value as Json, json};

pub struct Mock {
    pub uri: String,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
pub struct State {
    /// The only token that is taken.
    pub token: String,
    /// The status to answer the next commit with, and whether to apply it all the same.
    pub next_commit: Option<(u16, bool)>,
    pub requests: usize,
    /// The text of all requests.
    pub received: String,
    /// What it adds to the catalog's configuration.
    pub overrides: BTreeMap<String, String>,
    folder: PathBuf,
    /// The tables by their namespaces.
    tables: BTreeMap<String, BTreeMap<String, Json>>,
    staged: BTreeMap<String, Json>,
}

impl Mock {
    pub fn start(folder: PathBuf) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let uri = format!("http://{}", listener.local_addr().unwrap());
        let state = State { folder, token: "first-token".into(), ..State::default() };
        let state = Arc::new(Mutex::new(state));
        let shared = state.clone();
        std::thread::spawn(move || listener.incoming().for_each(|it| serve(&it.unwrap(), &shared)));
        Self { uri, state }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }
}

fn serve(mut stream: &TcpStream, state: &Mutex<State>) {
    let mut reader = BufReader::new(stream);
    let head =
        Vec::from_iter((&mut reader).lines().map(Result::unwrap).take_while(|it| !it.is_empty()));
    let header =
        |name: &str| head.iter().find_map(|line| line.strip_prefix(name)).unwrap_or_default();
    let mut body = vec![0; header("content-length: ").parse().unwrap_or(0)];
    reader.read_exact(&mut body).unwrap();
    let (target, token) = (head[0].split(' ').nth(1).unwrap(), header("authorization: Bearer "));
    let (mut state, body) = (state.lock().unwrap(), String::from_utf8_lossy(&body));
    state.received += &format!("{}\n{body}\n", head.join("\n"));
    let (status, json) = state.answer(target, token, &body);
    let body = json.to_string();
    let head =
        format!("HTTP/1.1 {status} X\r\nConnection: close\r\nContent-Length: {}", body.len());
    stream.write_all(format!("{head}\r\n\r\n{body}").as_bytes()).unwrap();
}

fn error(status: u16, message: &str) -> (u16, Json) {
    (status, json!({"error": {"message": message}}))
}

fn loaded(metadata: &Json) -> (u16, Json) {
    let file = format!("{}/{}.json", metadata["location"], metadata["last-sequence-number"]);
    (200, json!({"metadata-location": file, "metadata": metadata}))
}

impl State {
    fn answer(&mut self, target: &str, token: &str, text: &str) -> (u16, Json) {
        self.requests += 1;
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let body: Json = serde_json::from_str(text).unwrap_or_default();
        match Vec::from_iter(path.split('/').skip(2))[..] {
            ["oauth", "tokens"] if text.contains("client_id=id&client_secret=secret&") => {
                (200, json!({"access_token": self.token}))
            }
            ["oauth", "tokens"] => error(401, &format!("no client has {text}")),
            _ if token != self.token => error(401, &format!("{token} has expired")),
            ["config"] if query == "warehouse=my%20lake" => {
                let mut overrides = json!(self.overrides);
                overrides["prefix"] = "main".into();
                (200, json!({"overrides": overrides}))
            }
            ["main", "namespaces"] if body.is_null() => (
                200,
                json!({"namespaces": Json::from_iter(self.tables.keys().map(|it| json!([it])))}),
            ),
            ["main", "namespaces"] => {
                let parts: Vec<String> = serde_json::from_value(body["namespace"].clone()).unwrap();
                let is_taken = self.tables.contains_key(&parts.join("%1F"));
                self.tables.entry(parts.join("%1F")).or_default();
                if is_taken { error(409, "it exists") } else { (200, body) }
            }
            ["main", "namespaces", namespace, ..] if !self.tables.contains_key(namespace) => {
                error(404, "no such namespace")
            }
            // Each page has one table.
            ["main", "namespaces", namespace, "tables"] if body.is_null() => {
                let last = query.trim_start_matches("pageToken=");
                let next = self.tables[namespace].keys().find(|name| name.as_str() > last);
                let page = Json::from_iter(next.map(|name| json!({"name": name})));
                (200, json!({"identifiers": page, "next-page-token": next}))
            }
            ["main", "namespaces", namespace, "tables"] => self.create(namespace, &body),
            ["main", "namespaces", namespace, "tables", name] if body.is_null() => {
                self.tables[namespace].get(name).map_or(error(404, "no such table"), loaded)
            }
            ["main", "namespaces", namespace, "tables", name] => match self.next_commit.take() {
                None => self.commit(namespace, name, &body),
                Some((status, applies)) => {
                    applies.then(|| self.commit(namespace, name, &body));
                    error(status, "as planned")
                }
            },
            _ => error(400, "no such route"),
        }
    }

    fn create(&mut self, namespace: &str, body: &Json) -> (u16, Json) {
        let (name, uuid) = (body["name"].as_str().unwrap(), self.requests.to_string());
        if self.tables[namespace].contains_key(name) {
            return error(409, "it exists");
        }
        let metadata = json!({
            "format-version": 2, "table-uuid": uuid, "location": self.folder.join(&uuid),
            "last-updated-ms": 0, "last-column-id": 99, "last-sequence-number": 0, "snapshots": [],
            "schemas": [body["schema"]], "current-schema-id": 0, "properties": body["properties"],
            "partition-specs": [body["partition-spec"]], "default-spec-id": 0,
        });
        match body["stage-create"] == true {
            true => self.staged.insert(uuid, metadata.clone()),
            false => self.tables.get_mut(namespace).unwrap().insert(name.into(), metadata.clone()),
        };
        loaded(&metadata)
    }

    fn commit(&mut self, namespace: &str, name: &str, body: &Json) -> (u16, Json) {
        let mut metadata = self.tables[namespace].get(name).cloned().unwrap_or_default();
        let holds = |requirement: &Json| match requirement["type"].as_str().unwrap() {
            "assert-create" => metadata.is_null(),
            "assert-table-uuid" => metadata["table-uuid"] == requirement["uuid"],
            _ => metadata["current-snapshot-id"] == requirement["snapshot-id"],
        };
        if !body["requirements"].as_array().unwrap().iter().all(holds) {
            return error(409, "a requirement failed");
        }
        for update in body["updates"].as_array().unwrap() {
            match update["action"].as_str().unwrap() {
                "assign-uuid" => metadata = self.staged[update["uuid"].as_str().unwrap()].clone(),
                "add-snapshot" => {
                    metadata["last-sequence-number"] =
                        update["snapshot"]["sequence-number"].clone();
                    metadata["snapshots"].as_array_mut().unwrap().push(update["snapshot"].clone());
                }
                "set-snapshot-ref" => {
                    metadata["current-snapshot-id"] = update["snapshot-id"].clone()
                }
                _ => {}
            }
        }
        self.tables.get_mut(namespace).unwrap().insert(name.into(), metadata.clone());
        loaded(&metadata)
    }
}
