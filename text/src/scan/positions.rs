use std::ops::Deref;

use fearless_simd::prelude::*;
use fearless_simd::{mask8x64, u8x64};
use firesteel_core::simd::BLOCK_BYTES;

/// Calls `visit` with the offset and the bytes of each block. The last is filled up with `padding`.
///
/// Mark `visit` with `#[inline(always)]`, or it will not get the caller's instructions.
#[inline(always)]
pub fn for_each_block<S: Simd>(
    simd: S,
    bytes: &[u8],
    padding: u8,
    mut visit: impl FnMut(usize, u8x64<S>),
) {
    let (blocks, rest) = bytes.as_chunks::<BLOCK_BYTES>();
    for (index, block) in blocks.iter().enumerate() {
        visit(index * BLOCK_BYTES, u8x64::load_array_ref(simd, block));
    }
    if !rest.is_empty() {
        let mut last = [padding; BLOCK_BYTES];
        last[..rest.len()].copy_from_slice(rest);
        visit(bytes.len() - rest.len(), u8x64::load_array(simd, last));
    }
}

/// A reusable list of byte offsets, which is filled from masks with no branch for each bit.
#[derive(Clone, Debug, Default)]
pub struct Positions {
    /// Longer than `len`, so that offsets can be written in groups of a fixed size.
    slots: Vec<u32>,
    len: usize,
}

impl Positions {
    /// An empty list with room for `capacity` offsets.
    pub fn with_capacity(capacity: usize) -> Self {
        Self { slots: vec![0; capacity + BLOCK_BYTES], len: 0 }
    }

    /// Empties the list, and keeps its memory.
    pub fn clear(&mut self) {
        self.len = 0;
    }

    /// Keeps at most the first `len` offsets.
    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    /// Adds one offset.
    #[inline]
    pub fn push(&mut self, position: u32) {
        self.spare()[0] = position;
        self.len += 1;
    }

    /// Replaces the list with the indices of the `values` that pass a test, which should be one
    /// that the compiler can vectorize.
    #[inline(always)]
    pub fn find<S: Simd, T: Copy>(&mut self, simd: S, values: &[T], test: impl Fn(T) -> bool) {
        self.clear();
        for (base, block) in (0..).step_by(BLOCK_BYTES).zip(values.chunks(BLOCK_BYTES)) {
            let mut flags = [0; BLOCK_BYTES];
            if let Some(whole) = block.as_array::<BLOCK_BYTES>() {
                for lane in 0..BLOCK_BYTES {
                    flags[lane] = test(whole[lane]).into();
                }
            } else {
                flags.iter_mut().zip(block).for_each(|(flag, &value)| *flag = test(value).into());
            }
            self.push_mask(simd, u8x64::load_array(simd, flags).simd_eq(1).to_bitmask(), base);
        }
    }

    /// Adds `base` plus the index of each set bit of `mask`.
    #[inline(always)]
    pub fn push_mask<S: Simd>(&mut self, simd: S, mask: u64, base: u32) {
        let count = mask.count_ones() as usize;
        let spare = self.spare();
        if has_byte_compression(simd) {
            let indices = u8x64::from_fn(simd, |lane| lane as u8);
            let (low, high) = indices.compress(mask8x64::from_bitmask(simd, mask)).widen();
            let (first, second) = low.widen();
            (first + base).store_slice(&mut spare[..16]);
            (second + base).store_slice(&mut spare[16..32]);
            if count > 32 {
                let (third, fourth) = high.widen();
                (third + base).store_slice(&mut spare[32..48]);
                (fourth + base).store_slice(&mut spare[48..]);
            }
        } else {
            let mut rest = mask;
            for group in spare.as_chunks_mut::<8>().0 {
                for slot in group {
                    *slot = base.wrapping_add(rest.trailing_zeros());
                    rest &= rest.wrapping_sub(1);
                }
                if rest == 0 {
                    break;
                }
            }
        }
        self.len += count;
    }

    #[inline(always)]
    fn spare(&mut self) -> &mut [u32] {
        if self.slots.len() < self.len + BLOCK_BYTES {
            self.grow();
        }
        &mut self.slots[self.len..][..BLOCK_BYTES]
    }

    #[cold]
    fn grow(&mut self) {
        self.slots.resize((self.len * 2).max(16 * BLOCK_BYTES), 0);
    }
}

/// Whether compressing 64 bytes is one instruction, as it is where vectors are that wide.
#[inline(always)]
fn has_byte_compression<S: Simd>(_: S) -> bool {
    S::u8s::LEN == BLOCK_BYTES
}

impl Deref for Positions {
    type Target = [u32];

    #[inline]
    fn deref(&self) -> &[u32] {
        &self.slots[..self.len]
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;
    use proptest::prelude::*;

    use super::*;
    use crate::scan::ByteClass;

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(64))]

        #[test]
        fn every_instruction_set_finds_the_members(bytes: Vec<u8>, ascii: u128, others: bool) {
            let class = ByteClass::new(|byte| ascii >> byte & 1 == 1 && byte != 0, others);
            let is_member = |byte: u8| if byte < 128 { byte != 0 && ascii >> byte & 1 == 1 } else { others };
            let expected: Vec<u32> =
                (0..bytes.len() as u32).filter(|&at| is_member(bytes[at as usize])).collect();
            prop_assert!(bytes.iter().all(|&byte| class.contains(byte) == is_member(byte)));

            for level in firesteel_core::simd::levels() {
                let mut found = Positions::default();
                dispatch!(level, simd => for_each_block(simd, &bytes, 0, |at, block| {
                    found.push_mask(simd, class.mask(simd, block), at as u32);
                }));
                prop_assert_eq!(&found[..], &expected[..]);
            }
        }
    }
}
