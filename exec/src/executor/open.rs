//! Opens each kind of step, given its opened inputs.

use std::sync::Arc;

use firesteel_core::{Batch, Column, Result, Value};
use firesteel_plan::table::{RuntimeFilter, ScanContext, Table};
use firesteel_plan::{Attribute, Expr};

use super::{measure, task};
use crate::aggregate::{Aggregation, FinalAggregate, PartialAggregate};
use crate::exchange::{self, Collector};
use crate::group_sort::Colocate;
use crate::memory::SpillableBatch;
use crate::operators::{Filter, Generate, Project, Sample};
use crate::physical::Step;
use crate::pipeline::{Pipeline, drive, sources};
use crate::sort::{self, Sort, TopK, WindowGroupLimit};
use crate::window::{self, Window};
use crate::{MemoryTable, PhysicalPlan, PlannedScan, Runtime, Sink, Source};

/// A step whose pipeline breakers have all run, so that its rows can flow.
pub(super) enum Opened<'a> {
    Pipeline(Pipeline),
    /// It has a state for each worker and not for each partition, so it can only feed a sink.
    PartialAggregate {
        plan: &'a PhysicalPlan,
        aggregation: Aggregation<'a>,
        input: Pipeline,
    },
}

impl Opened<'_> {
    /// Pushes the rows into a sink that needs no word of where partitions begin and end.
    pub fn run(self, sink: &dyn Sink, runtime: &Runtime) -> Result<()> {
        match self {
            Self::Pipeline(pipeline) => drive(&pipeline, sink, runtime),
            Self::PartialAggregate { plan, aggregation, input } => {
                measure::feeding(plan, sink, |sink| {
                    PartialAggregate::new(aggregation, sink, runtime).fold(Box::new(input))
                })
            }
        }
    }

    pub fn into_pipeline(self, runtime: &Runtime) -> Result<Pipeline> {
        match self {
            Self::Pipeline(pipeline) => Ok(pipeline),
            partial => {
                let rows = exchange::collect(|sink| partial.run(sink, runtime), runtime)?;
                Ok(Pipeline::new(
                    exchange::replay(exchange::in_chunks(rows, runtime), runtime),
                    runtime,
                ))
            }
        }
    }
}

/// Opens any step but a scan or a join, whose nodes have dependencies of their own.
pub(super) fn step<'a>(
    plan: &'a PhysicalPlan,
    mut inputs: Vec<Opened<'a>>,
    runtime: &Runtime,
) -> Result<Opened<'a>> {
    if let Step::PartialAggregate { keys, calls, pruning } = &plan.step {
        let (pruning, input) = (pruning.as_ref(), &plan.input().output);
        let sets = if let Step::Project(sets) = &plan.input().step { &sets[..] } else { &[] };
        let aggregation = Aggregation { keys, calls, pruning, input, sets };
        let input = inputs.remove(0).into_pipeline(runtime)?;
        return Ok(Opened::PartialAggregate { plan, aggregation, input });
    }
    measure::opening(plan, || pipeline(plan, inputs, runtime)).map(Opened::Pipeline)
}

fn pipeline(
    plan: &PhysicalPlan,
    mut inputs: Vec<Opened<'_>>,
    runtime: &Runtime,
) -> Result<Pipeline> {
    let mut input = || inputs.remove(0).into_pipeline(runtime);
    let source = match &plan.step {
        Step::Values(rows) => values(rows, &plan.output, runtime)?,
        Step::Receive(exchange) => task::received(*exchange, runtime)?,
        Step::Share(tasks) => task::share(input()?, *tasks, runtime)?,
        Step::Renumber(bounds) => return task::renumbered(input()?, bounds, runtime),
        Step::Union => {
            let inputs = plan.inputs.iter().map(|_| Ok(Box::new(input()?) as _));
            sources::concatenated(inputs.collect::<Result<_>>()?)
        }
        Step::Coalesce(count) => sources::coalesced(Box::new(input()?), *count),
        Step::Exchange(distribution) => {
            let run = |sink: &dyn Sink| inputs.remove(0).run(sink, runtime);
            exchange::replay(
                exchange::distribute(plan.input(), run, distribution, runtime)?,
                runtime,
            )
        }
        Step::Window { partition_by, order_by, calls } if partition_by.is_empty() => {
            let rows = Collector::new(runtime).collect(&input()?)?;
            window::open_single(rows, order_by, calls, &plan.input().output, runtime)?
        }
        &Step::Limit { offset, count } => {
            let end = count.map_or(u64::MAX, |count| offset.saturating_add(count));
            let [offset, end] = [offset, end].map(|n| usize::try_from(n).unwrap_or(usize::MAX));
            let rows = Collector::new(runtime).until(end).collect(&input()?)?;
            let rows = exchange::cut(rows, &[offset, end]).swap_remove(1);
            exchange::replay(exchange::in_chunks(rows, runtime), runtime)
        }
        _ => return Ok(add_operator(input()?, plan, runtime)),
    };
    Ok(Pipeline::new(source, runtime))
}

