//! Rounds numbers to decimal places.

use std::cmp::Ordering;

use firesteel_core::DataType::{self, *};
use firesteel_core::decimal::{self, bounded_type};
use firesteel_core::rows::{Native, Rows};
use firesteel_core::{Column, Error, Result, Value, doubles};
use firesteel_text::number::{with_float, with_integer};
use num_traits::AsPrimitive;

use crate::coercion::{decimal_type, signed_type};
use crate::{Bound, Call, Function, halves, quotients};

/// Doubles reach no further than this many places to either side of the point.
const MOST_PLACES: i64 = 400;

pub(super) fn define() -> Vec<Function> {
    vec![
        Function::scalar("round(x[, places])", |call| bind(call, Rounding::HalfUp))
            .summary("Rounds to so many places after the point, or before it if negative. Ties go away from zero.")
            .example("round(2.345, 2), round(250, -2)", "2.35, 300"),
        Function::scalar("bround(x[, places])", |call| bind(call, Rounding::HalfEven))
            .summary("Like `round`, but ties go to the even digit.")
            .example("bround(2.345, 2)", "2.34"),
        Function::scalar("ceil(x[, places])", |call| bind_directed(call, Rounding::Ceiling))
            .alias("ceiling")
            .summary("Rounds up.")
            .example("ceil(-1.5)", "-1"),
        Function::scalar("floor(x[, places])", |call| bind_directed(call, Rounding::Floor))
            .summary("Rounds down.")
            .example("floor(-1.5)", "-2"),
    ]
}

/// Which of its two neighbours a number goes to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Rounding {
    HalfUp,
    HalfEven,
    Ceiling,
    Floor,
}

impl Rounding {
    /// `digits` without its last `dropped` digits.
    #[inline]
    pub(crate) fn shorten(self, digits: i128, dropped: u32) -> i128 {
        let (unit, magnitude) = (10u128.saturating_pow(dropped), digits.unsigned_abs());
        let (kept, rest) = (magnitude / unit, magnitude % unit);
        let grows = match (self, rest.cmp(&(unit - rest))) {
            (Self::Ceiling, _) => rest > 0 && digits > 0,
            (Self::Floor, _) => rest > 0 && digits < 0,
            (Self::HalfEven, Ordering::Equal) => kept % 2 == 1,
            (_, side) => side.is_ge(),
        };
        (kept + u128::from(grows)) as i128 * digits.signum()
    }
}

/// Rounds the shortest decimal that stands for `number`, so 0.285 is a tie as it is to the eye.
#[inline]
pub(crate) fn round_float(number: f64, places: i32, rounding: Rounding) -> f64 {
    match short_unit(places).map(|unit| round_short(number, unit as f64, rounding)) {
        Some((rounded, false)) => rounded,
        _ => (short_unit(places).and_then(|unit| round_long(number, unit as f64)))
            .or_else(|| round_formatted(number, places, rounding))
            .unwrap_or(number),
    }
}

/// Ten to the power of `places`, if a double holds that.
fn short_unit(places: i32) -> Option<i64> {
    let places = u8::try_from(places).ok().filter(|places| *places <= decimal::DOUBLE_DIGITS)?;
    Some(decimal::power_of_ten(places) as i64)
}

/// Like [`round_float`] with no branch, unless it flags the number as too large.
#[inline(always)]
fn round_short(number: f64, unit: f64, rounding: Rounding) -> (f64, bool) {
    let (digits, is_long) = decimal::round_short(number, unit, rounding == Rounding::HalfEven);
    // A number this large has no digit to lose.
    let is_whole = number.abs() >= 1e16;
    let rounded = if is_whole { number } else { doubles::to_double(digits) / unit };
    (rounded, is_long & !is_whole)
}

/// Rounds a number with too many digits for [`round_short`], by arithmetic if it is far from a tie.
fn round_long(number: f64, unit: f64) -> Option<f64> {
    let scaled = number * unit;
    let nearest = scaled.round_ties_even();
    (0.5 - (scaled - nearest).abs() > scaled.abs() * 1e-15).then(|| nearest / unit)
}

fn round_formatted(number: f64, places: i32, rounding: Rounding) -> Option<f64> {
    let formatted = format!("{number:e}");
    let (mantissa, exponent) = formatted.split_once('e')?;
    let fraction = mantissa.split_once('.').map_or(0, |(_, fraction)| fraction.len());
    let dropped = fraction as i32 - exponent.parse::<i32>().ok()? - places;
    let digits =
        rounding.shorten(mantissa.replace('.', "").parse().ok()?, dropped.try_into().ok()?);
    format!("{digits}e{}", -places).parse().ok()
}

fn bind(call: &Call<'_>, rounding: Rounding) -> Result<Bound> {
    call.expect_count(1..=2)?;
    let operand = call.number_type(0)?;
    // Rounding to tens may leave the range of an unsigned type.
    let may_grow = call.constant(1).and_then(Value::as_i64).is_some_and(|places| places < 0);
    bind_as(call, if may_grow { signed_type(&operand) } else { operand }, rounding)
}

