//! Partition values as the names of folders, by which the writer of data files keeps them apart.

use std::fmt::Write;
use std::sync::Arc;

use arrow::array::StringViewBuilder;
use firesteel_core::serialization::Packed;
use firesteel_core::{Column, DataType, Error, Result, Value};
use firesteel_functions::{Bound, Function};

use super::Transform;
use crate::types::Type;
use crate::values::from_hex;

/// A folder's value cannot be empty. So this starts bytes, and strings that are empty or start with it.
const ESCAPE: char = '_';

/// The function that gives the folder of a value.
pub(crate) fn folder_function(transform: Transform) -> Arc<Function> {
    let packed = transform.clone();
    let function = Function::scalar("iceberg_partition(value)", move |call| {
        let (transform, source) = (transform.clone(), call.data_type(0).clone());
        Ok(Bound::scalar([source.clone()], DataType::String, move |columns, _| {
            folders(&transform, &source, &columns[0])
        }))
    });
    Arc::new(function.packed_by(move || Packed::new(&packed, |it| Ok(folder_function(it)))))
}

fn folders(transform: &Transform, data_type: &DataType, column: &Column) -> Result<Column> {
    let source = Type::Plain(data_type.clone());
    let mut folders = StringViewBuilder::with_capacity(column.rows());
    let (mut last, mut text) = (Value::Null, String::new());
    for value in Value::read_all(&column.flatten()?, data_type) {
        let result = transform.apply(&source, value).ok_or_else(|| {
            Error::data(format_args!("a {data_type} is out of the range of `{transform}`"))
        })?;
        if result != last {
            text.clear();
            _ = format(&result, &mut text);
            last = result;
        }
        folders.append_option((!last.is_null()).then_some(&text));
    }
    Ok(Column::flat(folders.finish()))
}

fn format(avro: &Value, out: &mut String) -> std::fmt::Result {
    match avro {
        Value::Boolean(flag) => write!(out, "{flag}"),
        Value::Int64(number) => write!(out, "{number}"),
        Value::Float64(number) => write!(out, "{number:?}"),
        Value::Decimal(digits, _) => write!(out, "{digits}"),
        Value::String(text) if text.starts_with(|it| it != ESCAPE) => out.write_str(text),
        Value::String(text) => write!(out, "{ESCAPE}{text}"),
        Value::Binary(bytes) => {
            out.push(ESCAPE);
            bytes.iter().try_for_each(|byte| write!(out, "{byte:02x}"))
        }
        _ => Ok(()),
    }
}

/// The Avro form of the value, of the type `result`, that a folder stands for.
pub(crate) fn parse_folder(text: &str, result: &Type) -> Option<Value> {
    let unescaped = text.strip_prefix(ESCAPE).unwrap_or(text);
    Some(match result.data_type() {
        DataType::Boolean => Value::Boolean(text.parse().ok()?),
        DataType::Float32 | DataType::Float64 => Value::Float64(text.parse().ok()?),
        DataType::Decimal { scale, .. } => Value::Decimal(text.parse().ok()?, scale),
        DataType::String => unescaped.into(),
        DataType::Binary => Value::Binary(from_hex(unescaped)?),
        _ => Value::Int64(text.parse().ok()?),
    })
}
