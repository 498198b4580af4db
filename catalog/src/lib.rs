//! The names of tables and views, the warehouse in which they last, cached queries, and the commands
//! that change them.

mod cache;
mod commands;
mod engine;
mod entry;
mod inferred_json;
mod names;
mod text_length;
pub mod transactional;
mod warehouse;

pub use cache::{Cache, invalidate};
pub use commands::{Commands, Save, path_of, table_of};
pub use engine::Engine;
pub use entry::Entry;
pub use inferred_json::is_from_inferred_json;
pub use names::SessionCatalog;
pub use warehouse::Warehouse;

/// No panic leaves this crate's shared state half changed, so lock poisoning is ignored.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
