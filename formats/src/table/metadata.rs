//! The hidden columns that say which file a row came from.

use std::sync::Arc;

use arrow::array::{ArrayRef, Int64Array, StringViewArray, StructArray, TimestampMicrosecondArray};
use firesteel_core::{DataType, Result, Schema};

use crate::storage::File;

/// The path alone, for `input_file_name()`, and Spark's `_metadata`.
pub(crate) fn columns() -> Schema {
    Schema::new([("_file_name", DataType::String), ("_metadata", DataType::Struct(members()))])
}

fn members() -> Schema {
    Schema::new([
        ("file_path", DataType::String),
        ("file_name", DataType::String),
        ("file_size", DataType::Int64),
        ("file_modification_time", DataType::TIMESTAMP),
    ])
}

/// The value for each file of the one of [`columns`] at `position`.
pub(crate) fn values(position: usize, files: &[File]) -> Result<ArrayRef> {
    let paths = Arc::new(StringViewArray::from_iter_values(files.iter().map(File::path)));
    if position == 0 {
        return Ok(paths);
    }
    let times = TimestampMicrosecondArray::from_iter_values(files.iter().map(File::modified));
    let values: Vec<ArrayRef> = vec![
        paths,
        Arc::new(StringViewArray::from_iter_values(files.iter().map(File::name))),
        Arc::new(Int64Array::from_iter_values(files.iter().map(|file| file.size() as i64))),
        Arc::new(times.with_data_type(DataType::TIMESTAMP.to_arrow())),
    ];
    Ok(Arc::new(StructArray::try_new(members().to_arrow(), values, None)?))
}
