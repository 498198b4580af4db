//! From the logical plan to the physical one.

use std::sync::Arc;

use ahash::AHashSet;
use firesteel_core::{Error, Result};
use firesteel_functions::{Kernel, WindowFunction};
use firesteel_plan::{
    Aggregate, Attribute, ColumnId, Expr, Join, Named, Partitioning, Plan, Repartition, Reuse,
    Sort, Window, WindowCall,
};

use super::join::hoist_operands;
use super::{Distribution, PhysicalPlan, PlannedJoin, PlannedScan, Sides, Step};

/// Fixed, so that a repartition gives the same partitions each time. A hostile input can only make
/// them uneven: hash tables have random seeds of their own.
pub(crate) const EXCHANGE_SEED: u64 = 0;

/// For more rows than this, a whole sort is as quick as a top-k.
const MAX_TOP_K: u64 = 100_000;

/// Above this many rows for each group, a window group limit costs more than the sort that it
/// saves.
const MAX_WINDOW_GROUP_LIMIT: usize = 100;

impl PhysicalPlan {
    /// Chooses operators and exchanges for an optimized plan.
    pub fn lower(plan: &Plan) -> Result<Self> {
        Self::lower_for(plan, &[])
    }

    /// Lowers a plan whose rows are about to be filtered by `conditions`.
    #[recursive::recursive]
    fn lower_for(plan: &Plan, conditions: &[Expr]) -> Result<Self> {
        let output = plan.output();
        Ok(match plan {
            Plan::Scan(scan) => Self::leaf(Step::Scan(PlannedScan::new(scan.clone())?), output),
            Plan::Values(values) => Self::leaf(Step::Values(values.rows.clone()), output),
            Plan::Filter(filter) => {
                let conditions = filter.predicate.conjuncts();
                Self::lower_for(&filter.input, &conditions)?
                    .pruned_for_filter(&conditions)?
                    .then(Step::Filter(conditions))
            }
            Plan::Project(project) => {
                let exprs: Vec<_> =
                    project.columns.iter().map(|column| column.value.clone()).collect();
                let conditions = if exprs.iter().any(Expr::is_volatile) { &[] } else { conditions };
                Self::lower_for(&project.input, conditions)?.project(vec![exprs], output)
            }
            Plan::Expand(expand) => {
                Self::lower(&expand.input)?.project(expand.projections.clone(), output)
            }
            Plan::Map(map) => {
                Self::lower(&map.input)?.then_giving(Step::Map(map.closures.clone()), output)
            }
            Plan::Generate(step) => {
                let (call, outer, kept) = (step.call.clone(), step.outer, step.kept.clone());
                Self::lower(&step.input)?.then_giving(Step::Generate { call, outer, kept }, output)
            }
            Plan::Sample(sample) => Self::lower(&sample.input)?.then(Step::Sample {
                fraction: sample.fraction,
                with_replacement: sample.with_replacement,
                seed: sample.seed,
            }),
            Plan::Limit(limit) => Self::lower(&limit.input)?
                .pruned_for_limit(limit.count.map(|count| count.saturating_add(limit.offset)))?
                .then(Step::Limit { offset: limit.offset, count: limit.count }),
            Plan::Union(union) => {
                let inputs = union.inputs.iter().map(|input| Self::lower(input).map(Arc::new));
                Self { inputs: inputs.collect::<Result<_>>()?, ..Self::leaf(Step::Union, output) }
            }
            Plan::Colocate(step) => Self::lower(&step.input)?
                .exchange_by(step.keys.clone())
                .then_giving(Step::Colocate(step.keys.clone(), step.holder), output),
            &Plan::Reuse(Reuse { ref input, number, is_required }) => {
                let input = Self::lower(input)?;
                let input = if is_required { input } else { input.freely_split() };
                input.then(Step::Reuse { number, is_required })
            }
            Plan::Aggregate(aggregate) => lower_aggregate(aggregate, output)?,
            Plan::Window(window) => lower_window(window, conditions, output)?,
            Plan::Join(join) => lower_join(join, output)?,
            Plan::Sort(sort) => lower_sort(sort)?,
            Plan::Repartition(repartition) => lower_repartition(repartition)?,
        })
    }

