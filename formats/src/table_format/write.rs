//! Writes data files, which no reader sees until a log names them.

use firesteel_core::Result;
use firesteel_plan::table::{WriteInput, Zone};

use super::{FieldMapping, Storage};
use crate::storage::{Move, below};
use crate::write::{Output, write_unlisted};
use crate::{Context, FileFormat, Options, ParquetOptions, hive, parquet};

/// Where and how to write the data files of a table.
pub struct DataFileWriter<'a> {
    /// The table's storage.
    pub storage: &'a Storage,
    /// The resolved path of the folder.
    pub folder: &'a str,
    /// The columns whose values name folders in it. They are not stored in the files.
    pub partition_by: Vec<String>,
    /// The field ids of the other columns, if they are to have any.
    pub mappings: Vec<FieldMapping>,
    /// Parquet's options. Any other is an error.
    pub options: Options,
}

/// A new data file, which has at least one row.
#[derive(Debug)]
pub struct WrittenFile {
    /// Its path below the folder.
    pub path: String,
    /// Its length in bytes.
    pub size: u64,
    /// How many rows it has.
    pub rows: u64,
    /// The value of each partition column, as a cast to a string gives it. A timestamp is in UTC.
    pub partition: Vec<Option<String>>,
    /// The zone of each stored column. Nothing is known of a nested one.
    pub zones: Vec<Zone>,
}

impl DataFileWriter<'_> {
    /// Runs the query, here or on a cluster, and stores its rows under their own column names.
    pub fn write(&self, rows: &dyn WriteInput, context: &Context) -> Result<Vec<WrittenFile>> {
        let output = Output {
            path: self.folder.to_owned(),
            is_file: false,
            choice: FileFormat::Parquet(
                ParquetOptions::new().with_field_ids(self.mappings.clone()),
            ),
            options: self.options.clone(),
            schema: rows.schema().clone(),
            partition_by: self.partition_by.clone(),
            keeps_partitions: rows.has_chosen_partitions(),
        };
        let moves = write_unlisted(self.storage, &output, rows, context)?;
        let files = context.runtime.map(moves.len(), |at| self.describe(&moves[at]))?;
        let is_empty = |(file, _): &(&WrittenFile, &Move)| file.rows == 0;
        let empty = files.iter().zip(&moves).filter(is_empty).map(|(_, it)| it.to.clone());
        self.storage.delete(&Vec::from_iter(empty))?;
        Ok(files.into_iter().filter(|file| file.rows > 0).collect())
    }

    fn describe(&self, Move { to, size, .. }: &Move) -> Result<WrittenFile> {
        let (rows, zones) = parquet::summarize(&self.storage.file(to, *size, 0)?)?;
        let path = below(self.folder, to).unwrap_or(to).to_owned();
        let partition = hive::parse_path(&path).map(|(_, value)| value.map(String::from)).collect();
        Ok(WrittenFile { path, size: *size, rows, partition, zones })
    }
}
