//! The files of a warehouse's catalog: numbered commits, and a checkpoint that sums up the first ones.
//!
//! A commit is written only if its number is free, so processes need no lock.

use firesteel_core::{Error, ErrorKind, Result};
use firesteel_formats::table_format::{Storage, join, unique_id};
use serde::{Deserialize, Serialize};

use super::state::{Change, State};

const FORMAT_VERSION: u64 = 1;
const FOLDER: &str = "_catalog";
const CHECKPOINT: &str = "checkpoint.json";
const CHECKPOINT_INTERVAL: u64 = 100;

/// The state after some commits.
#[derive(Default)]
pub(super) struct Replica {
    pub state: State,
    /// The number and the id of the last of them.
    last: Option<(u64, String)>,
}

/// A commit, or a checkpoint with the number and the id of the last commit in it.
#[derive(Serialize, Deserialize)]
struct Commit {
    format_version: u64,
    number: u64,
    id: String,
    changes: Vec<Change>,
}

#[derive(Deserialize)]
struct Header {
    format_version: u64,
}

pub(super) struct Log {
    pub storage: Storage,
    /// The warehouse's folder.
    pub root: String,
}

impl Log {
    /// Applies the commits that `replica` has not seen.
    pub(super) fn catch_up(&self, replica: &mut Replica) -> Result<()> {
        // The folder may have been deleted and made again.
        if let Some((number, id)) = &replica.last
            && self.read(&commit_name(*number))?.is_none_or(|commit| commit.id != *id)
        {
            *replica = Replica::default();
        }
        if replica.last.is_none() {
            self.read(CHECKPOINT)?.into_iter().for_each(|commit| replica.apply(commit));
        }
        while let Some(commit) = self.read(&commit_name(replica.next()))? {
            if commit.number != replica.next() {
                return Err(self.damaged(&commit_name(replica.next()), "it has another number"));
            }
            replica.apply(commit);
        }
        Ok(())
    }

    /// Commits `changes` after those of `replica`, unless another process has been quicker.
    pub(super) fn append(&self, replica: &mut Replica, changes: Vec<Change>) -> Result<bool> {
        let (number, id) = (replica.next(), unique_id());
        let commit = Commit { format_version: FORMAT_VERSION, number, id: id.clone(), changes };
        if !self.storage.create(&self.path(&commit_name(number)), &encode(&commit)?)? {
            return Ok(false);
        }
        replica.apply(commit);
        if number.is_multiple_of(CHECKPOINT_INTERVAL) {
            let changes = replica.state.as_changes();
            let checkpoint = Commit { format_version: FORMAT_VERSION, number, id, changes };
            // It only saves time.
            _ = self.storage.replace(&self.path(CHECKPOINT), &encode(&checkpoint)?);
        }
        Ok(true)
    }

    fn read(&self, name: &str) -> Result<Option<Commit>> {
        let Some(bytes) = self.storage.read(&self.path(name))? else { return Ok(None) };
        let damaged = |why: serde_json::Error| self.damaged(name, &why.to_string());
        let Header { format_version } = serde_json::from_slice(&bytes).map_err(damaged)?;
        if format_version > FORMAT_VERSION {
            let message = format_args!(
                "the warehouse {} has format version {format_version}, and this Firesteel reads up \
                 to {FORMAT_VERSION}; upgrade Firesteel, or choose another warehouse",
                self.root
            );
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        serde_json::from_slice(&bytes).map_err(damaged)
    }

    fn damaged(&self, name: &str, why: &str) -> Error {
        Error::data(format_args!("{} is damaged ({why}); restore it", self.path(name)))
    }

    fn path(&self, name: &str) -> String {
        join(&join(&self.root, FOLDER), name)
    }
}

impl Replica {
    fn next(&self) -> u64 {
        self.last.as_ref().map_or(1, |(number, _)| number.saturating_add(1))
    }

    fn apply(&mut self, Commit { number, id, changes, .. }: Commit) {
        changes.into_iter().for_each(|change| self.state.apply(change));
        self.last = Some((number, id));
    }
}

fn commit_name(number: u64) -> String {
    format!("{number:020}.json")
}

fn encode(commit: &Commit) -> Result<Vec<u8>> {
    serde_json::to_vec_pretty(commit).map_err(Error::internal)
}
