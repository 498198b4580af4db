//! Stages a write on the local disk and then in a hidden folder, and commits it by renaming.

use std::collections::BTreeSet;
use std::io::{self, ErrorKind};
use std::sync::Arc;
use std::time::Duration;

use firesteel_exec::io_step;

use super::Hdfs;
use super::lease::Lease;
use super::lock::FencedLock;
use crate::storage::commit::{Lock, STAGE_PREFIX, TaskStage};
use crate::storage::local::StageFolder;
use crate::storage::{Move, SUCCESS, Stage, below, join, parent, table_root, unique_id};

/// Far longer than a lock's term, since a mistake here would end a long job.
const ABANDONED_AFTER: Duration = Duration::from_secs(5 * 60);

pub(super) struct HdfsStage {
    hdfs: Arc<Hdfs>,
    target: String,
    local: StageFolder,
    hidden: Lease,
}

pub(super) struct HdfsTaskStage {
    hdfs: Arc<Hdfs>,
    local: StageFolder,
}

impl HdfsStage {
    /// The stage lies in its table if that exists. Its files then get the table's group, ACLs and
    /// storage policies, and the folder above need not be writable.
    pub(super) fn new(hdfs: Arc<Hdfs>, target: &str, is_file: bool) -> io::Result<Self> {
        let root = if is_file { target } else { table_root(target) };
        let beside = parent(root).unwrap_or(root);
        let home = if !is_file && hdfs.status(root)?.is_some() { root } else { beside };
        let folder = join(home, &format!("{STAGE_PREFIX}{}", unique_id()));
        let hidden = Lease::new(&hdfs, folder, 0o777 & !hdfs.umask, ABANDONED_AFTER)?;
        for home in BTreeSet::from([home, beside]) {
            _ = hidden.evict_expired(home, STAGE_PREFIX);
        }
        Ok(Self { hdfs, target: target.to_owned(), local: StageFolder::temporary()?, hidden })
    }

    fn rename(&self, from: &str, to: &str, replaces: bool) -> io::Result<()> {
        let rename = || self.hdfs.rename(from, to, replaces);
        io_step("rename", rename).map_err(|cause| self.hidden.explain(cause))
    }

    fn move_all(&self, files: &[Move]) -> io::Result<()> {
        self.hdfs.create_folders_of(files)?;
        files.iter().try_for_each(|Move { from, to, .. }| self.rename(from, to, false))
    }
}

impl Stage for HdfsStage {
    fn folder(&self) -> &str {
        self.local.path()
    }

    fn share(&mut self) -> io::Result<String> {
        Ok(self.hidden.folder().to_owned())
    }

    fn prepare(&self, files: &mut [Move]) -> io::Result<()> {
        let local = files.iter_mut().filter(|file| below(self.folder(), &file.from).is_some());
        let relocate = |Move { from, size, .. }: &mut Move| {
            let to = self.hidden.new_path();
            Move { from: std::mem::replace(from, to.clone()), to, size: *size }
        };
        let uploads = Vec::from_iter(local.map(relocate));
        self.hdfs.upload(&uploads).map_err(|cause| self.hidden.explain(cause))
    }

    fn commit_file(&self, file: &Move, replaces: bool) -> io::Result<()> {
        let old = self.hdfs.status(&self.target)?.filter(|_| replaces);
        if old.as_ref().is_some_and(|old| old.isdir) {
            return Err(io::Error::other("it is a folder; remove it first"));
        }
        let mut files = [file.clone()];
        self.prepare(&mut files)?;
        if let Some(old) = old {
            self.hdfs.set_permission(&files[0].from, old.permission.into())?;
        }
        self.rename(&files[0].from, &self.target, replaces)
    }

    fn create_folder(&self, files: &mut [Move]) -> io::Result<bool> {
        let assembled = self.hidden.new_path();
        self.hdfs.create_folder(&assembled).map_err(|cause| self.hidden.explain(cause))?;
        self.hdfs.write(&join(&assembled, SUCCESS), &[])?;
        let moves = Move::redirect(files, &self.target, &assembled);
        self.move_all(&moves)?;
        files.iter_mut().zip(moves).for_each(|(file, moved)| file.from = moved.to);
        self.rename(&assembled, &self.target, false).map(|()| true)
    }

    fn publish(&self, files: &[Move]) -> io::Result<()> {
        let mut files = files.to_vec();
        self.prepare(&mut files)?;
        self.move_all(&files)
    }

    fn lock<'a>(&'a self, root: &'a str) -> io::Result<Box<dyn Lock + 'a>> {
        Ok(Box::new(FencedLock::acquire(&self.hdfs, root)?))
    }
}

impl HdfsTaskStage {
    pub(super) fn new(hdfs: Arc<Hdfs>, place: &str) -> io::Result<Self> {
        hdfs.create_folder(place).map_err(|cause| match cause.kind() {
            ErrorKind::NotFound => io::Error::other("its driver has given up the write"),
            _ => cause,
        })?;
        Ok(Self { hdfs, local: StageFolder::temporary()? })
    }
}

impl TaskStage for HdfsTaskStage {
    fn folder(&self) -> &str {
        self.local.path()
    }

    fn upload(&self, files: &[Move]) -> io::Result<()> {
        self.hdfs.upload(files)
    }
}
