//! Text, CSV, JSON, Parquet and Arrow IPC files as sources and sinks, and the storage under them.
//!
//! `storage` finds, reads and replaces files, and knows nothing of their content. A format turns
//! the bytes of given files into batches and back, and knows nothing of folders or commits.

mod format;
mod records;
mod storage;
mod text;

pub use format::*;
pub use records::Compression;
pub use storage::{File, OpenFile};
pub use text::TextOptions;
