//! Rust values to and from Arrow columns, and the types that Firesteel is built on.
