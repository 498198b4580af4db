//! Renames that cannot lose data, and making them durable.

use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::{fs, io};

use firesteel_exec::io_step;

use crate::storage::{Move, ancestors, below, parent};

/// Moves `from` to `to`, which must not exist.
pub(super) fn create(from: &str, to: &str) -> io::Result<()> {
    if atomically(from, to, Atomic::Create)? {
        return Ok(());
    }
    if fs::exists(to)? {
        return Err(ErrorKind::AlreadyExists.into());
    }
    fs::rename(from, to).map_err(|cause| match cause.kind() {
        ErrorKind::DirectoryNotEmpty => ErrorKind::AlreadyExists.into(),
        _ => cause,
    })
}

/// As [`create`] for a file, with no moment in which two writers could both succeed. `from` may stay.
pub(super) fn create_file(from: &str, to: &str) -> io::Result<()> {
    if atomically(from, to, Atomic::Create)? { Ok(()) } else { fs::hard_link(from, to) }
}

/// Swaps two entries in one step and says so, or says that the file system has no such step.
pub(super) fn exchange(new: &str, old: &str) -> io::Result<bool> {
    atomically(new, old, Atomic::Exchange)
}

/// Moves staged files to their paths below `root`, durably.
pub(super) fn move_all(files: &[Move], root: &str) -> io::Result<()> {
    let mut folders = BTreeSet::from([root]);
    for Move { from, to, .. } in files {
        let folder = parent(to).unwrap_or(root);
        if !folders.contains(folder) {
            io_step("make a folder", || fs::create_dir_all(folder))?;
            folders.extend(ancestors(folder).take_while(|it| below(root, it).is_some()));
        }
        io_step("rename", || create(from, to)).map_err(|cause| explain_missing(from, cause))?;
    }
    folders.into_iter().try_for_each(sync_folder)
}

/// Words the failure to move `staged`, if another machine has written it to a disk of its own.
pub(super) fn explain_missing(staged: &str, cause: io::Error) -> io::Error {
    match fs::exists(staged) {
        Ok(false) if cause.kind() == ErrorKind::NotFound => io::Error::other(
            "a worker's file is not here; write to a folder that every machine has at this path",
        ),
        _ => cause,
    }
}

/// Makes the names in a folder durable, where the file system knows how.
pub(super) fn sync_folder(folder: &str) -> io::Result<()> {
    use ErrorKind::{InvalidInput, PermissionDenied, Unsupported};
    match io_step("sync", || fs::File::open(folder)?.sync_all()) {
        Err(error) if matches!(error.kind(), InvalidInput | PermissionDenied | Unsupported) => {
            Ok(())
        }
        outcome => outcome,
    }
}

enum Atomic {
    Create,
    Exchange,
}

/// Renames in one step and says so, or says that the file system has no such step.
#[cfg(any(target_os = "linux", target_vendor = "apple"))]
fn atomically(from: &str, to: &str, how: Atomic) -> io::Result<bool> {
    use rustix::fs::{CWD, RenameFlags, renameat_with};
    use rustix::io::Errno;

    let flags = match how {
        Atomic::Create => RenameFlags::NOREPLACE,
        Atomic::Exchange => RenameFlags::EXCHANGE,
    };
    match renameat_with(CWD, from, CWD, to, flags) {
        Ok(()) => Ok(true),
        // An overlay file system answers `XDEV` for a folder of a lower layer.
        Err(Errno::INVAL | Errno::NOSYS | Errno::NOTSUP | Errno::XDEV) => Ok(false),
        Err(errno) => Err(errno.into()),
    }
}

#[cfg(not(any(target_os = "linux", target_vendor = "apple")))]
fn atomically(_from: &str, _to: &str, _how: Atomic) -> io::Result<bool> {
    Ok(false)
}
