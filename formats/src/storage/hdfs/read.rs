//! Reads files from the DataNodes.

use std::io;
use std::sync::Arc;

use bytes::Bytes;
use hdfs_native::file::FileReader;

use super::error::explain;
use super::{Hdfs, identity};
use crate::storage::blocking::wait;
use crate::storage::read_ahead::Fetch;
use crate::storage::{Version, if_present};

/// The blocks that a file had when it was opened. Another file never gets their ids.
pub(super) struct Blocks(Arc<FileReader>);

impl Hdfs {
    pub(super) fn open_version(&self, url: &str, listed: &Version) -> io::Result<Blocks> {
        let blocks = self.blocks(url)?;
        let is_same = match &listed.identity {
            // In this order, the blocks cannot be those of a later file.
            Some(listed) => self.status(url)?.is_some_and(|now| identity(&now) == *listed),
            // The files that a table's log names never change.
            None => true,
        };
        match is_same {
            true => Ok(blocks),
            false => Err(io::Error::other("it was changed while the query ran")),
        }
    }

    /// All of a small file, if it exists.
    pub(super) fn read(&self, url: &str) -> io::Result<Option<Bytes>> {
        let read =
            || if_present(self.blocks(url))?.map(|blocks| blocks.fetch(0, usize::MAX)).transpose();
        // The file may have been replaced, and its blocks deleted, between the two steps.
        read().or_else(|_| read())
    }

    fn blocks(&self, url: &str) -> io::Result<Blocks> {
        self.call(url, async |client, path| client.read(&path).await.map(|it| Blocks(it.into())))
    }
}

impl Fetch for Blocks {
    const CHEAP_BYTES: usize = 512 << 10;

    fn fetch(&self, start: u64, length: usize) -> io::Result<Bytes> {
        // The client panics at a range that ends after the file.
        let (file, size) = (self.0.clone(), self.0.file_length());
        let start = start.min(size as u64) as usize;
        let length = length.min(size - start);
        wait(async move {
            let bytes = file.read_range(start, length).await.map_err(explain)?;
            if bytes.len() == length {
                Ok(bytes)
            } else {
                Err(io::Error::from(io::ErrorKind::UnexpectedEof))
            }
        })
    }
}
