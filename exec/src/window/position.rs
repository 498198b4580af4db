//! The functions of a row's place in its partition.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, BooleanArray, Float64Array, Int32Array, UInt32Array};
use arrow::compute::kernels::zip::zip;
use firesteel_encoders::{Column, Result};
use firesteel_functions::WindowFunction;

use super::frames::{Framer, Span, Subset, spans};
use crate::cluster::Clustered;

/// `counted` is the rows whose values `lag`, `lead` and `nth_value` may give.
pub(super) fn compute(
    function: WindowFunction,
    arguments: &[Column],
    rows: &Clustered,
    counted: &Subset,
    framer: &mut Framer,
) -> Result<ArrayRef> {
    let ints = |values: Vec<i32>| Arc::new(Int32Array::from(values));
    let doubles = |values: Vec<f64>| Arc::new(Float64Array::from(values));
    Ok(match function {
        WindowFunction::RowNumber => ints(by_row(rows, |row, all| (row - all.start + 1) as i32)),
        WindowFunction::Ntile(buckets) => ints(by_row(rows, |row, all| bucket(row, all, buckets))),
        WindowFunction::Rank => ints(by_peers(rows, |peers, _, _| peers.start as i32 + 1)),
        WindowFunction::DenseRank => ints(by_peers(rows, |_, number, _| number)),
        WindowFunction::PercentRank => doubles(by_peers(rows, |peers, _, size| {
            f64::from(peers.start) / f64::from(size.max(2) - 1)
        })),
        WindowFunction::CumeDist => {
            doubles(by_peers(rows, |peers, _, size| f64::from(peers.end) / f64::from(size)))
        }
        WindowFunction::Shift(0) => arguments[0].flatten()?,
        WindowFunction::Shift(offset) => shift(arguments, rows, counted, offset)?,
        WindowFunction::NthValue(n) => {
            let nth = |frame| counted.narrow(frame).nth(n as usize - 1).map(|at| counted.row(at));
            arguments[0].take(&framer.frames(rows)?.iter().map(nth).collect())?.flatten()?
        }
    })
}

/// Computes each row's value from the row and its partition.
fn by_row<T>(rows: &Clustered, value: impl Fn(u32, &Span) -> T) -> Vec<T> {
    let mut values = Vec::with_capacity(rows.batch.rows());
    for partition in spans(&rows.group_starts) {
        values.extend(partition.clone().map(|row| value(row, &partition)));
    }
    values
}

/// Computes one value for each run of peers from where it lies in its partition, its number there
/// from 1, and the size of the partition.
fn by_peers<T: Copy>(rows: &Clustered, value: impl Fn(Span, i32, u32) -> T) -> Vec<T> {
    let mut values = Vec::with_capacity(rows.batch.rows());
    let mut runs = spans(&rows.peer_starts).peekable();
    for Span { start, end } in spans(&rows.group_starts) {
        for (run, number) in std::iter::from_fn(|| runs.next_if(|run| run.start < end)).zip(1..) {
            let value = value(run.start - start..run.end - start, number, end - start);
            values.resize(run.end as usize, value);
        }
    }
    values
}

/// The first buckets get one row more than the others.
fn bucket(row: u32, partition: &Span, buckets: u64) -> i32 {
    let (place, count) = (u64::from(row - partition.start), partition.len() as u64);
    let (size, larger) = (count / buckets, count % buckets);
    let bucket =
        if place < larger * (size + 1) { place / (size + 1) } else { (place - larger) / size };
    bucket as i32 + 1
}

fn shift(
    arguments: &[Column],
    rows: &Clustered,
    counted: &Subset,
    offset: i64,
) -> Result<ArrayRef> {
    let skipped = offset.unsigned_abs() as usize - 1;
    let sources = UInt32Array::from(by_row(rows, |row, partition| {
        let number = match offset < 0 {
            true => counted.narrow(&(partition.start..row)).nth_back(skipped),
            false => counted.narrow(&(row + 1..partition.end)).nth(skipped),
        };
        number.map(|number| counted.row(number))
    }));
    let values = arguments[0].take(&sources)?.flatten()?;
    match (arguments.get(2), sources.nulls()) {
        (Some(default), Some(found)) => {
            Ok(zip(&BooleanArray::new(found.inner().clone(), None), &values, &default.flatten()?)?)
        }
        _ => Ok(values),
    }
}
