//! Builds strings from spans of whole columns. The callers go row by row where these give no column.

use std::ops::Range;

use arrow::buffer::{BooleanBuffer, NullBuffer};
use fearless_simd::dispatch;
use firesteel_core::Column;
use firesteel_core::rows::{Rows, nulls_of};
use firesteel_core::simd::{BLOCK_BYTES, level};
use firesteel_core::views::Text;
use firesteel_text::scan::{Extent, Joined, Marks};

use crate::blend::{Part, blend};

/// Each row's strings, one after another.
pub(super) fn concat(rows: Rows<'_>) -> Option<Column> {
    let parts: Vec<_> = rows.columns.iter().map(Joined::of).collect::<Option<_>>()?;
    let total = parts.iter().map(Joined::total).sum();
    let parts: Vec<_> = parts.iter().map(|part| (part.bytes(), part.spans())).collect();
    let mut built = Spliced::new(total, rows.count)?;
    dispatch!(level(), _ => built.concat(&parts));
    built.finish(rows.nulls())
}

/// Each string with a constant in the place of another.
pub(super) fn replace(rows: Rows<'_>) -> Option<Column> {
    let (old, new) = (rows.reader::<&str>(1).constant()?, rows.reader::<&str>(2).constant()?);
    let joined = Joined::of(&rows.columns[0])?;
    let marks = Marks::of(joined.bytes(), old)?;
    let splice = |spans: &[[u32; 2]], nulls| {
        let total: usize = spans.iter().map(|[start, end]| (end - start) as usize).sum();
        (total.checked_mul(new.len().div_ceil(old.len()))? <= Extent::MOST_BYTES).then_some(())?;
        let padded = [new.as_bytes(), &[0; BLOCK_BYTES]].concat();
        let mut built = Spliced::new(total + total / 4, spans.len())?;
        dispatch!(level(), _ => built.replace(joined.bytes(), spans, &marks, old.len(), (&padded, new.len())));
        built.finish(nulls)
    };
    if marks.count() * ROWS_PER_MARK > rows.count || rows.nulls() != nulls_of(&rows.columns[0]) {
        return splice(joined.spans(), rows.nulls());
    }
    // The many strings that do not change are not copied.
    let (spans, nulls) = (joined.spans(), rows.nulls());
    let is_valid = |row| nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row));
    let changes = BooleanBuffer::collect_bool(rows.count, |row| {
        marks.find(spans[row][0] as usize..spans[row][1] as usize).is_some() && is_valid(row)
    });
    let mut parts = vec![Part::new(!&changes, rows.columns[0].clone()).ok()?];
    let changed = Vec::from_iter(changes.set_indices().map(|row| spans[row]));
    if !changed.is_empty() {
        parts.push(Part::new(changes, splice(&changed, None)?).ok()?);
    }
    blend(&parts, rows.count, rows.returns).ok()
}

/// With at least this many rows for each place to replace, those that have none are kept as they are.
const ROWS_PER_MARK: usize = 4;

struct Spliced {
    /// At least a block longer than what has been written.
    text: Vec<u8>,
    /// Where each row ends.
    ends: Vec<u32>,
}

impl Spliced {
    fn new(bytes: usize, rows: usize) -> Option<Self> {
        (bytes <= Extent::MOST_BYTES)
            .then(|| Self { text: vec![0; bytes + BLOCK_BYTES], ends: vec![0; rows] })
    }

    #[inline(always)]
    fn concat(&mut self, parts: &[(&[u8], &[[u32; 2]])]) {
        let (text, mut at) = (&mut self.text[..], 0);
        for (row, row_end) in self.ends.iter_mut().enumerate() {
            for (bytes, spans) in parts {
                let [start, end] = spans[row];
                at = copy(bytes, start as usize..end as usize, text, at);
            }
            *row_end = at as u32;
        }
    }

    #[inline(always)]
    fn replace(
        &mut self,
        bytes: &[u8],
        spans: &[[u32; 2]],
        marks: &Marks,
        old_width: usize,
        (new, new_width): (&[u8], usize),
    ) {
        let (text, mut at) = (&mut self.text, 0);
        for (row_end, &[start, end]) in self.ends.iter_mut().zip(spans) {
            let (mut start, end) = (start as usize, end as usize);
            loop {
                let needed = at + (end - start) + new_width + BLOCK_BYTES;
                if text.len() < needed {
                    text.resize(2 * needed, 0);
                }
                let found = marks.find(start..end);
                at = copy(bytes, start..found.unwrap_or(end), text, at);
                let Some(found) = found else { break };
                (at, start) = (copy(new, 0..new_width, text, at), found + old_width);
            }
            *row_end = at as u32;
        }
    }

    fn finish(mut self, nulls: Option<NullBuffer>) -> Option<Column> {
        self.text.truncate(self.ends.last().map_or(0, |end| *end as usize));
        let mut start = 0;
        let ranges = self
            .ends
            .iter()
            .map(move |&end| std::mem::replace(&mut start, end as usize)..end as usize);
        Some(Column::flat(Text::new(self.text.into()).ok()?.cut(ranges, nulls)))
    }
}

/// Copies a span to `at`, and gives where it ends there. A copy of a whole block needs no call.
#[inline(always)]
fn copy(from: &[u8], Range { start, end }: Range<usize>, to: &mut [u8], at: usize) -> usize {
    let length = end - start;
    match from.get(start..start + BLOCK_BYTES) {
        Some(block) if length <= BLOCK_BYTES => to[at..at + BLOCK_BYTES].copy_from_slice(block),
        _ => copy_exactly(&from[start..end], &mut to[at..]),
    }
    at + length
}

#[inline(never)]
fn copy_exactly(from: &[u8], to: &mut [u8]) {
    to[..from.len()].copy_from_slice(from);
}
