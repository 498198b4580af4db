//! The step that passes rows on and folds them into the partial states of some aggregates.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, Mutex, Weak};

use firesteel_core::serialization::array::Array;
use firesteel_core::serialization::{Accumulable, Packed, accumulator};
use firesteel_core::{Batch, Column, Error, Flow, Output, Result, Schema};
use firesteel_functions::{Accumulator, Groups, Kernel};
use firesteel_plan::{
    AggregateCall, Attribute, Closures, Evaluator, Expr, Mapper, Named, Plan, Predicate,
};
use serde::{Deserialize, Serialize};

use super::Latest;
use crate::lock;

/// The aggregates of one query, and their states so far.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Metrics {
    input: Vec<Attribute>,
    calls: Vec<Named<AggregateCall>>,
    /// What is computed from the calls' results, each from the columns of the one before.
    projections: Vec<Vec<Named<Expr>>>,
    #[serde(with = "accumulator")]
    partitions: Arc<Partitions>,
}

/// The states of each partition. A query that reads one twice, as a self-join may, counts it once.
#[derive(Default)]
struct Partitions(Mutex<BTreeMap<usize, Partial>>);

#[derive(Serialize, Deserialize)]
struct Partial {
    rows: usize,
    /// The columns of each call's state.
    states: Vec<Vec<Array>>,
}

impl Metrics {
    /// Takes apart the plan of one row of aggregates of the `observed` columns.
    pub fn new(mut plan: &Plan, observed: &[Attribute]) -> Result<Self> {
        let mut projections = Vec::new();
        while let Plan::Project(project) = plan {
            projections.insert(0, project.columns.clone());
            plan = &project.input;
        }
        let refusal =
            || Error::analysis("`observe` takes aggregates, with no DISTINCT, window or subquery");
        let Plan::Aggregate(aggregate) = plan else { return Err(refusal()) };
        let (input, calls) = (aggregate.input.output(), aggregate.aggregates.clone());
        let arguments =
            calls.iter().flat_map(|it| it.value.call.arguments.iter().chain(&it.value.filter));
        let results = projections.iter().flatten().map(|column| &column.value);
        if calls.iter().any(|call| call.value.distinct)
            || arguments
                .chain(results)
                .flat_map(Expr::walk)
                .any(|it| matches!(it, Expr::Subquery(_)))
        {
            return Err(refusal());
        }
        // The step gets only the observed columns, and none that the analyzer adds for a call.
        if !input.iter().map(|it| &it.data_type).eq(observed.iter().map(|it| &it.data_type)) {
            return Err(Error::analysis(
                "`observe` cannot compute `input_file_name()` or a time window; add it as a column first",
            ));
        }
        Ok(Self { input, calls, projections, partitions: Arc::default() })
    }

    /// The columns of the result, and its one row.
    pub fn finish(&self) -> Result<(Schema, Batch)> {
        let partitions = lock(&self.partitions.0);
        let finish = |(at, call): (usize, &Named<AggregateCall>)| {
            let mut total = accumulator_of(&call.value)?;
            for Partial { states, .. } in partitions.values() {
                let state = Vec::from_iter(states[at].iter().map(|it| Column::Flat(it.0.clone())));
                total.merge(Groups { ids: &[0], count: 1 }, &state)?;
            }
            total.finish(1).map(Column::Flat)
        };
        let mut row =
            Batch::new(self.calls.iter().enumerate().map(finish).collect::<Result<_>>()?, 1);
        let mut columns = Vec::from_iter(self.calls.iter().map(|call| call.output.clone()));
        for projection in &self.projections {
            let (values, output): (Vec<_>, _) =
                projection.iter().map(|it| (it.value.clone(), it.output.clone())).unzip();
            row = Batch::new(Evaluator::new(&values, &columns)?.evaluate(&row)?, 1);
            columns = output;
        }
        Ok((columns.iter().map(Attribute::to_field).collect(), row))
    }
}

fn accumulator_of(call: &AggregateCall) -> Result<Box<dyn Accumulator>> {
    match &call.call.kernel {
        Kernel::Aggregate(kernel) => Ok(kernel.accumulator()),
        _ => Err(Error::internal("a metric is not an aggregate")),
    }
}

impl Partitions {
    /// Of two reads of a partition, a limit may have cut one short.
    fn keep(&self, partition: usize, partial: Partial) {
        let mut all = lock(&self.0);
        if all.get(&partition).is_none_or(|earlier| earlier.rows < partial.rows) {
            all.insert(partition, partial);
        }
    }
}

