//! Puts strings together from parts.

use std::iter::repeat_n;
use std::ops::Range;

use arrow::array::AsArray;
use firesteel_encoders::DataType::{self, Binary, Int32, Int64};
use firesteel_encoders::{Column, Error, Result, Value};

use super::extract::substring;
use super::units::{Units, at_least_zero, check_length, string_or_binary, with_units};
use crate::rows::{Input, Reader};
use crate::scalar::collection;
use crate::{Bound, Call, Function};

const STRING: DataType = DataType::String;

pub(super) fn define() -> Vec<Function> {
    vec![
        Function::scalar("concat(value, ...)", bind_concat)
            .alias("||")
            .summary("The strings, binary values or arrays, one after another.")
            .example("'fire' || 'steel'", "firesteel"),
        Function::scalar("concat_ws(separator, value, ...)", bind_concat_ws)
            .summary("The strings and the elements of arrays of them, with the separator between. Nulls are left out.")
            .example("concat_ws('-', 'a', NULL, array('b', 'c'))", "a-b-c"),
        Function::scalar("repeat(str, times)", |call| {
            call.takes([STRING, Int32]).returns(STRING, |rows| rows.write(|(text, times), out| repeat(text, times, out)))
        })
        .summary("The string so many times.")
        .example("repeat('ab', 2)", "abab"),
        Function::scalar("space(count)", |call| {
            call.takes([Int32]).returns(STRING, |rows| rows.write(|count, out| repeat(" ", count, out)))
        })
        .summary("So many spaces.")
        .example("'a' || space(2) || 'b'", "a  b"),
        Function::scalar("chr(code)", |call| {
            call.takes([Int64]).infallible().returns(STRING, |rows| {
                rows.write(|code: i64, out: &mut String| out.extend((code >= 0).then_some(char::from(code as u8))))
            })
        })
        .alias("char")
        .summary("The character with this code, modulo 256. A negative code gives an empty string.")
        .example("chr(97)", "a"),
        Function::scalar("lpad(str, length[, padding])", |call| bind_pad(call, true))
            .summary("The string cut to `length`, or padded to it at the start, by default with spaces.")
            .example("lpad('7', 3, '0')", "007"),
        Function::scalar("rpad(str, length[, padding])", |call| bind_pad(call, false))
            .summary("Like `lpad`, but pads at the end.")
            .example("rpad('a', 4, '.-')", "a.-."),
        Function::scalar("overlay(str, new, start[, length])", bind_overlay)
            .summary("The string with `new` in the place of `length` characters, by default as many as it has. Also written `overlay(str PLACING new FROM start FOR length)`.")
            .example("overlay('flint', 'a', 3)", "flant"),
        Function::scalar("elt(number, value, ...)", bind_elt)
            .summary("The value with this number, from 1. It is an error if there is none.")
            .example("elt(2, 'low', 'high')", "high"),
    ]
}

fn bind_concat(call: &Call<'_>) -> Result<Bound> {
    if call.data_types().iter().any(|own| matches!(own, DataType::Array(_))) {
        return collection::concat(call);
    }
    let count = call.arguments.len();
    let text = string_or_binary(call, 0..count);
    call.takes(vec![text.clone(); count]).infallible().returns(text, |rows| {
        with_units!(rows.returns, T => {
            let parts: Vec<_> = rows.columns.iter().map(Reader::<&T>::new).collect();
            rows.write_each(|row, out| parts.iter().for_each(|part| part.get(row).append_to(out)))
        })
    })
}

fn bind_concat_ws(call: &Call<'_>) -> Result<Bound> {
    call.expect_count(1..)?;
    let parameter = |(index, own)| match own {
        DataType::Array(_) if index > 0 => DataType::array(STRING),
        _ => STRING,
    };
    let parameters: Vec<_> = call.data_types().into_iter().enumerate().map(parameter).collect();
    call.takes(parameters).infallible().sees_nulls().returns(STRING, |rows| {
        let separators = rows.reader::<&str>(0);
        let sources: Vec<_> = rows.columns[1..].iter().map(strings_by_row).collect();
        rows.leading(1).write_each(|row, out: &mut String| {
            let mut separator = "";
            for source in &sources {
                source(row, &mut |text| {
                    out.extend([separator, text]);
                    separator = separators.get(row);
                });
            }
        })
    })
}

