//! A hidden folder that is removed when its writer ends, or by a later writer if it was killed.

use std::fs::{self, TryLockError};
use std::io::{self, ErrorKind};
use std::path::Path;

use crate::storage::commit::STAGE_PREFIX;
use crate::storage::{base_name, join, unique_id};

/// The first file of a stage, which its writer locks. On NFS, other machines would not see a lock on
/// a folder.
const LOCK: &str = "lock";
/// How often a new stage may be lost, to a sweep or with its parent, before it is locked.
const ATTEMPTS: usize = 100;

pub(in crate::storage) struct StageFolder {
    path: String,
    /// The system lets go of it when the writer is killed.
    lock: Option<fs::File>,
}

impl StageFolder {
    /// Makes a stage in `home`, and moves it to `preferred` if it can. That proves that files can be
    /// renamed between the two, which a mount point or a lack of permission would prevent.
    pub(in crate::storage) fn new(home: &str, preferred: &str) -> io::Result<Self> {
        for _ in 1..ATTEMPTS {
            match Self::try_new(home, preferred) {
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                outcome => return outcome,
            }
        }
        Self::try_new(home, preferred)
    }

    /// Makes a stage in the temporary folder, for files that will be uploaded.
    #[cfg(any(feature = "s3", feature = "hdfs"))]
    pub(in crate::storage) fn temporary() -> io::Result<Self> {
        let home = std::env::temp_dir().into_os_string().into_string();
        let home =
            home.map_err(|_| io::Error::other("the temporary folder's name is not UTF-8"))?;
        sweep(&home);
        Self::new(&home, &home)
    }

    fn try_new(home: &str, preferred: &str) -> io::Result<Self> {
        fs::create_dir_all(home)?;
        let path = join(home, &format!("{STAGE_PREFIX}{}", unique_id()));
        let mut builder = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.create(&path)?;

        let mut stage = Self { path, lock: None };
        let lock_path = join(&stage.path, LOCK);
        let lock = stage.lock.insert(fs::File::create_new(&lock_path)?);
        // Where files cannot be locked at all, a stage is merely never swept.
        if matches!(lock.try_lock(), Err(TryLockError::WouldBlock)) || !fs::exists(&lock_path)? {
            return Err(ErrorKind::NotFound.into());
        }
        let moved = join(preferred, base_name(&stage.path));
        match fs::rename(&stage.path, &moved) {
            Ok(()) => stage.path = moved,
            Err(error) if error.kind() == ErrorKind::NotFound => return Err(error),
            Err(_) => {}
        }
        Ok(stage)
    }

    pub(in crate::storage) fn path(&self) -> &str {
        &self.path
    }
}

impl Drop for StageFolder {
    fn drop(&mut self) {
        // NFS keeps an open file, and with it the folder.
        self.lock = None;
        _ = fs::remove_dir_all(&self.path);
    }
}

/// Removes the stages that killed writers left in `home`, as far as it can.
pub(super) fn sweep(home: &str) {
    for child in fs::read_dir(home).into_iter().flatten().flatten() {
        let name = child.file_name();
        // Earlier versions moved a table to `.old` while replacing it, so that may be its only copy.
        if name.to_str().is_some_and(|it| it.starts_with(STAGE_PREFIX) && !it.ends_with(".old"))
            && child.file_type().is_ok_and(|kind| kind.is_dir())
        {
            _ = remove_if_abandoned(&child.path());
        }
    }
}

fn remove_if_abandoned(stage: &Path) -> io::Result<()> {
    // An empty one may be new. Its writer then fails to make the lock, and starts again.
    match fs::remove_dir(stage) {
        Err(error) if error.kind() == ErrorKind::DirectoryNotEmpty => {}
        outcome => return outcome,
    }
    let _lock = match fs::File::options().write(true).open(stage.join(LOCK)) {
        Ok(lock) => lock.try_lock().map(|()| Some(lock))?,
        // The lock is made first, so this one was half removed.
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        Err(error) => return Err(error),
    };
    fs::remove_dir_all(stage)
}
