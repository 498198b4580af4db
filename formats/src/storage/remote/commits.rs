//! An object store's part in the commit protocol.

use std::io;
use std::sync::Arc;

use bytes::Bytes;
use futures::future::join_all;
use futures::{StreamExt, stream};
use object_store::path::Path;
use object_store::{
    Attribute, Attributes, Error as StoreError, GetOptions, ObjectMeta, ObjectStore,
    ObjectStoreExt, PutOptions, PutPayload,
};

use super::stage::{RemoteStage, RemoteTaskStage};
use super::{Remote, wait};
use crate::storage::commit::{Commits, JOURNAL, Journal, STAMP, TaskStage};
use crate::storage::{Stage, join, unique_id};

/// All empty objects have one entity tag, and S3's times are whole seconds, so this tells stamps apart.
const STAMP_ID: Attribute = Attribute::Metadata(std::borrow::Cow::Borrowed("firesteel-commit"));
const MARKERS_AT_ONCE: usize = 16;

impl Commits for Remote {
    fn resolve(&self, path: &str) -> String {
        path.trim_end_matches('/').to_owned()
    }

    fn are_folders(&self, paths: &[String]) -> Vec<bool> {
        let probe = |path: &String| {
            let (objects, key) = (self.objects.clone(), self.key(path));
            async move {
                let Ok(key) = key else { return false };
                matches!(objects.list(Some(&key)).next().await, Some(Ok(_)))
            }
        };
        let probes: Vec<_> = paths.iter().map(probe).collect();
        wait(async move { io::Result::Ok(join_all(probes).await) }).unwrap_or_default()
    }

    fn conceals_denial(&self) -> bool {
        true
    }

    fn stamp(&self, root: &str) -> io::Result<Option<String>> {
        let stamp = self.get(&join(root, STAMP), true)?;
        Ok(stamp.map(|(_, meta, it)| format!("{} {:?}", meta.last_modified, it.get(&STAMP_ID))))
    }

    fn journal(&self, root: &str) -> io::Result<Option<Journal>> {
        self.read(&join(root, JOURNAL))?.map_or(Ok(None), |(bytes, _)| Journal::decode(&bytes))
    }

    fn stage(self: Arc<Self>, target: &str, is_file: bool) -> io::Result<Box<dyn Stage>> {
        Ok(Box::new(RemoteStage::new(self, target, is_file)?))
    }

    fn stage_task(self: Arc<Self>, _: &str) -> io::Result<Box<dyn TaskStage>> {
        Ok(Box::new(RemoteTaskStage::new(self)?))
    }
}

impl Remote {
    /// All of a small object, if it exists.
    pub(super) fn read(&self, path: &str) -> io::Result<Option<(Bytes, ObjectMeta)>> {
        Ok(self.get(path, false)?.map(|(bytes, meta, _)| (bytes, meta)))
    }

    pub(super) fn put_stamp(&self, root: &str) -> io::Result<()> {
        self.put_empty(&join(root, STAMP), Attributes::from_iter([(STAMP_ID, unique_id())]))
    }

    /// Writes an empty object at each path. None is in flight when this ends.
    pub(super) fn put_markers(&self, paths: &[String]) -> io::Result<()> {
        let put = |path: &String| {
            let (objects, key) = (self.objects.clone(), self.key(path));
            async move { Ok(objects.put(&key?, PutPayload::new()).await.map(drop)?) }
        };
        let puts = stream::iter(Vec::from_iter(paths.iter().map(put)));
        wait(
            puts.buffer_unordered(MARKERS_AT_ONCE)
                .fold(Ok(()), async |all: io::Result<()>, one| all.and(one)),
        )
    }

    pub(super) fn put_empty(&self, path: &str, attributes: Attributes) -> io::Result<()> {
        let (objects, key) = (self.objects.clone(), self.key(path)?);
        let options = PutOptions::from(attributes);
        wait(async move { objects.put_opts(&key, PutPayload::new(), options).await.map(drop) })
    }

    fn get(&self, path: &str, head: bool) -> io::Result<Option<(Bytes, ObjectMeta, Attributes)>> {
        let (objects, key) = (self.objects.clone(), self.key(path)?);
        wait(async move {
            let found = match objects
                .get_opts(&key, GetOptions { head, ..Default::default() })
                .await
            {
                Err(StoreError::NotFound { .. }) => return Ok(None),
                // S3 denies access to a missing key, for those who may not list it.
                Err(StoreError::PermissionDenied { .. }) if !is_listed(&*objects, &key).await => {
                    return Ok(None);
                }
                found => found?,
            };
            let (meta, attributes) = (found.meta.clone(), found.attributes.clone());
            let bytes = if head { Bytes::new() } else { found.bytes().await? };
            Ok::<_, StoreError>(Some((bytes, meta, attributes)))
        })
    }
}

/// Whether a listing of its folder is allowed, and shows `key`.
async fn is_listed(objects: &dyn ObjectStore, key: &Path) -> bool {
    let just_before = Path::parse(&key.as_ref()[..key.as_ref().len() - 1]).unwrap_or_default();
    let mut listing = objects.list_with_offset(key.parent().as_ref(), &just_before);
    matches!(listing.next().await, Some(Ok(first)) if first.location == *key)
}
