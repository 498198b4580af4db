//! Parses the short numbers that most files are made of, eight digits at a time (SWAR), with no
//! branch on their length. Whatever is refused here goes to the general parsers.

use super::Cell;

/// A sign, two words of digits and a point, and room for the last word to be loaded whole.
const WINDOW_BYTES: usize = 32;
const ZEROS: u64 = u64::from_le_bytes([b'0'; 8]);
const POWERS_OF_TEN: [u64; 16] = {
    let mut powers = [1; 16];
    let mut exponent = 1;
    while exponent < powers.len() {
        powers[exponent] = powers[exponent - 1] * 10;
        exponent += 1;
    }
    powers
};

/// A number of at most 15 digits, with no plus sign, exponent or leading zero. A double holds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ShortNumber {
    /// Whether it has a minus sign.
    pub is_negative: bool,
    /// All the digits, as one number.
    pub digits: u64,
    /// How many digits stand before the point.
    pub whole_digits: u32,
    /// How many stand after it.
    pub scale: u32,
}

impl ShortNumber {
    /// Reads a number that has no fraction.
    #[inline(always)]
    pub fn integer(text: &[u8], cell: Cell) -> Option<Self> {
        let (is_negative, window, length) = unsigned(text, cell)?;
        let first = word(window, 0);
        let digits = match length {
            1..=8 if leading_digits(first) >= length => value(first, length),
            9..=15 => {
                let last = word(window, length - 8);
                (leading_digits(first) + leading_digits(last) == 16).then_some(())?;
                value(first, length - 8) * POWERS_OF_TEN[8] + value(last, 8)
            }
            _ => return None,
        };
        let has_leading_zero = (window[0] == b'0') & (length > 1);
        (!has_leading_zero).then_some(Self { is_negative, digits, whole_digits: length, scale: 0 })
    }

    /// Reads a number with up to eight digits on each side of an optional `point`.
    #[inline(always)]
    pub fn decimal(text: &[u8], cell: Cell, point: u8) -> Option<Self> {
        let (is_negative, window, length) = unsigned(text, cell)?;
        let whole = word(window, 0);
        let whole_digits = leading_digits(whole).min(length);
        let fraction = word(window, whole_digits + 1);
        let scale = length.saturating_sub(whole_digits + 1);
        let has_fraction = (window[whole_digits as usize] == point) & (scale > 0);
        let is_valid = ((whole_digits == length) | has_fraction)
            & (leading_digits(fraction) >= scale)
            & (whole_digits > 0)
            & (length <= 16)
            & ((window[0] != b'0') | (whole_digits == 1));
        is_valid.then(|| {
            let digits = value(whole, whole_digits) * power_of_ten(scale) + value(fraction, scale);
            Self { is_negative, digits, whole_digits, scale }
        })
    }

    /// The digits with their sign.
    #[inline(always)]
    pub fn signed(self) -> i64 {
        let sign = -i64::from(self.is_negative);
        (self.digits as i64 ^ sign) - sign
    }

    /// The nearest double, since both operands of the division are exact.
    #[inline(always)]
    pub fn to_double(self) -> f64 {
        let magnitude = self.digits as i64 as f64 / power_of_ten(self.scale) as i64 as f64;
        f64::from_bits(magnitude.to_bits() | u64::from(self.is_negative) << 63)
    }
}

/// Reads `true` or `false` in any letter case, with no branch on which it is.
#[inline(always)]
pub(super) fn usual_boolean(text: &[u8]) -> Option<bool> {
    let lower = |word: &[u8; 4]| u32::from_le_bytes(*word) | 0x2020_2020;
    let (head, tail) = (lower(text.first_chunk()?), lower(text.last_chunk()?));
    let is_true = (text.len() == 4) & (head == lower(b"true"));
    let is_false = (text.len() == 5) & (head == lower(b"fals")) & (tail == lower(b"alse"));
    (is_true | is_false).then_some(is_true)
}

/// How many of the bytes of `word`, from the lowest on, are digits.
#[inline(always)]
pub(crate) fn leading_digits(word: u64) -> u32 {
    let values = word ^ ZEROS;
    // A carry out of a byte only spoils those above it, and that byte is no digit.
    let above_nine = values.wrapping_add(u64::from_le_bytes([0x80 - 10; 8])) | values;
    (above_nine & u64::from_le_bytes([0x80; 8])).trailing_zeros() / 8
}

/// If all bytes of `word` are digits, the number of each two of them, in every other byte.
#[inline(always)]
pub(crate) fn digit_pairs(word: u64) -> Option<u64> {
    (leading_digits(word) == 8).then(|| pairs(word ^ ZEROS))
}

#[inline(always)]
fn pairs(digits: u64) -> u64 {
    (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff
}

/// Whether a cell starts with a minus, the text from after that on, and the length that is left.
#[inline(always)]
fn unsigned(text: &[u8], cell: Cell) -> Option<(bool, &[u8], u32)> {
    let range = cell.range();
    let window = text.get(range.start..range.start + WINDOW_BYTES)?;
    let is_negative = window[0] == b'-';
    let length = (range.len() as u32).saturating_sub(is_negative.into());
    Some((is_negative, &window[usize::from(is_negative)..][..WINDOW_BYTES - 1], length))
}

#[inline(always)]
fn word(window: &[u8], at: u32) -> u64 {
    let bytes = window[at as usize % 16..].first_chunk().expect("the window has room");
    u64::from_le_bytes(*bytes)
}

#[inline(always)]
fn power_of_ten(exponent: u32) -> u64 {
    POWERS_OF_TEN[exponent as usize % 16]
}

/// The value of the first `count` digits of `word`: digits are paired, and then pairs.
#[inline(always)]
fn value(word: u64, count: u32) -> u64 {
    let pairs = pairs((word ^ ZEROS).unbounded_shl(64 - 8 * count));
    let quads = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    quads.wrapping_mul(10_000 << 32 | 1) >> 32
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(1000))]

        #[test]
        fn agrees_with_the_standard_parsers(
            number in r"-?[0-9]{0,17}|-?[0-9]{0,9}[.:/é]?[0-9]{0,9}",
            after in "[0-9.,-]{32}",
        ) {
            let (text, cell) = (format!("{number}{after}"), Cell::new(0..number.len()));
            let integer = ShortNumber::integer(text.as_bytes(), cell).map(ShortNumber::signed);
            let canonical = number.parse::<i64>().ok().filter(|n| n.to_string() == number);
            if number != "-0" {
                prop_assert_eq!(integer, canonical.filter(|n| n.abs() < 10i64.pow(15)));
            }
            if let Some(short) = ShortNumber::decimal(text.as_bytes(), cell, b'.') {
                prop_assert_eq!(Ok(short.to_double().to_bits()), number.parse().map(f64::to_bits));
            }
        }
    }
}
