//! Decimals as two words, with no branch. Most values need only the low one, or half of it.
//!
//! A function that gives a flag sets it where its result is meaningless.

use firesteel_core::doubles;
use firesteel_core::rows::Halves;

/// The same number in two words.
#[inline(always)]
pub fn widen(number: i64) -> Halves {
    [number, number >> 63]
}

/// Whether the number needs its high word.
#[inline(always)]
pub fn is_wide([low, high]: Halves) -> bool {
    high != low >> 63
}

/// Whether the number is too far from zero for [`doubles`].
#[inline(always)]
pub fn is_beyond(number: Halves) -> bool {
    is_wide(number) | doubles::is_beyond(number[0])
}

/// The wrapping sum.
#[inline(always)]
pub fn add([a, a_high]: Halves, [b, b_high]: Halves) -> Halves {
    let (low, carries) = (a.wrapping_add(b), (a.wrapping_add(b) as u64) < a as u64);
    [low, a_high.wrapping_add(b_high).wrapping_add(carries.into())]
}

/// The wrapping difference.
#[inline(always)]
pub fn subtract([a, a_high]: Halves, [b, b_high]: Halves) -> Halves {
    let borrows = (a as u64) < b as u64;
    [a.wrapping_sub(b), a_high.wrapping_sub(b_high).wrapping_sub(borrows.into())]
}

/// The product of two numbers of 32 bits, which vector instructions can make.
#[inline(always)]
pub fn short_product(a: Halves, b: Halves) -> (Halves, bool) {
    let (short_a, short_b) = (i64::from(a[0] as i32), i64::from(b[0] as i32));
    let excess = |short: i64, [low, high]: Halves| (short ^ low) | (short >> 63 ^ high);
    (widen(short_a * short_b), excess(short_a, a) | excess(short_b, b) != 0)
}

/// The product of two numbers of 64 bits, which has at most 38 digits.
#[inline(always)]
pub fn product(a: Halves, b: Halves) -> (i128, bool) {
    (i128::from(a[0]) * i128::from(b[0]), is_wide(a) | is_wide(b))
}

/// The quotient, rounded half away from zero. The `unit` is a power of ten, up to 10^15.
#[inline(always)]
pub fn shorten(number: Halves, unit: i64) -> (i64, bool) {
    divide(number, unit, unit / 2)
}

/// The same, rounded towards zero.
#[inline(always)]
pub fn truncate(number: Halves, unit: i64) -> (i64, bool) {
    divide(number, unit, 0)
}

/// Divides the magnitude plus `bias`, and keeps the sign.
#[inline(always)]
fn divide(number: Halves, unit: i64, bias: i64) -> (i64, bool) {
    let raised = number[0].wrapping_abs().wrapping_add(bias);
    let (magnitude, sign) = (doubles::divide(raised, unit).0, number[0] >> 63);
    ((magnitude ^ sign).wrapping_sub(sign), is_wide(number) | doubles::is_beyond(raised))
}
