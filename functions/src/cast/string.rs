//! Casts to and from strings.

use firesteel_encoders::{Column, DataType, Error, Result};

use super::{Mode, failure};
use crate::number::{with_float, with_integer};
use crate::rows::{Outcome, Output, Rows, byte_views};
use crate::text::{self, Formatter, Style};
use crate::{Bound, Settings};

pub(super) fn format(from: &DataType, mode: Mode, settings: &Settings) -> Bound {
    if *from == DataType::Binary {
        return Bound::rows([DataType::Binary], DataType::String, mode, |rows| rows.map(utf8));
    }
    let (source, zone) = (from.clone(), settings.time_zone.clone());
    let bound = Bound::rows([from.clone()], DataType::String, mode, move |rows| {
        let mut formatter = Formatter::new(rows.columns[0].values(), &source, Style::Cast, &zone);
        rows.write(|row: usize, out: &mut String| formatter.write(out, row))
    });
    bound.infallible()
}

pub(super) fn parse(to: &DataType, mode: Mode) -> Bound {
    let mut bound = Bound::rows([DataType::String], to.clone(), mode, |rows| match *rows.returns {
        DataType::Binary => Ok(Column::flat(byte_views(&rows.columns[0].flatten()?))),
        DataType::Boolean => parse_each(rows, text::parse_boolean),
        DataType::Decimal { precision, scale } => {
            parse_each(rows, |text| text::parse_decimal(text, precision, scale))
        }
        DataType::Float32 | DataType::Float64 => with_float!(rows.returns, T => {
            parse_each::<T>(rows, |text| text::parse_float(without_suffix(text)))
        }),
        _ => with_integer!(rows.returns, T => parse_each::<T>(rows, text::parse_integer)),
    });
    bound.traits.infallible = *to == DataType::Binary;
    bound
}

fn parse_each<'a, T: Outcome<Value: Output<'a>>>(
    rows: Rows<'a>,
    parse: impl Fn(&[u8]) -> Option<T>,
) -> Result<Column> {
    rows.map(|text: &str| match parse(text.as_bytes()) {
        None if rows.mode == Mode::Ansi => Err(failure(text::quoted(text), rows.returns)),
        parsed => Ok(parsed),
    })
}

/// Java reads `1.5d` and `1.5f` as numbers.
fn without_suffix(text: &[u8]) -> &[u8] {
    let text = text.trim_ascii_end();
    match text {
        [.., b'0'..=b'9' | b'.', b'd' | b'D' | b'f' | b'F'] => &text[..text.len() - 1],
        _ => text,
    }
}

fn utf8(bytes: &[u8]) -> Result<&str> {
    simdutf8::basic::from_utf8(bytes).map_err(|_| {
        Error::data("cannot cast bytes that are not UTF-8 to string; use decode, hex or base64")
    })
}
