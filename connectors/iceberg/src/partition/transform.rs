//! Partition transforms.

use std::fmt;

use chrono::{DateTime, Datelike, NaiveDate};
use firesteel_core::{DataType, TimeUnit, Value};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::types::Type;
use crate::values::{SECONDS_PER_DAY, past_prefix, to_avro, truncated};

const EPOCH_YEAR: i64 = 1970;
const SECONDS_PER_HOUR: i64 = 3600;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub(crate) enum Transform {
    Identity,
    Bucket(u32),
    Truncate(u32),
    Year,
    Month,
    Day,
    Hour,
    Void,
    /// Readers ignore it, and writers must refuse it.
    Unknown(String),
}

impl Transform {
    /// The type of its results, if it takes a `source` of that type.
    pub fn result(&self, source: &Type) -> Option<Type> {
        use DataType::*;
        let (int, data_type) = (Type::Plain(Int32), source.data_type());
        match (self, &data_type) {
            _ if data_type.is_nested() || matches!(source, Type::Unsupported(_)) => None,
            (Self::Void, _) => Some(source.clone()),
            (_, Null) | (Self::Bucket(_), Boolean | Float32 | Float64) => None,
            (Self::Identity, _) => Some(source.clone()),
            (Self::Bucket(_), _) => Some(int),
            (Self::Truncate(_), Int32 | Int64 | Decimal { .. } | String | Binary) => {
                Some(source.clone())
            }
            (Self::Day, Date | Timestamp(_) | TimestampNtz(_)) => Some(Type::Plain(Date)),
            (Self::Year | Self::Month, Date)
            | (Self::Year | Self::Month | Self::Hour, Timestamp(_) | TimestampNtz(_)) => Some(int),
            _ => None,
        }
    }

    /// The Avro form of its result for a `value` of the type `source`, unless that is out of range.
    pub fn apply(&self, source: &Type, value: Value) -> Option<Value> {
        Some(match (self, value) {
            (Self::Void, _) | (_, Value::Null) => Value::Null,
            (Self::Identity, value) => to_avro(value),
            (Self::Bucket(count), value) => {
                Value::Int64(((hash(source, &value)? & i32::MAX as u32) % count).into())
            }
            // Java wraps around near the least number, and all writers must agree.
            (Self::Truncate(width), Value::Int32(number)) => {
                Value::Int64(number.wrapping_sub(number.rem_euclid(*width as i32)).into())
            }
            (Self::Truncate(width), Value::Int64(number)) => {
                Value::Int64(number.wrapping_sub(number.rem_euclid((*width).into())))
            }
            (Self::Truncate(width), Value::Decimal(digits, scale)) => {
                let digits = digits - digits.rem_euclid((*width).into());
                fits(digits, source).then_some(Value::Decimal(digits, scale))?
            }
            (Self::Truncate(width), value) => truncated(&value, *width as usize),
            (_, Value::Date(days)) => {
                Value::Int64(self.period_of(i64::from(days) * SECONDS_PER_DAY)?)
            }
            (_, Value::Timestamp(ticks, unit) | Value::TimestampNtz(ticks, unit)) => {
                Value::Int64(self.period_of(ticks.div_euclid(unit.per_second()))?)
            }
            _ => return None,
        })
    }

    /// Bounds of the values of `source` whose results are between two others. All are in Avro form.
    pub fn source_bounds(
        &self,
        source: &Type,
        least: Value,
        greatest: Value,
    ) -> Option<[Value; 2]> {
        Some(match (self, least, greatest) {
            (Self::Identity, least, greatest) => [least, greatest],
            (Self::Truncate(width), Value::Int64(least), Value::Int64(greatest)) => {
                // One that has wrapped around is no multiple of the width.
                let width = i64::from(*width);
                let greatest =
                    (greatest % width == 0).then(|| greatest.saturating_add(width - 1))?;
                [least.into(), greatest.into()]
            }
            (Self::Truncate(width), least, Value::Decimal(digits, scale)) => {
                // One that overflowed its bytes is no multiple of a width that the type can hold.
                let width = i128::from(*width);
                let is_sound = digits % width == 0 && fits(width, source);
                [least, Value::Decimal(digits.checked_add(width - 1).filter(|_| is_sound)?, scale)]
            }
            (Self::Truncate(_), least, greatest) => [least, past_prefix(&greatest)],
            (_, Value::Int64(first), Value::Int64(last)) => {
                // Before Iceberg 0.11, times before 1970 were put in the period after their own.
                let first = if first <= 0 { first.checked_sub(1)? } else { first };
                let ticks = |period: i64| match (source.data_type(), self.start_of(period)?) {
                    (DataType::Date, seconds) => Some(seconds.div_euclid(SECONDS_PER_DAY)),
                    (DataType::Timestamp(unit) | DataType::TimestampNtz(unit), seconds) => {
                        seconds.checked_mul(unit.per_second())
                    }
                    _ => None,
                };
                [ticks(first)?.into(), (ticks(last.checked_add(1)?)? - 1).into()]
            }
            _ => return None,
        })
    }

