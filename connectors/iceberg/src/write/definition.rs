//! A table's definition in SQL's terms, to and from its metadata.

use std::collections::BTreeMap;
use std::ops::RangeFrom;

use firesteel_core::{DataType, Error, Origin, Result, same_name};
use firesteel_functions::Settings;
use firesteel_plan::unresolved::{ExpressionBuilder, Name, unknown_column};
use firesteel_sql::{
    ColumnDefinition, PartitionTransform, SqlExpression, TableDefinition,
    parse_partition_transform, quoted_string,
};
use serde_json::{Value as Json, json};
use uuid::Uuid;

use super::snapshot::now;
use crate::metadata::{Metadata, check_version};
use crate::partition::{FIRST_FIELD_ID, PartitionField, PartitionSpec, Transform};
use crate::types::{Field, Schema, Type, path_to};
use crate::values::cast_value;

const DEFAULT_VERSION: u32 = 2;
const VERSION_PROPERTY: &str = "format-version";
const COMMENT_PROPERTY: &str = "comment";

/// A table that is to be created.
pub(crate) struct NewTable {
    pub schema: Schema,
    pub spec: PartitionSpec,
    /// They have the format version too, if one was asked for.
    pub properties: BTreeMap<String, String>,
    version: u32,
    last_column_id: i32,
}

impl NewTable {
    pub fn new(definition: &TableDefinition) -> Result<Self> {
        let TableDefinition { columns, partition_by, constraints, comment, properties } =
            definition;
        let refusals = [
            (!constraints.is_empty(), "a CHECK constraint"),
            (columns.iter().any(|it| it.generated.is_some()), "a generated column"),
            (columns.iter().any(|it| it.default.is_some()), "DEFAULT"),
        ];
        if let Some((_, what)) = refusals.iter().find(|(applies, _)| *applies) {
            return Err(Error::unsupported(format_args!("{what} in a new Iceberg table")));
        }
        let mut ids = 1..;
        let mut fields = new_fields(&definition.schema(), &mut ids)?;
        for (field, column) in fields.iter_mut().zip(columns) {
            (field.required, field.doc) = (column.not_null, column.comment.clone());
        }
        let version = properties.get(VERSION_PROPERTY).map_or(Ok(DEFAULT_VERSION), |it| it.parse());
        let version = version.map_err(|_| Error::analysis("`format-version` must be 1, 2 or 3"))?;
        check_version(version)?;
        let mut properties = properties.clone();
        properties.extend(comment.clone().map(|comment| (COMMENT_PROPERTY.to_owned(), comment)));
        let spec = PartitionSpec { spec_id: 0, fields: partition_fields(partition_by, &fields)? };
        let (schema, last_column_id) = (Schema { schema_id: 0, fields }, ids.start - 1);
        Ok(Self { schema, spec, properties, version, last_column_id })
    }

    /// Its first metadata file, if it is to be at `location`.
    pub fn metadata(&self, location: &str) -> Json {
        let mut properties = self.properties.clone();
        properties.remove(VERSION_PROPERTY);
        let mut json = json!({
            "format-version": self.version,
            "table-uuid": Uuid::new_v4().to_string(),
            "location": location,
            "last-updated-ms": now(),
            "last-column-id": self.last_column_id,
            "schemas": [self.schema],
            "current-schema-id": self.schema.schema_id,
            "partition-specs": [self.spec],
            "default-spec-id": self.spec.spec_id,
            "last-partition-id": FIRST_FIELD_ID - 1 + self.spec.fields.len() as i32,
            "sort-orders": [{"order-id": 0, "fields": []}],
            "default-sort-order-id": 0,
            "properties": properties,
            "snapshots": [],
        });
        if self.version == 1 {
            (json["schema"], json["partition-spec"]) =
                (json!(self.schema), json!(self.spec.fields));
        } else {
            json["last-sequence-number"] = 0.into();
        }
        if self.version >= 3 {
            json["next-row-id"] = 0.into();
        }
        json
    }
}

/// As in Iceberg's own library, the fields of a struct get their ids before those inside them.
fn new_fields(columns: &[firesteel_core::Field], ids: &mut RangeFrom<i32>) -> Result<Vec<Field>> {
    let mut fields = Vec::<Field>::new();
    for (id, column) in Vec::from_iter(ids.take(columns.len())).into_iter().zip(columns) {
        let name = &column.name;
        if fields.iter().any(|field| same_name(&field.name, name)) {
            return Err(Error::analysis(format_args!("two columns are called `{name}`")));
        }
        let kind = new_type(&column.data_type, ids).map_err(|error| error.in_column(name))?;
        fields.push(Field::new(id, name, false, kind));
    }
    Ok(fields)
}

fn new_type(data_type: &DataType, ids: &mut RangeFrom<i32>) -> Result<Type> {
    use DataType::*;
    let child = |name: &str, of: &DataType| firesteel_core::Field::new(name, of.clone());
    Ok(Type::Plain(match data_type {
        Int8 | Int16 | UInt8 | UInt16 => Int32,
        UInt32 => Int64,
        UInt64 => Decimal { precision: 20, scale: 0 },
        // Spark cannot read nanoseconds.
        Timestamp(_) => DataType::TIMESTAMP,
        TimestampNtz(_) => DataType::TIMESTAMP_NTZ,
        Boolean | Int32 | Int64 | Float32 | Float64 | Decimal { .. } | String | Binary | Date => {
            data_type.clone()
        }
        Struct(members) if !members.is_empty() => {
            return new_fields(members, ids).map(Type::Struct);
        }
        Array(element) => {
            return Ok(Type::List(new_fields(&[child("element", element)], ids)?.remove(0).into()));
        }
        Map(key, value) => {
            let mut pair = new_fields(&[child("key", key), child("value", value)], ids)?;
            return Ok(Type::Map(
                [Field { required: true, ..pair.remove(0) }, pair.remove(0)].into(),
            ));
        }
        _ => {
            return Err(Error::unsupported(format_args!(
                "the type {data_type} in a new Iceberg table"
            )));
        }
    }))
}

