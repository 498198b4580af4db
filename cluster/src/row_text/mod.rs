//! The lossless text in which Spark gives a worker the rows of its own tables. Text is all that
//! `TRANSFORM` carries.
//!
//! A row is tokens with commas between them. Strings are hexadecimal, and dates, times and
//! intervals are numbers. A row or a struct starts with a mark, and an array or a map with its size.

mod decode;
mod encode;

pub(crate) use self::decode::Decoder;
pub(crate) use self::encode::{column_name, encode};

const NULL: &str = "~";
