//! Aggregates that keep every value of a group, of any type.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray};
use arrow::buffer::NullBuffer;
use arrow::compute::SortOptions;
use arrow::datatypes::BinaryViewType;
use firesteel_core::rows::{byte_views, native_array};
use firesteel_core::views::ViewBuilder;
use firesteel_core::{Column, DataType, Result, Value};
use firesteel_text::number::storage_type;

use super::codec::{Codec, Entries, as_strings, for_each_entry};
use super::fold::Prototype;
use super::{flag, samples, strings, words};
use crate::lists::{Shape, validity};
use crate::order::normalize_keys;
use crate::{Accumulator, Bound, Call, Function, Groups};

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::aggregate("collect_list(value)", collect_list)
            .alias("array_agg")
            .summary("An array of the values that are not null, in the order of the rows.")
            .example("collect_list(x) FROM VALUES 5, 4, NULL, 5 AS t(x)", "[5,4,5]"),
        Function::aggregate(
            "listagg(value[, delimiter]) [WITHIN GROUP (ORDER BY key, ...)]",
            listagg,
        )
        .alias("string_agg")
        .summary("The strings or bytes that are not null, with `delimiter` between them.")
        .example("listagg(x, '/') WITHIN GROUP (ORDER BY x) FROM VALUES 'b', 'a' AS t(x)", "a/b"),
    ]
}

fn collect_list(call: &Call<'_>) -> Result<Bound> {
    call.expect_count(1..=1)?;
    let element = call.data_type(0).clone();
    let array = DataType::array(element.clone());
    if element == DataType::String {
        return Ok(strings::bind());
    } else if matches!(element, DataType::Decimal { .. }) {
        return Ok(numbers(element, native_array::<i128>));
    } else if !element.is_float() && !storage_type(&element).is_integer() {
        return bind(call.data_types(), Keep::default(), array, |shape, values| {
            shape.arrays(values)?.flatten()
        });
    }
    Ok(numbers(element, words::write))
}

/// Binds `collect_list` of numbers, which `write` turns from samples into `element`s.
fn numbers<T: samples::Sample>(
    element: DataType,
    write: fn(Vec<T>, Option<NullBuffer>, &DataType) -> ArrayRef,
) -> Bound {
    let (arguments, array) = (vec![element.clone()], DataType::array(element.clone()));
    let finish = samples::Finish::InOrder(Arc::new(move |runs| {
        let (shape, values) = runs.to_lists()?;
        shape.arrays(write(values, None, &element))?.flatten()
    }));
    samples::bind(arguments, array, finish).ordered()
}

/// Each sort key follows as three arguments: itself, whether it descends, whether nulls are first.
fn listagg(call: &Call<'_>) -> Result<Bound> {
    call.expect_count(1..)?;
    let mut arguments = call.data_types();
    if arguments.len() > 2 && arguments.len() % 3 != 2 {
        call.expect_count(1..=2)?;
    }
    let text = if arguments[0] == DataType::Binary { DataType::Binary } else { DataType::String };
    call.expect_type(0, &text)?;
    arguments[0] = text.clone();
    let delimiter = match (arguments.get(1).map(|_| call.constant(1)), &text) {
        (None | Some(Some(Value::Null)), _) => Vec::new(),
        (Some(Some(Value::String(delimiter))), DataType::String) => delimiter.clone().into_bytes(),
        (Some(Some(Value::Binary(delimiter))), DataType::Binary) => delimiter.clone(),
        _ => return Err(call.mismatch(1, format_args!("a constant {text}"))),
    };
    let key = |at: usize| {
        call.orderable(call.data_type(at).clone())?;
        Ok((at, SortOptions::new(flag(call, at + 1)?, flag(call, at + 2)?)))
    };
    let order_by = (2..arguments.len()).step_by(3).map(key).collect::<Result<_>>()?;
    bind(arguments, Keep { order_by, ..Keep::default() }, text, move |shape, values| {
        let (pieces, mut joined) = (byte_views(&values), Vec::new());
        let mut results = ViewBuilder::<BinaryViewType>::default();
        for range in shape.ranges() {
            joined.clear();
            for at in range.clone() {
                joined.extend_from_slice(if at > range.start { &delimiter } else { &[] });
                joined.extend_from_slice(pieces.value(at));
            }
            results.push(&joined);
        }
        let results = results.finish(shape.null_if_empty().nulls)?;
        if values.as_string_view_opt().is_some() { as_strings(&results) } else { Ok(results) }
    })
}

/// Which rows are kept, and in what order.
#[derive(Clone, Default)]
pub(super) struct Keep {
    /// The argument that must not be null.
    pub required: usize,
    /// The arguments to sort by. Without any, the order is that of the rows.
    pub order_by: Vec<(usize, SortOptions)>,
}

type Finish = dyn Fn(Shape, ArrayRef) -> Result<ArrayRef> + Send + Sync;

/// Binds an aggregate that `finish` computes from each group's values of the first argument.
pub(super) fn bind(
    arguments: Vec<DataType>,
    keep: Keep,
    returns: DataType,
    finish: impl Fn(Shape, ArrayRef) -> Result<ArrayRef> + Send + Sync + 'static,
) -> Result<Bound> {
    let keys = keep.order_by.iter().map(|(at, options)| (&arguments[*at], *options));
    let codec = Codec::ordered(keys.chain([(&arguments[0], SortOptions::default())]))?;
    let is_sorted = !keep.order_by.is_empty();
    let empty = Collected { entries: Entries::default(), codec, keep, finish: Arc::new(finish) };
    let kernel = Prototype { empty, state_types: vec![DataType::array(DataType::Binary)] };
    let bound = Bound::aggregate(arguments, returns, kernel);
    Ok(if is_sorted { bound } else { bound.ordered() })
}

/// Each entry is a row's sort keys and then its value.
#[derive(Clone)]
struct Collected {
    entries: Entries,
    codec: Codec,
    keep: Keep,
    finish: Arc<Finish>,
}

impl Accumulator for Collected {
    fn update(&mut self, groups: Groups<'_>, arguments: &[Column]) -> Result<()> {
        let keys =
            self.keep.order_by.iter().map(|(at, _)| normalize_keys(arguments[*at].flatten()?));
        let columns: Vec<_> = keys.chain([arguments[0].flatten()]).collect::<Result<_>>()?;
        let is_valid = validity(&arguments[self.keep.required].flatten()?);
        for (at, (row, group)) in self.codec.encode(&columns)?.iter().zip(groups.ids).enumerate() {
            if is_valid(at) {
                self.entries.push(*group, row.data());
            }
        }
        Ok(())
    }

    fn merge(&mut self, groups: Groups<'_>, states: &[Column]) -> Result<()> {
        for_each_entry(groups, &states[0], |group, entry| self.entries.push(group, entry))
    }

    fn into_states(self: Box<Self>, groups: usize) -> Result<Vec<ArrayRef>> {
        let (shape, order) = self.entries.by_group(groups)?;
        Ok(vec![self.entries.state(shape, &order)?])
    }

    fn finish(self: Box<Self>, groups: usize) -> Result<ArrayRef> {
        let (shape, mut order) = self.entries.by_group(groups)?;
        if !self.keep.order_by.is_empty() {
            self.entries.sort(&shape, &mut order);
        }
        let values = self.codec.decode(order.iter().map(|entry| Some(self.entries.get(*entry))))?;
        (self.finish)(shape, values)
    }

    fn bytes(&self) -> usize {
        self.entries.size()
    }
}
