//! Running aggregates over a long window partition: the state that each chunk goes on from.

use std::sync::Arc;

use ahash::AHashMap;
use arrow::array::ArrayRef;
use firesteel_core::Result;
use firesteel_functions::{AggregateKernel, Groups};

use super::aggregate::Resumed;
use super::computation::Computation;
use super::sequence::Sequence;
use crate::memory::Reservation;
use crate::{Runtime, check_cancelled};

/// One call's aggregates of ever more of the first rows. The rows are folded in their order, so a
/// float sum does not depend on the threads.
pub(super) struct Prefixes {
    /// What each chunk needs.
    needs: Vec<Prefix>,
    /// The first chunk that the fold has not reached.
    next: usize,
    /// The values for the chunks that it has passed, until their workers take them.
    passed: AHashMap<usize, Vec<ArrayRef>>,
    rows: usize,
    state: Vec<ArrayRef>,
    result: Option<ArrayRef>,
    room: Reservation,
}

/// The first rows of the partition, which are in the frames of all the rows of a chunk.
#[derive(Clone, Copy)]
pub(super) struct Prefix {
    pub rows: usize,
    /// Whether those frames have no other rows.
    pub is_whole_frame: bool,
}

impl Prefixes {
    pub fn new(needs: Vec<Prefix>, runtime: &Runtime) -> Self {
        let (room, passed) = (runtime.budget().reservation(), AHashMap::new());
        Self { needs, next: 0, passed, rows: 0, state: vec![], result: None, room }
    }

    /// The prefix of `chunk`, with its result if it is a whole frame, and otherwise with its state.
    pub fn take(
        &mut self,
        chunk: usize,
        all: &Sequence,
        kernel: &Arc<dyn AggregateKernel>,
        computation: &mut Computation,
    ) -> Result<(Prefix, Vec<ArrayRef>)> {
        while self.next <= chunk {
            let Prefix { rows, is_whole_frame } = self.needs[self.next];
            self.extend_to(rows, all, kernel, computation)?;
            let values =
                if is_whole_frame { vec![self.result(kernel)?] } else { self.state.clone() };
            self.passed.insert(self.next, values);
            self.next += 1;
        }
        Ok((self.needs[chunk], self.passed.remove(&chunk).expect("a chunk is computed once")))
    }

    fn extend_to(
        &mut self,
        end: usize,
        all: &Sequence,
        kernel: &Arc<dyn AggregateKernel>,
        computation: &mut Computation,
    ) -> Result<()> {
        if end <= self.rows {
            return Ok(());
        }
        let holder = format!("the state of {} over a window", computation.call.call);
        let mut accumulator = Resumed { kernel, earlier: &self.state }.accumulator(1)?;
        for buffered in all.slice(self.rows..end) {
            check_cancelled()?;
            let (arguments, _) = computation.counted_arguments(&buffered.load()?)?;
            let ids = vec![0; arguments.rows()];
            accumulator.update(Groups { ids: &ids, count: 1 }, arguments.columns())?;
            self.room.resize(accumulator.bytes(), &holder)?;
        }
        (self.rows, self.state, self.result) = (end, accumulator.into_states(1)?, None);
        Ok(())
    }

    fn result(&mut self, kernel: &Arc<dyn AggregateKernel>) -> Result<ArrayRef> {
        let result = match self.result.take() {
            Some(result) => result,
            None => Resumed { kernel, earlier: &self.state }.accumulator(1)?.finish(1)?,
        };
        Ok(self.result.insert(result).clone())
    }
}
