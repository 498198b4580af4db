//! Rules that remove, merge and move projections.

use std::sync::Arc;

use ahash::AHashMap;
use firesteel_core::DataType;

use super::conditions::Columns;
use super::simplify::inline;
use super::{Rewrite, steps};
use crate::expr::MAX_LINK_NODES;
use crate::{Attribute, Expr, Join, Named, Plan, Project, Substitution};

/// A projection that passes on all columns in order does nothing. One that renames them stays.
pub(super) fn remove_identity_projection(plan: &Plan) -> Rewrite {
    let Plan::Project(Project { input, columns }) = plan else { return Ok(None) };
    let is_same = |(a, b): (&Attribute, &Named<Expr>)| {
        *a == b.output && a.name == b.output.name && a.data_type == b.output.data_type
    };
    let is_identity = columns.iter().all(Named::is_passed_on) && {
        let given = input.columns();
        given.len() == columns.len() && given.into_iter().zip(columns).all(is_same)
    };
    Ok(is_identity.then(|| input.clone()))
}

/// A step that names all of its own columns computes those of a projection below it as well. The
/// evaluator computes a definition that is used twice just once. `rand()` would be two values, so
/// its projection stays.
pub(super) fn inline_projection(plan: &Plan) -> Rewrite {
    let (input, kept) = match plan {
        Plan::Project(step) => (&step.input, &[][..]),
        Plan::Aggregate(step) => (&step.input, &[][..]),
        Plan::Generate(step) => (&step.input, &step.kept[..]),
        _ => return Ok(None),
    };
    let Plan::Project(below) = &**input else { return Ok(None) };
    if matches!(plan, Plan::Project(step) if lengthens_chain(step, below)) {
        return Ok(None);
    }
    let definitions = definitions(&below.columns);
    let definitions =
        definitions.filter(|made| kept.iter().all(|column| !made.contains_key(&column.id)));
    Ok(definitions
        .and_then(|definitions| inline_all(plan.with_inputs([below.input.clone()]), &definitions)))
}

/// A projection that only picks, renames or packs columns can wait until after a join, which brings
/// joins together for ordering. On a side that may be filled with nulls, it stays.
pub(super) fn pull_projection_above_join(plan: &Plan) -> Rewrite {
    let Plan::Join(Join { kind, .. }) = plan else { return Ok(None) };
    let can_wait = |value: &Expr| {
        value.as_column().is_some()
            || (matches!(value.data_type(), DataType::Struct(_)) && value.is_harmless())
    };
    let pull = |at: usize| {
        let Plan::Project(below) = &**plan.inputs()[at] else { return None };
        if !kind.passes_on()[at] || !below.columns.iter().all(|column| can_wait(&column.value)) {
            return None;
        }
        let definitions = definitions(&below.columns)?;
        let mut join = plan.clone();
        *join.inputs_mut()[at] = below.input.clone();
        let columns = plan.output().into_iter().map(|output| {
            let value = definitions.get(&output.id).cloned().unwrap_or_else(|| Expr::from(&output));
            Named { value, output }
        });
        Some(steps::project(inline_all(Arc::new(join), &definitions)?, columns.collect()))
    };
    Ok(pull(0).or_else(|| pull(1)))
}

/// Equal aggregates are computed once. Two of `sum(rand())` are not equal.
pub(super) fn share_equal_aggregates(plan: &Plan) -> Rewrite {
    let Plan::Aggregate(aggregate) = plan else { return Ok(None) };
    let mut firsts = AHashMap::new();
    let mut calls = Vec::new();
    let mut columns: Vec<_> = aggregate.keys.iter().map(|key| Named::from(&key.output)).collect();
    for call in &aggregate.aggregates {
        let first = *firsts.entry(&call.value).or_insert_with(|| {
            calls.push(call.clone());
            &call.output
        });
        columns.push(Named { value: first.into(), output: call.output.clone() });
    }
    if calls.len() == aggregate.aggregates.len()
        || plan.expressions().into_iter().any(Expr::is_volatile)
    {
        return Ok(None);
    }
    let shared = steps::aggregate(aggregate.input.clone(), aggregate.keys.clone(), calls);
    Ok(Some(steps::project(shared, columns)))
}

/// How each column that is not just passed on is made, or `None` if one is volatile.
pub(super) fn definitions(columns: &[Named<Expr>]) -> Option<Substitution> {
    let made = columns.iter().filter(|column| !column.is_passed_on());
    made.map(|Named { value, output }| (!value.is_volatile()).then(|| (output.id, value.clone())))
        .collect()
}

/// Whether `above` computes more from a large column of `below`, and keeps that column too. In a chain
/// of such steps, every column would otherwise repeat the definitions of all those before it.
fn lengthens_chain(above: &Project, below: &Project) -> bool {
    let (mut kept, mut used) = (Columns::default(), Columns::default());
    for column in &above.columns {
        match column.value.as_column() {
            Some(passed) => kept.add([passed]),
            None => used.add_used([&column.value]),
        }
    }
    let mut links = below.columns.iter().filter(|it| used.has(&it.output) && kept.has(&it.output));
    links.any(|link| link.value.is_larger_than(MAX_LINK_NODES))
}

fn inline_all(step: Arc<Plan>, definitions: &Substitution) -> Option<Arc<Plan>> {
    let mut step = Arc::unwrap_or_clone(step);
    for expr in step.expressions_mut() {
        match expr.as_column().map(|column| definitions.get(&column.id)) {
            Some(None) => {}
            _ => *expr = inline(expr, definitions)?,
        }
    }
    Some(Arc::new(step))
}
