//! Pruning under a limit without an order: only some groups of the first rows are kept.

use std::sync::OnceLock;

use fearless_simd::dispatch;
use firesteel_core::simd::level;
use firesteel_core::{Batch, Flow, Result};
use firesteel_plan::Expr;
use firesteel_text::scan::Positions;

use super::KeyHasher;
use crate::aggregate::Aggregation;
use crate::keys::KeyColumn;
use crate::{Runtime, Sink, Writer, batch_bytes, compact, concat};

/// The sink that passes on the rows of at least so many groups, or all rows.
pub(super) struct AnyGroups<'a> {
    groups: usize,
    sample_rows: usize,
    aggregation: Aggregation<'a>,
    sink: &'a dyn Sink,
    /// Decided once, before any row has passed. It is `None` if all rows do.
    choice: OnceLock<Result<Option<Choice<'a>>>>,
}

/// The rows in which `keys`, which are some of the aggregate's, have one of a few hashes.
struct Choice<'a> {
    keys: &'a [Expr],
    sorted: Vec<u32>,
    /// Rules out most other hashes by their low bits.
    has_low_bits: Box<[bool; 1 << u16::BITS]>,
}

/// Unless the first rows have this many times as many keys as are wanted, few rows would be dropped.
const SURPLUS: usize = 4;

/// Large rows wait only until they have this many bytes.
const SAMPLE_BYTES: usize = 1 << 20;

impl<'a> AnyGroups<'a> {
    pub fn new(
        groups: usize,
        aggregation: Aggregation<'a>,
        sink: &'a dyn Sink,
        runtime: &Runtime,
    ) -> Self {
        let sample_rows = runtime.options().batch_rows;
        Self { groups, sample_rows, aggregation, sink, choice: OnceLock::new() }
    }

    /// Different hashes are of different groups, so enough hashes are enough groups. One number is
    /// quickest to hash, so those are tried first.
    fn choose(&self, batch: &Batch) -> Result<Option<Choice<'a>>> {
        let Aggregation { keys: all, calls, .. } = self.aggregation;
        let is_number = |key: &&[Expr]| KeyColumn::width(&key[0].data_type().to_arrow()).is_some();
        let surplus = if calls.is_empty() { 1 } else { SURPLUS };
        for keys in all.chunks(1).filter(is_number).chain([all]) {
            let mut hashes =
                KeyHasher::new(Aggregation { keys, ..self.aggregation })?.hash(batch)?;
            hashes.sort_unstable();
            hashes.dedup();
            if hashes.len() / surplus >= self.groups {
                hashes.truncate(self.groups);
                return Ok(Some(Choice::new(keys, hashes)));
            }
        }
        Ok(None)
    }
}

impl Sink for AnyGroups<'_> {
    fn writer(&self) -> Box<dyn Writer + '_> {
        Box::new(Choosing {
            sink: self,
            writer: self.sink.writer(),
            hasher: None,
            waiting: vec![],
            rows: 0,
            bytes: 0,
        })
    }

    /// Without aggregates, a group is complete with its first row.
    fn is_satisfied(&self) -> bool {
        self.aggregation.calls.is_empty() && matches!(self.choice.get(), Some(Ok(Some(_))))
    }
}

struct Choosing<'a, 'b> {
    sink: &'b AnyGroups<'a>,
    writer: Box<dyn Writer + 'b>,
    hasher: Option<KeyHasher>,
    /// The first rows wait until they are enough to choose by.
    waiting: Vec<Batch>,
    rows: usize,
    bytes: usize,
}

impl Choosing<'_, '_> {
    /// Passes on the chosen ones of the waiting rows, and chooses by those if nobody has.
    fn flush(&mut self, partition: usize) -> Result<Flow> {
        if self.waiting.is_empty() {
            return Ok(Flow::More);
        }
        let batch = concat(&std::mem::take(&mut self.waiting))?;
        let choice = self.sink.choice.get_or_init(|| self.sink.choose(&batch));
        let Some(choice) = choice.as_ref().map_err(Clone::clone)? else {
            return self.writer.write(partition, batch);
        };
        let aggregation = Aggregation { keys: choice.keys, ..self.sink.aggregation };
        let rows = choice.rows(&KeyHasher::in_slot(&mut self.hasher, aggregation)?.hash(&batch)?);
        if !rows.is_empty() {
            let _: Flow = self.writer.write(partition, batch.take(&rows.into())?)?;
        }
        Ok(if self.sink.is_satisfied() { Flow::Enough } else { Flow::More })
    }
}

impl Writer for Choosing<'_, '_> {
    fn write(&mut self, partition: usize, batch: Batch) -> Result<Flow> {
        if self.sink.choice.get().is_some() {
            self.waiting.push(batch);
            return self.flush(partition);
        }
        let batch = compact(batch)?;
        (self.rows, self.bytes) = (self.rows + batch.rows(), self.bytes + batch_bytes(&batch));
        self.waiting.push(batch);
        let has_sample = self.rows >= self.sink.sample_rows || self.bytes >= SAMPLE_BYTES;
        if has_sample { self.flush(partition) } else { Ok(Flow::More) }
    }

    fn end(&mut self, partition: usize) -> Result<()> {
        let _: Flow = self.flush(partition)?;
        self.writer.end(partition)
    }

    fn finish(self: Box<Self>) -> Result<()> {
        self.writer.finish()
    }
}

impl<'a> Choice<'a> {
    fn new(keys: &'a [Expr], sorted: Vec<u32>) -> Self {
        let mut has_low_bits = Box::new([false; _]);
        sorted.iter().for_each(|&hash| has_low_bits[usize::from(hash as u16)] = true);
        Self { keys, sorted, has_low_bits }
    }

    /// Which of `hashes` are chosen.
    fn rows(&self, hashes: &[u32]) -> Vec<u32> {
        let (has_low_bits, mut likely) = (&*self.has_low_bits, Positions::default());
        dispatch!(level(), simd => likely.find(simd, hashes, |it| has_low_bits[usize::from(it as u16)]));
        let is_chosen = |row: &u32| self.sorted.binary_search(&hashes[*row as usize]).is_ok();
        likely.iter().copied().filter(is_chosen).collect()
    }
}