    fn leaf(step: Step, output: Vec<Attribute>) -> Self {
        Self { step, inputs: vec![], output, id: Default::default() }
    }

    /// Adds a step that keeps the columns.
    fn then(self, step: Step) -> Self {
        let output = self.output.clone();
        self.then_giving(step, output)
    }

    fn then_giving(self, step: Step, output: Vec<Attribute>) -> Self {
        Self { inputs: vec![Arc::new(self)], ..Self::leaf(step, output) }
    }

    fn project(self, projections: Vec<Vec<Expr>>, output: Vec<Attribute>) -> Self {
        let narrowed = self.narrowed_to(projections.iter().flatten());
        if let [only] = &projections[..]
            && only.iter().cloned().eq(narrowed.output.iter().map(Expr::from))
            && narrowed.output == output
        {
            return narrowed;
        }
        narrowed.then_giving(Step::Project(projections), output)
    }

    /// Keeps the columns, and computes more.
    fn append(self, added: Vec<Named<Expr>>) -> Self {
        if added.is_empty() {
            return self;
        }
        let columns = self.output.iter().map(Named::from).chain(added);
        let (exprs, output) = columns.map(|column| (column.value, column.output)).unzip();
        self.project(vec![exprs], output)
    }

    /// Prunes the columns that `users` do not need, so that a step which copies rows copies less.
    fn narrowed_to<'a>(mut self, users: impl Iterator<Item = &'a Expr>) -> Self {
        let users = Vec::from_iter(users);
        if let Step::Scan(scan) = &mut self.step {
            scan.members =
                super::members::used_members(users.iter().copied().chain(&scan.filters).collect());
        }
        if matches!(self.step, Step::Scan(_) | Step::Filter(_) | Step::Join(_)) {
            let used: AHashSet<ColumnId> =
                users.into_iter().flat_map(Expr::columns).map(|c| c.id).collect();
            self.output.retain(|column| used.contains(&column.id));
        }
        self
    }

    fn exchange_by(self, keys: Vec<Expr>) -> Self {
        self.then(Step::Exchange(match keys.is_empty() {
            true => Distribution::Single,
            false => Distribution::Hash { keys, partitions: None, seed: EXCHANGE_SEED },
        }))
    }
}

fn lower_aggregate(aggregate: &Aggregate, output: Vec<Attribute>) -> Result<PhysicalPlan> {
    let keys: Vec<_> = aggregate.keys.iter().map(|key| key.value.clone()).collect();
    let calls: Vec<_> = aggregate.aggregates.iter().map(|call| call.value.clone()).collect();
    let key_columns = &output[..keys.len()];
    let mut states = key_columns.to_vec();
    for named in &aggregate.aggregates {
        let (Kernel::Aggregate(kernel), false) = (&named.value.call.kernel, named.value.distinct)
        else {
            return Err(Error::internal("only plain aggregates can be lowered"));
        };
        let types = kernel.state_types().into_iter();
        states.extend(types.map(|state| Attribute::new(named.output.name.clone(), state)));
    }

    let merge = Step::FinalAggregate {
        keys: keys.len(),
        calls: calls.iter().map(|call| call.call.clone()).collect(),
    };
    let arguments = calls.iter().flat_map(|call| call.call.arguments.iter().chain(&call.filter));
    let mut input = PhysicalPlan::lower(&aggregate.input)?;
    if let Some(row) = super::statistics::answer(aggregate, &input) {
        return Ok(PhysicalPlan::leaf(Step::Values(vec![row]), output));
    }
    if !keys.iter().chain(arguments.clone()).any(Expr::is_volatile) {
        input = input.freely_split();
    }
    Ok(input
        .narrowed_to(keys.iter().chain(arguments))
        .then_giving(Step::PartialAggregate { keys, calls, pruning: None }, states)
        .exchange_by(key_columns.iter().map(Expr::from).collect())
        .then_giving(merge, output))
}

fn lower_window(
    window: &Window,
    conditions: &[Expr],
    output: Vec<Attribute>,
) -> Result<PhysicalPlan> {
    let step = Step::Window {
        partition_by: window.partition_by.clone(),
        order_by: window.order_by.clone(),
        calls: window.calls.iter().map(|call| call.value.clone()).collect(),
    };
    let mut input = PhysicalPlan::lower(&window.input)?;
    if let (Some(count), Some(key)) = (wanted_ranks(window, conditions), window.order_by.first()) {
        let group_by = window.partition_by.clone();
        input = input.then(Step::WindowGroupLimit { group_by, order_by: key.clone(), count });
    }
    Ok(input.exchange_by(window.partition_by.clone()).then_giving(step, output))
}

