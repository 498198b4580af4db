//! Casts among numbers and booleans. Rare pairs go by way of a wide type.

use arrow::array::AsArray;
use arrow::datatypes::Decimal128Type;
use firesteel_core::DataType::{self, *};
use firesteel_core::decimal::{self, DOUBLE_DIGITS};
use firesteel_core::rows::{Halves, Mode, Rows, bits, native_array};
use firesteel_core::{Column, Error, Result, doubles};
use firesteel_text as text;
use firesteel_text::number::{Integer, with_float, with_integer};
use num_traits::AsPrimitive;

use super::{failure, is_lossless};
use crate::halves::{self, widen};
use crate::{Bound, quotients};

const WHOLE: DataType = Decimal { precision: 20, scale: 0 };

pub(super) fn bind(from: &DataType, to: &DataType, mode: Mode) -> Bound {
    let source = from.clone();
    let kernel = move |rows: Rows<'_>| convert(rows, &source, rows.returns);
    let mut bound = Bound::rows([from.clone()], to.clone(), mode, kernel);
    bound.traits.infallible = is_lossless(from, to) || to.is_float() || *to == Boolean;
    bound
}

/// One step from `from` to `rows.returns`, on the way to `target`.
fn convert(rows: Rows<'_>, from: &DataType, target: &DataType) -> Result<Column> {
    let via = |wide: DataType| {
        let columns = &[convert(Rows { returns: &wide, ..rows }, from, target)?];
        convert(Rows { columns, ..rows }, &wide, target)
    };
    if let Some(column) = convert_small(rows, from) {
        return Ok(column);
    }
    match (from, rows.returns) {
        (Boolean, Int32) => Ok(from_flags::<i32>(rows)),
        (Boolean, Int64) => Ok(from_flags::<i64>(rows)),
        (Boolean, _) => via(Int64),
        (&Decimal { precision, scale }, _) => from_decimal(rows, precision, scale, target),
        (Float32, Float64) => rows.dense(|x: f32| f64::from(x)),
        (Float32, _) => via(Float64),
        (Float64, Boolean) => rows.test(|x: f64| x != 0.0),
        (Float64, Float32) => rows.dense(|x: f64| x as f32),
        (Float64, &Decimal { precision, scale }) => rows.map(|x: f64| {
            let digits = || firesteel_text::float_to_decimal(x, precision, scale);
            x.is_finite().then(|| digits().ok_or_else(|| float_failure(x, target)))
        }),
        (Float64, Int64) => rows.checked(
            |x: f64| (x as i64, !(i64::MIN as f64..=i64::MAX as f64).contains(&x)),
            |x| float_failure(x, target),
        ),
        (Float64, UInt64) => {
            rows.map(|x: f64| num_traits::cast::<_, u64>(x).ok_or_else(|| float_failure(x, target)))
        }
        (UInt64, &WHOLE) => rows.dense(|n: u64| i128::from(n)),
        (_, Float64) => with_integer!(from, T => rows.dense(|n: T| n as f64)),
        (UInt64, _) => via(WHOLE),
        (Int64, Boolean) => rows.test(|n: i64| n != 0),
        (Int64, Float32) => rows.dense(|n: i64| n as f32),
        (Int64, &Decimal { precision, scale }) => {
            let (factor, whole) = (decimal::power_of_ten(scale), precision - scale);
            let scaled = |n: i128| (n.wrapping_mul(factor), !decimal::fits(n, whole));
            rows.checked(|n: i64| scaled(n.into()), |n| failure(n, target))
        }
        (Int64, to) => with_integer!(to, T => {
            rows.checked(|n: i64| (T::truncate(n), T::try_from(n).is_err()), |n| failure(n, target))
        }),
        (_, Int64) => with_integer!(from, T => rows.dense(|n: T| AsPrimitive::<i64>::as_(n))),
        _ => via(Int64),
    }
}

