//! Which delete files apply to a data file, and the positions that they delete.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use arrow::array::AsArray;
use arrow::datatypes::Int64Type;
use firesteel_core::{Batch, DataType, Result, Schema};
use firesteel_formats::File;
use firesteel_formats::table_format::{RoaringTreemap, fold_batches, get_or_try};

use crate::corrupt;
use crate::io::FileIo;
use crate::manifest::{Content, Entry};
use crate::metadata::Metadata;
use crate::partition::Partition;

/// The field id of `file_path` in a file of position deletes.
const FILE_PATH_ID: i32 = 2_147_483_546;
const VECTOR_MAGIC: [u8; 4] = [0xd1, 0xd3, 0x39, 0x64];

/// The delete files of a snapshot.
#[derive(Default)]
pub(super) struct Deletes {
    /// Deletion vectors, and the files of position deletes that concern one data file, by its path.
    by_file: HashMap<String, Vec<Arc<Entry>>>,
    /// The other files of position deletes.
    by_partition: HashMap<Partition, Vec<Arc<Entry>>>,
    pub equality: BTreeMap<EqualityKey, Vec<Arc<Entry>>>,
    /// A number for each partition that has equality deletes.
    partitions: HashMap<Partition, i64>,
}

/// What the files of equality deletes share that one join can apply.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct EqualityKey {
    pub field_ids: Vec<i32>,
    /// Whether they apply to all partitions.
    pub is_global: bool,
}

impl Deletes {
    pub fn new(entries: Vec<Arc<Entry>>, metadata: &Metadata) -> Result<Self> {
        let mut deletes = Self::default();
        for entry in entries {
            let files = match (&entry.content, only_data_file(&entry)) {
                (Content::EqualityDeletes(ids), _) => {
                    let next = deletes.partitions.len() as i64;
                    deletes.partitions.entry(entry.partition.clone()).or_insert(next);
                    let is_global = metadata.spec(entry.partition.spec_id)?.is_unpartitioned();
                    let key = EqualityKey { field_ids: ids.clone(), is_global };
                    deletes.equality.entry(key).or_default()
                }
                (_, Some(path)) => deletes.by_file.entry(path.to_owned()).or_default(),
                (Content::PositionDeletes, None) => {
                    deletes.by_partition.entry(entry.partition.clone()).or_default()
                }
                _ => return Err(corrupt("a deletion vector names no data file")),
            };
            files.push(entry);
        }
        Ok(deletes)
    }

    pub fn has_equality_deletes(&self) -> bool {
        !self.equality.is_empty()
    }

    pub fn partition_number(&self, partition: &Partition) -> i64 {
        self.partitions.get(partition).copied().unwrap_or(-1)
    }

    /// The positions that are deleted from the file of `data`, if any are.
    pub fn positions(&self, data: &Entry, io: &FileIo) -> Result<Option<Arc<RoaringTreemap>>> {
        let files = [self.by_file.get(&data.path), self.by_partition.get(&data.partition)];
        let applies = |delete: &&Arc<Entry>| {
            data.content == Content::Data && data.sequence_number <= delete.sequence_number
        };
        let mut files = Vec::from_iter(files.into_iter().flatten().flatten().filter(applies));
        // A deletion vector has all the positions of the files before it.
        if files.iter().any(|file| file.content != Content::PositionDeletes) {
            files.retain(|file| file.content != Content::PositionDeletes);
        }
        let mut all = None::<Arc<RoaringTreemap>>;
        for file in files {
            let read = || read_positions(file, io).map_err(|error| error.within(&file.path));
            let Some(own) = get_or_try(&file.positions, read)?.get(&data.path) else { continue };
            match &mut all {
                Some(all) => *Arc::make_mut(all) |= &**own,
                None => all = Some(own.clone()),
            }
        }
        // Rows are counted by subtraction, so a position past the end must not stay.
        if let Some(all) = all.as_mut().filter(|all| all.max() >= Some(data.rows)) {
            *all = Arc::new(all.iter().take_while(|row| *row < data.rows).collect());
        }
        Ok(all)
    }
}

fn only_data_file(delete: &Entry) -> Option<&str> {
    let [lower, upper] =
        [&delete.metrics.lower, &delete.metrics.upper].map(|it| it.bytes(FILE_PATH_ID));
    let bounded = || str::from_utf8(lower.filter(|_| lower == upper)?).ok();
    delete.referenced_file.as_deref().or_else(bounded)
}

/// The positions that `delete` has for each data file.
fn read_positions(delete: &Entry, io: &FileIo) -> Result<HashMap<String, Arc<RoaringTreemap>>> {
    let (file, mut all) = (delete.file(io)?, HashMap::<_, RoaringTreemap>::new());
    if let Content::DeletionVector { offset, length } = delete.content {
        let path = only_data_file(delete).unwrap_or_default().to_owned();
        all.insert(path, read_vector(&file, offset, length)?);
    } else {
        let schema = Schema::new([("file_path", DataType::String), ("pos", DataType::Int64)]);
        let parts = fold_batches(vec![file], &schema, &io.session.now(), add_positions)?;
        for (path, positions) in parts.into_iter().flatten() {
            *all.entry(path).or_default() |= positions;
        }
    }
    Ok(all.into_iter().map(|(path, positions)| (path, Arc::new(positions))).collect())
}

/// The rows are sorted by path, so each run of one path gets a bitmap.
fn add_positions(runs: &mut Vec<(String, RoaringTreemap)>, batch: Batch) -> Result<()> {
    let (paths, positions) = (batch.columns()[0].flatten()?, batch.columns()[1].flatten()?);
    for row in paths.as_string_view().iter().zip(positions.as_primitive::<Int64Type>()) {
        let (Some(path), Some(position @ 0..)) = row else {
            return Err(corrupt("a position delete has no path or no position"));
        };
        match runs.last_mut().filter(|(last, _)| last == path) {
            Some((_, run)) => _ = run.insert(position as u64),
            None => runs.push((path.to_owned(), RoaringTreemap::from([position as u64]))),
        }
    }
    Ok(())
}

/// A `deletion-vector-v1` blob: a length, a magic number, a Roaring bitmap and a checksum.
fn read_vector(file: &File, offset: u64, length: u64) -> Result<RoaringTreemap> {
    let mut blob = vec![0; length.min(file.size()) as usize];
    file.open()?.read_at(offset, &mut blob)?;
    let checked = blob.get(size_of::<u32>()..).and_then(<[u8]>::split_last_chunk);
    let checked = checked.filter(|(body, sum)| crc32fast::hash(body) == u32::from_be_bytes(**sum));
    let bitmap = checked.and_then(|(body, _)| body.strip_prefix(&VECTOR_MAGIC));
    let bitmap = bitmap.ok_or_else(|| corrupt("a deletion vector has the wrong checksum"))?;
    RoaringTreemap::deserialize_from(bitmap).map_err(corrupt)
}
