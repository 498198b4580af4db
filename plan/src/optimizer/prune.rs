//! Column pruning: each step is told which of its columns are used, and asks its inputs likewise.

use std::sync::Arc;

use ahash::AHashMap;
use firesteel_core::Result;
use recursive::recursive;

use super::conditions::Columns;
use super::determinism::is_positional;
use super::{Rewrite, steps};
use crate::*;

/// Rows of so many columns keep one unused column for each [`USED_PER_UNUSED`]. Otherwise each of a
/// long chain of joins would get a projection that lists them all.
const WIDE: usize = 64;
const USED_PER_UNUSED: usize = 8;

/// Drops every column that the result does not depend on. A closure decodes whole rows, so it keeps
/// all of its input's columns, and an aggregate keeps its keys.
pub(super) fn prune_columns(plan: &Arc<Plan>) -> Rewrite {
    let mut kept = Kept { reused: AHashMap::new(), volatile: volatile_below_positional(plan) };
    loop {
        let before = kept.reused.clone();
        let pruned = exactly(plan, &plan.output(), &mut kept)?;
        if kept.reused == before {
            return Ok(Some(pruned));
        }
    }
}

/// The columns that stay although the steps above them may not use them.
struct Kept {
    /// Only one copy of a reused subplan runs, so each has the columns that any of them needs.
    reused: AHashMap<usize, Vec<bool>>,
    /// These keep filters above them. Without them rows would change places, and so the random
    /// values of a later step would depend on which columns a query uses.
    volatile: Columns,
}

fn volatile_below_positional(plan: &Plan) -> Columns {
    let later_steps = plan.walk().skip_while(|step| !is_positional(step)).skip(1);
    let columns = later_steps.flat_map(|step| match step {
        Plan::Project(project) => &project.columns[..],
        _ => &[],
    });
    columns.filter(|column| column.value.is_volatile()).map(|column| &column.output).collect()
}

/// The plan with just these of its columns, in this order.
fn exactly(plan: &Arc<Plan>, columns: &[Attribute], kept: &mut Kept) -> Result<Arc<Plan>> {
    Ok(steps::select(prune(plan, &columns.iter().collect(), kept)?, columns))
}

/// The plan with the `used` ones of its columns, and perhaps others that cost nothing.
#[recursive]
fn prune(plan: &Arc<Plan>, used: &Columns, kept: &mut Kept) -> Result<Arc<Plan>> {
    let mut step = Plan::clone(plan);
    match &mut step {
        Plan::Scan(Scan { columns, filters, .. }) => {
            let mut filtered = Columns::default();
            filtered.add_used(&*filters);
            columns.retain(|column| used.has(&column.output) || filtered.has(&column.output));
        }
        Plan::Values(Values { rows, output })
        | Plan::Expand(Expand { projections: rows, output, .. }) => {
            rows.iter_mut().for_each(|row| *row = at_used(row, output, used));
            output.retain(|column| used.has(column));
        }
        Plan::Project(project) => {
            project.columns.retain(|it| used.has(&it.output) || kept.volatile.has(&it.output));
        }
        Plan::Generate(generate) => generate.kept.retain(|column| used.has(column)),
        Plan::Aggregate(Aggregate { keys, aggregates, .. }) => {
            aggregates.retain(|call| used.has(&call.output));
            if keys.is_empty() && aggregates.is_empty() {
                return Ok(steps::one_row());
            }
        }
        Plan::Window(Window { input, calls, .. }) => {
            calls.retain(|call| used.has(&call.output));
            if calls.is_empty() {
                return prune(input, used, kept);
            }
        }
        Plan::Join(Join { left, kind: JoinKind::Mark(mark), .. }) if !used.has(mark) => {
            return prune(left, used, kept);
        }
        Plan::Union(Union { inputs, output }) => {
            for input in inputs {
                *input = exactly(input, &at_used(&input.output(), output, used), kept)?;
            }
            output.retain(|column| used.has(column));
            return Ok(Arc::new(step));
        }
        Plan::Map(_) => return plan.map_inputs(|input| exactly(input, &input.output(), kept)),
        Plan::Reuse(Reuse { input, number, .. }) => {
            let mut columns = input.output();
            let flags = kept.reused.entry(*number).or_insert_with(|| vec![false; columns.len()]);
            flags.iter_mut().zip(&columns).for_each(|(flag, column)| *flag |= used.has(column));
            let mut flags = flags.iter();
            columns.retain(|_| flags.next() == Some(&true));
            return plan.map_inputs(|input| exactly(input, &columns, kept));
        }
        _ => {}
    }
    prune_inputs(step, used, kept)
}

fn prune_inputs(step: Plan, used: &Columns, kept: &mut Kept) -> Result<Arc<Plan>> {
    let mut needed = Columns::default();
    needed.add_used(step.expressions());
    let copies_rows = match &step {
        Plan::Scan(_)
        | Plan::Values(_)
        | Plan::Project(_)
        | Plan::Expand(_)
        | Plan::Aggregate(_) => false,
        Plan::Generate(generate) => {
            needed.add(&generate.kept);
            false
        }
        other => {
            needed.add(step.columns().into_iter().filter(|column| used.has(column)));
            !matches!(other, Plan::Limit(_))
        }
    };
    Arc::new(step).map_inputs(|input| {
        let input = prune(input, &needed, kept)?;
        if !copies_rows {
            return Ok(input);
        }
        let mut columns = input.columns();
        let unused = columns.extract_if(.., |column| !needed.has(column)).count();
        if unused == 0 || columns.len() >= WIDE.max(unused * USED_PER_UNUSED) {
            return Ok(input);
        }
        let columns = Vec::from_iter(columns.into_iter().cloned());
        Ok(steps::select(input, &columns))
    })
}

/// The items at the positions where `output` has a used column.
fn at_used<T: Clone>(items: &[T], output: &[Attribute], used: &Columns) -> Vec<T> {
    let pairs = items.iter().zip(output);
    pairs.filter(|(_, column)| used.has(column)).map(|(item, _)| item.clone()).collect()
}
