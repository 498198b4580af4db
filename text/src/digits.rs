//! Formats digits eight at a time in a word (SWAR), the first in its lowest byte.
#![expect(unsafe_code, reason = "a `String` takes a copy of a fixed length only as bytes")]

use firesteel_core::doubles;

use crate::in_place::{self, ROOM, Room};

pub(crate) const ZEROS: u64 = u64::from_le_bytes([b'0'; 8]);

/// Two digits for each number, which is below 100. Other numbers give other ASCII.
#[inline(always)]
pub(crate) fn four_pairs([a, b, c, d]: [u32; 4]) -> u64 {
    pairs(u64::from(a) | u64::from(b) << 16 | u64::from(c) << 32 | u64::from(d) << 48)
}

/// The digits of a number below 10^8, with leading zeros.
#[inline(always)]
pub(crate) fn eight_digits(number: u32) -> u64 {
    let halves = u64::from(number / 10_000) | u64::from(number % 10_000) << 32;
    let hundreds = halves.wrapping_mul(10_486) >> 20 & 0x0000_007f_0000_007f;
    pairs(hundreds | halves.wrapping_sub(100 * hundreds) << 16)
}

/// Two digits for each 16 bits.
#[inline(always)]
fn pairs(numbers: u64) -> u64 {
    let tens = numbers.wrapping_mul(103) >> 10 & 0x000f_000f_000f_000f;
    (numbers.wrapping_sub(10 * tens) << 8 | tens) & 0x0f0f_0f0f_0f0f_0f0f | ZEROS
}

/// Appends the last `count` of eight digits.
#[inline(always)]
pub(crate) fn push_last(out: &mut String, digits: u64, count: usize) {
    push_word(out, digits.unbounded_shr(64 - 8 * count as u32), count);
}

/// Appends the first `count` of up to eight `bytes`, which are ASCII.
#[inline(always)]
pub fn push_ascii<const N: usize>(out: &mut String, bytes: [u8; N], count: usize) {
    let mut word = [0; 8];
    word[..N].copy_from_slice(&bytes);
    push_word(out, u64::from_le_bytes(word), count);
}

/// Appends an integer.
#[inline(always)]
pub(crate) fn push_integer(out: &mut String, number: i64) {
    push_formatted(out, |room| Some(in_place::integer(room, number)));
}

/// Appends a decimal, and says whether it was short enough for that.
#[inline(always)]
pub(crate) fn push_decimal(out: &mut String, digits: i128, scale: u8) -> bool {
    push_formatted(out, |room| in_place::decimal(room, digits, scale))
}

/// Appends what one of the [`in_place`] functions makes, if it takes the value.
#[inline(always)]
fn push_formatted(out: &mut String, format: impl FnOnce(&mut Room) -> Option<usize>) -> bool {
    let start = out.len();
    // SAFETY: zeros are added, and those functions write only ASCII over them.
    let out = unsafe { out.as_mut_vec() };
    out.extend_from_slice(&[0; ROOM]);
    let length = out[start..].first_chunk_mut().and_then(format);
    out.truncate(start + length.unwrap_or(0));
    length.is_some()
}

/// One store of a whole word needs no call, and no branch on the count.
#[inline(always)]
fn push_word(out: &mut String, word: u64, count: usize) {
    let end = out.len() + count;
    // SAFETY: only ASCII is added, and only some of that is cut off again.
    let out = unsafe { out.as_mut_vec() };
    out.extend_from_slice(&(word & u64::from_le_bytes([0x7f; 8])).to_le_bytes());
    out.truncate(end);
}

/// The view of the text of `number`, with no branch. It is flagged if that has over eleven digits.
#[inline(always)]
pub fn integer_view(number: i64) -> ([u64; 2], bool) {
    let magnitude = number.unsigned_abs();
    let (leading, trailing) = doubles::divide(magnitude as i64, 100_000_000);
    let (low, high) = (eight_digits(leading as u32 % 1024), eight_digits(trailing as u32));
    let digits = (1..11).fold(1, |digits, power| digits + u64::from(magnitude >= 10u64.pow(power)));
    let (length, is_negative) = (digits + u64::from(number < 0), u64::from(number < 0));
    // The text ends the two words, and moves down to just after the length.
    let shift = 8 * (12 - length);
    let (low, high, shift) = if shift >= 64 { (high, 0, shift - 64) } else { (low, high, shift) };
    let head = (low >> shift | (high << 1) << (63 - shift)) & u64::MAX << 32;
    let minus = is_negative * (u64::from(b'0' - b'-') << 32);
    ([head.wrapping_sub(minus) | length, high >> shift], magnitude >= 100_000_000_000)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use crate::{decimal_string, write_integer};

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(1000))]

        #[test]
        fn numbers_are_formatted_as_by_std(bits: i128, shift in 50..128, scale in 1..12u8) {
            let power = 10i128.pow(shift as u32 % 20);
            for number in [bits >> shift, power, power - 1] {
                if let Ok(([head, tail], false)) = number.try_into().map(super::integer_view) {
                    let expected = firesteel_core::views::inline_view(number.to_string().as_bytes());
                    prop_assert_eq!(u128::from(head) | u128::from(tail) << 64, expected);
                }
                let mut out = String::from("é");
                write_integer(&mut out, number);
                prop_assert_eq!(out, format!("é{number}"));
                let (unit, sign) = (10i128.pow(scale.into()), if number < 0 { "-" } else { "" });
                let (whole, fraction, width) = (number.abs() / unit, number.abs() % unit, scale.into());
                prop_assert_eq!(decimal_string(number, scale), format!("{sign}{whole}.{fraction:0width$}"));
            }
        }
    }
}
