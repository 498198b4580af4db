//! Uploads, moves and deletes objects of any size.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use futures::{StreamExt, TryStreamExt, stream};
use object_store::path::Path;
use object_store::{ObjectStore, ObjectStoreExt, WriteMultipart};

use super::{Remote, wait};
use crate::storage::{Move, below, join};

const PART_BYTES: u64 = 16 << 20;
const MAX_PARTS: u64 = 10_000;
const FILES_AT_ONCE: usize = 4;
const PARTS_AT_ONCE: usize = 4;
/// S3 renames by copying, and copies no more than this in one request.
const S3_MAX_COPY_BYTES: u64 = 5_000_000_000;

/// One file on its way to a key.
struct Transfer {
    objects: Arc<dyn ObjectStore>,
    from: Source,
    to: Path,
    size: u64,
}

enum Source {
    Local(String),
    Object(Path),
}

impl Remote {
    /// Puts each file in its place, as long as `may_go_on` agrees. None is in flight when this ends.
    pub(super) fn transfer(
        &self,
        files: &[Move],
        may_go_on: impl Fn() -> io::Result<()> + Send + Sync + 'static,
    ) -> io::Result<()> {
        let transfer = |Move { from, to, size }: &Move| {
            let from = match below(&self.origin, from) {
                Some(_) => Source::Object(self.key(from)?),
                None => Source::Local(from.clone()),
            };
            Ok(Transfer { objects: self.objects.clone(), from, to: self.key(to)?, size: *size })
        };
        let transfers: Vec<_> = files.iter().map(transfer).collect::<io::Result<_>>()?;
        wait(async move {
            let (mut waiting, mut running) =
                (transfers.into_iter(), stream::FuturesUnordered::new());
            let mut outcome = Ok(());
            loop {
                outcome = outcome.and_then(|()| may_go_on());
                let room = if outcome.is_ok() { FILES_AT_ONCE - running.len() } else { 0 };
                for transfer in waiting.by_ref().take(room) {
                    running.push(transfer.run(S3_MAX_COPY_BYTES));
                }
                match running.next().await {
                    Some(done) => outcome = outcome.and(done),
                    None => return outcome,
                }
            }
        })
    }

    /// Deletes the chosen objects below `folder`.
    pub(super) fn delete_below(
        &self,
        folder: &str,
        is_chosen: impl Fn(&str) -> bool,
    ) -> io::Result<()> {
        let (objects, prefix) = (self.objects.clone(), self.key(folder)?);
        let listed: Vec<_> = wait(async move { objects.list(Some(&prefix)).try_collect().await })?;
        let paths = listed.iter().map(|object| join(&self.origin, object.location.as_ref()));
        self.delete(&Vec::from_iter(paths.filter(|path| path != folder && is_chosen(path))))
    }

    /// Deletes those of `paths` that exist.
    pub(super) fn delete(&self, paths: &[String]) -> io::Result<()> {
        let keys = paths.iter().map(|path| self.key(path)).collect::<io::Result<Vec<_>>>()?;
        let objects = self.objects.clone();
        wait(async move {
            let mut outcomes = objects.delete_stream(stream::iter(keys).map(Ok).boxed());
            while let Some(outcome) = outcomes.next().await {
                if !matches!(outcome, Err(object_store::Error::NotFound { .. })) {
                    outcome?;
                }
            }
            io::Result::Ok(())
        })
    }
}

impl Transfer {
    /// An object of more than `max_rename` bytes passes through this process, a part at a time.
    async fn run(self, max_rename: u64) -> io::Result<()> {
        if let Source::Object(from) = &self.from
            && self.size <= max_rename
        {
            return Ok(self.objects.rename(from, &self.to).await?);
        }
        let part_bytes = PART_BYTES.max(self.size.div_ceil(MAX_PARTS));
        if self.size <= part_bytes {
            self.objects.put(&self.to, self.read(0..self.size).await?.into()).await?;
            return Ok(());
        }
        let upload = self.objects.put_multipart(&self.to).await?;
        let mut upload = WriteMultipart::new_with_chunk_size(upload, part_bytes as usize);
        for start in (0..self.size).step_by(part_bytes as usize) {
            let part = match upload.wait_for_capacity(PARTS_AT_ONCE).await {
                Ok(()) => self.read(start..self.size.min(start + part_bytes)).await,
                Err(error) => Err(error.into()),
            };
            match part {
                Ok(part) => upload.put(part),
                Err(error) => {
                    _ = upload.abort().await;
                    return Err(error);
                }
            }
        }
        upload.finish().await?;
        Ok(())
    }

    async fn read(&self, range: Range<u64>) -> io::Result<Bytes> {
        match &self.from {
            Source::Object(key) => Ok(self.objects.get_range(key, range).await?),
            Source::Local(path) => {
                let (mut file, mut part) =
                    (File::open(path)?, vec![0; (range.end - range.start) as _]);
                file.seek(SeekFrom::Start(range.start))?;
                file.read_exact(&mut part).map(|()| part.into())
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use object_store::memory::InMemory;

    use super::*;

    #[test]
    fn an_object_too_large_to_rename_is_copied_in_parts() {
        let content: Bytes = (0..=250).collect::<Vec<u8>>().repeat(150_000).into();
        let size = content.len() as u64;
        assert!(size > 2 * PART_BYTES);
        wait(async move {
            for (max_rename, is_renamed) in [(size, true), (size - 1, false)] {
                let objects: Arc<dyn ObjectStore> = Arc::new(InMemory::new());
                let (staged, to) = (Path::from("staged"), Path::from("part"));
                objects.put(&staged, content.clone().into()).await?;
                let from = Source::Object(staged.clone());
                Transfer { objects: objects.clone(), from, to: to.clone(), size }
                    .run(max_rename)
                    .await?;
                assert!(objects.get(&to).await?.bytes().await? == content);
                assert_eq!(objects.head(&staged).await.is_err(), is_renamed);
            }
            io::Result::Ok(())
        })
        .unwrap();
    }
}
