//! Spark's order on single values of any type.

use std::cmp::Ordering;

use arrow::array::{Array, AsArray};
use arrow::datatypes::IntervalMonthDayNano;
use firesteel_encoders::DataType::{self, *};

use crate::number::{Float, storage_type, with_float, with_integer};
use crate::rows::Input;

/// Compares a row of one flat array with a row of another.
pub type Comparator<'a> = Box<dyn Fn(usize, usize) -> Ordering + 'a>;

/// Orders the rows of two flat arrays of `data_type`, which must hold no map.
///
/// Nulls come first and NaN last, and -0.0 equals 0.0. Arrays and structs go part by part.
pub fn comparator<'a>(
    left: &'a dyn Array,
    right: &'a dyn Array,
    data_type: &DataType,
) -> Comparator<'a> {
    let compare = values(left, right, data_type);
    let nulls = [left.logical_nulls(), right.logical_nulls()];
    if nulls == [None, None] {
        return compare;
    }
    let is_valid =
        move |side: usize, row| nulls[side].as_ref().is_none_or(|nulls| nulls.is_valid(row));
    Box::new(move |i, j| match (is_valid(0, i), is_valid(1, j)) {
        (true, true) => compare(i, j),
        (a, b) => a.cmp(&b),
    })
}

fn values<'a>(left: &'a dyn Array, right: &'a dyn Array, data_type: &DataType) -> Comparator<'a> {
    match storage_type(data_type) {
        Null => Box::new(|_, _| Ordering::Equal),
        Boolean => by(left, right, bool::cmp),
        Float32 | Float64 => with_float!(data_type, T => by(left, right, floats::<T>)),
        Decimal { .. } => by(left, right, i128::cmp),
        String => by(left, right, <&str>::cmp),
        Binary => by(left, right, <&[u8]>::cmp),
        CalendarInterval => by(left, right, IntervalMonthDayNano::cmp),
        Array(element) => {
            let (left, right) = (left.as_list::<i32>(), right.as_list::<i32>());
            let compare = comparator(left.values(), right.values(), element);
            Box::new(move |i, j| {
                let span =
                    |offsets: &[i32], row: usize| offsets[row] as usize..offsets[row + 1] as usize;
                let (a, b) = (span(left.offsets(), i), span(right.offsets(), j));
                let by_length = a.len().cmp(&b.len());
                a.zip(b)
                    .map(|(a, b)| compare(a, b))
                    .find(|order| order.is_ne())
                    .unwrap_or(by_length)
            })
        }
        Struct(fields) => {
            let (left, right) = (left.as_struct(), right.as_struct());
            let members: Vec<_> = (fields.iter().enumerate())
                .map(|(at, field)| comparator(left.column(at), right.column(at), &field.data_type))
                .collect();
            Box::new(move |i, j| {
                members
                    .iter()
                    .fold(Ordering::Equal, |order, compare| order.then_with(|| compare(i, j)))
            })
        }
        integer => with_integer!(integer, T => by(left, right, T::cmp)),
    }
}

fn by<'a, T: Input<'a, Values: 'a>>(
    left: &'a dyn Array,
    right: &'a dyn Array,
    compare: impl Fn(&T, &T) -> Ordering + 'a,
) -> Comparator<'a> {
    let (left, right) = (T::values(left), T::values(right));
    Box::new(move |i, j| compare(&T::at(&left, i), &T::at(&right, j)))
}

fn floats<T: Float>(a: &T, b: &T) -> Ordering {
    a.partial_cmp(b).unwrap_or_else(|| a.is_nan().cmp(&b.is_nan()))
}
