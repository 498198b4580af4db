//! What a write does with the data that is there.

use std::str::FromStr;

use firesteel_core::{Error, Result};

use super::Destination;
use super::folders::Folders;
use super::replace::PartitionSet;
use crate::Options;

/// What to do when the path to write exists.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SaveMode {
    /// Fail.
    #[default]
    ErrorIfExists,
    /// Replace a file, or a folder that holds nothing but a dataset.
    Overwrite,
    /// Add files to a folder.
    Append,
    /// Write nothing.
    Ignore,
}

/// Which partitions of a folder [`SaveMode::Overwrite`] replaces.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PartitionOverwriteMode {
    /// All of them, or all that match the `PARTITION` clause of an `INSERT`.
    #[default]
    Static,
    /// Only those that get new rows.
    Dynamic,
}

/// The two modes and a `PARTITION` clause, taken together.
pub(super) enum Operation {
    Create { ignores_existing: bool },
    Append,
    Overwrite,
    OverwriteMatching(PartitionSet),
    OverwriteWritten,
}

impl Operation {
    pub(super) fn new(
        destination: &Destination,
        overwrite_mode: PartitionOverwriteMode,
        folders: &Folders,
    ) -> Result<Self> {
        let values = &destination.static_partition;
        Ok(match destination.mode {
            SaveMode::ErrorIfExists => Self::Create { ignores_existing: false },
            SaveMode::Ignore => Self::Create { ignores_existing: true },
            SaveMode::Append => Self::Append,
            SaveMode::Overwrite => {
                let matching =
                    PartitionSet::matching(folders.columns(), values, &destination.padded_columns)?;
                // As in Spark, a partition that is named in full is replaced even by no rows.
                let is_open = values.len() < folders.columns().len();
                match overwrite_mode {
                    PartitionOverwriteMode::Dynamic if is_open => Self::OverwriteWritten,
                    _ if values.is_empty() => Self::Overwrite,
                    _ => Self::OverwriteMatching(matching),
                }
            }
        })
    }
}

impl PartitionOverwriteMode {
    /// Spark's name for the option.
    pub const OPTION: &str = "partitionOverwriteMode";

    /// Takes its option.
    pub fn take(options: &mut Options) -> Result<Option<Self>> {
        options.parse(&[Self::OPTION], "static or dynamic", |name| name.parse().ok())
    }
}

impl FromStr for SaveMode {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name.to_ascii_lowercase().as_str() {
            "error" | "errorifexists" | "default" => Ok(Self::ErrorIfExists),
            "overwrite" => Ok(Self::Overwrite),
            "append" => Ok(Self::Append),
            "ignore" => Ok(Self::Ignore),
            _ => Err(Error::analysis(format!(
                "`{name}` is no mode; there are error, overwrite, append and ignore"
            ))),
        }
    }
}

impl FromStr for PartitionOverwriteMode {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name.to_ascii_lowercase().as_str() {
            "static" => Ok(Self::Static),
            "dynamic" => Ok(Self::Dynamic),
            _ => Err(Error::analysis(format!(
                "`{name}` is no partition overwrite mode; there are static and dynamic"
            ))),
        }
    }
}
