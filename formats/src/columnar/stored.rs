//! Types that a format cannot express, stored as plainer ones beside a note of what they mean.
//!
//! The note lists leaves of the schema, counted depth first, as in `0=interval day;3=struct<>`.

use std::collections::HashMap;
use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, AsArray, BinaryViewArray, BooleanArray, IntervalMonthDayNanoArray,
    StructArray, make_array,
};
use arrow::buffer::BooleanBuffer;
use arrow::datatypes::{IntervalMonthDayNano, IntervalMonthDayNanoType};
use firesteel_encoders::{DataType, Error, Field, IntervalField, IntervalFields, Result, Schema};

use super::corrupt;
use crate::convert::convert_with;

/// The key of the note in a file's metadata.
pub(crate) const TYPES_KEY: &str = "firesteel.types";

/// The columns of a file.
pub(crate) struct Stored {
    /// What they mean.
    pub schema: Schema,
    /// What the format knows them as.
    pub physical: Schema,
}

impl Stored {
    /// Stores `schema` with the leaves that `plain` replaces, and gives the note if there are any.
    pub(crate) fn for_writing(
        schema: &Schema,
        plain: fn(&DataType) -> Option<DataType>,
    ) -> (Self, Option<String>) {
        let mut notes = Vec::new();
        let physical = map_leaves(schema, &mut 0, &mut |leaf, data_type| {
            plain(data_type).inspect(|_| notes.push(format!("{leaf}={data_type}")))
        });
        (Self { schema: schema.clone(), physical }, (!notes.is_empty()).then(|| notes.join(";")))
    }

    /// Applies a file's note, wherever it fits the columns that the file has.
    pub(crate) fn for_reading(physical: Schema, note: Option<&str>) -> Self {
        let Some(note) = note else { return Self { schema: physical.clone(), physical } };
        let noted: HashMap<_, _> = note.split(';').filter_map(|it| it.split_once('=')).collect();
        let schema = map_leaves(&physical, &mut 0, &mut |leaf, data_type| {
            let name = noted.get(&*leaf.to_string())?;
            meanings(data_type).into_iter().find(|meaning| meaning.to_string() == *name)
        });
        Self { schema, physical }
    }

    /// The values of a column, as they are stored.
    pub(crate) fn store(&self, column: usize, array: ArrayRef) -> Result<ArrayRef> {
        let (from, to) = (&self.schema[column], &self.physical[column]);
        convert_with(array, &from.data_type, &to.data_type, &recode)
    }

    /// What the stored values of a column mean.
    pub(crate) fn restore(&self, column: usize, array: ArrayRef) -> Result<ArrayRef> {
        let (from, to) = (&self.physical[column], &self.schema[column]);
        convert_with(array, &from.data_type, &to.data_type, &recode)
    }
}

type Replace<'a> = dyn FnMut(usize, &DataType) -> Option<DataType> + 'a;

fn map_leaves(schema: &Schema, leaves: &mut usize, replace: &mut Replace<'_>) -> Schema {
    let map = |it: &Field| Field::new(it.name.clone(), map_type(&it.data_type, leaves, replace));
    schema.iter().map(map).collect()
}

fn map_type(data_type: &DataType, leaves: &mut usize, replace: &mut Replace<'_>) -> DataType {
    match data_type {
        DataType::Array(element) => DataType::array(map_type(element, leaves, replace)),
        DataType::Map(key, value) => {
            DataType::map(map_type(key, leaves, replace), map_type(value, leaves, replace))
        }
        DataType::Struct(fields) if !fields.is_empty() => {
            DataType::Struct(map_leaves(fields, leaves, replace))
        }
        leaf => {
            *leaves += 1;
            replace(*leaves - 1, leaf).unwrap_or_else(|| leaf.clone())
        }
    }
}

/// The types that may be stored as `physical`.
fn meanings(physical: &DataType) -> Vec<DataType> {
    use IntervalField::*;
    let spans = |fields: &[IntervalField], of: fn(IntervalFields) -> DataType| {
        let from = |start| fields.iter().map(move |&end| IntervalFields { start, end });
        fields.iter().copied().flat_map(from).filter(|it| it.start <= it.end).map(of).collect()
    };
    match physical {
        DataType::Int32 | DataType::YearMonthInterval(_) => {
            spans(&[Year, Month], DataType::YearMonthInterval)
        }
        DataType::Int64 | DataType::DayTimeInterval(_) => {
            spans(&[Day, Hour, Minute, Second], DataType::DayTimeInterval)
        }
        DataType::Binary => vec![DataType::CalendarInterval],
        DataType::Boolean => vec![DataType::Struct(Schema::default())],
        _ => Vec::new(),
    }
}

/// Goes from a type to its stored form, or back.
fn recode(array: ArrayRef, from: &DataType, to: &DataType) -> Result<ArrayRef> {
    let nulls = array.nulls().cloned();
    Ok(match (from, to) {
        (DataType::Struct(_), _) => {
            Arc::new(BooleanArray::new(BooleanBuffer::new_set(array.len()), nulls))
        }
        (_, DataType::Struct(_)) => Arc::new(StructArray::new_empty_fields(array.len(), nulls)),
        (DataType::CalendarInterval, _) => {
            let intervals = array.as_primitive::<IntervalMonthDayNanoType>().iter();
            Arc::new(BinaryViewArray::from_iter(intervals.map(|it| it.map(interval_bytes))))
        }
        (_, DataType::CalendarInterval) => {
            let intervals = array.as_binary_view().iter().map(|it| it.map(interval).transpose());
            Arc::new(intervals.collect::<Result<IntervalMonthDayNanoArray>>()?)
        }
        _ => make_array(array.to_data().into_builder().data_type(to.to_arrow()).build()?),
    })
}

fn interval_bytes(
    IntervalMonthDayNano { months, days, nanoseconds }: IntervalMonthDayNano,
) -> [u8; 16] {
    let head = u64::from(months.cast_unsigned()) | u64::from(days.cast_unsigned()) << 32;
    (u128::from(head) | u128::from(nanoseconds.cast_unsigned()) << 64).to_le_bytes()
}

/// Reads months and days, and then our nanoseconds or the milliseconds of Parquet's own intervals.
fn interval(bytes: &[u8]) -> Result<IntervalMonthDayNano, Error> {
    let (months, days, nanoseconds) = match bytes.as_chunks() {
        ([months, days, millis], []) => {
            (months, days, i64::from(u32::from_le_bytes(*millis)) * 1_000_000)
        }
        ([months, days, low, high], []) => {
            let high = i64::from(i32::from_le_bytes(*high)) << 32;
            (months, days, high | i64::from(u32::from_le_bytes(*low)))
        }
        _ => return Err(corrupt("an interval has the wrong length")),
    };
    Ok(IntervalMonthDayNano::new(
        i32::from_le_bytes(*months),
        i32::from_le_bytes(*days),
        nanoseconds,
    ))
}
