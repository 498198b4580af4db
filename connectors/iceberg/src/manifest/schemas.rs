//! The Avro schemas of the manifests and lists that are written.

use firesteel_core::{DataType, TimeUnit};
use serde_json::{Value as Json, json};

use crate::partition::PartitionSpec;
use crate::types::Type;

pub(super) fn list(version: u32) -> Json {
    let summary = [
        required(509, "contains_null", "boolean"),
        optional(518, "contains_nan", "boolean"),
        optional(510, "lower_bound", "bytes"),
        optional(511, "upper_bound", "bytes"),
    ];
    let summaries = json!({"type": "array", "element-id": 508, "items": record("r508", summary)});
    // Each has the first version that has it.
    let fields = [
        (1, required(500, "manifest_path", "string")),
        (1, required(501, "manifest_length", "long")),
        (1, required(502, "partition_spec_id", "int")),
        (2, required(517, "content", "int")),
        (2, required(515, "sequence_number", "long")),
        (2, required(516, "min_sequence_number", "long")),
        (1, required(503, "added_snapshot_id", "long")),
        (1, required(504, "added_files_count", "int")),
        (1, required(505, "existing_files_count", "int")),
        (1, required(506, "deleted_files_count", "int")),
        (1, required(512, "added_rows_count", "long")),
        (1, required(513, "existing_rows_count", "long")),
        (1, required(514, "deleted_rows_count", "long")),
        (1, optional(507, "partitions", summaries)),
        (3, optional(520, "first_row_id", "long")),
    ];
    let fields = fields.into_iter().filter(|(since, _)| *since <= version);
    record("manifest_file", fields.map(|(_, field)| field))
}

/// The partition values have the types `results`.
pub(super) fn entry(spec: &PartitionSpec, results: &[Type], version: u32) -> Json {
    let partition = spec.fields.iter().zip(results).map(|(field, result)| {
        optional(field.field_id, &avro_name(&field.name), avro_type(result, field.field_id))
    });
    let is_first = version == 1;
    let file = [
        (!is_first).then(|| required(134, "content", "int")),
        Some(required(100, "file_path", "string")),
        Some(required(101, "file_format", "string")),
        Some(required(102, "partition", record("r102", partition))),
        Some(required(103, "record_count", "long")),
        Some(required(104, "file_size_in_bytes", "long")),
        is_first.then(|| required(105, "block_size_in_bytes", "long")),
        Some(optional(109, "value_counts", pairs(119, 120, "long"))),
        Some(optional(110, "null_value_counts", pairs(121, 122, "long"))),
        Some(optional(137, "nan_value_counts", pairs(138, 139, "long"))),
        Some(optional(125, "lower_bounds", pairs(126, 127, "bytes"))),
        Some(optional(128, "upper_bounds", pairs(129, 130, "bytes"))),
    ];
    let entry = [
        Some(required(0, "status", "int")),
        Some(if is_first { required } else { optional }(1, "snapshot_id", "long")),
        (!is_first).then(|| optional(3, "sequence_number", "long")),
        (!is_first).then(|| optional(4, "file_sequence_number", "long")),
        Some(required(2, "data_file", record("r2", file.into_iter().flatten()))),
    ];
    record("manifest_entry", entry.into_iter().flatten())
}

fn required(id: i32, name: &str, kind: impl Into<Json>) -> Json {
    json!({"field-id": id, "name": name, "type": kind.into()})
}

fn optional(id: i32, name: &str, kind: impl Into<Json>) -> Json {
    json!({"field-id": id, "name": name, "type": ["null", kind.into()], "default": null})
}

fn record(name: &str, fields: impl IntoIterator<Item = Json>) -> Json {
    json!({"type": "record", "name": name, "fields": Json::from_iter(fields)})
}

fn pairs(key: i32, value: i32, kind: &str) -> Json {
    let fields = [required(key, "key", "int"), required(value, "value", kind)];
    json!({"type": "array", "logicalType": "map", "items": record(&format!("k{key}_v{value}"), fields)})
}

fn avro_type(kind: &Type, id: i32) -> Json {
    let timestamp = |unit, is_utc: bool| {
        let name = if unit == TimeUnit::Nanos { "timestamp-nanos" } else { "timestamp-micros" };
        json!({"type": "long", "logicalType": name, "adjust-to-utc": is_utc})
    };
    match kind.data_type() {
        DataType::Date => json!({"type": "int", "logicalType": "date"}),
        DataType::Timestamp(unit) => timestamp(unit, true),
        DataType::TimestampNtz(unit) => timestamp(unit, false),
        DataType::Decimal { precision, scale } => {
            let bits = u128::BITS - 10u128.pow(precision.into()).leading_zeros() + 1;
            json!({
                "type": "fixed", "name": format!("decimal_{id}"), "size": bits.div_ceil(8),
                "logicalType": "decimal", "precision": precision, "scale": scale,
            })
        }
        DataType::Binary => "bytes".into(),
        _ => kind.name().into(),
    }
}

/// `name` with the characters that Avro forbids replaced, as Iceberg's own library does it.
fn avro_name(name: &str) -> String {
    let replace = |(at, letter): (usize, char)| match letter {
        '0'..='9' if at == 0 => format!("_{letter}"),
        _ if letter.is_ascii_alphanumeric() || letter == '_' => letter.to_string(),
        _ => format!("_x{:X}", u32::from(letter)),
    };
    name.chars().enumerate().map(replace).collect()
}
