use std::collections::BTreeMap;
use std::io;

use serde::{Deserialize, Serialize};

use super::{JOURNAL, PENDING};
use crate::storage::{Entry, base_name, below, join, unique_id};

const FORMAT_VERSION: u64 = 1;

/// The files that a commit has yet to publish, or yet to delete. Readers skip them, and whoever next
/// holds the lock deletes them. Paths are relative to the table's root.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Journal {
    /// Tells it from a later journal of the same files.
    pub(crate) id: String,
    /// The files and their sizes. Another engine may reuse a name after a crash.
    pub(super) hidden: BTreeMap<String, u64>,
    /// The `_SUCCESS` file to write once they are gone.
    pub(super) marker: Option<String>,
}

/// The stored form, as JSON. On an object store it is also the lease, which may have no journal.
#[derive(Serialize, Deserialize)]
struct Record<J> {
    version: u64,
    /// Gives each renewal of a lease an entity tag of its own.
    nonce: String,
    journal: Option<J>,
}

#[derive(Deserialize)]
struct Header {
    version: u64,
}

impl Journal {
    pub(super) fn new<'a>(
        root: &str,
        files: impl Iterator<Item = (&'a str, u64)>,
        marker: Option<&str>,
    ) -> Self {
        let relative = |path| below(root, path).unwrap_or(path).to_owned();
        let hidden = files.map(|(path, size)| (relative(path), size)).collect();
        let marker = marker.and_then(|path| below(root, path)).map(str::to_owned);
        Self { id: unique_id(), hidden, marker }
    }

    pub(crate) fn hides(&self, path: &str, entry: &Entry) -> bool {
        matches!(entry, Entry::File(version) if self.hidden.get(path) == Some(&version.size))
    }

    /// The paths of the pending markers among its files.
    pub(super) fn pending(&self, root: &str) -> Vec<String> {
        let markers = self.hidden.keys().filter(|path| base_name(path) == PENDING);
        markers.map(|path| join(root, path)).collect()
    }

    pub(crate) fn encode(journal: Option<&Self>) -> io::Result<Vec<u8>> {
        Ok(serde_json::to_vec(&Record { version: FORMAT_VERSION, nonce: unique_id(), journal })?)
    }

    pub(crate) fn decode(bytes: &[u8]) -> io::Result<Option<Self>> {
        let damaged = |why: &dyn std::fmt::Display| {
            io::Error::other(format!("its {JOURNAL} is damaged ({why}); restore the folder"))
        };
        let Header { version } = serde_json::from_slice(bytes).map_err(|why| damaged(&why))?;
        if version > FORMAT_VERSION {
            let why = format!("its {JOURNAL} has version {version}, which needs a newer Firesteel");
            return Err(io::Error::other(why));
        }
        let record: Record<Self> = serde_json::from_slice(bytes).map_err(|why| damaged(&why))?;
        let mut paths = record.journal.iter().flat_map(|it| it.hidden.keys().chain(&it.marker));
        match paths.find(|path| path.split('/').any(|name| matches!(name, "" | "." | ".."))) {
            Some(path) => Err(damaged(&format_args!("{path} is not a path inside the table"))),
            None => Ok(record.journal),
        }
    }
}
