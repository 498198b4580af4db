//! Builds strings and bytes as views, without a copy where they are parts of an argument.
#![expect(unsafe_code)]

use std::marker::PhantomData;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray};
use arrow::buffer::{Buffer, NullBuffer};
use arrow::datatypes::{ByteViewType, StringViewType};

use crate::views::{INLINE_BYTES, Padded, inline_view, long_view, view_array, window_view};
use crate::{Column, Error, ErrorKind, Result};

/// Arrow's lengths and offsets are signed 32-bit numbers.
pub(crate) const MAX_BYTES: usize = i32::MAX as usize;

/// Builds a flat column of strings or bytes.
pub struct ViewBuilder<'a, T> {
    views: Vec<u128>,
    buffers: Vec<Buffer>,
    /// The bytes that had to be copied, and the place kept for them in `buffers`.
    copied: Vec<u8>,
    copied_index: Option<u32>,
    /// The arguments' buffers by address, each with its place in `buffers` once a view needs it.
    sources: Vec<(&'a Buffer, Option<u32>)>,
    /// The source that held the last shared value, and its place in `buffers`.
    current: (&'a [u8], u32),
    is_too_long: bool,
    view_type: PhantomData<T>,
}

impl<'a, T: ByteViewType> ViewBuilder<'a, T> {
    /// Starts a column that may share the buffers of the strings and bytes among `sources`.
    pub fn new(capacity: usize, sources: &'a [Column]) -> Self {
        let mut sources: Vec<_> =
            sources.iter().flat_map(data_buffers).map(|b| (b, None)).collect();
        sources.sort_unstable_by_key(|(buffer, _)| buffer.as_ptr());
        Self {
            views: Vec::with_capacity(capacity),
            buffers: Vec::new(),
            copied: Vec::new(),
            copied_index: None,
            sources,
            current: (&[], 0),
            is_too_long: false,
            view_type: PhantomData,
        }
    }

    /// The number of values so far.
    pub fn count(&self) -> usize {
        self.views.len()
    }

    /// Makes room for so many more values.
    pub fn reserve(&mut self, count: usize) {
        self.views.reserve(count);
    }

    /// Adds an empty value.
    #[inline]
    pub fn push_empty(&mut self) {
        self.views.push(0);
    }

    /// Adds a copy of `value`.
    #[inline]
    pub fn push(&mut self, value: &T::Native) {
        let bytes: &[u8] = value.as_ref();
        let view = if bytes.len() <= INLINE_BYTES { inline_view(bytes) } else { self.copy(bytes) };
        self.views.push(view);
    }

    /// Adds `value`, and copies it only if it lies in none of the sources.
    #[inline(always)]
    pub fn push_shared(&mut self, value: &T::Native) {
        let bytes: &[u8] = value.as_ref();
        let (source, index) = self.current;
        let view = if let Some(offset) = offset_in(source, bytes)
            && let Some(window) = source[offset..].first_chunk()
        {
            window_view(window, bytes.len(), index, offset)
        } else if bytes.len() <= INLINE_BYTES {
            inline_view(bytes)
        } else if let Some(offset) = self.seek(bytes) {
            long_view(bytes, self.current.1, offset)
        } else {
            self.copy(bytes)
        };
        self.views.push(view);
    }

    /// The flat array.
    pub fn finish(mut self, nulls: Option<NullBuffer>) -> Result<ArrayRef> {
        if self.is_too_long {
            return Err(too_long());
        }
        self.seal();
        // SAFETY: each view is empty, or was made from a whole `T::Native` and holds it inline or
        // points at those same bytes in one of `buffers`.
        Ok(Arc::new(unsafe { view_array::<T>(self.views.into(), self.buffers, nulls) }))
    }

    /// Makes the source that holds `bytes` the current one, and gives their offset in it.
    fn seek(&mut self, bytes: &[u8]) -> Option<usize> {
        let after = self.sources.partition_point(|(buffer, _)| buffer.as_ptr() <= bytes.as_ptr());
        let (buffer, index) = self.sources[..after].last_mut()?;
        let offset = offset_in(buffer, bytes)?;
        let index = *index.get_or_insert_with(|| add(&mut self.buffers, buffer.clone()));
        self.current = (buffer.as_slice(), index);
        Some(offset)
    }

    #[inline]
    fn copy(&mut self, bytes: &[u8]) -> u128 {
        if bytes.len() > MAX_BYTES {
            self.is_too_long = true;
            return 0;
        }
        if self.copied.len() + bytes.len() > MAX_BYTES {
            self.seal();
        }
        let index =
            self.copied_index.get_or_insert_with(|| add(&mut self.buffers, Buffer::default()));
        let view = long_view(bytes, *index, self.copied.len());
        self.copied.extend_from_slice(bytes);
        view
    }

    fn seal(&mut self) {
        if let Some(index) = self.copied_index.take() {
            self.buffers[index as usize] = Buffer::from_vec(std::mem::take(&mut self.copied));
        }
    }
}

impl<T: ByteViewType> Default for ViewBuilder<'_, T> {
    fn default() -> Self {
        Self::new(0, &[])
    }
}

