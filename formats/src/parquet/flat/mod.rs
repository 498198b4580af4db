//! Decodes flat columns whose pages are plain or dictionary-encoded, and structs and lists of such.
//!
//! A page stores no values for nulls. Both the gaps for those and the choice of some rows come
//! down to one list: for each row to make, the position of its value.

mod dictionary;
mod gather;
mod list;
mod plain;
mod runs;
mod structs;
mod unpack;

use arrow::array::{ArrayRef, new_null_array};
use arrow::buffer::{BooleanBuffer, NullBuffer};
use arrow::datatypes::DataType as Arrow;
use bytes::{Buf, Bytes};
use fearless_simd::dispatch;
use firesteel_core::simd::level;
use firesteel_core::{Column, Error, Result, import_array};
use parquet::basic::Encoding;
use parquet::column::page::{Page, PageReader};

use self::dictionary::Dictionary;
pub(super) use self::gather::gather;
pub(super) use self::list::ListDecoder;
use self::plain::Plain;
pub(super) use self::runs::Runs;
pub(super) use self::structs::StructDecoder;
use super::column::{Decoder, RowGroup};
use super::from_parquet;
use super::pages::Pages;
use super::payload::{Payload, level_bits, split_off};
use crate::columnar::corrupt;

pub(super) struct FlatDecoder {
    pages: Pages,
    plain: Plain,
    /// The definition levels of the optional structs that it lies in, if it is to tell their nulls.
    outer_levels: Vec<u32>,
    is_tested: bool,
    group_rows: usize,
    /// The dictionary's page waits here until a page that is read needs it.
    dictionary_page: Option<Page>,
    dictionary: Option<Dictionary>,
    page: DataPage,
    /// The next row of the row group.
    row: usize,
}

#[derive(Default)]
struct DataPage {
    /// The row after its last.
    end: usize,
    /// Which of its remaining rows have values, unless all do.
    validity: Option<BooleanBuffer>,
    /// For each of the outer levels, which of all its rows reach that, unless all do.
    outer_validity: Vec<Option<BooleanBuffer>>,
    bytes: Bytes,
    codes: Option<Runs>,
}

/// Which of some values to make rows of.
struct Wanted<'a> {
    /// How many values to go through.
    values: usize,
    /// The value of each row, unless there is just a row for each. That of a null row is any.
    positions: Option<&'a [u32]>,
    nulls: Option<NullBuffer>,
}

impl FlatDecoder {
    /// A decoder, if the column is of a kind that this one knows.
    pub(super) fn new(
        group: &RowGroup<'_>,
        column: usize,
        is_tested: bool,
    ) -> Result<Option<Self>> {
        let columns = &group.footer.columns;
        let Some(leaf) = columns.flat_leaf(column) else { return Ok(None) };
        Self::of_leaf(group, leaf, columns.decoded[column].data_type(), is_tested)
    }

    fn of_leaf(
        group: &RowGroup<'_>,
        leaf: usize,
        data_type: &Arrow,
        is_tested: bool,
    ) -> Result<Option<Self>> {
        let chunk = group.chunk(leaf);
        let writer = group.footer.metadata.file_metadata().created_by().unwrap_or_default();
        #[expect(deprecated, reason = "old files have it")]
        let is_known = |encoding| match encoding {
            Encoding::PLAIN | Encoding::RLE => true,
            Encoding::PLAIN_DICTIONARY | Encoding::RLE_DICTIONARY => true,
            // Java lists it for levels that a column does not have.
            Encoding::BIT_PACKED => {
                writer.starts_with("parquet-mr") && chunk.column_descr().max_rep_level() == 0
            }
            _ => false,
        };
        let plain = Plain::new(chunk.column_descr(), data_type);
        let Some(plain) = plain.filter(|_| chunk.encodings().all(is_known)) else {
            return Ok(None);
        };
        Ok(Some(Self {
            pages: group.pages(leaf)?,
            plain,
            outer_levels: Vec::new(),
            is_tested,
            group_rows: group.rows(),
            dictionary_page: None,
            dictionary: None,
            page: DataPage::default(),
            row: 0,
        }))
    }

    /// Loads the page that holds `row`. Those before it are not decompressed.
    fn turn_to(&mut self, row: usize) -> Result<()> {
        self.row = std::mem::take(&mut self.page).end;
        loop {
            let next = self.pages.peek_next_page().map_err(from_parquet)?;
            let next = next.ok_or_else(|| corrupt("a column ends early"))?;
            let rows = next.num_levels.unwrap_or(0);
            if rows > self.group_rows - self.row {
                return Err(corrupt("a page has more rows than its row group"));
            } else if next.is_dict {
                self.dictionary_page = self.pages.next_compressed()?;
            } else if self.row + rows <= row {
                self.pages.skip_next_page().map_err(from_parquet)?;
                self.row += rows;
            } else {
                let page = self.pages.get_next_page().map_err(from_parquet)?;
                return self.load(page.ok_or_else(|| corrupt("a page is missing"))?, rows);
            }
        }
    }

