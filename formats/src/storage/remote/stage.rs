//! Stages a write on the local disk, and commits it by uploading.

use std::io::{self, Read};
use std::path::PathBuf;
use std::sync::Arc;

use futures::{StreamExt, TryStreamExt, stream};
use object_store::path::Path;
use object_store::{ObjectStore, ObjectStoreExt, WriteMultipart};
use tempfile::TempDir;

use super::wait;
use crate::storage::local::staged_files;
use crate::storage::{Commit, SUCCESS, Stage};

const PART_BYTES: u64 = 16 << 20;
const MAX_PARTS: u64 = 10_000;
const FILES_AT_ONCE: usize = 4;
const PARTS_AT_ONCE: usize = 4;

pub(super) struct RemoteStage {
    folder: TempDir,
    objects: Arc<dyn ObjectStore>,
    target: Path,
    commit: Commit,
}

impl RemoteStage {
    pub(super) fn new(
        objects: Arc<dyn ObjectStore>,
        target: Path,
        commit: Commit,
    ) -> io::Result<Self> {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        Ok(Self { folder: builder.prefix("firesteel-stage-").tempdir()?, objects, target, commit })
    }

    /// Old objects go only once all the new ones are there, so no failure loses data.
    async fn publish(&self) -> io::Result<()> {
        let mut old = Vec::new();
        if self.commit == Commit::Replace {
            old = self
                .objects
                .list(Some(&self.target))
                .map_ok(|it| it.location)
                .try_collect()
                .await?;
            old.retain(|key| *key != self.target);
        }
        if self.path().is_file() {
            self.upload(self.path(), self.target.clone()).await?;
            return self.delete(old).await;
        }
        let marker = self.target.clone().join(SUCCESS);
        let parts = self.parts()?;
        self.delete(vec![marker.clone()]).await?;
        let uploads: Vec<_> =
            parts.iter().cloned().map(|(from, to)| self.upload(from, to)).collect();
        let outcomes: Vec<_> = stream::iter(uploads).buffered(FILES_AT_ONCE).collect().await;
        if let Some(error) = outcomes.into_iter().find_map(Result::err) {
            _ = self.delete(parts.into_iter().map(|(_, key)| key).collect()).await;
            return Err(error);
        }
        self.delete(old).await?;
        self.upload(self.path().join(SUCCESS), marker).await
    }

    /// The staged data files, and their keys.
    fn parts(&self) -> io::Result<Vec<(PathBuf, Path)>> {
        let names = staged_files(&self.path())?.into_iter().filter(|name| !name.ends_with(SUCCESS));
        let part = |name: PathBuf| {
            let key = format!("{}/{}", self.target, name.display());
            let key = Path::parse(key.replace(std::path::MAIN_SEPARATOR, "/"));
            Ok((self.path().join(name), key.map_err(io::Error::other)?))
        };
        names.map(part).collect()
    }

    async fn upload(&self, from: PathBuf, to: Path) -> io::Result<()> {
        let file = std::fs::File::open(from)?;
        let size = file.metadata()?.len();
        let part_bytes = PART_BYTES.max(size.div_ceil(MAX_PARTS));
        let next_part = || {
            let mut part = Vec::with_capacity(part_bytes.min(size) as usize);
            (&file).take(part_bytes).read_to_end(&mut part).map(|_| part)
        };
        if size <= part_bytes {
            self.objects.put(&to, next_part()?.into()).await?;
            return Ok(());
        }
        let upload = self.objects.put_multipart(&to).await?;
        let mut upload = WriteMultipart::new_with_chunk_size(upload, part_bytes as usize);
        for _ in 0..size.div_ceil(part_bytes) {
            let ready = upload.wait_for_capacity(PARTS_AT_ONCE).await;
            match ready.map_err(io::Error::from).and_then(|()| next_part()) {
                Ok(part) => upload.put(part.into()),
                Err(error) => {
                    _ = upload.abort().await;
                    return Err(error);
                }
            }
        }
        upload.finish().await?;
        Ok(())
    }

    async fn delete(&self, keys: Vec<Path>) -> io::Result<()> {
        let mut outcomes = self.objects.delete_stream(stream::iter(keys).map(Ok).boxed());
        while let Some(outcome) = outcomes.next().await {
            if !matches!(outcome, Err(object_store::Error::NotFound { .. })) {
                outcome?;
            }
        }
        Ok(())
    }
}

impl Stage for RemoteStage {
    fn path(&self) -> PathBuf {
        self.folder.path().join("data")
    }

    fn commit(self: Box<Self>) -> io::Result<()> {
        wait(async move { self.publish().await })
    }
}
