//! Tells which store a path is in.

mod default_fs;
mod location;
mod s3_options;
mod uri;

use std::collections::HashMap;
use std::sync::Arc;

use firesteel_core::{Error, ErrorKind, Result};

pub use self::default_fs::DefaultFs;
pub use self::location::Location;
pub(super) use self::s3_options::S3Options;
pub(crate) use self::s3_options::without_credentials;
use self::uri::Uri;
pub(super) use self::uri::is_url;
use super::Store;
use super::local::Local;
use crate::Options;

/// The port of a NameNode whose URL gives none.
pub(super) const HDFS_PORT: &str = ":8020";

/// Opens the stores of paths. Paths on one host share a client.
pub(crate) struct Locator {
    #[cfg_attr(not(feature = "s3"), expect(dead_code))]
    s3: S3Options,
    remotes: HashMap<String, Arc<dyn Store>>,
}

impl Locator {
    /// Takes the options that concern storage.
    pub(crate) fn new(options: &mut Options) -> Self {
        Self { s3: S3Options::take(options), remotes: HashMap::new() }
    }

    /// The store of `path`, and the path as that store wants it.
    pub(crate) fn locate(&mut self, path: &str) -> Result<(Arc<dyn Store>, String)> {
        let Uri { origin, path } = Uri::parse(path)?;
        let Some(origin) = origin else { return Ok((Arc::new(Local), path)) };
        // The host is filled in here, so that a worker never goes by a default of its own.
        #[cfg(feature = "hdfs")]
        let origin = super::hdfs::with_host(&origin)?;
        if !self.remotes.contains_key(&origin) {
            self.remotes.insert(origin.clone(), self.connect(&origin)?);
        }
        Ok((self.remotes[&origin].clone(), format!("{origin}{path}")))
    }

    fn connect(&self, origin: &str) -> Result<Arc<dyn Store>> {
        let feature = if origin.starts_with("s3") { "s3" } else { "hdfs" };
        match feature {
            #[cfg(feature = "s3")]
            "s3" => super::remote::s3::open(origin, &self.s3),
            #[cfg(feature = "hdfs")]
            "hdfs" => Ok(Arc::new(super::hdfs::Hdfs::open(origin)?)),
            _ => Err(Error::new(
                ErrorKind::Unsupported,
                format_args!("{origin} needs Firesteel to be built with the `{feature}` feature"),
            )),
        }
    }
}
