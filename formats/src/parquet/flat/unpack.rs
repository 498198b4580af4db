//! Unpacks numbers of any bit width, eight at a time.

use fearless_simd::prelude::*;
use fearless_simd::{u8x16, u8x32, u32x8};

/// How many numbers past those wanted may be overwritten.
pub(super) const SLACK: usize = 8;

/// A number of at most this many bits lies within four bytes, wherever it starts.
const MAX_VECTOR_WIDTH: usize = 25;

/// Eight numbers fill `width` whole bytes, so one shuffle and one shift serve each group of eight.
pub(super) struct Unpacker<S: Simd> {
    simd: S,
    width: usize,
    shuffle: u8x32<S>,
    shifts: u32x8<S>,
}

impl<S: Simd> Unpacker<S> {
    #[inline(always)]
    pub(super) fn new(simd: S, width: usize) -> Self {
        // The second four are loaded from the byte that they start in.
        let first_byte = |lane: usize| lane * width / 8 - lane / 4 * (width / 2);
        let shuffle = u8x32::from_fn(simd, |at| (first_byte(at / 4) + at % 4) as u8);
        Self {
            simd,
            width,
            shuffle,
            shifts: u32x8::from_fn(simd, |lane| (lane * width % 8) as u32),
        }
    }

    /// Unpacks `count` numbers from `bit` on. `numbers` has room for [`SLACK`] more.
    #[inline(always)]
    pub(super) fn unpack(&self, bytes: &[u8], bit: usize, count: usize, numbers: &mut [u32]) {
        let Self { simd, width, .. } = *self;
        let mut done = 0;
        while done < count {
            let start = bit + done * width;
            if start.is_multiple_of(8) && width <= MAX_VECTOR_WIDTH {
                let mut rest = &bytes[start / 8..];
                while done < count && rest.len() >= 32 {
                    let low = u8x16::from_slice(simd, &rest[..16]);
                    let high = u8x16::from_slice(simd, &rest[width / 2..][..16]);
                    let words = low.combine(high).swizzle_dyn_within_blocks(self.shuffle);
                    let eight = (words.bitcast::<u32x8<S>>() >> self.shifts) & ((1 << width) - 1);
                    eight.store_slice(&mut numbers[done..][..8]);
                    (rest, done) = (&rest[width..], done + 8);
                }
            }
            if done < count {
                numbers[done] = unpack_one(bytes, bit + done * width, width);
                done += 1;
            }
        }
    }
}

fn unpack_one(bytes: &[u8], bit: usize, width: usize) -> u32 {
    let window = &bytes[bit / 8..(bit + width).div_ceil(8)];
    let word = window.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte));
    ((word >> (bit % 8)) & ((1 << width) - 1)) as u32
}

#[cfg(test)]
mod tests {
    use fearless_simd::{Level, dispatch};

    use super::*;

    #[test]
    fn agrees_with_reading_bit_by_bit() {
        let bytes: Vec<_> =
            (0..400u32).map(|n| (n.wrapping_mul(2_654_435_761) >> 13) as u8).collect();
        let bit = |at: usize| u32::from(bytes[at / 8] >> (at % 8) & 1);
        for level in [Level::new(), Level::baseline()] {
            for (width, first) in (0..=32).flat_map(|width| [(width, 0), (width, 3)]) {
                let number = |at: usize| (0..width).map(|k| bit(at * width + k) << k).sum::<u32>();
                let expected: Vec<_> = (first..100).map(number).collect();
                let (packed, count) = (&bytes[..(100 * width).div_ceil(8)], expected.len());
                let mut numbers = vec![0; count + SLACK];
                dispatch!(level, simd => {
                    Unpacker::new(simd, width).unpack(packed, first * width, count, &mut numbers);
                });
                assert_eq!(numbers[..count], expected, "width {width}");
            }
        }
    }
}
