//! Changes a local table under a file lock on its commit stamp.

use std::collections::BTreeSet;
use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::path::Path;
use std::thread::sleep;
use std::time::{Duration, SystemTime};

use firesteel_exec::{check_cancelled, io_step};

use super::Local;
use super::commits::is_stamp;
use super::rename::{self, sync_folder};
use super::stage::{LocalStage, home_of};
use crate::storage::commit::{Commits, DRAFT, JOURNAL, Journal, Lock, STAMP, after_commit};
use crate::storage::{Change, Move, SUCCESS, Stage, ancestors, below, join, parent};

/// Waiting is by polling, so that it can be cancelled.
pub(super) const POLL: Duration = Duration::from_millis(2);

pub(super) struct FileLock<'a> {
    stage: &'a LocalStage,
    root: &'a str,
    stamp: File,
}

impl<'a> FileLock<'a> {
    pub(super) fn acquire(stage: &'a LocalStage, root: &'a str) -> io::Result<Self> {
        fs::create_dir_all(root)?;
        let path = join(root, STAMP);
        loop {
            // NFS locks only a file that is open for writing, which another user's may not allow.
            let stamp = File::options().append(true).create(true).open(&path);
            let stamp = stamp.or_else(|error| File::open(&path).map_err(|_| error))?;
            match stamp.try_lock() {
                Ok(()) if is_stamp(&stamp, root)? => return Ok(Self { stage, root, stamp }),
                Ok(()) | Err(TryLockError::WouldBlock) => {}
                Err(TryLockError::Error(cause)) => {
                    let why = format!("changing a folder needs a file system with locks: {cause}");
                    return Err(io::Error::other(why));
                }
            }
            drop(stamp);
            check_cancelled().map_err(io::Error::other)?;
            sleep(POLL);
        }
    }

    /// Has `fill` prepare a new file, which then takes the place of `name` in the root.
    fn replace(&self, name: &str, fill: impl FnOnce(&File) -> io::Result<()>) -> io::Result<File> {
        let draft = join(self.root, DRAFT);
        remove_file(&draft)?;
        let file = File::create_new(&draft)?;
        let outcome = fill(&file).and_then(|()| fs::rename(&draft, join(self.root, name)));
        outcome.inspect_err(|_| _ = fs::remove_file(&draft)).map(|()| file)
    }

    /// The folder to swap, if `change` replaces just one, and no reader can see half of that.
    fn swappable(&self, change: &Change) -> Option<String> {
        let [folder] = &change.replaced[..] else { return None };
        // A new root brings a new stamp with it. Any other folder must be read in one listing.
        let mut paths =
            change.added.iter().map(|it| &it.to).chain(change.removed.iter().map(|it| &it.0));
        let is_atomic = folder == self.root || paths.all(|path| parent(path) == Some(folder));
        let stays = *folder == change.target || !change.added.is_empty();
        let is_folder = Path::new(folder).is_dir() && Local.resolve(folder) == *folder;
        let is_apart = below(folder, self.stage.folder()).is_none();
        (is_atomic && stays && is_folder && is_apart).then(|| folder.clone())
    }
}

impl Lock for FileLock<'_> {
    fn write_journal(&mut self, journal: Option<&Journal>) -> io::Result<()> {
        if journal.is_none() {
            return remove_file(&join(self.root, JOURNAL));
        }
        let bytes = Journal::encode(journal)?;
        self.replace(JOURNAL, |mut file| file.write_all(&bytes).and_then(|()| file.sync_all()))?;
        sync_folder(self.root)
    }

    fn add(&mut self, files: &[Move]) -> io::Result<()> {
        rename::move_all(files, self.root)?;
        match is_stamp(&self.stamp, self.root)? {
            true => Ok(()),
            false => Err(io::Error::other("another writer ignored its lock")),
        }
    }

    fn remove(&mut self, paths: &[String]) -> io::Result<()> {
        paths.iter().try_for_each(|path| remove_file(path))?;
        let folders: BTreeSet<_> = paths.iter().map(|path| home_of(path)).collect();
        for folder in &folders {
            // Only empty ones go.
            let partitions = ancestors(folder).take_while(|it| *it != self.root);
            partitions.for_each(|it| _ = fs::remove_dir(it));
        }
        let survivor = |folder| ancestors(folder).find(|it| Path::new(it).exists());
        let survivors: BTreeSet<_> = folders.into_iter().filter_map(survivor).collect();
        survivors.into_iter().try_for_each(sync_folder)
    }

    fn mark(&mut self, paths: &[String]) -> io::Result<()> {
        let staged = join(self.stage.folder(), SUCCESS);
        paths.iter().try_for_each(|path| {
            fs::write(&staged, [])?;
            fs::create_dir_all(home_of(path))?;
            fs::rename(&staged, path)
        })
    }

    fn stamp(&mut self) -> io::Result<()> {
        self.stamp = self.replace(STAMP, |file| {
            set_time(file);
            Ok(file.try_lock()?)
        })?;
        Ok(())
    }

    fn swap(&mut self, change: &mut Change) -> io::Result<bool> {
        let Some(folder) = self.swappable(change) else { return Ok(false) };
        let assembled = self.stage.assemble(&folder, &mut change.added)?;
        if folder == self.root {
            set_time(&File::create_new(join(&assembled, STAMP))?);
        }
        fs::set_permissions(&assembled, fs::metadata(&folder)?.permissions())?;
        if !io_step("rename", || rename::exchange(&assembled, &folder))? {
            return Ok(false);
        }
        if folder != self.root {
            self.stamp().map_err(after_commit)?;
        }
        if folder != change.target {
            self.mark(&[join(&change.target, SUCCESS)]).map_err(after_commit)?;
        }
        sync_folder(home_of(&folder)).map_err(after_commit)?;
        Ok(true)
    }
}

/// Inode numbers are reused, and the file system's own clock may tick only every few milliseconds.
fn set_time(stamp: &File) {
    _ = stamp.set_modified(SystemTime::now());
}

fn remove_file(path: &str) -> io::Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        outcome => outcome,
    }
}
