//! Small objects, each written by one request.

use std::io;

use futures::TryStreamExt;
use object_store::{Error as StoreError, ObjectStoreExt, PutMode, PutPayload};

use super::{Remote, version, wait};
use crate::storage::{Entry, Objects, join};

impl Objects for Remote {
    fn get(&self, path: &str) -> io::Result<Option<Vec<u8>>> {
        let (objects, key) = (self.objects.clone(), self.key(path)?);
        wait(async move {
            match objects.get(&key).await {
                Err(StoreError::NotFound { .. }) => Ok(None),
                found => found?.bytes().await.map(|bytes| Some(bytes.into())),
            }
        })
    }

    fn put_if_absent(&self, path: &str, bytes: &[u8]) -> io::Result<bool> {
        let Err(error) = self.put_as(path, bytes, PutMode::Create) else { return Ok(true) };
        // The request may have succeeded, and only its answer been lost.
        match Objects::get(self, path)? {
            Some(found) => Ok(found == bytes),
            // A rival's request is under way.
            None if error.kind() == io::ErrorKind::AlreadyExists => Ok(false),
            None => Err(error),
        }
    }

    fn put(&self, path: &str, bytes: &[u8]) -> io::Result<()> {
        self.put_as(path, bytes, PutMode::Overwrite)
    }

    fn files_from(&self, folder: &str, first: &str) -> io::Result<Vec<(String, Entry)>> {
        let (objects, prefix) = (self.objects.clone(), self.key(folder)?);
        // A listing starts after its offset.
        let before = first.char_indices().last().map_or("", |(at, _)| &first[..at]);
        let (offset, folder) = (self.key(&join(folder, before))?, prefix.clone());
        let listed: Vec<_> =
            wait(
                async move { objects.list_with_offset(Some(&prefix), &offset).try_collect().await },
            )?;
        let own = listed.into_iter().filter(|it| it.location.parent().as_ref() == Some(&folder));
        let named = own.filter_map(|it| Some((it.location.filename()?.to_owned(), it)));
        let wanted = named.filter(|(name, _)| name.as_str() >= first);
        Ok(wanted.map(|(name, object)| (name, Entry::File(version(object)))).collect())
    }

    fn delete(&self, paths: &[String]) -> io::Result<()> {
        Self::delete(self, paths)
    }

    fn delete_folder(&self, folder: &str) -> io::Result<()> {
        self.delete_below(folder, |_| true)
    }
}

impl Remote {
    fn put_as(&self, path: &str, bytes: &[u8], mode: PutMode) -> io::Result<()> {
        let (objects, key) = (self.objects.clone(), self.key(path)?);
        let payload = PutPayload::from(bytes.to_vec());
        wait(async move {
            match objects.put_opts(&key, payload, mode.into()).await {
                Err(StoreError::AlreadyExists { .. }) => Err(io::ErrorKind::AlreadyExists.into()),
                outcome => outcome.map(drop).map_err(io::Error::from),
            }
        })
    }
}
