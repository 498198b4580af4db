use std::any::Any;
use std::borrow::Borrow;
use std::fmt;
use std::io::{self, Read};
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use firesteel_core::{Error, Result};
use firesteel_exec::{check_cancelled, io_step};
use serde::{Deserialize, Serialize};

use super::locator::is_url;
use super::{Locator, ReadAt, Store, Version, base_name, local};
use crate::table_format::{Overlay, RowSelection};

/// A file as a listing found it. It is cheap to clone, holds nothing open, and displays its path.
#[derive(Clone)]
pub struct File(Arc<Details>, Option<Arc<Overlay>>);

struct Details {
    path: String,
    version: Version,
    home: Home,
    fingerprint: OnceLock<Option<u64>>,
    footer: OnceLock<Arc<dyn Any + Send + Sync>>,
}

enum Home {
    Store(Arc<dyn Store>),
    Memory(Arc<[u8]>),
}

/// A file that can be read at any offset, by many threads at once.
pub struct OpenFile {
    file: File,
    bytes: Box<dyn ReadAt>,
    failure: OnceLock<Error>,
}

/// Where a process with another working directory finds a [`File`].
#[derive(Serialize, Deserialize)]
pub(crate) struct Address {
    path: String,
    version: Version,
    overlay: Option<Arc<Overlay>>,
}

impl File {
    pub(crate) fn new(store: Arc<dyn Store>, path: String, version: Version) -> Self {
        Self::in_home(Home::Store(store), path, version)
    }

    /// A file that exists only in memory.
    pub fn in_memory(name: &str, content: &[u8]) -> Self {
        let version = Version { size: content.len() as u64, ..Version::default() };
        Self::in_home(Home::Memory(content.into()), name.to_owned(), version)
    }

    fn in_home(home: Home, path: String, version: Version) -> Self {
        let fingerprint = version.fingerprint.map_or_else(OnceLock::new, |it| Some(it).into());
        Self(Arc::new(Details { path, version, home, fingerprint, footer: OnceLock::new() }), None)
    }

    pub(crate) fn with_overlay(self, overlay: Overlay) -> Self {
        Self(self.0, Some(Arc::new(overlay)))
    }

    /// What the log of a table format says of it.
    pub(crate) fn overlay(&self) -> Option<&Overlay> {
        self.1.as_deref()
    }

    /// Which of its rows count, if not all.
    pub(crate) fn selection(&self) -> Option<&RowSelection> {
        self.overlay()?.selection.as_ref()
    }

    /// The path or URL.
    pub fn path(&self) -> &str {
        &self.0.path
    }

    /// The last part of the path.
    pub fn name(&self) -> &str {
        base_name(self.path())
    }

    /// The length in bytes. Whatever was added since the listing is not read.
    pub fn size(&self) -> u64 {
        self.0.version.size
    }

    /// When it was last written, in microseconds since 1970.
    pub(crate) fn modified(&self) -> i64 {
        (self.0.version.modified / 1000) as i64
    }

    /// Opens it.
    pub fn open(&self) -> Result<OpenFile> {
        let bytes = match &self.0.home {
            Home::Store(store) => io_step("open", || store.open(self.path(), &self.version())),
            Home::Memory(content) => Ok(Box::new(content.clone()) as _),
        };
        let bytes = bytes.map_err(|cause| self.unreadable(cause))?;
        Ok(OpenFile { file: self.clone(), bytes, failure: OnceLock::new() })
    }

    /// Samples a local file's content, so that later reads can tell an append from a rewrite.
    /// If that fails, so will opening the file.
    pub(crate) fn take_fingerprint(&self) {
        if matches!(self.0.home, Home::Store(_)) && !is_url(self.path()) {
            let take = || local::fingerprint(&std::fs::File::open(self.path())?, self.size());
            self.0.fingerprint.get_or_init(|| take().ok());
        }
    }

