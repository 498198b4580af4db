//! Requests to a catalog: its configuration, authentication and paging.

use std::sync::{Mutex, OnceLock};

use firesteel_core::{Error, Result};
use firesteel_formats::table_format::{Storage, get_or_try};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use serde_json::Value as Json;

use super::config::{HEADER_PREFIX, Properties, RestCatalog, storage};
use super::http::{Endpoint, Response, TOKEN_EXPIRED, UNAUTHORIZED};
use crate::lock;

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

pub(super) struct Client {
    name: String,
    given: RestCatalog,
    server: OnceLock<Server>,
    /// The token that the credential was last exchanged for.
    token: Mutex<Option<String>>,
}

struct Server {
    endpoint: Endpoint,
    /// The server's defaults, then the user's properties, and then the server's overrides.
    properties: Properties,
    config: Config,
}

#[derive(Deserialize)]
struct Config {
    #[serde(default)]
    defaults: Properties,
    #[serde(default)]
    overrides: Properties,
}

#[derive(Deserialize)]
struct Token {
    access_token: String,
}

impl Client {
    pub fn new(name: &str, given: RestCatalog) -> Self {
        Self { name: name.to_owned(), given, server: OnceLock::new(), token: Mutex::default() }
    }

    /// The storage of a table, for which the server has given these layers of properties.
    pub fn storage(&self, of_table: &[&Properties]) -> Result<Storage> {
        let Config { defaults, overrides } = &self.server()?.config;
        Ok(storage(defaults, &self.given.properties, &[&[overrides], of_table].concat()))
    }

    /// Posts `body` to `path`, which follows the catalog's prefix, or without a body gets it.
    pub fn send(&self, path: &str, body: Option<&Json>) -> Result<Response> {
        let Server { endpoint, properties, .. } = self.server()?;
        let prefix = properties.get("prefix").map_or("", |prefix| prefix.trim_matches('/'));
        let path = format!("/v1/{prefix}{}{path}", if prefix.is_empty() { "" } else { "/" });
        self.send_to(endpoint, properties, &path, body.map(Json::to_string).as_deref())
    }

    /// The items under `key` in all the pages at `path`.
    pub fn list(&self, path: &str, key: &str) -> Result<Vec<Json>> {
        let (mut items, mut token) = (Vec::new(), String::new());
        loop {
            let page: Json =
                self.send(&format!("{path}?pageToken={}", encode(&token)), None)?.json()?;
            items.extend(page[key].as_array().into_iter().flatten().cloned());
            match page["next-page-token"].as_str().filter(|next| !next.is_empty() && *next != token)
            {
                Some(next) => token = next.to_owned(),
                None => return Ok(items),
            }
        }
    }

    pub fn tables_path(&self, namespace: &[impl AsRef<str>]) -> Result<String> {
        let separator = self.server()?.properties.get("namespace-separator").map_or("%1F", |it| it);
        let parts = Vec::from_iter(namespace.iter().map(|part| encode(part.as_ref())));
        Ok(format!("namespaces/{}/tables", parts.join(separator)))
    }

    fn server(&self) -> Result<&Server> {
        let within = |error: Error| error.within(format_args!("the catalog `{}`", self.name));
        get_or_try(&self.server, || self.configure().map_err(within))
    }

    fn configure(&self) -> Result<Server> {
        self.given.check()?;
        let given = &self.given.properties;
        let endpoint = Endpoint::new(uri(given)?)?;
        let query = given.get("warehouse").map(|it| format!("?warehouse={}", encode(it)));
        let path = format!("/v1/config{}", query.unwrap_or_default());
        let config: Config = self.send_to(&endpoint, given, &path, None)?.json()?;
        let layers = [&config.defaults, given, &config.overrides];
        let properties = Properties::from_iter(layers.map(Properties::clone).into_iter().flatten());
        Ok(Server { endpoint: endpoint.moved_to(uri(&properties)?)?, properties, config })
    }

    /// A token that has expired is replaced once, if there is a credential.
    fn send_to(
        &self,
        endpoint: &Endpoint,
        properties: &Properties,
        path: &str,
        body: Option<&str>,
    ) -> Result<Response> {
        let send = |token: Option<String>| {
            let own = properties
                .iter()
                .filter_map(|(key, value)| Some((key.strip_prefix(HEADER_PREFIX)?, value.clone())));
            let mut headers = Vec::from_iter(own);
            let mut secrets = Vec::from_iter(headers.iter().map(|(_, value)| value.clone()));
            headers
                .extend(token.as_ref().map(|token| ("Authorization", format!("Bearer {token}"))));
            headers.extend(body.map(|_| ("Content-Type", "application/json".to_owned())));
            secrets.extend(token);
            endpoint.send(path, &headers, body).map(|response| response.hiding(secrets))
        };
        let known = lock(&self.token).clone().or_else(|| properties.get("token").cloned());
        let Some(credential) = properties.get("credential") else { return send(known) };
        if known.is_some() {
            let response = send(known)?;
            if ![UNAUTHORIZED, TOKEN_EXPIRED].contains(&response.status) {
                return Ok(response);
            }
        }
        let token = fetch_token(credential, properties, &self.given.properties)?;
        *lock(&self.token) = Some(token.clone());
        send(Some(token))
    }
}

/// OAuth's flow for client credentials. Only what the user has `given` says where they go.
fn fetch_token(credential: &str, properties: &Properties, given: &Properties) -> Result<String> {
    let own = format!("{}/v1/oauth/tokens", uri(given)?.trim_end_matches('/'));
    let endpoint = Endpoint::new(given.get("oauth2-server-uri").unwrap_or(&own))?;
    let (id, secret) = credential.split_once(':').unwrap_or(("", credential));
    let scope = properties.get("scope").map_or("catalog", |scope| scope);
    let form = [
        ("grant_type", "client_credentials"),
        ("client_id", id),
        ("client_secret", secret),
        ("scope", scope),
    ];
    let form = form
        .iter()
        .filter(|(_, it)| !it.is_empty())
        .map(|(key, it)| format!("{key}={}", encode(it)));
    let headers = [("Content-Type", "application/x-www-form-urlencoded".to_owned())];
    let response = endpoint.send("", &headers, Some(&Vec::from_iter(form).join("&")))?;
    Ok(response.hiding(vec![secret.to_owned(), encode(secret)]).json::<Token>()?.access_token)
}

fn uri(properties: &Properties) -> Result<&str> {
    properties
        .get("uri")
        .map(String::as_str)
        .ok_or_else(|| Error::analysis("its `uri` must be set"))
}

pub(super) fn encode(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}
