use std::sync::Arc;

use arrow::array::{AsArray, BooleanArray, UInt32Array};
use arrow::compute::filter;
use arrow::datatypes::UInt32Type;
use firesteel_encoders::{Batch, Column, DataType, Flow, Origin, Result};
use firesteel_functions::{Accumulator, AggregateKernel, Groups};
use firesteel_plan::{AggregateCall, Attribute, Evaluator, Expr, Predicate};

use super::groups::{GroupTable, kernel_of};
use crate::keys::{KeyColumn, run_starts};
use crate::memory::Reservation;
use crate::{Runtime, Sink, Writer};

/// The sink that folds each worker's rows into keys and partial states, for another sink.
pub(crate) struct PartialAggregate<'a> {
    keys: &'a [Expr],
    calls: &'a [AggregateCall],
    input: &'a [Attribute],
    states: &'a dyn Sink,
    runtime: &'a Runtime,
}

/// A table with this many groups has outgrown the cache, and must show that it is worth having.
const FIRST_TRIAL_GROUPS: usize = 1 << 17;

/// Runs of equal keys are not worth counting while there are fewer groups than this.
const FEW_GROUPS: usize = 1 << 11;

/// After a trial in which hardly any key came back, this many times as many rows skip the table.
const SKIPPED_PER_TRIED: usize = 32;

impl<'a> PartialAggregate<'a> {
    pub fn new(
        keys: &'a [Expr],
        calls: &'a [AggregateCall],
        input: &'a [Attribute],
        states: &'a dyn Sink,
        runtime: &'a Runtime,
    ) -> Self {
        Self { keys, calls, input, states, runtime }
    }
}

impl Sink for PartialAggregate<'_> {
    fn writer(&self) -> Box<dyn Writer + '_> {
        Box::new(PartialWriter {
            sink: self,
            states: self.states.writer(),
            folder: None,
            partition: 0,
        })
    }
}

struct PartialWriter<'a> {
    sink: &'a PartialAggregate<'a>,
    states: Box<dyn Writer + 'a>,
    folder: Option<Folder>,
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

    fn flush(&mut self) -> Result<()> {
        let states = self.folder.as_mut().map_or(Ok(vec![]), Folder::flush)?;
        self.pass_on(states)
    }
}

impl Writer for PartialWriter<'_> {
    fn write(&mut self, partition: usize, batch: Batch) -> Result<Flow> {
        self.partition = partition;
        let folder = match &mut self.folder {
            Some(folder) => folder,
            None => self.folder.insert(Folder::new(self.sink)?),
        };
        let states = folder.fold(&batch)?;
        self.pass_on(states)?;
        Ok(Flow::More)
    }

    fn end(&mut self, _: usize) -> Result<()> {
        // A worker's partitions are not neighbours, so states that depend on order cannot span two.
        if self.sink.calls.iter().any(|call| call.call.traits.ordered) {
            self.flush()?;
        }
        Ok(())
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        self.flush()?;
        self.states.finish()
    }
}

/// One worker's table, and the choice of when to give it up.
struct Folder {
    key_types: Vec<DataType>,
    kernels: Vec<Arc<dyn AggregateKernel>>,
    inputs: Inputs,
    table: GroupTable,
    ids: Vec<u32>,
    rows_in_table: usize,
    /// How many of those had another key than the row before.
    runs_in_table: usize,
    has_runs: bool,
    trial_groups: usize,
    rows_to_skip: usize,
    room: Reservation,
    most_bytes: usize,
}

impl Folder {
    fn new(sink: &PartialAggregate<'_>) -> Result<Self> {
        let key_types: Vec<_> = sink.keys.iter().map(|key| key.data_type().clone()).collect();
        let kernels = sink.calls.iter().map(|call| kernel_of(&call.call));
        let kernels: Vec<_> = kernels.collect::<Result<_>>()?;
        let budget = sink.runtime.budget();
        Ok(Self {
            table: GroupTable::new(&key_types, &kernels),
            key_types,
            kernels,
            inputs: Inputs::new(sink)?,
            ids: vec![],
            rows_in_table: 0,
            runs_in_table: 0,
            has_runs: false,
            trial_groups: FIRST_TRIAL_GROUPS,
            rows_to_skip: 0,
            room: budget.reservation(),
            // A table needs several times its size as it grows.
            most_bytes: budget.worker_share() / 4,
        })
    }

