//! Rules that rewrite one aggregate into cheaper ones.

mod conditional;
mod distinct;
mod distinct_scans;
mod grouping_sets;
mod keys;
mod modes;
mod overlay;
mod selectors;
mod shifted_sums;

use firesteel_functions::Combine;

pub(super) use self::conditional::group_by_conditions;
pub(super) use self::distinct::expand_distinct_aggregates;
pub(super) use self::distinct_scans::scan_for_each_distinct;
pub(super) use self::grouping_sets::roll_up_finest_groups;
pub(super) use self::keys::remove_dependent_keys;
pub(super) use self::modes::count_values_for_mode;
pub(super) use self::shifted_sums::share_shifted_sums;
use crate::{AggregateCall, Expr, Named};

/// Whether the call has a small state, which can be merged in any order.
fn is_decomposable(call: &AggregateCall) -> bool {
    !call.distinct && matches!(call.call.traits.combine, Some(Combine::Add | Combine::Best(_)))
}

/// Whether the call is decomposable, and its state is small enough to keep for each distinct value.
fn has_small_state(Named { value, output }: &Named<AggregateCall>) -> bool {
    is_decomposable(value) && !output.data_type.is_variable_width()
}

/// Whether a group's key is the very value of each of its rows. Grouping takes -0.0 for 0.0.
pub(super) fn groups_exactly(key: &Expr) -> bool {
    !key.data_type().is_nested() && !key.data_type().is_float()
}

/// The keys of a first aggregate, and those of a second that passes them on as `keys`.
fn staged_keys(keys: &[Named<Expr>]) -> (Vec<Named<Expr>>, Vec<Named<Expr>>) {
    let stage = |key: &Named<Expr>| {
        let first = Named::new(key.output.name.clone(), key.value.clone());
        let second = Named { value: Expr::from(&first.output), output: key.output.clone() };
        (first, second)
    };
    keys.iter().map(stage).unzip()
}
