//! `mode` from the counts of a first aggregate.

use std::sync::Arc;

use super::{has_small_state, staged_keys};
use crate::optimizer::estimate::Estimator;
use crate::optimizer::{Rewrite, steps};
use crate::{AggregateCall, CallExpr, Expr, Named, Plan};

/// Rows are first counted by the keys and the value, as any groups are: in parallel, by dictionary
/// codes, and on disk if need be. The greatest count of each key then names its mode. Modes of two
/// different values would each need their own groups, so they stay.
pub(in crate::optimizer) fn count_values_for_mode(plan: &Arc<Plan>, _: &Estimator) -> Rewrite {
    let Plan::Aggregate(aggregate) = &**plan else { return Ok(None) };
    let is_mode = |it: &AggregateCall| it.call.is("mode") && !it.distinct && it.filter.is_none();
    let (modes, others): (Vec<_>, Vec<_>) =
        aggregate.aggregates.iter().partition(|call| is_mode(&call.value));
    let Some(value) = modes.first().map(|mode| &mode.value.call.arguments[0]) else {
        return Ok(None);
    };
    if value.is_volatile()
        || value.data_type().is_nested()
        || modes.iter().any(|mode| mode.value.call.arguments[0] != *value)
        || !others.iter().all(|call| has_small_state(call))
    {
        return Ok(None);
    }

    let (mut first_keys, keys) = staged_keys(&aggregate.keys);
    let (mut folds, mut merges) = steps::in_two_phases(others)?;
    let (counted, count) =
        (Named::new("value", value.clone()), steps::aggregate_call("count", Expr::boolean(true))?);
    for Named { value: mode, output } in modes {
        let is_descending = mode.call.arguments.get(2).cloned().unwrap_or(Expr::boolean(false));
        let arguments = vec![(&counted.output).into(), (&count.output).into(), is_descending];
        let call = CallExpr::operator("mode_by_count", arguments)?.into();
        let filter = Some(Expr::operator("isnotnull", [(&counted.output).into()])?);
        let value = AggregateCall { call, distinct: false, filter };
        merges.push(Named { value, output: output.clone() });
    }
    first_keys.push(counted);
    folds.push(count);
    let first = steps::aggregate(aggregate.input.clone(), first_keys, folds);
    Ok(Some(steps::select(steps::aggregate(first, keys, merges), &plan.output())))
}
