//! Changes a table on an object store under a lease on its journal.

use std::io;
use std::sync::Arc;

use super::Remote;
use super::lease::Lease;
use crate::storage::commit::{JOURNAL, Journal, Lock};
use crate::storage::{Move, join};

pub(super) struct LeaseLock<'a> {
    remote: &'a Remote,
    root: &'a str,
    lease: Lease,
}

impl<'a> LeaseLock<'a> {
    pub(super) fn acquire(remote: &'a Arc<Remote>, root: &'a str) -> io::Result<Self> {
        Ok(Self { remote, root, lease: Lease::acquire(remote, &join(root, JOURNAL))? })
    }
}

impl Lock for LeaseLock<'_> {
    fn write_journal(&mut self, journal: Option<&Journal>) -> io::Result<()> {
        self.lease.write_journal(journal)
    }

    fn add(&mut self, files: &[Move]) -> io::Result<()> {
        self.remote.transfer(files, self.lease.watch())?;
        self.lease.renew()
    }

    fn remove(&mut self, paths: &[String]) -> io::Result<()> {
        self.remote.delete(paths)
    }

    fn mark(&mut self, paths: &[String]) -> io::Result<()> {
        self.remote.put_markers(paths)
    }

    fn stamp(&mut self) -> io::Result<()> {
        self.remote.put_stamp(self.root)
    }
}
