//! Rows to columns and back.

use std::mem::take;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, StructArray};
use arrow::buffer::NullBuffer;
use firesteel_core::{DataType, Error, Field, Result, Schema, Value};
use firesteel_encoders::{Builder, Encode, Encoder, Layout, Reader, Source};

use super::{FromValue, Row};

impl Encode for Row {
    type Owned = Self;

    fn push_to(&self, builder: &mut RowBuilder) {
        if self.values.len() != builder.schema.len() {
            builder.mismatch.get_or_insert(self.values.len());
        }
        for (column, value) in builder.columns.iter_mut().zip(&self.values) {
            column.push(value.clone());
        }
        builder.rows += 1;
    }
}

impl Encoder for Row {
    type Ref = Self;
    type Builder = RowBuilder;
    type Reader = RowReader;
    firesteel_encoders::owned_view!();

    fn layout() -> Result<Layout> {
        Err(Error::analysis(
            "a `Row` needs a schema, and this step has none for it; make rows with `map_rows`, \
             `flat_map_rows` or `Session::dataframe`, or use a tuple or a struct",
        ))
    }

    fn layout_for(schema: &Schema) -> Result<Layout> {
        Ok(Layout::of(DataType::Struct(schema.clone())))
    }

    fn read_row(reader: &RowReader, row: usize) -> Result<Self> {
        let cells = reader.cells().map(|(array, field)| Value::read(array, &field.data_type, row));
        Ok(Self { schema: Some(reader.schema.clone()), values: cells.collect() })
    }

    fn read_row_into(reader: &RowReader, row: usize, into: &mut Self) -> Result<()> {
        for (value, (array, field)) in into.values.iter_mut().zip(reader.cells()) {
            match value {
                Value::String(text) if array.is_valid(row) => {
                    array.as_string_view().value(row).clone_into(text);
                }
                _ => *value = Value::read(array, &field.data_type, row),
            }
        }
        Ok(())
    }
}

/// Gathers rows.
pub struct RowBuilder {
    schema: Schema,
    columns: Vec<Vec<Value>>,
    rows: usize,
    /// The length of the first row that had too few or too many values.
    mismatch: Option<usize>,
}

impl Builder for RowBuilder {
    fn new(layout: &Layout) -> Self {
        let schema = layout.schema();
        Self { columns: vec![vec![]; schema.len()], schema, rows: 0, mismatch: None }
    }

    fn reserve(&mut self, rows: usize) {
        self.columns.iter_mut().for_each(|column| column.reserve(rows));
    }

    fn push_blank(&mut self) {
        Row::new(vec![Value::Null; self.schema.len()]).push_to(self);
    }

    fn finish(&mut self, nulls: Option<NullBuffer>) -> Result<ArrayRef> {
        let columns: Vec<_> = self.columns.iter_mut().map(take).collect();
        let (rows, wanted) = (take(&mut self.rows), self.schema.len());
        if let Some(found) = self.mismatch.take() {
            let message = format!("a row has {found} values, but its schema has {wanted} columns");
            return Err(Error::data(message));
        }
        let arrays = columns.into_iter().zip(self.schema.iter()).map(write_column);
        let (fields, arrays) = (self.schema.to_arrow(), arrays.collect::<Result<_>>()?);
        Ok(Arc::new(StructArray::try_new_with_length(fields, arrays, nulls, rows)?))
    }
}

fn write_column((mut values, field): (Vec<Value>, &Field)) -> Result<ArrayRef> {
    for value in &mut values {
        if let Some(number) = convert_number(value, &field.data_type) {
            *value = number;
        }
    }
    let array = Value::write_all(&values, &field.data_type);
    array.map_err(|error| error.in_column(&field.name))
}

/// A number as `data_type`, if it fits. So `row![1]` suits a `bigint` column too.
fn convert_number(value: &Value, data_type: &DataType) -> Option<Value> {
    match data_type {
        DataType::Int8 => i8::from_value(value).map(Value::from),
        DataType::Int16 => i16::from_value(value).map(Value::from),
        DataType::Int32 => i32::from_value(value).map(Value::from),
        DataType::Int64 => i64::from_value(value).map(Value::from),
        DataType::UInt8 => u8::from_value(value).map(Value::from),
        DataType::UInt16 => u16::from_value(value).map(Value::from),
        DataType::UInt32 => u32::from_value(value).map(Value::from),
        DataType::UInt64 => u64::from_value(value).map(Value::from),
        DataType::Float32 => f32::from_value(value).map(Value::from),
        DataType::Float64 => f64::from_value(value).map(Value::from),
        _ => None,
    }
}

/// Reads rows.
pub struct RowReader {
    schema: Schema,
    columns: Vec<ArrayRef>,
}

impl RowReader {
    fn cells(&self) -> impl Iterator<Item = (&ArrayRef, &Field)> {
        self.columns.iter().zip(self.schema.iter())
    }
}

impl Reader for RowReader {
    fn new(source: Source<'_>) -> Result<Self> {
        let columns = source.required::<StructArray>()?.columns().to_vec();
        Ok(Self { schema: source.layout.schema(), columns })
    }
}
