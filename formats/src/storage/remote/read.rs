use std::io;
use std::sync::Arc;

use bytes::Bytes;
use object_store::path::Path;
use object_store::{GetOptions, ObjectStore};

use super::wait;
use crate::storage::Version;
use crate::storage::read_ahead::Fetch;

/// One version of an object.
pub(super) struct Object {
    pub objects: Arc<dyn ObjectStore>,
    pub key: Path,
    pub version: Version,
}

impl Fetch for Object {
    const CHEAP_BYTES: usize = 4 << 20;

    fn fetch(&self, start: u64, length: usize) -> io::Result<Bytes> {
        let end = self.version.size.min(start + length as u64);
        let if_match = self.version.identity.clone();
        let options =
            GetOptions { range: Some((start..end).into()), if_match, ..Default::default() };
        let (objects, key) = (self.objects.clone(), self.key.clone());
        wait(async move { objects.get_opts(&key, options).await?.bytes().await })
    }
}
