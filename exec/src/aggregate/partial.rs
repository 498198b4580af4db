use firesteel_core::{Batch, Flow, Result};

use super::pre_aggregator::PreAggregator;
use super::{Aggregation, pruning};
use crate::pipeline::coalesced;
use crate::{Runtime, Sink, Source, Writer};

/// The sink that folds each worker's rows into keys and partial states, for another sink.
pub(crate) struct PartialAggregate<'a> {
    aggregation: Aggregation<'a>,
    states: &'a dyn Sink,
    runtime: &'a Runtime,
}

impl<'a> PartialAggregate<'a> {
    pub fn new(aggregation: Aggregation<'a>, states: &'a dyn Sink, runtime: &'a Runtime) -> Self {
        Self { aggregation, states, runtime }
    }

    /// Folds all the rows of `source`.
    pub fn fold(&self, source: Box<dyn Source>) -> Result<()> {
        // Order-dependent states are flushed after each partition, so partitions must be few and
        // long.
        let few = 2 * self.runtime.options().threads;
        let source = if self.is_ordered() { coalesced(source, few) } else { source };
        pruning::drive_wanted(&*source, self.aggregation, self, self.runtime)
    }

    fn is_ordered(&self) -> bool {
        self.aggregation.calls.iter().any(|call| call.call.traits.ordered)
    }
}

impl Sink for PartialAggregate<'_> {
    fn writer(&self) -> Box<dyn Writer + '_> {
        Box::new(PartialWriter {
            sink: self,
            states: self.states.writer(),
            pre_aggregator: None,
            partition: 0,
        })
    }
}

struct PartialWriter<'a> {
    sink: &'a PartialAggregate<'a>,
    states: Box<dyn Writer + 'a>,
    pre_aggregator: Option<PreAggregator>,
    partition: usize,
}

impl PartialWriter<'_> {
    fn pass_on(&mut self, states: Vec<Batch>) -> Result<()> {
        let batch_rows = self.sink.runtime.options().batch_rows;
        for batch in states.iter().flat_map(|states| states.chunks(16 * batch_rows)) {
            let _: Flow = self.states.write(self.partition, batch)?;
        }
        Ok(())
    }

    fn write_in_slices(
        &mut self,
        partition: usize,
        batch: &Batch,
        mut rows: usize,
    ) -> Result<Flow> {
        let mut slices = batch.slices();
        while let Some(slice) = slices.next(rows) {
            let _: Flow = self.write(partition, slice.into_owned())?;
            rows = self.pre_aggregator.as_ref().map_or(rows, PreAggregator::rows_at_once);
        }
        Ok(Flow::More)
    }

    fn flush(&mut self) -> Result<()> {
        let states = self.pre_aggregator.as_mut().map_or(Ok(vec![]), PreAggregator::flush)?;
        self.pass_on(states)
    }
}

impl Writer for PartialWriter<'_> {
    fn write(&mut self, partition: usize, batch: Batch) -> Result<Flow> {
        self.partition = partition;
        let PartialAggregate { aggregation, runtime, .. } = self.sink;
        let pre_aggregator = match &mut self.pre_aggregator {
            Some(pre_aggregator) => pre_aggregator,
            None => self.pre_aggregator.insert(PreAggregator::new(*aggregation, runtime)?),
        };
        let rows = pre_aggregator.rows_at_once();
        if rows < batch.rows() {
            return self.write_in_slices(partition, &batch, rows);
        }
        let Some(states) = pre_aggregator.fold(&batch)? else {
            return self.write(partition, batch);
        };
        self.pass_on(states)?;
        Ok(Flow::More)
    }

    fn end(&mut self, _: usize) -> Result<()> {
        // A worker's partitions are not neighbours, so states that depend on order cannot span two.
        if self.sink.is_ordered() {
            self.flush()?;
        }
        Ok(())
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        self.flush()?;
        self.states.finish()
    }
}
