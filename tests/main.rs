//! End-to-end tests of the public API, a module for each area.

mod api;
mod catalog;
mod engine;
mod files;
mod functions;
mod memory;
mod optimizer;
mod sql;
mod stages;
mod tables;
mod textual;
mod typed;
mod watching;

use firesteel::{Session, SessionBuilder};

/// For sessions whose tables and views no other test sees.
fn builder() -> SessionBuilder {
    Session::builder().warehouse("memory")
}

fn session() -> Session {
    builder().build().unwrap()
}
