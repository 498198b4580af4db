//! Measures strings, and looks for things in them.

use firesteel_encoders::DataType::{self, Boolean, Int32, String};
use firesteel_encoders::{Column, Result};

use super::needle::Search;
use super::units::{Units, at_least_zero, string_or_binary, with_units};
use crate::rows::Rows;
use crate::{Bound, Call, Function};

pub(super) fn define() -> Vec<Function> {
    vec![
        Function::scalar("length(str)", |call| {
            let text = string_or_binary(call, [0]);
            call.takes([text.clone()]).infallible().returns(Int32, move |rows| {
                with_units!(&text, T => rows.map(|text: &T| text.count() as i32))
            })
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
        Function::scalar("contains(str, part)", |call| bind_test(call, |rows, text| with_units!(text, T => {
            let search = Search::new(rows.reader::<&T>(1).constant());
            rows.map(|(text, part): (&T, &T)| search.find(text, part).is_some())
        })))
        .summary("Whether the part occurs in the string.")
        .example("contains('flint', 'lin')", "true"),
        Function::scalar("startswith(str, prefix)", |call| bind_test(call, |rows, text| {
            with_units!(text, T => rows.map(|(text, prefix): (&T, &T)| text.starts_with(prefix)))
        }))
        .summary("Whether the string starts with the prefix.")
        .example("startswith('flint', 'fl')", "true"),
        Function::scalar("endswith(str, suffix)", |call| bind_test(call, |rows, text| {
            with_units!(text, T => rows.map(|(text, suffix): (&T, &T)| text.ends_with(suffix)))
        }))
        .summary("Whether the string ends with the suffix.")
        .example("endswith('flint', 'fl')", "false"),
        Function::scalar("instr(str, part)", |call| {
            call.takes([String, String]).infallible().returns(Int32, |rows| {
                let search = Search::new(rows.reader::<&str>(1).constant());
                rows.map(|(text, part)| locate(&search, text, part, 1))
            })
        })
        .summary("Where the part first occurs, from 1, or 0 if it does not.")
        .example("instr('tinder', 'n')", "3"),
        Function::scalar("locate(part, str[, start])", |call| {
            call.takes([String, String]).optional(Int32, 1).infallible().sees_nulls().returns(Int32, |rows| {
                let search = Search::new(rows.reader::<&str>(0).constant());
                rows.map(|(part, text, start): (Option<&str>, Option<&str>, Option<i32>)| {
                    start.map_or(Some(0), |start| Some(locate(&search, text?, part?, start)))
                })
            })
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
                rows.map(|(a, b, most): (&str, &str, i32)| {
                    let edits = strsim::levenshtein(a, b) as i32;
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
    call.takes([text.clone()]).infallible().returns(Int32, move |rows| {
        with_units!(&text, T => rows.map(|text: &T| (text.len() as i32).wrapping_mul(per_byte)))
    })
}

fn bind_test(call: &Call<'_>, test: fn(Rows<'_>, &DataType) -> Result<Column>) -> Result<Bound> {
    let text = string_or_binary(call, [0, 1]);
    call.takes([text.clone(), text.clone()])
        .infallible()
        .returns(Boolean, move |rows| test(rows, &text))
}

#[inline]
fn locate(search: &Search<'_>, text: &str, part: &str, start: i32) -> i32 {
    if start < 1 || part.is_empty() {
        return (start >= 1).into();
    }
    let rest = text.skip_units(at_least_zero(start - 1));
    search.find(rest, part).map_or(0, |at| start + rest[..at].count() as i32)
}

fn passes_luhn(digits: &str) -> bool {
    let sum = digits.chars().rev().enumerate().try_fold(0u64, |sum, (place, digit)| {
        let weighted = digit.to_digit(10)? << (place % 2);
        Some(sum + u64::from(weighted / 10 + weighted % 10))
    });
    !digits.is_empty() && sum.is_some_and(|sum| sum.is_multiple_of(10))
}
