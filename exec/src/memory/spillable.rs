use std::sync::Arc;

use arrow::array::{ArrayRef, UInt32Array};
use firesteel_core::{Batch, Column, Result, array_bytes};

use super::budget::Count;
use super::spill::{Spilled, Spiller};
use super::{Budget, Reservation, batch_bytes, compact};
use crate::Runtime;
use crate::keys::DistinctDictionary;
use crate::observe::{Meter, spill_began};

/// One worker's store of batches: in memory while the budget allows, and then on disk.
///
/// All its batches must have the same types.
pub struct SpillBuffer {
    budget: Arc<Budget>,
    count: Count,
    spiller: Option<Spiller>,
    /// The last dictionary of each column, so that a run of batches counts it once.
    dictionaries: Vec<Option<Arc<Dictionary>>>,
}

/// A batch in memory or on disk, or a slice of one. It is freed with the last clone.
#[derive(Clone)]
pub struct SpillableBatch {
    pub(crate) rows: usize,
    /// About how much memory it takes when loaded.
    pub(crate) bytes: usize,
    start: usize,
    place: Arc<Place>,
}

enum Place {
    /// Boxed, as a large exchange has a great many of the other kind.
    Memory(Box<Resident<Batch>>),
    Disk(Spilled),
}

/// Rows in memory, and the room that they take in the budget.
pub(crate) struct Resident<T> {
    pub rows: T,
    _room: Option<Room>,
}

/// Room in the budget for some rows and for the dictionaries that they refer to.
pub(crate) struct Room {
    _rows: Reservation,
    _dictionaries: Vec<Arc<Dictionary>>,
}

impl Room {
    pub fn holding<T>(self, rows: T) -> Resident<T> {
        Resident { rows, _room: Some(self) }
    }
}

struct Dictionary {
    values: ArrayRef,
    _room: Reservation,
}

impl SpillBuffer {
    /// For the rows of a table, which outlive the query that makes them.
    pub(crate) fn for_table(runtime: &Runtime) -> Self {
        Self::counting(Count::TableBytes, runtime.budget())
    }

    /// For rows that a query is about to read.
    pub fn for_query(runtime: &Runtime) -> Self {
        Self::new(runtime.budget())
    }

    pub(crate) fn new(budget: &Arc<Budget>) -> Self {
        Self::counting(Count::QueryBytes, budget)
    }

    fn counting(count: Count, budget: &Arc<Budget>) -> Self {
        Self { budget: budget.clone(), count, spiller: None, dictionaries: vec![] }
    }

    /// Stores a batch, and spills it if the budget has no room.
    pub fn store(&mut self, batch: Batch) -> Result<SpillableBatch> {
        let mut batch = compact(batch)?;
        let (rows, bytes) = (batch.rows(), batch_bytes(&batch));
        let coded = batch.columns().iter().enumerate().filter_map(|(at, column)| match column {
            Column::Dictionary { values, .. } => Some((at, values)),
            _ => None,
        });
        if let Some(room) = self.reserve(bytes, coded) {
            // This may be a slice, which must not pin the rows of others that went to disk.
            if self.spiller.is_some() {
                batch = batch.take(&UInt32Array::from_iter_values(0..rows as u32))?;
            }
            return Ok(SpillableBatch::whole(
                rows,
                bytes,
                Place::Memory(room.holding(batch).into()),
            ));
        }
        let spiller = match &mut self.spiller {
            Some(spiller) => spiller,
            None => {
                spill_began(self.budget.used());
                self.spiller.insert(Spiller::new(&batch, &self.budget.spare_files)?)
            }
        };
        let spilled = spiller.write(&batch)?;
        Meter::current().add_spilled(spilled.bytes());
        Ok(SpillableBatch::whole(rows, spilled.bytes(), Place::Disk(spilled)))
    }

    /// Counts `bytes` and `dictionaries`, each of which follows the position of its column.
    pub(crate) fn reserve<'a>(
        &mut self,
        bytes: usize,
        dictionaries: impl IntoIterator<Item = (usize, &'a ArrayRef)>,
    ) -> Option<Room> {
        let room = self.budget.try_reserve(self.count, bytes)?;
        let mut counted = vec![];
        for (at, values) in dictionaries {
            self.dictionaries.resize(self.dictionaries.len().max(at + 1), None);
            let last = &mut self.dictionaries[at];
            if !last.as_ref().is_some_and(|last| Arc::ptr_eq(&last.values, values)) {
                let bytes = array_bytes(values) + DistinctDictionary::digest_bytes(values);
                let _room = self.budget.try_reserve(self.count, bytes)?;
                *last = Some(Arc::new(Dictionary { values: values.clone(), _room }));
            }
            counted.extend(last.clone());
        }
        Some(Room { _rows: room, _dictionaries: counted })
    }
}

impl Drop for Dictionary {
    /// If this is the last use of a cached table's values, their hashes go with them.
    fn drop(&mut self) {
        if Arc::strong_count(&self.values) == 1 {
            DistinctDictionary::forget(&self.values);
        }
    }
}

impl Drop for SpillBuffer {
    fn drop(&mut self) {
        if let Some(spiller) = self.spiller.take() {
            spiller.retire(&self.budget.spare_files);
        }
    }
}

impl SpillableBatch {
    /// A batch that stays in memory and counts against no budget, as it is the user's own.
    pub(crate) fn uncounted(batch: Batch) -> Self {
        let rows = batch.rows();
        let resident = Resident { rows: batch, _room: None };
        Self::whole(rows, 0, Place::Memory(resident.into()))
    }

    fn whole(rows: usize, bytes: usize, place: Place) -> Self {
        Self { rows, bytes, start: 0, place: Arc::new(place) }
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    pub(crate) fn width(&self) -> usize {
        match &*self.place {
            Place::Memory(resident) => resident.rows.columns().len(),
            Place::Disk(spilled) => spilled.width(),
        }
    }

    /// Whether loading it reads nothing from disk.
    pub fn is_in_memory(&self) -> bool {
        !matches!(*self.place, Place::Disk(_))
    }

    /// The rows.
    pub fn load(&self) -> Result<Batch> {
        Ok(self.own_rows(match &*self.place {
            Place::Memory(resident) => resident.rows.clone(),
            Place::Disk(spilled) => spilled.read(None)?,
        }))
    }

    /// Just the columns at `positions`.
    pub fn load_columns(&self, positions: &[usize]) -> Result<Batch> {
        Ok(self.own_rows(match &*self.place {
            Place::Memory(resident) => resident.rows.project(positions),
            Place::Disk(spilled) => spilled.read(Some(positions))?,
        }))
    }

    fn own_rows(&self, whole: Batch) -> Batch {
        if whole.rows() == self.rows { whole } else { whole.slice(self.start, self.rows) }
    }

    pub(crate) fn slice(&self, start: usize, rows: usize) -> Self {
        let bytes = (self.bytes as u128 * rows as u128 / self.rows.max(1) as u128) as usize;
        Self { rows, bytes, start: self.start + start, place: self.place.clone() }
    }

    /// The rows and the bytes of all of `buffered`.
    pub(crate) fn total(buffered: &[Self]) -> (usize, usize) {
        buffered.iter().fold((0, 0), |(rows, bytes), one| (rows + one.rows, bytes + one.bytes))
    }
}
