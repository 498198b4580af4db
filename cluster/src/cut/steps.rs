//! What cutting needs to know of each kind of step.

use firesteel_exec::{Distribution, PhysicalPlan, Step};
use firesteel_plan::table::Placement;
use firesteel_plan::{Expr, JoinKind, SortKey};

/// Whether `plan` has no scan to distribute, or only returns rows that the driver already holds.
pub(crate) fn needs_no_cluster(plan: &PhysicalPlan) -> bool {
    let hands_back = |step: &Step| match step {
        Step::Scan(scan) => {
            scan.filters.is_empty() && scan.reading.placement() == Placement::Driver
        }
        Step::Project(lists) => lists.iter().flatten().all(|it| matches!(it, Expr::Column(_))),
        other => matches!(other, Step::Limit { .. }),
    };
    walk(plan).all(hands_back) || !walk(plan).any(|step| matches!(step, Step::Scan(_)))
}

pub(super) fn walk(plan: &PhysicalPlan) -> impl Iterator<Item = &Step> {
    let mut pending = vec![plan];
    std::iter::from_fn(move || {
        let next = pending.pop()?;
        pending.extend(next.inputs.iter().map(|input| &**input));
        Some(&next.step)
    })
}

pub(super) fn sees_one_partition(step: &Step) -> bool {
    matches!(
        step,
        Step::Filter(_)
            | Step::Project(_)
            | Step::Map(_)
            | Step::Generate { .. }
            | Step::Sample { .. }
            | Step::PartialAggregate { .. }
            | Step::FinalAggregate { .. }
            | Step::Sort(_)
            | Step::TopK(..)
            | Step::WindowGroupLimit { .. }
            | Step::Window { .. }
            | Step::Colocate(..)
    )
}

/// Whether its rows may depend on the number of their partition.
pub(super) fn depends_on_partition(step: &Step) -> bool {
    matches!(step, Step::Map(_) | Step::Sample { .. }) || exprs(step).iter().any(Expr::is_volatile)
}

/// Whether its rows may depend on the order of its input. That order differs between tasks when a
/// join spills in only some of them.
pub(super) fn depends_on_order(step: &Step) -> bool {
    match step {
        Step::PartialAggregate { calls, .. } => calls.iter().any(|it| it.call.traits.ordered),
        Step::Join(join) => matches!(join.kind, JoinKind::AsOf(_)),
        other => matches!(other, Step::Limit { .. } | Step::TopK(..) | Step::Window { .. }),
    }
}

/// Whether it is sure to give the same rows in any order of its input. Partial states count as the
/// same if they merge to the same.
pub(super) fn is_commutative(step: &Step) -> bool {
    let is_exact = match step {
        Step::PartialAggregate { pruning, .. } => pruning.is_none(),
        Step::FinalAggregate { calls, .. } => calls.iter().all(|call| call.is_commutative()),
        other => !matches!(other, Step::WindowGroupLimit { .. }),
    };
    is_exact && !(runs_user_code(step) || depends_on_partition(step) || depends_on_order(step))
}

/// Whether it runs a closure, which may have effects and may cost anything.
pub(super) fn runs_user_code(step: &Step) -> bool {
    let is_users = |expr: &Expr| matches!(expr, Expr::Call(call) if call.function.is_users);
    matches!(step, Step::Map(_)) || exprs(step).iter().flat_map(Expr::walk).any(is_users)
}

fn exprs(step: &Step) -> Vec<Expr> {
    let of_keys = |keys: &[SortKey]| Vec::from_iter(keys.iter().map(|key| key.expr.clone()));
    match step {
        Step::Scan(scan) => scan.filters.clone(),
        Step::Values(lists) | Step::Project(lists) => lists.concat(),
        Step::Filter(exprs)
        | Step::Colocate(exprs, _)
        | Step::Exchange(Distribution::Hash { keys: exprs, .. }) => exprs.clone(),
        Step::Generate { call, .. } => vec![Expr::Call(call.clone())],
        Step::Sort(keys) | Step::TopK(keys, _) => of_keys(keys),
        Step::PartialAggregate { keys, calls, .. } => {
            let calls =
                calls.iter().flat_map(|it| [Some(Expr::Call(it.call.clone())), it.filter.clone()]);
            calls.flatten().chain(keys.iter().cloned()).collect()
        }
        Step::Window { partition_by, order_by, calls } => {
            let calls =
                calls.iter().flat_map(|it| [Some(Expr::Call(it.call.clone())), it.filter.clone()]);
            calls.flatten().chain(partition_by.iter().cloned()).chain(of_keys(order_by)).collect()
        }
        Step::Join(join) => {
            let keys = join.keys.iter().flat_map(|key| [&key.left, &key.right]);
            let nearest =
                if let JoinKind::AsOf(as_of) = &join.kind { &as_of.operands[..] } else { &[] };
            keys.chain(&join.residual).chain(nearest).cloned().collect()
        }
        _ => vec![],
    }
}
