//! Any aggregate over any frames.

use std::iter::once;
use std::sync::Arc;

use arrow::array::{ArrayRef, UInt32Array};
use firesteel_core::{Batch, Column, Result};
use firesteel_functions::{Accumulator, AggregateKernel, Combine, Groups, Span};

use super::pick::{pick_ends, pick_states};
use super::results::Pieces;
use super::tree::Tree;

/// An aggregate, and the state of the rows that come first in every frame but are not at hand.
#[derive(Clone, Copy)]
pub(super) struct Resumed<'a> {
    pub kernel: &'a Arc<dyn AggregateKernel>,
    /// One row of each column of the state, or nothing if there are no such rows.
    pub earlier: &'a [ArrayRef],
}

impl Resumed<'_> {
    /// An accumulator in which each of `count` groups has had the earlier rows.
    pub fn accumulator(self, count: usize) -> Result<Box<dyn Accumulator>> {
        let mut accumulator = self.kernel.accumulator();
        if !self.earlier.is_empty() {
            let ids: Vec<u32> = (0..count as u32).collect();
            let constant =
                |value: &ArrayRef| Column::Constant { value: value.clone(), rows: count };
            let states: Vec<_> = self.earlier.iter().map(constant).collect();
            accumulator.merge(Groups { ids: &ids, count }, &states)?;
        }
        Ok(accumulator)
    }
}

/// The aggregate of `arguments` in each of `frames`.
pub(super) fn compute(
    aggregate: Resumed<'_>,
    combine: Option<Combine>,
    arguments: &Batch,
    mut frames: Vec<Span>,
) -> Result<Pieces<Column>> {
    // Neighbours often share a frame, and it is computed once.
    let shared = frames
        .iter()
        .zip(&frames[1..])
        .map(|(a, b)| u32::from((a.start == b.start) & (a.end == b.end)));
    if shared.sum::<u32>() == 0 {
        let pieces = of_distinct_frames(aggregate, combine, arguments, frames)?;
        return Ok(Box::new(pieces.map(|results| results.map(Column::Flat))));
    }
    let mut number = 0;
    let later = frames.windows(2).map(|pair| {
        number += u32::from(pair[0] != pair[1]);
        number
    });
    let numbers = Vec::from_iter(once(0).chain(later));
    frames.dedup();
    let (mut row, mut first) = (0, 0);
    Ok(Box::new(of_distinct_frames(aggregate, combine, arguments, frames)?.map(move |results| {
        let results = results?;
        let end = first + results.len() as u32;
        let rows = numbers[row..].partition_point(|&number| number < end);
        let own = UInt32Array::from_iter_values(numbers[row..][..rows].iter().map(|it| it - first));
        (row, first) = (row + rows, end);
        repeated(results, own)
    })))
}

/// The result with each of `numbers`. A list is not copied for each of its rows, which may be many.
pub(super) fn repeated(results: ArrayRef, numbers: UInt32Array) -> Result<Column> {
    match results.data_type().is_nested() {
        true => Ok(Column::Dictionary { codes: numbers, values: results }),
        false => Column::Flat(results).take(&numbers),
    }
}

fn of_distinct_frames(
    aggregate: Resumed<'_>,
    combine: Option<Combine>,
    arguments: &Batch,
    frames: Vec<Span>,
) -> Result<Pieces<ArrayRef>> {
    Ok(match without_tree(aggregate, combine, arguments, &frames)? {
        Some(results) => Box::new(once(Ok(results))),
        None => Box::new(Tree::new(aggregate, arguments, frames)?),
    })
}

/// The results, if the frames or the aggregate allow a shortcut.
fn without_tree(
    aggregate: Resumed<'_>,
    combine: Option<Combine>,
    arguments: &Batch,
    frames: &[Span],
) -> Result<Option<ArrayRef>> {
    if let (Some(Combine::Pick { last, ignores_nulls }), []) = (combine, aggregate.earlier) {
        let values = Column::Flat(arguments.columns()[0].flatten()?);
        return pick_ends(&values, last, ignores_nulls, frames)?.flatten().map(Some);
    }
    let kernel = aggregate.kernel;
    let ends = frames.iter().try_fold(0, |end, frame| (frame.start == end).then_some(frame.end));
    if ends == Some(arguments.rows() as u32) {
        let mut ids = Vec::with_capacity(arguments.rows());
        frames.iter().zip(0..).for_each(|(frame, id)| ids.resize(frame.end as usize, id));
        let mut results = aggregate.accumulator(frames.len())?;
        results.update(Groups { ids: &ids, count: frames.len() }, arguments.columns())?;
        return results.finish(frames.len()).map(Some);
    }
    if let Some(results) = aggregate.accumulator(1)?.over_frames(frames, arguments.columns())? {
        return Ok(Some(results));
    }
    if let Some(combine) = combine {
        let ids: Vec<u32> = (0..arguments.rows().max(frames.len()) as u32).collect();
        let alone = |count: usize| Groups { ids: &ids[..count], count };
        let mut rows = kernel.accumulator();
        rows.update(alone(arguments.rows()), arguments.columns())?;
        let states = rows.into_states(arguments.rows())?.into_iter().zip(kernel.state_types());
        let states =
            states.map(|(states, data_type)| pick_states(combine, &states, &data_type, frames));
        if let Some(states) = states.collect::<Result<Option<Vec<Column>>>>()? {
            let mut results = aggregate.accumulator(frames.len())?;
            results.merge(alone(frames.len()), &states)?;
            return results.finish(frames.len()).map(Some);
        }
    }
    Ok(None)
}
