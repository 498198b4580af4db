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
/// Iceberg's names for the options of S3, and Hadoop's.
const S3: [(&str, &str); 6] = [
    ("s3.endpoint", "fs.s3a.endpoint"),
    ("client.region", "fs.s3a.endpoint.region"),
    ("s3.region", "fs.s3a.endpoint.region"),
    ("s3.access-key-id", "fs.s3a.access.key"),
    ("s3.secret-access-key", "fs.s3a.secret.key"),
    ("s3.session-token", "fs.s3a.session.token"),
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

/// The storage that some layers of properties describe. A later layer overrides an earlier one.
pub(super) fn storage<'a>(layers: impl IntoIterator<Item = &'a Properties>) -> Storage {
    let mut options = BTreeMap::new();
    for layer in layers {
        // A session token belongs to the key that came with it.
        if layer.contains_key("s3.access-key-id") {
            options.remove("fs.s3a.session.token");
        }
        options.extend(layer.iter().filter_map(|(key, value)| {
            let translated = S3.iter().find(|(own, _)| own == key).map(|(_, name)| *name);
            Some((translated.or(key.starts_with(HADOOP_PREFIX).then_some(key))?, value))
        }));
    }
    Storage::new(&mut Options::from_iter(options))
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
