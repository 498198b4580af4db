#![expect(unsafe_code, reason = "Arrow would check each view's UTF-8 a second time")]

use std::ops::{Deref, Range};

use arrow::array::{StringViewArray, make_view};
use arrow::buffer::{Buffer, NullBuffer};
use arrow::datatypes::StringViewType;
use fearless_simd::dispatch;
use simdutf8::compat::Utf8Error;

use super::spans::{Span, append_views};
use crate::simd::level;
use crate::views::{view_array, window_view};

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
        self.column(ranges.map(|range| view(text, range)).collect(), nulls)
    }

    /// As [`cut`](Self::cut), several at a time. That is quickest if the spans are in order.
    pub fn cut_spans(&self, spans: &[Span], nulls: Option<NullBuffer>) -> StringViewArray {
        let (text, mut views): (&str, _) = (self, Vec::with_capacity(spans.len()));
        dispatch!(level(), simd => append_views(simd, text, spans, &mut views));
        let rest = spans[views.len()..].iter();
        views.extend(rest.map(|&[start, end]| view(text, start as usize..end as usize)));
        self.column(views, nulls)
    }

    /// `views` must come from [`view`] or [`append_views`], for this text.
    fn column(&self, views: Vec<u128>, nulls: Option<NullBuffer>) -> StringViewArray {
        assert!(u32::try_from(self.len()).is_ok(), "views have 32-bit offsets");
        // SAFETY: both makers of views check their ranges as slicing does, so each view is UTF-8
        // inside the only buffer, and they lay it out as Arrow does.
        unsafe { view_array::<StringViewType>(views.into(), vec![self.0.clone()], nulls) }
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

/// The view of `text[range]` in buffer 0.
#[inline(always)]
fn view(text: &str, Range { start, end }: Range<usize>) -> u128 {
    let starts_char = |byte: u8| byte as i8 >= -0x40;
    let bytes = text.as_bytes();
    if let Some(window) = bytes.get(start..start.wrapping_add(12)).and_then(<[u8]>::as_array)
        && start <= end
        && starts_char(window[0])
        && bytes.get(end).is_some_and(|&after| starts_char(after))
    {
        return window_view(window, end - start, 0, start);
    }
    checked_view(text, start..end)
}

#[cold]
fn checked_view(text: &str, range: Range<usize>) -> u128 {
    make_view(text[range.clone()].as_bytes(), 0, range.start as u32)
}

#[cfg(test)]
mod tests {
    use arrow::array::Array;
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(64))]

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

        #[test]
        fn spans_are_cut_or_refused_as_slices_are(
            text in "[a-c]{40,90}|[a-cé✓]{20,60}",
            spans in prop::collection::vec((0..40u32, 0..20u32), 0..14),
            odd in any::<[u8; 3]>(),
        ) {
            let slice = |&[start, end]: &Span| text.get(start as usize..end as usize);
            let spans = spans.into_iter().map(|(start, length)| [start, start + length]);
            let mut spans: Vec<Span> = spans.filter(|span| slice(span).is_some()).collect();
            spans.insert(usize::from(odd[0]) % (spans.len() + 1), [odd[1] % 24, odd[2] % 96].map(u32::from));
            let expected: Option<Vec<_>> = spans.iter().map(slice).collect();

            crate::simd::at_each_level(|| {
                let cut = || Text::from(text.clone()).cut_spans(&spans, None);
                let column = std::panic::catch_unwind(cut).ok();
                assert!(column.iter().all(|column| column.to_data().validate_full().is_ok()));
                assert_eq!(column, expected.clone().map(StringViewArray::from));
            });
        }
    }

    #[test]
    fn bad_bytes_are_located() {
        let error = Text::new(b"ok\xff".as_slice().into()).unwrap_err();
        assert_eq!(error.valid_up_to(), 2);
    }
}
