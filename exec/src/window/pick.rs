//! Frames whose state is that of one of their rows, found in a constant time for each.

use arrow::array::ArrayRef;
use arrow::buffer::NullBuffer;
use firesteel_core::rows::nulls_of;
use firesteel_core::{Column, DataType, Result};
use firesteel_functions::order::comparator;
use firesteel_functions::{Combine, Span, slide};

use super::frames::Subset;

/// The state of each frame from that of each row, or `None` if `combine` does not just pick one.
pub(super) fn pick_states(
    combine: Combine,
    states: &ArrayRef,
    data_type: &DataType,
    frames: &[Span],
) -> Result<Option<Column>> {
    let states = Column::Flat(states.clone());
    let better = match combine {
        Combine::Add => return Ok(None),
        Combine::Pick { last, .. } => return pick_ends(&states, last, true, frames).map(Some),
        Combine::Best(better) => better,
    };
    let present = present_rows(&states);
    let compare = comparator(states.values(), states.values(), data_type);
    let best = |a: Option<u32>, b: Option<u32>| match (a, b) {
        (Some(old), Some(new)) if compare(new as usize, old as usize) == better => b,
        _ => a.or(b),
    };
    let add = |so_far, number: usize| best(so_far, Some(present.row(number as u32)));
    let frames = Vec::from_iter(frames.iter().map(|frame| present.narrow(frame)));
    states.take(&slide(&frames, None, add, best).into()).map(Some)
}

/// The first or the `last` of `values` in each frame, and null for an empty one.
pub(super) fn pick_ends(
    values: &Column,
    last: bool,
    ignores_nulls: bool,
    frames: &[Span],
) -> Result<Column> {
    let counted = if ignores_nulls { present_rows(values) } else { Subset::All };
    let ends = frames.iter().map(|frame| {
        let mut frame = counted.narrow(frame);
        if last { frame.next_back() } else { frame.next() }.map(|number| counted.row(number))
    });
    values.take(&ends.collect())
}

fn present_rows(values: &Column) -> Subset {
    Subset::new(nulls_of(values).as_ref().map(NullBuffer::inner))
}
