//! Spark's `jdbc` format: the tables of a database server, which options name instead of a path.

use std::sync::Arc;

use firesteel_core::{Result, same_name};
use firesteel_formats::Options;
use firesteel_formats::table_format::SessionContext;

use super::TransactionalTable;

/// Gives the table that the options of `jdbc` name, without connecting yet.
pub type JdbcDriver = fn(Options, SessionContext) -> Result<Arc<dyn TransactionalTable>>;

/// Whether `format` is `jdbc`.
pub fn is_jdbc(format: Option<&str>) -> bool {
    format.is_some_and(|name| same_name(name, "jdbc"))
}

/// What may be stored or shown of the options. The URL may have some of them after its `?`.
pub(crate) fn without_password(options: &[(String, String)]) -> Vec<(String, String)> {
    let is_secret = |name: &str| same_name(name, "password");
    let public = |(name, value): &(String, String)| {
        if !same_name(name, "url") {
            return (!is_secret(name)).then(|| (name.clone(), value.clone()));
        }
        let (server, parameters) = value.split_once('?').unwrap_or((value, ""));
        let is_kept = |it: &&str| it.split_once('=').is_none_or(|(name, _)| !is_secret(name));
        let kept = parameters.split('&').filter(is_kept);
        let url = match Vec::from_iter(kept).join("&") {
            kept if kept.is_empty() => server.to_owned(),
            kept => format!("{server}?{kept}"),
        };
        // A URL with a login is refused, but a later option may have replaced it.
        (!server.contains('@')).then(|| (name.clone(), url))
    };
    options.iter().filter_map(public).collect()
}
