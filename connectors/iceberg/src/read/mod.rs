//! The rows of a snapshot.

mod deletes;
mod equality;
mod files;
mod mapping;
mod scan;
mod versions;

use std::collections::VecDeque;
use std::fmt::Display;
use std::sync::{Arc, Mutex};

use firesteel_core::Result;
use firesteel_plan::Table;

use self::deletes::Deletes;
pub(crate) use self::mapping::mapping_for_writing;
use self::scan::DataTable;
pub(crate) use self::versions::{Version, history};
use crate::io::FileIo;
use crate::lock;
use crate::manifest::{Entries, Entry, ManifestFile, read_list};
use crate::metadata::{Metadata, Snapshot};
use crate::operations::TableState;
use crate::types::Schema;

/// A table keeps this many snapshots open, with their manifests and the footers of their files.
const OPEN_SNAPSHOTS: usize = 4;

/// The snapshots that were read last, by their ids and those of their schemas.
#[derive(Default)]
pub(crate) struct OpenSnapshots(Mutex<VecDeque<(Key, Arc<dyn Table>)>>);

type Key = (Option<i64>, i32);

/// The files of a snapshot. Manifests of data are read when a scan needs them.
struct SnapshotFiles {
    description: String,
    metadata: Arc<Metadata>,
    io: Arc<FileIo>,
    manifests: Vec<Manifest>,
    deletes: Deletes,
}

struct Manifest {
    file: ManifestFile,
    entries: Arc<Entries>,
}

impl OpenSnapshots {
    /// The rows of `snapshot`, in the columns of `schema`. A new table has no snapshot.
    pub fn open(
        &self,
        state: &TableState,
        snapshot: Option<&Snapshot>,
        schema: &Schema,
        name: &dyn Display,
    ) -> Result<Arc<dyn Table>> {
        let key = (snapshot.map(|snapshot| snapshot.snapshot_id), schema.schema_id);
        if let Some((_, known)) = lock(&self.0).iter().find(|(own, _)| *own == key) {
            return Ok(known.clone());
        }
        let files = Arc::new(SnapshotFiles::read(state, snapshot, name.to_string())?);
        let table: Arc<dyn Table> = match files.deletes.has_equality_deletes() {
            true => Arc::new(equality::without_deleted_rows(&files, schema)?),
            false => Arc::new(DataTable::new(&files, schema.fields.clone())?),
        };
        let mut open = lock(&self.0);
        open.push_front((key, table.clone()));
        open.truncate(OPEN_SNAPSHOTS);
        Ok(table)
    }
}

impl SnapshotFiles {
    fn read(state: &TableState, snapshot: Option<&Snapshot>, description: String) -> Result<Self> {
        let (metadata, io) = (state.metadata.clone(), state.io.clone());
        let mut list = snapshot.map(|it| read_list(it, &io)).transpose()?.unwrap_or_default();
        list.retain(|manifest| manifest.live_files() != Some(0));
        // Lists have the newest manifest first, and rows are best seen in the order of their commits.
        list.reverse();
        let mut known = lock(&io.manifests);
        let all = Vec::from_iter(list.into_iter().map(|file| Manifest {
            entries: known.get(&file.path).cloned().unwrap_or_default(),
            file,
        }));
        *known = all.iter().map(|it| (it.file.path.clone(), it.entries.clone())).collect();
        drop(known);

        let (of_deletes, manifests): (Vec<_>, _) =
            all.into_iter().partition(|it| it.file.has_deletes);
        let files = Self { description, metadata, io, manifests, deletes: Deletes::default() };
        let deletes = files.entries(&Vec::from_iter(&of_deletes))?;
        Ok(Self { deletes: Deletes::new(deletes, &files.metadata)?, ..files })
    }

    /// The entries of some manifests, which are read in parallel.
    fn entries(&self, manifests: &[&Manifest]) -> Result<Vec<Arc<Entry>>> {
        let lists = self.io.session.context.runtime.map(manifests.len(), |at| {
            let Manifest { file, entries } = manifests[at];
            entries.get(file, self.metadata.spec(file.spec_id)?, &self.io)
        })?;
        Ok(lists.concat())
    }
}
