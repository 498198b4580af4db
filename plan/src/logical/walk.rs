//! Looking through plans, and rewriting them.

use std::sync::Arc;

use ahash::AHashSet;
use firesteel_core::Result;
use recursive::recursive;
use smallvec::{SmallVec, smallvec};

use super::*;
use crate::{SubqueryKind, Substitution};

/// So many searches of a list of columns are quicker than making an index of it.
pub(crate) const SEARCHES: usize = 8;

/// Lists the inputs of a step, by shared or by mutable reference as the step was given.
macro_rules! inputs {
    ($plan:expr) => {
        match $plan {
            Plan::Scan(_) | Plan::Values(_) => smallvec![],
            Plan::Project(Project { input, .. })
            | Plan::Filter(Filter { input, .. })
            | Plan::Map(Map { input, .. })
            | Plan::Generate(Generate { input, .. })
            | Plan::Expand(Expand { input, .. })
            | Plan::Aggregate(Aggregate { input, .. })
            | Plan::Window(Window { input, .. })
            | Plan::Sort(Sort { input, .. })
            | Plan::Limit(Limit { input, .. })
            | Plan::Sample(Sample { input, .. })
            | Plan::Reuse(Reuse { input, .. })
            | Plan::Repartition(Repartition { input, .. })
            | Plan::Colocate(Colocate { input, .. }) => smallvec![input],
            Plan::Join(Join { left, right, .. }) => smallvec![left, right],
            Plan::Union(Union { inputs, .. }) => SmallVec::from_iter(inputs),
        }
    };
}

/// Lists the expressions of a step likewise. `$arguments` borrows those of a shared call.
macro_rules! expressions {
    ($plan:expr, $arguments:expr, $operands:expr) => {{
        let mut found = Vec::new();
        match $plan {
            Plan::Scan(Scan { filters: exprs, .. })
            | Plan::Colocate(Colocate { keys: exprs, .. })
            | Plan::Repartition(Repartition { by: Partitioning::Hash(exprs), .. }) => {
                found.extend(exprs);
            }
            Plan::Values(Values { rows, .. }) | Plan::Expand(Expand { projections: rows, .. }) => {
                found.extend(IntoIterator::into_iter(rows).flatten());
            }
            Plan::Project(Project { columns, .. }) => {
                found.extend(IntoIterator::into_iter(columns).map(|Named { value, .. }| value));
            }
            Plan::Filter(Filter { predicate, .. }) => found.push(predicate),
            Plan::Generate(Generate { call, .. }) => found.extend($arguments(call)),
            Plan::Aggregate(Aggregate { keys, aggregates, .. }) => {
                found.extend(IntoIterator::into_iter(keys).map(|Named { value, .. }| value));
                for Named { value: AggregateCall { call, filter, .. }, .. } in aggregates {
                    found.extend($arguments(call));
                    found.extend(filter);
                }
            }
            Plan::Window(Window { partition_by, order_by, calls, .. }) => {
                found.extend(partition_by);
                found.extend(IntoIterator::into_iter(order_by).map(|SortKey { expr, .. }| expr));
                for Named { value: WindowCall { call, frame, filter, .. }, .. } in calls {
                    found.extend($arguments(call));
                    found.extend(filter);
                    let Frame { start, end } = frame;
                    for bound in [start, end] {
                        if let FrameBound::Range { key, limit } = bound {
                            found.extend([key, limit]);
                        }
                    }
                }
            }
            Plan::Join(Join { kind, condition, .. }) => {
                found.extend(condition);
                if let JoinKind::AsOf(as_of) = kind {
                    found.extend($operands(as_of));
                }
            }
            Plan::Sort(Sort { keys, .. }) => {
                found.extend(IntoIterator::into_iter(keys).map(|SortKey { expr, .. }| expr));
            }
            Plan::Map(_) | Plan::Union(_) | Plan::Limit(_) => {}
            Plan::Sample(_) | Plan::Repartition(_) | Plan::Reuse(_) => {}
        }
        found
    }};
}

impl Plan {
    /// The steps that this one reads, from left to right.
    pub fn inputs(&self) -> SmallVec<[&Arc<Plan>; 2]> {
        inputs!(self)
    }

    /// The same, for replacing them.
    pub(crate) fn inputs_mut(&mut self) -> SmallVec<[&mut Arc<Plan>; 2]> {
        inputs!(self)
    }

    /// The expressions of this step alone. Of a call that is not scalar, those are its arguments.
    pub fn expressions(&self) -> Vec<&Expr> {
        fn arguments(call: &Arc<CallExpr>) -> &[Expr] {
            &call.arguments
        }
        fn operands(as_of: &AsOf) -> &[Expr] {
            &as_of.operands
        }
        expressions!(self, arguments, operands)
    }

