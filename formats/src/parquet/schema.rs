//! What a file's columns mean, and which Arrow types to decode them to.

use std::ops::Range;
use std::sync::Arc;

use arrow::datatypes::{DataType as Arrow, Field, Fields};
use firesteel_core::{DataType, TimeUnit};
use parquet::arrow::{ARROW_SCHEMA_META_KEY, parquet_to_arrow_schema};
use parquet::basic::{ConvertedType, LogicalType, Type as Physical};
use parquet::errors::Result;
use parquet::file::metadata::FileMetaData;
use parquet::schema::types::{SchemaDescPtr, SchemaDescriptor};
use serde_json::Value as Json;

use super::annotations;
use super::rebase::LegacyCalendar;
use crate::columnar::{Stored, TYPES_KEY, UUID, map_leaves};

const SPARK_SCHEMA_KEY: &str = "org.apache.spark.sql.parquet.row.metadata";
const EXTENSION_KEY: &str = "ARROW:extension:name";

/// The top-level columns of a file.
pub(super) struct Columns {
    pub stored: Stored,
    /// What the decoders make of them.
    pub decoded: Fields,
    /// The file's schema, as the decoders are to see it.
    pub descriptor: SchemaDescPtr,
    /// The leaves of each.
    pub leaves: Vec<Range<usize>>,
    /// For each leaf, what must still be done to its decoded timestamps or dates.
    pub adjustments: Vec<Option<Adjustment>>,
    pub calendar: LegacyCalendar,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Adjustment {
    /// They are the bytes of `INT96` values, to be read in this unit.
    Int96(TimeUnit),
    /// They are in Spark's legacy calendar.
    Rebase,
}

impl Columns {
    /// `int96_unit` gives the unit for the `INT96` values in the column of some name.
    pub(super) fn new(file: &FileMetaData, int96_unit: &dyn Fn(&str) -> TimeUnit) -> Result<Self> {
        let value = |key: &str| {
            let entry = file.key_value_metadata()?.iter().find(|entry| entry.key == key)?;
            Some(entry.value.as_deref().unwrap_or_default())
        };
        let calendar = LegacyCalendar::new(value);
        // Spark has only microseconds, and Arrow's schema names its unit. Others may have any value.
        let is_from_arrow = value(ARROW_SCHEMA_META_KEY).is_some() && !calendar.covers_int96;
        let is_from_spark = value(SPARK_SCHEMA_KEY).is_some() || calendar.covers_int96;
        let checks_int96 = !is_from_arrow && !is_from_spark;

        let original = file.schema_descr_ptr();
        let root = annotations::for_decoding(&original.root_schema_ptr(), checks_int96)?;
        let descriptor = match Arc::ptr_eq(&root, &original.root_schema_ptr()) {
            true => original.clone(),
            false => Arc::new(SchemaDescriptor::new(root)),
        };
        // Arrow's schema is only a hint, so a file whose hint does not fit is read without it.
        let plain = parquet_to_arrow_schema(&descriptor, file.key_value_metadata())
            .or_else(|_| parquet_to_arrow_schema(&descriptor, None))?;
        let mut physical = descriptor.columns().iter().map(|leaf| leaf.physical_type());
        let decoded = map_leaves(plain.fields(), &mut |leaf| {
            let data_type = match (physical.next(), leaf.data_type()) {
                (_, Arrow::Utf8 | Arrow::LargeUtf8) => Arrow::Utf8View,
                (_, Arrow::Binary | Arrow::LargeBinary) => Arrow::BinaryView,
                // Spark's instants, which may lie beyond the reach of nanoseconds.
                (Some(Physical::INT96), _) if !is_from_arrow => DataType::TIMESTAMP.to_arrow(),
                _ => return leaf,
            };
            leaf.with_data_type(data_type)
        });

        let adjustments = original.columns().iter().map(|leaf| match leaf.physical_type() {
            Physical::INT96 if checks_int96 => {
                Some(Adjustment::Int96(int96_unit(&leaf.path().parts()[0])))
            }
            Physical::INT96 => calendar.covers_int96.then_some(Adjustment::Rebase),
            _ => {
                use ConvertedType::{DATE, TIMESTAMP_MICROS, TIMESTAMP_MILLIS};
                let is_time =
                    matches!(leaf.converted_type(), DATE | TIMESTAMP_MILLIS | TIMESTAMP_MICROS);
                (is_time && calendar.covers_datetimes).then_some(Adjustment::Rebase)
            }
        });
        let adjustments: Vec<_> = adjustments.collect();

        let mut notes: Vec<_> = value(TYPES_KEY).map(str::to_owned).into_iter().collect();
        notes.extend(value(SPARK_SCHEMA_KEY).into_iter().flat_map(spark_intervals));
        notes.extend(parquet_intervals(&original));
        let note = (!notes.is_empty()).then(|| notes.join(";"));
        let adjusted = adjusted(&decoded, &original, &adjustments);
        let mut stored = Stored::for_reading(&adjusted, note.as_deref());

        let leaves = leaves_by_column(&descriptor);
        for (column, leaves) in leaves.iter().enumerate() {
            if let Some(what) =
                annotations::unsupported_type(original.get_column_root(leaves.start))
            {
                stored.refuse(column, what);
            }
        }
        Ok(Self { stored, decoded, descriptor, leaves, adjustments, calendar })
    }

