#![expect(unsafe_code, reason = "Arrow would check each view's UTF-8 a second time")]

use std::hint::select_unpredictable;
use std::ops::{Deref, Range};
use std::sync::Arc;

use arrow::array::{MAX_INLINE_VIEW_LEN, StringViewArray, make_view};
use arrow::buffer::{Buffer, NullBuffer};
use simdutf8::compat::Utf8Error;

/// A shared buffer that is known to hold UTF-8.
#[derive(Clone, Debug)]
pub struct Text(Buffer);

impl Text {
    /// Checks `bytes`.
    pub fn new(bytes: Buffer) -> Result<Self, Utf8Error> {
        if simdutf8::basic::from_utf8(&bytes).is_err() {
            // The slower check is the one that says where.
            simdutf8::compat::from_utf8(&bytes)?;
        }
        Ok(Self(bytes))
    }

    /// Gives the buffer back, so that it can be reused if no column shares it any longer.
    pub fn into_buffer(self) -> Buffer {
        self.0
    }

    /// A column with a row for each of `ranges`, which shares this buffer.
    ///
    /// # Panics
    ///
    /// If a range would not slice a `str`, or the text is longer than 4 GiB.
    #[inline]
    pub fn cut(
        &self,
        ranges: impl Iterator<Item = Range<usize>>,
        nulls: Option<NullBuffer>,
    ) -> StringViewArray {
        let text: &str = self;
        assert!(u32::try_from(text.len()).is_ok(), "views have 32-bit offsets");
        let views: Vec<u128> = ranges.map(|range| view(text, range)).collect();
        assert!(nulls.as_ref().is_none_or(|nulls| nulls.len() == views.len()));
        // SAFETY: `view` slices `text`, so each view is UTF-8 inside the only buffer, and it lays
        // the view out as Arrow does. There are as many validity bits as views.
        unsafe { StringViewArray::new_unchecked(views.into(), Arc::new([self.0.clone()]), nulls) }
    }
}

impl From<String> for Text {
    fn from(text: String) -> Self {
        Self(text.into_bytes().into())
    }
}

impl Deref for Text {
    type Target = str;

    #[inline]
    fn deref(&self) -> &str {
        // SAFETY: both constructors ensure UTF-8, and a `Buffer` never changes.
        unsafe { std::str::from_utf8_unchecked(&self.0) }
    }
}

/// For each length, the bits of a view that hold the string's own bytes.
const KEPT_BITS: [u128; 14] = {
    let mut kept = [0xffff_ffff << 32; 14];
    let mut length = 0;
    while length <= MAX_INLINE_VIEW_LEN as usize {
        kept[length] = ((1 << (8 * length)) - 1) << 32;
        length += 1;
    }
    kept
};

/// The view of `text[range]` in buffer 0.
#[inline(always)]
fn view(text: &str, range: Range<usize>) -> u128 {
    let start = range.start;
    let piece = &text[range];
    let Some(window) = text.as_bytes()[start..].first_chunk::<16>() else {
        return make_view(piece.as_bytes(), 0, start as u32);
    };
    window_view(window, piece.len(), 0, start)
}

/// The view of `length` bytes that begin with `window`, at `offset` in a buffer. Lengths vary at
/// random, so nothing branches on them.
#[inline(always)]
pub(crate) fn window_view(window: &[u8; 16], length: usize, buffer: u32, offset: usize) -> u128 {
    let place = (offset as u64) << 32 | u64::from(buffer);
    let place = select_unpredictable(length > MAX_INLINE_VIEW_LEN as usize, place, 0);
    let bytes = (u128::from_le_bytes(*window) << 32) & KEPT_BITS[length.min(KEPT_BITS.len() - 1)];
    u128::from(length as u32) | bytes | u128::from(place) << 64
}

#[cfg(test)]
mod tests {
    use arrow::array::Array;
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: prop::test_runner::RngSeed::Fixed(1),
            cases: 64,
            ..ProptestConfig::default()
        })]

        #[test]
        fn cuts_are_valid_and_equal_to_slices(pieces in prop::collection::vec("[a-cé✓]{0,15}", 0..9)) {
            let ranges = pieces.iter().scan(0, |end, piece| {
                *end += piece.len();
                Some(*end - piece.len()..*end)
            });
            let column = Text::from(pieces.concat()).cut(ranges, None);
            prop_assert!(column.to_data().validate_full().is_ok());
            prop_assert_eq!(column.iter().flatten().collect::<Vec<_>>(), pieces);
        }
    }

    #[test]
    fn bad_bytes_are_located() {
        let error = Text::new(b"ok\xff".as_slice().into()).unwrap_err();
        assert_eq!(error.valid_up_to(), 2);
    }
}
