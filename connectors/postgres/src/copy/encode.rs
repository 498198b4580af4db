//! Columns to rows of `COPY`.

use std::ops::Range;

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::buffer::NullBuffer;
use arrow::datatypes::{
    ArrowPrimitiveType, Date32Type, Decimal128Type, Float32Type, Float64Type, Int16Type, Int32Type,
    Int64Type, Time64NanosecondType, TimestampMicrosecondType,
};
use firesteel_core::{Error, ErrorKind, Result};
use uuid::Uuid;

use super::{EPOCH_DAYS, EPOCH_MICROS, JSONB_VERSION, MICROS_PER_DAY, numeric};
use crate::types::Codec;

/// The server's dates and timestamps, which start in 4714 BC.
const DAYS: Range<i32> = -2_451_545..2_145_031_949;
const MICROS: Range<i64> = DAYS.start as i64 * MICROS_PER_DAY..9_223_371_331_200_000_000;
/// The server takes no longer field.
const MAX_FIELD_BYTES: usize = (1 << 30) - 1;

/// Appends the value of a row, which is not null.
type Push<'a> = Box<dyn Fn(usize, &mut Vec<u8>) -> Result<()> + 'a>;

struct Encoder<'a> {
    nulls: Option<&'a NullBuffer>,
    push: Push<'a>,
}

/// Appends the rows of `arrays`, which are the `columns` with these names and formats. A time that is
/// finer than a microsecond fails, unless it `truncates`.
pub fn encode_rows(
    columns: &[(&str, Codec)],
    arrays: &[ArrayRef],
    truncates: bool,
    out: &mut Vec<u8>,
) -> Result<()> {
    let encoders =
        columns.iter().zip(arrays).map(|(it, array)| Encoder::new(&it.1, array, truncates));
    let encoders = encoders.collect::<Result<Vec<_>>>()?;
    for row in 0..arrays.first().map_or(0, |array| array.len()) {
        out.extend((columns.len() as u16).to_be_bytes());
        for (encoder, (name, _)) in encoders.iter().zip(columns) {
            encoder.push_field(row, out).map_err(|it| it.in_column(name))?;
        }
    }
    Ok(())
}

/// The first value of `array` as a parameter. It fails if the server has no such value.
pub fn encode_value(codec: &Codec, array: &ArrayRef) -> Result<Vec<u8>> {
    let mut out = Vec::new();
    (Encoder::new(codec, array, false)?.push)(0, &mut out).map(|()| out)
}

impl<'a> Encoder<'a> {
    fn new(codec: &Codec, array: &'a ArrayRef, truncates: bool) -> Result<Self> {
        let push = pusher(codec, array, truncates).ok_or_else(|| {
            Error::internal(format_args!("{} is written as {codec:?}", array.data_type()))
        })?;
        Ok(Self { nulls: array.nulls(), push })
    }

    #[inline]
    fn push_field(&self, row: usize, out: &mut Vec<u8>) -> Result<()> {
        out.extend((-1i32).to_be_bytes());
        if self.nulls.is_some_and(|nulls| nulls.is_null(row)) {
            return Ok(());
        }
        let start = out.len();
        (self.push)(row, out)?;
        let length = out.len() - start;
        if length > MAX_FIELD_BYTES {
            return Err(Error::new(ErrorKind::Limit, "a value is larger than PostgreSQL's 1 GB"));
        }
        out[start - 4..start].copy_from_slice(&(length as i32).to_be_bytes());
        Ok(())
    }
}

