//! S3, through `object_store`.

mod commits;
mod idle;
mod lease;
mod lock;
mod objects;
mod read;
pub(super) mod s3;
mod shared;
mod stage;
mod transfer;

use std::future::Future;
use std::sync::Arc;
use std::{fmt, io};

use firesteel_core::{Error, Result};
use object_store::path::Path;
use object_store::{ObjectMeta, ObjectStore, ObjectStoreExt};

use super::blocking::wait;
use super::read_ahead::ReadAhead;
use super::{Entry, ReadAt, Store, Version};

/// A bucket.
struct Remote {
    origin: String,
    objects: Arc<dyn ObjectStore>,
}

impl Remote {
    fn open<S: ObjectStore>(
        origin: &str,
        build: impl Future<Output = object_store::Result<S>> + Send + 'static,
    ) -> Result<Arc<dyn Store>> {
        let objects =
            wait(build).map_err(|cause| Error::io(format_args!("reach {origin}"), cause))?;
        Ok(Arc::new(Self { origin: origin.to_owned(), objects: Arc::new(objects) }))
    }

    fn key(&self, url: &str) -> io::Result<Path> {
        Path::parse(url.strip_prefix(&self.origin).unwrap_or(url)).map_err(io::Error::other)
    }
}

impl Store for Remote {
    fn entry(&self, path: &str) -> io::Result<Option<Entry>> {
        let (objects, key) = (self.objects.clone(), self.key(path)?);
        if !key.is_root() && !path.ends_with('/') {
            match wait(async move { objects.head(&key).await }) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                found => return Ok(Some(Entry::File(version(found?)))),
            }
        }
        // A folder exists as long as something is in it.
        Ok((!self.children(path)?.is_empty()).then_some(Entry::Folder))
    }

    fn children(&self, folder: &str) -> io::Result<Vec<(String, Entry)>> {
        let (objects, key) = (self.objects.clone(), self.key(folder)?);
        let prefix = key.clone();
        let listed = wait(async move { objects.list_with_delimiter(Some(&prefix)).await })?;
        let folders = listed.common_prefixes.into_iter().map(|path| (path, Entry::Folder));
        let files = listed.objects.into_iter();
        let files = files.map(|object| (object.location.clone(), Entry::File(version(object))));
        // Some tools mark a folder with an empty object of the folder's own name.
        let children = folders.chain(files).filter(|(path, _)| *path != key);
        Ok(children
            .filter_map(|(path, entry)| Some((path.filename()?.to_owned(), entry)))
            .collect())
    }

    fn open(&self, path: &str, version: &Version) -> io::Result<Box<dyn ReadAt>> {
        let (objects, key) = (self.objects.clone(), self.key(path)?);
        Ok(Box::new(ReadAhead::new(read::Object { objects, key, version: version.clone() })))
    }
}

// The client's own form would show its credentials.
impl fmt::Debug for Remote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.origin)
    }
}

fn version(object: ObjectMeta) -> Version {
    let modified = object.last_modified.timestamp_nanos_opt().unwrap_or_default() as u128;
    Version { size: object.size, modified, identity: object.e_tag, ..Version::default() }
}
