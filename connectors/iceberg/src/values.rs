//! Single values, in the three forms that metadata has: Avro in partitions, bytes in bounds, and
//! JSON in defaults.
//!
//! The Avro form is the same for all the types that a column can be promoted through: whole numbers,
//! dates and times are `Int64`, and floats are `Float64`.

use firesteel_core::rows::Mode;
use firesteel_core::{DataType, Result, Value};
use firesteel_functions::{Settings, cast};
use serde_json::Value as Json;
use uuid::Uuid;

use crate::corrupt;
use crate::types::{Field, Type};

pub(crate) const SECONDS_PER_DAY: i64 = 86_400;
const NANOS_PER_MICRO: i64 = 1000;

impl Type {
    /// The value that has this Avro form.
    pub fn read_avro(&self, avro: Value) -> Option<Value> {
        use DataType as Plain;
        Some(match (self.data_type(), avro) {
            (_, Value::Null) => Value::Null,
            (Plain::Int32, Value::Int64(number)) => Value::Int32(number.try_into().ok()?),
            (Plain::Date, Value::Int64(days)) => Value::Date(days.try_into().ok()?),
            (Plain::Time, Value::Int64(micros)) => {
                Value::Time(micros.checked_mul(NANOS_PER_MICRO)?)
            }
            (Plain::Timestamp(unit), Value::Int64(ticks)) => Value::Timestamp(ticks, unit),
            (Plain::TimestampNtz(unit), Value::Int64(ticks)) => Value::TimestampNtz(ticks, unit),
            (Plain::Float32, Value::Float64(number)) => Value::Float32(number as f32),
            (Plain::Decimal { scale, .. }, Value::Decimal(digits, _)) => {
                Value::Decimal(digits, scale)
            }
            (Plain::String, Value::Binary(uuid)) => {
                Uuid::from_slice(&uuid).ok()?.to_string().into()
            }
            (Plain::Boolean, same @ Value::Boolean(_))
            | (Plain::Int64, same @ Value::Int64(_))
            | (Plain::Float64, same @ Value::Float64(_))
            | (Plain::String, same @ Value::String(_))
            | (Plain::Binary, same @ Value::Binary(_)) => same,
            _ => return None,
        })
    }

    /// The Avro form of a bound. Its length tells whether it is from before a promotion.
    pub fn bound_as_avro(&self, bytes: &[u8]) -> Option<Value> {
        use DataType as Plain;
        let (short, long) = (bytes.try_into().ok(), bytes.try_into().ok());
        let Self::Plain(data_type) = self else {
            // Writers disagree on the order of UUIDs.
            return matches!(self, Self::Fixed(_)).then(|| Value::Binary(bytes.to_vec()));
        };
        Some(match (data_type, short.map(i32::from_le_bytes)) {
            (Plain::Boolean, _) => Value::Boolean(*bytes.first()? != 0),
            (Plain::String, _) => str::from_utf8(bytes).ok()?.into(),
            (Plain::Binary, _) => Value::Binary(bytes.to_vec()),
            (Plain::Decimal { scale, .. }, _) => Value::Decimal(unscaled(bytes)?, *scale),
            (Plain::Float32 | Plain::Float64, _) => {
                let short = short.map(|it| f32::from_le_bytes(it).into());
                Value::Float64(short.or(long.map(f64::from_le_bytes)).filter(|it| !it.is_nan())?)
            }
            (Plain::TimestampNtz(unit), Some(days)) => {
                Value::Int64(i64::from(days).checked_mul(SECONDS_PER_DAY * unit.per_second())?)
            }
            (_, Some(number)) => Value::Int64(number.into()),
            (_, None) => Value::Int64(i64::from_le_bytes(long?)),
        })
    }

    /// The bytes of a bound that has this Avro form.
    pub fn bound_bytes(&self, avro: &Value) -> Option<Vec<u8>> {
        Some(match (self.data_type(), avro) {
            (DataType::Int32 | DataType::Date, Value::Int64(it)) => {
                (*it as i32).to_le_bytes().into()
            }
            (DataType::Float32, Value::Float64(it)) => (*it as f32).to_le_bytes().into(),
            (_, Value::Int64(number)) => number.to_le_bytes().into(),
            (_, Value::Float64(number)) => number.to_le_bytes().into(),
            (_, Value::Boolean(flag)) => vec![(*flag).into()],
            (_, Value::String(text)) => text.as_bytes().to_vec(),
            (_, Value::Binary(bytes)) => bytes.clone(),
            (_, Value::Decimal(digits, _)) => {
                // Two's complement, in as few bytes as keep the sign.
                let redundant = (digits ^ digits >> 127).leading_zeros() - 1;
                digits.to_be_bytes()[redundant as usize / 8..].to_vec()
            }
            _ => return None,
        })
    }
}

