//! Single small files, which is what the log of a table or a catalog is made of.

use std::io;

use super::Entry;

/// What a log needs of a store.
pub(crate) trait Objects {
    /// All of a file, if it exists.
    fn get(&self, path: &str) -> io::Result<Option<Vec<u8>>>;

    /// Writes a file durably and in one step, unless one is there. Says whether it did.
    fn put_if_absent(&self, path: &str, bytes: &[u8]) -> io::Result<bool>;

    /// Writes a file in one step, in place of any that is there.
    fn put(&self, path: &str, bytes: &[u8]) -> io::Result<()>;

    /// The files directly in a folder whose names are not less than `first`, in any order.
    fn files_from(&self, folder: &str, first: &str) -> io::Result<Vec<(String, Entry)>>;

    /// Deletes those of the files that exist.
    fn delete(&self, paths: &[String]) -> io::Result<()>;

    /// Deletes a folder and all that is in it, if it exists. It follows no link.
    fn delete_folder(&self, folder: &str) -> io::Result<()>;
}
