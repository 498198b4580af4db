//! Stages a write on the local disk, or under a shared prefix for a cluster.

use std::sync::Arc;
use std::{io, slice};

use super::Remote;
use super::lock::LeaseLock;
use super::shared::{self, SharedFolder};
use crate::storage::commit::{Lock, TaskStage, after_commit};
use crate::storage::local::StageFolder;
use crate::storage::{Move, Stage, Store, base_name, parent, table_root, unique_id};

pub(super) struct RemoteStage {
    remote: Arc<Remote>,
    target: String,
    /// The folders that may hold its shared stage: beside the table, or else inside it.
    homes: Vec<String>,
    local: StageFolder,
    shared: Option<SharedFolder>,
}

pub(super) struct RemoteTaskStage {
    remote: Arc<Remote>,
    local: StageFolder,
}

impl RemoteStage {
    pub(super) fn new(remote: Arc<Remote>, target: &str, is_file: bool) -> io::Result<Self> {
        let homes = match table_root(target) {
            _ if is_file => [parent(target), None],
            root => [parent(root), Some(root)],
        };
        let homes: Vec<_> = homes.into_iter().flatten().map(String::from).collect();
        homes.iter().for_each(|home| _ = shared::sweep(&remote, home));
        Ok(Self {
            remote,
            target: target.to_owned(),
            homes,
            local: StageFolder::temporary()?,
            shared: None,
        })
    }

    fn shared_folder(&self, name: &str) -> io::Result<SharedFolder> {
        let mut outcome = Err(io::Error::other("a bucket cannot be a file"));
        for home in &self.homes {
            outcome = outcome.or_else(|_| SharedFolder::new(&self.remote, home, name));
        }
        outcome
    }
}

impl Stage for RemoteStage {
    fn folder(&self) -> &str {
        self.local.path()
    }

    fn share(&mut self) -> io::Result<String> {
        let folder = self.shared_folder(&unique_id())?;
        Ok(self.shared.insert(folder).path().to_owned())
    }

    fn commit_file(&self, file: &Move, replaces: bool) -> io::Result<()> {
        if replaces {
            self.remote.transfer(slice::from_ref(file), || Ok(()))?;
            // The parts of a folder of that name.
            return self.remote.delete_below(&self.target, |_| true).map_err(after_commit);
        }
        // Neither an upload in parts nor a copy takes a condition, so rivals meet at a lease.
        let turn = self.shared_folder(base_name(&self.target))?;
        if self.remote.entry(&self.target)?.is_some() {
            return Err(io::ErrorKind::AlreadyExists.into());
        }
        self.remote.transfer(slice::from_ref(file), turn.lease().watch())
    }

    fn publish(&self, files: &[Move]) -> io::Result<()> {
        self.remote.transfer(files, || Ok(()))
    }

    fn lock<'a>(&'a self, root: &'a str) -> io::Result<Box<dyn Lock + 'a>> {
        Ok(Box::new(LeaseLock::acquire(&self.remote, root)?))
    }
}

impl RemoteTaskStage {
    pub(super) fn new(remote: Arc<Remote>) -> io::Result<Self> {
        Ok(Self { remote, local: StageFolder::temporary()? })
    }
}

impl TaskStage for RemoteTaskStage {
    fn folder(&self) -> &str {
        self.local.path()
    }

    fn upload(&self, files: &[Move]) -> io::Result<()> {
        self.remote.transfer(files, || Ok(()))
    }
}
