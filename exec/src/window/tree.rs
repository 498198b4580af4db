//! A segment tree of partial states, after Leis et al., which evaluates any aggregate over any
//! frame.

use std::sync::Arc;

use arrow::array::{ArrayRef, UInt32Array};
use firesteel_core::{BATCH_BYTES, Batch, Column, Result, array_bytes, estimated_bytes};
use firesteel_functions::{Accumulator, AggregateKernel, Groups, Span};

use super::aggregate::Resumed;

/// How many nodes of one level make a node of the next.
const FANOUT: u32 = 4;

/// How many frames are folded together at most.
const FRAMES_AT_ONCE: usize = 1024;

/// The rows, the partial states of each [`FANOUT`] rows, those of each [`FANOUT`] of them, and so on.
/// It yields the results of some frames, in pieces of about [`BATCH_BYTES`].
pub(super) struct Tree {
    kernel: Arc<dyn AggregateKernel>,
    earlier: Vec<ArrayRef>,
    levels: Vec<Batch>,
    /// The mean size of a node of each level.
    node_bytes: Vec<usize>,
    frames: Vec<Span>,
    /// How many of them have been yielded.
    folded: usize,
}

impl Tree {
    /// Builds as many levels as the longest of `frames` can use.
    pub fn new(aggregate: Resumed<'_>, arguments: &Batch, frames: Vec<Span>) -> Result<Self> {
        let mut levels = vec![arguments.clone()];
        let mut longest = frames.iter().map(|frame| frame.len() as u32).max().unwrap_or(0);
        while longest > 2 * FANOUT {
            let level = levels.len() - 1;
            let below = &levels[level];
            let ids: Vec<u32> = (0..below.rows() as u32).map(|node| node / FANOUT).collect();
            let count = below.rows().div_ceil(FANOUT as usize);
            let mut states = aggregate.kernel.accumulator();
            feed(&mut *states, level, Groups { ids: &ids, count }, below)?;
            let states = states.into_states(count)?.into_iter().map(Column::Flat).collect();
            levels.push(Batch::new(states, count));
            longest /= FANOUT;
        }
        let node_bytes = levels.iter().map(|it| it.flat_bytes() / it.rows().max(1)).collect();
        let (kernel, earlier) = (aggregate.kernel.clone(), aggregate.earlier.to_vec());
        Ok(Self { kernel, earlier, levels, node_bytes, frames, folded: 0 })
    }

    fn next_piece(&mut self) -> Result<ArrayRef> {
        let earlier_bytes: usize = self.earlier.iter().map(|state| array_bytes(state)).sum();
        let (mut results, mut result_bytes) = (Vec::new(), 0);
        while self.folded < self.frames.len() && result_bytes < BATCH_BYTES {
            let (frames, mut bytes) = (&self.frames[self.folded..], 0);
            let fitting = frames.iter().take(FRAMES_AT_ONCE).take_while(|frame| {
                let fits = bytes < BATCH_BYTES;
                bytes += earlier_bytes + self.bytes_in(frame);
                fits
            });
            let count = fitting.count();
            result_bytes +=
                estimated_bytes(results.push_mut(self.fold_together(&frames[..count])?));
            self.folded += count;
        }
        if self.folded == self.frames.len() {
            (self.levels, self.frames, self.folded) = Default::default();
        }
        Ok(arrow::compute::concat(&results.iter().map(AsRef::as_ref).collect::<Vec<_>>())?)
    }

    /// About the size of the nodes that make up `frame`. A state may grow with its rows.
    fn bytes_in(&self, frame: &Span) -> usize {
        let (mut nodes, mut bytes) = (frame.len(), 0);
        for node_bytes in &self.node_bytes {
            let at_edges = nodes.min(FANOUT as usize);
            bytes += at_edges * node_bytes;
            nodes /= FANOUT as usize;
        }
        bytes
    }

    /// Climbs along each frame's left edge and comes down its right, which keeps the rows in order.
    fn fold_together(&self, frames: &[Span]) -> Result<ArrayRef> {
        let mut results =
            Resumed { kernel: &self.kernel, earlier: &self.earlier }.accumulator(frames.len())?;
        let (mut middles, mut right_edges) = (frames.to_vec(), Vec::new());
        for level in 0..self.levels.len() {
            let is_top = level + 1 == self.levels.len();
            let (lefts, rights): (Vec<_>, Vec<_>) = (middles.iter_mut())
                .map(|middle| {
                    let Span { start, end } = *middle;
                    let first = if is_top { end } else { start.next_multiple_of(FANOUT).min(end) };
                    let last = (end - end % FANOUT).max(first);
                    *middle = first / FANOUT..last / FANOUT;
                    (start..first, last..end)
                })
                .unzip();
            self.feed_spans(&mut *results, level, &lefts)?;
            right_edges.push(rights);
        }
        for (level, rights) in right_edges.iter().enumerate().rev() {
            self.feed_spans(&mut *results, level, rights)?;
        }
        results.finish(frames.len())
    }

    /// Folds the nodes in each of `spans` into the group of that number.
    fn feed_spans(
        &self,
        results: &mut dyn Accumulator,
        level: usize,
        spans: &[Span],
    ) -> Result<()> {
        let (mut ids, mut nodes) = (Vec::new(), Vec::new());
        for (span, id) in spans.iter().zip(0..) {
            nodes.extend(span.clone());
            ids.resize(nodes.len(), id);
        }
        let nodes = self.levels[level].take(&UInt32Array::from(nodes))?;
        feed(results, level, Groups { ids: &ids, count: spans.len() }, &nodes)
    }
}

impl Iterator for Tree {
    type Item = Result<ArrayRef>;

    fn next(&mut self) -> Option<Self::Item> {
        (self.folded < self.frames.len()).then(|| self.next_piece())
    }
}

fn feed(
    results: &mut dyn Accumulator,
    level: usize,
    groups: Groups<'_>,
    nodes: &Batch,
) -> Result<()> {
    match level {
        _ if nodes.rows() == 0 => Ok(()),
        0 => results.update(groups, nodes.columns()),
        _ => results.merge(groups, nodes.columns()),
    }
}