fn pusher<'a>(codec: &Codec, array: &'a ArrayRef, truncates: bool) -> Option<Push<'a>> {
    let out_of_range = || Error::data("a date is outside the range of PostgreSQL's");
    match codec {
        Codec::Bool => {
            let flags = array.as_boolean_opt()?;
            Some(Box::new(|row, out| append(out, &[flags.value(row).into()])))
        }
        Codec::Int2 => fixed::<Int16Type, _>(array, |it| Ok(it.to_be_bytes())),
        Codec::Int4 => fixed::<Int32Type, _>(array, |it| Ok(it.to_be_bytes())),
        Codec::Int8 => fixed::<Int64Type, _>(array, |it| Ok(it.to_be_bytes())),
        Codec::Float4 => fixed::<Float32Type, _>(array, |it| Ok(it.to_be_bytes())),
        Codec::Float8 => fixed::<Float64Type, _>(array, |it| Ok(it.to_be_bytes())),
        Codec::Numeric { .. } => {
            let decimals = array.as_primitive_opt::<Decimal128Type>()?;
            let scale = u8::try_from(decimals.scale()).ok()?;
            Some(Box::new(move |row, out| {
                numeric::encode(decimals.value(row), scale, out);
                Ok(())
            }))
        }
        Codec::Date => fixed::<Date32Type, _>(array, move |days| {
            let days = days.checked_sub(EPOCH_DAYS).filter(|it| DAYS.contains(it));
            days.map(i32::to_be_bytes).ok_or_else(out_of_range)
        }),
        Codec::Timestamp | Codec::Timestamptz => {
            fixed::<TimestampMicrosecondType, _>(array, move |micros| {
                let micros = micros.checked_sub(EPOCH_MICROS).filter(|it| MICROS.contains(it));
                micros.map(i64::to_be_bytes).ok_or_else(out_of_range)
            })
        }
        Codec::Time => fixed::<Time64NanosecondType, _>(array, move |nanos| {
            let problem = "a time is finer than a microsecond; set `nanoseconds` to `truncate`";
            let is_kept = truncates || nanos % 1000 == 0;
            is_kept.then(|| (nanos / 1000).to_be_bytes()).ok_or_else(|| Error::data(problem))
        }),
        Codec::Text => strings(array, push_text),
        Codec::Jsonb => strings(array, |text, out| {
            out.push(JSONB_VERSION);
            push_text(text, out)
        }),
        Codec::Uuid => strings(array, |text, out| {
            let wrong = |_| Error::data(format_args!("'{text:.50}' is not a UUID"));
            append(out, Uuid::try_parse(text).map_err(wrong)?.as_bytes())
        }),
        Codec::Bytea => {
            let values = array.as_binary_view_opt()?;
            Some(Box::new(|row, out| append(out, values.value(row))))
        }
        Codec::Array(element, oid) => {
            let (lists, oid) = (array.as_list_opt::<i32>()?, *oid as i32);
            let elements = Encoder::new(element, lists.values(), truncates).ok()?;
            Some(Box::new(move |row, out| {
                let (start, length) = (lists.value_offsets()[row], lists.value_length(row));
                // One dimension, which counts from 1. The server ignores the flag for nulls.
                [1, 0, oid, length, 1].iter().for_each(|word| out.extend(word.to_be_bytes()));
                (start..start + length).try_for_each(|at| elements.push_field(at as usize, out))
            }))
        }
    }
}

fn fixed<'a, T: ArrowPrimitiveType, const N: usize>(
    array: &'a ArrayRef,
    bytes: impl Fn(T::Native) -> Result<[u8; N]> + 'a,
) -> Option<Push<'a>> {
    let values = array.as_primitive_opt::<T>()?.values();
    Some(Box::new(move |row, out| append(out, &bytes(values[row])?)))
}

fn strings<'a>(
    array: &'a ArrayRef,
    push: impl Fn(&str, &mut Vec<u8>) -> Result<()> + 'a,
) -> Option<Push<'a>> {
    let values = array.as_string_view_opt()?;
    Some(Box::new(move |row, out| push(values.value(row), out)))
}

#[inline]
fn push_text(text: &str, out: &mut Vec<u8>) -> Result<()> {
    if text.as_bytes().contains(&0) {
        return Err(Error::data("PostgreSQL's text cannot hold U+0000; remove it, or use binary"));
    }
    append(out, text.as_bytes())
}

#[inline]
fn append(out: &mut Vec<u8>, bytes: &[u8]) -> Result<()> {
    out.extend_from_slice(bytes);
    Ok(())
}