/// Runs the `input` of a `Reuse` step, and keeps its rows for all the steps that read them.
pub(super) fn materialize(
    plan: &PhysicalPlan,
    input: Opened<'_>,
    keeps_partitions: bool,
    runtime: &Runtime,
) -> Result<Arc<dyn Table>> {
    let input = input.into_pipeline(runtime)?;
    let partitions: Vec<Vec<SpillableBatch>> = match keeps_partitions {
        true => Collector::new(runtime).collect_apart(&input)?,
        false => exchange::in_chunks(Collector::new(runtime).collect(&input)?, runtime),
    };
    Ok(Arc::new(MemoryTable::temporary(plan.schema(), partitions)))
}

fn add_operator(pipeline: Pipeline, plan: &PhysicalPlan, runtime: &Runtime) -> Pipeline {
    let (input, output) = (plan.input().output.clone(), plan.output.clone());
    let (runtime, batch_rows) = (runtime.clone(), runtime.options().batch_rows);
    match plan.step.clone() {
        Step::Filter(conditions) => {
            pipeline.then(move || Filter::new(&conditions, &input, &output))
        }
        Step::Project(projections) => pipeline.then(move || Project::new(&projections, &input)),
        Step::Map(closures) => pipeline.then_boxed(Box::new(move || closures.start(batch_rows))),
        Step::Generate { call, outer, kept } => {
            pipeline.then(move || Generate::new(&call, outer, &kept, &input, batch_rows))
        }
        Step::Sample { fraction, with_replacement, seed } => {
            pipeline.then(move || Ok(Sample::new(fraction, with_replacement, seed)))
        }
        Step::FinalAggregate { keys, calls } => {
            pipeline.then(move || FinalAggregate::new(&input[..keys], &calls, &runtime))
        }
        Step::Sort(keys) => pipeline.then(move || Sort::new(&keys, &input, &runtime)),
        Step::TopK(keys, count) => pipeline.then(move || TopK::new(&keys, count, &input, &runtime)),
        Step::WindowGroupLimit { group_by, order_by, count } => pipeline
            .then(move || WindowGroupLimit::new(&group_by, &order_by, count, &input, &runtime)),
        Step::Colocate(keys, holder) => {
            pipeline.then(move || Colocate::new(&keys, holder, &input, &runtime))
        }
        Step::Window { partition_by, order_by, calls } => {
            pipeline.then(move || Window::new(&partition_by, &order_by, &calls, &input, &runtime))
        }
        other => unreachable!("{other} starts a pipeline"),
    }
}

pub(super) fn scan(
    scan: &PlannedScan,
    runtime_filters: &[RuntimeFilter],
    output: &[Attribute],
    runtime: &Runtime,
) -> Result<Pipeline> {
    let (may_repartition, resources) = (scan.may_repartition, runtime.resources());
    let source = scan.reading.open(&ScanContext {
        runtime_filters,
        output,
        members: &scan.members,
        may_repartition,
        resources,
    })?;
    if let Some((keys, count)) = &scan.top_k
        && let Some(rows) = source.seekable()
    {
        let readers = runtime.with_threads_for(source.reader_bytes());
        let rows = sort::first_rows(&*rows, (keys, *count), &scan.filters, output, &readers)?;
        return Ok(Pipeline::new(exchange::replay(vec![rows], runtime), runtime));
    }
    let added = runtime_filters.iter().map(|filter| &filter.condition);
    let conditions: Vec<_> = scan.residual_filters().chain(added).cloned().collect();
    let (input, output) = (scan.attributes(), output.to_vec());
    let is_complete = source.is_complete() || conditions.is_empty() && input == output;
    let pipeline = Pipeline::new(source, runtime);
    Ok(if is_complete {
        pipeline
    } else {
        pipeline.then(move || Filter::new(&conditions, &input, &output))
    })
}

fn values(rows: &[Vec<Expr>], output: &[Attribute], runtime: &Runtime) -> Result<Box<dyn Source>> {
    let columns = output.iter().enumerate().map(|(index, column)| {
        let cells = rows.iter().map(|row| row[index].evaluate_constant());
        Value::write_all(&cells.collect::<Result<Vec<_>>>()?, &column.data_type).map(Column::Flat)
    });
    let batch = Batch::new(columns.collect::<Result<_>>()?, rows.len());
    let batch_rows = runtime.options().batch_rows;
    Ok(sources::source_fn(1, move |_, output| output.push_all(batch.chunks(batch_rows).map(Ok))))
}
