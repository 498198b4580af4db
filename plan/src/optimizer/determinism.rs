//! Which steps may give other rows when they run again.
//!
//! The order of the rows after a join or an aggregate depends on how the threads were scheduled.
//! So does whatever is computed from that order, such as the rounding of a float sum.

use firesteel_core::DataType;
use firesteel_functions::{Kernel, WindowFunction};

use crate::{CallExpr, Expr, FrameBound, Plan, Sort, WindowCall};

/// The aggregates whose results depend only on which values they are given.
const COMMUTATIVE: [&str; 9] =
    ["count", "count_if", "min", "max", "bool_and", "bool_or", "bit_and", "bit_or", "bit_xor"];

/// The aggregates that are commutative unless they add floats.
const ADDITIVE: [&str; 4] = ["sum", "try_sum", "avg", "try_avg"];

impl Plan {
    /// Whether a copy of the plan is sure to give the same rows, in some order.
    pub fn is_deterministic(&self) -> bool {
        self.walk().all(Self::is_deterministic_step)
    }

    /// The same of this step and its subqueries, if its inputs give the same rows.
    pub fn is_deterministic_step(&self) -> bool {
        let varies =
            |expr: &Expr| matches!(expr, Expr::Subquery(it) if !it.plan.is_deterministic());
        !is_nondeterministic(self)
            && !self.expressions().into_iter().flat_map(Expr::walk).any(varies)
    }
}

impl CallExpr {
    /// Whether this aggregate is sure to give the same result in any order of its rows.
    pub fn is_commutative(&self) -> bool {
        is_commutative(self)
    }
}

/// Whether this one step may give other rows, although its inputs give the same ones.
pub(super) fn is_nondeterministic(step: &Plan) -> bool {
    let depends_on_order = match step {
        Plan::Aggregate(step) => !step.aggregates.iter().all(|it| is_commutative(&it.value.call)),
        Plan::Window(step) => !step.calls.iter().all(|it| treats_peers_alike(&it.value)),
        Plan::Limit(_) | Plan::Sort(Sort { limit: Some(_), .. }) => true,
        Plan::Join(join) => matches!(join.kind, crate::JoinKind::AsOf(_)),
        Plan::Map(_) | Plan::Sample(_) | Plan::Colocate(_) => step.inputs()[0].walk().any(shuffles),
        _ => false,
    };
    depends_on_order || step.expressions().into_iter().any(Expr::is_volatile)
}

/// Whether the step's result depends on the partition and the position of each input row.
pub(super) fn is_positional(step: &Plan) -> bool {
    let counts_rows = |expr: &Expr| match expr {
        Expr::Call(call) => {
            matches!(call.kernel, Kernel::Stateful(_)) && !call.is("spark_partition_id")
        }
        _ => false,
    };
    matches!(step, Plan::Sample(_))
        || step.expressions().into_iter().flat_map(Expr::walk).any(counts_rows)
}

/// Whether the engine chooses the order or the partitions of the step's rows while it runs.
fn shuffles(step: &Plan) -> bool {
    matches!(
        step,
        Plan::Join(_) | Plan::Aggregate(_) | Plan::Window(_) | Plan::Colocate(_) | Plan::Sort(_)
    )
}

fn is_commutative(call: &CallExpr) -> bool {
    let is_exact = || !call.arguments.iter().any(|it| it.data_type().contains(&DataType::is_float));
    COMMUTATIVE.iter().any(|name| call.is(name))
        || ADDITIVE.iter().any(|name| call.is(name)) && is_exact()
}

/// Whether the call's results are the same in any order of the rows that tie in the window's keys.
fn treats_peers_alike(WindowCall { call, frame, .. }: &WindowCall) -> bool {
    use WindowFunction::{CumeDist, DenseRank, PercentRank, Rank};
    let counts_rows = [&frame.start, &frame.end].iter().any(|it| matches!(it, FrameBound::Rows(_)));
    matches!(call.kernel, Kernel::Window(Rank | DenseRank | PercentRank | CumeDist))
        || is_commutative(call) && !counts_rows
}