impl Accumulable for Partitions {
    type Update = BTreeMap<usize, Partial>;

    fn take(&self) -> Result<Self::Update> {
        Ok(std::mem::take(&mut *lock(&self.0)))
    }

    fn add(&self, update: Self::Update) -> Result<()> {
        update.into_iter().for_each(|(partition, partial)| self.keep(partition, partial));
        Ok(())
    }
}

/// The step. The optimizer takes it for a closure, and so moves no filter past it.
#[derive(Serialize, Deserialize)]
pub(super) struct Observe {
    schema: Schema,
    metrics: Metrics,
    #[serde(skip)]
    observation: Weak<Latest>,
}

impl Observe {
    pub fn new(metrics: Metrics, observation: Weak<Latest>) -> Self {
        Self {
            schema: metrics.input.iter().map(Attribute::to_field).collect(),
            metrics,
            observation,
        }
    }

    /// Makes these the metrics that its observation gives.
    pub fn publish(&self) {
        if let Some(latest) = self.observation.upgrade() {
            *lock(&latest) = Some(Arc::new(self.metrics.clone()));
        }
    }
}

impl Closures for Observe {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn fuse(&self, _: &dyn Closures) -> Option<Arc<dyn Closures>> {
        None
    }

    fn start(&self, _: usize) -> Result<Box<dyn Mapper>> {
        let Metrics { input, calls, partitions, .. } = &self.metrics;
        let start = |Named { value: call, .. }: &Named<AggregateCall>| {
            let filter =
                call.filter.as_ref().map(|it| Predicate::new(std::slice::from_ref(it), input));
            Ok(Running {
                filter: filter.transpose()?,
                arguments: Evaluator::new(&call.call.arguments, input)?,
                state: accumulator_of(call)?,
                call: call.clone(),
            })
        };
        let calls = calls.iter().map(start).collect::<Result<_>>()?;
        Ok(Box::new(Observer {
            calls,
            partitions: partitions.clone(),
            partition: 0,
            rows: 0,
            zeros: Vec::new(),
        }))
    }

    fn pack(&self) -> Result<Packed<dyn Closures>> {
        Packed::<dyn Closures>::new(self, |step| Ok(Arc::new(step)))
    }
}

/// One worker's copy of the step.
struct Observer {
    calls: Vec<Running>,
    partitions: Arc<Partitions>,
    partition: usize,
    rows: usize,
    /// The group of each row.
    zeros: Vec<u32>,
}

struct Running {
    call: AggregateCall,
    filter: Option<Predicate>,
    arguments: Evaluator,
    state: Box<dyn Accumulator>,
}

impl Mapper for Observer {
    fn begin(&mut self, partition: usize) {
        (self.partition, self.rows) = (partition, 0);
        for Running { filter, arguments, .. } in &mut self.calls {
            filter.iter_mut().for_each(|filter| filter.begin(partition));
            arguments.begin(partition);
        }
    }

    fn push(&mut self, batch: Batch, output: &mut dyn Output) -> Result<Flow> {
        self.rows += batch.rows();
        self.zeros.resize(batch.rows(), 0);
        for Running { call, filter, arguments, state } in &mut self.calls {
            let kept = filter.as_mut().map(|filter| batch.filter(&filter.select(&batch)?.into()));
            let kept = kept.transpose()?;
            let rows = kept.as_ref().unwrap_or(&batch);
            if rows.rows() > 0 {
                let groups = Groups { ids: &self.zeros[..rows.rows()], count: 1 };
                let updated = state.update(groups, &arguments.evaluate(rows)?);
                updated.map_err(|error| error.at(&call.call.origin))?;
            }
        }
        output.push(batch)
    }

    fn end(&mut self, _: &mut dyn Output) -> Result<Flow> {
        let take = |Running { call, state, .. }: &mut Running| {
            let columns = std::mem::replace(state, accumulator_of(call)?).into_states(1)?;
            Ok(columns.into_iter().map(Array).collect())
        };
        let states = self.calls.iter_mut().map(take).collect::<Result<_>>()?;
        self.partitions.keep(self.partition, Partial { rows: self.rows, states });
        Ok(Flow::More)
    }
}

impl fmt::Display for Observe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let calls =
            Vec::from_iter(self.metrics.calls.iter().map(|it| &*it.value.call.function.name));
        write!(f, "observe {}", calls.join(", "))
    }
}

impl fmt::Debug for Observe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
