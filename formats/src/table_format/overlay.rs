//! What a table's log says of a data file, beyond what the file says of itself.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::BooleanBufferBuilder;
use arrow::buffer::BooleanBuffer;
use firesteel_core::Value;
use roaring::RoaringTreemap;
use serde::{Deserialize, Serialize};

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Overlay {
    /// The file's position in its manifest.
    pub number: usize,
    /// How many of its rows count, if that is known.
    pub rows: Option<u64>,
    pub selection: Option<RowSelection>,
    /// Values that stand in for some columns, by their positions in the table.
    pub constants: Vec<(usize, Value)>,
}

/// Which rows of a file count, by their positions in it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum RowSelection {
    /// All but these: a deletion vector.
    Except(Arc<RoaringTreemap>),
    /// Just these.
    Only(Arc<RoaringTreemap>),
}

impl RowSelection {
    /// How many count in a file of so many `rows`.
    pub(crate) fn count(&self, rows: u64) -> u64 {
        match self {
            Self::Except(deleted) => rows.saturating_sub(deleted.len()),
            Self::Only(kept) => kept.len(),
        }
    }

    /// For each of `rows` whether it counts, unless all do.
    pub(crate) fn mask(&self, rows: Range<u64>) -> Option<BooleanBuffer> {
        let (Self::Except(listed) | Self::Only(listed)) = self;
        let keeps_listed = matches!(self, Self::Only(_));
        let mut listed = listed.iter();
        listed.advance_to(rows.start);
        let mut listed = listed.take_while(|row| *row < rows.end).peekable();
        if !keeps_listed && listed.peek().is_none() {
            return None;
        }
        let count = (rows.end - rows.start) as usize;
        let mut mask = BooleanBufferBuilder::new(count);
        mask.append_n(count, !keeps_listed);
        listed.for_each(|row| mask.set_bit((row - rows.start) as usize, keeps_listed));
        Some(mask.finish())
    }
}