/// The fields for the items of `PARTITIONED BY`, in a table of these `columns`.
pub(super) fn partition_fields(items: &[Name], columns: &[Field]) -> Result<Vec<PartitionField>> {
    let mut fields = Vec::<PartitionField>::new();
    for (item, field_id) in items.iter().zip(FIRST_FIELD_ID..) {
        let is_column = !item.contains('(') || columns.iter().any(|it| same_name(&it.name, item));
        let PartitionTransform { name, width, column } = match is_column {
            true => PartitionTransform {
                name: "identity".into(),
                width: None,
                column: vec![item.clone()],
            },
            false => parse_partition_transform(item)?,
        };
        let (mut path, mut inside) = (Vec::<&Field>::new(), columns);
        for part in &column {
            let found = inside.iter().find(|it| same_name(&it.name, part)).ok_or_else(|| {
                unknown_column(&inside.iter().map(Field::to_engine).collect(), part)
            })?;
            inside = if let Type::Struct(members) = &found.kind { members } else { &[] };
            path.push(found);
        }
        let name = name.strip_suffix('s').unwrap_or(&name);
        let transform =
            Transform::from(width.map_or(name.to_owned(), |it| format!("{name}[{it}]")));
        let source =
            path.last().filter(|it| transform.result(&it.kind).is_some()).ok_or_else(|| {
                Error::analysis(format_args!("cannot partition by {item}: it has the wrong type"))
            })?;
        let suffix = match transform {
            Transform::Identity => String::new(),
            Transform::Truncate(_) => "_trunc".to_owned(),
            _ => format!("_{name}"),
        };
        let name = Vec::from_iter(path.iter().map(|it| it.name.as_str())).join(".") + &suffix;
        let is_time = |it: &Transform| {
            matches!(it, Transform::Year | Transform::Month | Transform::Day | Transform::Hour)
        };
        let is_redundant = |other: &PartitionField| {
            other.source_id == Some(source.id) && is_time(&other.transform) && is_time(&transform)
        };
        if fields.iter().any(|other| other.name == name || is_redundant(other)) {
            return Err(Error::analysis(format_args!("{item} repeats another partition field")));
        } else if !suffix.is_empty() && columns.iter().any(|it| it.name == name) {
            return Err(Error::analysis(format_args!(
                "{item} needs the name of the column `{name}`"
            )));
        }
        fields.push(PartitionField { source_id: Some(source.id), field_id, name, transform });
    }
    Ok(fields)
}

/// What `metadata` says, in SQL's terms.
pub(crate) fn definition(metadata: &Metadata, settings: &Settings) -> Result<TableDefinition> {
    let fields = &metadata.schema(None)?.fields;
    let column = |field: &Field| {
        let (not_null, comment) = (field.required, field.doc.clone());
        let default = write_default(field, settings)?;
        Ok(ColumnDefinition { not_null, comment, default, ..field.to_engine().into() })
    };
    let partition_by =
        metadata.default_spec()?.fields.iter().filter_map(|it| partition_item(it, fields));
    let mut properties = metadata.properties.clone();
    properties.insert(VERSION_PROPERTY.to_owned(), metadata.format_version.to_string());
    Ok(TableDefinition {
        columns: fields.iter().map(column).collect::<Result<_>>()?,
        partition_by: partition_by.collect(),
        constraints: Vec::new(),
        comment: properties.remove(COMMENT_PROPERTY),
        properties,
    })
}

fn partition_item(field: &PartitionField, columns: &[Field]) -> Option<Name> {
    let path = path_to(columns, field.source_id?)?;
    let column = Vec::from_iter(path.iter().map(|(_, field)| Name::from(field.name.as_str())));
    let (name, width) = match &field.transform {
        Transform::Void => return None,
        Transform::Identity if column.len() == 1 => return column.into_iter().next(),
        Transform::Bucket(count) => ("bucket".to_owned(), Some(*count)),
        Transform::Truncate(width) => ("truncate".to_owned(), Some(*width)),
        same @ (Transform::Identity | Transform::Unknown(_)) => (same.to_string(), None),
        period => (format!("{period}s"), None),
    };
    Some(PartitionTransform { name: name.into(), width, column }.to_string().into())
}

fn write_default(field: &Field, settings: &Settings) -> Result<Option<SqlExpression>> {
    let (value, data_type) =
        (field.default_value(|it| it.write_default.as_ref(), settings)?, field.kind.data_type());
    if value.is_null() {
        return Ok(None);
    }
    let shown = cast_value(&value, &data_type, &DataType::String, settings).unwrap_or_default();
    let text =
        format!("CAST({} AS {data_type})", quoted_string(shown.as_str().unwrap_or_default()));
    let expression = ExpressionBuilder(&Origin::Unknown).literal(value, data_type);
    Ok(Some(SqlExpression { text, expression }))
}
