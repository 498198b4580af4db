//! What a file's columns mean, and which Arrow types to decode them to.

use std::ops::Range;
use std::sync::Arc;

use arrow::datatypes::{DataType as Arrow, Fields, TimeUnit};
use firesteel_encoders::Schema;
use parquet::arrow::{ARROW_SCHEMA_META_KEY, parquet_to_arrow_schema};
use parquet::basic::{ConvertedType, Type as Physical};
use parquet::errors::Result;
use parquet::file::metadata::FileMetaData;
use parquet::schema::types::{SchemaDescPtr, SchemaDescriptor, Type, TypePtr};
use serde_json::Value as Json;

use super::to_parquet;
use crate::columnar::{Stored, TYPES_KEY, map_leaves};

const SPARK_SCHEMA_KEY: &str = "org.apache.spark.sql.parquet.row.metadata";

/// The top-level columns of a file.
pub(super) struct Columns {
    pub stored: Stored,
    /// What the decoders make of them.
    pub decoded: Fields,
    /// The file's schema, as the decoders are to see it.
    pub descriptor: SchemaDescPtr,
    /// The leaves of each.
    pub leaves: Vec<Range<usize>>,
}

impl Columns {
    pub(super) fn new(file: &FileMetaData) -> Result<Self> {
        let value = |key: &str| {
            file.key_value_metadata()?.iter().find(|entry| entry.key == key)?.value.as_deref()
        };
        let mut descriptor = file.schema_descr_ptr();
        let mut notes: Vec<_> = value(TYPES_KEY).map(str::to_owned).into_iter().collect();
        notes.extend(value(SPARK_SCHEMA_KEY).into_iter().flat_map(spark_intervals));
        let leaves = descriptor.columns().iter().enumerate();
        let intervals = leaves.filter(|(_, leaf)| leaf.converted_type() == ConvertedType::INTERVAL);
        let intervals: Vec<_> = intervals.map(|(at, _)| format!("{at}=interval")).collect();
        if !intervals.is_empty() {
            let root = intervals_as_bytes(&descriptor.root_schema_ptr())?;
            descriptor = Arc::new(SchemaDescriptor::new(root));
            notes.extend(intervals);
        }

        // Arrow's schema is only a hint, so a file whose hint does not fit is read without it.
        let plain = parquet_to_arrow_schema(&descriptor, file.key_value_metadata())
            .or_else(|_| parquet_to_arrow_schema(&descriptor, None))?;
        let is_from_arrow = value(ARROW_SCHEMA_META_KEY).is_some();
        let mut physical = descriptor.columns().iter().map(|leaf| leaf.physical_type());
        let decoded = map_leaves(plain.fields(), &mut |leaf| match (physical.next(), leaf) {
            (_, Arrow::Utf8 | Arrow::LargeUtf8) => Arrow::Utf8View,
            (_, Arrow::Binary | Arrow::LargeBinary) => Arrow::BinaryView,
            // Spark's instants, which may lie beyond the reach of nanoseconds.
            (Some(Physical::INT96), _) if !is_from_arrow => {
                Arrow::Timestamp(TimeUnit::Microsecond, Some("UTC".into()))
            }
            _ => leaf.clone(),
        });

        let physical = Schema::from_arrow(&decoded).map_err(to_parquet)?;
        let note = (!notes.is_empty()).then(|| notes.join(";"));
        let stored = Stored::for_reading(physical, note.as_deref());
        Ok(Self { stored, decoded, leaves: leaves_by_column(&descriptor), descriptor })
    }

    /// The only leaf of a column that is not nested.
    pub(super) fn flat_leaf(&self, column: usize) -> Option<usize> {
        (!self.decoded[column].data_type().is_nested()).then(|| self.leaves[column].start)
    }
}

/// The leaves of each top-level column that has any, since Arrow's schema leaves out the others.
fn leaves_by_column(descriptor: &SchemaDescriptor) -> Vec<Range<usize>> {
    let leaves: Vec<_> = (0..descriptor.num_columns()).collect();
    let root = |leaf: &usize| descriptor.get_column_root_idx(*leaf);
    leaves.chunk_by(|a, b| root(a) == root(b)).map(|run| run[0]..run[0] + run.len()).collect()
}

/// Notes on the integers that Spark's schema, which is JSON, says are intervals.
fn spark_intervals(schema: &str) -> Vec<String> {
    fn leaves(node: &Json) -> Vec<&str> {
        let members = node["fields"].as_array().into_iter().flatten().map(|field| &field["type"]);
        let inner = ["elementType", "keyType", "valueType", "sqlType"].map(|key| node.get(key));
        let children = members.chain(inner.into_iter().flatten());
        node.as_str().map_or_else(|| children.flat_map(leaves).collect(), |name| vec![name])
    }
    if !schema.contains("interval ") {
        return Vec::new();
    }
    let schema = serde_json::from_str(schema).unwrap_or_default();
    leaves(&schema).iter().enumerate().map(|(leaf, name)| format!("{leaf}={name}")).collect()
}

/// Strips the mark from intervals, whose months the crate would drop.
fn intervals_as_bytes(node: &TypePtr) -> Result<TypePtr> {
    let info = node.get_basic_info();
    let stripped = if node.is_group() {
        let fields = node.get_fields().iter().map(intervals_as_bytes).collect::<Result<_>>()?;
        let group = Type::group_type_builder(info.name())
            .with_converted_type(info.converted_type())
            .with_logical_type(info.logical_type_ref().cloned())
            .with_fields(fields);
        if info.has_repetition() { group.with_repetition(info.repetition()) } else { group }.build()
    } else if info.converted_type() == ConvertedType::INTERVAL {
        let bytes = Type::primitive_type_builder(info.name(), Physical::FIXED_LEN_BYTE_ARRAY);
        bytes.with_length(12).with_repetition(info.repetition()).build()
    } else {
        return Ok(node.clone());
    };
    stripped.map(Arc::new)
}
