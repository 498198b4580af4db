//! Rules that remove sorting which makes no difference.

use std::sync::Arc;

use ahash::AHashSet;
use recursive::recursive;

use super::Rewrite;
use super::limits::most_rows;
use crate::{Expr, Join, JoinKind, Limit, Plan, Sort, SortKey};

/// The aggregates whose results do not depend on the order of their rows.
const UNORDERED: [&str; 5] = ["count", "sum", "avg", "min", "max"];

/// A sort is wasted on a step that does not look at the order. `collect_list` and `first` do look,
/// and a top-k also chooses rows.
pub(super) fn remove_unseen_sort(plan: &Plan) -> Rewrite {
    Ok(match plan {
        Plan::Aggregate(step) => {
            let mut calls = step.aggregates.iter().map(|call| &call.value.call);
            let is_unordered = calls.all(|call| UNORDERED.iter().any(|name| call.is(name)));
            is_unordered
                .then(|| unsorted(&step.input))
                .flatten()
                .map(|input| plan.with_inputs([input]))
        }
        Plan::Join(Join {
            left,
            right,
            kind: JoinKind::Semi | JoinKind::Anti | JoinKind::Mark(_),
            ..
        }) => unsorted(right).map(|right| plan.with_inputs([left.clone(), right])),
        _ => None,
    })
}

/// The plan without the sort that orders it, if it has one.
#[recursive]
fn unsorted(plan: &Plan) -> Option<Arc<Plan>> {
    match plan {
        Plan::Sort(Sort { input, limit: None, .. }) => {
            unsorted(input).or_else(|| Some(input.clone()))
        }
        Plan::Project(_) | Plan::Filter(_)
            if !plan.expressions().into_iter().any(Expr::is_volatile) =>
        {
            Some(plan.with_inputs([unsorted(plan.inputs()[0])?]))
        }
        _ => None,
    }
}

/// A constant or repeated key orders nothing, and neither does any key of a single row.
pub(super) fn remove_needless_keys(plan: &Plan) -> Rewrite {
    let Plan::Sort(sort) = plan else { return Ok(None) };
    let mut seen = AHashSet::new();
    let orders = |key: &&SortKey| key.expr.as_literal().is_none() && seen.insert(key.expr.clone());
    let keys: Vec<_> = sort.keys.iter().filter(orders).cloned().collect();
    let input = sort.input.clone();
    Ok(if !keys.is_empty() && most_rows(&input) > 1 {
        (keys.len() < sort.keys.len()).then(|| Arc::new(Plan::Sort(Sort { keys, ..sort.clone() })))
    } else if sort.limit.is_some() {
        Some(Arc::new(Plan::Limit(Limit { input, offset: 0, count: sort.limit })))
    } else {
        Some(input)
    })
}
