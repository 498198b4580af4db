//! The local file system.

mod commits;
mod lock;
mod objects;
mod read;
mod rename;
mod stage;
mod stage_folder;

use std::fs::{self, Metadata};
use std::io::{self, ErrorKind};
use std::path::Path;

pub(super) use self::read::fingerprint;
use self::read::{LocalFile, version};
#[cfg(any(feature = "s3", feature = "hdfs"))]
pub(super) use self::stage_folder::StageFolder;
use super::{Entry, ReadAt, Store, Version};

#[derive(Debug)]
pub(super) struct Local;

impl Store for Local {
    fn entry(&self, path: &str) -> io::Result<Option<Entry>> {
        match fs::metadata(path) {
            Ok(metadata) => Ok(Some(entry(&metadata))),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) => Err(error),
        }
    }

    fn children(&self, folder: &str) -> io::Result<Vec<(String, Entry)>> {
        children_where(folder, |_| true)
    }

    fn open(&self, path: &str, listed: &Version) -> io::Result<Box<dyn ReadAt>> {
        Ok(Box::new(LocalFile::open(path, listed)?))
    }
}

fn children_where(
    folder: &str,
    is_wanted: impl Fn(&str) -> bool,
) -> io::Result<Vec<(String, Entry)>> {
    let mut children = Vec::new();
    for child in fs::read_dir(folder)? {
        let child = child?;
        let name = child.file_name().into_string().map_err(|name| {
            io::Error::other(format!("the name {} is not UTF-8", name.display()))
        })?;
        if !is_wanted(&name) {
            continue;
        }
        match child.metadata() {
            Ok(link) if link.is_symlink() => {
                children.extend(follow(Path::new(folder), &child.path())?.map(|to| (name, to)));
            }
            Ok(metadata) => children.push((name, entry(&metadata))),
            // Such as the stage of another writer, which has just committed.
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            Err(error) => return Err(error),
        }
    }
    Ok(children)
}

/// What a link in `folder` leads to, unless that is a way back to `folder`.
fn follow(folder: &Path, link: &Path) -> io::Result<Option<Entry>> {
    let Ok(metadata) = fs::metadata(link) else { return Ok(Some(Entry::Other)) };
    let is_loop = metadata.is_dir() && folder.canonicalize()?.starts_with(link.canonicalize()?);
    Ok((!is_loop).then(|| entry(&metadata)))
}

fn entry(metadata: &Metadata) -> Entry {
    match metadata.file_type() {
        kind if kind.is_file() => Entry::File(version(metadata)),
        kind if kind.is_dir() => Entry::Folder,
        _ => Entry::Other,
    }
}