type StringsByRow<'a> = Box<dyn Fn(usize, &mut dyn FnMut(&str)) + 'a>;

/// Visits the strings that a row of a column of strings, or of arrays of them, holds.
fn strings_by_row(column: &Column) -> StringsByRow<'_> {
    let Some(lists) = column.values().as_list_opt::<i32>() else {
        let strings = Reader::<Option<&str>>::new(column);
        return Box::new(move |row, visit| strings.get(row).into_iter().for_each(visit));
    };
    let spans = Reader::<Option<Range<usize>>>::new(column);
    let elements = Option::<&str>::values(lists.values());
    Box::new(move |row, visit| {
        let span = spans.get(row).unwrap_or_default();
        span.filter_map(|at| Option::<&str>::at(&elements, at)).for_each(visit);
    })
}

fn repeat(text: &str, times: i32, out: &mut String) -> Result<()> {
    let times = if text.is_empty() { 0 } else { at_least_zero(times) };
    check_length(text.len() * times).map(|()| out.extend(repeat_n(text, times)))
}

fn bind_pad(call: &Call<'_>, at_start: bool) -> Result<Bound> {
    let text = string_or_binary(call, [0, 2]);
    let blank = if text == Binary { Value::Binary(vec![0]) } else { " ".into() };
    call.takes([text.clone(), Int32]).optional(text.clone(), blank).returns(text, move |rows| {
        with_units!(rows.returns, T => rows.write(|(text, length, padding), out| {
            pad::<T>(text, at_least_zero::<i32>(length), padding, at_start, out)
        }))
    })
}

fn pad<T: Units + ?Sized>(
    text: &T,
    length: usize,
    padding: &T,
    at_start: bool,
    out: &mut T::Owned,
) -> Result<()> {
    let (text, step) = (text.first_units(length), padding.count());
    let missing = if step == 0 { 0 } else { length - text.count() };
    let (whole, part) = (missing / step.max(1), missing % step.max(1));
    check_length(whole * padding.as_ref().len())?;
    let filler = repeat_n(padding, whole).chain([padding.first_units(part)]);
    let (before, after) = if at_start { (None, Some(text)) } else { (Some(text), None) };
    before.into_iter().chain(filler).chain(after).for_each(|piece| piece.append_to(out));
    Ok(())
}

fn bind_overlay(call: &Call<'_>) -> Result<Bound> {
    let text = string_or_binary(call, [0, 1]);
    call.takes([text.clone(), text.clone(), Int32]).optional(Int32, -1).infallible().returns(text, |rows| {
        with_units!(rows.returns, T => rows.write(|(text, new, start, length): (&T, &T, i32, i32), out| {
            let length = if length < 0 { new.count() as i32 } else { length };
            substring(text, 1, start.saturating_sub(1)).append_to(out);
            new.append_to(out);
            substring(text, start.saturating_add(length), i32::MAX).append_to(out);
        }))
    })
}

fn bind_elt(call: &Call<'_>) -> Result<Bound> {
    call.expect_count(2..)?;
    let count = call.arguments.len() - 1;
    let text = string_or_binary(call, 1..=count);
    let parameters: Vec<_> = [Int32].into_iter().chain(repeat_n(text.clone(), count)).collect();
    call.takes(parameters).sees_nulls().returns(text, move |rows| with_units!(rows.returns, T => {
        let numbers = rows.reader::<i32>(0);
        let values: Vec<_> = rows.columns[1..].iter().map(Reader::<Option<&T>>::new).collect();
        rows.leading(1).map_each(|row| {
            let number = numbers.get(row);
            let chosen = at_least_zero(number).checked_sub(1).and_then(|index| values.get(index));
            let missing = || Error::data(format_args!("elt has values 1 to {count}, but not {number}"));
            chosen.map(|values| values.get(row)).ok_or_else(missing)
        })
    }))
}
