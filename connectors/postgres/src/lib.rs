//! PostgreSQL tables, under Spark's `jdbc` format and options.
//!
//! Rows travel by binary `COPY`. The connections of a read share one exported snapshot, and a write
//! is one transaction on one connection. Both run on the driver, so no password leaves it.

mod columns;
mod connection;
mod copy;
mod name;
mod options;
mod read;
mod table;
mod types;
mod write;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use self::table::open;

/// No panic leaves this crate's shared state half changed, so lock poisoning is ignored.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
