//! Brings values from the types that one file has to those of its table.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, StructArray, new_null_array};
use firesteel_encoders::{DataType, Error, Field, Result, Schema, list_array, map_array};
use firesteel_functions::coercion::{common_type, decimal_digits};
use firesteel_functions::rows::Mode;
use firesteel_functions::{Settings, cast};

/// Casts as a query does, failing on a value that does not fit.
pub(crate) fn cast(
    array: ArrayRef,
    from: &DataType,
    to: &DataType,
    settings: &Settings,
) -> Result<ArrayRef> {
    cast::apply(&cast::bind(from, to, Mode::Ansi, settings)?, array)
}

/// The columns of both schemas, matched by name, in types that change no value.
pub(crate) fn merge(a: &Schema, b: &Schema) -> Result<Schema> {
    if a == b {
        return Ok(a.clone());
    }
    let mut fields = a.to_vec();
    for Field { name, data_type } in b.iter() {
        let Some(at) = position(a, b, name) else {
            fields.push(Field::new(name.clone(), data_type.clone()));
            continue;
        };
        fields[at].data_type = merge_types(&a[at].data_type, data_type)
            .map_err(|error| error.within(format_args!("column `{name}`")))?;
    }
    Ok(Schema::new(fields))
}

/// Where `schema` has the column that `other` calls `name`. Letter case matters only between
/// columns whose names differ in nothing else.
pub(crate) fn position(schema: &Schema, other: &Schema, name: &str) -> Option<usize> {
    let at = schema.position(name)?;
    let found = &schema[at].name;
    (**found == *name || other.iter().all(|field| field.name != *found)).then_some(at)
}

fn merge_types(a: &DataType, b: &DataType) -> Result<DataType> {
    match (a, b) {
        (DataType::Array(a), DataType::Array(b)) => Ok(DataType::array(merge_types(a, b)?)),
        (DataType::Map(a_key, a), DataType::Map(b_key, b)) => {
            Ok(DataType::map(merge_types(a_key, b_key)?, merge_types(a, b)?))
        }
        (DataType::Struct(a), DataType::Struct(b)) => merge(a, b).map(DataType::Struct),
        _ => common_type(a, b).filter(|to| is_exact(a, to) && is_exact(b, to)).ok_or_else(|| {
            Error::data(format!("it is {b} here and {a} in an earlier file; read them apart"))
        }),
    }
}

/// Whether a cast either keeps a value or fails.
fn is_exact(from: &DataType, to: &DataType) -> bool {
    use DataType::*;
    match (from, to) {
        (Null, _) | (Binary, String) | (Date, TimestampNtz(_)) => true,
        (Timestamp(from), Timestamp(to)) | (TimestampNtz(from), TimestampNtz(to)) => from <= to,
        (DayTimeInterval(_), Duration) => true,
        (DayTimeInterval(from), DayTimeInterval(to))
        | (YearMonthInterval(from), YearMonthInterval(to)) => from.end <= to.end,
        _ => match (decimal_digits(from), decimal_digits(to)) {
            (Some((_, from_scale)), Some((_, to_scale))) => from_scale <= to_scale,
            _ => cast::is_lossless(from, to),
        },
    }
}

/// Converts exactly. Members of structs are matched by name, and a missing one is null.
pub(crate) fn convert(
    array: ArrayRef,
    from: &DataType,
    to: &DataType,
    settings: &Settings,
) -> Result<ArrayRef> {
    convert_with(array, from, to, &|array, from, to| {
        if !is_exact(from, to) {
            let remedy = format!("read it as {from}, and cast it");
            return Err(Error::data(format!("{from} cannot be read as {to}; {remedy}")));
        }
        cast(array, from, to, settings)
    })
}

/// Converts an array whose type differs from the wanted one, and not just in what it holds.
pub(crate) type Leaf<'a> = dyn Fn(ArrayRef, &DataType, &DataType) -> Result<ArrayRef> + 'a;

/// Rebuilds the nesting of `array` around what `leaf` makes of the values inside.
pub(crate) fn convert_with(
    array: ArrayRef,
    from: &DataType,
    to: &DataType,
    leaf: &Leaf<'_>,
) -> Result<ArrayRef> {
    let nulls = array.nulls().cloned();
    Ok(match (from, to) {
        _ if from == to => array,
        (DataType::Array(from), DataType::Array(to)) => {
            let lists = array.as_list();
            let elements = convert_with(lists.values().clone(), from, to, leaf)?;
            Arc::new(list_array(lists.offsets().clone(), elements, nulls)?)
        }
        (DataType::Map(from_key, from), DataType::Map(to_key, to)) => {
            let maps = array.as_map();
            let keys = convert_with(maps.keys().clone(), from_key, to_key, leaf)?;
            let values = convert_with(maps.values().clone(), from, to, leaf)?;
            Arc::new(map_array(maps.offsets().clone(), keys, values, nulls)?)
        }
        (DataType::Struct(from), DataType::Struct(to)) => {
            let member = |Field { name, data_type }: &Field| match position(from, to, name) {
                Some(at) => {
                    let values = array.as_struct().column(at).clone();
                    convert_with(values, &from[at].data_type, data_type, leaf)
                }
                None => Ok(new_null_array(&data_type.to_arrow(), array.len())),
            };
            let members = to.iter().map(member).collect::<Result<_>>()?;
            Arc::new(StructArray::try_new_with_length(to.to_arrow(), members, nulls, array.len())?)
        }
        _ => leaf(array, from, to)?,
    })
}
