use std::fmt;
use std::io::{self, Read};
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use firesteel_encoders::{Error, Result};

/// A file as a listing found it. It is cheap to clone, holds nothing open, and displays its path.
#[derive(Clone, Debug)]
pub struct File {
    path: Arc<str>,
    size: u64,
    content: Option<Arc<[u8]>>,
}

/// A file that can be read at any offset, by many threads at once.
pub struct OpenFile {
    file: File,
    handle: Option<std::fs::File>,
}

impl File {
    /// A file that exists only in memory.
    pub fn in_memory(name: &str, content: &[u8]) -> Self {
        Self { path: name.into(), size: content.len() as u64, content: Some(content.into()) }
    }

    /// The last part of the path.
    pub fn name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or_default()
    }

    /// The length in bytes. Whatever was added since the listing is not read.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// Opens it.
    pub fn open(&self) -> Result<OpenFile> {
        let handle = self.content.is_none().then(|| std::fs::File::open(&*self.path)).transpose();
        let handle = handle.map_err(|cause| Error::io(format_args!("read {self}"), cause))?;
        Ok(OpenFile { file: self.clone(), handle })
    }
}

impl OpenFile {
    /// The file.
    pub fn file(&self) -> &File {
        &self.file
    }

    /// Fills `buffer` from `offset` on, and says with how much: less only where the file ends.
    pub fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<usize> {
        let length = self.file.size.saturating_sub(offset).min(buffer.len() as u64) as usize;
        let buffer = &mut buffer[..length];
        match (&self.handle, &self.file.content) {
            (Some(handle), _) => handle
                .read_exact_at(buffer, offset)
                .map_err(|cause| Error::io(format_args!("read {}", self.file), cause))?,
            (_, Some(content)) if length > 0 => {
                buffer.copy_from_slice(&content[offset as usize..][..length]);
            }
            _ => {}
        }
        Ok(length)
    }

    /// Reads it from the start. A failure of storage is an [`io::Error`] around an [`Error`].
    pub fn into_stream(self) -> Box<dyn Read + Send> {
        Box::new(Stream { file: self, offset: 0 })
    }
}

struct Stream {
    file: OpenFile,
    offset: u64,
}

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.file.read_at(self.offset, buffer).map_err(io::Error::other)?;
        self.offset += length as u64;
        Ok(length)
    }
}

impl fmt::Display for File {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.path)
    }
}
