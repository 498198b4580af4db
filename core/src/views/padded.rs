#![expect(unsafe_code, reason = "text is copied in whole blocks, and is known to be UTF-8")]

use std::hint::select_unpredictable;
use std::ops::{Deref, Range};

use arrow::array::{Array, AsArray};
use arrow::buffer::Buffer;
use fearless_simd::prelude::*;
use fearless_simd::u8x64;

use crate::rows::Input;
use crate::simd::BLOCK_BYTES;
use crate::views::INLINE_BYTES;

/// A string together with whatever follows it in its buffer. So it can be read in whole blocks, and
/// the work on a string of up to a block has no branch on its length.
#[derive(Clone, Copy)]
pub struct Padded<'a> {
    /// The first `length` of these are UTF-8.
    bytes: &'a [u8],
    length: usize,
}

impl<'a> Padded<'a> {
    /// The string.
    #[inline(always)]
    pub fn as_str(self) -> &'a str {
        // SAFETY: every constructor gives at least `length` bytes, and those are UTF-8.
        unsafe { std::str::from_utf8_unchecked(self.bytes.get_unchecked(..self.length)) }
    }

    /// The string's bytes, and any number of others.
    #[inline(always)]
    pub fn with_padding(self) -> &'a [u8] {
        self.bytes
    }

    /// The bytes from `at` on. Past the string's end, they mean nothing.
    #[inline(always)]
    pub fn block<S: Simd>(self, simd: S, at: usize) -> u8x64<S> {
        let last;
        let block = match self.bytes.get(at..at + BLOCK_BYTES).and_then(<[u8]>::as_array) {
            Some(block) => block,
            None => {
                last = filled_up(self.bytes, at);
                &last
            }
        };
        u8x64::load_array_ref(simd, block)
    }

    /// Like [`block`](Self::block), for eight bytes.
    #[inline(always)]
    pub fn word(self, at: usize) -> u64 {
        let word = self.bytes.get(at..at + 8).and_then(<[u8]>::as_array).copied();
        u64::from_le_bytes(word.unwrap_or_else(|| filled_up(self.bytes, at)))
    }

    /// A bit for each byte of the block at `at` that belongs to the string.
    #[inline(always)]
    pub fn within(self, at: usize) -> u64 {
        low_bits(self.length.saturating_sub(at))
    }

    /// A part of the string. It panics where slicing a `str` would.
    #[inline(always)]
    pub fn slice(self, Range { start, end }: Range<usize>) -> Self {
        let is_edge = |at: usize| {
            (at == self.length) | self.bytes.get(at).is_some_and(|byte| *byte as i8 >= -0x40)
        };
        assert!((start <= end) & (end <= self.length) & is_edge(start) & is_edge(end));
        Self { bytes: &self.bytes[start..], length: end - start }
    }

    /// Adds the string to `out`. A copy of a fixed length needs no call.
    #[inline(always)]
    pub fn append_to(self, out: &mut String) {
        let end = out.len() + self.length;
        // SAFETY: once cut to `end`, `out` has gained just this string.
        let out = unsafe { out.as_mut_vec() };
        match (self.bytes.first_chunk::<BLOCK_BYTES>(), self.bytes.first_chunk::<INLINE_BYTES>()) {
            (Some(block), _) if self.length <= BLOCK_BYTES => out.extend_from_slice(block),
            (_, Some(window)) if self.length <= INLINE_BYTES => out.extend_from_slice(window),
            _ => out.extend_from_slice(self.as_bytes()),
        }
        out.truncate(end);
    }
}

/// A word with its lowest `count` bits set, or all.
#[inline(always)]
pub fn low_bits(count: usize) -> u64 {
    select_unpredictable(count < 64, !u64::MAX.wrapping_shl(count as u32), u64::MAX)
}

#[cold]
fn filled_up<const N: usize>(bytes: &[u8], at: usize) -> [u8; N] {
    let (mut filled, rest) = ([0; N], bytes.get(at..).unwrap_or_default());
    filled[..rest.len()].copy_from_slice(rest);
    filled
}

impl<'a> From<&'a str> for Padded<'a> {
    #[inline(always)]
    fn from(text: &'a str) -> Self {
        Self { bytes: text.as_bytes(), length: text.len() }
    }
}

impl Deref for Padded<'_> {
    type Target = str;

    #[inline(always)]
    fn deref(&self) -> &str {
        self.as_str()
    }
}

/// The views and the buffers of an array of strings.
pub struct Strings<'a> {
    views: &'a [u128],
    buffers: &'a [Buffer],
}

impl<'a> Input<'a> for Padded<'a> {
    type Values = Strings<'a>;

    fn values(array: &'a dyn Array) -> Strings<'a> {
        let strings = array.as_string_view();
        Strings { views: strings.views(), buffers: strings.data_buffers() }
    }

    #[inline(always)]
    fn at(strings: &Strings<'a>, index: usize) -> Self {
        let (view, views) = (strings.views[index], bytemuck::cast_slice(strings.views));
        let (length, buffer, offset) = (view as u32 as usize, (view >> 64) as u32, view >> 96);
        let is_short = length <= INLINE_BYTES;
        let buffer = strings.buffers.get(select_unpredictable(is_short, 0, buffer as usize));
        let source = select_unpredictable(is_short, views, buffer.map_or(views, Buffer::as_slice));
        let start = select_unpredictable(is_short, 16 * index + 4, offset as usize);
        Self { bytes: &source[start..], length }
    }
}

#[cfg(test)]
mod tests {
    use arrow::array::StringViewArray;
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(64))]

        #[test]
        fn does_what_a_str_does(texts in prop::collection::vec("[@-}]{0,14}|[aZé€𝄞]{0,70}", 1..9), cut in 0..90usize) {
            let array = StringViewArray::from_iter_values(&texts);
            let (mut built, mut expected) = (String::new(), String::new());
            for (row, text) in texts.iter().enumerate() {
                let (padded, cut) = (Padded::at(&Padded::values(&array), row), text.floor_char_boundary(cut));
                padded.slice(cut..text.len()).append_to(&mut built);
                expected.push_str(&text[cut..]);
            }
            prop_assert_eq!(built, expected);
        }
    }
}
