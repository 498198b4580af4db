use std::sync::Arc;

use arrow::array::ArrayRef;
use firesteel_core::{Batch, Column, Result};
use firesteel_functions::Settings;
use parquet::basic::Encoding;
use parquet::file::metadata::ColumnChunkMetaData;

use super::flat::{FlatDecoder, ListDecoder, StructDecoder};
use super::footer::Footer;
use super::general::GeneralDecoder;
use super::int96;
use super::pages::Pages;
use super::schema::Adjustment;
use crate::OpenFile;
use crate::columnar::Pool;
use crate::convert::map_leaf_arrays;

/// A row group of an open file.
pub(super) struct RowGroup<'a> {
    pub file: &'a Arc<OpenFile>,
    pub footer: &'a Footer,
    pub index: usize,
    pub pool: &'a Pool,
    /// How many rows may be decoded at once, given their size.
    pub most_rows: usize,
}

impl RowGroup<'_> {
    pub(super) fn rows(&self) -> usize {
        self.footer.rows(self.index)
    }

    pub(super) fn chunk(&self, leaf: usize) -> &ColumnChunkMetaData {
        self.footer.metadata.row_group(self.index).column(leaf)
    }

    /// Whether the footer says that all values of a flat column are in its dictionary.
    pub(super) fn has_only_codes(&self, column: usize) -> bool {
        let leaf = self.footer.columns.flat_leaf(column);
        leaf.and_then(|leaf| self.chunk(leaf).page_encoding_stats_mask()).is_some_and(|used| {
            used.is_only(Encoding::RLE_DICTIONARY) || used.is_only(Encoding::PLAIN_DICTIONARY)
        })
    }

    pub(super) fn pages(&self, leaf: usize) -> Result<Pages> {
        Pages::new(self.file, self.chunk(leaf), self.rows(), self.pool)
    }

    /// The best decoder for a column, of which nothing before row `first` will be read.
    /// One that `is_tested` by a filter may give numbers as a dictionary. Of a struct, only the
    /// `members` on these paths are needed, if there are any.
    pub(super) fn decoder(
        &self,
        column: usize,
        first: usize,
        is_tested: bool,
        members: &[&[usize]],
    ) -> Result<Box<dyn Decoder>> {
        Ok(if let Some(flat) = FlatDecoder::new(self, column, is_tested)? {
            Box::new(flat)
        } else if let Some(structs) = StructDecoder::new(self, column, members)? {
            Box::new(structs)
        } else if first <= ListDecoder::MAX_SKIPPED_ROWS
            && let Some(lists) = ListDecoder::new(self, column)?
        {
            Box::new(lists)
        } else {
            Box::new(GeneralDecoder::new(self, column, first)?)
        })
    }

    /// Finishes what the decoder of a column gave, where its dates or timestamps need that.
    pub(super) fn adjust(
        &self,
        column: usize,
        decoded: Column,
        settings: &Settings,
    ) -> Result<Column> {
        let columns = &self.footer.columns;
        let mut adjustments = columns.adjustments[columns.leaves[column].clone()].iter();
        if adjustments.clone().all(Option::is_none) {
            return Ok(decoded);
        }
        let mut adjust = |values| match adjustments.next().copied().flatten() {
            Some(Adjustment::Int96(unit)) => int96::timestamps(&values, unit),
            Some(Adjustment::Rebase) => columns.calendar.rebase(values, settings),
            None => Ok(values),
        };
        map_leaf_arrays(decoded.flatten()?, &mut adjust).map(Column::Flat)
    }
}

/// Decodes one column of one row group, from front to back.
pub(super) trait Decoder {
    /// Moves on to `row`, and says how many rows from there can be taken at once: at least one.
    fn seek(&mut self, row: usize) -> Result<usize>;

    /// Decodes the next `rows` rows, or only those at the rising positions `picks` among them.
    fn take(&mut self, rows: usize, picks: Option<&[u32]>) -> Result<Column>;

    /// The values that the codes of a flat column stand for, once it has met a page of codes.
    fn dictionary(&self) -> Option<ArrayRef> {
        None
    }
}

impl dyn Decoder {
    /// Decodes `rows` rows from `start` on, or only `picks` of them, of which there are some.
    pub(super) fn read(
        &mut self,
        start: usize,
        rows: usize,
        picks: Option<&[u32]>,
    ) -> Result<Column> {
        if self.seek(start)? >= rows {
            return self.take(rows, picks);
        }
        let (mut pieces, mut done) = (Vec::new(), 0);
        while done < rows {
            let count = self.seek(start + done)?.min(rows - done);
            let picks: Option<Vec<_>> = picks.map(|picks| {
                let before = |row: usize| picks.partition_point(|&pick| (pick as usize) < row);
                picks[before(done)..before(done + count)]
                    .iter()
                    .map(|at| at - done as u32)
                    .collect()
            });
            let piece = self.take(count, picks.as_deref())?;
            let piece_rows = piece.rows();
            pieces.push(Batch::new(vec![piece], piece_rows));
            done += count;
        }
        Ok(firesteel_exec::concat(&pieces)?.into_columns().remove(0))
    }
}
