//! Appends numbers to a string.

use std::iter::repeat_n;

use crate::digits::{push_ascii, push_decimal, push_integer};
use crate::number::Float;

/// Appends an integer.
#[inline(always)]
pub fn write_integer(out: &mut String, number: impl Into<i128>) {
    let number: i128 = number.into();
    match i64::try_from(number) {
        Ok(small) => push_integer(out, small),
        Err(_) => out.push_str(itoa::Buffer::new().format(number)),
    }
}

/// Appends the shortest text that reads back as `number`, as Java does: `0.5`, `1.0E7`, `NaN`.
#[inline]
pub fn write_float<T: Float>(out: &mut String, number: T) {
    let mut buffer = zmij::Buffer::new();
    let magnitude: f64 = number.abs().into();
    if magnitude == 0.0 || (1e-3..1e7).contains(&magnitude) {
        return out.push_str(buffer.format_finite(number));
    }
    if number < T::zero() {
        out.push('-');
    }
    match magnitude {
        f64::INFINITY => out.push_str("Infinity"),
        _ if magnitude.is_nan() => out.push_str("NaN"),
        // Java always has two digits, and among the least floats the second is not zero.
        _ if number.is_subnormal() && !buffer.format_finite(number).contains('.') => {
            write_scientific(out, &format!("{magnitude:.1e}"));
        }
        _ => write_scientific(out, buffer.format_finite(number.abs())),
    }
}

/// Appends a decimal with exactly `scale` digits after the point.
#[inline]
pub fn write_decimal(out: &mut String, digits: i128, scale: u8) {
    if !push_decimal(out, digits, scale) {
        write_long_decimal(out, digits, scale);
    }
}

fn write_long_decimal(out: &mut String, digits: i128, scale: u8) {
    let mut buffer = itoa::Buffer::new();
    let formatted = match u64::try_from(digits.unsigned_abs()) {
        Ok(small) => buffer.format(small),
        Err(_) => buffer.format(digits.unsigned_abs()),
    };
    let (whole, fraction) = formatted.split_at(formatted.len().saturating_sub(scale.into()));
    if digits < 0 {
        out.push('-');
    }
    out.push_str(if whole.is_empty() { "0" } else { whole });
    if scale > 0 {
        out.push('.');
        out.extend(repeat_n('0', usize::from(scale) - fraction.len()));
        out.push_str(fraction);
    }
}

/// What [`write_decimal`] appends.
pub fn decimal_string(digits: i128, scale: u8) -> String {
    let mut formatted = String::new();
    write_decimal(&mut formatted, digits, scale);
    formatted
}

/// Appends two upper-case hexadecimal digits for each byte.
pub fn write_hex(out: &mut String, bytes: impl AsRef<[u8]>) {
    write_nibbles(out, bytes.as_ref(), b'A');
}

/// As [`write_hex`], in lower case.
pub fn write_lower_hex(out: &mut String, bytes: &[u8]) {
    write_nibbles(out, bytes, b'a');
}

#[inline(always)]
fn write_nibbles(out: &mut String, bytes: &[u8], ten: u8) {
    let digit = |nibble: u8| nibble + if nibble < 10 { b'0' } else { ten - 10 };
    let (words, rest) = bytes.as_chunks::<4>();
    for word in words {
        const ONES: u64 = u64::from_le_bytes([1; 8]);
        let spread = u64::from_le_bytes([word[0], 0, word[1], 0, word[2], 0, word[3], 0]);
        let nibbles = (spread >> 4 | spread << 8) & (15 * ONES);
        let letters = (nibbles + 6 * ONES) >> 4 & ONES;
        let digits = nibbles + u64::from(b'0') * ONES + letters * u64::from(ten - 10 - b'0');
        push_ascii(out, digits.to_le_bytes(), 8);
    }
    rest.iter().for_each(|byte| push_ascii(out, [digit(byte >> 4), digit(byte & 15)], 2));
}

/// Rewrites a positive number with one digit before the point, and at least one after it.
fn write_scientific(out: &mut String, formatted: &str) {
    let (mantissa, exponent) = formatted.split_once('e').unwrap_or((formatted, "0"));
    let point = mantissa.find('.').unwrap_or(mantissa.len());
    let is_padding = |character| matches!(character, '0' | '.');
    let first = mantissa.find(|character| !is_padding(character)).unwrap_or(0);
    let rest = mantissa[first + 1..].trim_end_matches(is_padding);
    out.push_str(&mantissa[first..=first]);
    out.push_str(if rest.is_empty() { ".0" } else { "." });
    out.extend(rest.split('.'));
    out.push('E');
    let shift = point as i32 - first as i32 - i32::from(first < point);
    write_integer(out, exponent.parse::<i32>().unwrap_or(0) + shift);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn floats_are_formatted_as_in_java() {
        for (number, formatted) in [
            (-0.0, "-0.0"),
            (0.001, "0.001"),
            (9_999_999.5, "9999999.5"),
            (1e7, "1.0E7"),
            (-12_345_678.9, "-1.23456789E7"),
            (0.000_25, "2.5E-4"),
            (1.5e300, "1.5E300"),
            (1e-9, "1.0E-9"),
            (f64::NEG_INFINITY, "-Infinity"),
        ] {
            let mut out = String::new();
            write_float(&mut out, number);
            assert_eq!(out, formatted);
        }
    }
}