    fn load(&mut self, page: Page, rows: usize) -> Result<()> {
        let greatest = self.pages.column.max_def_level();
        if let Page::DataPage { def_level_encoding, .. } = page
            && greatest > 0
            && def_level_encoding != Encoding::RLE
        {
            return Err(Error::unsupported("a page whose nulls are not run-length encoded"));
        }
        let Payload { levels, values, .. } = Payload::of(&page, &self.pages.column)?;
        let reaching =
            |level| Runs::new(levels.clone(), level_bits(greatest))?.into_bits(rows, level);
        let validity = if greatest > 0 { reaching(greatest as u32)? } else { None };
        let outer_validity =
            self.outer_levels.iter().copied().map(reaching).collect::<Result<_>>()?;
        self.load_values(&page, values, rows, validity)?;
        self.page.outer_validity = outer_validity;
        Ok(())
    }

    /// Starts on the `bytes` of a page's values, which are those of the valid ones of `rows` rows.
    fn load_values(
        &mut self,
        page: &Page,
        mut bytes: Bytes,
        rows: usize,
        validity: Option<BooleanBuffer>,
    ) -> Result<()> {
        let codes = match page.encoding() {
            Encoding::PLAIN => None,
            Encoding::PLAIN_DICTIONARY | Encoding::RLE_DICTIONARY => {
                let width = bytes.try_get_u8().unwrap_or(0);
                Some(Runs::new(std::mem::take(&mut bytes), width)?)
            }
            other => return Err(corrupt(format_args!("the footer does not list {other}"))),
        };
        if let Some(page) = self.dictionary_page.take_if(|_| codes.is_some()) {
            let page = self.pages.decompress(page)?;
            let all = Wanted { values: page.num_values() as usize, positions: None, nulls: None };
            let values = self.plain.decode(&mut page.buffer().clone(), all)?;
            self.dictionary = Some(Dictionary::new(import_array(&values)?, self.is_tested));
        }
        self.page =
            DataPage { end: self.row + rows, validity, outer_validity: vec![], bytes, codes };
        Ok(())
    }

    /// Moves past `rows` rows of the page, and says which of them have values unless all do.
    fn advance(&mut self, rows: usize) -> Option<NullBuffer> {
        self.row += rows;
        let validity = self.page.validity.as_mut()?;
        let passed = NullBuffer::new(validity.slice(0, rows));
        *validity = validity.slice(rows, validity.len() - rows);
        Some(passed).filter(|nulls| nulls.null_count() > 0)
    }

    fn decode(&mut self, wanted: Wanted<'_>) -> Result<Column> {
        let Some(codes) = &mut self.page.codes else {
            return import_array(&self.plain.decode(&mut self.page.bytes, wanted)?)
                .map(Column::Flat);
        };
        let dictionary = self.dictionary.as_ref();
        dictionary.ok_or_else(|| corrupt("a dictionary is missing"))?.decode(codes, wanted)
    }

    fn nulls(&self, rows: usize) -> Result<ArrayRef> {
        import_array(&new_null_array(self.plain.data_type(), rows))
    }
}

impl Decoder for FlatDecoder {
    fn seek(&mut self, row: usize) -> Result<usize> {
        if row >= self.page.end {
            self.turn_to(row)?;
        }
        if row > self.row {
            let rows = row - self.row;
            let values = rows - self.advance(rows).map_or(0, |nulls| nulls.null_count());
            match &mut self.page.codes {
                Some(codes) => codes.skip(values)?,
                None => self.plain.skip(&mut self.page.bytes, values)?,
            }
        }
        Ok(self.page.end - row)
    }

    fn take(&mut self, rows: usize, picks: Option<&[u32]>) -> Result<Column> {
        let Some(nulls) = self.advance(rows) else {
            return self.decode(Wanted { values: rows, positions: picks, nulls: None });
        };
        let values = rows - nulls.null_count();
        if values == 0 {
            return self.nulls(picks.map_or(rows, <[u32]>::len)).map(Column::Flat);
        }
        let positions = value_positions(&nulls);
        let Some(picks) = picks else {
            return self.decode(Wanted { values, positions: Some(&positions), nulls: Some(nulls) });
        };
        let positions = gather(&positions, picks)?;
        let valid =
            BooleanBuffer::collect_bool(picks.len(), |at| nulls.is_valid(picks[at] as usize));
        self.decode(Wanted { values, positions: Some(&positions), nulls: Some(valid.into()) })
    }

    fn dictionary(&self) -> Option<ArrayRef> {
        self.dictionary.as_ref().map(|dictionary| dictionary.values.clone())
    }
}

/// For each row, how many before it have values. A null row gets the position of some value.
fn value_positions(nulls: &NullBuffer) -> Vec<u32> {
    let last = (nulls.len() - nulls.null_count() - 1) as u32;
    let (mut positions, mut before) = (vec![0; nulls.len().next_multiple_of(8)], 0);
    let bits = nulls.inner().sliced();
    dispatch!(level(), _ => for (eight, &byte) in positions.as_chunks_mut::<8>().0.iter_mut().zip(bits.iter()) {
        *eight = BITS_BELOW[usize::from(byte)].map(|below| last.min(before + u32::from(below)));
        before += byte.count_ones();
    });
    positions.truncate(nulls.len());
    positions
}

/// For each byte, how many bits are set below each of its eight.
static BITS_BELOW: [[u8; 8]; 256] = {
    let (mut counts, mut at) = ([[0; 8]; 256], 0);
    while at < 256 * 8 {
        counts[at / 8][at % 8] = ((at / 8) & ((1 << (at % 8)) - 1)).count_ones() as u8;
        at += 1;
    }
    counts
};

#[cold]
pub(super) fn ends_early() -> Error {
    corrupt("a page ends early")
}
