//! Vector loops over integers whose totals are known to fit in 64 bits.

use fearless_simd::dispatch;
use firesteel_core::rows::Native;
use firesteel_core::simd::level;

use crate::Groups;
use crate::aggregate::fold::FEW_GROUPS;

/// An integer, or the digits of a decimal.
pub(super) trait Exact: Native + Into<i128> {
    /// A bound on the size of any of `values`. It is `u64::MAX` if they need more than 64 bits.
    fn magnitude(_values: &[Self]) -> u64 {
        1 << (8 * size_of::<Self>())
    }

    /// The low 64 bits of each of `values`.
    #[inline(always)]
    fn low_words(values: &[Self]) -> impl Iterator<Item = i64> {
        values.iter().map(|&value| value.into() as i64)
    }
}

impl Exact for i8 {}
impl Exact for i16 {}
impl Exact for i32 {}
impl Exact for u8 {}
impl Exact for u16 {}
impl Exact for u32 {}

impl Exact for u64 {
    fn magnitude(values: &[Self]) -> u64 {
        dispatch!(level(), _ => values.iter().fold(0, |bits, value| bits | value))
    }
}

impl Exact for i64 {
    fn magnitude(values: &[Self]) -> u64 {
        dispatch!(level(), _ => values.iter().fold(0, |bits, value| bits | value.unsigned_abs()))
    }
}

/// Which word of an `i128` is the low one. Loops over words vectorize, unlike those over the whole.
const LOW: usize = cfg!(target_endian = "big") as usize;

impl Exact for i128 {
    fn magnitude(values: &[Self]) -> u64 {
        let pairs: &[[i64; 2]] = bytemuck::cast_slice(values);
        let (bits, excess) = dispatch!(level(), _ => pairs.iter().fold((0, 0), |(bits, excess), pair| {
            (bits | pair[LOW].unsigned_abs(), excess | pair[1 - LOW] ^ pair[LOW] >> 63)
        }));
        if excess == 0 { bits } else { u64::MAX }
    }

    #[inline(always)]
    fn low_words(values: &[Self]) -> impl Iterator<Item = i64> {
        bytemuck::cast_slice::<_, [i64; 2]>(values).iter().map(|pair| pair[LOW])
    }
}

/// The total of each of a few groups. Every row is added to every total, under a mask.
pub(super) fn sum_of_each_group<T: Exact>(groups: Groups<'_>, values: &[T]) -> [i64; FEW_GROUPS] {
    const AT_ONCE: usize = 4;
    let mut totals = [0; FEW_GROUPS];
    let passes = (0..groups.count as u32).step_by(AT_ONCE).zip(totals.as_chunks_mut::<AT_ONCE>().0);
    dispatch!(level(), _ => for (first, totals) in passes {
        let mut sums = [0i64; AT_ONCE];
        for (&id, value) in groups.ids.iter().zip(T::low_words(values)) {
            for (group, sum) in (first..).zip(&mut sums) {
                *sum += if id == group { value } else { 0 };
            }
        }
        *totals = sums;
    });
    totals
}

/// Sums values of up to 64 bits. Their 32-bit halves cannot overflow, so the loop vectorizes.
pub(super) fn sum_by_halves<T: Exact>(values: &[T]) -> i128 {
    if size_of::<T>() <= size_of::<u16>() {
        // So many fit a lane of 32 bits, of which a vector has twice as many.
        let sum = |chunk: &[T]| dispatch!(level(), _ => chunk.iter().map(|&value| value.into() as i32).sum::<i32>());
        return values.chunks(1 << 15).map(|chunk| i128::from(sum(chunk))).sum();
    }
    let (high, low) = dispatch!(level(), _ => values.iter().fold((0i64, 0i64), |(high, low), &value| {
        let value: i128 = value.into();
        (high + (value >> 32) as i64, low + i64::from(value as u32))
    }));
    (i128::from(high) << 32) + i128::from(low)
}
