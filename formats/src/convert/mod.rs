//! Brings values from the types that one file has to those of its table.

mod exact;
mod merge;
mod nested;

use arrow::array::{ArrayRef, AsArray};
use firesteel_core::rows::Mode;
use firesteel_core::{DataType, Result, Schema};
use firesteel_functions::{Settings, cast};

pub(crate) use self::merge::{merge, merge_as, project};
pub(crate) use self::nested::{convert_with, map_children, map_leaf_arrays};

/// Casts as a query does, failing on a value that does not fit.
pub(crate) fn cast(
    array: ArrayRef,
    from: &DataType,
    to: &DataType,
    settings: &Settings,
) -> Result<ArrayRef> {
    cast::apply(&cast::bind(from, to, Mode::Ansi, settings)?, array)
}

/// Converts exactly, and fails on a value that would change. Members of structs are matched by
/// name, and a missing one is null.
pub(crate) fn convert(
    array: ArrayRef,
    from: &DataType,
    to: &DataType,
    settings: &Settings,
) -> Result<ArrayRef> {
    convert_with(array, from, to, &|array, from, to| exact::cast_exactly(array, from, to, settings))
}

/// The value at `row` as text, for an error.
pub(crate) fn text_at(array: &ArrayRef, row: usize, settings: &Settings) -> Result<String> {
    let from = DataType::from_arrow(array.data_type())?;
    let text = cast(array.slice(row, 1), &from, &DataType::String, settings)?;
    Ok(text.as_string_view().value(0).to_owned())
}

/// Where `schema` has the column that `other` calls `name`. Letter case matters only between
/// columns whose names differ in nothing else.
pub(crate) fn position(schema: &Schema, other: &Schema, name: &str) -> Option<usize> {
    let at = schema.position(name)?;
    let found = &schema[at].name;
    (**found == *name || other.iter().all(|field| field.name != *found)).then_some(at)
}
