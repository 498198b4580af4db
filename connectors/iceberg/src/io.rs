//! Reaches the files that a table's metadata names, and remembers what they said.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use firesteel_core::{Error, ErrorKind, Result};
use firesteel_formats::table_format::{SessionContext, Storage, join};

use crate::avro::Schemas;
use crate::manifest::Entries;

pub(crate) struct FileIo {
    pub storage: Storage,
    pub session: SessionContext,
    pub moved: Option<Move>,
    pub schemas: Schemas,
    /// The manifests of the snapshot that was opened last, by their paths. The next shares most.
    pub manifests: Mutex<HashMap<String, Arc<Entries>>>,
}

/// A table's folder is no longer at the location that its metadata gives.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Move {
    pub from: String,
    pub to: String,
}

impl FileIo {
    pub fn new(storage: Storage, session: SessionContext, moved: Option<Move>) -> Self {
        Self { storage, session, moved, schemas: Schemas::default(), manifests: Mutex::default() }
    }

    /// Where the file is that metadata calls `path`.
    pub fn locate(&self, path: &str) -> String {
        self.moved.as_ref().and_then(|it| it.apply(path)).unwrap_or_else(|| path.to_owned())
    }

    /// What `decode` makes of the file that metadata calls `path`.
    pub fn read<T>(&self, path: &str, decode: impl FnOnce(&[u8]) -> Result<T>) -> Result<T> {
        let path = self.locate(path);
        let bytes = self.storage.read(&path)?.ok_or_else(|| {
            let message = format_args!("{path} is missing; its snapshot may have expired");
            Error::new(ErrorKind::Io, message)
        })?;
        decode(&bytes).map_err(|error| error.within(&path))
    }
}

impl Move {
    /// The new place of `path`, if it was in the folder.
    pub fn apply(&self, path: &str) -> Option<String> {
        let path = normalized(path);
        Some(join(&self.to, path.strip_prefix(&normalized(&self.from))?.strip_prefix('/')?))
    }
}

/// One spelling for those that writers give the same path.
pub(crate) fn normalized(path: &str) -> String {
    let path = path.trim_end_matches('/');
    let local = ["file://", "file:", "./"].iter().find_map(|start| path.strip_prefix(start));
    match path.strip_prefix("s3a://") {
        Some(rest) => format!("s3://{rest}"),
        None => local.unwrap_or(path).to_owned(),
    }
}
