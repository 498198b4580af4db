//! Asks Spark for Hadoop's `fs.defaultFS`.

use firesteel_core::{Error, Flow, Result};

use super::client::Client;
use super::execution::{execute, strings};
use super::messages::Plan;

pub(super) fn ask(client: &Client) -> Result<String> {
    let mut url = String::new();
    // Unlike a request for a setting, this statement also looks in Hadoop's configuration.
    _ = execute(client, Plan::sql("SET fs.defaultFS".to_owned()), &|_, _| (), &mut |batch| {
        url.extend(strings(batch, 1)?.iter().flatten());
        Ok(Flow::More)
    })?;
    match url.trim() {
        url if url.contains(":/") => Ok(url.to_owned()),
        // Spark redacts a value that holds a word such as `token`.
        other => Err(Error::analysis(format!(
            "Spark gives its fs.defaultFS as '{other}', which is no URL; start each path with \
             hdfs://host:port or file://"
        ))),
    }
}
