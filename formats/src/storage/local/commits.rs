//! The local file system's part in the commit protocol.

use std::fs::{self, File, Metadata};
use std::io;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::sync::Arc;

use super::Local;
use super::lock::POLL;
use super::stage::{LocalStage, TaskFolder};
use crate::storage::commit::{Commits, JOURNAL, Journal, STAMP, TaskStage};
use crate::storage::{Stage, if_present, join};

/// A reader waits this many polls for a writer, and then lists without a lock again.
const SHARED_LOCK_POLLS: usize = 50;

impl Commits for Local {
    fn resolve(&self, path: &str) -> String {
        let resolved = std::path::absolute(path).ok().map(|it| resolve_links(&it));
        let resolved = resolved.and_then(|it| it.into_os_string().into_string().ok());
        match resolved.as_deref().unwrap_or(path).trim_end_matches(MAIN_SEPARATOR) {
            "" => "/".to_owned(),
            path => path.replace(MAIN_SEPARATOR, "/"),
        }
    }

    fn are_folders(&self, paths: &[String]) -> Vec<bool> {
        paths.iter().map(|path| Path::new(path).is_dir()).collect()
    }

    fn stamp(&self, root: &str) -> io::Result<Option<String>> {
        Ok(if_present(fs::metadata(join(root, STAMP)))?.as_ref().map(stamp_value))
    }

    fn journal(&self, root: &str) -> io::Result<Option<Journal>> {
        if_present(fs::read(join(root, JOURNAL)))?.map_or(Ok(None), |it| Journal::decode(&it))
    }

    fn lock_shared(&self, root: &str) -> Option<File> {
        for _ in 0..SHARED_LOCK_POLLS {
            let stamp = File::open(join(root, STAMP)).ok()?;
            if stamp.try_lock_shared().is_ok() && is_stamp(&stamp, root).ok()? {
                return Some(stamp);
            }
            std::thread::sleep(POLL);
        }
        None
    }

    fn stage(self: Arc<Self>, target: &str, is_file: bool) -> io::Result<Box<dyn Stage>> {
        Ok(Box::new(LocalStage::new(target, is_file)?))
    }

    fn stage_task(self: Arc<Self>, place: &str) -> io::Result<Box<dyn TaskStage>> {
        fs::create_dir_all(place)?;
        Ok(Box::new(TaskFolder(place.to_owned())))
    }
}

/// Whether `file` is still the stamp of the table at `root`. A lock on an earlier one means nothing.
pub(super) fn is_stamp(file: &File, root: &str) -> io::Result<bool> {
    Ok(Local.stamp(root)? == Some(stamp_value(&file.metadata()?)))
}

fn stamp_value(stamp: &Metadata) -> String {
    #[cfg(unix)]
    let inode = std::os::unix::fs::MetadataExt::ino(stamp);
    #[cfg(not(unix))]
    let inode = 0;
    format!("{inode} {:?}", stamp.modified().ok())
}

/// Resolves as much of `path` as exists. Windows would give a form in which `/` separates nothing.
fn resolve_links(path: &Path) -> PathBuf {
    let resolve =
        |start: &Path| Some(start.canonicalize().ok()?.join(path.strip_prefix(start).ok()?));
    path.ancestors().filter(|_| cfg!(unix)).find_map(resolve).unwrap_or_else(|| path.to_owned())
}
