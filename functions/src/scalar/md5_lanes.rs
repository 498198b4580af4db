//! MD5 (RFC 1321) of several short values at once, each in a lane of the vectors.
//!
//! Each step of one digest waits for the last, so a single one leaves most of the processor idle.

use std::sync::LazyLock;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use fearless_simd::u32x16;
use firesteel_core::simd::level;
use md5::{Digest, Md5};

pub(super) const LANES: usize = 16;

const BLOCK_BYTES: usize = 64;

/// A longer value would keep the other lanes waiting, and is digested by itself.
const MOST_BLOCKS: usize = 4;

static SINES: LazyLock<[u32; 64]> = LazyLock::new(|| {
    std::array::from_fn(|step| (libm::sin(step as f64 + 1.0).abs() * 2f64.powi(32)) as u32)
});

/// The digest of each of `values`.
pub(super) fn digests(values: [&[u8]; LANES]) -> [[u8; 16]; LANES] {
    let (mut blocks, mut counts) = ([[[0; LANES]; 16]; MOST_BLOCKS], [0; LANES]);
    for (lane, value) in values.iter().enumerate() {
        // A set bit follows the value, and the last block ends with its length in bits.
        let count = (value.len() + 8) / BLOCK_BYTES + 1;
        if count <= MOST_BLOCKS {
            let (whole, rest) = value.as_chunks();
            let last = rest.iter().rfold(0x80, |word, byte| word << 8 | u32::from(*byte));
            let words = blocks.as_flattened_mut();
            words.iter_mut().zip(whole).for_each(|(to, word)| to[lane] = u32::from_le_bytes(*word));
            words[whole.len()][lane] = last;
            (words[16 * count - 2][lane], counts[lane]) = (8 * value.len() as u32, count as u32);
        }
    }
    let blocks = &blocks[..counts.into_iter().max().unwrap_or(0) as usize];
    let states = dispatch!(level(), simd => compress(simd, blocks, counts));
    std::array::from_fn(|lane| match counts[lane] {
        0 => Md5::digest(values[lane]).into(),
        _ => bytemuck::cast(states.map(|state| state[lane].to_le_bytes())),
    })
}

/// The state of each lane after as many of the `blocks` as it `counts`.
#[inline(always)]
fn compress<S: Simd>(
    simd: S,
    blocks: &[[[u32; LANES]; 16]],
    counts: [u32; LANES],
) -> [[u32; LANES]; 4] {
    let (sines, counts) = (&*SINES, u32x16::load_array(simd, counts));
    let mut states = [0x6745_2301, 0xefcd_ab89, 0x98ba_dcfe, 0x1032_5476].map(|it| [it; LANES]);
    for (done, words) in (0u32..).zip(blocks) {
        let load = |at: usize| u32x16::load_array(simd, states[at]);
        let before @ [mut a, mut b, mut c, mut d] = [load(0), load(1), load(2), load(3)];
        macro_rules! round {
            ($round:literal, $mixed:expr, $first:literal + $stride:literal, $($shift:literal)*) => {
                for mut steps in [0..4, 4..8, 8..12, 12..16] {$(
                    let step = steps.next().unwrap_or(0);
                    let word = u32x16::load_array(simd, words[($first + $stride * step) % 16]);
                    let sum = a + word + sines[16 * $round + step] + $mixed;
                    (a, b, c, d) = (d, b + (sum << $shift | sum >> (32 - $shift)), b, c);
                )*}
            };
        }
        round!(0, d ^ (b & (c ^ d)), 0 + 1, 7 12 17 22);
        round!(1, c ^ (d & (b ^ c)), 1 + 5, 5 9 14 20);
        round!(2, b ^ c ^ d, 5 + 3, 4 11 16 23);
        round!(3, c ^ (b | !d), 0 + 7, 6 10 15 21);
        for ((state, before), after) in states.iter_mut().zip(before).zip([a, b, c, d]) {
            counts.simd_gt(done).select(before + after, before).store_slice(state);
        }
    }
    states
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_length_has_the_digest_that_the_crate_gives() {
        let bytes = Vec::from_iter((0..400u32).map(|at| (at * at + 7 * at) as u8));
        for first in 0..300 {
            let values = std::array::from_fn(|lane| &bytes[lane..][..(first + 37 * lane) % 300]);
            let expected = values.map(|value| <[u8; 16]>::from(Md5::digest(value)));
            firesteel_core::simd::at_each_level(|| assert_eq!(digests(values), expected));
        }
    }
}
