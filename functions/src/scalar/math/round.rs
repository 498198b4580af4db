//! Rounds numbers to decimal places.

use std::cmp::Ordering;

use firesteel_encoders::DataType::{self, *};
use firesteel_encoders::{Column, Error, Result, Value};
use num_traits::AsPrimitive;

use crate::coercion::decimal_type;
use crate::decimal::{self, bounded_type};
use crate::number::{with_float, with_integer};
use crate::rows::{Native, Rows};
use crate::{Bound, Call, Function};

/// Doubles reach no further than this many places to either side of the point.
const MOST_PLACES: i64 = 400;
/// A sum with this has no bits for a fraction, which rounds it without a call to the C library.
const NO_FRACTION: f64 = (3u64 << 51) as f64;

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
    if let Ok(places @ ..=15) = u8::try_from(places) {
        let unit = decimal::power_of_ten(places) as i64 as f64;
        let scaled = number * unit;
        let nearest = scaled + NO_FRACTION - NO_FRACTION;
        let is_clear = 0.5 - (scaled - nearest).abs() > scaled.abs() * 1e-15;
        if is_clear {
            return nearest / unit + 0.0;
        }
    }
    round_spelled(number, places, rounding).unwrap_or(number)
}

fn round_spelled(number: f64, places: i32, rounding: Rounding) -> Option<f64> {
    let spelled = format!("{number:e}");
    let (mantissa, exponent) = spelled.split_once('e')?;
    let fraction = mantissa.split_once('.').map_or(0, |(_, fraction)| fraction.len());
    let dropped = fraction as i32 - exponent.parse::<i32>().ok()? - places;
    let digits =
        rounding.shorten(mantissa.replace('.', "").parse().ok()?, dropped.try_into().ok()?);
    format!("{digits}e{}", -places).parse().ok()
}

fn bind(call: &Call<'_>, rounding: Rounding) -> Result<Bound> {
    call.expect_count(1..=2)?;
    bind_as(call, call.number_type(0)?, rounding)
}

fn bind_directed(call: &Call<'_>, rounding: Rounding) -> Result<Bound> {
    call.expect_count(1..=2)?;
    let operand = call.number_type(0)?;
    match (call.arguments.len(), &operand) {
        (1, Decimal { scale: 0, .. } | UInt64) => bind_unchanged(call, operand),
        (1, Float32 | Float64) => call.takes([Float64]).returns(Int64, move |rows| {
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
            signature.returns(returns, move |rows| round_exact::<i128>(rows, scale, places, rounding))
        }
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
