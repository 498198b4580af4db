//! The arithmetic operators, where an operand is a date, a time or an interval.

use arrow::datatypes::{IntervalMonthDayNano, i256};
use firesteel_core::DataType::{self, *};
use firesteel_core::rows::{Mode, Rows};
use firesteel_core::{Column, Error, IntervalField, IntervalFields, Result, TimeUnit, decimal};
use firesteel_text::temporal::calendar::{DAY, as_date, join_day, months_later};
use firesteel_text::temporal::{
    Shift, Zone, in_range, join_ticks, map_micros, out_of_range, split_ticks,
};

use crate::clock::{clock, may_have_nanos};
use crate::coercion::{common_type, decimal_digits};
use crate::{Bound, Call, cast};

const DAYS: IntervalFields = IntervalFields { start: IntervalField::Day, end: IntervalField::Day };

type RowsKernel = Box<dyn Fn(Rows<'_>) -> Result<Column> + Send + Sync>;

/// An operation whose operands may yet have to change places.
struct Operation {
    operands: [DataType; 2],
    returns: DataType,
    kernel: RowsKernel,
}

/// The type rule of `+` if `sign` is 1, or of `-` if it is -1.
pub(crate) fn add(call: &Call<'_>, sign: i64, mode: Mode) -> Option<Bound> {
    either_way(call, sign > 0, mode, |left, right| {
        (if sign < 0 { difference(call, left, right) } else { None })
            .or_else(|| interval_sum(left, right, sign))
            .or_else(|| shifted(call, left, right, sign, mode))
    })
}

/// The type rule of `*`, or of `/` if it `divides`.
pub(crate) fn scale(call: &Call<'_>, divides: bool, mode: Mode) -> Option<Bound> {
    either_way(call, !divides, mode, |interval, number| scaled(interval, number, divides))
}

fn either_way(
    call: &Call<'_>,
    commutes: bool,
    mode: Mode,
    rule: impl Fn(&DataType, &DataType) -> Option<Operation>,
) -> Option<Bound> {
    let (left, right) = (call.data_type(0), call.data_type(1));
    if let Some(Operation { operands, returns, kernel }) = rule(left, right) {
        return Some(Bound::rows(operands, returns, mode, kernel));
    }
    let Operation { operands: [right, left], returns, kernel } =
        commutes.then(|| rule(right, left))??;
    Some(Bound::rows([left, right], returns, mode, move |rows| {
        kernel(Rows { columns: &[rows.columns[1].clone(), rows.columns[0].clone()], ..rows })
    }))
}

fn operation(
    operands: [&DataType; 2],
    returns: &DataType,
    kernel: impl Fn(Rows<'_>) -> Result<Column> + Send + Sync + 'static,
) -> Option<Operation> {
    let operands = operands.map(Clone::clone);
    Some(Operation { operands, returns: returns.clone(), kernel: Box::new(kernel) })
}

/// The interval from one date, time or timestamp to another.
fn difference(call: &Call<'_>, left: &DataType, right: &DataType) -> Option<Operation> {
    let common = common_type(left, right)?;
    let operands = [&common, &common];
    match common {
        Date => operation(operands, &DayTimeInterval(DAYS), |rows| {
            rows.map(|(a, b): (i32, i32)| in_range(join_day(i64::from(a) - i64::from(b), 0)))
        }),
        Time if call.arguments.iter().any(may_have_nanos) => {
            operation(operands, &Duration, |rows| {
                rows.dense(|(a, b): (i64, i64)| a.wrapping_sub(b))
            })
        }
        Time => {
            let fields = IntervalFields { start: IntervalField::Hour, end: IntervalField::Second };
            operation(operands, &DayTimeInterval(fields), |rows| {
                rows.dense(|(a, b): (i64, i64)| a.wrapping_sub(b) / 1000)
            })
        }
        Timestamp(unit) | TimestampNtz(unit) => {
            // Beside a reading of the clock, an instant is taken for one too.
            let local = [left, right].into_iter().find(|side| matches!(side, TimestampNtz(_)));
            let (timestamp, rules) = clock(local.unwrap_or(&common), call.settings);
            let timestamp =
                if timestamp == DataType::TIMESTAMP { Timestamp(unit) } else { TimestampNtz(unit) };
            let returns = if unit == TimeUnit::Nanos { Duration } else { DataType::DAY_TO_SECOND };
            operation([&timestamp, &timestamp], &returns, move |rows| {
                let (mut left, mut right) = (Zone::new(&rules), Zone::new(&rules));
                rows.map(|(a, b): (i64, i64)| {
                    let [(a, a_nanos), (b, b_nanos)] = [a, b].map(|ticks| split_ticks(ticks, unit));
                    let micros = left.local(a).checked_sub(right.local(b));
                    in_range(micros.and_then(|micros| join_ticks(micros, a_nanos - b_nanos, unit)))
                })
            })
        }
        _ => None,
    }
}

fn interval_sum(left: &DataType, right: &DataType, sign: i64) -> Option<Operation> {
    let common = common_type(left, right)?;
    let operands = [&common, &common];
    match common {
        YearMonthInterval(_) => operation(operands, &common, move |rows| {
            let add = |(a, b): (i32, i32)| {
                if sign > 0 { a.overflowing_add(b) } else { a.overflowing_sub(b) }
            };
            rows.checked(add, |_| out_of_range())
        }),
        DayTimeInterval(_) | Duration => operation(operands, &common, move |rows| {
            let add = |(a, b): (i64, i64)| {
                if sign > 0 { a.overflowing_add(b) } else { a.overflowing_sub(b) }
            };
            rows.checked(add, |_| out_of_range())
        }),
        CalendarInterval => operation(operands, &common, move |rows| {
            rows.map(|(a, b): (IntervalMonthDayNano, IntervalMonthDayNano)| {
                in_range(if sign > 0 { a.checked_add(b) } else { a.checked_sub(b) })
            })
        }),
        _ => None,
    }
}

/// A date, time or timestamp that is moved by an interval or by a number of days.
fn shifted(
    call: &Call<'_>,
    moment: &DataType,
    by: &DataType,
    sign: i64,
    mode: Mode,
) -> Option<Operation> {
    match (moment, by) {
        (Date, Int8 | Int16 | Int32 | UInt8 | UInt16) => {
            operation([&Date, &Int32], &Date, move |rows| add_days(rows, sign))
        }
        (Date, YearMonthInterval(_) | DayTimeInterval(DAYS) | CalendarInterval) => {
            operation([&Date, by], &Date, move |rows| {
                if let Some(Some(Shift { months: 0, days, micros: 0 })) = rows.reader(1).constant()
                {
                    return rows.checked(
                        |day: i32| as_date(i64::from(day) + sign * days),
                        |_| out_of_range(),
                    );
                }
                if let Some(Some(Shift { months, days: 0, micros: 0 })) = rows.reader(1).constant()
                    && let Ok(months) = i32::try_from(sign * months)
                {
                    return rows.checked(
                        #[inline(always)]
                        |day: i32| as_date(months_later(day, months)),
                        |_| out_of_range(),
                    );
                }
                rows.map(|(day, shift): (i32, Shift)| match shift.micros {
                    0 => in_range(shift.times(sign).and_then(|shift| shift.after_day(day))),
                    _ => Err(Error::data(
                        "a date cannot move by part of a day; cast it to timestamp",
                    )),
                })
            })
        }
        (Time, DayTimeInterval(_) | Duration) => {
            let tick = if *by == Duration { sign } else { 1000 * sign };
            operation([&Time, by], &Time, move |rows| {
                rows.map(|(nanos, ticks): (i64, i64)| {
                    let moved = ticks.checked_mul(tick).and_then(|by| by.checked_add(nanos));
                    in_range(moved.filter(|nanos| (0..DAY * 1000).contains(nanos)))
                })
            })
        }
        (Date | Timestamp(_) | TimestampNtz(_), Duration) => {
            let nanos = common_type(moment, &TimestampNtz(TimeUnit::Nanos))?;
            let Operation { kernel, .. } = interval_sum(by, by, sign)?;
            operation([&nanos, by], &nanos, kernel)
        }
        (Date, DayTimeInterval(_)) => shifted(call, &DataType::TIMESTAMP, by, sign, mode),
        (Date | Timestamp(_) | TimestampNtz(_), Null) => {
            shifted(call, moment, &DataType::DAY_TO_SECOND, sign, mode)
        }
        (
            &(Timestamp(unit) | TimestampNtz(unit)),
            YearMonthInterval(_) | DayTimeInterval(_) | CalendarInterval,
        ) => {
            let (_, rules) = clock(moment, call.settings);
            operation([moment, by], moment, move |rows| {
                let mut zone = Zone::new(&rules);
                if let Some(Some(Shift { months: 0, days, micros })) = rows.reader(1).constant()
                    && (unit == TimeUnit::Micros && days.signum() * micros.signum() >= 0)
                    && let Some(distance) =
                        join_day(days, micros).and_then(|by| by.checked_mul(sign))
                    && let Some(moved) = zone.steadily(rows, |_| distance)
                {
                    return Ok(moved);
                }
                rows.map(|(ticks, shift): (i64, Shift)| {
                    map_micros(ticks, unit, |micros| shift.times(sign)?.after(micros, &mut zone))
                })
            })
        }
        // Spark reads the string as a timestamp, and gives a string back.
        (String, DayTimeInterval(_) | CalendarInterval) => {
            let Operation { kernel, returns, .. } =
                shifted(call, &DataType::TIMESTAMP, by, sign, mode)?;
            let read = cast::bind(&String, &returns, mode, call.settings).ok()?;
            let write = cast::bind(&returns, &String, mode, call.settings).ok()?;
            operation([&String, by], &String, move |rows| {
                let moments = Column::Flat(cast::apply(&read, rows.columns[0].flatten()?)?);
                let columns = &[moments, rows.columns[1].clone()];
                let moved = kernel(Rows { columns, returns: &returns, ..rows })?;
                cast::apply(&write, moved.flatten()?).map(Column::Flat)
            })
        }
        _ => None,
    }
}

/// Moves dates by so many days, forward if `sign` is 1 and back if it is -1.
pub(crate) fn add_days(rows: Rows<'_>, sign: i64) -> Result<Column> {
    let add = |(day, days): (i32, i32)| as_date(i64::from(day) + sign * i64::from(days));
    rows.checked(add, |_| out_of_range())
}

/// An interval that is multiplied or divided by a number, and rounded half away from zero.
fn scaled(interval: &DataType, number: &DataType, divides: bool) -> Option<Operation> {
    if !number.is_numeric() && !matches!(number, String | Null) {
        return None;
    }
    let returns = match interval {
        YearMonthInterval(_) => DataType::YEAR_TO_MONTH,
        DayTimeInterval(_) => DataType::DAY_TO_SECOND,
        Duration => Duration,
        CalendarInterval => {
            return operation([interval, &Float64], interval, move |rows| {
                rows.map(|(shift, factor)| scale_calendar(shift, factor, divides))
            });
        }
        _ => return None,
    };
    let Some((precision, scale)) = decimal_digits(number) else {
        return operation([interval, &Float64], &returns, move |rows| {
            scale_each(rows, |total, factor: f64| {
                Ok(num_traits::cast(scale_float(total as f64, factor, divides)?.round()))
            })
        });
    };
    let one = i256::from_i128(decimal::power_of_ten(scale));
    operation([interval, &Decimal { precision, scale }], &returns, move |rows| {
        scale_each(rows, |total, digits: i128| {
            let (total, digits) = (i256::from(total), i256::from_i128(digits));
            let (times, over) = if divides { (one, digits) } else { (digits, one) };
            if over == i256::ZERO {
                return Err(divided_by_zero());
            }
            Ok(decimal::divide_wide(total * times, over).to_i128())
        })
    })
}

fn scale_each<N: firesteel_core::rows::Native + for<'a> firesteel_core::rows::Input<'a>>(
    rows: Rows<'_>,
    f: impl Fn(i64, N) -> Result<Option<i128>>,
) -> Result<Column> {
    let scale = |total, factor| in_range(f(total, factor)?.and_then(|n| i64::try_from(n).ok()));
    match rows.returns {
        YearMonthInterval(_) => rows.map(|(months, factor): (i32, N)| {
            in_range(i32::try_from(scale(months.into(), factor)?).ok())
        }),
        _ => rows.map(|(total, factor): (i64, N)| scale(total, factor)),
    }
}

fn scale_float(amount: f64, factor: f64, divides: bool) -> Result<f64> {
    match divides {
        true if factor == 0.0 => Err(divided_by_zero()),
        true => Ok(amount / factor),
        false => Ok(amount * factor),
    }
}

/// Part of a month is dropped, and part of a day becomes microseconds.
fn scale_calendar(shift: Shift, factor: f64, divides: bool) -> Result<IntervalMonthDayNano> {
    let scale = |amount: i64| scale_float(amount as f64, factor, divides);
    let (months, days) = (scale(shift.months)?, scale(shift.days)?);
    let micros = (scale(shift.micros)? + days.fract() * DAY as f64 + 0.5).floor();
    Shift { months: months as i64, days: days as i64, micros: micros as i64 }.try_into()
}

fn divided_by_zero() -> Error {
    Error::data("an interval is divided by zero; try_divide gives null for that")
}
