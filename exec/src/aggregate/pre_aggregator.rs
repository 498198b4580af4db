//! Adaptive pre-aggregation: a thread-local hash table that is bypassed while it reduces too few
//! rows.

use firesteel_core::{Batch, Column, Result};
use firesteel_functions::Groups;

use super::Aggregation;
use super::groups::GroupTable;
use super::states::{Evaluated, States};
use crate::Runtime;
use crate::keys::{Grid, number_runs};
use crate::memory::Reservation;

/// One worker's hash table, and the policy for flushing or bypassing it.
pub(super) struct PreAggregator {
    table: GroupTable,
    /// A perfect hash that replaces the table once the keys are known to be dense.
    grid: Option<Grid>,
    /// How many rows the table must have had before the next look for a grid.
    rows_before_grid: usize,
    states: States,
    states_are_lists: bool,
    ids: Vec<u32>,
    rows_in_table: usize,
    /// How many of those had another key than the row before.
    runs_in_table: usize,
    /// How many were of a group from an earlier batch. Repeats within one say nothing of the rest.
    distant_repeats: usize,
    has_runs: bool,
    trial_groups: usize,
    rows_to_skip: usize,
    room: Reservation,
    most_bytes: usize,
}

/// A table with this many groups has outgrown the CPU cache, so its reduction rate is checked.
const FIRST_TRIAL_GROUPS: usize = 1 << 17;

/// A table is worth having for up to about this many groups, even if they come in no order.
const MANY_GROUPS: usize = 1 << 21;

/// A table with fewer groups than this is always worth having.
const FEW_GROUPS: usize = 1 << 11;

/// With runs of equal keys this long, folding runs may be enough, so the table is checked at once.
const LONG_RUN: usize = 3;

/// After a trial in which few keys repeated, this many times as many rows bypass the table.
const SKIPPED_PER_TRIED: usize = 32;

/// With this many rows for each group, uniformly distributed keys have usually all been seen.
const GRID_ROWS: usize = 14;

/// Fewer rows than this are not worth a grid.
const FIRST_GRID_ROWS: usize = 1 << 14;

/// States that keep every row are put in order of group while they are still in cache: once they
/// have this many bytes, and so many rows for each group that the groups' upkeep is small.
const LIST_BYTES: usize = 4 << 20;
const LIST_ROWS: usize = 64;

impl PreAggregator {
    /// One of so many `tables` that a worker has.
    pub fn new(aggregation: Aggregation<'_>, tables: usize, runtime: &Runtime) -> Result<Self> {
        let states = States::new(aggregation)?;
        Ok(Self {
            table: GroupTable::new(&aggregation.key_types()),
            states_are_lists: states.has_lists(),
            states,
            grid: None,
            rows_before_grid: FIRST_GRID_ROWS,
            ids: vec![],
            rows_in_table: 0,
            runs_in_table: 0,
            distant_repeats: 0,
            has_runs: false,
            trial_groups: FIRST_TRIAL_GROUPS,
            rows_to_skip: 0,
            room: runtime.budget().reservation(),
            // A table needs several times its size as it grows.
            most_bytes: runtime.budget().worker_share() / 4 / tables,
        })
    }

    /// How many rows the next batch may have, given the size of its keys and arguments.
    pub fn rows_at_once(&self) -> usize {
        self.states.rows_at_once()
    }

    /// Takes a batch, and returns any partial states that were flushed. It declines one whose keys or
    /// arguments would be far too large, and then wants fewer rows at once.
    pub fn fold(&mut self, batch: &Batch) -> Result<Option<Vec<Batch>>> {
        let Some(rows) = self.states.evaluate_if_small(batch)? else { return Ok(None) };
        if self.rows_to_skip > 0 {
            self.rows_to_skip = self.rows_to_skip.saturating_sub(batch.rows());
            return Ok(Some(vec![self.fold_runs(&rows)?]));
        }

        let (known, has_keys) = (self.table.groups(), !rows.keys.columns().is_empty());
        let mut states = self.number(&rows.keys)?;
        let groups = self.table.groups();
        self.states.update(Groups { ids: &self.ids, count: groups }, &rows)?;
        self.rows_in_table += batch.rows();

        let state_bytes = self.states.bytes();
        let bytes = self.table.bytes() + state_bytes;
        self.room.set(bytes);
        let is_full = bytes > self.most_bytes;
        if has_keys {
            self.count_repeats(known);
            self.judge(is_full);
        }
        let has_long_lists = self.states_are_lists
            && state_bytes >= LIST_BYTES.max(size_of::<u64>() * self.rows_in_table)
            && self.rows_in_table >= LIST_ROWS * groups;
        if is_full || has_long_lists || self.rows_to_skip > 0 {
            states.extend(self.flush()?);
        } else if has_keys && !self.states_are_lists {
            self.look_for_grid()?;
        }
        Ok(Some(states))
    }

