//! The settings of a REST catalog.

use std::collections::BTreeMap;
use std::fmt;

use firesteel_core::{Error, Result};
use firesteel_formats::Options;
use firesteel_formats::table_format::Storage;

pub(super) const HEADER_PREFIX: &str = "header.";
const HADOOP_PREFIX: &str = "fs.s3a.";
const KNOWN: [&str; 7] =
    ["uri", "warehouse", "token", "credential", "scope", "oauth2-server-uri", "prefix"];
/// Settings that only concern Spark's own client.
const IGNORED: [&str; 5] = [
    "io-impl",
    "cache-enabled",
    "cache.expiration-interval-ms",
    "token-refresh-enabled",
    "s3.path-style-access",
];
const ENDPOINT: &str = "fs.s3a.endpoint";
const REGION: &str = "fs.s3a.endpoint.region";
const ACCESS_KEY: &str = "fs.s3a.access.key";
const SECRET_KEY: &str = "fs.s3a.secret.key";
const SESSION_TOKEN: &str = "fs.s3a.session.token";
/// Iceberg's names for the options of S3, and Hadoop's.
const S3: [(&str, &str); 6] = [
    ("s3.endpoint", ENDPOINT),
    ("client.region", REGION),
    ("s3.region", REGION),
    ("s3.access-key-id", ACCESS_KEY),
    ("s3.secret-access-key", SECRET_KEY),
    ("s3.session-token", SESSION_TOKEN),
];

pub(super) type Properties = BTreeMap<String, String>;

/// How to reach an Iceberg REST catalog. Register it with a session under a name.
///
/// ```no_run
/// use firesteel::iceberg::RestCatalog;
///
/// let session = firesteel::Session::new();
/// session.register(("lake", RestCatalog::new("https://catalog.example.com").token("..")));
/// session.table("lake.sales.orders").show(20)?;
/// # Ok::<(), firesteel::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct RestCatalog {
    pub(super) properties: Properties,
}

impl RestCatalog {
    /// The catalog at `uri`, which is what comes before `/v1` in its requests.
    pub fn new(uri: impl Into<String>) -> Self {
        Self::from_iter([("type", "rest".to_owned()), ("uri", uri.into())])
    }

    /// Chooses one of the server's warehouses.
    pub fn warehouse(self, warehouse: impl Into<String>) -> Self {
        self.option("warehouse", warehouse)
    }

    /// Authenticates with a bearer token.
    pub fn token(self, token: impl Into<String>) -> Self {
        self.option("token", token)
    }

    /// Authenticates by OAuth's client credentials, given as `id:secret`.
    pub fn credential(self, credential: impl Into<String>) -> Self {
        self.option("credential", credential)
    }

    /// Sets any property by Iceberg's name, such as `scope` or `s3.endpoint`.
    pub fn option(mut self, key: impl Into<String>, value: impl Into<String>) -> Self {
        self.properties.insert(key.into(), value.into());
        self
    }

    /// Refuses the properties that ask for something else. No error shows an unknown one's value.
    pub(super) fn check(&self) -> Result<()> {
        let get = |key: &str| self.properties.get(key).map(String::as_str);
        match (get("type"), get("catalog-impl")) {
            (Some(kind), _) if kind.eq_ignore_ascii_case("rest") => {}
            (None, Some("org.apache.iceberg.rest.RESTCatalog")) => {}
            (Some(kind), _) | (_, Some(kind)) => {
                return Err(Error::unsupported(format_args!("the catalog type {kind}")));
            }
            (None, None) => return Err(Error::analysis("its `type` must be set to rest")),
        }
        let is_known = |key: &str| {
            [&KNOWN[..], &IGNORED, &["type", "catalog-impl"]].concat().contains(&key)
                || S3.iter().any(|(own, _)| *own == key)
                || [HEADER_PREFIX, HADOOP_PREFIX].iter().any(|start| key.starts_with(start))
                || key == "rest.auth.type" && matches!(get(key), Some("oauth2" | "none"))
        };
        match self.properties.keys().find(|key| !is_known(key)) {
            Some(key) => Err(Error::unsupported(format_args!("the catalog property `{key}`"))),
            None => Ok(()),
        }
    }
}

