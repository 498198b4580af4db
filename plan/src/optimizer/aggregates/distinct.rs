//! `DISTINCT` aggregates as two rounds of plain ones.

use std::sync::Arc;

use ahash::AHashMap;
use firesteel_core::Result;
use firesteel_functions::Combine;

use super::overlay::Overlay;
use super::{groups_exactly, has_small_state, staged_keys};
use crate::optimizer::conditions::Columns;
use crate::optimizer::{Rewrite, steps};
use crate::{Aggregate, AggregateCall, Attribute, Expand, Expr, Named, Plan};

/// Groups by the keys and the distinct arguments, and then by the keys alone.
///
/// Aggregates that need different rows each get a copy of every row, which a tag tells apart. The
/// plain ones are computed in the first round, from a copy of their own, and handed on by the second.
pub(in crate::optimizer) fn expand_distinct_aggregates(plan: &Plan) -> Rewrite {
    let Plan::Aggregate(aggregate) = plan else { return Ok(None) };
    let sets = ArgumentSets::of(aggregate);
    match sets.distinct.len() {
        0 => Ok(None),
        _ if sets.need_no_copies() => group_twice(aggregate, &sets).map(Some),
        _ => group_copies(aggregate, &sets).map(Some),
    }
}

/// The calls of an aggregate, by the rows that they need.
pub(super) struct ArgumentSets<'a> {
    pub distinct: Vec<ArgumentSet<'a>>,
    pub plain: Vec<&'a Named<AggregateCall>>,
}

/// The calls that need the distinct values of the same arguments.
pub(super) struct ArgumentSet<'a> {
    arguments: Vec<&'a Expr>,
    filter: Option<&'a Expr>,
    pub calls: Vec<&'a Named<AggregateCall>>,
}

impl<'a> ArgumentSets<'a> {
    pub fn of(aggregate: &'a Aggregate) -> Self {
        let (mut distinct, mut numbers) = (vec![], AHashMap::new());
        let identity = |call: &'a AggregateCall| (varying(call), call.filter.as_ref());
        let (calls, mut plain): (Vec<_>, Vec<_>) =
            aggregate.aggregates.iter().partition(|call| call.value.distinct);
        for call in calls {
            let at = *numbers.entry(identity(&call.value)).or_insert_with(|| {
                let (arguments, filter) = identity(&call.value);
                distinct.push(ArgumentSet { arguments, filter, calls: vec![] });
                distinct.len() - 1
            });
            distinct[at].calls.push(call);
        }
        plain.retain(|&call| {
            let set = ignores_repeats(&call.value).then(|| numbers.get(&identity(&call.value)));
            set.flatten().map(|&at| distinct[at].calls.push(call)).is_none()
        });
        Self { distinct, plain }
    }

    /// Whether one grouping serves all calls: the plain ones keep a state for each distinct value,
    /// which must be small.
    pub fn need_no_copies(&self) -> bool {
        matches!(self.distinct[..], [ArgumentSet { filter: None, .. }])
            && self.plain.iter().all(|call| has_small_state(call))
    }
}

/// Whether the call gives the same for the distinct values as for all, as `min` and `max` do.
fn ignores_repeats(AggregateCall { call, .. }: &AggregateCall) -> bool {
    matches!(call.traits.combine, Some(Combine::Best(_)))
        && matches!(&call.arguments[..], [only] if groups_exactly(only) && !only.is_volatile())
}

/// The arguments to group by. If all are constant, the first still tells whether there are rows.
fn varying(call: &AggregateCall) -> Vec<&Expr> {
    let arguments = call.call.arguments.iter().enumerate();
    let varying = arguments.filter(|(at, argument)| *at == 0 || argument.as_literal().is_none());
    varying.map(|(_, argument)| argument).collect()
}

impl ArgumentSet<'_> {
    /// Its calls as plain aggregates of the first round's `columns`, in the rows that meet `filter`.
    fn second_round(
        &self,
        columns: &[Attribute],
        filter: Option<Expr>,
    ) -> Vec<Named<AggregateCall>> {
        let plain = |Named { value, output }: &Named<AggregateCall>| {
            let mut call = value.call.clone();
            for argument in &mut Arc::make_mut(&mut call).arguments {
                let at = self.arguments.iter().position(|grouped| *grouped == argument);
                if let Some(at) = at.filter(|_| argument.as_literal().is_none()) {
                    *argument = Expr::from(&columns[at]);
                }
            }
            let value = AggregateCall { call, distinct: false, filter: filter.clone() };
            Named { value, output: output.clone() }
        };
        self.calls.iter().copied().map(plain).collect()
    }
}