    /// Fills `ids` with the group of each row, and returns any states that were flushed to make
    /// room.
    fn number(&mut self, keys: &Batch) -> Result<Vec<Batch>> {
        let mut states = vec![];
        if keys.columns().is_empty() {
            self.ids.resize(keys.rows(), 0);
            return Ok(states);
        } else if let Some(grid) = &self.grid {
            if grid.number(keys, &mut self.ids)? {
                return Ok(states);
            }
            // Keys that fell outside one grid would probably fall outside the next, so none is
            // tried again.
            (states, self.rows_before_grid) = (self.flush()?, usize::MAX);
        }
        self.table.assign(keys, &mut self.ids)?;
        Ok(states)
    }

    fn look_for_grid(&mut self) -> Result<()> {
        let enough_rows = self.rows_before_grid.max(GRID_ROWS * self.table.groups());
        if self.grid.is_none() && self.rows_in_table >= enough_rows {
            self.rows_before_grid = 2 * self.rows_in_table;
            if let Some((grid, numbers)) = self.table.move_to_grid()? {
                self.states.renumber(&numbers)?;
                self.grid = Some(grid);
            }
        }
        Ok(())
    }

    /// Notes how the latest rows repeat each other, and the groups that were `known` before them.
    fn count_repeats(&mut self, known: usize) {
        self.runs_in_table += count_runs(&self.ids);
        // Once keys have come back often, the exact number no longer matters.
        self.distant_repeats += match self.table.groups() < self.rows_in_table / 64 {
            true => self.ids.len(),
            false => self.ids.iter().map(|&id| u32::from(id < known as u32)).sum::<u32>() as usize,
        };
    }

    /// Decides to bypass the table for a while, if its trial is over and few keys repeated.
    fn judge(&mut self, is_full: bool) {
        let (groups, runs, rows) = (self.table.groups(), self.runs_in_table, self.rows_in_table);
        let is_large = is_full || groups >= self.trial_groups;
        let has_long_runs = groups >= FEW_GROUPS && runs * LONG_RUN <= rows;
        // By the birthday bound, `n` draws from many groups have about `n * n / 2 / groups`
        // repeats.
        let repeats = self.distant_repeats;
        let is_promising = !is_full && !has_long_runs && repeats * 2 * MANY_GROUPS / rows > groups;
        let repeats_are_near = is_large && repeats < rows / 8 && groups > runs / 2;
        let reduces_little = groups > runs / 8 * 7 && (is_large || has_long_runs);
        if (reduces_little || repeats_are_near) && !is_promising {
            self.rows_to_skip = SKIPPED_PER_TRIED * rows;
            self.has_runs = runs < rows / 4 * 3;
            self.trial_groups = self.trial_groups.saturating_mul(if is_large { 4 } else { 1 });
        }
    }

    /// Makes states without the table: one for each run of equal keys, or simply one for each row.
    fn fold_runs(&mut self, rows: &Evaluated<'_>) -> Result<Batch> {
        let (keys, states) = if self.has_runs {
            let starts = number_runs(&rows.keys, &mut self.ids)?;
            let count = starts.len();
            self.states.update(Groups { ids: &self.ids, count }, rows)?;
            let states = self.states.take(count)?.into_iter().map(Column::Flat).collect();
            (rows.keys.take(&starts.into())?, states)
        } else {
            (rows.keys.clone(), self.states.of_each_row(rows)?)
        };
        Ok(Batch::new([keys.columns(), &states].concat(), keys.rows()))
    }

    pub fn flush(&mut self) -> Result<Vec<Batch>> {
        (self.runs_in_table, self.distant_repeats, self.grid) = (0, 0, None);
        if std::mem::take(&mut self.rows_in_table) == 0 {
            return Ok(vec![]);
        }
        // The table's memory is freed too, since the budget may be the reason for the flush.
        self.table.take_rows(0, |groups| self.states.take(groups))
    }
}

/// How many runs of equal `ids` there are. If the first rows show none, it looks no further.
fn count_runs(ids: &[u32]) -> usize {
    const GLANCE: usize = 32;
    let runs =
        |ids: &[u32]| 1 + ids.iter().zip(&ids[1..]).map(|(a, b)| u32::from(a != b)).sum::<u32>();
    let first = &ids[..ids.len().min(GLANCE)];
    match runs(first) as usize > GLANCE * 7 / 8 {
        true => ids.len(),
        false => runs(ids) as usize,
    }
}
