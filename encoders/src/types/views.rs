//! Strings to and from views, with no allocation, call or unpredictable branch for a short one.
#![expect(unsafe_code)]

use std::hint::select_unpredictable;
use std::mem::take;

use arrow::array::{ArrayRef, ByteView, StringViewArray};
use arrow::buffer::NullBuffer;
use arrow::datatypes::StringViewType;
use firesteel_core::Result;
use firesteel_core::views::{INLINE_BYTES, ViewBuilder};

use crate::{Builder, Layout};

/// Gathers strings.
#[derive(Default)]
pub struct TextBuilder(ViewBuilder<'static, StringViewType>);

impl TextBuilder {
    /// Adds a string.
    #[inline(always)]
    pub fn push(&mut self, text: &str) {
        self.0.push(text);
    }
}

impl Builder for TextBuilder {
    fn new(_: &Layout) -> Self {
        Self::default()
    }

    fn reserve(&mut self, rows: usize) {
        self.0.reserve(rows);
    }

    #[inline]
    fn push_blank(&mut self) {
        self.0.push_empty();
    }

    fn finish(&mut self, nulls: Option<NullBuffer>) -> Result<ArrayRef> {
        take(&mut self.0).finish(nulls)
    }
}

/// The longest string that is copied with no call.
const COPIED_BYTES: usize = 4 * INLINE_BYTES;

/// Overwrites `text` with the string at `row`, in pieces of a fixed length. A short string is one
/// piece with its padding, and the pieces of a longer one overlap so as to end with it.
///
/// `text` is never passed to a call by reference, so that the compiler can keep the struct around
/// it in registers.
#[inline(always)]
pub(super) fn copy_text(array: &StringViewArray, row: usize, text: &mut String) {
    let view = &array.views()[row];
    let ByteView { length, buffer_index, offset, .. } = ByteView::from(*view);
    let length = length as usize;
    if length > COPIED_BYTES || text.capacity() < COPIED_BYTES || cfg!(target_endian = "big") {
        *text = overwritten(take(text), array, row);
        return;
    }
    let inline = std::ptr::from_ref(view).cast::<u8>().wrapping_add(size_of::<u32>());
    let is_short = length <= INLINE_BYTES;
    // SAFETY: `text` has room for `COPIED_BYTES`. Each piece lies within the view's own bytes if the
    // string is short, and else within the string. Together they cover it, and it is UTF-8.
    unsafe {
        let bytes = text.as_mut_vec();
        let to = bytes.as_mut_ptr();
        if array.data_buffers().is_empty() {
            to.copy_from_nonoverlapping(inline, INLINE_BYTES);
        } else {
            let buffer =
                &array.data_buffers()[select_unpredictable(is_short, 0, buffer_index) as usize];
            let from = select_unpredictable(
                is_short,
                inline,
                buffer.as_ptr().wrapping_add(offset as usize),
            );
            let last = length.saturating_sub(INLINE_BYTES);
            for at in [0, last.min(INLINE_BYTES), last.min(2 * INLINE_BYTES), last] {
                to.add(at).copy_from_nonoverlapping(from.add(at), INLINE_BYTES);
            }
        }
        bytes.set_len(length);
    }
}

#[inline(never)]
fn overwritten(mut text: String, array: &StringViewArray, row: usize) -> String {
    text.clear();
    text.reserve(COPIED_BYTES);
    text.push_str(array.value(row));
    text
}

#[cfg(test)]
mod tests {
    use arrow::array::AsArray;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 32, ..Default::default() })]

        #[test]
        fn makes_valid_views(texts in prop::collection::vec("[a-z]{0,14}|[a-z]{0,60}|.{0,5}|x{0,2000}", 0..40)) {
            let mut builder = TextBuilder::default();
            texts.iter().for_each(|text| builder.push(text));
            let array = builder.finish(None).unwrap();
            array.to_data().validate_full().unwrap();
            prop_assert_eq!(array.as_string_view(), &StringViewArray::from_iter_values(&texts));
            let mut copy = String::new();
            for (row, text) in texts.iter().enumerate() {
                copy_text(array.as_string_view(), row, &mut copy);
                prop_assert_eq!(&copy, text);
            }
        }
    }
}
