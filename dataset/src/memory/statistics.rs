//! Estimates about the columns of a table in memory.

use ahash::{AHashMap, RandomState};
use arrow::array::{Array, AsArray, PrimitiveArray};
use arrow::datatypes::*;
use firesteel_encoders::{Column, DataType, Value};
use firesteel_plan::ColumnStatistics;

use super::MemoryTable;

/// How many rows are looked at to estimate the number of distinct values.
const SAMPLE_ROWS: usize = 4096;

pub(super) fn of_column(table: &MemoryTable, at: usize) -> ColumnStatistics {
    let data_type = &table.schema[at].data_type;
    if data_type.is_nested() {
        return ColumnStatistics::default();
    }
    let pieces: Vec<_> = table.batches().map(|batch| &batch.columns()[at]).collect();
    let (rows, sample) = (table.rows(), sample(&pieces, data_type, table.rows()));
    let nulls = sample.iter().filter(|value| value.is_null()).count() * rows / sample.len().max(1);
    ColumnStatistics {
        range: range(&pieces, data_type),
        distinct: Some(distinct(&sample, rows)),
        nulls: Some(nulls as u64),
    }
}

/// One row from each of many equal stretches. Its place there varies, lest it fall in step with
/// values that repeat in a cycle.
fn sample(pieces: &[&Column], data_type: &DataType, rows: usize) -> Vec<Value> {
    let (stride, scatter) =
        (rows.div_ceil(SAMPLE_ROWS).max(1), RandomState::with_seeds(1, 2, 3, 4));
    let picks = (0..rows).step_by(stride).map(|row| row + scatter.hash_one(row) as usize % stride);
    let (mut picks, mut start, mut sample) = (picks.peekable(), 0, vec![]);
    for piece in pieces {
        while let Some(row) = picks.next_if(|row| *row < start + piece.rows()) {
            let place = match piece {
                Column::Flat(_) => Some(row - start),
                Column::Constant { .. } => Some(0),
                Column::Dictionary { codes, .. } => {
                    codes.is_valid(row - start).then(|| codes.value(row - start) as usize)
                }
            };
            sample.push(place.map_or(Value::Null, |at| Value::read(piece.values(), data_type, at)));
        }
        start += piece.rows();
    }
    sample
}

/// The estimator of Haas and Stokes: the more values were seen just once, the more were missed.
fn distinct(sample: &[Value], rows: usize) -> u64 {
    let mut counts = AHashMap::<&Value, u32>::new();
    sample.iter().for_each(|value| *counts.entry(value).or_default() += 1);
    let singles = counts.values().filter(|count| **count == 1).count() as f64;
    let unseen_share = 1.0 - sample.len() as f64 / rows as f64;
    (counts.len() as f64 / (1.0 - unseen_share * singles / sample.len() as f64)).round() as u64
}

fn range(pieces: &[&Column], data_type: &DataType) -> Option<(Value, Value)> {
    let range = match data_type {
        DataType::Int8 => range_of::<Int8Type>,
        DataType::Int16 => range_of::<Int16Type>,
        DataType::Int32 => range_of::<Int32Type>,
        DataType::Int64 => range_of::<Int64Type>,
        DataType::UInt32 => range_of::<UInt32Type>,
        DataType::UInt64 => range_of::<UInt64Type>,
        DataType::Float64 => range_of::<Float64Type>,
        DataType::Decimal { .. } => range_of::<Decimal128Type>,
        DataType::Date => range_of::<Date32Type>,
        _ => return None,
    };
    range(pieces, data_type)
}

fn range_of<T: ArrowPrimitiveType>(
    pieces: &[&Column],
    data_type: &DataType,
) -> Option<(Value, Value)> {
    let arrays = pieces.iter().map(|piece| piece.values().as_primitive::<T>());
    let ends = arrays.flat_map(|array| [arrow::compute::min(array), arrow::compute::max(array)]);
    let ends: PrimitiveArray<T> = ends.collect();
    let ends = [arrow::compute::min(&ends)?, arrow::compute::max(&ends)?];
    let ends = PrimitiveArray::<T>::from_iter_values(ends);
    Some((Value::read(&ends, data_type, 0), Value::read(&ends, data_type, 1)))
}
