//! Small local files, each written under a hidden name and then given its own.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use super::rename::{create_file, sync_folder};
use super::stage::home_of;
use super::{Local, children_where};
use crate::storage::{Entry, Objects, ancestors, if_present, join, unique_id};

impl Objects for Local {
    fn get(&self, path: &str) -> io::Result<Option<Vec<u8>>> {
        if_present(fs::read(path))
    }

    fn put_if_absent(&self, path: &str, bytes: &[u8]) -> io::Result<bool> {
        match publish(path, bytes, create_file) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists && fs::exists(path)? => {
                Ok(false)
            }
            outcome => outcome.map(|()| true),
        }
    }

    fn put(&self, path: &str, bytes: &[u8]) -> io::Result<()> {
        publish(path, bytes, |from, to| fs::rename(from, to))
    }

    fn files_from(&self, folder: &str, first: &str) -> io::Result<Vec<(String, Entry)>> {
        children_where(folder, |name| name >= first)
    }

    fn delete(&self, paths: &[String]) -> io::Result<()> {
        paths.iter().try_for_each(|path| if_present(fs::remove_file(path)).map(drop))
    }

    fn delete_folder(&self, folder: &str) -> io::Result<()> {
        // Renamed, it is never seen with only some of its files.
        let hidden = join(home_of(folder), &format!(".{}.deleted", unique_id()));
        if_present(fs::rename(folder, &hidden))?.map_or(Ok(()), |()| fs::remove_dir_all(hidden))
    }
}

fn publish(path: &str, bytes: &[u8], name: fn(&str, &str) -> io::Result<()>) -> io::Result<()> {
    let folder = home_of(path);
    create_folder(folder)?;
    let draft = join(folder, &format!(".{}.tmp", unique_id()));
    let mut file = fs::File::create_new(&draft)?;
    let named =
        file.write_all(bytes).and_then(|()| file.sync_all()).and_then(|()| name(&draft, path));
    _ = fs::remove_file(&draft);
    named.and_then(|()| sync_folder(folder))
}

/// Makes a folder and those above it, durably.
pub(super) fn create_folder(folder: &str) -> io::Result<()> {
    let missing = Vec::from_iter(ancestors(folder).take_while(|it| !Path::new(it).is_dir()));
    missing.first().map_or(Ok(()), fs::create_dir_all)?;
    missing.into_iter().map(home_of).try_for_each(sync_folder)
}
