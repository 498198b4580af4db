//! Keeps an aggregate from computing groups that the joins after it will drop.

use std::sync::Arc;

use firesteel_encoders::Result;

use super::graph::{Graph, Input};
use super::sink_semi_join;
use crate::optimizer::conditions::Columns;
use crate::optimizer::copy::{copy, is_repeatable};
use crate::optimizer::estimate::Estimator;
use crate::optimizer::steps;
use crate::{Expr, Join, JoinKind, Named, Plan};

/// The share of its rows that the other input may keep at most.
const MOST_KEPT: f64 = 0.15;
/// The share of the aggregate's work that computing the other input again may take at most.
const MOST_WORK: f64 = 0.5;

/// An aggregate that is joined by a key to a cheap and well filtered input first drops the rows whose
/// key is not there. Whole groups go, so the others are unchanged. Correlated subqueries gain most.
pub(super) fn reduce_aggregates(graph: &mut Graph, estimator: &Estimator) -> Result<()> {
    for at in 0..graph.inputs.len() {
        if let Some(reduced) = reduce(graph, at, estimator)? {
            graph.inputs[at].plan = reduced;
        }
    }
    Ok(())
}

fn reduce(graph: &Graph, at: usize, estimator: &Estimator) -> Result<Option<Arc<Plan>>> {
    let Input { plan, estimate } = &graph.inputs[at];
    let Plan::Aggregate(aggregate) = &**plan else { return Ok(None) };
    let is_worthwhile = |Input { plan, estimate: other }: &Input| {
        other.rows <= other.unfiltered_rows * MOST_KEPT
            && other.work <= estimate.work * MOST_WORK
            && is_plain(plan)
    };
    let candidates = graph.keys.iter().filter_map(|key| {
        let column = key.value_in(1 << at)?.as_column()?;
        let grouped = &aggregate.keys.iter().find(|key| key.output == *column)?.value;
        let other = key.values.iter().find(|(other, _)| is_worthwhile(&graph.inputs[*other]))?;
        Some((key.distinct, grouped, other))
    });
    let best = candidates.max_by(|a, b| a.0.total_cmp(&b.0));
    let Some((_, grouped, (other, value))) = best.filter(|_| is_plain(plan)) else {
        return Ok(None);
    };

    let (source, value) = least_source(&graph.inputs[*other].plan, value);
    let wanted = copy(&steps::project(source.clone(), vec![Named::new("wanted", value.clone())]))?;
    let is_wanted = Expr::operator("=", [grouped.clone(), Expr::from(&wanted.output()[0])])?;
    let semi = steps::join(aggregate.input.clone(), wanted, JoinKind::Semi, vec![is_wanted]);
    Ok(Some(plan.with_inputs([sink_semi_join(&semi, estimator)?.unwrap_or(semi)])))
}

/// A plan with all the values that `value` has in `plan`. If a semi join on just that value picks
/// them, its right side has them too, for less work.
fn least_source<'a>(plan: &'a Arc<Plan>, value: &'a Expr) -> (&'a Arc<Plan>, &'a Expr) {
    if let Plan::Join(Join { right, kind: JoinKind::Semi, condition: Some(on), .. }) = &**plan
        && let Some([tested, listed]) = on.as_call("=")
        && tested == value
        && Columns::of(right).cover(listed)
    {
        return (right, listed);
    }
    (plan, value)
}

/// Whether the plan runs no user's closure, and surely gives the same rows each time.
fn is_plain(plan: &Plan) -> bool {
    let picks_rows = |step: &Plan| {
        matches!(
            step,
            Plan::Map(_) | Plan::Limit(_) | Plan::Sort(_) | Plan::Sample(_) | Plan::Window(_)
        )
    };
    is_repeatable(plan) && !plan.walk().any(picks_rows)
}
