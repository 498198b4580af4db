use std::io;
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use object_store::path::Path;
use object_store::{GetOptions, ObjectStore};

use super::wait;
use crate::storage::{ReadAt, Version};

const MAX_READ_AHEAD: usize = 16 << 20;

/// An object that is read by ranges. They grow while each read starts where the last one ended.
pub(super) struct Object {
    objects: Arc<dyn ObjectStore>,
    key: Path,
    version: Version,
    /// The offset and the bytes of the last range.
    fetched: Mutex<(u64, Bytes)>,
}

impl Object {
    pub(super) fn new(objects: Arc<dyn ObjectStore>, key: Path, version: Version) -> Self {
        Self { objects, key, version, fetched: Mutex::default() }
    }

    fn fetch(&self, start: u64, length: usize) -> io::Result<Bytes> {
        let end = self.version.size.min(start + length as u64);
        let if_match = self.version.identity.clone();
        let options =
            GetOptions { range: Some((start..end).into()), if_match, ..Default::default() };
        let (objects, key) = (self.objects.clone(), self.key.clone());
        wait(async move { objects.get_opts(&key, options).await?.bytes().await })
    }
}

impl ReadAt for Object {
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let (start, last) = self.fetched.lock().expect("nothing panics under the lock").clone();
        let known = offset.checked_sub(start).and_then(|skipped| last.get(skipped as usize..));
        let copied = io::Read::read(&mut known.unwrap_or_default(), buffer)?;
        let (offset, rest) = (offset + copied as u64, &mut buffer[copied..]);
        if rest.is_empty() {
            return Ok(());
        }
        let ahead = if known.is_some() { (last.len() * 4).min(MAX_READ_AHEAD) } else { 0 };
        let bytes = self.fetch(offset, rest.len().max(ahead))?;
        io::Read::read_exact(&mut &bytes[..], rest)?;
        *self.fetched.lock().expect("nothing panics under the lock") = (offset, bytes);
        Ok(())
    }

    fn cheap_bytes(&self) -> usize {
        4 << 20
    }
}
