//! Long division of decimals in vector instructions, rounded half away from zero.
//!
//! Doubles give the first 50 bits of a quotient. The remainder is then small, so wrapping arithmetic
//! on the low words gets it exactly, and a second division gives the other bits.

use fearless_simd::dispatch;
use firesteel_core::Column;
use firesteel_core::decimal::power_of_ten;
use firesteel_core::doubles::{nearest, to_double};
use firesteel_core::rows::{BLOCK, Halves, Lane, Lanes, Rows, native_array};
use firesteel_core::simd::level;

use crate::halves::{add, subtract, widen};

/// How many bits of a quotient the first division gives.
const HALF_BITS: u32 = 50;

/// The first argument times `factor`, divided by the second. It gives nothing if a divisor is zero
/// or has over 18 digits, or if a quotient may have more than `precision` or 29 digits.
pub(crate) fn divide(rows: Rows<'_>, factor: i128, precision: u8) -> Option<Column> {
    let divisors = Halves::open(&rows.columns[1..]);
    by_blocks(rows, |index| Halves::block(&divisors, index), factor, precision)
}

/// Likewise, the first argument without its last `dropped` digits.
pub(crate) fn shorten(rows: Rows<'_>, dropped: u8, precision: u8) -> Option<Column> {
    let units = [bytemuck::cast(power_of_ten(dropped)); BLOCK];
    by_blocks(rows, |_| &units, 1, precision)
}

fn by_blocks<'a>(
    rows: Rows<'_>,
    divisors: impl Fn(usize) -> &'a [Halves; BLOCK],
    factor: i128,
    precision: u8,
) -> Option<Column> {
    let (dividends, nulls) = (Halves::open(rows.columns), rows.nulls());
    let limit = (0.999 * power_of_ten(precision) as f64 - 1.0).min(power(99));
    let is_valid =
        |row: usize| row < rows.count && nulls.as_ref().is_none_or(|it| it.is_valid(row));
    let mut blocks = Vec::with_capacity(rows.count.div_ceil(BLOCK));
    for index in 0..rows.count.div_ceil(BLOCK) {
        let operands = [Halves::block(&dividends, index), divisors(index)];
        let out = Halves::slots(blocks.push_mut([0; BLOCK]));
        let flags = divide_block(operands, factor, limit, out);
        if flags.is_some_and(|it| (0..BLOCK).any(|at| it[at] != 0 && is_valid(index * BLOCK + at)))
        {
            return None;
        }
    }
    let mut values = blocks.into_flattened();
    values.truncate(rows.count);
    Some(Column::Flat(native_array(values, nulls, rows.returns)))
}

