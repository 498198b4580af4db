//! The statistics of a file, which are JSON. Writers round and cut their bounds, so a bound that is
//! read is widened to hold whatever was lost, and one that cannot be is ignored.

use std::borrow::Cow;
use std::fmt;

use firesteel_core::{DataType, Value};
use firesteel_functions::{Settings, typed_literal};
use firesteel_plan::table::Zone;
use jiff::Timestamp;
use serde::de::{DeserializeSeed, IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value as Json, json};

/// Decimals pass through doubles, which keep those below this in units of their last digit.
const EXACT_DECIMALS: f64 = 1e15;
/// Strings are cut at this many characters.
const CUT_CHARS: usize = 32;
const MILLIS_OF_DAY: i64 = 86_400_000;

/// How many rows a file stores.
pub(super) fn rows(stats: &str) -> Option<u64> {
    #[derive(Deserialize)]
    struct Count {
        #[serde(rename = "numRecords")]
        rows: u64,
    }
    serde_json::from_str::<Count>(stats).ok().map(|count| count.rows)
}

/// The zone of the column with the physical `name`.
pub(super) fn zone(
    stats: &str,
    name: &str,
    data_type: &DataType,
    settings: &Settings,
) -> Option<Zone> {
    let mut json = serde_json::Deserializer::from_str(stats);
    let [rows, least, greatest, nulls] = json.deserialize_map(ColumnOf(name)).ok()?;
    let greatest = match bound(&greatest, data_type, settings) {
        Some(Value::Timestamp(micros, unit)) => Value::Timestamp(micros.saturating_add(999), unit),
        Some(Value::TimestampNtz(micros, unit)) => {
            Value::TimestampNtz(micros.saturating_add(999), unit)
        }
        Some(Value::String(text)) if text.encode_utf16().count() >= CUT_CHARS => {
            // What follows the cut may have been replaced by a character that is not the greatest.
            let start = text.chars().take(CUT_CHARS.min(text.chars().count()) - 1);
            Value::String(start.chain([char::MAX; 2]).collect())
        }
        other => other.unwrap_or_default(),
    };
    Some(Zone {
        least: bound(&least, data_type, settings).unwrap_or_default(),
        greatest,
        nulls: nulls.as_u64().filter(|_| rows.is_u64() && !data_type.is_nested()),
        may_have_nan: data_type.is_float(),
        rows: rows.as_u64().unwrap_or(0),
    })
}

fn bound(json: &Json, data_type: &DataType, settings: &Settings) -> Option<Value> {
    Some(match data_type {
        DataType::String => json.as_str()?.into(),
        DataType::Float32 => Value::Float32(json.as_f64()? as f32),
        DataType::Float64 => Value::Float64(json.as_f64()?),
        DataType::Decimal { scale, .. } => {
            let digits = (json.as_f64()? * 10f64.powi((*scale).into())).round();
            (digits.abs() < EXACT_DECIMALS).then_some(Value::Decimal(digits as i128, *scale))?
        }
        DataType::Date | DataType::Timestamp(_) | DataType::TimestampNtz(_) => {
            let text = json.as_str()?;
            let text =
                if *data_type == DataType::TIMESTAMP { text } else { text.trim_end_matches('Z') };
            typed_literal(data_type, text, settings).ok().filter(|(_, found)| found == data_type)?.0
        }
        _ if data_type.is_integer() => Value::Int64(json.as_i64()?),
        _ => return None,
    })
}

/// The statistics of a file with so many `rows`, and these zones of columns by their physical names.
pub(crate) fn format<'a>(rows: u64, zones: impl Iterator<Item = (&'a str, &'a Zone)>) -> String {
    let [mut least, mut greatest, mut nulls] = [(); 3].map(|()| Map::new());
    for (name, zone) in zones {
        nulls.extend(zone.nulls.map(|count| (name.to_owned(), count.into())));
        let bounds = to_json(&zone.least, 0).zip(to_json(&zone.greatest, 999));
        if let Some((low, high)) = bounds.filter(|_| !zone.may_have_nan) {
            least.insert(name.to_owned(), low);
            greatest.insert(name.to_owned(), high);
        }
    }
    json!({"numRecords": rows, "minValues": least, "maxValues": greatest, "nullCount": nulls})
        .to_string()
}

/// A time gets `rounding` more microseconds before it is cut to milliseconds.
fn to_json(bound: &Value, rounding: i64) -> Option<Json> {
    let time = |millis: i64, format: &str| {
        let text = Timestamp::from_millisecond(millis).ok()?.strftime(format).to_string();
        (text.as_str() >= "0001").then(|| text.into())
    };
    let millis = |micros: &i64| micros.saturating_add(rounding).div_euclid(1000);
    let number = |number: f64| number.is_finite().then(|| number.into());
    match bound {
        Value::String(text) => Some(text.as_str().into()),
        Value::Float32(value) => number((*value).into()),
        Value::Float64(value) => number(*value),
        Value::Decimal(digits, _) if digits.unsigned_abs() as f64 >= EXACT_DECIMALS => None,
        Value::Decimal(digits, scale) => number(format!("{digits}e-{scale}").parse().ok()?),
        Value::Date(days) => time(i64::from(*days) * MILLIS_OF_DAY, "%F"),
        Value::Timestamp(micros, _) => time(millis(micros), "%FT%T%.3fZ"),
        Value::TimestampNtz(micros, _) => time(millis(micros), "%FT%T%.3f"),
        other => other.as_i64().map(Json::from),
    }
}

#[derive(Deserialize)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

/// Reads the number of rows, and one column's least value, greatest value and number of nulls.
struct ColumnOf<'a>(&'a str);

/// Reads one member of an object, and skips the others.
struct Member<'a>(&'a str);

impl<'de> Visitor<'de> for ColumnOf<'_> {
    type Value = [Json; 4];

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("statistics")
    }

    fn visit_map<M: MapAccess<'de>>(self, mut map: M) -> Result<Self::Value, M::Error> {
        let mut found = Self::Value::default();
        while let Some(Key(key)) = map.next_key()? {
            match ["numRecords", "minValues", "maxValues", "nullCount"]
                .iter()
                .position(|it| *it == key)
            {
                Some(0) => found[0] = map.next_value()?,
                Some(at) => found[at] = map.next_value_seed(Member(self.0))?,
                None => _ = map.next_value::<IgnoredAny>()?,
            }
        }
        Ok(found)
    }
}

impl<'de> DeserializeSeed<'de> for Member<'_> {
    type Value = Json;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Json, D::Error> {
        deserializer.deserialize_map(self)
    }
}

impl<'de> Visitor<'de> for Member<'_> {
    type Value = Json;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<M: MapAccess<'de>>(self, mut map: M) -> Result<Json, M::Error> {
        let mut found = Json::Null;
        while let Some(Key(key)) = map.next_key()? {
            match key == self.0 {
                true => found = map.next_value()?,
                false => _ = map.next_value::<IgnoredAny>()?,
            }
        }
        Ok(found)
    }
}
