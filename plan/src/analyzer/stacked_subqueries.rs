//! Correlated subqueries that stand on top of each other.
//!
//! To decorrelate a subquery may take a copy of its outer rows. Where those have such a subquery too,
//! the copies multiply at each level, so every few levels are computed once.

use std::sync::Arc;

use firesteel_core::Result;
use recursive::recursive;

use super::{Analyzer, Rows};
use crate::unresolved::Relation;
use crate::{Expr, Join, Plan, SubqueryKind};

/// How many copies of a step are too many. It is high, since no filter, limit or choice of columns
/// is pushed into a stack that is computed apart.
const MAX_COPIES: usize = 256;

/// Which stacks may be computed apart from the rest of their query.
#[derive(Clone, Copy, Default)]
pub(super) enum Stacks {
    #[default]
    All,
    Deterministic,
    None,
}

impl Stacks {
    /// The uses of a nondeterministic DataFrame agree only within one plan. So if one of the
    /// `repeated` plans is such, a stack that may hold a use of it stays in the query's plan.
    pub fn given_repeats(self, repeated: &[Arc<Plan>]) -> Self {
        match self {
            Self::All if !repeated.iter().all(|plan| plan.is_deterministic()) => {
                Self::Deterministic
            }
            _ => self,
        }
    }

    fn include(self, plan: &Plan) -> bool {
        match self {
            Self::All => true,
            Self::Deterministic => plan.is_deterministic(),
            Self::None => false,
        }
    }
}

impl Analyzer<'_> {
    /// The `rows` of `relation`, as a scan if their plan would have too many copies.
    pub(super) fn limiting_copies(self, relation: &Relation, rows: Rows) -> Result<Rows> {
        // A DataFrame's later steps may reach back through its `select`, but not through a scan.
        if !self.work.has_correlation.get() || self.is_in_level || rows.scope.before().is_some() {
            return Ok(rows);
        }
        let Stack { levels, copies } = Stack::of(&rows.plan);
        if levels < 2
            || copies < MAX_COPIES
            || !rows.plan.outer_columns().is_empty()
            || !self.work.stacks.include(&rows.plan)
        {
            return Ok(rows);
        }
        self.work.has_stack.set(true);
        let computed = self.compute_once(relation, Rows::new(Plan::clone(&rows.plan)))?;
        let values = computed.attributes().into_iter().map(Expr::Column);
        Ok(computed.project(values.zip(rows.scope.entries().iter().cloned())))
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Stack {
    /// How often decorrelation may repeat the step that it repeats most.
    copies: usize,
    /// How many of the steps above that one copy their input.
    levels: usize,
}

impl Stack {
    #[recursive]
    fn of(plan: &Plan) -> Self {
        let below = plan.inputs().into_iter().map(|input| Self::of(input)).max();
        let Self { copies, levels } = below.unwrap_or(Self { copies: 1, levels: 0 });
        let parts = plan.expressions().into_iter().flat_map(Expr::walk);
        let subqueries = parts.filter(|part| match part {
            Expr::Subquery(it) => {
                needs_domain(&it.plan, matches!(it.kind, SubqueryKind::Scalar(_)))
            }
            _ => false,
        });
        let is_lateral = matches!(plan, Plan::Join(Join { right, lateral: true, .. }) if needs_domain(right, true));
        let own = subqueries.count() + usize::from(is_lateral);
        Self { copies: copies.saturating_mul(1 + own), levels: levels + own.min(1) }
    }
}

/// Whether a subquery may have to be joined with the distinct values of its outer columns. One that
/// looks at a row at a time need not, and neither need a `joined` one whose outer columns are keys.
fn needs_domain(plan: &Plan, joined: bool) -> bool {
    let outer = plan.outer_columns();
    let groups =
        |step: &Plan| matches!(step, Plan::Aggregate(_) | Plan::Window(_) | Plan::Limit(_));
    // Whether `expr` uses outer columns, and whether it uses others.
    let uses = |expr: &Expr| {
        let columns = expr.columns();
        [true, false].map(|is_outer| columns.iter().any(|it| outer.contains(it) == is_outer))
    };
    let is_no_key = |part: Expr| match part.as_call("=").or(part.as_call("<=>")) {
        Some(operands) => operands.iter().any(|operand| uses(operand) == [true, true]),
        None => uses(&part)[0],
    };
    let has_only_keys =
        || !plan.walk().flat_map(Plan::expressions).flat_map(Expr::conjuncts).any(is_no_key);
    !outer.is_empty()
        && (plan.walk().any(|step| matches!(step, Plan::Union(_)))
            || plan.walk().any(groups) && !(joined && has_only_keys()))
}
