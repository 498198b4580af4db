//! Apache Iceberg tables, in format versions 1 to 3.
//!
//! A table's metadata file names its snapshots. Each snapshot has a list of manifests, and each
//! manifest names data files or delete files. A folder or a REST catalog says which metadata file
//! is current, and a commit replaces it atomically.

mod avro;
mod folder;
mod io;
mod manifest;
mod metadata;
mod operations;
mod partition;
mod read;
mod rest;
mod table;
mod types;
mod values;
mod write;

use std::fmt::Display;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use firesteel_catalog::transactional::TableFormat;
use firesteel_core::Error;

pub use self::rest::RestCatalog;

/// Iceberg tables by the path of their folder or of a metadata file.
pub const FORMAT: TableFormat = TableFormat {
    name: "iceberg",
    open: |path, storage, session| {
        let folder = folder::Folder::new(path, storage, session.clone());
        Arc::new(table::IcebergTable::new(Arc::new(folder), session))
    },
};

fn corrupt(problem: impl Display) -> Error {
    Error::data(format_args!("the Iceberg metadata is corrupt: {problem}"))
}

/// No panic leaves this crate's shared state half changed, so lock poisoning is ignored.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
