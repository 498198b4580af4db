//! What a folder or a catalog does for a table: it says which metadata is current, and swaps it.

use std::fmt::Display;
use std::sync::{Arc, Mutex};

use firesteel_core::{Error, Result};
use firesteel_formats::table_format::{SessionContext, Storage};

use crate::io::{FileIo, Move};
use crate::lock;
use crate::metadata::{Metadata, Snapshot};
use crate::read::OpenSnapshots;
use crate::write::NewTable;

/// It displays as the table's path or name.
pub(crate) trait TableOperations: Display + Send + Sync {
    /// The table as it is now, if it exists.
    fn current(&self) -> Result<Option<Arc<TableState>>>;

    /// Fails if `state` cannot be the base of a commit.
    fn check_writable(&self, _state: &TableState) -> Result<()> {
        Ok(())
    }

    /// What a table will be once it is committed, unless another has taken its name.
    fn stage(&self, table: &NewTable) -> Result<Option<Arc<TableState>>>;

    /// Makes an empty table, and says whether the name was free.
    fn create(&self, table: &NewTable) -> Result<bool>;

    /// Puts `snapshot` at the head of the main branch, if the table is still `base`. It creates a
    /// table that is staged. After an error it may have done so or not.
    fn commit(&self, base: &TableState, snapshot: Option<&Snapshot>) -> Result<Commit>;

    /// What the rows that are cached from the table go by.
    fn locations(&self) -> Vec<String>;
}

pub(crate) enum Commit {
    Done,
    /// Nothing has changed.
    Rejected(Error),
}

/// One version of a table's metadata.
pub(crate) struct TableState {
    pub source: Source,
    pub metadata: Arc<Metadata>,
    pub io: Arc<FileIo>,
    pub snapshots: OpenSnapshots,
}

/// Where metadata came from.
#[derive(PartialEq)]
pub(crate) struct Source {
    /// Its file. A staged table has none.
    pub path: Option<String>,
    /// The content, unless the path alone tells one version from all others.
    pub bytes: Vec<u8>,
}

/// The state that a table was last seen in.
#[derive(Default)]
pub(crate) struct LastState(Mutex<Option<Arc<TableState>>>);

impl LastState {
    /// The state that `source` has. `parse` is asked only for one that is new.
    pub fn update(
        &self,
        source: Source,
        storage: &Storage,
        session: &SessionContext,
        parse: impl FnOnce(&Source) -> Result<(Metadata, Option<Move>)>,
    ) -> Result<Arc<TableState>> {
        let last = lock(&self.0).clone();
        let last = last.filter(|it| it.io.storage.options().pairs() == storage.options().pairs());
        if let Some(same) = last.as_ref().filter(|it| source.path.is_some() && it.source == source)
        {
            return Ok(same.clone());
        }
        let (metadata, moved) = parse(&source)?;
        let io = last.map(|it| it.io.clone()).filter(|io| io.moved == moved);
        let io = io.unwrap_or_else(|| FileIo::new(storage.clone(), session.clone(), moved).into());
        let (metadata, snapshots) = (Arc::new(metadata), OpenSnapshots::default());
        let state = Arc::new(TableState { source, metadata, io, snapshots });
        *lock(&self.0) = Some(state.clone());
        Ok(state)
    }
}
