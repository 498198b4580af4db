//! Time travel, and the history that it can reach.

use chrono::DateTime;
use firesteel_catalog::table_of;
use firesteel_core::{DataType, Error, Result, TimeUnit, Value};
use firesteel_formats::Options;
use firesteel_functions::Settings;
use firesteel_plan::unresolved::{Name, Relation};

use crate::metadata::{MAIN_BRANCH, Metadata, Snapshot};
use crate::types::Schema;
use crate::values::cast_value;

/// Spark's options that only tune its own reader.
const TUNING: [&str; 6] =
    ["split-size", "lookback", "file-open-cost", "vectorization-enabled", "batch-size", "locality"];

/// Which snapshot a query reads.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Version {
    Current,
    Snapshot(i64),
    /// A branch or a tag.
    Reference(String),
    /// The one that was current then, in milliseconds since 1970.
    AsOf(i64),
}

impl Version {
    /// The version that a reader's `options` choose.
    pub fn with_options(&self, options: &[(Name, Value)], settings: &Settings) -> Result<Self> {
        let text =
            |(name, value): &(Name, Value)| Ok((name.to_string(), as_text(value, settings)?));
        let mut options: Options = options.iter().map(text).collect::<Result<_>>()?;
        options.text(&TUNING);
        let by_id = |text: &str| text.parse().ok().map(Self::Snapshot);
        let by_time = |text: &str| match cast_value(
            &text.into(),
            &DataType::String,
            &DataType::TIMESTAMP,
            settings,
        ) {
            Ok(Value::Timestamp(micros, _)) => Some(Self::AsOf(micros.div_euclid(1000))),
            _ => None,
        };
        let by_millis = |text: &str| text.parse().ok().map(Self::AsOf);
        let chosen = [
            (*self != Self::Current).then(|| self.clone()),
            options.text(&["versionAsOf"]).map(|it| by_id(&it).unwrap_or(Self::Reference(it))),
            options.parse(&["timestampAsOf"], "a timestamp", by_time)?,
            options.parse(&["snapshot-id"], "a whole number", by_id)?,
            options.parse(&["as-of-timestamp"], "milliseconds since 1970", by_millis)?,
            options.text(&["branch"]).map(Self::Reference),
            options.text(&["tag"]).map(Self::Reference),
        ];
        options.finish("reading an Iceberg table")?;
        let mut chosen = chosen.into_iter().flatten();
        match (chosen.next(), chosen.next()) {
            (first, None) => Ok(first.unwrap_or(Self::Current)),
            _ => Err(Error::analysis("choose only one of a snapshot, a time, a branch and a tag")),
        }
    }

    /// The snapshot and its columns. A branch has the current ones, as in Spark.
    pub fn choose<'m>(&self, metadata: &'m Metadata) -> Result<(Option<&'m Snapshot>, &'m Schema)> {
        let (id, has_own_schema) = match self {
            Self::Current => return Ok((metadata.current_snapshot(), metadata.schema(None)?)),
            Self::Reference(name) if name == MAIN_BRANCH => return Self::Current.choose(metadata),
            Self::Snapshot(id) => (*id, true),
            Self::Reference(name) => {
                let unknown =
                    || Error::analysis(format_args!("there is no branch or tag `{name}`"));
                let reference = metadata.refs.get(name).ok_or_else(unknown)?;
                (reference.snapshot_id, reference.kind == "tag")
            }
            Self::AsOf(millis) => {
                let entry = metadata.snapshot_log.iter().rfind(|it| it.timestamp_ms <= *millis);
                let entry = entry.ok_or_else(|| {
                    let time = DateTime::from_timestamp_millis(*millis);
                    let time = time.map_or_else(|| millis.to_string(), |time| time.to_string());
                    Error::analysis(format_args!("no snapshot is as old as {time}"))
                })?;
                (entry.snapshot_id, true)
            }
        };
        let snapshot = metadata.snapshot(id).ok_or_else(|| {
            Error::analysis(format_args!("there is no snapshot {id}; DESCRIBE HISTORY lists them"))
        })?;
        Ok((Some(snapshot), metadata.schema(snapshot.schema_id.filter(|_| has_own_schema))?))
    }
}

/// A constant of SQL, as an option would spell it.
fn as_text(value: &Value, settings: &Settings) -> Result<String> {
    let cast =
        |from: DataType| as_text(&cast_value(value, &from, &DataType::String, settings)?, settings);
    match value {
        Value::String(text) => Ok(text.clone()),
        Value::Date(_) => cast(DataType::Date),
        Value::TimestampNtz(_, unit) => cast(DataType::TimestampNtz(*unit)),
        // Local time would be ambiguous in the hour that repeats.
        Value::Timestamp(ticks, unit) => {
            Ok(as_text(&Value::TimestampNtz(*ticks, *unit), settings)? + "Z")
        }
        _ => value.as_i64().map(|number| number.to_string()).ok_or_else(|| {
            Error::analysis("a version of an Iceberg table is a number, a name or a timestamp")
        }),
    }
}

/// What `DESCRIBE HISTORY` shows: the snapshots, newest first.
pub(crate) fn history(metadata: &Metadata, most: Option<usize>) -> Result<Relation> {
    let columns = [
        ("committed_at", DataType::TIMESTAMP),
        ("snapshot_id", DataType::Int64),
        ("parent_id", DataType::Int64),
        ("operation", DataType::String),
        ("refs", DataType::array(DataType::String)),
        ("summary", DataType::map(DataType::String, DataType::String)),
    ];
    let row = |snapshot: &Snapshot| {
        let mut summary = snapshot.summary.clone();
        let refs = metadata.refs.iter().filter(|(_, it)| it.snapshot_id == snapshot.snapshot_id);
        vec![
            Value::Timestamp(snapshot.timestamp_ms.saturating_mul(1000), TimeUnit::Micros),
            snapshot.snapshot_id.into(),
            snapshot.parent_snapshot_id.into(),
            summary.remove("operation").into(),
            Value::Array(refs.map(|(name, _)| name.as_str().into()).collect()),
            Value::Map(
                summary.into_iter().map(|(key, value)| (key.into(), value.into())).collect(),
            ),
        ]
    };
    let mut snapshots = Vec::from_iter(&metadata.snapshots);
    snapshots.sort_by_key(|snapshot| (snapshot.sequence_number, snapshot.timestamp_ms));
    let rows = snapshots.into_iter().rev().take(most.unwrap_or(usize::MAX)).map(row);
    table_of(columns, &Vec::from_iter(rows))
}
