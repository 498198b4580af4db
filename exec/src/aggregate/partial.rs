use firesteel_core::{Batch, Column, Flow, Result, Value};
use firesteel_plan::Expr;

use super::pre_aggregator::PreAggregator;
use super::{Aggregation, pruning};
use crate::pipeline::coalesced;
use crate::{Runtime, Sink, Source, Writer};

/// The sink that folds each worker's rows into keys and partial states, for another sink.
pub(crate) struct PartialAggregate<'a> {
    aggregation: Aggregation<'a>,
    states: &'a dyn Sink,
    runtime: &'a Runtime,
    /// A column of the input that is a key, and the constant that it is in each grouping set.
    tags: Option<(usize, Vec<&'a Value>)>,
}

/// More grouping sets than this share tables.
const MOST_TABLES: usize = 8;

impl<'a> PartialAggregate<'a> {
    pub fn new(aggregation: Aggregation<'a>, states: &'a dyn Sink, runtime: &'a Runtime) -> Self {
        let Aggregation { keys, input, sets, .. } = aggregation;
        let tags_in = |key: &Expr| {
            let at = input.iter().position(|column| Some(column) == key.as_column())?;
            let tags: Vec<_> =
                sets.iter().map(|set| set[at].as_literal()).collect::<Option<_>>()?;
            (tags.len() > 1 && tags[0] != tags[1]).then_some((at, tags))
        };
        Self { aggregation, states, runtime, tags: keys.iter().rev().find_map(tags_in) }
    }

    /// How many tables a worker has. Each grouping set gets its own, or else one with nearly unique
    /// keys would make the others bypass theirs.
    fn tables(&self) -> usize {
        let tags = self.tags.as_ref().filter(|_| !self.is_ordered());
        tags.map_or(1, |(_, tags)| tags.len().min(MOST_TABLES))
    }

    /// The number of the grouping set that all of `batch` is of, or else zero.
    fn set_of(&self, batch: &Batch) -> usize {
        let Some((at, tags)) = &self.tags else { return 0 };
        let Column::Constant { value, .. } = &batch.columns()[*at] else { return 0 };
        let tag = Value::read(value, &self.aggregation.input[*at].data_type, 0);
        tags.iter().position(|own| **own == tag).unwrap_or(0)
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
            pre_aggregators: (0..self.tables()).map(|_| None).collect(),
            partition: 0,
        })
    }
}

struct PartialWriter<'a> {
    sink: &'a PartialAggregate<'a>,
    states: Box<dyn Writer + 'a>,
    pre_aggregators: Vec<Option<PreAggregator>>,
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

    fn fold(&mut self, table: usize, batch: &Batch) -> Result<()> {
        let (PartialAggregate { aggregation, runtime, .. }, tables) =
            (self.sink, self.pre_aggregators.len());
        let mut slices = batch.slices();
        loop {
            let pre_aggregator = match &mut self.pre_aggregators[table] {
                Some(pre_aggregator) => pre_aggregator,
                none => none.insert(PreAggregator::new(*aggregation, tables, runtime)?),
            };
            let Some(slice) = slices.next(pre_aggregator.rows_at_once()) else { return Ok(()) };
            match pre_aggregator.fold(&slice)? {
                Some(states) => self.pass_on(states)?,
                None => self.fold(table, &slice)?,
            }
        }
    }

    fn flush(&mut self) -> Result<()> {
        for table in 0..self.pre_aggregators.len() {
            let states =
                self.pre_aggregators[table].as_mut().map_or(Ok(vec![]), PreAggregator::flush)?;
            self.pass_on(states)?;
        }
        Ok(())
    }
}

impl Writer for PartialWriter<'_> {
    fn write(&mut self, partition: usize, batch: Batch) -> Result<Flow> {
        self.partition = partition;
        self.fold(self.sink.set_of(&batch) % self.pre_aggregators.len(), &batch)?;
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
