//! Decodes lists of flat elements: Dremel's record assembly, for one level of repetition.

use arrow::array::{ArrayRef, BooleanBufferBuilder};
use arrow::buffer::{BooleanBuffer, OffsetBuffer};
use arrow::compute::concat;
use arrow::datatypes::DataType as Arrow;
use fearless_simd::dispatch;
use firesteel_core::rows::bits;
use firesteel_core::simd::level;
use firesteel_core::{BATCH_ROWS, Column, Result, list_array};
use firesteel_text::scan::Positions;
use parquet::column::page::{Page, PageReader};

use super::{FlatDecoder, Runs};
use crate::columnar::corrupt;
use crate::parquet::column::{Decoder, RowGroup};
use crate::parquet::from_parquet;
use crate::parquet::payload::{Payload, level_bits};

pub(in crate::parquet) struct ListDecoder {
    /// Its rows are the elements of the current page.
    elements: FlatDecoder,
    /// The definition level of an empty list. A null one has less, and an element more.
    empty_level: u32,
    /// The first of the rows that start in the page, and the row to take next.
    first: usize,
    next: usize,
    /// Where each of those rows starts among the page's elements, and where the page ends. The
    /// elements before the first belong to the last row of an earlier page.
    starts: Vec<i32>,
    /// Which of those rows are not null.
    validity: BooleanBuffer,
}

impl ListDecoder {
    /// It assembles each page that it skips, so a split that starts later takes another decoder.
    pub(in crate::parquet) const MAX_SKIPPED_ROWS: usize = 1 << 19;

    /// A decoder, if the column is a list whose elements this one knows.
    pub(in crate::parquet) fn new(group: &RowGroup<'_>, column: usize) -> Result<Option<Self>> {
        let columns = &group.footer.columns;
        let (list, leaf) = (&columns.decoded[column], columns.leaves[column].start);
        let Arrow::List(element) = list.data_type() else { return Ok(None) };
        let (empty_level, stored) =
            (u32::from(list.is_nullable()), group.chunk(leaf).column_descr());
        let greatest = empty_level + 1 + u32::from(element.is_nullable());
        if element.data_type().is_nested()
            || (stored.max_rep_level(), stored.max_def_level() as u32) != (1, greatest)
        {
            return Ok(None);
        }
        let elements = FlatDecoder::of_leaf(group, leaf, element.data_type(), false)?;
        let (starts, validity) = (vec![0], BooleanBuffer::new_set(0));
        Ok(elements.map(|elements| Self {
            elements,
            empty_level,
            first: 0,
            next: 0,
            starts,
            validity,
        }))
    }

    /// The row after the last that starts in the page.
    fn end(&self) -> usize {
        self.first + self.validity.len()
    }

    /// Loads the next data page, if there is one.
    fn turn_page(&mut self) -> Result<bool> {
        let pages = &mut self.elements.pages;
        if pages.peek_next_page().map_err(from_parquet)?.is_some_and(|page| page.is_dict) {
            self.elements.dictionary_page = pages.next_compressed()?;
        }
        let page = pages.get_next_page().map_err(from_parquet)?;
        page.map_or(Ok(false), |page| self.load(&page).map(|()| true))
    }

