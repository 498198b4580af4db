//! Reads a file on a server by ranges, which grow while each read starts where the last one ended.

use std::io;
use std::sync::Mutex;

use bytes::Bytes;

use super::ReadAt;

const MAX_READ_AHEAD: usize = 16 << 20;

/// A file on a server.
pub(super) trait Fetch: Send + Sync {
    /// How many bytes take about as long to read as the request for them does.
    const CHEAP_BYTES: usize;

    /// So many bytes from `start` on, or fewer where the file ends.
    fn fetch(&self, start: u64, length: usize) -> io::Result<Bytes>;
}

pub(super) struct ReadAhead<F> {
    file: F,
    /// The offset and the bytes of the last range.
    fetched: Mutex<(u64, Bytes)>,
}

impl<F> ReadAhead<F> {
    pub(super) fn new(file: F) -> Self {
        Self { file, fetched: Mutex::default() }
    }
}

impl<F: Fetch> ReadAt for ReadAhead<F> {
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let (start, last) = self.fetched.lock().expect("nothing panics under the lock").clone();
        let known = offset.checked_sub(start).and_then(|skipped| last.get(skipped as usize..));
        let copied = io::Read::read(&mut known.unwrap_or_default(), buffer)?;
        let (offset, rest) = (offset + copied as u64, &mut buffer[copied..]);
        if rest.is_empty() {
            return Ok(());
        }
        let ahead = if known.is_some() { (last.len() * 4).min(MAX_READ_AHEAD) } else { 0 };
        let bytes = self.file.fetch(offset, rest.len().max(ahead))?;
        io::Read::read_exact(&mut &bytes[..], rest)?;
        *self.fetched.lock().expect("nothing panics under the lock") = (offset, bytes);
        Ok(())
    }

    fn cheap_bytes(&self) -> usize {
        F::CHEAP_BYTES
    }
}
