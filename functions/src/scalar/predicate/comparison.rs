//! Comparisons of any type. NaN equals itself and is above every number, and -0.0 equals 0.0.

use std::cmp::Ordering;

use arrow::array::{AsArray, BinaryViewArray, BooleanArray, MAX_INLINE_VIEW_LEN};
use arrow::buffer::BooleanBuffer;
use arrow::compute::and_kleene;
use arrow::datatypes::IntervalMonthDayNano;
use firesteel_encoders::DataType::{self, *};
use firesteel_encoders::{Column, Result};

use super::valid_rows;
use crate::coercion::is_orderable;
use crate::number::{storage_type, with_float, with_integer};
use crate::order::comparator;
use crate::rows::{Native, Rows, byte_views};
use crate::{Bound, Call, Function};

/// A test of how two values stand to each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

pub(super) fn define() -> Vec<Function> {
    use Comparison::*;
    let operator = |usage, comparison| Function::scalar(usage, move |call| bind(comparison, call));
    vec![
        operator("=(a, b)", Equal)
            .alias("==")
            .summary("Whether the values are equal. NaN equals NaN, and -0.0 equals 0.0.")
            .example("1 = 1.0", "true"),
        operator("!=(a, b)", NotEqual)
            .alias("<>")
            .summary("Whether the values differ.")
            .example("'a' != 'A'", "true"),
        operator("<(a, b)", Less)
            .summary("Whether `a` sorts before `b`. Strings go by their bytes, and NaN is last.")
            .example("'Z' < 'a'", "true"),
        operator("<=(a, b)", LessOrEqual)
            .summary("Whether `a` sorts before `b` or equals it.")
            .example("2 <= 2", "true"),
        operator(">(a, b)", Greater)
            .summary("Whether `a` sorts after `b`.")
            .example("array(1, 2) > array(1)", "true"),
        operator(">=(a, b)", GreaterOrEqual)
            .summary("Whether `a` sorts after `b` or equals it.")
            .example("1 >= NULL", "NULL"),
        Function::scalar("<=>(a, b)", bind_same)
            .alias("equal_null")
            .summary("Like `=`, but null equals null and nothing else.")
            .example("1 <=> NULL", "false"),
        Function::scalar("between(value, low, high)", bind_between)
            .summary("Whether `low <= value AND value <= high`.")
            .example("3 BETWEEN 1 AND 3", "true"),
    ]
}

fn bind(comparison: Comparison, call: &Call<'_>) -> Result<Bound> {
    call.expect_count(2..=2)?;
    let operand = call.comparison_type()?;
    if !is_orderable(&operand) && !matches!(comparison, Comparison::Equal | Comparison::NotEqual) {
        return Err(call.mismatch(0, "of a type that has an order"));
    }
    let bound = Bound::scalar(vec![operand.clone(); 2], Boolean, move |columns, _| {
        comparison.apply(&columns[0], &columns[1], &operand).map(Column::flat)
    });
    Ok(bound.strict().infallible())
}

fn bind_same(call: &Call<'_>) -> Result<Bound> {
    call.expect_count(2..=2)?;
    let operand = call.comparison_type()?;
    let bound = Bound::scalar(vec![operand.clone(); 2], Boolean, move |columns, _| {
        Ok(Column::flat(BooleanArray::new(same(&columns[0], &columns[1], &operand)?, None)))
    });
    Ok(bound.infallible())
}

fn bind_between(call: &Call<'_>) -> Result<Bound> {
    call.expect_count(3..=3)?;
    let operand = call.comparison_type()?;
    let mut bound = Bound::scalar(vec![operand.clone(); 3], Boolean, move |columns, _| {
        let above = Comparison::GreaterOrEqual.apply(&columns[0], &columns[1], &operand)?;
        let below = Comparison::LessOrEqual.apply(&columns[0], &columns[2], &operand)?;
        Ok(Column::flat(and_kleene(&above, &below)?))
    });
    bound.traits.strict =
        (1..3).all(|index| call.constant(index).is_some_and(|end| !end.is_null()));
    Ok(bound.infallible())
}

/// The rows in which two flat or constant columns are equal or both null.
pub(crate) fn same(left: &Column, right: &Column, data_type: &DataType) -> Result<BooleanBuffer> {
    let equal = Comparison::Equal.apply(left, right, data_type)?;
    let (left, right) = (valid_rows(left), valid_rows(right));
    Ok(&(&(&left & &right) & equal.values()) | &!&(&left | &right))
}

