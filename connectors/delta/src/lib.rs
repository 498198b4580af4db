//! Delta Lake tables: the transaction log, and the commands that add to it.
//!
//! A `Snapshot` is what the log's actions come to at one version. Its data files are scanned and written
//! by `firesteel-formats`. Every change is a `Transaction`, which copies on write and commits
//! optimistically.

// The derive of `Encoder` names `firesteel::__encoders`, and that crate is built on this one.
extern crate self as firesteel;

mod actions;
mod change_feed;
mod commands;
mod config;
mod files;
mod log;
mod snapshot;
mod table;
mod transaction;

use std::sync::Arc;

use firesteel_catalog::transactional::TableFormat;
use firesteel_encoders as __encoders;

/// The format, as a session knows it.
pub const FORMAT: TableFormat = TableFormat {
    name: "delta",
    open: |path, storage, session| {
        Arc::new(table::DeltaTable::new(log::Root { path, storage, session }))
    },
};

/// No panic leaves this crate's shared state half changed, so lock poisoning is ignored.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

/// The time, in milliseconds since 1970, as all the log's times are.
fn now() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}
