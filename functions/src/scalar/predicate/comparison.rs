//! Comparisons of any type. NaN equals itself and is above every number, and -0.0 equals 0.0.

use std::cmp::Ordering;

use arrow::array::{Array, BinaryViewArray, BooleanArray};
use arrow::buffer::BooleanBuffer;
use arrow::compute::and_kleene;
use firesteel_core::DataType::{self, *};
use firesteel_core::rows::bits::refine;
use firesteel_core::rows::{Halves, Native, Rows, byte_views};
use firesteel_core::views::INLINE_BYTES;
use firesteel_core::{Column, Result};
use firesteel_text::number::{storage_type, with_bits, with_float, with_integer};

use super::valid_rows;
use crate::coercion::is_orderable;
use crate::order::comparator;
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
    if equal.nulls().is_none() {
        return Ok(equal.into_parts().0);
    }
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
        let rows = Rows::new(&operands, a.rows(), &Boolean);
        let bits = if wanted.is_eq() { equal(rows, data_type) } else { less(rows, data_type) };
        Ok(BooleanArray::new(if negates { !&bits } else { bits }, rows.nulls()))
    }
}

/// The rows in which the two columns are equal.
fn equal(rows: Rows<'_>, data_type: &DataType) -> BooleanBuffer {
    fn integers<T: Native>(rows: Rows<'_>) -> BooleanBuffer {
        rows.bits(|(a, b): (T, T)| a == b)
    }
    match storage_type(data_type) {
        Float32 | Float64 => with_float!(data_type, T => {
            rows.bits(|(a, b): (T, T)| (a == b) | (a.is_nan() & b.is_nan()))
        }),
        Decimal { precision: ..=18, .. } => equal_low_halves(rows),
        Decimal { .. } => equal_halves(rows),
        String | Binary => equal_bytes(rows),
        integer if integer.is_integer() => with_bits!(integer, T => integers::<T>(rows)),
        _ => compare_each(rows, data_type, Ordering::Equal),
    }
}

/// The rows in which the first column is less than the second.
fn less(rows: Rows<'_>, data_type: &DataType) -> BooleanBuffer {
    match storage_type(data_type) {
        Float32 | Float64 => with_float!(data_type, T => {
            rows.bits(|(a, b): (T, T)| (!a.ge(&b)) & !a.is_nan())
        }),
        Decimal { precision: ..=18, .. } => rows.bits(|([a, _], [b, _]): (Halves, Halves)| a < b),
        Decimal { .. } => rows.bits(|([a_low, a], [b_low, b]): (Halves, Halves)| {
            (a < b) | ((a == b) & ((a_low as u64) < b_low as u64))
        }),
        String | Binary => less_bytes(rows),
        integer if integer.is_integer() => {
            with_integer!(integer, T => rows.bits(|(a, b): (T, T)| a < b))
        }
        _ => compare_each(rows, data_type, Ordering::Less),
    }
}

fn compare_each(rows: Rows<'_>, data_type: &DataType, wanted: Ordering) -> BooleanBuffer {
    let compare = comparator(rows.columns[0].values(), rows.columns[1].values(), data_type);
    let (left, right) = (rows.reader::<usize>(0), rows.reader::<usize>(1));
    BooleanBuffer::collect_bool(rows.count, |row| compare(left.get(row), right.get(row)) == wanted)
}

fn equal_halves(rows: Rows<'_>) -> BooleanBuffer {
    rows.bits(|([a, b], [c, d]): (Halves, Halves)| (a ^ c) | (b ^ d) == 0)
}

fn equal_low_halves(rows: Rows<'_>) -> BooleanBuffer {
    rows.bits(|([a, _], [b, _]): (Halves, Halves)| a == b)
}

/// A view holds all of a short value. Of a long one, its length and first bytes mostly decide.
fn equal_bytes(rows: Rows<'_>) -> BooleanBuffer {
    let sides = [0, 1].map(|index| byte_views(rows.columns[index].values()));
    let is_short = |side: &BinaryViewArray| {
        side.data_buffers().is_empty() || (side.len() == 1 && side.value(0).len() <= INLINE_BYTES)
    };
    if sides.iter().any(is_short) {
        return equal_halves(rows);
    }
    let ([left, right], positions) = (&sides, [0, 1].map(|index| rows.reader::<usize>(index)));
    refine(&equal_low_halves(rows), |row| {
        let (i, j) = (positions[0].get(row), positions[1].get(row));
        let (a, b) = (left.views()[i], right.views()[j]);
        if a as u32 as usize <= INLINE_BYTES { a == b } else { left.value(i) == right.value(j) }
    })
}

fn less_bytes(rows: Rows<'_>) -> BooleanBuffer {
    let prefix = |[head, _]: Halves| (head as u64).swap_bytes() as u32;
    let [left, right] = [0, 1].map(|index| byte_views(rows.columns[index].values()));
    let positions = [0, 1].map(|index| rows.reader::<usize>(index));
    let among_ties = refine(&rows.bits(|(a, b)| prefix(a) == prefix(b)), |row| {
        let (i, j) = (positions[0].get(row), positions[1].get(row));
        let (a, b) = (left.views()[i], right.views()[j]);
        if (a as u32).max(b as u32) as usize <= INLINE_BYTES {
            BinaryViewArray::inline_key_fast(a) < BinaryViewArray::inline_key_fast(b)
        } else {
            left.value(i) < right.value(j)
        }
    });
    &rows.bits(|(a, b)| prefix(a) < prefix(b)) | &among_ties
}
