//! A folder that others may delete once its owner has left it unchanged for a whole term.
//!
//! All times are the NameNode's, so the clocks of its clients do not matter.

use std::io;
use std::time::Duration;

use hdfs_native::client::FileStatus;

use super::Hdfs;
use crate::storage::heartbeat::Heartbeat;
use crate::storage::{base_name, join, unique_id};

const RENEWALS_PER_TERM: u32 = 7;

/// Dropping it deletes the folder and all that is in it.
pub(super) struct Lease {
    hdfs: Hdfs,
    folder: String,
    term: Duration,
    heartbeat: Option<Heartbeat>,
}

impl Lease {
    /// Makes the new `folder`.
    pub(super) fn new(hdfs: &Hdfs, folder: String, mode: u32, term: Duration) -> io::Result<Self> {
        hdfs.create_folders_as(&folder, mode)?;
        let (own, file) = (hdfs.clone(), join(&folder, "lease"));
        let mut lease = Self { hdfs: hdfs.clone(), folder, term, heartbeat: None };
        // A new file sets its folder's time. If that keeps failing, so will the owner's next step.
        let renew = move || _ = own.write(&file, &[]);
        lease.heartbeat = Some(Heartbeat::start(term / RENEWALS_PER_TERM, renew)?);
        Ok(lease)
    }

    pub(super) fn folder(&self) -> &str {
        &self.folder
    }

    /// A new path in the folder.
    pub(super) fn new_path(&self) -> String {
        join(&self.folder, &unique_id())
    }

    /// Deletes the other leases in `home` that have expired, and counts those that are left.
    pub(super) fn evict_expired(&self, home: &str, prefix: &str) -> io::Result<usize> {
        let mut rivals = self.hdfs.list(home)?;
        let now = self.status()?.modification_time;
        rivals.retain(|it| {
            let name = base_name(&it.path);
            it.isdir && name.starts_with(prefix) && name != base_name(&self.folder)
        });
        let is_live = |it: &FileStatus| it.modification_time + self.term.as_millis() as u64 > now;
        let (live, expired): (Vec<_>, Vec<_>) = rivals.into_iter().partition(is_live);
        // One that cannot be deleted must not keep the others there.
        let deleted = Vec::from_iter(expired.iter().map(|it| self.hdfs.remove_all(&it.path)));
        deleted.into_iter().collect::<io::Result<()>>().map(|()| live.len())
    }

    /// Words the failure of a step in the folder, if the cause is that another writer deleted it.
    pub(super) fn explain(&self, cause: io::Error) -> io::Error {
        match cause.kind() {
            io::ErrorKind::NotFound => self.status().err().unwrap_or(cause),
            _ => cause,
        }
    }

    fn status(&self) -> io::Result<FileStatus> {
        self.hdfs.status(&self.folder)?.ok_or_else(|| {
            io::Error::other("this write stalled and another took over, or its folder was deleted")
        })
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.heartbeat = None;
        _ = self.hdfs.remove_all(&self.folder);
    }
}
