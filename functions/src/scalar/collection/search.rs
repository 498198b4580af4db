//! Looking for a value in an array.

use std::cmp::Ordering;
use std::ops::Range;

use firesteel_encoders::DataType::{self, Boolean, Int64};
use firesteel_encoders::{Column, Result};

use crate::lists::{elements, gather, pick, validity};
use crate::order::{Comparator, comparator};
use crate::rows::Rows;
use crate::{Bound, Call, Function};

pub(super) fn define() -> Vec<Function> {
    vec![
        Function::scalar("array_contains(array, value)", |call| {
            search(call, Some(Boolean), |rows, compare| {
                let is_valid = validity(elements(&rows.columns[0]));
                rows.map(|(mut range, value): (Range<usize>, usize)| {
                    let is_found = range.clone().any(|at| compare(at, value).is_eq());
                    (is_found || range.all(&is_valid)).then_some(is_found)
                })
            })
        })
        .summary("Whether the array holds `value`, or null if it does not but holds a null.")
        .example("array_contains(array(4, 5), 5)", "true"),
        Function::scalar("array_position(array, value)", |call| {
            search(call, Some(Int64), |rows, compare| {
                rows.map(|(mut range, value): (Range<usize>, usize)| {
                    range.position(|at| compare(at, value).is_eq()).map_or(0, |at| at as i64 + 1)
                })
            })
        })
        .summary("Where `value` first stands, counted from 1, or 0 if nowhere.")
        .example("array_position(array(4, 5, 5), 5)", "2"),
        Function::scalar("array_remove(array, value)", |call| {
            search(call, None, |rows, compare| {
                let (shape, picks) =
                    gather(rows, |(range, value): (Range<usize>, usize), picks| {
                        picks.extend(0, range.filter(|at| compare(*at, value).is_ne()));
                    })?;
                shape.arrays(picks.fetch(&[elements(&rows.columns[0])])?)
            })
        })
        .summary("The array without the elements that equal `value`.")
        .example("array_remove(array(4, 5, 4), 4)", "[5]"),
        Function::scalar("array_min(array)", |call| extreme(call, Ordering::Less))
            .summary("The least element that is not null.")
            .example("array_min(array(5, NULL, 4))", "4"),
        Function::scalar("array_max(array)", |call| extreme(call, Ordering::Greater))
            .summary("The greatest element that is not null.")
            .example("array_max(array(5, NULL, 4))", "5"),
    ]
}

/// Binds a `kernel` that compares an element with the value. It `returns` an array by default.
fn search(
    call: &Call<'_>,
    returns: Option<DataType>,
    kernel: fn(Rows<'_>, Comparator<'_>) -> Result<Column>,
) -> Result<Bound> {
    call.expect_count(2..=2)?;
    if let Some(untyped) = (0..2).find(|at| *call.data_type(*at) == DataType::Null) {
        return Err(call.mismatch(untyped, "of some type"));
    }
    let element = call.orderable(call.element_with(&call.element_type(0)?, call.data_type(1))?)?;
    let array = DataType::array(element.clone());
    let signature = call.takes([array.clone(), element.clone()]).infallible();
    signature.returns(returns.unwrap_or(array), move |rows| {
        kernel(rows, comparator(elements(&rows.columns[0]), rows.columns[1].values(), &element))
    })
}

fn extreme(call: &Call<'_>, better: Ordering) -> Result<Bound> {
    call.expect_count(1..=1)?;
    let element = call.orderable(call.element_type(0)?)?;
    call.takes([DataType::array(element.clone())]).infallible().returns(element, move |rows| {
        let elements = elements(&rows.columns[0]);
        let (compare, is_valid) =
            (comparator(elements, elements, rows.returns), validity(elements));
        pick(rows, elements, |range: Range<usize>| {
            let present = range.filter(|at| is_valid(*at));
            Ok(present.reduce(|best, at| if compare(at, best) == better { at } else { best }))
        })
    })
}
