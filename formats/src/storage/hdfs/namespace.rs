//! The NameNode's operations, each of which is atomic.

use std::collections::BTreeSet;
use std::io;

use hdfs_native::client::FileStatus;

use super::Hdfs;
use crate::storage::{Move, if_present, parent};

impl Hdfs {
    pub(super) fn status(&self, url: &str) -> io::Result<Option<FileStatus>> {
        if_present(self.call(url, async |client, path| client.get_file_info(&path).await))
    }

    /// What is directly in a folder. Over a thousand entries take several requests.
    pub(super) fn list(&self, folder: &str) -> io::Result<Vec<FileStatus>> {
        let listed =
            self.call(folder, async |client, path| client.list_status(&path, false).await)?;
        match &listed[..] {
            [only] if only.path == self.path(folder) => Err(io::ErrorKind::NotADirectory.into()),
            _ => Ok(listed),
        }
    }

    /// Makes a folder in one that must exist.
    pub(super) fn create_folder(&self, folder: &str) -> io::Result<()> {
        let permission = 0o777 & !self.umask;
        self.call(folder, async move |client, path| client.mkdirs(&path, permission, false).await)
    }

    /// Makes the folders that `files` are to lie in.
    pub(super) fn create_folders_of(&self, files: &[Move]) -> io::Result<()> {
        let folders = BTreeSet::from_iter(files.iter().filter_map(|file| parent(&file.to)));
        folders.into_iter().try_for_each(|folder| self.create_folders(folder))
    }

    /// Makes a folder and those above it, unless they are there.
    pub(super) fn create_folders(&self, folder: &str) -> io::Result<()> {
        self.create_folders_as(folder, 0o777 & !self.umask)
    }

    pub(super) fn create_folders_as(&self, folder: &str, permission: u32) -> io::Result<()> {
        let create = self
            .call(folder, async move |client, path| client.mkdirs(&path, permission, true).await);
        create.map_err(|cause| match cause.kind() {
            io::ErrorKind::AlreadyExists => {
                io::Error::new(io::ErrorKind::NotADirectory, format!("{folder} is a file"))
            }
            _ => cause,
        })
    }

    pub(super) fn set_permission(&self, url: &str, permission: u32) -> io::Result<()> {
        self.call(url, async move |client, path| client.set_permission(&path, permission).await)
    }

    /// Moves `from` to `to`, whose folder must exist. Unless it `replaces`, nothing may be there.
    pub(super) fn rename(&self, from: &str, to: &str, replaces: bool) -> io::Result<()> {
        let to = self.path(to);
        self.call(from, async move |client, from| client.rename(&from, &to, replaces).await)
    }

    /// Deletes a file or an empty folder, if it is there.
    pub(super) fn remove(&self, url: &str) -> io::Result<()> {
        self.call(url, async |client, path| client.delete(&path, false).await.map(drop))
    }

    /// Deletes a folder and all that is in it, if it is there.
    pub(super) fn remove_all(&self, folder: &str) -> io::Result<()> {
        self.call(folder, async |client, path| client.delete(&path, true).await.map(drop))
    }
}
