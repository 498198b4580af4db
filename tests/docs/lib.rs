//! The README and the pages of `docs/`, whose Rust snippets run as doctests.

#[cfg(doctest)]
include!(concat!(env!("OUT_DIR"), "/pages.rs"));
