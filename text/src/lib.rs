//! Byte search, numbers and dates as text, JSON and regular expressions: what functions and file
//! formats have in common.
//!
//! Values are formatted and parsed as Spark does, and nothing allocates for a value.

pub mod cells;
mod decimal;
mod digits;
mod formatter;
pub mod in_place;
pub mod json;
pub mod number;
mod parse;
pub mod regex;
pub mod scan;
pub mod temporal;
mod write;

use arrow::array::Array;
use firesteel_core::DataType;
use jiff::tz::TimeZone;

pub use decimal::{decimal_to_float, float_to_decimal};
pub use digits::integer_view;
pub use digits::push_ascii;
pub(crate) use digits::{eight_digits, four_pairs, push_last};
pub use formatter::{Formatter, Style, to_string};
pub use parse::{parse_boolean, parse_decimal, parse_float, parse_integer};
pub use write::{
    decimal_string, write_decimal, write_float, write_hex, write_integer, write_lower_hex,
};

/// A user's text in quotes, cut short if it would drown the message that shows it.
pub fn quoted(text: &str) -> String {
    let shown = &text[..text.floor_char_boundary(100)];
    format!("'{shown}{}'", if shown.len() < text.len() { "..." } else { "" })
}

/// The value in `row` as a message shows it, with timestamps in UTC.
#[cold]
pub fn describe(array: &dyn Array, data_type: &DataType, row: usize) -> String {
    let mut formatted = String::new();
    Formatter::new(array, data_type, Style::Cast, &TimeZone::UTC).write(&mut formatted, row);
    if *data_type == DataType::String { quoted(&formatted) } else { formatted }
}