    fn load(&mut self, page: &Page) -> Result<()> {
        let column = &self.elements.pages.column;
        let (Payload { repetitions, levels, values, .. }, greatest) =
            (Payload::of(page, column)?, column.max_def_level());
        let (mut repetitions, mut levels) =
            (Runs::new(repetitions, 1)?, Runs::new(levels, level_bits(greatest))?);
        let (count, empty, greatest) =
            (page.num_values() as usize, self.empty_level, greatest as u32);
        let (mut lists, mut elements) =
            (BooleanBufferBuilder::new(0), BooleanBufferBuilder::new(0));
        self.first = self.end();
        self.starts.clear();
        let mut firsts = Positions::with_capacity(BATCH_ROWS);
        for done in (0..count).step_by(BATCH_ROWS) {
            let count = BATCH_ROWS.min(count - done);
            let (repetitions, levels) = (repetitions.take(count)?, levels.take(count)?);
            let [absent, null_lists, not_values] = dispatch!(level(), simd => {
                firsts.find(simd, &repetitions, |repetition| repetition == 0);
                let below = |bound| levels.iter().map(move |&level| u32::from(level < bound));
                [below(empty + 1).sum::<u32>(), below(empty).sum(), below(greatest).sum()]
            });
            // Only the first entry of a row can stand for no element.
            let (before, mut gaps) = (elements.len() as i32, 0);
            match absent == 0 {
                true => self.starts.extend(firsts.iter().map(|&at| before + at as i32)),
                false => self.starts.extend(firsts.iter().map(|&at| {
                    let start = before + at as i32 - gaps;
                    gaps += i32::from(levels[at as usize] <= empty);
                    start
                })),
            }
            if gaps as u32 != absent {
                return Err(corrupt("an empty list has a second entry"));
            }
            match null_lists == 0 {
                true => lists.append_n(firsts.len(), true),
                false => lists.append_buffer(&BooleanBuffer::collect_bool(firsts.len(), |row| {
                    levels[firsts[row] as usize] >= empty
                })),
            }
            match not_values - absent {
                0 => elements.append_n(count - gaps as usize, true),
                _ => levels
                    .iter()
                    .filter(|&&it| it > empty)
                    .for_each(|&it| elements.append(it >= greatest)),
            }
            if self.first + lists.len() > self.elements.group_rows {
                return Err(corrupt("a page has more rows than its row group"));
            }
        }
        let elements = elements.finish();
        self.starts.push(elements.len() as i32);
        (self.validity, self.elements.row) = (lists.finish(), 0);
        self.elements.load_values(page, values, elements.len(), Some(elements))
    }

    /// The page's elements from `start` to `end`, or just the `picks` among them.
    fn elements(&mut self, start: i32, end: i32, picks: Option<&[u32]>) -> Result<ArrayRef> {
        if start == end || picks.is_some_and(<[u32]>::is_empty) {
            return self.elements.nulls(0);
        }
        self.elements.seek(start as usize)?;
        bits::flatten(&self.elements.take((end - start) as usize, picks)?)
    }
}

impl Decoder for ListDecoder {
    /// The last row of a page comes by itself, since it may go on in the next.
    fn seek(&mut self, row: usize) -> Result<usize> {
        while row >= self.end() {
            self.turn_page()?.then_some(()).ok_or_else(|| corrupt("a column ends early"))?;
        }
        self.next = row;
        Ok((self.end() - row - 1).max(1))
    }

    fn take(&mut self, rows: usize, picks: Option<&[u32]>) -> Result<Column> {
        let at = self.next - self.first;
        let (start, end) = (self.starts[at], self.starts[at + rows]);
        let (starts, valid) = (&self.starts[at..=at + rows], self.validity.slice(at, rows));
        let (mut offsets, positions, valid) = match picks {
            None => (Vec::from_iter(starts.iter().map(|it| it - start)), None, valid),
            Some(picks) => {
                let (mut offsets, mut positions) = (vec![0], vec![]);
                for row in picks.iter().map(|&row| row as usize) {
                    positions
                        .extend((starts[row] - start) as u32..(starts[row + 1] - start) as u32);
                    offsets.push(positions.len() as i32);
                }
                let is_valid = |at: usize| valid.value(picks[at] as usize);
                (offsets, Some(positions), BooleanBuffer::collect_bool(picks.len(), is_valid))
            }
        };
        let mut elements = self.elements(start, end, positions.as_deref())?;
        self.next += rows;
        if self.next == self.end()
            && picks.is_none_or(|picks| picks.last() == Some(&(rows as u32 - 1)))
        {
            let mut pieces = vec![elements];
            while self.next == self.end() && self.turn_page()? {
                pieces.push(self.elements(0, self.starts[0], None)?);
            }
            elements = concat(&Vec::from_iter(pieces.iter().map(AsRef::as_ref)))?;
            offsets[valid.len()] = elements.len() as i32;
        }
        let offsets = OffsetBuffer::new(offsets.into());
        Ok(Column::flat(list_array(offsets, elements, bits::nulls_unless(valid))?))
    }
}
