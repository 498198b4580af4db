//! End-to-end tests of the public API, a module for each area.
mod engine;
mod files;
mod optimizer;
mod textual;