impl ViewBuilder<'_, StringViewType> {
    /// Like [`push_shared`](Self::push_shared), with no branch on whether `text` is short.
    #[inline(always)]
    pub fn push_padded(&mut self, text: Padded<'_>) {
        let (source, index) = self.current;
        let offset = text.as_ptr().addr().wrapping_sub(source.as_ptr().addr());
        let after = source.len().min(MAX_BYTES).saturating_sub(offset);
        match text.with_padding().first_chunk() {
            Some(window) if text.len() <= after.max(INLINE_BYTES) => {
                self.views.push(window_view(window, text.len(), index, offset));
            }
            _ => self.push_elsewhere(&text),
        }
    }

    #[inline(never)]
    fn push_elsewhere(&mut self, text: &str) {
        self.push_shared(text);
    }
}

pub(crate) fn too_long() -> Error {
    Error::new(ErrorKind::Limit, "a string or binary value is over 2 GB")
}

fn data_buffers(column: &Column) -> &[Buffer] {
    let values = column.values();
    let strings = values.as_string_view_opt().map(|array| array.data_buffers());
    let bytes = values.as_binary_view_opt().map(|array| array.data_buffers());
    strings.or(bytes).map_or(&[], |buffers| buffers)
}

fn add(buffers: &mut Vec<Buffer>, buffer: Buffer) -> u32 {
    buffers.push(buffer);
    buffers.len() as u32 - 1
}

/// Where `part` starts, if its memory lies within that of `whole` and a view can reach it.
#[inline]
fn offset_in(whole: &[u8], part: &[u8]) -> Option<usize> {
    let offset = part.as_ptr().addr().checked_sub(whole.as_ptr().addr())?;
    (offset + part.len() <= whole.len().min(MAX_BYTES)).then_some(offset)
}

#[cfg(test)]
mod tests {
    use arrow::array::StringViewArray;
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(64))]

        #[test]
        fn builds_what_arrow_builds(cuts in prop::collection::vec(("[a-zé€]{0,20}", 0..8usize), 0..20)) {
            let source = [Column::flat(StringViewArray::from_iter_values(cuts.iter().map(|cut| &cut.0)))];
            let mut builder = ViewBuilder::<StringViewType>::new(0, &source);
            let mut expected = Vec::new();
            for (row, (foreign, start)) in cuts.iter().enumerate() {
                let shared = source[0].values().as_string_view().value(row);
                let shared = &shared[shared.ceil_char_boundary(*start)..];
                builder.push_shared(shared);
                builder.push_shared(foreign);
                builder.push(shared);
                builder.push_padded(shared.into());
                builder.push_padded(foreign.as_str().into());
                expected.extend([shared, foreign, shared, shared, foreign]);
            }
            let built = builder.finish(None).unwrap();
            built.to_data().validate_full().unwrap();
            prop_assert_eq!(built.as_string_view(), &StringViewArray::from(expected));
        }
    }
}