/// The Avro form of a value that is not nested.
pub(crate) fn to_avro(value: Value) -> Value {
    match value {
        Value::Int32(number) | Value::Date(number) => Value::Int64(number.into()),
        Value::Time(nanos) => Value::Int64(nanos.div_euclid(NANOS_PER_MICRO)),
        Value::Timestamp(ticks, _) | Value::TimestampNtz(ticks, _) => Value::Int64(ticks),
        Value::Float32(number) => Value::Float64(number.into()),
        same => same,
    }
}

/// The digits of a decimal, from big-endian two's complement.
pub(crate) fn unscaled(bytes: &[u8]) -> Option<i128> {
    let sign = i128::from(*bytes.first()? as i8 >> 7);
    let fits = bytes.len() <= size_of::<i128>();
    fits.then(|| bytes.iter().fold(sign, |digits, byte| digits << 8 | i128::from(*byte)))
}

/// A string or bytes of at most `length`, which is a lower bound of `value`.
pub(crate) fn truncated(value: &Value, length: usize) -> Value {
    match value {
        Value::String(text) => Value::String(text.chars().take(length).collect()),
        Value::Binary(bytes) => Value::Binary(bytes.iter().take(length).copied().collect()),
        other => other.clone(),
    }
}

/// An upper bound of all strings or bytes that start with `prefix`, or null if there is none.
pub(crate) fn past_prefix(prefix: &Value) -> Value {
    fn increment<T: Copy>(mut items: Vec<T>, next: impl Fn(T) -> Option<T>) -> Option<Vec<T>> {
        let last = std::iter::from_fn(|| items.pop()).find_map(next)?;
        items.push(last);
        Some(items)
    }
    let past = match prefix {
        Value::String(text) => increment(text.chars().collect(), |it| (it..=char::MAX).nth(1))
            .map(|text| Value::String(text.into_iter().collect())),
        Value::Binary(bytes) => increment(bytes.clone(), |it| it.checked_add(1)).map(Value::Binary),
        _ => None,
    };
    past.unwrap_or_default()
}

pub(crate) fn from_hex(text: &str) -> Option<Vec<u8>> {
    let byte = |at| u8::from_str_radix(text.get(at..at + 2)?, 16).ok();
    (0..text.len()).step_by(2).map(byte).collect()
}

/// Casts as a query does.
pub(crate) fn cast_value(
    value: &Value,
    from: &DataType,
    to: &DataType,
    settings: &Settings,
) -> Result<Value> {
    let cast = cast::bind(from, to, Mode::Ansi, settings)?;
    Ok(Value::read(&cast::apply(&cast, value.to_array(from)?)?, to, 0))
}

/// Which of a field's two defaults is meant.
pub(crate) type DefaultOf = fn(&Field) -> Option<&Json>;

impl Field {
    /// The default that `pick` chooses, or null.
    pub fn default_value(&self, pick: DefaultOf, settings: &Settings) -> Result<Value> {
        pick(self).map_or(Ok(Value::Null), |json| self.read_json(json, pick, settings))
    }

    fn read_json(&self, json: &Json, pick: DefaultOf, settings: &Settings) -> Result<Value> {
        let wrong = || corrupt(format_args!("`{}` has the default {json}", self.name));
        let all = |field: &Self, items: &Json| -> Result<Vec<Value>> {
            let items = items.as_array().ok_or_else(wrong)?.iter();
            items.map(|item| field.read_json(item, pick, settings)).collect()
        };
        Ok(match &self.kind {
            _ if json.is_null() => Value::Null,
            Type::Struct(members) => {
                let member = |member: &Self| match json.get(member.id.to_string()) {
                    Some(own) => member.read_json(own, pick, settings),
                    None => member.default_value(pick, settings),
                };
                Value::Struct(members.iter().map(member).collect::<Result<_>>()?)
            }
            Type::List(element) => Value::Array(all(element, json)?),
            Type::Map(pair) => {
                let (keys, values) =
                    (all(&pair[0], &json["keys"])?, all(&pair[1], &json["values"])?);
                Value::Map(keys.into_iter().zip(values).collect())
            }
            Type::Fixed(_) | Type::Plain(DataType::Binary) => {
                Value::Binary(json.as_str().and_then(from_hex).ok_or_else(wrong)?)
            }
            kind => {
                let text = json.as_str().map_or_else(|| json.to_string(), str::to_owned);
                let cast = cast_value(&text.into(), &DataType::String, &kind.data_type(), settings);
                cast.map_err(|error| wrong().caused_by(error))?
            }
        })
    }
}
