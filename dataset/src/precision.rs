//! Timestamps that nanoseconds cannot hold, such as one of the year 9999.
//!
//! A Rust timestamp is usually stored in nanoseconds. Where no field says otherwise, one that does
//! not fit is stored in microseconds, and a fold keeps the microseconds of its input.

use std::sync::Arc;

use arrow::array::ArrayRef;
use firesteel_core::{DataType, Field, Result, TimeUnit};
use firesteel_encoders::{Encode, Encoder, Layout, encode_column};

/// `value` as a column of one row, and its layout there.
pub(crate) fn encode_value<T: Encode>(value: &T) -> Result<(ArrayRef, Layout)> {
    let encode = |layout| Ok((encode_column(std::slice::from_ref(value), &layout)?, layout));
    encode(T::Owned::layout()?)
        .or_else(|error| layout_in_micros::<T::Owned>().and_then(encode).map_err(|_| error))
}

/// The layout of `T` with the timestamps that are not fields of a struct in microseconds.
pub(crate) fn layout_in_micros<T: Encoder>() -> Result<Layout> {
    T::layout_in(&with_timestamps(T::layout()?.data_type(), None))
}

/// The layout of values of `T` that are computed from those of `input`. Timestamps keep their
/// precision, but a decimal may need more digits than the input has. A `Row` has the input's columns.
pub(crate) fn layout_from<T: Encoder>(input: &DataType) -> Result<Layout> {
    match T::layout() {
        Ok(usual) => T::layout_in(&with_timestamps(usual.data_type(), Some(input))),
        Err(_) => T::layout_in(input),
    }
}

/// `usual` with each timestamp as fine as the one at its place in `like`, or with no `like` in
/// microseconds.
fn with_timestamps(usual: &DataType, like: Option<&DataType>) -> DataType {
    use DataType::{Array, Map, Struct, Timestamp, TimestampNtz};
    let member = |field: &Field, like| {
        Field::new(field.name.clone(), with_timestamps(&field.data_type, like))
    };
    let item = |usual: &DataType, like: Option<&DataType>| Arc::new(with_timestamps(usual, like));
    match (usual, like) {
        (Timestamp(_), None | Some(Timestamp(TimeUnit::Micros))) => DataType::TIMESTAMP,
        (TimestampNtz(_), None | Some(TimestampNtz(TimeUnit::Micros))) => DataType::TIMESTAMP_NTZ,
        (Array(items), None) => Array(item(items, None)),
        (Array(items), Some(Array(like))) => Array(item(items, Some(like))),
        (Map(keys, values), None) => Map(item(keys, None), item(values, None)),
        (Map(keys, values), Some(Map(like_keys, like_values))) => {
            Map(item(keys, Some(like_keys)), item(values, Some(like_values)))
        }
        (Struct(members), None) => Struct(members.iter().map(|it| member(it, None)).collect()),
        (Struct(members), Some(Struct(like))) if members.len() == like.len() => Struct(
            members
                .iter()
                .zip(like.iter())
                .map(|(it, like)| member(it, Some(&like.data_type)))
                .collect(),
        ),
        _ => usual.clone(),
    }
}