impl Comparison {
    /// Compares two flat or constant columns of `data_type`.
    pub(crate) fn apply(
        self,
        a: &Column,
        b: &Column,
        data_type: &DataType,
    ) -> Result<BooleanArray> {
        // The order is total, so two loops for each type serve all six.
        let (wanted, operands, negates) = match self {
            Self::Equal => (Ordering::Equal, [a, b], false),
            Self::NotEqual => (Ordering::Equal, [a, b], true),
            Self::Less => (Ordering::Less, [a, b], false),
            Self::GreaterOrEqual => (Ordering::Less, [a, b], true),
            Self::Greater => (Ordering::Less, [b, a], false),
            Self::LessOrEqual => (Ordering::Less, [b, a], true),
        };
        let operands = operands.map(Column::clone);
        let found = find(Rows::new(&operands, a.rows(), &Boolean), data_type, wanted)?;
        let (bits, nulls) = found.values().as_boolean().clone().into_parts();
        Ok(BooleanArray::new(if negates { !&bits } else { bits }, nulls))
    }
}

/// Whether the first column is less than the second, or else whether it is equal.
fn find(rows: Rows<'_>, data_type: &DataType, wanted: Ordering) -> Result<Column> {
    match storage_type(data_type) {
        Float32 | Float64 => with_float!(data_type, T => match wanted {
            Ordering::Less => rows.dense(|(a, b): (T, T)| (a < b) | (b.is_nan() & !a.is_nan())),
            _ => rows.dense(|(a, b): (T, T)| (a == b) | (a.is_nan() & b.is_nan())),
        }),
        Decimal { precision: ..=18, .. } if wanted.is_lt() => {
            rows.dense(|(a, b): (i128, i128)| (a as i64) < (b as i64))
        }
        Decimal { .. } => find_exact::<i128>(rows, wanted),
        CalendarInterval => find_exact::<IntervalMonthDayNano>(rows, wanted),
        String | Binary => Ok(find_bytes(rows, wanted)),
        integer if integer.is_integer() => {
            with_integer!(integer, T => find_exact::<T>(rows, wanted))
        }
        _ => {
            let compare = comparator(rows.columns[0].values(), rows.columns[1].values(), data_type);
            rows.map(|(a, b): (usize, usize)| compare(a, b) == wanted)
        }
    }
}

fn find_exact<T: Native>(rows: Rows<'_>, wanted: Ordering) -> Result<Column> {
    match wanted {
        Ordering::Less => rows.dense(|(a, b): (T, T)| a < b),
        _ => rows.dense(|(a, b): (T, T)| a == b),
    }
}

/// A view holds the length and the first four bytes, or all of a short value. That mostly decides.
fn find_bytes(rows: Rows<'_>, wanted: Ordering) -> Column {
    let [left, right] = [0, 1].map(|index| byte_views(rows.columns[index].values()));
    let (left_views, right_views) = (&left.views()[..], &right.views()[..]);
    let (left_at, right_at) = (rows.reader::<usize>(0), rows.reader::<usize>(1));
    let is_inline = |view: u128| view as u32 <= MAX_INLINE_VIEW_LEN;
    let bits = match (wanted, left_at.constant(), right_at.constant()) {
        (Ordering::Less, ..) => BooleanBuffer::collect_bool(rows.count, |row| {
            let (i, j) = (left_at.get(row), right_at.get(row));
            let [a, b] = [left_views[i], right_views[j]];
            let prefix = |view: u128| ((view >> 32) as u32).swap_bytes();
            if prefix(a) != prefix(b) {
                prefix(a) < prefix(b)
            } else if is_inline(a) && is_inline(b) {
                BinaryViewArray::inline_key_fast(a) < BinaryViewArray::inline_key_fast(b)
            } else {
                left.value(i) < right.value(j)
            }
        }),
        (_, None, Some(_)) if is_inline(right_views[0]) => {
            let wanted = right_views[0];
            BooleanBuffer::collect_bool(left_views.len(), |row| left_views[row] == wanted)
        }
        _ => BooleanBuffer::collect_bool(rows.count, |row| {
            let (i, j) = (left_at.get(row), right_at.get(row));
            let [a, b] = [left_views[i], right_views[j]];
            if is_inline(a) {
                a == b
            } else {
                a as u64 == b as u64 && left.value(i) == right.value(j)
            }
        }),
    };
    Column::flat(BooleanArray::new(bits, rows.nulls()))
}
