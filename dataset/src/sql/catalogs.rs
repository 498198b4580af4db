//! The catalogs that `SET spark.sql.catalog.NAME.KEY` describes.

use firesteel_core::{Error, ErrorKind, Result, same_name};
use firesteel_plan::unresolved::CATALOG;

use crate::{Session, lock};

const PREFIX: &str = "spark.sql.catalog.";
/// What Spark is told to make such a catalog with.
const SPARK_CLASS: &str = "org.apache.iceberg.spark.SparkCatalog";
/// The properties that `SET` shows. Any other may be a secret, if only by a misspelling.
const PUBLIC: [&str; 6] = ["", "type", "uri", "warehouse", "scope", "s3.endpoint"];

/// The catalog and the property that a setting is for. The session's own catalog has none.
pub(super) fn catalog_property(key: &str) -> Option<(&str, &str)> {
    let rest = key.strip_prefix(PREFIX)?;
    Some(rest.split_once('.').unwrap_or((rest, ""))).filter(|(name, _)| !same_name(name, CATALOG))
}

/// Fails if no catalog can have this value for `property`. The rest is checked at its first use.
pub(super) fn check_property(property: &str, value: &str) -> Result<()> {
    if !cfg!(feature = "iceberg") {
        let message = "a catalog needs Firesteel to be built with the `iceberg` feature";
        return Err(Error::new(ErrorKind::Unsupported, message));
    } else if property.is_empty() && value != SPARK_CLASS {
        let value = redacted(PREFIX, value.to_owned());
        return Err(Error::unsupported(format_args!("the catalog {value}")));
    }
    Ok(())
}

/// The value of a setting, as it may be shown.
pub(super) fn redacted(key: &str, value: String) -> String {
    let key = key.to_ascii_lowercase();
    let Some(rest) = key.strip_prefix(PREFIX) else { return value };
    let property = rest.split_once('.').map_or("", |(_, property)| property);
    let is_public = PUBLIC.contains(&property) && !value.contains(['@', '?']);
    if is_public { value } else { "*********(redacted)".into() }
}

impl Session {
    /// Makes the catalog `name` anew from its settings, or removes it if it has none.
    pub(super) fn configure_catalog(&self, name: &str) {
        let settings = lock(&self.sql_state().settings);
        let properties = Vec::from_iter(settings.iter().filter_map(|(key, value)| {
            let (own, property) = catalog_property(key)?;
            (same_name(own, name) && !property.is_empty()).then_some((property, value))
        }));
        if properties.is_empty() {
            self.catalog().remove_catalog(name);
        } else {
            #[cfg(feature = "iceberg")]
            self.register((name, crate::iceberg::RestCatalog::from_iter(properties)));
        }
    }
}