/// Fills `out`. If some lanes are out of reach, it gives a word for each, which is zero unless so.
/// The compiler vectorizes these short loops, but not one that does it all.
fn divide_block(
    [dividends, divisors]: [&[Halves; BLOCK]; 2],
    factor: i128,
    limit: f64,
    out: &mut [Halves; BLOCK],
) -> Option<[i64; BLOCK]> {
    let (near_factor, low_factor) = (factor as f64, factor as i64);
    dispatch!(level(), _ => {
        let [mut low, mut high, mut by, mut signs, mut flags] = [[0; BLOCK]; 5];
        for at in 0..BLOCK {
            let (dividend, [divisor, excess]) = (dividends[at], divisors[at]);
            [low[at], high[at]] = with_sign(dividend, dividend[1] >> 63);
            (by[at], signs[at]) = (divisor.wrapping_abs(), (dividend[1] ^ excess) >> 63);
            flags[at] = (excess ^ divisor >> 63) | (by[at] as u64 >> 61 | high[at] as u64 >> 47) as i64;
        }
        let ([mut upper, mut lower], mut near_by) = ([[0; BLOCK]; 2], [0.0; BLOCK]);
        for at in 0..BLOCK {
            let scaled = (to_double(high[at]) * power(64) + unsigned_double(low[at])) * near_factor;
            near_by[at] = unsigned_double(by[at]);
            let estimate = scaled / near_by[at];
            upper[at] = nearest(estimate / power(HALF_BITS));
            lower[at] = nearest(estimate - to_double(upper[at]) * power(HALF_BITS));
            flags[at] |= i64::from(!((estimate < limit) & (scaled < power(111))));
        }
        let mut rests = [0; BLOCK];
        for at in 0..BLOCK {
            let taken = (upper[at] << HALF_BITS).wrapping_add(lower[at]).wrapping_mul(by[at]);
            let half = (by[at] as u64 / 2) as i64;
            rests[at] = low[at].wrapping_mul(low_factor).wrapping_sub(taken).wrapping_add(half);
        }
        for at in 0..BLOCK {
            let more = nearest(signed_double(rests[at]) / near_by[at]);
            let borrow = rests[at].wrapping_sub(more.wrapping_mul(by[at])) >> 63;
            lower[at] = lower[at].wrapping_add(more).wrapping_add(borrow);
        }
        for at in 0..BLOCK {
            let first = [upper[at] << HALF_BITS, (upper[at] as u64 >> (64 - HALF_BITS)) as i64];
            out[at] = with_sign(add(first, widen(lower[at])), signs[at]);
        }
        (flags.iter().fold(0, |any, flag| any | flag) != 0).then_some(flags)
    })
}

#[inline(always)]
fn power(bits: u32) -> f64 {
    (1u128 << bits) as f64
}

/// As `word as u64 as f64`, for which only the widest vectors have an instruction.
#[inline(always)]
fn unsigned_double(word: i64) -> f64 {
    to_double((word as u64 >> 32) as i64) * power(32) + to_double((word as u32).into())
}

/// Likewise for `word as f64`.
#[inline(always)]
fn signed_double(word: i64) -> f64 {
    f64::from_bits(unsigned_double(word.wrapping_abs()).to_bits() | (word & i64::MIN) as u64)
}

/// The number, negated if `sign` is -1 and not 0.
#[inline(always)]
fn with_sign([low, high]: Halves, sign: i64) -> Halves {
    subtract([low ^ sign, high ^ sign], [sign, sign])
}

#[cfg(test)]
mod tests {
    use arrow::datatypes::i256;
    use firesteel_core::decimal::divide_wide;
    use proptest::prelude::*;

    use super::*;

    fn operands() -> impl Strategy<Value = [i128; 2]> {
        (any::<(i128, i64, bool)>(), 2..127, 0..64).prop_map(|((a, b, is_tie), by_a, by_b)| {
            let (a, b) = (a >> by_a, i128::from(b >> by_b));
            [if is_tie && b != 0 { a / b * b + b / 2 } else { a }, b]
        })
    }

    proptest! {
        #[test]
        fn a_quotient_is_exact_or_flagged(pairs in prop::collection::vec(operands(), BLOCK), digits in prop_oneof![Just(0), 0..39u8]) {
            let [dividends, divisors] = [0, 1].map(|side| std::array::from_fn(|at| bytemuck::cast(pairs[at][side])));
            firesteel_core::simd::at_each_level(|| {
                let (factor, mut out) = (power_of_ten(digits), [[0; 2]; BLOCK]);
                let flags = divide_block([&dividends, &divisors], factor, power(99), &mut out);
                for (at, &[a, b]) in pairs.iter().enumerate() {
                    let scaled = i256::from_i128(a) * i256::from_i128(factor);
                    if flags.is_some_and(|flags| flags[at] != 0) {
                        assert!(b == 0 || b.abs() >= 1 << 61 || scaled.wrapping_abs() > i256::from_i128(power_of_ten(29)));
                    } else {
                        assert_eq!(i256::from_i128(bytemuck::cast(out[at])), divide_wide(scaled, i256::from_i128(b)));
                    }
                }
            });
        }
    }
}
