//! Text, CSV, JSON, Parquet and Arrow IPC files as sources and sinks, and the storage under them.
//!
//! `storage` finds, reads and replaces files, and knows nothing of their content. A format turns
//! the bytes of given files into batches and back, and knows nothing of folders or commits.
//! `table` joins the two for reading, and `write` for writing.

mod columnar;
mod convert;
mod csv;
mod format;
mod hive;
mod ipc;
mod json;
mod parquet;
mod records;
mod storage;
mod table;
pub mod table_format;
#[cfg(test)]
mod testing;
mod text;
mod writable;
mod write;

pub use csv::CsvOptions;
pub use format::*;
pub use ipc::{IpcCompression, IpcOptions};
pub use json::JsonOptions;
pub use parquet::{ParquetCompression, ParquetNanoseconds, ParquetOptions};
pub use records::{Compression, ParseMode};
pub use storage::{DefaultFs, File, Location, OpenFile};
pub use table::{DeclaredTable, FileTable, Input};
pub use text::TextOptions;
pub use write::{Destination, PartitionOverwriteMode, SaveMode, write_stream};
