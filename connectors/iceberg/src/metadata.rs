//! A table's metadata file.

use std::collections::BTreeMap;

use firesteel_core::{Error, Result};
use serde::{Deserialize, Serialize};

use crate::corrupt;
use crate::partition::{PartitionField, PartitionSpec};
use crate::types::{Field, Schema, path_to};

pub(crate) const NEWEST_VERSION: u32 = 3;
pub(crate) const MAIN_BRANCH: &str = "main";

#[derive(Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) struct Metadata {
    pub format_version: u32,
    pub table_uuid: Option<String>,
    pub location: String,
    #[serde(default)]
    pub last_sequence_number: i64,
    pub last_updated_ms: i64,
    pub last_column_id: i32,
    pub next_row_id: Option<i64>,
    #[serde(default)]
    pub properties: BTreeMap<String, String>,
    #[serde(default)]
    pub snapshots: Vec<Snapshot>,
    #[serde(default)]
    pub snapshot_log: Vec<LogEntry>,
    #[serde(default)]
    pub refs: BTreeMap<String, Reference>,
    current_snapshot_id: Option<i64>,
    #[serde(default)]
    schemas: Vec<Schema>,
    current_schema_id: Option<i32>,
    #[serde(default)]
    partition_specs: Vec<PartitionSpec>,
    #[serde(default)]
    default_spec_id: i32,
    /// Version 1 may have just these two.
    schema: Option<Schema>,
    partition_spec: Option<Vec<PartitionField>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) struct Snapshot {
    pub snapshot_id: i64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent_snapshot_id: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sequence_number: Option<i64>,
    pub timestamp_ms: i64,
    pub manifest_list: Option<String>,
    /// What version 1 may have in place of a manifest list.
    #[serde(skip_serializing)]
    pub manifests: Option<Vec<String>>,
    #[serde(default)]
    pub summary: BTreeMap<String, String>,
    pub schema_id: Option<i32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first_row_id: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub added_rows: Option<i64>,
}

/// When a snapshot became the current one.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) struct LogEntry {
    pub snapshot_id: i64,
    pub timestamp_ms: i64,
}

/// A branch or a tag.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) struct Reference {
    pub snapshot_id: i64,
    #[serde(rename = "type")]
    pub kind: String,
    /// The other fields, which say how long its snapshots are kept.
    #[serde(flatten)]
    pub retention: serde_json::Map<String, serde_json::Value>,
}

/// All that can be known of metadata in a later format.
#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct FormatVersion {
    format_version: u32,
}

impl Metadata {
    pub fn parse(json: &[u8]) -> Result<Self> {
        let metadata: Self = serde_json::from_slice(json).or_else(|error| {
            let version = serde_json::from_slice::<FormatVersion>(json);
            version.map_or(Ok(()), |it| check_version(it.format_version))?;
            Err(corrupt(error))
        })?;
        metadata.checked()
    }

    /// Gives version 1 the shape of the others, and checks what the methods below rely on.
    fn checked(mut self) -> Result<Self> {
        check_version(self.format_version)?;
        if self.properties.contains_key("encryption.key-id") {
            return Err(Error::unsupported("an encrypted Iceberg table"));
        }
        if let Some(only) = self.schema.take().filter(|_| self.schemas.is_empty()) {
            (self.current_schema_id, self.schemas) = (Some(only.schema_id), vec![only]);
        }
        if let Some(fields) = self.partition_spec.take().filter(|_| self.partition_specs.is_empty())
        {
            self.partition_specs.push(PartitionSpec { spec_id: self.default_spec_id, fields });
        }
        self.partition_specs.iter_mut().for_each(PartitionSpec::number_fields);
        self.current_snapshot_id.take_if(|id| *id == -1);
        if self.current_snapshot_id.is_some() && self.current_snapshot().is_none() {
            return Err(corrupt("the current snapshot is missing"));
        }
        self.schema(None)?;
        self.default_spec()?;
        Ok(self)
    }

    /// The schema `id`, or else the current one.
    pub fn schema(&self, id: Option<i32>) -> Result<&Schema> {
        let id = id.or(self.current_schema_id);
        let found = self.schemas.iter().find(|schema| Some(schema.schema_id) == id);
        found.ok_or_else(|| corrupt("a schema is missing"))
    }

    /// The way to the field `id` in the latest schema that has it.
    pub fn path_in_any_schema(&self, id: i32) -> Option<Vec<(usize, &Field)>> {
        self.schemas.iter().rev().find_map(|schema| path_to(&schema.fields, id))
    }

    pub fn spec(&self, id: i32) -> Result<&PartitionSpec> {
        let found = self.partition_specs.iter().find(|spec| spec.spec_id == id);
        found.ok_or_else(|| corrupt(format_args!("partition spec {id} is missing")))
    }

    pub fn specs(&self) -> &[PartitionSpec] {
        &self.partition_specs
    }

    pub fn default_spec(&self) -> Result<&PartitionSpec> {
        self.spec(self.default_spec_id)
    }

    pub fn snapshot(&self, id: i64) -> Option<&Snapshot> {
        self.snapshots.iter().rfind(|snapshot| snapshot.snapshot_id == id)
    }

    pub fn current_snapshot(&self) -> Option<&Snapshot> {
        self.snapshot(self.current_snapshot_id?)
    }

    pub fn property(&self, key: &str) -> Option<&str> {
        self.properties.get(key).map(String::as_str)
    }
}

pub(crate) fn check_version(version: u32) -> Result<()> {
    match version {
        1..=NEWEST_VERSION => Ok(()),
        _ => Err(Error::unsupported(format_args!("version {version} of the Iceberg format"))),
    }
}
