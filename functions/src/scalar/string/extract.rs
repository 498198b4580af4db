//! Parts of strings. They are views of the argument's own bytes, and never copies.

use firesteel_encoders::DataType::{Int32, String};
use firesteel_encoders::{Error, Result};

use super::needle::{Search, find_last};
use super::units::{Units, at_least_zero, string_or_binary, with_units};
use crate::{Bound, Call, Function};

pub(super) fn define() -> Vec<Function> {
    vec![
        Function::scalar("substring(str, start[, length])", |call| {
            let text = string_or_binary(call, [0]);
            call.takes([text.clone(), Int32]).optional(Int32, i32::MAX).infallible().returns(text, |rows| {
                with_units!(rows.returns, T => rows.map(|(text, start, length)| substring::<T>(text, start, length)))
            })
        })
        .alias("substr")
        .summary("The characters from `start`, which counts from 1, or back from -1.")
        .example("substring('firesteel', 5, 3)", "ste"),
        Function::scalar("left(str, length)", |call| {
            let text = string_or_binary(call, [0]);
            call.takes([text.clone(), Int32]).infallible().returns(text, |rows| {
                with_units!(rows.returns, T => rows.map(|(text, length)| substring::<T>(text, 1, length)))
            })
        })
        .summary("The first characters.")
        .example("left('firesteel', 4)", "fire"),
        Function::scalar("right(str, length)", |call| {
            call.takes([String, Int32]).infallible().returns(String, |rows| {
                rows.map(|(text, length): (&str, i32)| text.skip_units(text.count().saturating_sub(at_least_zero(length))))
            })
        })
        .summary("The last characters.")
        .example("right('firesteel', 5)", "steel"),
        Function::scalar("substring_index(str, delimiter, count)", |call| {
            call.takes([String, String, Int32]).infallible().returns(String, |rows| {
                let search = Search::new(rows.reader::<&str>(1).constant());
                rows.map(|(text, delimiter, count)| substring_index(&search, text, delimiter, count))
            })
        })
        .summary("What comes before the `count`-th delimiter. A negative count gives what comes after, counting from the end.")
        .example("substring_index('10.0.3.7', '.', 2)", "10.0"),
        Function::scalar("split_part(str, delimiter, number)", bind_split_part)
            .summary("One of the parts between delimiters, counted from 1 or back from -1. It is empty if there are too few.")
            .example("split_part('10.0.3.7', '.', -2)", "3"),
        Function::scalar("trim([characters, ]str)", |call| bind_trim(call, [true, true], 0))
            .summary("Drops spaces, or any of the characters, from both ends. Also written `trim(BOTH characters FROM str)`.")
            .example("trim('-', '--a-b-')", "a-b"),
        Function::scalar("ltrim([characters, ]str)", |call| bind_trim(call, [true, false], 0))
            .summary("Like `trim`, at the start only.")
            .example("ltrim('0', '0070')", "70"),
        Function::scalar("rtrim([characters, ]str)", |call| bind_trim(call, [false, true], 0))
            .summary("Like `trim`, at the end only.")
            .example("rtrim('0', '0070')", "007"),
        Function::scalar("btrim(str[, characters])", |call| bind_trim(call, [true, true], 1))
            .summary("Like `trim`, with the arguments the other way round.")
            .example("btrim('[a]', '][')", "a"),
    ]
}

#[inline]
pub(super) fn substring<T: Units + ?Sized>(text: &T, start: i32, length: i32) -> &T {
    let start = match i64::from(start) {
        back @ ..0 => text.count() as i64 + back,
        start => (start - 1).max(0),
    };
    text.skip_units(at_least_zero(start))
        .first_units(at_least_zero(start.min(0) + i64::from(length)))
}

/// As in Spark, and unlike in `split_part`, delimiters may overlap.
#[inline]
fn substring_index<'a>(search: &Search<'_>, text: &'a str, delimiter: &str, count: i32) -> &'a str {
    if count == 0 || delimiter.is_empty() {
        return "";
    }
    let found = if count > 0 {
        let next =
            |at: usize, _| Some(at + 1 + search.find(&text.as_bytes()[at + 1..], delimiter)?);
        let first = search.find(text, delimiter);
        first.and_then(|first| (1..count).try_fold(first, next)).map(|at| &text[..at])
    } else {
        let previous = |end, _| {
            Some(
                find_last(&text[..text.floor_char_boundary(end - 1)], delimiter)? + delimiter.len(),
            )
        };
        let last = find_last(text, delimiter).map(|at| at + delimiter.len());
        last.and_then(|last| (count..-1).try_fold(last, previous)).map(|end| &text[end..])
    };
    found.unwrap_or(text)
}

fn bind_split_part(call: &Call<'_>) -> Result<Bound> {
    let mut bound = call.takes([String, String, Int32]).returns(String, |rows| {
        let search = Search::new(rows.reader::<&str>(1).constant());
        rows.map(|(text, delimiter, number)| match number {
            0 => {
                Err(Error::data("split_part counts parts from 1 or from -1, so there is no part 0"))
            }
            _ => Ok(split_part(&search, text, delimiter, number).unwrap_or_default()),
        })
    })?;
    bound.traits.infallible =
        call.constant(2).and_then(|number| number.as_i64()).is_some_and(|number| number != 0);
    Ok(bound)
}

#[inline]
fn split_part<'a>(
    search: &Search<'_>,
    text: &'a str,
    delimiter: &str,
    number: i32,
) -> Option<&'a str> {
    if delimiter.is_empty() {
        return matches!(number, 1 | -1).then_some(text);
    }
    let after_next = |rest: &'a str| Some(&rest[search.find(rest, delimiter)? + delimiter.len()..]);
    let skipped = match usize::try_from(number) {
        Ok(number) => number - 1,
        Err(_) => {
            let parts = std::iter::successors(Some(text), |rest| after_next(rest)).count();
            parts.checked_sub(number.unsigned_abs() as usize)?
        }
    };
    let rest = (0..skipped).try_fold(text, |rest, _| after_next(rest))?;
    Some(search.find(rest, delimiter).map_or(rest, |end| &rest[..end]))
}

/// `ends` says whether to trim the start and the end. `set_index` is the place of the characters.
fn bind_trim(call: &Call<'_>, ends: [bool; 2], set_index: usize) -> Result<Bound> {
    call.expect_count(1..=2)?;
    call.takes(vec![String; call.arguments.len()]).infallible().returns(String, move |rows| {
        if rows.columns.len() == 1 {
            return rows.map(|text| trim(text, ends, |character| character == ' '));
        }
        rows.map(|(first, second): (&str, &str)| {
            let (set, text) = if set_index == 0 { (first, second) } else { (second, first) };
            trim(text, ends, |character| set.contains(character))
        })
    })
}

#[inline]
fn trim(text: &str, [start, end]: [bool; 2], is_dropped: impl Fn(char) -> bool) -> &str {
    let text = if start { text.trim_start_matches(&is_dropped) } else { text };
    if end { text.trim_end_matches(&is_dropped) } else { text }
}
