//! The entries of the log, as lines of JSON in a commit and as rows of Parquet in a checkpoint.

use std::collections::{BTreeMap, HashMap};

use firesteel_core::{Error, Result};
use firesteel_encoders::Encoder;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

pub(crate) type StringMap = BTreeMap<String, Option<String>>;
/// Each file has these, and a tree would take over 500 bytes for the first of them.
type PartitionValues = HashMap<String, Option<String>>;

macro_rules! stored {
    ($($item:item)*) => {$(
        #[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Encoder)]
        #[serde(rename_all = "camelCase")]
        #[encoder(rename_all = "camelCase")]
        $item
    )*};
}

stored! {
    /// One of these is set, unless the action is of a kind that we need not know. They are boxed,
    /// as a checkpoint has an action for each file.
    pub(crate) struct Action {
        #[encoder(skip)]
        pub commit_info: Option<Json>,
        pub txn: Option<Box<AppTransaction>>,
        pub add: Option<Box<Add>>,
        pub remove: Option<Box<Remove>>,
        pub meta_data: Option<Box<Metadata>>,
        pub protocol: Option<Box<Protocol>>,
        pub domain_metadata: Option<Box<DomainMetadata>>,
        pub checkpoint_metadata: Option<CheckpointMetadata>,
        pub sidecar: Option<Box<Sidecar>>,
        /// A file of the change feed.
        #[encoder(skip)]
        pub cdc: Option<Box<Add>>,
    }

    pub(crate) struct Add {
        /// A URI, which is usually relative to the table.
        pub path: String,
        #[serde(default)]
        #[encoder(default)]
        pub partition_values: PartitionValues,
        pub size: i64,
        pub modification_time: Option<i64>,
        /// Whether the rows are new to the table, and not just moved.
        #[serde(default)]
        #[encoder(default)]
        pub data_change: bool,
        pub stats: Option<String>,
        pub tags: Option<StringMap>,
        pub deletion_vector: Option<DeletionVector>,
        pub clustering_provider: Option<String>,
    }

    pub(crate) struct Remove {
        pub path: String,
        pub deletion_timestamp: Option<i64>,
        #[serde(default)]
        #[encoder(default)]
        pub data_change: bool,
        pub extended_file_metadata: Option<bool>,
        pub partition_values: Option<PartitionValues>,
        pub size: Option<i64>,
        pub deletion_vector: Option<DeletionVector>,
    }

    #[derive(Eq, Hash)]
    pub(crate) struct DeletionVector {
        pub storage_type: String,
        pub path_or_inline_dv: String,
        pub offset: Option<i32>,
        pub size_in_bytes: i32,
        pub cardinality: i64,
    }

    pub(crate) struct Metadata {
        pub id: String,
        pub name: Option<String>,
        pub description: Option<String>,
        pub format: FileFormat,
        /// The first commit of some old tables lacks it.
        #[serde(default)]
        pub schema_string: String,
        pub partition_columns: Vec<String>,
        #[serde(default)]
        #[encoder(default)]
        pub configuration: StringMap,
        pub created_time: Option<i64>,
    }

    pub(crate) struct FileFormat {
        pub provider: String,
        #[serde(default)]
        #[encoder(default)]
        pub options: StringMap,
    }

    pub(crate) struct Protocol {
        pub min_reader_version: i32,
        pub min_writer_version: i32,
        pub reader_features: Option<Vec<String>>,
        pub writer_features: Option<Vec<String>>,
    }

    /// How far a writer has come, so that it can repeat a write with no effect.
    pub(crate) struct AppTransaction {
        pub app_id: String,
        pub version: i64,
        pub last_updated: Option<i64>,
    }

    pub(crate) struct DomainMetadata {
        pub domain: String,
        pub configuration: String,
        pub removed: bool,
    }

    pub(crate) struct CheckpointMetadata {
        pub version: i64,
    }

    /// A file with more actions of a checkpoint.
    pub(crate) struct Sidecar {
        pub path: String,
        pub size_in_bytes: i64,
        pub modification_time: Option<i64>,
    }
}

impl Action {
    pub(crate) fn parse_all(json: &[u8]) -> serde_json::Result<Vec<Self>> {
        serde_json::Deserializer::from_slice(json).into_iter().collect()
    }

    /// Appends its line. Members that are not set are left out, as some readers refuse nulls.
    pub(crate) fn write(&self, json: &mut Vec<u8>) -> Result<()> {
        let mut action = serde_json::to_value(self).map_err(Error::internal)?;
        for object in
            ["", "/txn", "/add", "/remove", "/metaData", "/protocol", "/cdc", "/commitInfo"]
        {
            for pointer in [object, &format!("{object}/deletionVector")] {
                if let Some(Json::Object(members)) = action.pointer_mut(pointer) {
                    members.retain(|_, member| !member.is_null());
                }
            }
        }
        serde_json::to_writer(&mut *json, &action).map_err(Error::internal)?;
        json.push(b'\n');
        Ok(())
    }
}

impl From<Add> for Action {
    fn from(add: Add) -> Self {
        Self { add: Some(Box::new(add)), ..Self::default() }
    }
}

impl From<Remove> for Action {
    fn from(remove: Remove) -> Self {
        Self { remove: Some(Box::new(remove)), ..Self::default() }
    }
}

impl Add {
    pub(crate) fn removal(&self, data_change: bool) -> Remove {
        Remove {
            path: self.path.clone(),
            deletion_timestamp: Some(crate::now()),
            data_change,
            extended_file_metadata: Some(true),
            partition_values: Some(self.partition_values.clone()),
            size: Some(self.size),
            deletion_vector: self.deletion_vector.clone(),
        }
    }
}

impl Remove {
    /// The file that it removes, unless its writer said too little to read that.
    pub(crate) fn file(&self) -> Option<Add> {
        Some(Add {
            path: self.path.clone(),
            partition_values: self.partition_values.clone()?,
            size: self.size?,
            deletion_vector: self.deletion_vector.clone(),
            ..Add::default()
        })
    }
}
