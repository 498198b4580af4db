use std::sync::Arc;

use arrow::array::ArrayRef;
use firesteel_encoders::{Batch, Column, Result};

use super::compact::array_bytes;
use super::spill::{SpillFile, Spilled};
use super::{Budget, Reservation, batch_bytes, compact};

/// One worker's means to put batches aside: in memory while the budget allows, then on disk.
pub(crate) struct Parking {
    budget: Arc<Budget>,
    file: Option<Arc<SpillFile>>,
    /// The last dictionary of each column, so that a run of batches counts it once.
    dictionaries: Vec<Option<Arc<Dictionary>>>,
}

/// A batch that waits for its turn, or some of its rows.
#[derive(Clone)]
pub(crate) struct Parked {
    pub rows: usize,
    /// About how much memory it takes when loaded.
    pub bytes: usize,
    start: usize,
    place: Arc<Place>,
}

enum Place {
    Memory { batch: Batch, _room: Reservation, _dictionaries: Vec<Arc<Dictionary>> },
    Disk(Spilled),
}

struct Dictionary {
    values: ArrayRef,
    _room: Reservation,
}

impl Parking {
    pub fn new(budget: &Arc<Budget>) -> Self {
        Self { budget: budget.clone(), file: None, dictionaries: vec![] }
    }

    pub fn park(&mut self, batch: Batch) -> Result<Parked> {
        let batch = compact(batch)?;
        let (rows, bytes) = (batch.rows(), batch_bytes(&batch));
        if let Some(_room) = self.budget.try_park(bytes)
            && let Some(_dictionaries) = self.reserve_dictionaries(&batch)
        {
            let place = Arc::new(Place::Memory { batch, _room, _dictionaries });
            return Ok(Parked { rows, bytes, start: 0, place });
        }
        let file = match &self.file {
            Some(file) => file,
            None => self.file.insert(SpillFile::create()?),
        };
        let spilled = file.write(&batch)?;
        Ok(Parked { rows, bytes: spilled.bytes(), start: 0, place: Arc::new(Place::Disk(spilled)) })
    }

    fn reserve_dictionaries(&mut self, batch: &Batch) -> Option<Vec<Arc<Dictionary>>> {
        self.dictionaries.resize(batch.columns().len(), None);
        let mut held = vec![];
        for (column, last) in batch.columns().iter().zip(&mut self.dictionaries) {
            let Column::Dictionary { values, .. } = column else { continue };
            if !last.as_ref().is_some_and(|last| Arc::ptr_eq(&last.values, values)) {
                let _room = self.budget.try_park(array_bytes(values))?;
                *last = Some(Arc::new(Dictionary { values: values.clone(), _room }));
            }
            held.extend(last.clone());
        }
        Some(held)
    }
}

impl Parked {
    pub fn load(&self) -> Result<Batch> {
        let whole = match &*self.place {
            Place::Memory { batch, .. } => batch.clone(),
            Place::Disk(spilled) => spilled.read()?,
        };
        Ok(if whole.rows() == self.rows { whole } else { whole.slice(self.start, self.rows) })
    }

    pub fn slice(&self, start: usize, rows: usize) -> Self {
        let bytes = (self.bytes as u128 * rows as u128 / self.rows.max(1) as u128) as usize;
        Self { rows, bytes, start: self.start + start, place: self.place.clone() }
    }

    /// The rows and the bytes of all of `parked`.
    pub fn total(parked: &[Self]) -> (usize, usize) {
        parked.iter().fold((0, 0), |(rows, bytes), one| (rows + one.rows, bytes + one.bytes))
    }
}
