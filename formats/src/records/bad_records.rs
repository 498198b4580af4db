//! Logs malformed records as JSON Lines in the folder `badRecordsPath`.
//!
//! Each split that has any writes one file, which appears whole or not at all and is named by a
//! hash of its content. A retried task or a repeated query therefore adds nothing.

use std::fs;
use std::hash::{DefaultHasher, Hasher};
use std::io::{self, Seek, Write};
use std::sync::Arc;

use firesteel_core::{Error, Result};
use serde::{Deserialize, Serialize};
use tempfile::{SpooledTempFile, spooled_tempfile};

use crate::storage::{DefaultFs, Locator, Move, Store, join};
use crate::{File, Options};

const FORMAT_VERSION: u32 = 1;
/// A longer log waits in a temporary file.
const MEMORY_BYTES: usize = 1 << 20;

/// Where malformed records go.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct BadRecordsPath {
    path: String,
    /// The reader's options, among which are those of storage.
    storage: Options,
}

impl BadRecordsPath {
    pub fn new(path: String) -> Self {
        Self { path, storage: Options::default() }
    }

    pub fn qualify(&mut self, default_fs: &DefaultFs<'_>) -> Result<()> {
        default_fs.qualify(&self.path).map(|path| self.path = path)
    }

    /// The same place in a form that holds for other processes, reached with the `storage` options.
    pub fn resolved(&self, storage: &Options) -> Result<Self> {
        let (_, path) = Locator::new(&mut storage.clone()).locate(&self.path)?;
        Ok(Self { path: absolute(&path)?, storage: storage.clone() })
    }
}

pub(super) struct BadRecordsFolder {
    store: Arc<dyn Store>,
    path: String,
}

impl BadRecordsFolder {
    pub fn open(place: &BadRecordsPath) -> Result<Self> {
        let (store, path) = Locator::new(&mut place.storage.clone()).locate(&place.path)?;
        Ok(Self { store, path })
    }

    /// Starts the log of one split of `file`.
    pub fn start_log(&self, file: &File) -> Result<BadRecordsLog<'_>> {
        Ok(BadRecordsLog {
            folder: self,
            file: absolute(file.path())?,
            lines: io::BufWriter::new(spooled_tempfile(MEMORY_BYTES)),
            hasher: DefaultHasher::new(),
        })
    }

    fn publish(&self, target: &str, lines: &mut SpooledTempFile) -> io::Result<()> {
        let to = self.store.resolve(target);
        let stage = self.store.clone().stage(&to, true)?;
        let from = join(stage.folder(), "log");
        let mut staged = fs::File::create(&from)?;
        lines.rewind()?;
        let size = io::copy(lines, &mut staged)?;
        staged.sync_all()?;
        stage.commit_file(&Move { from, to, size }, false)
    }

    fn failure(&self, cause: io::Error) -> Error {
        Error::io(format_args!("write malformed records to {}", self.path), cause)
    }
}

pub(super) struct BadRecordsLog<'a> {
    folder: &'a BadRecordsFolder,
    file: String,
    lines: io::BufWriter<SpooledTempFile>,
    hasher: DefaultHasher,
}

#[derive(Serialize)]
struct Line<'a> {
    version: u32,
    path: &'a str,
    offset: u64,
    reason: &'a str,
    record: &'a str,
}

impl BadRecordsLog<'_> {
    pub fn add(&mut self, offset: u64, reason: &str, record: &str) -> Result<()> {
        let line = Line { version: FORMAT_VERSION, path: &self.file, offset, reason, record };
        let line = serde_json::to_string(&line).map_err(Error::internal)?;
        self.hasher.write(line.as_bytes());
        writeln!(self.lines, "{line}").map_err(|cause| self.folder.failure(cause))
    }

    pub fn commit(mut self) -> Result<()> {
        let folder = self.folder;
        let target = join(&folder.path, &format!("{:016x}.json", self.hasher.finish()));
        let exists = || matches!(folder.store.entry(&target), Ok(Some(_)));
        if exists() {
            return Ok(());
        }
        match self.lines.flush().and_then(|()| folder.publish(&target, self.lines.get_mut())) {
            // Another scan of the split may have got there first.
            Err(cause) if !exists() => Err(folder.failure(cause)),
            _ => Ok(()),
        }
    }
}

/// A located path, as a process in another working directory would name it.
fn absolute(path: &str) -> Result<String> {
    if path.contains("://") {
        return Ok(path.to_owned());
    }
    let absolute = std::path::absolute(path);
    let absolute = absolute.map_err(|cause| Error::io(format_args!("find {path}"), cause))?;
    Ok(absolute.to_string_lossy().into_owned())
}
