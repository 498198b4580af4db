//! Rows of `COPY` to columns. A batch of rows is buffered, and then decoded a column at a time, so
//! that each loop has one type.

use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanArray, PrimitiveArray};
use arrow::buffer::{BooleanBuffer, NullBuffer, OffsetBuffer};
use arrow::datatypes::{
    ArrowPrimitiveType, BinaryViewType, Date32Type, Decimal128Type, Float32Type, Float64Type,
    Int16Type, Int32Type, Int64Type, StringViewType, Time64NanosecondType,
    TimestampMicrosecondType,
};
use firesteel_core::views::ViewBuilder;
use firesteel_core::{BATCH_BYTES, Error, Result, list_array};
use uuid::Uuid;

use super::{EPOCH_DAYS, EPOCH_MICROS, HEADER, JSONB_VERSION, MICROS_PER_DAY, TRAILER, numeric};
use crate::types::Codec;

const AS_STRING: &str = "read the column as a string by the option `customSchema`";

/// A field's bytes, unless it is null.
type Cell<'a> = Option<&'a [u8]>;

/// Rows that are not decoded yet.
#[derive(Default)]
pub struct RowBuffer {
    bytes: Vec<u8>,
    ends: Vec<usize>,
    has_begun: bool,
    has_ended: bool,
}

impl RowBuffer {
    /// Takes a message of the server, which sends each row in one of its own.
    #[inline]
    pub fn push(&mut self, mut message: &[u8]) {
        if !std::mem::replace(&mut self.has_begun, true) {
            message = message.strip_prefix(HEADER).unwrap_or(message);
        }
        if message == TRAILER {
            self.has_ended = true;
        } else if !message.is_empty() {
            self.bytes.extend_from_slice(message);
            self.ends.push(self.bytes.len());
        }
    }

    pub fn rows(&self) -> usize {
        self.ends.len()
    }

    pub fn is_full(&self, batch_rows: usize) -> bool {
        self.rows() >= batch_rows || self.bytes.len() >= BATCH_BYTES
    }

    /// Whether the server has said that there are no more rows.
    pub fn has_ended(&self) -> bool {
        self.has_ended
    }

    /// Gives up its rows, as the `columns` with these names and formats.
    pub fn take(&mut self, columns: &[(&str, Codec)]) -> Result<Vec<ArrayRef>> {
        let (count, mut start) = ((columns.len() as u16).to_be_bytes(), 0);
        let row =
            |&end: &usize| self.bytes[std::mem::replace(&mut start, end)..end].strip_prefix(&count);
        let mut rows =
            self.ends.iter().map(row).collect::<Option<Vec<_>>>().ok_or_else(malformed)?;
        let mut cells = Vec::with_capacity(rows.len());
        let column = |(name, codec): &(&str, Codec)| {
            cells.clear();
            for row in &mut rows {
                cells.push(next_cell(row).ok_or_else(malformed)?);
            }
            decode(codec, &cells).map_err(|it| it.in_column(name))
        };
        let arrays = columns.iter().map(column).collect();
        self.bytes.clear();
        self.ends.clear();
        arrays
    }
}

#[inline]
fn next_int(bytes: &mut &[u8]) -> Option<i32> {
    let (number, rest) = bytes.split_first_chunk()?;
    *bytes = rest;
    Some(i32::from_be_bytes(*number))
}

#[inline]
fn next_cell<'a>(bytes: &mut &'a [u8]) -> Option<Cell<'a>> {
    match usize::try_from(next_int(bytes)?) {
        Ok(length) => bytes.split_off(..length).map(Some),
        Err(_) => Some(None),
    }
}

