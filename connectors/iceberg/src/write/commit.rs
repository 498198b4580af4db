//! Commits an append by optimistic concurrency. One that loses is tried again on the winner's table.
//!
//! Files are deleted only once the table has been seen not to have them.

use std::sync::Arc;
use std::time::Duration;

use firesteel_catalog::transactional::Write;
use firesteel_core::{Error, ErrorKind, Result};
use firesteel_exec::check_cancelled;
use uuid::Uuid;

use super::appends_to_existing;
use super::data::DataWrite;
use super::snapshot::write_snapshot;
use crate::manifest::NewFile;
use crate::metadata::Snapshot;
use crate::operations::{Commit, TableState};
use crate::table::IcebergTable;

/// Each attempt that loses means that another writer has committed.
const MOST_ATTEMPTS: u32 = 1000;
/// A catalog may report a conflict while its table stays the same, but not more often than this.
const MOST_IDLE_ATTEMPTS: u32 = 5;
const LONGEST_PAUSE_MILLIS: u64 = 512;

/// Data files that are written, but not yet in the table.
pub(super) struct Append<'a> {
    pub table: &'a IcebergTable,
    pub write: &'a Write,
    pub data: &'a DataWrite<'a>,
    pub files: Vec<NewFile>,
}

impl Append<'_> {
    pub fn commit(&self) -> Result<()> {
        let (operations, id) = (&self.table.operations, (random() >> 1) as i64);
        let has_landed = |it: &Option<Arc<TableState>>| {
            it.as_ref().is_some_and(|state| state.metadata.snapshot(id).is_some())
        };
        let (mut latest, mut attempts, mut idle_attempts) = (operations.current(), 0, 0);
        let outcome = loop {
            let mut written = Vec::new();
            let prepared = latest.and_then(|latest| self.prepare(id, latest, &mut written));
            let (base, snapshot) = match prepared {
                Ok(Some(prepared)) => prepared,
                nothing => {
                    self.delete(&written);
                    break nothing.map(drop);
                }
            };
            let rejection = match operations.commit(&base, snapshot.as_ref()) {
                Ok(Commit::Done) => return Ok(()),
                Ok(Commit::Rejected(error)) => error,
                Err(_) if operations.current().is_ok_and(|it| has_landed(&it)) => return Ok(()),
                Err(error) => return Err(error.within("a commit that may or may not have landed")),
            };
            attempts += 1;
            let longest = LONGEST_PAUSE_MILLIS.min(1 << attempts.min(u32::BITS));
            std::thread::sleep(Duration::from_millis(random() % longest));
            // A proxy may have sent the commit twice, so that its own first copy made it fail.
            let now = operations.current()?;
            if has_landed(&now) {
                return Ok(());
            }
            self.delete(&written);
            let is_idle =
                now.as_ref().and_then(|it| it.source.path.as_ref()) == base.source.path.as_ref();
            idle_attempts = if is_idle { idle_attempts + 1 } else { 0 };
            let is_hopeless = is_idle && rejection.kind() != ErrorKind::Conflict;
            if is_hopeless || idle_attempts == MOST_IDLE_ATTEMPTS || attempts == MOST_ATTEMPTS {
                break Err(rejection);
            }
            latest = check_cancelled().map(|()| now);
        };
        self.delete(&Vec::from_iter(self.files.iter().map(|file| file.path.clone())));
        outcome
    }

    /// The base and the snapshot of an attempt on the table's `latest` state, unless there is nothing
    /// to commit.
    fn prepare(
        &self,
        id: i64,
        latest: Option<Arc<TableState>>,
        written: &mut Vec<String>,
    ) -> Result<Option<(Arc<TableState>, Option<Snapshot>)>> {
        let planned = self.data.state;
        let is_staged = planned.source.path.is_none();
        let base = match latest {
            None if is_staged => planned.clone(),
            Some(_) if !appends_to_existing(self.table, self.write)? || self.files.is_empty() => {
                return Ok(None);
            }
            Some(latest) if self.fits(&latest, is_staged)? => latest,
            _ => {
                let message = format_args!("another writer has dropped or replaced {}", self.table);
                return Err(Error::new(ErrorKind::Conflict, message));
            }
        };
        let write = || write_snapshot(id, &self.files, self.data, &base, written);
        let snapshot = (!self.files.is_empty()).then(write).transpose()?;
        Ok(Some((base, snapshot)))
    }

    /// Whether the files suit `latest`. If they were for a new table, another writer's must be alike.
    fn fits(&self, latest: &TableState, is_staged: bool) -> Result<bool> {
        self.table.operations.check_writable(latest)?;
        let (DataWrite { state, schema, spec, .. }, metadata) = (self.data, &latest.metadata);
        let is_same = match is_staged {
            true => metadata.schema(None)?.fields == schema.fields,
            false => metadata.table_uuid == state.metadata.table_uuid,
        };
        Ok(is_same && metadata.spec(spec.spec_id).is_ok_and(|own| own == *spec))
    }

    /// A file that stays does no harm.
    fn delete(&self, paths: &[String]) {
        _ = self.data.state.io.storage.delete(paths);
    }
}

fn random() -> u64 {
    let (high, low) = Uuid::new_v4().as_u64_pair();
    high ^ low
}
