//! `numeric`: a count of digits in base 10,000, the power of the first, a sign, the places to
//! display, and the digits. Each is 16 bits.

use firesteel_core::decimal::{fits, power_of_ten};

const BASE: u16 = 10_000;
const POSITIVE: u16 = 0;
const NEGATIVE: u16 = 0x4000;

/// The digits of a decimal of this `precision` and `scale`, if it holds the number exactly.
#[inline]
pub fn decode(bytes: &[u8], precision: u8, scale: u8) -> Option<i128> {
    let ([_, weight, sign, _, digits @ ..], []) = bytes.as_chunks::<2>() else { return None };
    let mut exponent = 4 * i32::from(i16::from_be_bytes(*weight)) + i32::from(scale);
    let mut sum = 0u128;
    for digit in digits.iter().map(|digit| u16::from_be_bytes(*digit)) {
        let term = match exponent {
            _ if digit == 0 => 0,
            0..=38 => (power_of_ten(exponent as u8) as u128).checked_mul(digit.into())?,
            -3..0 => {
                let unit = 10u16.pow(exponent.unsigned_abs());
                (digit % unit == 0).then_some(digit / unit)?.into()
            }
            _ => return None,
        };
        sum = sum.checked_add(term)?;
        exponent -= 4;
    }
    let sum = i128::try_from(sum).ok().filter(|sum| fits(*sum, precision))?;
    match u16::from_be_bytes(*sign) {
        POSITIVE => Some(sum),
        NEGATIVE => Some(-sum),
        _ => None,
    }
}

/// Whether it is neither NaN nor an infinity.
pub fn is_finite(bytes: &[u8]) -> bool {
    bytes
        .get(4..6)
        .is_some_and(|it| [POSITIVE, NEGATIVE].iter().any(|sign| it == sign.to_be_bytes()))
}

pub fn encode(value: i128, scale: u8, out: &mut Vec<u8>) {
    // The least significant comes first. 39 decimal digits and 3 of padding make 11.
    let (mut digits, mut count, mut rest) = ([0u16; 11], 0, value.unsigned_abs());
    let odd_places = u32::from(scale % 4);
    if odd_places > 0 {
        digits[0] = split_off(&mut rest, 10u16.pow(odd_places)) * 10u16.pow(4 - odd_places);
        count = 1;
    }
    while rest > 0 {
        digits[count] = split_off(&mut rest, BASE);
        count += 1;
    }
    let weight = count as i16 - i16::from(scale.div_ceil(4)) - 1;
    let sign = if value < 0 { NEGATIVE } else { POSITIVE };
    for word in [count as u16, weight as u16, sign, scale.into()] {
        out.extend(word.to_be_bytes());
    }
    digits[..count].iter().rev().for_each(|digit| out.extend(digit.to_be_bytes()));
}

/// Divides `number` by `unit`, and gives the remainder. Division in 128 bits is far slower.
#[inline]
fn split_off(number: &mut u128, unit: u16) -> u16 {
    let (quotient, remainder) = match u64::try_from(*number) {
        Ok(short) => ((short / u64::from(unit)).into(), (short % u64::from(unit)) as u16),
        Err(_) => (*number / u128::from(unit), (*number % u128::from(unit)) as u16),
    };
    *number = quotient;
    remainder
}
