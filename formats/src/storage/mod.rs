//! Finds, reads and replaces files.

mod file;

pub use self::file::{File, OpenFile};
