//! Searches a column for any of several pieces at once, by Teddy or Aho-Corasick.

use std::ops::Range;

use aho_corasick::{AhoCorasick, Input, MatchKind};
use arrow::buffer::BooleanBuffer;
use firesteel_core::{Error, Result};

use super::Joined;

/// How far a search runs on past its row, since starting one costs more than a short string.
const LOOKAHEAD_BYTES: usize = 4 << 10;

/// Pieces of text, of which a string must hold any one.
pub struct Pieces(AhoCorasick);

/// A range of the text that has been searched, and its first match.
#[derive(Default)]
struct Searched {
    range: Range<usize>,
    first: Option<Range<usize>>,
}

impl Pieces {
    /// Prepares to look for `pieces`.
    pub fn new(pieces: &[&str]) -> Result<Self> {
        let built = AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(pieces);
        built.map(Self).map_err(Error::data)
    }

    /// Whether `text` holds any.
    pub fn are_in(&self, text: &[u8]) -> bool {
        self.0.is_match(text)
    }

    /// The rows that hold any.
    pub fn rows_with_any(&self, joined: &Joined) -> BooleanBuffer {
        // Short strings and long ones lie apart, and each kind is mostly in order.
        let mut latest = [Searched::default(), Searched::default()];
        let (text, spans) = (joined.bytes(), joined.spans());
        BooleanBuffer::collect_bool(spans.len(), |row| {
            let [start, end] = spans[row].map(|at| at as usize);
            let searched =
                &mut latest[usize::from(end - start > firesteel_core::views::INLINE_BYTES)];
            let is_past_first = searched.first.as_ref().is_some_and(|first| first.start < start);
            if start < searched.range.start || searched.range.end < end || is_past_first {
                let is_in_order =
                    (searched.range.start..=searched.range.end + LOOKAHEAD_BYTES).contains(&start);
                let range =
                    start..if is_in_order { text.len().min(end + LOOKAHEAD_BYTES) } else { end };
                let first = self.0.find(Input::new(text).range(range.clone())).map(|it| it.range());
                *searched = Searched { range, first };
            }
            // A match that runs into the next row may hide a shorter one.
            searched.first.as_ref().is_some_and(|first| {
                first.end <= end || (first.start < end && self.are_in(&text[start..end]))
            })
        })
    }
}

#[cfg(test)]
mod tests {
    use arrow::array::{StringViewArray, UInt32Array};
    use firesteel_core::Column;
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn finds_what_a_search_of_each_row_does(
            texts in prop::collection::vec("[abc]{0,20}", 8),
            rows in prop::collection::vec(0..8u32, 1..20),
            pieces in prop::collection::vec("[abc]{3,6}", 1..4),
        ) {
            let column = Column::flat(StringViewArray::from_iter_values(&texts));
            let column = column.take(&UInt32Array::from(rows.clone())).unwrap();
            let pieces = Vec::from_iter(pieces.iter().map(String::as_str));
            let found = Pieces::new(&pieces).unwrap().rows_with_any(&Joined::of(&column).unwrap());
            let has_any = |row: &u32| pieces.iter().any(|piece| texts[*row as usize].contains(piece));
            prop_assert_eq!(Vec::from_iter(&found), Vec::from_iter(rows.iter().map(has_any)));
        }
    }
}
