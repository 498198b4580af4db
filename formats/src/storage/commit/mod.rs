//! The commit protocol for folders, and what it needs of a store.
//!
//! A writer makes its files in a [`Stage`], out of readers' sight. It then takes the table's [`Lock`],
//! and moves them in as a [`Transaction`]. Two files in the [table's root](table_root) keep readers
//! right meanwhile:
//!
//! - The [`Journal`] exists only during a commit, or after a crash in one. It lists the files that
//!   are in the folder but not in the table.
//! - The commit stamp is an empty file that each commit replaces. By it a
//!   [`Snapshot`](super::Snapshot) notices a commit that began and ended while it listed.
//!
//! On an object store, keys may be allowed into a partition folder but not into the root. For them a
//! commit keeps a [pending marker](PENDING) in each partition folder while it changes any.
//!
//! A folder with none of these is a table with no commit in progress.

mod journal;
mod transaction;

use std::sync::Arc;
use std::{fs, io};

pub(crate) use self::journal::Journal;
pub(crate) use self::transaction::{Change, Transaction};
use super::{ancestors, base_name, below, join, parent};
use crate::hive;

/// Other engines skip this name by its underscore. Polars does not, but skips empty files.
pub(super) const STAMP: &str = "_firesteel_commit";
pub(super) const JOURNAL: &str = "_firesteel_journal";
/// An empty file, which the journal hides. A reader that sees it cannot have read the journal.
pub(super) const PENDING: &str = "_firesteel_pending";
/// Where the next stamp or journal is written, to be renamed into place.
pub(super) const DRAFT: &str = "_firesteel_draft";
/// On HDFS, the folder that holds the lease of the table's writer.
pub(super) const LOCK: &str = "_firesteel_lock";
/// How the names of stages start.
pub(super) const STAGE_PREFIX: &str = ".firesteel-stage-";

/// A store's part in the protocol.
pub(crate) trait Commits {
    /// The absolute form of `path`, which need not exist, with links resolved and no final `/`.
    fn resolve(&self, path: &str) -> String;

    /// Whether each path is a folder that we may look at.
    fn are_folders(&self, paths: &[String]) -> Vec<bool>;

    /// Whether a reader may be denied the files of a table's root, and be told that they are missing.
    fn conceals_denial(&self) -> bool {
        false
    }

    /// A value that changes with each commit to the table at `root`.
    fn stamp(&self, root: &str) -> io::Result<Option<String>>;

    /// The journal of the table at `root`.
    fn journal(&self, root: &str) -> io::Result<Option<Journal>>;

    /// Keeps writers from committing until the file is closed, if a reader can do that now.
    fn lock_shared(&self, _root: &str) -> Option<fs::File> {
        None
    }

    /// Makes a stage for the file or folder at the resolved path `target`, and removes the stages
    /// that killed writers left near it.
    fn stage(self: Arc<Self>, target: &str, is_file: bool) -> io::Result<Box<dyn Stage>>;

    /// Makes a stage for a task whose files belong in `place`, below a [shared](Stage::share) folder.
    fn stage_task(self: Arc<Self>, place: &str) -> io::Result<Box<dyn TaskStage>>;
}

/// Where a write's files wait for its commit. Dropping it removes whatever is left there.
pub(crate) trait Stage {
    /// The local folder in which this process writes.
    fn folder(&self) -> &str;

    /// Makes a folder in which other processes write, and gives a path that holds for any of them.
    fn share(&mut self) -> io::Result<String>;

    /// Brings staged files to where a rename can commit them, before any lock is taken. Each `from`
    /// follows its file.
    fn prepare(&self, _files: &mut [Move]) -> io::Result<()> {
        Ok(())
    }

    /// Makes one staged file the target. Unless it `replaces`, nothing may be there.
    fn commit_file(&self, file: &Move, replaces: bool) -> io::Result<()>;

    /// Makes the target, which must not exist, a folder of `files` in one step. Gives false if the
    /// store has no such step.
    fn create_folder(&self, _files: &mut [Move]) -> io::Result<bool> {
        Ok(false)
    }

    /// Moves files into the target one by one, for a table whose own log says which of them count.
    fn publish(&self, files: &[Move]) -> io::Result<()>;

    /// Waits for the lock of the table at `root`.
    fn lock<'a>(&'a self, root: &'a str) -> io::Result<Box<dyn Lock + 'a>>;
}

/// Where one task of a cluster writes.
pub(crate) trait TaskStage {
    /// The local folder in which it writes.
    fn folder(&self) -> &str;

    /// Sends its files to their place, if the folder is not that place.
    fn upload(&self, _files: &[Move]) -> io::Result<()> {
        Ok(())
    }
}

/// The sole right to change a table, until it is dropped.
pub(crate) trait Lock {
    /// Replaces the journal durably and in one step, or removes it.
    fn write_journal(&mut self, journal: Option<&Journal>) -> io::Result<()>;

    /// Moves files in durably. Fails if the lock was lost meanwhile.
    fn add(&mut self, files: &[Move]) -> io::Result<()>;

    /// Removes files durably, if they are there.
    fn remove(&mut self, paths: &[String]) -> io::Result<()>;

    /// Writes empty files, such as the one that marks a write as complete.
    fn mark(&mut self, paths: &[String]) -> io::Result<()>;

    /// Replaces the commit stamp.
    fn stamp(&mut self) -> io::Result<()>;

    /// Makes the whole change by swapping two folders, so that other engines see it in one step too.
    /// Gives false if that cannot be done.
    fn swap(&mut self, _change: &mut Change) -> io::Result<bool> {
        Ok(false)
    }
}

/// A staged file, and the path that it is to have.
#[derive(Clone)]
pub(crate) struct Move {
    pub from: String,
    pub to: String,
    pub size: u64,
}

impl Move {
    /// The moves that lay `files` out in the folder `other` as they are to lie in `folder`.
    pub(super) fn redirect(files: &[Self], folder: &str, other: &str) -> Vec<Self> {
        let path = |to| join(other, below(folder, to).unwrap_or(to));
        files.iter().map(|file| Self { to: path(&file.to), ..file.clone() }).collect()
    }
}

/// The folder above any partition folders that `folder` ends in. Writers of a table and of one of its
/// partitions thus share a lock, and readers of either find the journal.
pub(crate) fn table_root(folder: &str) -> &str {
    let is_root = |it: &&str| hive::parse_folder(base_name(it)).is_none() || parent(it).is_none();
    ancestors(folder).find(is_root).unwrap_or(folder)
}

/// Whether a name belongs to the protocol.
pub(crate) fn is_bookkeeping(name: &str) -> bool {
    [STAMP, JOURNAL, PENDING, DRAFT, LOCK].contains(&name) || name.starts_with(STAGE_PREFIX)
}

/// Words a failure that came after the commit point.
pub(super) fn after_commit(cause: io::Error) -> io::Error {
    io::Error::other(format!("the new data is in place, but a later step failed: {cause}"))
}
