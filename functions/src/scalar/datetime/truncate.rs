//! The start of the period that a moment lies in.

use firesteel_encoders::DataType::{self, *};
use firesteel_encoders::{Result, Value};

use super::units::{Unit, nanos_in_unit};
use crate::rows::Memo;
use crate::temporal::calendar::{CivilDate, DAY, SECOND, weekday};
use crate::temporal::{Shift, Zone, clock, in_range};
use crate::{Bound, Call, Function};

pub(super) fn define() -> Vec<Function> {
    vec![
        Function::scalar("trunc(date, unit)", |call| {
            call.takes([Date, String]).infallible().returns(Date, |rows| {
                let mut units = Memo::new(parse_unit);
                rows.map(|(day, unit): (i32, &str)| {
                    let unit = units.get(unit)?.filter(|u| !matches!(u, Unit::Micros(..=DAY)));
                    Ok(unit.and_then(|unit| first_day(day, unit)))
                })
            })
        })
        .summary("The first day of the date's `YEAR`, `QUARTER`, `MONTH` or `WEEK`.")
        .example("trunc('2031-05-17', 'QUARTER')", "2031-04-01"),
        Function::scalar("date_trunc(unit, timestamp)", |call| {
            let rules = call.settings.time_zone.clone();
            call.takes([String, DataType::TIMESTAMP]).returns(DataType::TIMESTAMP, move |rows| {
                let (mut units, mut zone) = (Memo::new(parse_unit), Zone::new(&rules));
                rows.map(|(unit, instant): (&str, i64)| {
                    Ok(units
                        .get(unit)?
                        .map(|unit| in_range(first_instant(instant, unit, &mut zone))))
                })
            })
        })
        .summary("The start of the timestamp's unit, which runs from `MICROSECOND` to `YEAR`.")
        .example("date_trunc('HOUR', '2031-05-17 18:45:09')", "2031-05-17 18:00:00"),
        Function::scalar("time_trunc(unit, time)", |call| {
            call.takes([String, Time]).returns(Time, |rows| {
                let mut units = Memo::new(nanos_in_unit);
                rows.map(|(unit, nanos): (&str, i64)| Ok(nanos - nanos % *units.get(unit)?))
            })
        })
        .summary("The start of the time's unit, which runs from `MICROSECOND` to `HOUR`.")
        .example("time_trunc('MINUTE', TIME '18:45:09')", "18:45:00"),
        Function::scalar("time_bucket(size, timestamp[, origin])", time_bucket)
            .summary("The start of the timestamp's bucket, counted from `origin` or from 1970.")
            .example(
                "time_bucket(INTERVAL 20 MINUTES, TIMESTAMP_NTZ '2031-05-17 18:45:09')",
                "2031-05-17 18:40:00",
            ),
    ]
}

/// A unit that is not known gives null, as in Spark.
fn parse_unit(name: &str) -> Result<Option<Unit>> {
    Ok(match name.to_ascii_lowercase().as_str() {
        "yyyy" | "yy" => Unit::parse("year"),
        "mm" | "mon" => Unit::parse("month"),
        "dd" => Unit::parse("day"),
        "dayofyear" => None,
        name => Unit::parse(name),
    })
}

#[inline]
fn first_day(day: i32, unit: Unit) -> Option<i32> {
    match unit {
        Unit::Months(size) => {
            let date = CivilDate::from_days(day);
            let month = date.month - (date.month - 1) % size as u32;
            CivilDate { month, day: 1, ..date }.days().try_into().ok()
        }
        Unit::Micros(DAY) => Some(day),
        Unit::Micros(_) => day.checked_sub(weekday(day)),
    }
}

#[inline]
fn first_instant(instant: i64, unit: Unit, zone: &mut Zone) -> Option<i64> {
    match unit {
        Unit::Micros(size @ ..=SECOND) => instant.checked_sub(instant.rem_euclid(size)),
        Unit::Micros(size @ ..=DAY) => {
            zone.adjust(instant, |at| at.checked_sub(at.rem_euclid(size)))
        }
        _ => first_day(zone.date(instant), unit).and_then(|day| zone.midnight(day)),
    }
}

fn time_bucket(call: &Call<'_>) -> Result<Bound> {
    call.expect_count(2..=3)?;
    // The average length of a bucket gives a guess that is off by one at most.
    let average = match call.constant(0) {
        Some(&Value::YearMonthInterval(months @ 1..)) => i128::from(months) * 2_629_746_000_000,
        Some(&Value::DayTimeInterval(micros @ 1..)) => micros.into(),
        _ => return Err(call.mismatch(0, "a constant interval above zero")),
    };
    let (timestamp, rules) = clock(call.data_type(1), call.settings);
    let epoch = in_range(Zone::new(&rules).midnight(0))?;
    let epoch = match timestamp {
        Timestamp(unit) => Value::Timestamp(epoch, unit),
        _ => Value::TimestampNtz(epoch, firesteel_encoders::TimeUnit::Micros),
    };
    let signature = call.takes([call.data_type(0).clone(), timestamp.clone()]);
    signature.optional(timestamp.clone(), epoch).returns(timestamp, move |rows| {
        let mut zone = Zone::new(&rules);
        rows.map(|(size, instant, origin): (Shift, i64, i64)| {
            let guess = (i128::from(instant) - i128::from(origin)).div_euclid(average) as i64;
            let buckets = (-2..=1).rev().map(|off| guess.saturating_add(off));
            let mut starts = buckets.filter_map(|n| size.times(n)?.after(origin, &mut zone));
            in_range(starts.find(|start| *start <= instant))
        })
    })
}
