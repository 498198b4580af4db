//! `DESCRIBE HISTORY` and `DESCRIBE DETAIL`.

use firesteel_catalog::table_of;
use firesteel_core::{DataType, Result, TimeUnit, Value};
use firesteel_plan::unresolved::Relation;
use serde_json::Value as Json;

use crate::log::Log;

/// The newest version comes first.
pub(crate) fn history(log: &Log, limit: Option<usize>) -> Result<Relation> {
    use DataType::{Boolean, Int64, String};
    let from_commit = [
        ("userId", String),
        ("userName", String),
        ("operation", String),
        ("operationParameters", DataType::map(String, String)),
        ("readVersion", Int64),
        ("isolationLevel", String),
        ("isBlindAppend", Boolean),
        ("operationMetrics", DataType::map(String, String)),
        ("userMetadata", String),
        ("engineInfo", String),
    ];
    let times =
        Vec::from_iter(log.commit_times()?.into_iter().rev().take(limit.unwrap_or(usize::MAX)));
    let rows = log.root.session.context.runtime.map(times.len(), |at| {
        let ((version, time), info) = (times[at], log.commit_info(times[at].0)?);
        let values = from_commit.iter().map(|(name, data_type)| value_of(&info[name], data_type));
        Ok([Value::Int64(version as i64), timestamp(Some(time))]
            .into_iter()
            .chain(values)
            .collect())
    })?;
    table_of(
        [("version", Int64), ("timestamp", DataType::TIMESTAMP)].into_iter().chain(from_commit),
        &rows,
    )
}

pub(crate) fn detail(log: &Log) -> Result<Relation> {
    use DataType::{Int32, Int64, String};
    let snapshot = log.existing()?;
    let (metadata, protocol, files) =
        (&snapshot.config.metadata, &snapshot.config.protocol, &snapshot.state.files);
    let strings = |texts: Vec<std::string::String>| {
        Value::Array(texts.into_iter().map(Value::from).collect())
    };
    let properties = metadata
        .configuration
        .iter()
        .map(|(key, value)| (key.as_str().into(), value.clone().into()));
    let bytes = files.iter().fold(0i64, |bytes, file| bytes.saturating_add(file.add.size));
    let (columns, row): (Vec<_>, Vec<_>) = [
        (("format", String), "delta".into()),
        (("id", String), metadata.id.as_str().into()),
        (("name", String), metadata.name.clone().into()),
        (("description", String), metadata.description.clone().into()),
        (("location", String), log.root.path.as_str().into()),
        (("createdAt", DataType::TIMESTAMP), timestamp(metadata.created_time)),
        (
            ("lastModified", DataType::TIMESTAMP),
            timestamp(log.commit_times()?.last().map(|it| it.1)),
        ),
        (
            ("partitionColumns", DataType::array(String)),
            strings(metadata.partition_columns.clone()),
        ),
        (("numFiles", Int64), Value::Int64(files.len() as i64)),
        (("sizeInBytes", Int64), Value::Int64(bytes)),
        (("properties", DataType::map(String, String)), Value::Map(properties.collect())),
        (("minReaderVersion", Int32), protocol.min_reader_version.into()),
        (("minWriterVersion", Int32), protocol.min_writer_version.into()),
        (("tableFeatures", DataType::array(String)), strings(protocol.features())),
    ]
    .into_iter()
    .unzip();
    table_of(columns, &[row])
}

fn timestamp(millis: Option<i64>) -> Value {
    millis.map_or(Value::Null, |millis| {
        Value::Timestamp(millis.saturating_mul(1000), TimeUnit::Micros)
    })
}

/// A writer may put any JSON in its commit, so what has another type is null or text.
fn value_of(json: &Json, data_type: &DataType) -> Value {
    match (json, data_type) {
        (Json::Null, _) => Value::Null,
        (Json::String(text), DataType::String) => text.as_str().into(),
        (_, DataType::String) => json.to_string().into(),
        (_, DataType::Int64) => json.as_i64().into(),
        (_, DataType::Boolean) => json.as_bool().into(),
        (Json::Object(members), _) => {
            let entry = |(key, value): (&String, &Json)| {
                (key.as_str().into(), value_of(value, &DataType::String))
            };
            Value::Map(members.iter().map(entry).collect())
        }
        _ => Value::Null,
    }
}
