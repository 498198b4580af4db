//! Several `DISTINCT` aggregates of a columnar table as a union of aggregates, one for each.

use std::sync::Arc;

use firesteel_core::Result;

use super::distinct::ArgumentSets;
use super::overlay::Overlay;
use super::staged_keys;
use crate::optimizer::conditions::Columns;
use crate::optimizer::copy::copy;
use crate::optimizer::estimate::Estimator;
use crate::optimizer::{Rewrite, steps};
use crate::{Aggregate, AggregateCall, Attribute, Expr, Named, Plan, Scan, Union};

/// With fewer rows than this for each group, merging two aggregates costs more than it saves.
const ROWS_PER_GROUP: f64 = 32.0;

/// Each set of distinct arguments gets a scan and a table of its own, whose keys are narrow and may
/// be dense or sorted. The plain calls get one more. Each gives one row for each group, and those
/// are then put side by side. A join, a text file or a `LIKE` would cost its work again for each
/// scan, so it is left alone.
pub(in crate::optimizer) fn scan_for_each_distinct(
    plan: &Arc<Plan>,
    estimator: &Estimator,
) -> Rewrite {
    let Plan::Aggregate(aggregate) = &**plan else { return Ok(None) };
    let Plan::Scan(scan @ Scan { limit: None, .. }) = &*aggregate.input else { return Ok(None) };
    let sets = ArgumentSets::of(aggregate);
    if sets.distinct.len() < if sets.plain.is_empty() { 2 } else { 1 } {
        return Ok(None);
    }
    let keys: Vec<_> = aggregate.keys.iter().map(|key| key.value.clone()).collect();
    let input = estimator.estimate(&aggregate.input);
    let is_columnar = !scan.table.statistics().columns.is_empty();
    if !is_columnar
        || !scan.filters.iter().chain(&keys).all(is_cheap)
        || plan.expressions().into_iter().any(Expr::is_volatile)
        || sets.need_no_copies() && input.groups(&keys) * ROWS_PER_GROUP > input.rows
    {
        return Ok(None);
    }
    let parts = sets.distinct.iter().map(|set| &set.calls[..]).chain([&sets.plain[..]]);
    let parts: Vec<_> = parts.filter(|calls| !calls.is_empty()).collect();
    Ok(Some(steps::select(side_by_side(aggregate, scan, &parts)?, &plan.output())))
}

/// Whether it costs little more than reading its columns. So does comparing strings for equality.
fn is_cheap(expr: &Expr) -> bool {
    let compared = ["=", "!=", "in", "isnotnull"].into_iter().find_map(|name| expr.as_call(name));
    compared.unwrap_or(std::slice::from_ref(expr)).iter().all(Expr::is_cheap)
}

fn side_by_side(
    aggregate: &Aggregate,
    scan: &Scan,
    parts: &[&[&Named<AggregateCall>]],
) -> Result<Arc<Plan>> {
    let (mut overlay, mut placed, mut picks) = (Overlay::new(), vec![], vec![]);
    for (part, calls) in parts.iter().enumerate() {
        placed.push(overlay.place(calls.iter().map(|call| &call.output.data_type)));
        for (call, column) in calls.iter().zip(&placed[part]) {
            let value = AggregateCall::of_only_row(column, overlay.holds(part)?)?;
            picks.push(Named { value, output: call.output.clone() });
        }
    }
    let (united_keys, keys) = staged_keys(&aggregate.keys);
    let output = united_keys.into_iter().map(|key| key.output);
    let output: Vec<_> =
        output.chain(overlay.columns.clone()).chain([overlay.tag.clone()]).collect();

    let input = |(part, calls): (usize, &&[&Named<AggregateCall>])| {
        let own = own_aggregate(aggregate, scan, calls)?;
        let mut values: Vec<_> = own.output().iter().map(Expr::from).collect();
        let results = values.split_off(keys.len());
        values.extend(overlay.fill(&placed[part], &results));
        values.push(Overlay::tag_of(part));
        let columns: Vec<_> = output.iter().map(|it| Attribute::from(&it.to_field())).collect();
        Ok(steps::project(own, steps::named(values, &columns)))
    };
    let inputs = parts.iter().enumerate().map(input).collect::<Result<_>>()?;
    Ok(steps::aggregate(Arc::new(Plan::Union(Union { inputs, output })), keys, picks))
}

/// A copy of the aggregate with just these `calls`, which reads only the columns that they need.
fn own_aggregate(
    aggregate: &Aggregate,
    scan: &Scan,
    calls: &[&Named<AggregateCall>],
) -> Result<Arc<Plan>> {
    let calls = calls.iter().copied().cloned().collect();
    let own = steps::aggregate(aggregate.input.clone(), aggregate.keys.clone(), calls);
    let mut used = Columns::default();
    used.add_used(own.expressions().into_iter().chain(&scan.filters));
    let columns = scan.columns.iter().filter(|column| used.has(&column.output)).cloned().collect();
    let (table, filters) = (scan.table.clone(), scan.filters.clone());
    copy(&own.with_inputs([Arc::new(Plan::Scan(Scan { table, columns, filters, limit: None }))]))
}
