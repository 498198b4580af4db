//! `sum` and `avg`, which differ only in what they do with a total at the end.

mod exact;
mod float;
mod narrow;
mod shared;
mod total;

use arrow::datatypes::i256;
use firesteel_core::{DataType, Result, decimal};

use self::exact::ExactSums;
use self::float::FloatSums;
pub use self::shared::{ArgumentTotals, SharedTotals};
use self::total::{Average, Sum, Sums};
use super::fold::Prototype;
use crate::{Bound, Call, Combine, Function};

pub(super) fn functions() -> Vec<Function> {
    let define = |usage, goal, on_overflow| {
        Function::aggregate(usage, move |call| {
            Ok(bind(call, goal, on_overflow)?.combines(Combine::Add))
        })
    };
    vec![
        define("sum(value)", Goal::Sum, OnOverflow::Fail)
            .summary("The total of numbers or intervals, or null if there are none.")
            .example("sum(x) FROM VALUES (4), (NULL), (5) AS t(x)", "9"),
        define("try_sum(value)", Goal::Sum, OnOverflow::Null)
            .summary("As `sum`, but null where the total overflows.")
            .example("try_sum(x) FROM VALUES (9223372036854775807), (2) AS t(x)", "NULL"),
        define("avg(value)", Goal::Average, OnOverflow::Fail)
            .alias("mean")
            .summary("The mean of numbers or intervals, or null if there are none.")
            .example("avg(x) FROM VALUES (4), (NULL), (5) AS t(x)", "4.5"),
        define("try_avg(value)", Goal::Average, OnOverflow::Null)
            .summary("As `avg`, but null where the total overflows.")
            .example("try_avg(x) FROM VALUES (4), (5) AS t(x)", "4.5"),
    ]
}

#[derive(Clone, Copy)]
enum Goal {
    Sum,
    Average,
}

#[derive(Clone, Copy, PartialEq)]
enum OnOverflow {
    Fail,
    Null,
}

fn bind(call: &Call<'_>, goal: Goal, on_overflow: OnOverflow) -> Result<Bound> {
    call.expect_count(1..=1)?;
    let input = call.data_type(0);
    let widened = |precision: u8, scale: u8| DataType::Decimal {
        precision: precision.min(38),
        scale: scale.min(38),
    };
    let returns = match (input, goal) {
        (
            DataType::Null
            | DataType::String
            | DataType::Float32
            | DataType::Float64
            | DataType::Timestamp(_),
            _,
        ) => {
            let bound = kernel(FloatSums::default(), goal, &DataType::Float64, DataType::Float64);
            return Ok(bound.infallible());
        }
        (DataType::UInt64, Goal::Sum) => widened(30, 0),
        (_, Goal::Sum) if input.is_integer() => DataType::Int64,
        (_, Goal::Average) if input.is_integer() => DataType::Float64,
        (&DataType::Decimal { precision, scale }, Goal::Sum) => widened(precision + 10, scale),
        (&DataType::Decimal { precision, scale }, Goal::Average) => {
            widened(precision + 4, scale + 4)
        }
        (DataType::YearMonthInterval(_), Goal::Average) => DataType::YEAR_TO_MONTH,
        (DataType::DayTimeInterval(_), Goal::Average) => DataType::DAY_TO_SECOND,
        (DataType::YearMonthInterval(_) | DataType::DayTimeInterval(_) | DataType::Duration, _) => {
            input.clone()
        }
        _ => return Err(call.mismatch(0, "a number or an interval")),
    };
    let sums = ExactSums::new(input.clone(), returns.clone(), on_overflow);
    Ok(kernel(sums, goal, input, returns))
}

fn kernel<S: Sums>(sums: S, goal: Goal, input: &DataType, returns: DataType) -> Bound {
    match goal {
        Goal::Sum => {
            let kernel = Prototype { empty: Sum::new(sums), state_types: vec![S::STATE] };
            Bound::aggregate([input.clone()], returns, kernel)
        }
        Goal::Average => {
            let state_types = vec![S::STATE, DataType::Int64];
            let kernel = Prototype { empty: Average::new(sums), state_types };
            Bound::aggregate([input.clone()], returns, kernel)
        }
    }
}

/// `total / count` with `extra_digits` more digits, and halves rounded away from zero.
fn rounded_mean(total: i128, count: i64, extra_digits: u8) -> Option<i128> {
    if let Some(scaled) = decimal::multiply(total, decimal::power_of_ten(extra_digits)) {
        return Some(decimal::divide(scaled, count.into()));
    }
    let scaled = i256::from_i128(total) * i256::from_i128(10i128.pow(extra_digits.into()));
    let half = i256::from_i128(i128::from(count / 2) * total.signum());
    ((scaled + half) / i256::from(count)).to_i128()
}
