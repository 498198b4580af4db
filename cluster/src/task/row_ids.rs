//! Ids in a last column, by which the copies of a broadcast row are brought together again.

use std::collections::{BTreeMap, HashMap};

use arrow::array::{AsArray, BooleanArray, Int64Array};
use firesteel_core::{Batch, Column, Error, Result};

/// An id is its task's number, and then this many bits of its position there.
const POSITION_BITS: u32 = 40;
/// Runs of ids that differ in only this many bits have one owner, so that batches stay large.
const RUN_BITS: u32 = 10;

pub(super) fn first_id(task: usize) -> u64 {
    (task as u64) << POSITION_BITS
}

/// Adds a column that counts up from `first`.
pub(super) fn with_ids(batch: Batch, first: u64) -> Batch {
    let (rows, mut columns) = (batch.rows(), batch.into_columns());
    columns.push(Column::flat(Int64Array::from_iter_values((first as i64..).take(rows))));
    Batch::new(columns, rows)
}

/// Gives `take` the rows for each of so many `tasks`. Rows with no id stay with the task `own`.
pub(super) fn by_owner(
    batch: &Batch,
    own: usize,
    tasks: usize,
    mut take: impl FnMut(usize, &Batch) -> Result<()>,
) -> Result<()> {
    let owner = |id: i64| ((id >> RUN_BITS) + (id >> POSITION_BITS)) as usize % tasks;
    let ids = ids(batch)?;
    if ids.iter().all(|id| id.is_none()) {
        return take(own, batch);
    }
    let mut rows = BTreeMap::<usize, Vec<u32>>::new();
    for (row, id) in (0..).zip(&ids) {
        rows.entry(id.map_or(own, owner)).or_default().push(row);
    }
    rows.into_iter().try_for_each(|(task, rows)| take(task, &batch.take(&rows.into())?))
}

/// How many copies of each row have arrived.
#[derive(Default)]
pub(super) struct Copies(HashMap<i64, usize>);

impl Copies {
    /// Keeps the rows with no id, and the `needed`th copy of each other one. Drops the ids.
    pub fn keep(&mut self, batch: Batch, needed: usize) -> Result<Batch> {
        let mut is_needed = |id| {
            let copies = self.0.entry(id).or_default();
            *copies += 1;
            *copies == needed
        };
        let kept = Vec::from_iter(ids(&batch)?.iter().map(|id| id.is_none_or(&mut is_needed)));
        let others = Vec::from_iter(0..batch.columns().len() - 1);
        batch.project(&others).filter(&BooleanArray::from(kept))
    }
}

fn ids(batch: &Batch) -> Result<Int64Array> {
    let last = batch.columns().last().map(Column::flatten).transpose()?;
    let ids = last.and_then(|ids| ids.as_primitive_opt().cloned());
    ids.ok_or_else(|| Error::internal("rows have lost their ids"))
}