    /// The only leaf of a column that is not nested.
    pub(super) fn flat_leaf(&self, column: usize) -> Option<usize> {
        (!self.decoded[column].data_type().is_nested()).then(|| self.leaves[column].start)
    }
}

/// The `decoded` fields as they are after their adjustments, with UUIDs marked as Arrow marks them.
fn adjusted(
    decoded: &Fields,
    descriptor: &SchemaDescriptor,
    adjustments: &[Option<Adjustment>],
) -> Fields {
    let mut leaves = descriptor.columns().iter().zip(adjustments);
    map_leaves(decoded, &mut |field: Field| match leaves.next() {
        Some((_, Some(Adjustment::Int96(unit)))) => {
            field.with_data_type(DataType::Timestamp(*unit).to_arrow())
        }
        Some((leaf, _)) if leaf.logical_type_ref() == Some(&LogicalType::Uuid) => {
            // The rest of its metadata has its field id.
            let mut metadata = field.metadata().clone();
            metadata.insert(EXTENSION_KEY.to_owned(), UUID.to_owned());
            field.with_metadata(metadata)
        }
        _ => field,
    })
}

/// The leaves of each top-level column that has any, since Arrow's schema leaves out the others.
fn leaves_by_column(descriptor: &SchemaDescriptor) -> Vec<Range<usize>> {
    let leaves: Vec<_> = (0..descriptor.num_columns()).collect();
    let root = |leaf: &usize| descriptor.get_column_root_idx(*leaf);
    leaves.chunk_by(|a, b| root(a) == root(b)).map(|run| run[0]..run[0] + run.len()).collect()
}

/// Notes on the leaves that are Parquet's own intervals.
fn parquet_intervals(descriptor: &SchemaDescriptor) -> impl Iterator<Item = String> {
    let leaves = descriptor.columns().iter().enumerate();
    let intervals = leaves.filter(|(_, leaf)| leaf.converted_type() == ConvertedType::INTERVAL);
    intervals.map(|(at, _)| format!("{at}=interval"))
}

/// Notes on the integers that Spark's schema, which is JSON, says are intervals.
fn spark_intervals(schema: &str) -> Vec<String> {
    fn leaves(node: &Json) -> Vec<&str> {
        let members = node["fields"].as_array().into_iter().flatten().map(|field| &field["type"]);
        let inner = ["elementType", "keyType", "valueType", "sqlType"].map(|key| node.get(key));
        let children = members.chain(inner.into_iter().flatten());
        match node.as_str() {
            // Its metadata and its value.
            Some("variant") => vec!["variant"; 2],
            Some(name) => vec![name],
            None => children.flat_map(leaves).collect(),
        }
    }
    if !schema.contains("interval ") {
        return Vec::new();
    }
    let schema = serde_json::from_str(schema).unwrap_or_default();
    leaves(&schema).iter().enumerate().map(|(leaf, name)| format!("{leaf}={name}")).collect()
}