    fn version(&self) -> Version {
        let fingerprint = self.0.fingerprint.get().copied().flatten();
        Version { fingerprint, ..self.0.version.clone() }
    }

    /// What `read` makes of the file's footer. A table remembers it until the file changes.
    pub(crate) fn footer<T: Any + Send + Sync>(
        &self,
        read: impl FnOnce() -> Result<T>,
    ) -> Result<Arc<T>> {
        if let Some(known) = self.0.footer.get().and_then(|any| any.clone().downcast().ok()) {
            return Ok(known);
        }
        let footer = Arc::new(read()?);
        self.0.footer.get_or_init(|| footer.clone());
        Ok(footer)
    }

    pub(crate) fn address(&self) -> Result<Address> {
        let absolute = || {
            let path = std::path::absolute(self.path())?.into_os_string().into_string();
            path.map_err(|_| io::Error::other("the working directory's name is not UTF-8"))
        };
        let path = if is_url(self.path()) { Ok(self.path().to_owned()) } else { absolute() };
        let path = path.map_err(|cause| self.unreadable(cause))?;
        Ok(Address { path, version: self.version(), overlay: self.1.clone() })
    }

    pub(crate) fn at(address: Address, locator: &mut Locator) -> Result<Self> {
        let (store, path) = locator.locate(&address.path)?;
        Ok(Self(Self::new(store, path, address.version).0, address.overlay))
    }

    /// Whether `other` is this file, unchanged.
    pub(crate) fn is_same(&self, other: &Self) -> bool {
        self.path() == other.path() && self.0.version == other.0.version
    }

    fn unreadable(&self, cause: io::Error) -> Error {
        let action = format_args!("read {self}");
        match cause.kind() {
            io::ErrorKind::UnexpectedEof => {
                Error::io(action, "it was cut short while the query ran")
            }
            _ => Error::io(action, cause),
        }
    }
}

impl OpenFile {
    /// The file.
    pub fn file(&self) -> &File {
        &self.file
    }

    /// Fills `buffer` from `offset` on, and says with how much: less only where the file ends.
    pub fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<usize> {
        let length = self.file.size().saturating_sub(offset).min(buffer.len() as u64) as usize;
        if length > 0 {
            check_cancelled()?;
            let read = io_step("read", || self.bytes.read_at(offset, &mut buffer[..length]));
            read.map_err(|cause| self.failure.get_or_init(|| self.file.unreadable(cause)).clone())?;
        }
        Ok(length)
    }

    /// The failure of storage if there was one, which a library may have reported as `error`.
    pub(crate) fn root_cause(&self, error: Error) -> Error {
        self.failure.get().cloned().unwrap_or(error)
    }

    /// How many bytes take about as long to read as the request for them does.
    pub(crate) fn cheap_bytes(&self) -> usize {
        self.bytes.cheap_bytes()
    }

    /// Reads it from the start. A failure of storage is an [`io::Error`] around an [`Error`].
    pub fn into_stream(self) -> Box<dyn Read + Send> {
        Box::new(Stream { file: self, range: 0..u64::MAX })
    }

    /// Reads a range of it, and fails as [`into_stream`](Self::into_stream) does.
    pub(crate) fn stream(&self, range: Range<u64>) -> impl Read + '_ {
        Stream { file: self, range }
    }
}

struct Stream<F> {
    file: F,
    range: Range<u64>,
}

impl<F: Borrow<OpenFile>> Read for Stream<F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let wanted = (self.range.end - self.range.start).min(buffer.len() as u64) as usize;
        let length = self.file.borrow().read_at(self.range.start, &mut buffer[..wanted]);
        let length = length.map_err(io::Error::other)?;
        self.range.start += length as u64;
        Ok(length)
    }
}

impl ReadAt for Arc<[u8]> {
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        (&self[offset as usize..]).read_exact(buffer)
    }
}

impl fmt::Display for File {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.path())
    }
}

impl fmt::Debug for File {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.path().fmt(f)
    }
}
