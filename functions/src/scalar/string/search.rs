//! Measures strings, and looks for things in them.

use fearless_simd::{Simd, dispatch};
use firesteel_core::DataType::{Boolean, Int32, String};
use firesteel_core::rows::{Halves, Rows, native_array};
use firesteel_core::simd::level;
use firesteel_core::views::{Padded, low_bits};
use firesteel_core::{Column, Result};
use firesteel_text::scan::{self, Extent, Needle, rows_with_pieces};

use super::units::{at_least_zero, string_or_binary};
use crate::{Bound, Call, Function};

/// A string, and a part to look for in it.
type Search<'a> = (Padded<'a>, Needle<&'a str>);

pub(super) fn define() -> Vec<Function> {
    vec![
        Function::scalar("length(str)", |call| match string_or_binary(call, [0]) {
            String => call.takes([String]).infallible().returns(Int32, lengths),
            _ => bind_size(call, 1),
        })
        .alias("len").alias("char_length").alias("character_length")
        .summary("The number of characters, or of bytes in a binary value.")
        .example("length('naïve')", "5"),
        Function::scalar("octet_length(str)", |call| bind_size(call, 1))
            .summary("The number of bytes.")
            .example("octet_length('naïve')", "6"),
        Function::scalar("bit_length(str)", |call| bind_size(call, 8))
            .summary("The number of bits.")
            .example("bit_length('ab')", "16"),
        Function::scalar("ascii(str)", |call| {
            call.takes([String]).infallible().returns(Int32, |rows| {
                rows.map(|text: &str| text.chars().next().map_or(0, |first| first as i32))
            })
        })
        .summary("The code point of the first character, or 0 if there is none.")
        .example("ascii('a')", "97"),
        Function::scalar("contains(str, part)", |call| {
            bind_test(call, contains, |bytes, part| memchr::memmem::find(bytes, part).is_some())
        })
        .summary("Whether the part occurs in the string.")
        .example("contains('flint', 'lin')", "true"),
        Function::scalar("startswith(str, prefix)", |call| bind_test(call, starts_with, <[u8]>::starts_with))
        .summary("Whether the string starts with the prefix.")
        .example("startswith('flint', 'fl')", "true"),
        Function::scalar("endswith(str, suffix)", |call| {
            bind_test(call, |rows| rows.map(|(text, suffix): Search<'_>| suffix.ends(text)), <[u8]>::ends_with)
        })
        .summary("Whether the string ends with the suffix.")
        .example("endswith('flint', 'fl')", "false"),
        Function::scalar("instr(str, part)", |call| {
            call.takes([String, String]).infallible().returns(Int32, first_places)
        })
        .summary("Where the part first occurs, from 1, or 0 if it does not.")
        .example("instr('tinder', 'n')", "3"),
        Function::scalar("locate(part, str[, start])", |call| {
            call.takes([String, String]).optional(Int32, 1).infallible().sees_nulls().returns(Int32, later_places)
        })
        .alias("position")
        .summary("Like `instr`, but looks from `start` on. `position(part IN str)` is the same.")
        .example("locate('a', 'banana', 3)", "4"),
        Function::scalar("find_in_set(item, list)", |call| {
            call.takes([String, String]).infallible().returns(Int32, |rows| {
                rows.map(|(item, list): (&str, &str)| {
                    list.split(',').position(|other| other == item).map_or(0, |at| at as i32 + 1)
                })
            })
        })
        .summary("The place of an item in a comma-separated list, from 1, or 0 if it is not there.")
        .example("find_in_set('b', 'a,b,c')", "2"),
        Function::scalar("levenshtein(a, b[, most])", |call| {
            call.takes([String, String]).optional(Int32, i32::MAX).infallible().returns(Int32, |rows| {
                let mut places = [0; 256];
                rows.map(|(a, b, most): (&str, &str, i32)| {
                    let edits = edit_distance(a, b, &mut places) as i32;
                    if edits <= most { edits } else { -1 }
                })
            })
        })
        .summary("The fewest one-character edits that turn one string into the other, or -1 if that is over `most`.")
        .example("levenshtein('steel', 'stole')", "3"),
        Function::scalar("luhn_check(digits)", |call| {
            call.takes([String]).infallible().returns(Boolean, |rows| rows.map(passes_luhn))
        })
        .summary("Whether the digits end with the right Luhn check digit, as card numbers do.")
        .example("luhn_check('18')", "true"),
    ]
}

fn bind_size(call: &Call<'_>, per_byte: i32) -> Result<Bound> {
    let text = string_or_binary(call, [0]);
    call.takes([text.clone()]).infallible().returns(Int32, move |rows| sizes(rows, per_byte))
}

fn sizes(rows: Rows<'_>, per_byte: i32) -> Result<Column> {
    rows.dense(move |[length, _]: Halves| (length as i32).wrapping_mul(per_byte))
}

fn bind_test(
    call: &Call<'_>,
    of_strings: fn(Rows<'_>) -> Result<Column>,
    of_bytes: fn(&[u8], &[u8]) -> bool,
) -> Result<Bound> {
    let text = string_or_binary(call, [0, 1]);
    call.takes([text.clone(), text.clone()]).infallible().returns(Boolean, move |rows| match text {
        String => of_strings(rows),
        _ => rows.map(|(bytes, part)| of_bytes(bytes, part)),
    })
}

fn lengths(rows: Rows<'_>) -> Result<Column> {
    if Extent::of(&rows.columns[0]).is_some_and(|extent| extent.is_ascii()) {
        return sizes(rows, 1);
    }
    dispatch!(level(), simd => rows.map(#[inline(always)] |text: Padded<'_>| text.count(simd) as i32))
}

fn contains(rows: Rows<'_>) -> Result<Column> {
    let part = rows.reader::<&str>(1).constant();
    if let Some(found) = part.and_then(|part| rows_with_pieces(&rows.columns[0], &[part])) {
        return Ok(rows.booleans(found));
    }
    dispatch!(level(), simd => rows.map(#[inline(always)] |(text, part): Search<'_>| {
        part.find(simd, text, 0).is_some()
    }))
}

fn starts_with(rows: Rows<'_>) -> Result<Column> {
    match rows.reader::<Needle<&str>>(1).constant() {
        Some(prefix) => Ok(rows.booleans(prefix.starts_rows(rows))),
        None => rows.map(|(text, prefix): Search<'_>| prefix.is_at(text, 0)),
    }
}

fn first_places(rows: Rows<'_>) -> Result<Column> {
    if let Some(places) = places_in_ascii(rows, 0, 1) {
        return Ok(places);
    }
    dispatch!(level(), simd => rows.map(#[inline(always)] |search| locate(simd, search, 1)))
}

/// The places of a constant part, found in all rows at once, if each byte is a character.
fn places_in_ascii(rows: Rows<'_>, text: usize, part: usize) -> Option<Column> {
    let (text, part) = (&rows.columns[text], rows.reader::<&str>(part).constant()?);
    Extent::of(text).filter(Extent::is_ascii)?;
    Some(Column::Flat(native_array(scan::first_places(text, part)?, rows.nulls(), &Int32)))
}

fn later_places(rows: Rows<'_>) -> Result<Column> {
    if rows.reader::<Option<i32>>(2).constant() == Some(Some(1))
        && let Some(places) = places_in_ascii(rows, 1, 0)
    {
        return Ok(places);
    }
    dispatch!(level(), simd => rows.map(#[inline(always)] |(part, text, start)| match start {
        Some(start) => Some(locate(simd, Option::zip(text, part)?, start)),
        None => Some(0),
    }))
}

#[inline(always)]
fn locate<S: Simd>(simd: S, (text, part): Search<'_>, start: i32) -> i32 {
    if start < 1 || part.width() == 0 {
        return (start >= 1).into();
    }
    let from = if start == 1 { 0 } else { text.width(simd, at_least_zero(start - 1)) };
    let found = part.find(simd, text, from);
    let before = text.slice(from..found.unwrap_or(from)).count(simd) as i32;
    i32::from(found.is_some()) * (start + before)
}

/// Short ASCII takes Myers's algorithm, which keeps a column of the table of distances as the bits
/// of its rises and falls. `places` is all zeros, before and after.
fn edit_distance(a: &str, b: &str, places: &mut [u64; 256]) -> usize {
    let (short, long) = if a.len() <= b.len() { (a, b) } else { (b, a) };
    if !(1..=64).contains(&short.len()) || !a.is_ascii() || !b.is_ascii() {
        return strsim::levenshtein(a, b);
    }
    short.bytes().enumerate().for_each(|(at, byte)| places[usize::from(byte)] |= 1 << at);
    let (mut rises, mut falls) = (u64::MAX, 0);
    for equal in long.bytes().map(|byte| places[usize::from(byte)]) {
        let kept = ((equal & rises).wrapping_add(rises) ^ rises) | equal | falls;
        let (more, less) = ((falls | !(kept | rises)) << 1 | 1, (rises & kept) << 1);
        (rises, falls) = (less | !(kept | more), more & kept);
    }
    short.bytes().for_each(|byte| places[usize::from(byte)] = 0);
    let count = |bits: u64| (bits & low_bits(short.len())).count_ones() as usize;
    long.len() + count(rises) - count(falls)
}

fn passes_luhn(digits: &str) -> bool {
    let sum = digits.chars().rev().enumerate().try_fold(0u64, |sum, (place, digit)| {
        let weighted = digit.to_digit(10)? << (place % 2);
        Some(sum + u64::from(weighted / 10 + weighted % 10))
    });
    !digits.is_empty() && sum.is_some_and(|sum| sum.is_multiple_of(10))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    proptest! {
        #[test]
        fn edits_are_those_of_the_whole_table(a in "[abc]{0,70}|[aé]{0,9}", b in "[abc]{0,70}") {
            let mut places = [0; 256];
            prop_assert_eq!(super::edit_distance(&a, &b, &mut places), strsim::levenshtein(&a, &b));
            prop_assert_eq!(places, [0; 256]);
        }
    }
}
