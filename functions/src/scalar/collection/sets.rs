//! Arrays as sets. Results keep the order in which elements first appear.

use std::ops::Range;

use arrow::array::ArrayRef;
use arrow::buffer::OffsetBuffer;
use firesteel_encoders::{Column, DataType, Result};

use super::reshape::rearrange;
use crate::lists::{Picks, Repeats, Shape, children, elements, validity};
use crate::rows::{Reader, Rows};
use crate::{Bound, Call, Function};

pub(super) fn define() -> Vec<Function> {
    vec![
        Function::scalar("array_distinct(array)", |call| select(call, 1, |_, _| true))
            .summary("The array without repeated elements.")
            .example("array_distinct(array(5, 4, 5))", "[5,4]"),
        Function::scalar("array_union(left, right)", |call| select(call, 2, |_, _| true))
            .summary("The distinct elements that are in either array.")
            .example("array_union(array(4, 5), array(5, 6))", "[4,5,6]"),
        Function::scalar("array_intersect(left, right)", |call| select(call, 2, |l, r| l && r))
            .summary("The distinct elements that are in both arrays.")
            .example("array_intersect(array(4, 5), array(5, 6))", "[5]"),
        Function::scalar("array_except(left, right)", |call| select(call, 2, |_, right| !right))
            .summary("The distinct elements of `left` that are not in `right`.")
            .example("array_except(array(4, 5), array(5, 6))", "[4]"),
        Function::scalar("arrays_overlap(left, right)", arrays_overlap)
            .summary("Whether the arrays share an element, or null if a null leaves that open.")
            .example("arrays_overlap(array(4, 5), array(5, 6))", "true"),
    ]
}

/// The shape and the children of each row's arrays or maps, put end to end.
pub(super) fn joined(rows: Rows<'_>) -> Result<(Shape, Vec<ArrayRef>)> {
    let nulls = rows.nulls();
    let readers: Vec<Reader<'_, Range<usize>>> = rows.columns.iter().map(Reader::new).collect();
    let (mut picks, mut lengths) = (Picks::default(), vec![0; rows.count]);
    for row in (0..rows.count).filter(|row| nulls.as_ref().is_none_or(|n| n.is_valid(*row))) {
        for (source, range) in readers.iter().map(|reader| reader.get(row)).enumerate() {
            picks.reserve(range.len())?;
            lengths[row] += range.len();
            picks.extend(source, range);
        }
    }
    let fetch = |child: usize| {
        let sources = rows.columns.iter().map(|column| &children(column.values())[child]);
        picks.fetch(&sources.collect::<Vec<_>>())
    };
    let children = (0..children(rows.columns[0].values()).len()).map(fetch);
    let shape = Shape { offsets: OffsetBuffer::from_lengths(lengths), nulls };
    Ok((shape, children.collect::<Result<_>>()?))
}

/// Binds a `kernel` that is given each row's arrays end to end, and then the first one alone.
fn bind_sets(
    call: &Call<'_>,
    count: usize,
    returns: Option<DataType>,
    kernel: impl Fn(Rows<'_>, Repeats<'_>) -> Result<Column> + Send + Sync + 'static,
) -> Result<Bound> {
    call.expect_count(count..=count)?;
    let element = call.element_with(&call.element_type(0)?, &call.element_type(count - 1)?)?;
    let array = DataType::array(call.orderable(element.clone())?);
    call.takes(vec![array.clone(); count]).returns(returns.unwrap_or(array), move |rows| {
        let both = match rows.columns {
            [only] => only.clone(),
            _ => joined(rows).and_then(|(shape, mut children)| shape.arrays(children.remove(0)))?,
        };
        let columns = &[both, rows.columns[0].clone()];
        kernel(Rows { columns, ..rows }, Repeats::new(elements(&columns[0]), &element))
    })
}

/// Keeps the distinct elements that pass `keep`, which learns whether each array has the element.
fn select(call: &Call<'_>, count: usize, keep: fn(bool, bool) -> bool) -> Result<Bound> {
    bind_sets(call, count, None, move |rows, mut repeats| {
        let mut is_right = Vec::new();
        rearrange(rows, |(both, left): (Range<usize>, Range<usize>), picks| {
            let firsts = repeats.firsts(both.clone());
            is_right.clear();
            is_right.resize(both.len(), false);
            firsts[left.len()..].iter().for_each(|first| is_right[first - both.start] = true);
            let kept = both.enumerate().filter(|&(place, at)| {
                firsts[place] == at && keep(place < left.len(), is_right[place])
            });
            picks.extend(0, kept.map(|(_, at)| at));
        })
    })
}

fn arrays_overlap(call: &Call<'_>) -> Result<Bound> {
    bind_sets(call, 2, Some(DataType::Boolean), |rows, mut repeats| {
        let is_valid = validity(elements(&rows.columns[0]));
        rows.map(|(mut both, left): (Range<usize>, Range<usize>)| {
            let rights = &repeats.firsts(both.clone())[left.len()..];
            let overlaps = rights.iter().any(|&at| at < both.start + left.len() && is_valid(at));
            let is_sure = overlaps || left.is_empty() || rights.is_empty() || both.all(&is_valid);
            is_sure.then_some(overlaps)
        })
    })
}
