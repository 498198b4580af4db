//! The databases, tables and views that outlive a session.

mod log;
mod owned;
mod state;

use std::sync::{Arc, Mutex};

use firesteel_core::{Error, Result};
use firesteel_exec::check_cancelled;
use firesteel_formats::Options;
use firesteel_formats::table_format::{Storage, join, unique_id};

use self::log::{Log, Replica};
pub(crate) use self::owned::OwnedTable;
pub(crate) use self::state::{Change, Database, Record, State};
use crate::lock;

/// A folder's name has at most this many characters of its table's.
const NAME_CHARS: usize = 64;
/// How many hexadecimal digits follow those.
const ID_DIGITS: usize = 16;

/// A folder that any number of processes share, or else a session's own memory.
pub struct Warehouse {
    log: Option<Result<Log>>,
    replica: Mutex<Replica>,
}

impl Warehouse {
    /// One that ends with its session.
    pub fn in_memory() -> Self {
        Self { log: None, replica: Mutex::default() }
    }

    /// The one at `path`, which is made at its first change. A wrong path fails each use.
    pub fn at(path: &str) -> Self {
        let storage = Storage::new(&mut Options::default());
        let log = storage.resolve(path).map(|root| Log { storage, root });
        Self {
            log: Some(log.map_err(|error| error.within("the warehouse"))),
            replica: Mutex::default(),
        }
    }

    pub(crate) fn check(&self) -> Result<()> {
        self.log().map(drop)
    }

    pub(crate) fn is_in_memory(&self) -> bool {
        self.log.is_none()
    }

    /// Looks at the latest state.
    pub(crate) fn read<T>(&self, look: impl FnOnce(&State) -> Result<T>) -> Result<T> {
        let mut replica = lock(&self.replica);
        self.log()?.map_or(Ok(()), |log| log.catch_up(&mut replica))?;
        look(&replica.state)
    }

    pub(crate) fn records(&self, database: Option<&str>) -> Result<Vec<Arc<Record>>> {
        self.read(|state| Ok(state.records(database)))
    }

    pub(crate) fn databases(&self) -> Result<Vec<Database>> {
        self.read(|state| Ok(state.databases().cloned().collect()))
    }

    /// Makes all the changes that `decide` gives, or none. It is asked again if the state changes first.
    pub(crate) fn change<T>(
        &self,
        decide: impl Fn(&State) -> Result<(Vec<Change>, T)>,
    ) -> Result<T> {
        let mut replica = lock(&self.replica);
        let Some(log) = self.log()? else {
            let (changes, outcome) = decide(&replica.state)?;
            changes.into_iter().for_each(|change| replica.state.apply(change));
            return Ok(outcome);
        };
        loop {
            log.catch_up(&mut replica)?;
            let (changes, outcome) = decide(&replica.state)?;
            if changes.is_empty() || log.append(&mut replica, changes)? {
                return Ok(outcome);
            }
            check_cancelled()?;
        }
    }

    /// A [folder](Record::folder) for a new table. No name is used twice, so a table is renamed or
    /// replaced without moving a file.
    pub(crate) fn new_folder(&self, database: &Database, table: &str) -> Option<String> {
        let name = format!("{}-{}", plain(table), unique_id());
        self.log.is_some().then(|| join(&folder_of(database), &name))
    }

    /// Where a database puts its tables.
    pub(crate) fn location_of(&self, database: &Database) -> Result<Option<String>> {
        self.log.as_ref().map(|_| self.path_of(&folder_of(database))).transpose()
    }

    /// The path of a [folder](Record::folder).
    pub(crate) fn path_of(&self, folder: &str) -> Result<String> {
        let is_absolute = folder.starts_with('/') || folder.contains(":/");
        let root = self.log()?.filter(|_| !is_absolute).map_or("", |log| &log.root);
        Ok(join(root, folder))
    }

    /// Deletes a folder that [`new_folder`](Self::new_folder) named, and refuses any other.
    pub(crate) fn delete_folder(&self, folder: &str) -> Result<()> {
        let id = folder.rsplit_once('-').map_or("", |(_, id)| id);
        if id.len() != ID_DIGITS || !id.bytes().all(|digit| digit.is_ascii_hexdigit()) {
            return Err(Error::data(format_args!(
                "the warehouse did not make {folder}, so it stays"
            )));
        }
        self.log()?.map_or(Ok(()), |log| log.storage.delete_folder(&self.path_of(folder)?))
    }

    fn log(&self) -> Result<Option<&Log>> {
        self.log.as_ref().map(|log| log.as_ref().map_err(Clone::clone)).transpose()
    }
}

fn folder_of(database: &Database) -> String {
    database.location.clone().unwrap_or_else(|| format!("{}.db", plain(&database.name)))
}

/// `name` in characters that mean nothing to a file system, a glob or a reader of partition folders.
fn plain(name: &str) -> String {
    let safe = |it: char| if it.is_ascii_alphanumeric() { it.to_ascii_lowercase() } else { '_' };
    name.chars().take(NAME_CHARS).map(safe).collect()
}
