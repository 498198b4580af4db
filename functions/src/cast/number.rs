//! Casts among numbers and booleans. Rare pairs go by way of a wide type.

use firesteel_encoders::DataType::{self, *};
use firesteel_encoders::{Column, Error, Result};
use num_traits::AsPrimitive;

use super::{Mode, failure, is_lossless};
use crate::number::{Integer, with_float, with_integer};
use crate::rows::Rows;
use crate::{Bound, decimal, text};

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
    match (from, rows.returns) {
        (Boolean, Int64) => rows.map(|flag: bool| i64::from(flag)),
        (Boolean, _) => via(Int64),
        (&Decimal { precision, scale }, _) => from_decimal(rows, precision, scale, target),
        (Float32, Float64) => rows.dense(|x: f32| f64::from(x)),
        (Float32, _) => via(Float64),
        (Float64, Boolean) => rows.dense(|x: f64| x != 0.0),
        (Float64, Float32) => rows.dense(|x: f64| x as f32),
        (Float64, &Decimal { precision, scale }) => rows.map(|x: f64| {
            let digits = || decimal::from_float(x, precision, scale);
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
        (Int64, Boolean) => rows.dense(|n: i64| n != 0),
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

fn from_decimal(rows: Rows<'_>, digits: u8, places: u8, target: &DataType) -> Result<Column> {
    let error = |n| failure(text::decimal_string(n, places), target);
    let unit = decimal::power_of_ten(places);
    match *rows.returns {
        Boolean => rows.dense(|n: i128| n != 0),
        Decimal { precision, scale } if scale >= places && precision - scale >= digits - places => {
            let factor = decimal::power_of_ten(scale - places);
            rows.dense(|n: i128| n.wrapping_mul(factor))
        }
        Decimal { precision, scale } => rows.map(|n: i128| {
            let rescaled = decimal::rescale(n, places, scale);
            rescaled.filter(|n| decimal::fits(*n, precision)).ok_or_else(|| error(n))
        }),
        Float64 if digits <= 15 => rows.dense(|n: i128| n as i64 as f64 / unit as i64 as f64),
        Float32 | Float64 => {
            with_float!(rows.returns, T => rows.map(|n: i128| decimal::to_float::<T>(n, places)))
        }
        _ => with_integer!(rows.returns, T => {
            rows.map(|n: i128| T::try_from(n / unit).map_err(|_| error(n)))
        }),
    }
}

fn float_failure(number: f64, target: &DataType) -> Error {
    let mut spelled = std::string::String::new();
    text::write_float(&mut spelled, number);
    failure(spelled, target)
}