    /// The same, for replacing them.
    pub(crate) fn expressions_mut(&mut self) -> Vec<&mut Expr> {
        fn arguments(call: &mut Arc<CallExpr>) -> &mut [Expr] {
            &mut Arc::make_mut(call).arguments
        }
        fn operands(as_of: &mut AsOf) -> &mut [Expr] {
            &mut as_of.operands
        }
        expressions!(self, arguments, operands)
    }

    /// This step and all those before it, each before its inputs. It does not enter subqueries.
    pub fn walk(&self) -> impl Iterator<Item = &Plan> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let next = pending.pop()?;
            pending.extend(next.inputs().into_iter().rev().map(Arc::as_ref));
            Some(next)
        })
    }

    /// The columns of enclosing queries that the plan uses, each once.
    #[recursive]
    pub(crate) fn outer_columns(&self) -> Vec<Attribute> {
        let mut outer: Vec<_> = self.expressions().into_iter().flat_map(Expr::columns).collect();
        if !outer.is_empty() {
            let sources = match self {
                Self::Scan(_) => self.columns(),
                _ => self.inputs().iter().flat_map(|input| input.columns()).collect(),
            };
            if outer.len() <= SEARCHES {
                outer.retain(|column| !sources.contains(&column));
            } else {
                let sources: AHashSet<_> = sources.into_iter().collect();
                outer.retain(|column| !sources.contains(column));
            }
        }
        for input in self.inputs() {
            outer.extend(input.outer_columns());
        }
        if outer.is_empty() {
            return outer;
        }
        let mut seen = AHashSet::new();
        if let Self::Join(Join { left, lateral: true, .. }) = self {
            seen.extend(left.columns().iter().map(|column| column.id));
        }
        outer.retain(|column| seen.insert(column.id));
        outer
    }

    /// Whether it has too many levels of `IN` subqueries to be copied. To look for nulls takes a
    /// copy of each, and so the copies multiply with each level.
    pub(crate) fn is_too_nested_to_copy(&self) -> bool {
        const MAX_COPIED_LEVELS: usize = 3;
        self.nests_in_subqueries(MAX_COPIED_LEVELS)
    }

    /// Whether `IN` subqueries nest so many `levels` deep in it.
    #[recursive]
    fn nests_in_subqueries(&self, levels: usize) -> bool {
        let nests = |expr: &Expr| match expr {
            Expr::Subquery(inner) => {
                let is_in = matches!(inner.kind, SubqueryKind::In(_));
                inner.plan.nests_in_subqueries(levels - usize::from(is_in))
            }
            _ => false,
        };
        levels == 0 || self.walk().flat_map(Self::expressions).flat_map(Expr::walk).any(nests)
    }

    /// Replaces each input. If none changes, the result is the same `Arc`.
    pub(crate) fn map_inputs(
        self: &Arc<Self>,
        replace: impl FnMut(&Arc<Plan>) -> Result<Arc<Plan>>,
    ) -> Result<Arc<Plan>> {
        let old = self.inputs();
        let new: SmallVec<[_; 2]> = old.iter().copied().map(replace).collect::<Result<_>>()?;
        let is_unchanged = new.iter().zip(old).all(|(new, old)| Arc::ptr_eq(new, old));
        Ok(if is_unchanged { self.clone() } else { self.with_inputs(new) })
    }

    /// This step on other inputs.
    pub fn with_inputs(&self, inputs: impl IntoIterator<Item = Arc<Plan>>) -> Arc<Plan> {
        let mut plan = self.clone();
        plan.inputs_mut().into_iter().zip(inputs).for_each(|(place, input)| *place = input);
        Arc::new(plan)
    }

    /// Replaces each expression of this step alone. If none changes, the result is the same `Arc`.
    pub(crate) fn map_expressions(
        self: &Arc<Self>,
        replace: impl FnMut(&Expr) -> Result<Expr>,
    ) -> Result<Arc<Plan>> {
        let old = self.expressions();
        let new: Vec<_> = old.iter().copied().map(replace).collect::<Result<_>>()?;
        if new.iter().zip(old).all(|(new, old)| new.is_same(old)) {
            return Ok(self.clone());
        }
        let mut plan = Plan::clone(self);
        plan.expressions_mut().into_iter().zip(new).for_each(|(place, expr)| *place = expr);
        Ok(Arc::new(plan))
    }

    /// Replaces columns of enclosing queries, in every step.
    #[recursive]
    pub fn substitute(self: &Arc<Self>, substitution: &Substitution) -> Result<Arc<Plan>> {
        self.map_inputs(|input| input.substitute(substitution))?
            .map_expressions(|expr| expr.substitute(substitution))
    }
}
