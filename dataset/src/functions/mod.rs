//! A Rust function for each built-in function.
