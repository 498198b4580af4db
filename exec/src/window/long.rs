//! Out-of-core, parallel evaluation of one window partition of any length.
//!
//! It is sorted into spillable batches, and cut into chunks that workers compute side by side. A
//! chunk is whole peer groups or a part of one, and is loaded with as many rows around it as its
//! calls look at. For a frame that starts at the first row, the rows before those are one state.

use std::ops::Range;
use std::sync::Mutex;

use arrow::array::UInt32Array;
use firesteel_core::{Column, Flow, Output, Result};
use firesteel_functions::{Kernel, WindowFunction};
use firesteel_plan::{FrameBound, WindowCall};

use super::Calls;
use super::position::Excerpt;
use super::prefix::{Prefix, Prefixes};
use super::results::Results;
use super::sequence::Sequence;
use crate::exchange::{KeyRange, Partitioner};
use crate::keys::run_starts;
use crate::lock;
use crate::memory::{PinnedBatches, SpillBuffer, SpillableBatch};
use crate::sort::{SortColumn, SortKeys, sorted_rows};

/// A call that looks more rows away than this needs its whole partition.
const MAX_REACH: u64 = 1 << 16;

const CHUNK: &str = "a chunk of a window";

/// A sorted partition, whose chunks can each be computed once.
pub(super) struct LongPartition {
    all: Sequence,
    chunks: Vec<Chunk>,
    /// For each call, if it is an aggregate from the first row on.
    prefixes: Vec<Option<Mutex<Prefixes>>>,
}

/// Some rows of the partition to compute.
struct Chunk {
    own: Range<usize>,
    /// Those, and the rows around them that are loaded too.
    around: Range<usize>,
    /// The run of peers that they are from, if they are not whole runs.
    peers: Option<Range<usize>>,
    /// How many runs of peers end before them. They are counted only for `dense_rank`.
    runs_before: usize,
}

impl LongPartition {
    pub fn chunks(&self) -> usize {
        self.chunks.len()
    }
}

impl Calls {
    /// Emits the result of `rows`, which are one partition.
    pub(super) fn emit_long(
        &mut self,
        rows: Vec<SpillableBatch>,
        output: &mut dyn Output,
    ) -> Result<Flow> {
        let Some(reach) = self.reach() else {
            let holder = "for this kind of frame, each partition of a window";
            let mut pinned = PinnedBatches::new(self.runtime.budget(), holder);
            return self.emit_whole(pinned.load(rows)?, output);
        };
        let partition = self.cut(rows, reach)?;
        for chunk in 0..partition.chunks() {
            if self.emit_chunk(&partition, chunk, output)? == Flow::Enough {
                return Ok(Flow::Enough);
            }
        }
        Ok(Flow::More)
    }

    /// How many rows around a chunk the calls look at, unless one needs the whole partition.
    pub(super) fn reach(&self) -> Option<usize> {
        self.computations.iter().try_fold(0, |most, it| Some(reach(&it.call)?.max(most)))
    }

    /// Sorts `rows`, which are one partition, and cuts them into chunks.
    pub(super) fn cut(&self, rows: Vec<SpillableBatch>, reach: usize) -> Result<LongPartition> {
        let ranges = self.sort(rows)?;
        let all = Sequence::new(ranges.iter().flat_map(|(range, _)| range.rows.clone()));
        let (mut chunks, mut start, mut runs_before) = (vec![], 0, 0);
        for (range, runs) in ranges {
            let peers =
                range.is_one_key.then(|| start..start + SpillableBatch::total(&range.rows).0);
            for part in range.into_parts(&self.runtime) {
                let own = start..start + SpillableBatch::total(&part).0;
                let around = own.start.saturating_sub(reach)..(own.end + reach).min(all.len());
                start = own.end;
                chunks.push(Chunk { own, around, peers: peers.clone(), runs_before });
            }
            runs_before += runs;
        }
        let prefixes = self.computations.iter().map(|computation| {
            let needs = chunks.iter().map(|chunk| chunk.prefix(&computation.call, all.len()));
            Some(Mutex::new(Prefixes::new(needs.collect::<Option<_>>()?, &self.runtime)))
        });
        Ok(LongPartition { prefixes: prefixes.collect(), all, chunks })
    }

