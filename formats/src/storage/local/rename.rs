//! Renames that cannot lose data.

use std::path::Path;
use std::{fs, io};

/// Moves `from` to `to`, which must not exist.
pub(super) fn create(from: &Path, to: &Path) -> io::Result<()> {
    if atomically(from, to, Atomic::Create)? {
        return Ok(());
    }
    if to.try_exists()? {
        return Err(io::ErrorKind::AlreadyExists.into());
    }
    fs::rename(from, to)
}

/// Swaps `new` and `old`. Where the file system cannot do that in one step, `old` waits at `aside`
/// in between, so that a crash leaves it there.
pub(super) fn exchange(new: &Path, old: &Path, aside: &Path) -> io::Result<()> {
    if atomically(new, old, Atomic::Exchange)? {
        return Ok(());
    }
    fs::rename(old, aside)?;
    if let Err(error) = fs::rename(new, old) {
        fs::rename(aside, old)?;
        return Err(error);
    }
    fs::rename(aside, new)
}

enum Atomic {
    Create,
    Exchange,
}

/// Renames in one step and says so, or says that the file system has no such step.
#[cfg(any(target_os = "linux", target_vendor = "apple"))]
fn atomically(from: &Path, to: &Path, how: Atomic) -> io::Result<bool> {
    use rustix::fs::{CWD, RenameFlags, renameat_with};
    use rustix::io::Errno;

    let flags = match how {
        Atomic::Create => RenameFlags::NOREPLACE,
        Atomic::Exchange => RenameFlags::EXCHANGE,
    };
    match renameat_with(CWD, from, CWD, to, flags) {
        Ok(()) => Ok(true),
        Err(Errno::INVAL | Errno::NOSYS | Errno::NOTSUP) => Ok(false),
        Err(errno) => Err(errno.into()),
    }
}

#[cfg(not(any(target_os = "linux", target_vendor = "apple")))]
fn atomically(_from: &Path, _to: &Path, _how: Atomic) -> io::Result<bool> {
    Ok(false)
}