/// The step in vector instructions, where the general one has none and the values are small enough.
fn convert_small(rows: Rows<'_>, from: &DataType) -> Option<Column> {
    let unit = |digits: u8| (digits <= DOUBLE_DIGITS).then(|| decimal::power_of_ten(digits) as i64);
    let most =
        |precision: u8| i64::try_from(decimal::power_of_ten(precision) - 1).unwrap_or(i64::MAX);
    let fitted =
        |(n, is_unfit): (i64, bool), most: i64| (widen(n), is_unfit | (n > most) | (n < -most));
    match (from, rows.returns) {
        (Float64, Int64) => rows.attempt(|x: f64| {
            let (whole, is_unfit) = doubles::floor(x.abs());
            (if x < 0.0 { whole.wrapping_neg() } else { whole }, is_unfit)
        }),
        (Float64, &Decimal { precision, scale }) => {
            let (unit, most) = (unit(scale)? as f64, most(precision));
            rows.attempt(|x: f64| fitted(decimal::round_short(x, unit, false), most))
        }
        (Int64, &Decimal { precision, scale }) => {
            let (unit, most) = (unit(scale)?, most(precision));
            let most = most / unit;
            rows.attempt(|n: i64| (widen(n.wrapping_mul(unit)), fitted((n, false), most).1))
        }
        (&Decimal { scale, .. }, Float64) => {
            let unit = unit(scale)? as f64;
            rows.attempt(|n: Halves| (doubles::to_double(n[0]) / unit, halves::is_beyond(n)))
        }
        (&Decimal { scale, .. }, Int64) => {
            let unit = unit(scale)?;
            rows.attempt(|n| halves::truncate(n, unit))
        }
        (&Decimal { scale, .. }, Int32) => {
            let unit = unit(scale)?;
            rows.attempt(|n| {
                let (whole, is_unfit) = halves::truncate(n, unit);
                (whole as i32, is_unfit | i32::try_from(whole).is_err())
            })
        }
        (&Decimal { scale: places, .. }, &Decimal { precision, scale }) if scale < places => {
            let (dropped, most) = (places - scale, most(precision));
            unit(dropped)
                .and_then(|unit| rows.attempt(|n| fitted(halves::shorten(n, unit), most)))
                .or_else(|| quotients::shorten(rows, dropped, precision))
        }
        (&Decimal { precision: digits, scale: places }, &Decimal { precision, scale }) => {
            if let (true, Column::Flat(same)) =
                (places == scale && digits <= precision, &rows.columns[0])
            {
                let same = same.as_primitive::<Decimal128Type>().clone();
                return Some(Column::flat(same.with_data_type(rows.returns.to_arrow())));
            }
            let unit = unit(scale - places)?;
            let most = most(precision) / unit;
            rows.attempt(|n: Halves| {
                (widen(n[0].wrapping_mul(unit)), fitted((n[0], halves::is_wide(n)), most).1)
            })
        }
        _ => None,
    }
}

fn from_flags<T: Integer>(rows: Rows<'_>) -> Column {
    let words = bits::to_words(&bits::rows_that_are(true, &rows.columns[0]));
    let spread =
        |word: u64| std::array::from_fn::<_, 64, _>(|bit| T::truncate((word >> bit & 1) as i64));
    let mut numbers = words.into_iter().map(spread).collect::<Vec<_>>().into_flattened();
    numbers.truncate(rows.count);
    Column::Flat(native_array(numbers, rows.nulls(), rows.returns))
}

fn from_decimal(rows: Rows<'_>, digits: u8, places: u8, target: &DataType) -> Result<Column> {
    let error = |n| failure(text::decimal_string(n, places), target);
    let unit = decimal::power_of_ten(places);
    match *rows.returns {
        Boolean => rows.test(|[low, high]: Halves| low | high != 0),
        Decimal { precision, scale } if scale >= places && precision - scale >= digits - places => {
            let factor = decimal::power_of_ten(scale - places);
            rows.dense(|n: i128| n.wrapping_mul(factor))
        }
        Decimal { precision, scale } => rows.map(|n: i128| {
            let rescaled = decimal::rescale(n, places, scale);
            rescaled.filter(|n| decimal::fits(*n, precision)).ok_or_else(|| error(n))
        }),
        Float32 | Float64 => {
            with_float!(rows.returns, T => rows.map(|n: i128| firesteel_text::decimal_to_float::<T>(n, places)))
        }
        _ => with_integer!(rows.returns, T => {
            rows.map(|n: i128| T::try_from(n / unit).map_err(|_| error(n)))
        }),
    }
}

fn float_failure(number: f64, target: &DataType) -> Error {
    let mut formatted = std::string::String::new();
    text::write_float(&mut formatted, number);
    failure(formatted, target)
}
