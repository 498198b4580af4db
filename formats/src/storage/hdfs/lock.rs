//! Changes a table under a lease that fences off its earlier holders.
//!
//! A writer adds a [`Lease`] to the table's lock folder, and holds the lock if it then finds no other
//! there. Each of its changes is a rename into or out of its lease. So a writer that has stalled, and
//! whose lease was deleted, can change nothing.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, RandomState};
use std::time::Duration;
use std::{io, thread};

use firesteel_exec::{check_cancelled, io_step};

use super::Hdfs;
use super::lease::Lease;
use crate::storage::commit::{JOURNAL, Journal, LOCK, Lock, STAMP};
use crate::storage::{Move, ancestors, if_present, join, parent, unique_id};

const TERM: Duration = Duration::from_secs(15);
/// The first and the last limit on the random pause between two attempts.
const BACKOFF: (Duration, Duration) = (Duration::from_millis(20), Duration::from_secs(1));

pub(super) struct FencedLock<'a> {
    hdfs: &'a Hdfs,
    root: &'a str,
    lease: Lease,
    /// Declared after the lease, which must go first.
    _folder: LockFolder<'a>,
}

/// Dropping it deletes the lock folder, unless a lease is in it.
struct LockFolder<'a>(&'a Hdfs, String);

impl<'a> FencedLock<'a> {
    pub(super) fn acquire(hdfs: &'a Hdfs, root: &'a str) -> io::Result<Self> {
        hdfs.create_folders(root)?;
        // Whoever may change the table must be able to delete a dead writer's lease.
        let mode = u32::from(hdfs.status(root)?.ok_or(io::ErrorKind::NotFound)?.permission) & 0o777;
        let (folder, mut backoff) = (LockFolder(hdfs, join(root, LOCK)), BACKOFF.0);
        loop {
            let lease = Lease::new(hdfs, join(&folder.1, &unique_id()), mode, TERM)?;
            if lease.evict_expired(&folder.1, "")? == 0 {
                return Ok(Self { hdfs, root, lease, _folder: folder });
            }
            drop(lease);
            check_cancelled().map_err(io::Error::other)?;
            thread::sleep(backoff * (RandomState::new().hash_one(0) % 100) as u32 / 100);
            backoff = BACKOFF.1.min(backoff * 2);
        }
    }

    fn put(&self, path: &str, bytes: &[u8]) -> io::Result<()> {
        let draft = self.lease.new_path();
        let put =
            self.hdfs.write(&draft, bytes).and_then(|()| self.hdfs.rename(&draft, path, true));
        put.map_err(|cause| self.lease.explain(cause))
    }

    /// Moves a file into the lease, and gives its new path.
    fn take(&self, path: &str) -> io::Result<String> {
        let taken = self.lease.new_path();
        self.hdfs.rename(path, &taken, false).map_err(|cause| self.lease.explain(cause))?;
        Ok(taken)
    }
}

impl Lock for FencedLock<'_> {
    fn write_journal(&mut self, journal: Option<&Journal>) -> io::Result<()> {
        let path = join(self.root, JOURNAL);
        match journal {
            Some(_) => self.put(&path, &Journal::encode(journal)?),
            None => self.remove(&[path]),
        }
    }

    fn add(&mut self, files: &[Move]) -> io::Result<()> {
        self.hdfs.create_folders_of(files)?;
        files.iter().try_for_each(|Move { from, to, .. }| {
            let taken = self.take(from)?;
            let add = || self.hdfs.rename(&taken, to, false);
            io_step("rename", add).map_err(|cause| self.lease.explain(cause))
        })
    }

    fn remove(&mut self, paths: &[String]) -> io::Result<()> {
        paths.iter().try_for_each(|path| if_present(self.take(path)).map(drop))?;
        let folders = paths.iter().filter_map(|path| parent(path));
        let partitions = folders.flat_map(|it| ancestors(it).take_while(|it| *it != self.root));
        // Only empty ones go, the innermost first.
        BTreeSet::from_iter(partitions).into_iter().rev().for_each(|it| _ = self.hdfs.remove(it));
        Ok(())
    }

    fn mark(&mut self, paths: &[String]) -> io::Result<()> {
        paths.iter().try_for_each(|path| {
            self.hdfs.create_folders(parent(path).unwrap_or(self.root))?;
            self.put(path, &[])
        })
    }

    fn stamp(&mut self) -> io::Result<()> {
        self.put(&join(self.root, STAMP), &[])
    }
}

impl Drop for LockFolder<'_> {
    fn drop(&mut self) {
        _ = self.0.remove(&self.1);
    }
}