fn bind_directed(call: &Call<'_>, rounding: Rounding) -> Result<Bound> {
    call.expect_count(1..=2)?;
    let operand = call.number_type(0)?;
    match (call.arguments.len(), &operand) {
        (1, Decimal { scale: 0, .. } | UInt64) => bind_unchanged(call, operand),
        (1, Float32 | Float64) => call.takes([Float64]).returns(Int64, move |rows| {
            let sign: i64 = if rounding == Rounding::Ceiling { -1 } else { 1 };
            let small = |x: f64| {
                let (whole, is_unfit) = doubles::floor(x * sign as f64);
                (if sign < 0 { whole.wrapping_neg() } else { whole }, is_unfit)
            };
            if let Some(column) = rows.attempt(small) {
                return Ok(column);
            }
            let whole = |x: f64| if rounding == Rounding::Ceiling { x.ceil() } else { x.floor() };
            rows.checked(|x| (whole(x) as i64, x.abs() > i64::MAX as f64), |_| overflow(&Int64))
        }),
        (1, _) if operand.is_integer() => bind_unchanged(call, Int64),
        _ => {
            let (precision, scale) = decimal_type(call.data_type(0));
            bind_as(call, Decimal { precision, scale }, rounding)
        }
    }
}

fn bind_unchanged(call: &Call<'_>, operand: DataType) -> Result<Bound> {
    call.takes([operand.clone()]).infallible().returns(operand, |rows| Ok(rows.columns[0].clone()))
}

fn bind_as(call: &Call<'_>, operand: DataType, rounding: Rounding) -> Result<Bound> {
    if call.arguments.len() == 2 && call.constant(1).is_none() {
        return Err(call.mismatch(1, "a constant"));
    }
    let places =
        call.constant(1).and_then(Value::as_i64).unwrap_or(0).clamp(-MOST_PLACES, MOST_PLACES)
            as i32;
    let signature = call.takes([operand.clone()]).optional(Int32, 0);
    let signature =
        if operand.is_float() || places >= 0 { signature.infallible() } else { signature };
    match operand {
        Decimal { precision, scale } => {
            let (whole, kept) = (precision - scale + 1, places.clamp(0, scale.into()) as u8);
            let returns = bounded_type((whole + kept).max((1 - places).clamp(0, 38) as u8), kept);
            let is_usual = places >= 0 && rounding == Rounding::HalfUp;
            let unit = short_unit((scale - kept).into()).filter(|_| is_usual);
            signature.returns(returns, move |rows| {
                let small = unit.and_then(|unit| {
                    rows.attempt(|n| {
                        let (digits, is_unfit) = halves::shorten(n, unit);
                        (halves::widen(digits), is_unfit)
                    })
                });
                let long = || quotients::shorten(rows, scale - kept, decimal::MAX_PRECISION);
                match small.or_else(|| is_usual.then(long)?) {
                    Some(rounded) => Ok(rounded),
                    None if is_usual => {
                        let unit = decimal::power_of_ten(scale - kept);
                        rows.map(|digits: i128| decimal::divide(digits, unit))
                    }
                    None => round_exact::<i128>(rows, scale, places, rounding),
                }
            })
        }
        Float64 if let Some(unit) = short_unit(places) => signature.returns(operand, move |rows| {
            let carefully = |x| Some(round_float(x, places, rounding));
            rows.mostly(|x| round_short(x, unit as f64, rounding), carefully)
        }),
        Float32 | Float64 => signature.returns(operand, move |rows| {
            with_float!(rows.returns, T => rows.map(|x: T| round_float(x.as_(), places, rounding) as T))
        }),
        _ => signature.returns(operand, move |rows| {
            with_integer!(rows.returns, T => round_exact::<T>(rows, 0, places, rounding))
        }),
    }
}

fn round_exact<T>(rows: Rows<'_>, scale: u8, places: i32, rounding: Rounding) -> Result<Column>
where
    T: Native + Into<i128> + TryFrom<i128>,
{
    let dropped = (i32::from(scale) - places).max(0) as u32;
    let unit = 10i128.saturating_pow(places.min(0).unsigned_abs());
    rows.map(|digits: T| {
        let rounded = rounding.shorten(digits.into(), dropped).checked_mul(unit);
        (rounded
            .filter(|digits| decimal::fits(*digits, 38))
            .and_then(|digits| T::try_from(digits).ok()))
        .ok_or_else(|| overflow(rows.returns))
    })
}

fn overflow(data_type: &DataType) -> Error {
    Error::data(format_args!("rounding overflows {data_type}; cast to a wider decimal first"))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(2000))]

        #[test]
        fn arithmetic_rounds_as_formatting_does(digits: i64, shift in 0..63, scale in 0..18, places in 0..8) {
            let tie: f64 = format!("{}5e-{}", digits >> shift, places + 1).parse().unwrap();
            let any: f64 = format!("{}e-{scale}", digits >> shift).parse().unwrap();
            for number in [tie, tie.next_up(), tie.next_down(), any] {
                for rounding in [Rounding::HalfUp, Rounding::HalfEven] {
                    let expected = round_formatted(number, places, rounding).unwrap_or(number);
                    prop_assert_eq!(round_float(number, places, rounding), expected);
                }
            }
        }
    }
}
