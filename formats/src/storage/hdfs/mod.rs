//! HDFS, through `hdfs-native`.
//!
//! Every file is written out of sight and renamed into place, which the NameNode does in one step.

mod commits;
mod config;
mod error;
mod lease;
mod lock;
mod namespace;
mod objects;
mod read;
mod stage;
mod upload;

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;
use std::{fmt, io};

use firesteel_core::{Error, Result};
use hdfs_native::client::FileStatus;
use hdfs_native::{Client, ClientBuilder};

use self::config::Config;
pub(super) use self::config::with_host;
use super::blocking::wait;
use super::read_ahead::ReadAhead;
use super::{Entry, ReadAt, Store, Version, base_name};

/// A cluster. It is cheap to clone.
#[derive(Clone)]
pub(super) struct Hdfs {
    origin: String,
    client: Client,
    umask: u32,
    timeout: Duration,
}

impl Hdfs {
    /// Opens a cluster, as Hadoop's configuration files describe it.
    pub(super) fn open(origin: &str) -> Result<Self> {
        // A client that has written never closes its connection, so each cluster gets just one.
        static OPEN: Mutex<BTreeMap<String, Hdfs>> = Mutex::new(BTreeMap::new());
        let mut open = OPEN.lock().unwrap_or_else(PoisonError::into_inner);
        if !open.contains_key(origin) {
            let failed = |cause| Error::io(format_args!("reach {origin}"), cause);
            let hdfs = Config::read().and_then(|config| Self::new(origin, &config));
            open.insert(origin.to_owned(), hdfs.map_err(failed)?);
        }
        Ok(open[origin].clone())
    }

    fn new(origin: &str, config: &Config) -> io::Result<Self> {
        let (url, settings) = config.client_settings(origin);
        let builder = ClientBuilder::new().with_url(url).with_config(settings);
        let client = wait(async move { builder.build().map_err(error::explain) })?;
        Ok(Self {
            origin: origin.to_owned(),
            client,
            umask: config.umask()?,
            timeout: config.timeout()?,
        })
    }

    /// Makes a request about the file at `url`.
    fn call<T: Send + 'static, F: Future<Output = hdfs_native::Result<T>> + Send + 'static>(
        &self,
        url: &str,
        request: impl FnOnce(Client, String) -> F,
    ) -> io::Result<T> {
        wait(answer_within(self.timeout, request(self.client.clone(), self.path(url))))
    }

    /// The path of `url` in the cluster. The NameNode takes no `.`, `..` or empty name.
    fn path(&self, url: &str) -> String {
        let mut names = Vec::new();
        for name in url.strip_prefix(&self.origin).unwrap_or(url).split('/') {
            match name {
                "" | "." => {}
                ".." => _ = names.pop(),
                name => names.push(name),
            }
        }
        format!("/{}", names.join("/"))
    }
}

impl Store for Hdfs {
    fn entry(&self, path: &str) -> io::Result<Option<Entry>> {
        Ok(self.status(path)?.as_ref().map(entry))
    }

    fn children(&self, folder: &str) -> io::Result<Vec<(String, Entry)>> {
        let named = |status: &FileStatus| (base_name(&status.path).to_owned(), entry(status));
        Ok(self.list(folder)?.iter().map(named).collect())
    }

    fn open(&self, path: &str, listed: &Version) -> io::Result<Box<dyn ReadAt>> {
        Ok(Box::new(ReadAhead::new(self.open_version(path, listed)?)))
    }
}

impl fmt::Debug for Hdfs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.origin)
    }
}

/// The client itself would wait forever for a NameNode that has stalled, or whose link is cut.
async fn answer_within<T>(
    timeout: Duration,
    request: impl Future<Output = hdfs_native::Result<T>>,
) -> io::Result<T> {
    let answer = tokio::time::timeout(timeout, request).await;
    answer.map_err(|_| error::timed_out(timeout))?.map_err(error::explain)
}

fn entry(status: &FileStatus) -> Entry {
    if status.isdir {
        return Entry::Folder;
    }
    Entry::File(Version {
        size: status.length as u64,
        modified: u128::from(status.modification_time) * 1_000_000,
        identity: Some(identity(status)),
        ..Version::default()
    })
}

/// The client does not show inode numbers, but a file's time is the NameNode's and survives a rename.
fn identity(status: &FileStatus) -> String {
    status.modification_time.to_string()
}

#[cfg(test)]
mod tests {
    use super::config::tests::config;
    use super::*;

    #[test]
    fn a_namenode_that_never_answers_is_an_error() {
        let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let origin = format!("hdfs://{}", silent.local_addr().unwrap());
        let hdfs = Hdfs::new(&origin, &config(config::TIMEOUT, "200")).unwrap();
        for failure in [hdfs.status("/t").unwrap_err(), hdfs.write("/t", &[]).unwrap_err()] {
            assert!(failure.to_string().contains(config::TIMEOUT), "{failure}");
        }
    }
}