    /// Takes a batch, and returns any states that should move on now.
    fn fold(&mut self, batch: &Batch) -> Result<Vec<Batch>> {
        let mut columns = self.inputs.evaluator.evaluate(batch)?;
        let arguments = columns.split_off(self.key_types.len());
        let rows = batch.rows();
        if self.rows_to_skip > 0 {
            self.rows_to_skip = self.rows_to_skip.saturating_sub(rows);
            return Ok(vec![self.fold_runs(Batch::new(columns, rows), batch, &arguments)?]);
        }

        self.table.assign(&Batch::new(columns, rows), &mut self.ids)?;
        let groups = Groups { ids: &self.ids, count: self.table.groups() };
        self.inputs.update(&mut self.table.accumulators, groups, batch, &arguments)?;
        self.rows_in_table += rows;
        self.runs_in_table += match groups.count < FEW_GROUPS {
            true => rows,
            false => 1 + self.ids.array_windows().filter(|[a, b]| a != b).count(),
        };

        let bytes = self.table.bytes();
        self.room.set(bytes);
        let is_full = bytes > self.most_bytes;
        let is_futile = groups.count > self.runs_in_table / 8 * 7;
        if is_futile && !self.key_types.is_empty() && (is_full || groups.count >= self.trial_groups)
        {
            self.rows_to_skip = SKIPPED_PER_TRIED * self.rows_in_table;
            self.has_runs = self.runs_in_table < self.rows_in_table / 4 * 3;
            self.trial_groups = self.trial_groups.saturating_mul(4);
        }
        if is_full || self.rows_to_skip > 0 { self.flush() } else { Ok(vec![]) }
    }

    /// Makes states without the table: one for each run of equal `keys`, or simply one for each row.
    fn fold_runs(&mut self, mut keys: Batch, batch: &Batch, arguments: &[Column]) -> Result<Batch> {
        let rows: Vec<u32> = (0..keys.rows() as u32).collect();
        self.ids.clone_from(&rows);
        if self.has_runs {
            let starts = run_starts(&KeyColumn::of_all(keys.columns())?, &rows);
            self.ids.fill(0);
            starts[1..].iter().for_each(|&start| self.ids[start as usize] = 1);
            self.ids.iter_mut().fold(0, |run, id| {
                *id += run;
                *id
            });
            keys = keys.take(&starts.into())?;
        }
        let (count, mut columns) = (keys.rows(), keys.into_columns());
        let mut accumulators: Vec<_> = self.kernels.iter().map(|k| k.accumulator()).collect();
        self.inputs.update(
            &mut accumulators,
            Groups { ids: &self.ids, count },
            batch,
            arguments,
        )?;
        for accumulator in accumulators {
            columns.extend(accumulator.into_states(count)?.into_iter().map(Column::Flat));
        }
        Ok(Batch::new(columns, count))
    }

    fn flush(&mut self) -> Result<Vec<Batch>> {
        self.runs_in_table = 0;
        if std::mem::take(&mut self.rows_in_table) == 0 {
            return Ok(vec![]);
        }
        // Its memory goes too, as the budget may be why it is given up.
        self.table.take_rows(0, |_, accumulator, groups| accumulator.into_states(groups))
    }
}

/// Computes the keys and the arguments.
struct Inputs {
    /// The keys, and then the arguments of the calls that have no filter.
    evaluator: Evaluator,
    calls: Vec<(Arguments, Origin)>,
}

enum Arguments {
    /// The next so many of the shared evaluator's.
    Shared(usize),
    Filtered(Box<Predicate>, Box<Evaluator>),
}

impl Inputs {
    fn new(sink: &PartialAggregate<'_>) -> Result<Self> {
        let (mut shared, mut calls) = (sink.keys.to_vec(), vec![]);
        for AggregateCall { call, filter, .. } in sink.calls {
            let arguments = match filter {
                None => {
                    shared.extend_from_slice(&call.arguments);
                    Arguments::Shared(call.arguments.len())
                }
                Some(filter) => Arguments::Filtered(
                    Predicate::new(&filter.conjuncts(), sink.input)?.into(),
                    Evaluator::new(&call.arguments, sink.input)?.into(),
                ),
            };
            calls.push((arguments, call.origin.clone()));
        }
        Ok(Self { evaluator: Evaluator::new(&shared, sink.input)?, calls })
    }

    fn update(
        &mut self,
        accumulators: &mut [Box<dyn Accumulator>],
        groups: Groups<'_>,
        batch: &Batch,
        mut shared: &[Column],
    ) -> Result<()> {
        for (accumulator, (arguments, origin)) in accumulators.iter_mut().zip(&mut self.calls) {
            let updated = match arguments {
                Arguments::Shared(count) => {
                    let own;
                    (own, shared) = shared.split_at(*count);
                    accumulator.update(groups, own)
                }
                Arguments::Filtered(predicate, evaluator) => {
                    let selected = BooleanArray::from(predicate.select(batch)?);
                    if selected.true_count() == 0 {
                        continue;
                    }
                    let ids = filter(&UInt32Array::from(groups.ids.to_vec()), &selected)?;
                    let groups =
                        Groups { ids: ids.as_primitive::<UInt32Type>().values(), ..groups };
                    accumulator.update(groups, &evaluator.evaluate(&batch.filter(&selected)?)?)
                }
            };
            updated.map_err(|error| error.at(origin))?;
        }
        Ok(())
    }
}