/// How many of each group's first rows `conditions` can keep, if those are few and the rows after
/// them change nothing that the window computes.
fn wanted_ranks(window: &Window, conditions: &[Expr]) -> Option<usize> {
    let is_rank = |call: &Named<WindowCall>| {
        matches!(
            call.value.call.kernel,
            Kernel::Window(WindowFunction::RowNumber | WindowFunction::Rank)
        )
    };
    let last_rank = |condition: &Expr| {
        let mut comparisons = [("<=", 0), ("=", 0), ("<", 1)].into_iter();
        comparisons.find_map(|(name, less)| match condition.as_call(name)? {
            [Expr::Column(rank), bound] if window.calls.iter().any(|call| call.output == *rank) => {
                usize::try_from(bound.as_literal()?.as_i64()?.checked_sub(less)?).ok()
            }
            _ => None,
        })
    };
    let count = conditions.iter().filter_map(last_rank).min()?;
    (window.calls.iter().all(is_rank) && (1..=MAX_WINDOW_GROUP_LIMIT).contains(&count))
        .then_some(count)
}

fn lower_sort(sort: &Sort) -> Result<PhysicalPlan> {
    let (mut plan, mut keys) = (PhysicalPlan::lower(&sort.input)?, sort.keys.clone());
    // Keys are looked at more than once, so the computed ones become columns first.
    let output = plan.output.clone();
    let mut exprs: Vec<Expr> = output.iter().map(Expr::from).collect();
    let (restore, mut widened) = (exprs.clone(), output.clone());
    for key in keys.iter_mut().filter(|key| !matches!(key.expr, Expr::Column(_))) {
        let column = Attribute::new(key.expr.to_string(), key.expr.data_type().clone());
        exprs.push(std::mem::replace(&mut key.expr, Expr::from(&column)));
        widened.push(column);
    }
    plan = plan.project(vec![exprs], widened).pruned_for_top_k(&keys, sort.limit)?;

    plan = match sort.limit {
        Some(count) if count <= MAX_TOP_K => {
            plan.push_top_k(&keys, count as usize)?;
            let top_k = Step::TopK(keys, count as usize);
            plan.freely_split()
                .then(top_k.clone())
                .then(Step::Exchange(Distribution::Single))
                .then(top_k)
        }
        count => {
            if !sort.within_partitions {
                plan = plan.then(Step::Exchange(Distribution::Range(keys.clone())));
            }
            plan = plan.then(Step::Sort(keys));
            if count.is_some() { plan.then(Step::Limit { offset: 0, count }) } else { plan }
        }
    };
    Ok(plan.project(vec![restore], output))
}

fn lower_repartition(repartition: &Repartition) -> Result<PhysicalPlan> {
    let partitions = repartition.partitions;
    Ok(PhysicalPlan::lower(&repartition.input)?.then(match &repartition.by {
        Partitioning::Coalesce => Step::Coalesce(partitions),
        &Partitioning::Even { min_rows } => {
            Step::Exchange(Distribution::Even { partitions, min_rows })
        }
        Partitioning::Hash(keys) => Step::Exchange(Distribution::Hash {
            keys: keys.clone(),
            partitions: Some(partitions),
            seed: EXCHANGE_SEED,
        }),
    }))
}

fn lower_join(join: &Join, output: Vec<Attribute>) -> Result<PhysicalPlan> {
    let (left, right) = (PhysicalPlan::lower(&join.left)?, PhysicalPlan::lower(&join.right)?);
    let sides = Sides([&left.output, &right.output]);
    let mut join = PlannedJoin::new(join, sides, EXCHANGE_SEED);
    let [of_left, of_right] = hoist_operands(&mut join, sides)?;
    let inputs = [left.append(of_left), right.append(of_right).freely_split()].map(Arc::new);
    Ok(PhysicalPlan::new(Step::Join(join), inputs.into(), output))
}