/// The storage that the server's `defaults`, the user's `given` properties and the server's
/// `overrides` describe. A later layer overrides an earlier one.
///
/// The keys and the session token all come from one layer. Unless that is one of the server's, the
/// server does not choose the endpoint that they go to.
pub(super) fn storage(
    defaults: &Properties,
    given: &Properties,
    overrides: &[&Properties],
) -> Storage {
    const CREDENTIALS: [&str; 3] = [ACCESS_KEY, SECRET_KEY, SESSION_TOKEN];
    let given = s3_options(given);
    let layers = [(s3_options(defaults), true), (given.clone(), false)];
    let layers = layers.into_iter().chain(overrides.iter().map(|it| (s3_options(it), true)));
    let (mut options, mut has_servers_keys) = (Properties::new(), false);
    for (mut layer, is_servers) in layers {
        if is_servers {
            let has_keys = layer.contains_key(ACCESS_KEY) && layer.contains_key(SECRET_KEY);
            layer.retain(|name, value| match name.as_str() {
                // A region becomes part of a host's name.
                REGION => value.chars().all(|it| it.is_ascii_alphanumeric() || "-_".contains(it)),
                name => has_keys || !CREDENTIALS.contains(&name),
            });
        }
        if CREDENTIALS.iter().any(|name| layer.contains_key(*name)) {
            options.retain(|name, _| !CREDENTIALS.contains(&name.as_str()));
            has_servers_keys = is_servers;
        }
        options.extend(layer);
    }
    if !has_servers_keys {
        options.remove(ENDPOINT);
        options.extend(given.into_iter().filter(|(name, _)| name == ENDPOINT));
    }
    Storage::new(&mut Options::from_iter(options))
}

/// The options of S3 as storage sees them: by Hadoop's names in any case, and none that is blank.
fn s3_options(properties: &Properties) -> Properties {
    let options = properties.iter().filter_map(|(key, value)| {
        let name = S3.iter().find(|(own, _)| own == key).map_or(key.as_str(), |(_, name)| name);
        let (name, value) = (name.to_ascii_lowercase(), value.trim());
        let is_plain = name.chars().all(|it| it.is_ascii_alphanumeric() || it == '.');
        (name.starts_with(HADOOP_PREFIX) && is_plain && !value.is_empty())
            .then(|| (name, value.to_owned()))
    });
    options.collect()
}

/// From the properties that follow `spark.sql.catalog.NAME.` in Spark's settings.
impl<K: Into<String>, V: Into<String>> FromIterator<(K, V)> for RestCatalog {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(properties: I) -> Self {
        let properties = properties.into_iter().map(|(key, value)| (key.into(), value.into()));
        Self { properties: properties.collect() }
    }
}

// Values are left out, since some are credentials.
impl fmt::Debug for RestCatalog {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("RestCatalog").field(&self.properties.keys()).finish()
    }
}

#[test]
fn a_servers_endpoint_gets_only_the_servers_keys() {
    let layer = |pairs: &[(&str, &str)]| RestCatalog::from_iter(pairs.iter().copied()).properties;
    let given = layer(&[ENDPOINT, ACCESS_KEY, SECRET_KEY, SESSION_TOKEN].map(|it| (it, "user")));
    let values = |defaults: &Properties, overrides: &[&Properties]| {
        let storage = storage(defaults, &given, overrides);
        Vec::from_iter(storage.options().pairs().iter().map(|(_, value)| value.to_string()))
    };
    let keys = layer(&[("s3.access-key-id", "server"), ("s3.secret-access-key", "server")]);
    let endpoint = layer(&[("s3.endpoint", "server")]);
    for without_keys in [
        &endpoint,
        &layer(&[("fs.s3a.ENDPOINT", "server"), (ACCESS_KEY, "server"), (REGION, "server/")]),
        &layer(&[(ENDPOINT, "server"), (ACCESS_KEY, " "), (SECRET_KEY, "")]),
    ] {
        assert_eq!(values(&keys, &[without_keys]), ["user"; 4]);
    }
    assert_eq!(values(&Properties::new(), &[&endpoint, &keys]), ["server"; 3]);
}
