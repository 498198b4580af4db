//! Types that a format cannot express, stored as plainer ones beside a note of what they mean.
//!
//! The note lists leaves of the schema, counted depth first, as in `0=interval day;3=struct<>`.

use std::collections::HashMap;
use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, AsArray, BinaryViewArray, BooleanArray, IntervalMonthDayNanoArray,
    StringViewArray, StructArray, make_array,
};
use arrow::buffer::BooleanBuffer;
use arrow::datatypes::{Fields, IntervalMonthDayNano, IntervalMonthDayNanoType};
use firesteel_core::{DataType, Error, Field, IntervalField, IntervalFields, Result, Schema};

use super::corrupt;
use super::foreign::ColumnTypes;
use crate::convert::convert_with;
use crate::table_format::FieldIds;

/// The key of the note in a file's metadata.
pub(crate) const TYPES_KEY: &str = "firesteel.types";

/// The columns of a file.
pub(crate) struct Stored {
    /// What they mean.
    pub schema: Schema,
    /// What the format knows them as.
    pub physical: Schema,
    /// What [`restore`](Self::restore) makes of them: what they mean, but for decimals of more than
    /// 38 digits, which stay text until it is known which type they are wanted in.
    restored: Schema,
    /// Their field ids, in a file that is read.
    pub ids: Vec<FieldIds>,
    /// The columns that cannot be read, each with a name for its type.
    unsupported: Vec<(usize, String)>,
}

impl Stored {
    /// Stores `schema` with the leaves that `plain` replaces, and gives the note if there are any.
    pub(crate) fn for_writing(
        schema: &Schema,
        plain: fn(&DataType) -> Option<DataType>,
    ) -> (Self, Option<String>) {
        let mut notes = Vec::new();
        let physical = map_leaves(schema, &mut |leaf, data_type| {
            plain(data_type).inspect(|_| notes.push(format!("{leaf}={data_type}")))
        });
        let (schema, restored) = (schema.clone(), schema.clone());
        let note = (!notes.is_empty()).then(|| notes.join(";"));
        (Self { schema, physical, restored, ids: Vec::new(), unsupported: Vec::new() }, note)
    }

    /// The columns of a file that decodes to `fields`. Its note applies wherever it fits them.
    pub(crate) fn for_reading(fields: &Fields, note: Option<&str>) -> Self {
        let mut unsupported = Vec::new();
        let types = fields.iter().enumerate().map(|(column, field)| {
            let types = ColumnTypes::of(field).unwrap_or_else(|what| {
                unsupported.push((column, what));
                ColumnTypes::same(
                    DataType::from_arrow(field.data_type()).unwrap_or(DataType::Binary),
                )
            });
            (Arc::<str>::from(field.name().as_str()), types)
        });
        let types: Vec<_> = types.collect();
        let schema = |pick: fn(&ColumnTypes) -> &DataType| -> Schema {
            types
                .iter()
                .map(|(name, types)| Field::new(name.clone(), pick(types).clone()))
                .collect()
        };
        let mut stored = Self {
            schema: with_note(schema(|it| &it.meaning), note),
            physical: schema(|it| &it.physical),
            restored: with_note(schema(|it| &it.restored), note),
            ids: FieldIds::of_all(fields),
            unsupported: Vec::new(),
        };
        unsupported.into_iter().for_each(|(column, what)| stored.refuse(column, what));
        stored
    }

    /// Marks a column as one that no query may read. `what` names its type.
    pub(crate) fn refuse(&mut self, column: usize, what: String) {
        self.unsupported.push((column, what));
        // Files may differ in the members that encode it, which must not keep them from merging.
        if self.schema[column].data_type.is_nested() {
            let mut fields = self.schema.to_vec();
            fields[column].data_type = DataType::Binary;
            self.schema = Schema::new(fields);
        }
    }

    /// A name for the type of a column, if it cannot be read.
    pub(crate) fn unsupported_type(&self, column: usize) -> Option<&str> {
        self.unsupported.iter().find(|(at, _)| *at == column).map(|(_, what)| &**what)
    }

    /// The values of a column, as they are stored.
    pub(crate) fn store(&self, column: usize, array: ArrayRef) -> Result<ArrayRef> {
        let (from, to) = (&self.schema[column], &self.physical[column]);
        convert_with(array, &from.data_type, &to.data_type, &recode)
    }

    /// What the stored values of a column mean, and the type that they then have.
    pub(crate) fn restore(&self, column: usize, array: ArrayRef) -> Result<(ArrayRef, &DataType)> {
        let (from, to) = (&self.physical[column].data_type, &self.restored[column].data_type);
        Ok((convert_with(array, from, to, &recode)?, to))
    }
}

fn with_note(schema: Schema, note: Option<&str>) -> Schema {
    let Some(note) = note else { return schema };
    let noted: HashMap<_, _> = note.split(';').filter_map(|it| it.split_once('=')).collect();
    map_leaves(&schema, &mut |leaf, data_type| {
        let name = noted.get(&*leaf.to_string())?;
        meanings(data_type).into_iter().find(|meaning| meaning.to_string() == *name)
    })
}

/// Replaces some leaves of a schema. `replace` is also given the number of each.
fn map_leaves(
    schema: &Schema,
    replace: &mut dyn FnMut(usize, &DataType) -> Option<DataType>,
) -> Schema {
    let mut numbers = 0..;
    map_fields(schema, &mut |leaf| replace(numbers.next()?, leaf))
}

type Replace<'a> = dyn FnMut(&DataType) -> Option<DataType> + 'a;

fn map_fields(schema: &Schema, replace: &mut Replace<'_>) -> Schema {
    schema.iter().map(|it| Field::new(it.name.clone(), map_types(&it.data_type, replace))).collect()
}

/// Replaces some leaves of a type, depth first.
pub(crate) fn map_types(data_type: &DataType, replace: &mut Replace<'_>) -> DataType {
    match data_type {
        DataType::Array(element) => DataType::array(map_types(element, replace)),
        DataType::Map(key, value) => {
            DataType::map(map_types(key, replace), map_types(value, replace))
        }
        DataType::Struct(fields) if !fields.is_empty() => {
            DataType::Struct(map_fields(fields, replace))
        }
        leaf => replace(leaf).unwrap_or_else(|| leaf.clone()),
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
            let intervals: Vec<_> = spans(&[Day, Hour, Minute, Second], DataType::DayTimeInterval);
            [intervals, vec![DataType::Duration]].concat()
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
        (DataType::Binary, DataType::String) => {
            let uuids = array.as_binary_view().iter().map(|it| it.map(uuid_text));
            Arc::new(StringViewArray::from_iter(uuids))
        }
        _ => make_array(array.to_data().into_builder().data_type(to.to_arrow()).build()?),
    })
}

/// Lower case and with hyphens, as a `Uuid` is stored.
fn uuid_text(bytes: &[u8]) -> String {
    let mut text = format!("{:032x}", bytes.first_chunk().map_or(0, |it| u128::from_be_bytes(*it)));
    [20, 16, 12, 8].into_iter().for_each(|at| text.insert(at, '-'));
    text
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
