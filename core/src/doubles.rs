//! Exact arithmetic on integers by way of doubles, which every processor divides in vectors.
//!
//! Nothing here branches or fails. Outside the stated ranges the results are meaningless.

/// A sum with this has no bits for a fraction, and its low bits are the other operand, rounded.
const NO_FRACTION: f64 = (3u64 << 51) as f64;
/// The numbers from minus this up to it are in reach.
pub const REACH: i64 = 1 << 50;

/// Whether `number` is too far from zero for this module.
#[inline(always)]
pub fn is_beyond(number: i64) -> bool {
    number.wrapping_add(REACH) as u64 >= 2 * REACH as u64
}

/// The same number as a double.
#[inline(always)]
pub fn to_double(number: i64) -> f64 {
    f64::from_bits(NO_FRACTION.to_bits().wrapping_add(number as u64)) - NO_FRACTION
}

/// The nearest integer, and the even one of two.
#[inline(always)]
pub fn nearest(number: f64) -> i64 {
    (number + NO_FRACTION).to_bits().wrapping_sub(NO_FRACTION.to_bits()) as i64
}

/// The greatest integer that is not above `number`, and whether that is out of reach or NaN.
#[inline(always)]
pub fn floor(number: f64) -> (i64, bool) {
    let near = nearest(number);
    let is_in_reach = number.abs() < REACH as f64;
    (near.wrapping_sub((to_double(near) > number).into()), !is_in_reach)
}

/// The quotient, rounded down, and the remainder. The divisor must be positive.
#[inline(always)]
pub fn divide(dividend: i64, divisor: i64) -> (i64, i64) {
    let near = nearest(to_double(dividend) / to_double(divisor));
    let rest = dividend.wrapping_sub(near.wrapping_mul(divisor));
    let borrow = rest >> 63;
    (near.wrapping_add(borrow), rest.wrapping_add(divisor & borrow))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(2000))]

        #[test]
        fn divides_as_integers_do(a in -REACH..REACH, b in 1..REACH, shifts in [0..50u32, 0..50u32], off in -1..=1i64) {
            let (a, b): (i64, i64) = (a >> shifts[0], (b >> shifts[1]).max(1));
            for a in [a, a / b * b + off, -REACH, REACH - 1].into_iter().filter(|a| !is_beyond(*a)) {
                prop_assert_eq!(divide(a, b), (a.div_euclid(b), a.rem_euclid(b)));
                prop_assert_eq!(floor(a as f64 / 8.0), (a >> 3, false));
            }
        }
    }
}
