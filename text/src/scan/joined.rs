#![expect(unsafe_code, reason = "Arrow would check each view's UTF-8 a second time")]

use std::ops::Range;

use arrow::array::{AsArray, make_view};
use arrow::buffer::{Buffer, NullBuffer};
use arrow::datatypes::StringViewType;
use fearless_simd::dispatch;
use firesteel_core::Column;
use firesteel_core::rows::{Halves, Lane};
use firesteel_core::simd::{BLOCK_BYTES, level};
use firesteel_core::views::{INLINE_BYTES, view_array, window_view};

use super::Extent;

/// The strings of a column as spans of one text, which has other bytes between them. A search of
/// all that text at once leaves little to do for each row.
pub struct Joined {
    bytes: Buffer,
    /// Where each row's string starts and ends.
    spans: Vec<[u32; 2]>,
}

impl Joined {
    /// Joins a flat or constant column, unless it is huge. Scattered strings are copied.
    pub fn of(column: &Column) -> Option<Self> {
        if column.rows() > Extent::MOST_BYTES / size_of::<u128>() {
            return None;
        }
        let strings = column.values().as_string_view();
        if let Column::Constant { rows, .. } = column {
            let text = Some(strings.value(0)).filter(|text| text.len() <= Extent::MOST_BYTES)?;
            let bytes = [text.as_bytes(), &[0; BLOCK_BYTES]].concat().into();
            return Some(Self { bytes, spans: vec![[0, text.len() as u32]; *rows] });
        }
        if let Some(extent) = Extent::of(column) {
            return Some(Self::over(&extent));
        }
        (strings.total_buffer_bytes_used() <= Extent::MOST_BYTES).then_some(())?;
        Some(Self::over(&Extent::of(&Column::flat(strings.gc()))?))
    }

    /// Joins the strings of an extent. The text of short ones is in the views, which come first.
    pub fn over(extent: &Extent<'_>) -> Self {
        let views = extent.strings.views().inner();
        assert!(views.len() <= 2 * Extent::MOST_BYTES, "spans have 32 bits");
        let (bytes, stride) = match (extent.has_short(), extent.long.is_empty()) {
            (false, _) => (extent.long.clone(), 0),
            (true, true) => (views.clone(), 16),
            (true, false) => ([views.as_slice(), &extent.long].concat().into(), 16),
        };
        let shift = ((bytes.len() - extent.long.len()) as u32).wrapping_sub(extent.offset);
        let views = Halves::of(extent.strings);
        let mut spans = vec![[0; 2]; views.len()];
        dispatch!(level(), _ => locate(views, stride, shift, &mut spans));
        Self { bytes, spans }
    }

    /// The whole text.
    #[inline(always)]
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Where each row's string starts and ends.
    #[inline(always)]
    pub fn spans(&self) -> &[[u32; 2]] {
        &self.spans
    }

    /// The number of bytes that the strings have together.
    pub fn total(&self) -> usize {
        self.spans.iter().map(|[start, end]| (end - start) as usize).sum()
    }

    /// A column of the part that `choose` takes of each row's span, which shares the text.
    ///
    /// # Panics
    ///
    /// If a part would not slice the row's string.
    #[inline(always)]
    pub fn cut(
        &self,
        nulls: Option<NullBuffer>,
        mut choose: impl FnMut(Range<usize>) -> Range<usize>,
    ) -> Column {
        let (bytes, mut views) = (self.bytes(), vec![0; self.spans.len()]);
        for (view, &[first, last]) in views.iter_mut().zip(&self.spans) {
            let (first, last) = (first as usize, last as usize);
            let Range { start, end } = choose(first..last);
            assert!(first <= start && start <= end && end <= last);
            let is_edge =
                |at| (at == last) | bytes.get(at).is_some_and(|&byte: &u8| byte as i8 >= -0x40);
            assert!(is_edge(start) & is_edge(end));
            *view = match bytes[start..].first_chunk() {
                Some(window) => window_view(window, end - start, 0, start),
                None => make_view(&bytes[start..end], 0, start as u32),
            };
        }
        let buffers = vec![self.bytes.clone()];
        // SAFETY: each span covers a string, and each view is of whole characters within its span,
        // in the only buffer.
        Column::flat(unsafe { view_array::<StringViewType>(views.into(), buffers, nulls) })
    }
}

/// Views are `stride` apart in the text, and the offsets of long strings move by `shift`.
#[inline(always)]
fn locate(views: &[Halves], stride: u32, shift: u32, spans: &mut [[u32; 2]]) {
    for (row, (span, &[head, tail])) in spans.iter_mut().zip(views).enumerate() {
        let (short, long) =
            (row as u32 * stride + stride / 4, ((tail >> 32) as u32).wrapping_add(shift));
        let start = if head as u32 as usize <= INLINE_BYTES { short } else { long };
        *span = [start, start + head as u32];
    }
}

#[cfg(test)]
mod tests {
    use arrow::array::{Array, StringViewArray};
    use arrow::compute::concat;
    use firesteel_core::DataType;
    use firesteel_core::rows::Rows;
    use proptest::prelude::*;

    use super::*;
    use crate::scan::Marks;

    fn strings(column: Column) -> Vec<String> {
        column.values().to_data().validate_full().unwrap();
        column.values().as_string_view().iter().flatten().map(String::from).collect()
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(96))]

        #[test]
        fn whole_columns_give_what_each_row_does(
            texts in prop::collection::vec("[ab@-{]{0,14}|[ab]{13,30}|a{0,200}[abé]{0,9}", 1..7),
            (split, skipped) in (0..12usize, 0..2usize),
            wanted in "[ab]{1,4}|a{1,12}b",
        ) {
            let parts = texts.split_at(split.min(texts.len()));
            let [a, b] = [parts.0, parts.1].map(StringViewArray::from_iter_values);
            let texts = &texts[skipped..];
            let columns = [Column::Flat(concat(&[&a, &b]).unwrap().slice(skipped, texts.len()))];
            let each = |f: &dyn Fn(&str) -> String| texts.iter().map(|text| f(text)).collect::<Vec<_>>();
            firesteel_core::simd::at_each_level(|| {
                let joined = Joined::of(&columns[0]).unwrap();
                let marks = Marks::of(joined.bytes(), &wanted).unwrap();
                let cut = joined.cut(None, |span| marks.find(span.clone()).unwrap_or(span.end)..span.end);
                assert_eq!(strings(cut), each(&|text| text[text.find(&wanted).unwrap_or(text.len())..].into()));

                let Some(extent) = Extent::of(&columns[0]) else { return };
                let rows = Rows::new(&columns, texts.len(), &DataType::String);
                assert_eq!(extent.is_ascii(), texts.iter().all(|text| text.is_ascii()));
                assert_eq!(strings(extent.in_case(true, rows).unwrap()), each(&str::to_ascii_uppercase));
                assert_eq!(strings(extent.in_case(false, rows).unwrap()), each(&str::to_ascii_lowercase));
            });
        }
    }
}
