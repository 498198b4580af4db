//! Counts the characters of a string by its bytes that start one.

use crate::simd::BLOCK_BYTES;
use crate::views::{Padded, low_bits};
use fearless_simd::prelude::*;

impl Padded<'_> {
    /// A bit for each byte of the block at `at` that starts one of the string's characters.
    #[inline(always)]
    pub fn starts<S: Simd>(self, simd: S, at: usize) -> u64 {
        !(self.block(simd, at) & 0xc0).simd_eq(0x80).to_bitmask() & self.within(at)
    }

    /// The number of characters.
    #[inline(always)]
    pub fn count<S: Simd>(self, simd: S) -> usize {
        let (mut count, mut at) = (self.starts(simd, 0).count_ones() as usize, BLOCK_BYTES);
        while at < self.len() {
            count += self.starts(simd, at).count_ones() as usize;
            at += BLOCK_BYTES;
        }
        count
    }

    /// The number of bytes that the first `count` characters take, or all do if there are fewer.
    #[inline(always)]
    pub fn width<S: Simd>(self, simd: S, mut count: usize) -> usize {
        let mut at = 0;
        loop {
            // Each byte past the end stands for a character, so short strings need no branch.
            let starts = self.starts(simd, at) | !self.within(at);
            let here = starts.count_ones() as usize;
            if count < here {
                return self.len().min(at + nth_bit(starts, count));
            }
            (count, at) = (count - here, at + BLOCK_BYTES);
            if at + count >= self.len() {
                return self.len();
            }
        }
    }
}

/// The place of the set bit that has `skipped` others below it.
#[inline(always)]
fn nth_bit(word: u64, skipped: usize) -> usize {
    if word.trailing_ones() as usize > skipped {
        return skipped;
    }
    let mut place = 0;
    for step in [32, 16, 8, 4, 2, 1] {
        let is_further = (word & low_bits(place + step)).count_ones() as usize <= skipped;
        place += step * usize::from(is_further);
    }
    place
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn counts_as_decoding_does(text in "a{0,70}[aé€𝄞]{0,70}", end in 0..300usize, count in 0..100usize) {
            let text = Padded::from(text.as_str()).slice(0..text.floor_char_boundary(end));
            let width = text.char_indices().nth(count).map_or(text.len(), |(at, _)| at);
            for level in crate::simd::levels() {
                let found = dispatch!(level, simd => (text.count(simd), text.width(simd, count)));
                prop_assert_eq!(found, (text.chars().count(), width));
            }
        }
    }
}
