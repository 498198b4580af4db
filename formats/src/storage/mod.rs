//! Finds, reads and replaces files.
//!
//! A path is a string with `/` between its parts, and is a URL unless it is local.

#[cfg(any(feature = "s3", feature = "hdfs"))]
mod blocking;
mod commit;
mod file;
mod glob;
#[cfg(feature = "hdfs")]
mod hdfs;
#[cfg(any(feature = "s3", feature = "hdfs"))]
mod heartbeat;
mod listing;
mod local;
mod locator;
mod logs;
mod objects;
#[cfg(any(feature = "s3", feature = "hdfs"))]
mod read_ahead;
#[cfg(feature = "s3")]
mod remote;
mod snapshot;

use std::fmt::Debug;
use std::hash::{BuildHasher, RandomState};
use std::{io, iter};

use serde::{Deserialize, Serialize};

pub(crate) use self::commit::{Change, Move, Stage, Transaction, is_bookkeeping, table_root};
pub(crate) use self::file::Address;
pub use self::file::{File, OpenFile};
#[cfg(test)]
pub(crate) use self::listing::is_hidden;
pub(crate) use self::listing::{Listed, Listing, is_skipped, link_targets, list};
pub use self::locator::{DefaultFs, Location};
pub(crate) use self::locator::{Locator, without_credentials};
pub(crate) use self::logs::LoggedTable;
pub(crate) use self::objects::Objects;
pub(crate) use self::snapshot::{Snapshot, TableVersions};

/// The empty file that marks a folder's write as complete.
pub(crate) const SUCCESS: &str = "_SUCCESS";

/// A file system.
pub(crate) trait Store: commit::Commits + Objects + Debug + Send + Sync {
    /// What is at `path`, if anything.
    fn entry(&self, path: &str) -> io::Result<Option<Entry>>;

    /// The names and entries directly in a folder, in any order.
    fn children(&self, folder: &str) -> io::Result<Vec<(String, Entry)>>;

    /// Opens a file. Opening or reading fails if another has taken its place.
    fn open(&self, path: &str, version: &Version) -> io::Result<Box<dyn ReadAt>>;
}

/// What a path names.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Entry {
    File(Version),
    Folder,
    /// A pipe, a device or a broken link.
    Other,
}

/// Tells one state of a file from another.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Version {
    pub size: u64,
    /// Nanoseconds since 1970.
    pub modified: u128,
    /// An inode number or an entity tag, if there is one.
    pub identity: Option<String>,
    /// When the inode last changed. Unlike `modified`, no program can set it back.
    pub changed: u128,
    /// A hash of a local file's first and last bytes, once a scan is to read it.
    pub fingerprint: Option<u64>,
}

/// Bytes that many threads can read at once.
pub(crate) trait ReadAt: Send + Sync {
    /// Fills all of `buffer`.
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()>;

    /// How many bytes take about as long to read as the request for them does.
    fn cheap_bytes(&self) -> usize {
        32 << 10
    }
}

/// The path of `name` in `folder`. An empty folder is the current one.
pub fn join(folder: &str, name: &str) -> String {
    let separator = if folder.is_empty() || folder.ends_with('/') { "" } else { "/" };
    format!("{folder}{separator}{name}")
}

/// The last part of a path.
pub(crate) fn base_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// The folder that holds `path`, unless that is the root of a file system or a bucket.
pub(crate) fn parent(path: &str) -> Option<&str> {
    match path.rsplit_once('/')? {
        (folder, name) if name.is_empty() || folder.ends_with(":/") => None,
        ("", _) => Some("/"),
        (folder, _) => Some(folder),
    }
}

/// `path` and each folder above it.
pub(crate) fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    iter::successors(Some(path), |path| parent(path))
}

/// `path` relative to `folder`, if it is that folder or lies below it.
pub(crate) fn below<'a>(folder: &str, path: &'a str) -> Option<&'a str> {
    let rest = path.strip_prefix(folder)?;
    if rest.is_empty() || folder.ends_with('/') { Some(rest) } else { rest.strip_prefix('/') }
}

/// `None` if the file, or a folder above it, is not there.
fn if_present<T>(outcome: io::Result<T>) -> io::Result<Option<T>> {
    use io::ErrorKind::{NotADirectory, NotFound};
    match outcome {
        Err(error) if matches!(error.kind(), NotFound | NotADirectory) => Ok(None),
        outcome => outcome.map(Some),
    }
}

/// A random name that no other writer will choose.
pub fn unique_id() -> String {
    format!("{:016x}", RandomState::new().hash_one(0))
}