    pub(super) fn emit_chunk(
        &mut self,
        LongPartition { all, chunks, prefixes }: &LongPartition,
        number: usize,
        output: &mut dyn Output,
    ) -> Result<Flow> {
        let Chunk { own, around, peers, runs_before } = &chunks[number];
        let mut pinned = PinnedBatches::new(self.runtime.budget(), CHUNK);
        let rows = self.group_sorter.describe(pinned.load(all.slice(around.clone()))?)?;
        let first = own.start - around.start;
        let runs_through_first = rows.peer_starts.partition_point(|&it| it as usize <= first);
        let excerpt = Excerpt {
            skipped: around.start as i64,
            skipped_runs: *runs_before as i64 + 1 - runs_through_first as i64,
            size: Some(all.len() as i64),
            peers: peers.clone().map(|peers| peers.start as i64..peers.end as i64),
        };

        let (wanted, mut results) = (first..first + own.len(), vec![]);
        for (computation, prefixes) in self.computations.iter_mut().zip(prefixes) {
            let call = computation.call.call.clone();
            let (Kernel::Aggregate(kernel), Some(prefixes)) = (&call.kernel, prefixes) else {
                results.push(computation.compute(&rows, wanted.clone(), &excerpt, &[], 0)?);
                continue;
            };
            let taken = lock(prefixes).take(number, all, kernel, computation);
            let (prefix, mut values) = taken.map_err(|error| error.at(&call.origin))?;
            results.push(if prefix.is_whole_frame {
                Results::whole(Column::Constant { value: values.remove(0), rows: own.len() })
            } else {
                let folded = (prefix.rows - around.start) as u32;
                computation.compute(&rows, wanted.clone(), &excerpt, &values, folded)?
            });
        }
        self.emit_beside(&rows.batch.slice(first, own.len()), results, output)
    }

    /// The sorted ranges of `rows`, each with its number of runs of peers if a call needs that.
    fn sort(&self, rows: Vec<SpillableBatch>) -> Result<Vec<(KeyRange, usize)>> {
        let Self { order_by, input, runtime, .. } = self;
        let mut kernels = self.computations.iter().map(|it| &it.call.call.kernel);
        let counts_runs = kernels.any(|it| matches!(it, Kernel::Window(WindowFunction::DenseRank)));
        let ranges = Partitioner::by_range(order_by, input, runtime).ranges(rows)?;
        let ranges: Vec<_> =
            ranges.into_iter().map(|range| (Mutex::new(range.rows), range.is_one_key)).collect();
        runtime.map(ranges.len(), |at| {
            let (rows, is_one_key) = (std::mem::take(&mut *lock(&ranges[at].0)), ranges[at].1);
            if is_one_key {
                return Ok((KeyRange { rows, is_one_key }, 1));
            }
            let mut pinned = PinnedBatches::new(runtime.budget(), CHUNK);
            let (batch, mut buffer) = (pinned.load(rows)?, SpillBuffer::new(runtime.budget()));
            let keys = SortKeys::new(order_by, input)?.of(&batch)?;
            let order = sorted_rows(&keys, batch.rows());
            let runs =
                counts_runs.then(|| run_starts(keys.iter().map(SortColumn::key), &order).len());
            let sorted = order.chunks(runtime.options().batch_rows);
            let rows =
                sorted.map(|rows| buffer.store(batch.take(&UInt32Array::from(rows.to_vec()))?));
            Ok((KeyRange { rows: rows.collect::<Result<_>>()?, is_one_key }, runs.unwrap_or(0)))
        })
    }
}

impl Chunk {
    /// The rows that one state stands for, if `call` is an aggregate from the first of `all` rows on.
    fn prefix(&self, WindowCall { call, frame, .. }: &WindowCall, all: usize) -> Option<Prefix> {
        let (Kernel::Aggregate(_), FrameBound::Unbounded) = (&call.kernel, &frame.start) else {
            return None;
        };
        let (rows, is_whole_frame) = match (&frame.end, &self.peers) {
            (FrameBound::Unbounded, _) => (all, true),
            (FrameBound::Peers, Some(peers)) => (peers.end, true),
            (FrameBound::Peers, None) => (self.own.start, false),
            _ => (self.around.start, false),
        };
        Some(Prefix { rows, is_whole_frame })
    }
}

/// How many rows away `call` looks, apart from those that one state or a count can stand for.
fn reach(call: &WindowCall) -> Option<usize> {
    use FrameBound::{Peers, Rows, Unbounded};
    let rows = match (&call.call.kernel, &call.frame.start, &call.frame.end) {
        (Kernel::Window(WindowFunction::NthValue(_)), ..) => return None,
        (Kernel::Window(WindowFunction::Shift(_)), ..) if call.ignore_nulls => return None,
        (Kernel::Window(WindowFunction::Shift(offset)), ..) => offset.unsigned_abs(),
        (Kernel::Window(_), ..) | (_, Unbounded, Unbounded | Peers) => 0,
        (_, Unbounded, Rows(end)) => end.unsigned_abs(),
        (_, Rows(start), Rows(end)) => start.unsigned_abs().max(end.unsigned_abs()),
        _ => return None,
    };
    (rows <= MAX_REACH).then_some(rows as usize)
}
