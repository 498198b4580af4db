//! Writes new files to the DataNodes.

use std::fs::File;
use std::io::{self, Read};
use std::time::Duration;

use bytes::Bytes;
use firesteel_exec::{check_cancelled, io_step};
use futures::future::join_all;
use hdfs_native::WriteOptions;
use hdfs_native::file::FileWriter;

use super::{Hdfs, answer_within};
use crate::storage::Move;
use crate::storage::blocking::wait;

const FILES_AT_ONCE: usize = 8;
/// How much of a file is read at a time.
const CHUNK_BYTES: u64 = 1 << 20;
/// How much of each file is sent between two checks for cancellation.
const ROUND_BYTES: u64 = 64 << 20;

/// A local file on its way.
struct Upload {
    from: File,
    to: FileWriter,
}

impl Hdfs {
    /// Writes a small file, in a folder that must exist.
    pub(super) fn write(&self, url: &str, bytes: &[u8]) -> io::Result<()> {
        let (mut file, bytes) = (self.create(url)?, Bytes::copy_from_slice(bytes));
        wait(answer_within(self.timeout, async move {
            file.write_bytes(bytes).await?;
            file.close().await
        }))
    }

    /// Copies local files into folders that must exist. None is in flight when this ends.
    pub(super) fn upload(&self, files: &[Move]) -> io::Result<()> {
        let (mut waiting, mut running) = (files.iter(), Vec::new());
        loop {
            for Move { from, to, .. } in waiting.by_ref().take(FILES_AT_ONCE - running.len()) {
                let to = io_step("upload", || self.create(to))?;
                running.push(Upload { from: File::open(from)?, to });
            }
            if running.is_empty() {
                return Ok(());
            }
            check_cancelled().map_err(io::Error::other)?;
            let round = join_all(running.into_iter().map(|it| it.send_more(self.timeout)));
            running = wait(async {
                round.await.into_iter().filter_map(Result::transpose).collect::<io::Result<_>>()
            })?;
        }
    }

    /// It makes no folder, so that a writer whose lease was deleted cannot bring that back.
    fn create(&self, url: &str) -> io::Result<FileWriter> {
        let options = WriteOptions::default().permission(0o666 & !self.umask);
        let options = options.create_parent(false).overwrite(true);
        self.call(url, async |client, path| client.create(&path, options).await)
    }
}

impl Upload {
    /// Gives itself back unless the file is complete.
    async fn send_more(mut self, timeout: Duration) -> io::Result<Option<Self>> {
        for _ in 0..ROUND_BYTES / CHUNK_BYTES {
            let mut chunk = Vec::with_capacity(CHUNK_BYTES as usize);
            if (&self.from).take(CHUNK_BYTES).read_to_end(&mut chunk)? == 0 {
                return answer_within(timeout, self.to.close()).await.map(|()| None);
            }
            answer_within(timeout, self.to.write_bytes(chunk.into())).await?;
        }
        Ok(Some(self))
    }
}
