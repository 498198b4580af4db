//! Small files, each written under a hidden name and then given its own.

use std::io::{self, ErrorKind};

use super::Hdfs;
use crate::storage::{Entry, Objects, Store, join, parent, unique_id};

impl Objects for Hdfs {
    fn get(&self, path: &str) -> io::Result<Option<Vec<u8>>> {
        Ok(self.read(path)?.map(Vec::from))
    }

    fn put_if_absent(&self, path: &str, bytes: &[u8]) -> io::Result<bool> {
        match self.publish(path, bytes, false) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(false),
            outcome => outcome.map(|()| true),
        }
    }

    fn put(&self, path: &str, bytes: &[u8]) -> io::Result<()> {
        self.publish(path, bytes, true)
    }

    fn files_from(&self, folder: &str, first: &str) -> io::Result<Vec<(String, Entry)>> {
        let mut children = self.children(folder)?;
        children.retain(|(name, _)| name.as_str() >= first);
        Ok(children)
    }

    fn delete(&self, paths: &[String]) -> io::Result<()> {
        paths.iter().try_for_each(|path| self.remove(path))
    }

    fn delete_folder(&self, folder: &str) -> io::Result<()> {
        self.remove_all(folder)
    }
}

impl Hdfs {
    fn publish(&self, path: &str, bytes: &[u8], replaces: bool) -> io::Result<()> {
        let folder = parent(path).ok_or(ErrorKind::IsADirectory)?;
        self.create_folders(folder)?;
        let draft = join(folder, &format!(".{}.tmp", unique_id()));
        let named = self.write(&draft, bytes).and_then(|()| self.rename(&draft, path, replaces));
        named.inspect_err(|_| _ = self.remove(&draft))
    }
}
