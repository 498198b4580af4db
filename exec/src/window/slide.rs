//! Frames of states that combine by one simple operation, in a constant time for each.

use std::cell::Cell;

use arrow::array::{Array, ArrayRef, UInt32Array};
use arrow::buffer::NullBuffer;
use firesteel_encoders::{Column, DataType, Result};
use firesteel_functions::Combine;
use firesteel_functions::order::comparator;
use firesteel_functions::rows::{Native, native_array, natives};

use super::frames::{Span, Subset};

/// The state of each frame from that of each row, or `None` if a total overflows.
pub(super) fn combine_states(
    combine: Combine,
    states: &ArrayRef,
    data_type: &DataType,
    frames: &[Span],
) -> Result<Option<Column>> {
    let nulls = states.logical_nulls().filter(|nulls| nulls.null_count() > 0);
    let present = Subset::new(nulls.as_ref().map(NullBuffer::inner));
    let frames = frames.iter().map(|frame| present.narrow(frame));
    let row = |number: Option<u32>| number.map(|number| present.row(number));
    let rows: UInt32Array = match combine {
        Combine::Add => {
            return Ok(match data_type {
                DataType::Float64 => {
                    totals(states, data_type, &present, frames, |a: f64, b| Some(a + b))
                }
                DataType::Int64 => totals(states, data_type, &present, frames, i64::checked_add),
                _ => totals(states, data_type, &present, frames, i128::checked_add),
            });
        }
        Combine::First => frames.map(|mut frame| row(frame.next())).collect(),
        Combine::Last => frames.map(|mut frame| row(frame.next_back())).collect(),
        Combine::Best(better) => {
            let compare = comparator(states, states, data_type);
            let best = |a: Option<u32>, b: Option<u32>| match (a, b) {
                (Some(old), Some(new)) if compare(new as usize, old as usize) == better => b,
                _ => a.or(b),
            };
            slide(frames, |number| Some(present.row(number)), best).into()
        }
    };
    Column::Flat(states.clone()).take(&rows).map(Some)
}

fn totals<T: Native>(
    states: &ArrayRef,
    data_type: &DataType,
    present: &Subset,
    frames: impl Iterator<Item = Span> + Clone,
    add: impl Fn(T, T) -> Option<T>,
) -> Option<Column> {
    let (values, has_overflowed) = (natives::<T>(states), Cell::new(false));
    let add = |a, b| {
        add(a, b).unwrap_or_else(|| {
            has_overflowed.set(true);
            a
        })
    };
    let totals = slide(frames.clone(), |number| values[present.row(number) as usize], add);
    let nulls = Some(frames.map(|frame| !frame.is_empty()).collect::<NullBuffer>());
    let nulls = nulls.filter(|nulls| nulls.null_count() > 0);
    (!has_overflowed.get()).then(|| Column::Flat(native_array(totals, nulls, data_type)))
}

/// Frames this short are folded afresh, which adds floats in the order that Spark does.
const SHORT: usize = 8;

/// Folds the values of each frame. `T::default()` must change nothing that it is combined with.
///
/// A frame is a tail of an older stretch, all of whose tails are known, and a newer stretch that
/// grows. Nothing is ever subtracted, so an infinity or a huge value leaves no trace behind it.
fn slide<T: Copy + Default>(
    frames: impl Iterator<Item = Span>,
    value: impl Fn(u32) -> T,
    combine: impl Fn(T, T) -> T,
) -> Vec<T> {
    // `tails[n]` covers the `n` rows before `newer`.
    let (mut tails, mut newer, mut total) = (vec![T::default()], Span::default(), T::default());
    let fold = |total, rows: Span| rows.fold(total, |total, row| combine(total, value(row)));
    let results = frames.map(|frame| {
        if frame.len() <= SHORT {
            return fold(T::default(), frame);
        }
        let tail =
            newer.start.checked_sub(frame.start).and_then(|rows: u32| tails.get(rows as usize));
        if let Some(&tail) = tail.filter(|_| frame.end >= newer.end) {
            total = fold(total, newer.end..frame.end);
            newer.end = frame.end;
            return combine(tail, total);
        }
        tails.truncate(1);
        if frame.start >= newer.end {
            (newer, total) = (frame.clone(), fold(T::default(), frame));
            return total;
        }
        (newer, total) = (frame.end..frame.end, T::default());
        frame.rev().fold(T::default(), |tail, row| {
            tails.push(combine(value(row), tail));
            tails[tails.len() - 1]
        })
    });
    results.collect()
}
