//! Rebuilds nested arrays around new values.
//!
//! Arrow lets an array hold values that no row shows: under a null, or outside a slice. They are
//! removed on the way down, so that a conversion never fails on one.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, Int32Array, StructArray, new_null_array};
use arrow::buffer::OffsetBuffer;
use arrow::compute::{is_null, nullif, take};
use arrow::datatypes::{DataType as Arrow, Fields};
use firesteel_core::{DataType, Field, Result, list_array, map_array};

use super::position;

/// Converts an array whose type differs from the wanted one, and not just in what it holds.
pub(crate) type Leaf<'a> = dyn Fn(ArrayRef, &DataType, &DataType) -> Result<ArrayRef> + 'a;

/// Rebuilds the nesting of `array` around what `leaf` makes of the values inside.
pub(crate) fn convert_with(
    array: ArrayRef,
    from: &DataType,
    to: &DataType,
    leaf: &Leaf<'_>,
) -> Result<ArrayRef> {
    match (from, to) {
        _ if from == to => Ok(array),
        (DataType::Array(from), DataType::Array(to)) => {
            map_elements(&array, |elements| convert_with(elements, from, to, leaf))
        }
        (DataType::Map(from_key, from), DataType::Map(to_key, to)) => {
            let types = [(from_key, to_key), (from, to)];
            map_entries(&array, |at, values| convert_with(values, types[at].0, types[at].1, leaf))
        }
        (DataType::Struct(from), DataType::Struct(to)) => {
            let convert = |Field { name, data_type }: &Field| match position(from, to, name) {
                Some(at) => convert_with(member(&array, at)?, &from[at].data_type, data_type, leaf),
                None => Ok(new_null_array(&data_type.to_arrow(), array.len())),
            };
            with_members(&array, to.to_arrow(), to.iter().map(convert).collect::<Result<_>>()?)
        }
        _ => leaf(array, from, to),
    }
}

/// Replaces the elements, the keys and values, or the members of `array` by others of their types.
/// `replace` is also given the position and the field of each.
pub(crate) fn map_children(
    array: ArrayRef,
    data_type: &DataType,
    replace: &dyn Fn(usize, ArrayRef, &Field) -> Result<ArrayRef>,
) -> Result<ArrayRef> {
    let unnamed = |at, values, of: &DataType| replace(at, values, &Field::new("", of.clone()));
    match data_type {
        DataType::Array(element) => map_elements(&array, |values| unnamed(0, values, element)),
        DataType::Map(key, value) => {
            map_entries(&array, |at, values| unnamed(at, values, [key, value][at]))
        }
        DataType::Struct(fields) => {
            let members = (0..fields.len()).map(|at| replace(at, member(&array, at)?, &fields[at]));
            with_members(&array, fields.to_arrow(), members.collect::<Result<_>>()?)
        }
        _ => Ok(array),
    }
}

/// Replaces the values at each leaf of a flat column, in the order of Parquet's columns.
pub(crate) fn map_leaf_arrays(
    array: ArrayRef,
    replace: &mut dyn FnMut(ArrayRef) -> Result<ArrayRef>,
) -> Result<ArrayRef> {
    match array.data_type() {
        Arrow::List(_) => map_elements(&array, |elements| map_leaf_arrays(elements, replace)),
        Arrow::Map(..) => map_entries(&array, |_, values| map_leaf_arrays(values, replace)),
        Arrow::Struct(fields) if !fields.is_empty() => {
            let members = (0..fields.len()).map(|at| map_leaf_arrays(member(&array, at)?, replace));
            let members = members.collect::<Result<Vec<_>>>()?;
            let fields = fields.iter().zip(&members).map(|(field, values)| {
                field.as_ref().clone().with_data_type(values.data_type().clone())
            });
            with_members(&array, fields.collect(), members)
        }
        _ => replace(array),
    }
}

fn map_elements(
    array: &ArrayRef,
    convert: impl FnOnce(ArrayRef) -> Result<ArrayRef>,
) -> Result<ArrayRef> {
    let lists = array.as_list();
    let (offsets, elements) = shown(array, lists.offsets(), lists.values())?;
    Ok(Arc::new(list_array(offsets, convert(elements)?, array.nulls().cloned())?))
}

/// `convert` is given 0 with the keys, and then 1 with the values.
fn map_entries(
    array: &ArrayRef,
    mut convert: impl FnMut(usize, ArrayRef) -> Result<ArrayRef>,
) -> Result<ArrayRef> {
    let maps = array.as_map();
    let (offsets, entries) = shown(array, maps.offsets(), maps.entries())?;
    let [keys, values] = [0, 1].map(|at| convert(at, entries.as_struct().column(at).clone()));
    Ok(Arc::new(map_array(offsets, keys?, values?, array.nulls().cloned())?))
}

/// The children of the lists or maps that are not null, and the offsets into those.
fn shown(
    parents: &ArrayRef,
    offsets: &OffsetBuffer<i32>,
    children: &dyn Array,
) -> Result<(OffsetBuffer<i32>, ArrayRef)> {
    let nulls = parents.nulls();
    let range = |row: usize| match nulls.is_none_or(|nulls| nulls.is_valid(row)) {
        true => offsets[row]..offsets[row + 1],
        false => 0..0,
    };
    let lengths = || (0..parents.len()).map(|row| range(row).len());
    if lengths().sum::<usize>() == children.len() {
        return Ok((offsets.clone(), children.slice(0, children.len())));
    }
    let positions = Int32Array::from_iter_values((0..parents.len()).flat_map(range));
    Ok((OffsetBuffer::from_lengths(lengths()), take(children, &positions, None)?))
}

/// A member of some structs, which is null wherever they are.
fn member(structs: &ArrayRef, at: usize) -> Result<ArrayRef> {
    let values = structs.as_struct().column(at);
    Ok(if structs.null_count() == 0 { values.clone() } else { nullif(values, &is_null(structs)?)? })
}

fn with_members(structs: &ArrayRef, fields: Fields, members: Vec<ArrayRef>) -> Result<ArrayRef> {
    let (nulls, rows) = (structs.nulls().cloned(), structs.len());
    Ok(Arc::new(StructArray::try_new_with_length(fields, members, nulls, rows)?))
}
