//! Reads a local file as it was listed. It may grow meanwhile, and any other change is an error.

use std::fs::{File, Metadata};
use std::hash::{DefaultHasher, Hasher};
use std::io::{self, ErrorKind};
use std::sync::{Mutex, PoisonError};
use std::thread;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use crate::storage::{ReadAt, Version};

/// A fingerprint covers this many bytes at each end of a file.
const SAMPLE_BYTES: u64 = 4 << 10;
/// How long an append may take from setting a file's time to setting its size.
const APPEND_WAIT: Duration = Duration::from_millis(500);
const APPEND_POLLS: u32 = 100;

pub(super) struct LocalFile {
    file: File,
    listed: Version,
    /// The latest state in which the file was found to have the listed content.
    verified: Mutex<State>,
}

/// A file's size, and its times of modification and of change. Any write changes it.
type State = (u64, u128, u128);

impl LocalFile {
    pub(super) fn open(path: &str, listed: &Version) -> io::Result<Self> {
        let file = File::open(path)?;
        let metadata = file.metadata()?;
        // A file that a log names was never listed, and may not change.
        let found =
            listed.identity.is_none().then(|| Version { size: listed.size, ..version(&metadata) });
        let listed = found.as_ref().unwrap_or(listed);
        if identity(&metadata) != listed.identity {
            return Err(io::Error::other("it was replaced while the query ran"));
        }
        let verified = Mutex::new((listed.size, listed.modified, listed.changed));
        let opened = Self { file, listed: listed.clone(), verified };
        opened.verify(&metadata)?;
        Ok(opened)
    }

    fn verify(&self, metadata: &Metadata) -> io::Result<()> {
        let now @ (size, modified, _) = state(metadata);
        let mut verified = self.verified.lock().unwrap_or_else(PoisonError::into_inner);
        if now == *verified {
            return Ok(());
        } else if size < self.listed.size {
            return Err(ErrorKind::UnexpectedEof.into());
        } else if self.is_rewritten(size, modified)? {
            return Err(io::Error::other("it was rewritten while the query ran"));
        }
        *verified = now;
        Ok(())
    }

    /// An append, a rename and a new owner all change the state, and leave the listed bytes alone.
    fn is_rewritten(&self, size: u64, modified: u128) -> io::Result<bool> {
        if let Some(listed) = self.listed.fingerprint {
            if fingerprint(&self.file, self.listed.size)? != listed {
                return Ok(true);
            } else if self.listed.size <= 2 * SAMPLE_BYTES {
                return Ok(false);
            }
        }
        Ok(size == self.listed.size && modified != self.listed.modified && !self.grows_soon()?)
    }

    fn grows_soon(&self) -> io::Result<bool> {
        for _ in 0..APPEND_POLLS {
            thread::sleep(APPEND_WAIT / APPEND_POLLS);
            if self.file.metadata()?.len() > self.listed.size {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

impl ReadAt for LocalFile {
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        read_exact_at(&self.file, offset, buffer)?;
        // A write sets the file's times first, so they show any write whose bytes were just read.
        self.verify(&self.file.metadata()?)
    }
}

/// A hash of both ends of the first `size` bytes of a file.
pub(in crate::storage) fn fingerprint(file: &File, size: u64) -> io::Result<u64> {
    let mut buffer = [0; 2 * SAMPLE_BYTES as usize];
    let sample = &mut buffer[..size.min(2 * SAMPLE_BYTES) as usize];
    if size <= 2 * SAMPLE_BYTES {
        read_exact_at(file, 0, sample)?;
    } else {
        let (head, tail) = sample.split_at_mut(SAMPLE_BYTES as usize);
        read_exact_at(file, 0, head)?;
        read_exact_at(file, size - SAMPLE_BYTES, tail)?;
    }
    let mut hasher = DefaultHasher::new();
    hasher.write(sample);
    Ok(hasher.finish())
}

pub(super) fn version(metadata: &Metadata) -> Version {
    let (size, modified, changed) = state(metadata);
    Version { size, modified, changed, identity: identity(metadata), fingerprint: None }
}

fn state(metadata: &Metadata) -> State {
    #[cfg(unix)]
    let changed = {
        use std::os::unix::fs::MetadataExt;
        (i128::from(metadata.ctime()) * 1_000_000_000 + i128::from(metadata.ctime_nsec())) as u128
    };
    #[cfg(not(unix))]
    let changed = 0;
    (metadata.len(), nanoseconds(metadata.modified()), changed)
}

/// The inode number with the time of birth, since a new file often gets the number of a removed one.
fn identity(metadata: &Metadata) -> Option<String> {
    #[cfg(unix)]
    let inode = std::os::unix::fs::MetadataExt::ino(metadata);
    #[cfg(not(unix))]
    let inode = 0;
    Some(format!("{inode}-{}", nanoseconds(metadata.created())))
}

fn nanoseconds(time: io::Result<SystemTime>) -> u128 {
    time.ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok()).unwrap_or_default().as_nanos()
}

#[cfg(unix)]
fn read_exact_at(file: &File, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, buffer, offset)
}

#[cfg(windows)]
fn read_exact_at(file: &File, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
    match std::os::windows::fs::FileExt::seek_read(file, buffer, offset)? {
        length if length == buffer.len() => Ok(()),
        0 => Err(ErrorKind::UnexpectedEof.into()),
        length => read_exact_at(file, offset + length as u64, &mut buffer[length..]),
    }
}