fn group_twice(aggregate: &Aggregate, sets: &ArgumentSets<'_>) -> Result<Arc<Plan>> {
    let ((mut first_keys, keys), set) = (staged_keys(&aggregate.keys), &sets.distinct[0]);
    first_keys.extend(set.arguments.iter().map(|&it| Named::new(it.to_string(), it.clone())));
    let columns: Vec<_> = first_keys[keys.len()..].iter().map(|key| key.output.clone()).collect();
    let (folds, merges) = steps::in_two_phases(sets.plain.iter().copied())?;
    let first = steps::aggregate(aggregate.input.clone(), first_keys, folds);
    let second = steps::aggregate(first, keys, [set.second_round(&columns, None), merges].concat());
    Ok(steps::select(second, &Plan::Aggregate(aggregate.clone()).output()))
}

fn group_copies(aggregate: &Aggregate, sets: &ArgumentSets<'_>) -> Result<Arc<Plan>> {
    let (first_keys, keys) = staged_keys(&aggregate.keys);
    let (mut overlay, mut placed) = (Overlay::new(), vec![]);
    let (mut first_calls, mut second_calls) = (vec![], vec![]);
    for (copy, set) in sets.distinct.iter().enumerate() {
        placed.push(overlay.place(set.arguments.iter().map(|argument| argument.data_type())));
        second_calls.extend(set.second_round(&placed[copy], Some(overlay.holds(copy)?)));
    }

    let mut results = steps::passed_on(&Plan::Aggregate(aggregate.clone()).output());
    let is_plain_copy = overlay.holds(sets.distinct.len())?;
    let has_rows = steps::aggregate_call("max", Expr::boolean(true))?;
    for &Named { value: call, output } in &sets.plain {
        let filter = Expr::and([is_plain_copy.clone()].into_iter().chain(call.filter.clone()));
        let partial = Attribute::from(&output.to_field());
        let value = AggregateCall::of_only_row(&partial, is_plain_copy.clone())?;
        let handed_on = Named { value, output: Attribute::from(&output.to_field()) };
        let mut value = Expr::from(&handed_on.output);
        if keys.is_empty() {
            value = steps::or_empty(&call.call, value, &Expr::from(&has_rows.output))?;
        }
        first_calls
            .push(Named { value: AggregateCall { filter, ..call.clone() }, output: partial });
        second_calls.push(handed_on);
        if let Some(result) = results.iter_mut().find(|result| result.output == *output) {
            result.value = value;
        }
    }
    second_calls.push(has_rows);

    let mut grouped: Vec<_> = first_keys.iter().map(|key| key.output.clone()).collect();
    let mut shared: Columns = grouped.iter().collect();
    shared.add_used(first_calls.iter().flat_map(|call| &call.value.call.arguments));
    shared.add_used(first_calls.iter().flat_map(|call| &call.value.filter));
    let input = steps::append(aggregate.input.clone(), first_keys);
    let copies = copy_rows(input, &shared, sets, &overlay, &placed)?;
    grouped.extend(overlay.columns.into_iter().chain([overlay.tag]));
    let first = steps::aggregate(copies, steps::passed_on(&grouped), first_calls);
    Ok(steps::project(steps::aggregate(first, keys, second_calls), results))
}

/// A copy of each row for each set, with just that set's arguments, and one with none for any plain
/// calls. A row that fails a set's filter has nulls there too, and a null tag.
fn copy_rows(
    input: Arc<Plan>,
    shared: &Columns,
    sets: &ArgumentSets<'_>,
    overlay: &Overlay,
    placed: &[Vec<Attribute>],
) -> Result<Arc<Plan>> {
    let shared: Vec<_> = input.output().into_iter().filter(|column| shared.has(column)).collect();
    let copy = |values: Vec<Expr>, tag: Expr| -> Vec<_> {
        shared.iter().map(Expr::from).chain(values).chain([tag]).collect()
    };
    let mut projections = vec![];
    for (number, (set, placed)) in sets.distinct.iter().zip(placed).enumerate() {
        let filtered = |value: &Expr| match set.filter {
            Some(filter) => Expr::operator("case", [filter.clone(), value.clone()]),
            None => Ok(value.clone()),
        };
        let values: Vec<_> = set.arguments.iter().copied().map(filtered).collect::<Result<_>>()?;
        projections.push(copy(overlay.fill(placed, &values), filtered(&Overlay::tag_of(number))?));
    }
    if !sets.plain.is_empty() {
        projections.push(copy(overlay.fill(&[], &[]), Overlay::tag_of(sets.distinct.len())));
    }
    let output = shared.iter().chain(&overlay.columns).chain([&overlay.tag]).cloned().collect();
    Ok(Arc::new(Plan::Expand(Expand { input, projections, output })))
}