fn decode(codec: &Codec, cells: &[Cell<'_>]) -> Result<ArrayRef> {
    let int4 = |bytes: &[u8]| Some(i32::from_be_bytes(bytes.try_into().ok()?));
    let int8 = |bytes: &[u8]| Some(i64::from_be_bytes(bytes.try_into().ok()?));
    match codec {
        Codec::Bool => {
            let values = BooleanBuffer::collect_bool(cells.len(), |row| cells[row] == Some(&[1]));
            Ok(Arc::new(BooleanArray::new(values, nulls(cells))))
        }
        Codec::Int2 => {
            fixed::<Int16Type>(codec, cells, |it| it.try_into().ok().map(i16::from_be_bytes))
        }
        Codec::Int4 => fixed::<Int32Type>(codec, cells, int4),
        Codec::Int8 => fixed::<Int64Type>(codec, cells, int8),
        Codec::Float4 => {
            fixed::<Float32Type>(codec, cells, |it| Some(f32::from_bits(int4(it)? as u32)))
        }
        Codec::Float8 => {
            fixed::<Float64Type>(codec, cells, |it| Some(f64::from_bits(int8(it)? as u64)))
        }
        Codec::Numeric { precision, scale } => {
            fixed::<Decimal128Type>(codec, cells, |it| numeric::decode(it, *precision, *scale))
        }
        // The extremes stand for the infinities. The greatest overflows.
        Codec::Date => fixed::<Date32Type>(codec, cells, |it| {
            int4(it).filter(|days| *days != i32::MIN)?.checked_add(EPOCH_DAYS)
        }),
        Codec::Timestamp | Codec::Timestamptz => {
            fixed::<TimestampMicrosecondType>(codec, cells, |it| {
                int8(it).filter(|micros| *micros != i64::MIN)?.checked_add(EPOCH_MICROS)
            })
        }
        Codec::Time => fixed::<Time64NanosecondType>(codec, cells, |it| {
            int8(it).filter(|micros| (0..MICROS_PER_DAY).contains(micros)).map(|it| it * 1000)
        }),
        Codec::Text => strings(cells, |bytes, out| utf8(bytes).map(|text| out.push(text))),
        Codec::Jsonb => strings(cells, |bytes, out| {
            utf8(bytes.strip_prefix(&[JSONB_VERSION])?).map(|text| out.push(text))
        }),
        Codec::Uuid => strings(cells, |bytes, out| {
            let uuid = Uuid::from_slice(bytes).ok();
            uuid.map(|it| out.push(it.hyphenated().encode_lower(&mut Uuid::encode_buffer())))
        }),
        Codec::Bytea => {
            let mut out = ViewBuilder::<BinaryViewType>::new(cells.len(), &[]);
            cells.iter().for_each(|cell| out.push(cell.unwrap_or_default()));
            out.finish(nulls(cells))
        }
        Codec::Array(element, _) => arrays(element, cells),
    }
}

fn fixed<T: ArrowPrimitiveType>(
    codec: &Codec,
    cells: &[Cell<'_>],
    read: impl Fn(&[u8]) -> Option<T::Native>,
) -> Result<ArrayRef> {
    let mut values = vec![T::Native::default(); cells.len()];
    for (value, cell) in values.iter_mut().zip(cells) {
        if let Some(bytes) = cell {
            *value = read(bytes).ok_or_else(|| unreadable(codec, bytes))?;
        }
    }
    let array = PrimitiveArray::<T>::new(values.into(), nulls(cells));
    Ok(Arc::new(array.with_data_type(codec.data_type().to_arrow())))
}

fn strings(
    cells: &[Cell<'_>],
    push: impl Fn(&[u8], &mut ViewBuilder<'_, StringViewType>) -> Option<()>,
) -> Result<ArrayRef> {
    let mut out = ViewBuilder::new(cells.len(), &[]);
    for cell in cells {
        match cell {
            Some(bytes) => push(bytes, &mut out).ok_or_else(malformed)?,
            None => out.push_empty(),
        }
    }
    out.finish(nulls(cells))
}

#[inline]
fn utf8(bytes: &[u8]) -> Option<&str> {
    simdutf8::basic::from_utf8(bytes).ok()
}

/// An array is its count of dimensions, a flag, its elements' type, the length and the first index of
/// each dimension, and the elements.
fn arrays(element: &Codec, cells: &[Cell<'_>]) -> Result<ArrayRef> {
    let (mut elements, mut offsets) = (Vec::new(), vec![0]);
    for cell in cells {
        if let Some(mut bytes) = *cell {
            let [dimensions, _, _, length, _] = std::array::from_fn(|_| next_int(&mut bytes));
            if dimensions.ok_or_else(malformed)? > 1 {
                let message = format_args!("an array has several dimensions; {AS_STRING}");
                return Err(Error::data(message));
            }
            for _ in 0..length.unwrap_or(0) {
                elements.push(next_cell(&mut bytes).ok_or_else(malformed)?);
            }
        }
        offsets.push(i32::try_from(elements.len()).map_err(|_| malformed())?);
    }
    let offsets = OffsetBuffer::new(offsets.into());
    Ok(Arc::new(list_array(offsets, decode(element, &elements)?, nulls(cells))?))
}

fn nulls(cells: &[Cell<'_>]) -> Option<NullBuffer> {
    let is_valid = BooleanBuffer::collect_bool(cells.len(), |row| cells[row].is_some());
    Some(NullBuffer::new(is_valid)).filter(|nulls| nulls.null_count() > 0)
}

#[cold]
fn unreadable(codec: &Codec, bytes: &[u8]) -> Error {
    let data_type = codec.data_type();
    Error::data(match codec {
        Codec::Numeric { .. } if numeric::is_finite(bytes) => format!(
            "a number has more digits than {data_type} holds; choose another decimal, a double or \
             a string by the option `customSchema`"
        ),
        Codec::Numeric { .. } => format!(
            "{data_type} cannot hold NaN or an infinity; choose a double or a string by the option \
             `customSchema`"
        ),
        Codec::Date | Codec::Timestamp | Codec::Timestamptz => format!(
            "a {data_type} is infinity or out of range; set the option `infinity` to `clamp`, or \
             {AS_STRING}"
        ),
        Codec::Time => format!("a time cannot be 24:00:00; {AS_STRING}"),
        _ => return malformed(),
    })
}

#[cold]
fn malformed() -> Error {
    Error::data("the server sent a row that is not in the binary format of COPY")
}
