//! Hidden partitioning: each file has one value for each transform of a column.

mod folders;
mod pruning;
mod transform;

use firesteel_core::Value;
use serde::{Deserialize, Serialize};

pub(crate) use self::folders::{folder_function, parse_folder};
pub(crate) use self::pruning::{PartitionFilter, zone_in_partition};
pub(crate) use self::transform::Transform;

pub(crate) const FIRST_FIELD_ID: i32 = 1000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) struct PartitionSpec {
    pub spec_id: i32,
    pub fields: Vec<PartitionField>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) struct PartitionField {
    /// A transform of several columns has none.
    pub source_id: Option<i32>,
    #[serde(default)]
    pub field_id: i32,
    pub name: String,
    pub transform: Transform,
}

/// The partition of a file.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Partition {
    pub spec_id: i32,
    /// For each field of the spec, its value in the Avro form.
    pub values: Vec<Value>,
}

impl PartitionSpec {
    /// Version 1 may leave the ids out.
    pub fn number_fields(&mut self) {
        for (field, id) in self.fields.iter_mut().zip(FIRST_FIELD_ID..) {
            field.field_id = if field.field_id == 0 { id } else { field.field_id };
        }
    }

    pub fn is_unpartitioned(&self) -> bool {
        self.fields.iter().all(|field| field.transform == Transform::Void)
    }

    /// The transforms of the column `id`, each with its position.
    pub fn transforms_of(&self, id: i32) -> impl Iterator<Item = (usize, &Transform)> {
        let own = self.fields.iter().enumerate().filter(move |(_, it)| it.source_id == Some(id));
        own.map(|(at, field)| (at, &field.transform))
    }
}