    /// The year, month, day or hour that a second is in. All count from 1970.
    fn period_of(&self, second: i64) -> Option<i64> {
        let month = || {
            let time = DateTime::from_timestamp(second, 0)?;
            Some((i64::from(time.year()) - EPOCH_YEAR) * 12 + i64::from(time.month0()))
        };
        let period = match self {
            Self::Year => month()?.div_euclid(12),
            Self::Month => month()?,
            Self::Day => second.div_euclid(SECONDS_PER_DAY),
            Self::Hour => second.div_euclid(SECONDS_PER_HOUR),
            _ => return None,
        };
        i32::try_from(period).is_ok().then_some(period)
    }

    /// The first second of such a period.
    fn start_of(&self, period: i64) -> Option<i64> {
        match self {
            Self::Year => Self::Month.start_of(period.checked_mul(12)?),
            Self::Month => {
                let year = (EPOCH_YEAR + period.div_euclid(12)).try_into().ok()?;
                let day = NaiveDate::from_ymd_opt(year, period.rem_euclid(12) as u32 + 1, 1)?;
                Some(day.and_hms_opt(0, 0, 0)?.and_utc().timestamp())
            }
            Self::Day => period.checked_mul(SECONDS_PER_DAY),
            Self::Hour => period.checked_mul(SECONDS_PER_HOUR),
            _ => None,
        }
    }
}

/// Whether the decimal type `source` has room for `digits`.
fn fits(digits: i128, source: &Type) -> bool {
    matches!(source.data_type(), DataType::Decimal { precision, .. }
        if digits.unsigned_abs() < 10u128.pow(precision.into()))
}

/// The hash that chooses a bucket, unless `value` is of another kind than `source`.
fn hash(source: &Type, value: &Value) -> Option<u32> {
    let long = |number: i64| Value::Int64(number);
    let micros = |ticks: i64, unit: TimeUnit| {
        long(ticks.div_euclid(unit.per_second() / TimeUnit::Micros.per_second()))
    };
    let hashed = match (source.data_type(), value) {
        (_, Value::String(text)) if *source == Type::Uuid => {
            Value::Binary(Uuid::parse_str(text).ok()?.into_bytes().into())
        }
        (DataType::Int32 | DataType::Int64, _) => long(value.as_i64()?),
        (DataType::Timestamp(_), Value::Timestamp(ticks, unit))
        | (DataType::TimestampNtz(_), Value::TimestampNtz(ticks, unit)) => micros(*ticks, *unit),
        (DataType::Decimal { scale, .. }, Value::Decimal(_, own)) if scale == *own => value.clone(),
        (DataType::Date, Value::Date(_))
        | (DataType::Time, Value::Time(_))
        | (DataType::String, Value::String(_))
        | (DataType::Binary, Value::Binary(_)) => to_avro(value.clone()),
        _ => return None,
    };
    let bytes = Type::Plain(DataType::Int64).bound_bytes(&hashed)?;
    murmur3::murmur3_32(&mut &bytes[..], 0).ok()
}

impl From<String> for Transform {
    fn from(text: String) -> Self {
        let lower = text.to_ascii_lowercase();
        let (name, argument) = lower.split_once('[').unwrap_or((&lower, ""));
        let width = argument.strip_suffix(']').and_then(|it| it.trim().parse::<i32>().ok());
        match (name, width.filter(|width| *width > 0)) {
            ("bucket", Some(count)) => Self::Bucket(count as u32),
            ("truncate", Some(width)) => Self::Truncate(width as u32),
            _ if !argument.is_empty() => Self::Unknown(text),
            ("identity", _) => Self::Identity,
            ("year", _) => Self::Year,
            ("month", _) => Self::Month,
            ("day", _) => Self::Day,
            ("hour", _) => Self::Hour,
            ("void", _) => Self::Void,
            _ => Self::Unknown(text),
        }
    }
}

impl From<Transform> for String {
    fn from(transform: Transform) -> Self {
        transform.to_string()
    }
}

impl fmt::Display for Transform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bucket(count) => write!(f, "bucket[{count}]"),
            Self::Truncate(width) => write!(f, "truncate[{width}]"),
            Self::Unknown(text) => f.write_str(text),
            plain => f.write_str(&format!("{plain:?}").to_ascii_lowercase()),
        }
    }
}
