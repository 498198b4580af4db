//! `histogram_numeric`, by Ben-Haim and Tom-Tov's method of merging the closest bins.

use std::sync::Arc;

use arrow::array::{ArrayRef, Float64Array, StructArray};
use arrow::buffer::OffsetBuffer;
use firesteel_encoders::{DataType, Result, Schema, Value};

use super::{samples, words};
use crate::lists::Shape;
use crate::number::storage_type;
use crate::rows::native_array;
use crate::{Bound, Call, Function};

pub(super) fn functions() -> Vec<Function> {
    let histogram = Function::aggregate("histogram_numeric(value, bins)", bind)
        .summary("The centres `x` and heights `y` of at most so many bins of uneven width.")
        .example(
            "histogram_numeric(x, 2) FROM VALUES 2, 4, 90 AS t(x)",
            r#"[{"x":3,"y":2.0},{"x":90,"y":1.0}]"#,
        );
    vec![histogram]
}

fn bind(call: &Call<'_>) -> Result<Bound> {
    call.expect_count(2..=2)?;
    let Some(most @ 2..) = call.constant(1).and_then(Value::as_i64) else {
        return Err(call.mismatch(1, "a constant integer above 1"));
    };
    let value = match call.data_type(0) {
        DataType::UInt64 => DataType::Float64,
        own if storage_type(own) != own => own.clone(),
        _ => call.number_type(0)?,
    };
    let bin = Schema::new([("x", value.clone()), ("y", DataType::Float64)]);
    let arguments = vec![value.clone(), call.data_type(1).clone()];
    let (fields, returns) = (bin.to_arrow(), DataType::array(DataType::Struct(bin)));
    let is_decimal = matches!(value, DataType::Decimal { .. });
    let finish = move |shape: &Shape, number: &dyn Fn(usize) -> f64| -> Result<ArrayRef> {
        let groups: Vec<_> =
            shape.ranges().map(|range| bins(range.map(number), most as usize)).collect();
        let (centres, heights): (Vec<f64>, Vec<f64>) = groups.iter().flatten().copied().unzip();
        let centres = centres.into_iter();
        let centres = match value {
            DataType::Decimal { .. } => {
                native_array(centres.map(|x| x.round() as i128).collect(), None, &value)
            }
            _ if value.is_float() => {
                words::write(centres.map(words::from_float).collect(), None, &value)
            }
            _ => words::write(centres.map(|x| x as i64).collect(), None, &value),
        };
        let bins = StructArray::try_new(
            fields.clone(),
            vec![centres, Arc::new(Float64Array::from(heights))],
            None,
        )?;

        let offsets = OffsetBuffer::from_lengths(groups.iter().map(Vec::len));
        Shape { offsets, nulls: None }.null_if_empty().arrays(Arc::new(bins))?.flatten()
    };
    let number: fn(i64) -> f64 =
        if arguments[0].is_float() { words::to_float } else { |n| n as f64 };
    let bound = match is_decimal {
        true => samples::bind::<i128>(arguments, returns, move |shape, all| {
            finish(shape, &|at| all[at] as f64)
        }),
        false => samples::bind(arguments, returns, move |shape, all| {
            finish(shape, &|at| number(all[at]))
        }),
    };
    Ok(bound.ordered())
}

/// The centre and the height of each bin, in rising order.
fn bins(values: impl Iterator<Item = f64>, most: usize) -> Vec<(f64, f64)> {
    let mut bins: Vec<(f64, f64)> = Vec::new();
    for value in values {
        match bins.binary_search_by(|(centre, _)| centre.total_cmp(&value)) {
            Ok(at) => bins[at].1 += 1.0,
            Err(at) => bins.insert(at, (value, 1.0)),
        }
        if bins.len() > most {
            let gap = |at: &usize| bins[at + 1].0 - bins[*at].0;
            let at = (0..most).min_by(|a, b| gap(a).total_cmp(&gap(b))).unwrap_or(0);
            let ((left, left_height), (right, right_height)) = (bins[at], bins.remove(at + 1));
            let height = left_height + right_height;
            bins[at] = (left * (left_height / height) + right / height * right_height, height);
        }
    }
    bins
}
