//! The rows that a spreadsheet leaves below a table: one of totals, and then empty ones.

use arrow::buffer::Buffer;
use firesteel_encoders::{Flow, Result};

use super::cells::Grid;
use super::fields::Record;
use super::file::CsvFile;
use crate::records::{Blocks, Input};

const TOTAL_LABELS: [&str; 5] = ["grand total", "totals", "total:", "total", "sum"];

/// What the last records of a block look like.
#[derive(Clone, Copy, Default)]
pub(super) struct Footer {
    /// Whether the record before the empty ones is labelled as totals.
    pub has_totals: bool,
    /// How many are bare separators.
    pub empty_rows: usize,
}

impl Footer {
    /// Goes by looks alone.
    pub fn of(grid: Grid<'_>) -> Self {
        let Grid { text, fields, dialect } = grid;
        let is_empty = |record: &&Record| {
            record.fields > 1
                && fields.range(**record).len()
                    == (record.fields as usize - 1) * dialect.separator.len()
        };
        let empty_rows = fields.records.iter().rev().take_while(is_empty).count();
        let has_totals = fields.records.iter().nth_back(empty_rows).is_some_and(|last| {
            is_labelled_total(text[fields.range(*last)].as_bytes(), &dialect.separator)
        });
        Self { has_totals, empty_rows }
    }

    pub fn rows(self) -> usize {
        self.empty_rows + usize::from(self.has_totals)
    }

    /// The part of a file's footer that is no data. Programs write such rows too, so unless the
    /// user says, empty rows need another mark of a spreadsheet, and totals must add up.
    pub fn to_drop(self, file: &CsvFile, input: &Input) -> Result<Self> {
        let Self { has_totals, empty_rows } = self;
        if let Some(drops) = file.head.drops_footer {
            return Ok(if drops { self } else { Self::default() });
        }
        let has_totals = has_totals && adds_up(file, input)?;
        let is_left_over = has_totals || (file.head.is_from_spreadsheet && empty_rows >= 2);
        Ok(if is_left_over { Self { has_totals, empty_rows } } else { Self::default() })
    }

    /// Tells the user what was made of it, given the part that was `dropped`.
    pub fn remarks(self, dropped: Self) -> impl Iterator<Item = String> {
        let fate = |is_dropped| match is_dropped {
            true => "left out; set the option `dropFooter` to false to keep",
            false => "read as data; set the option `dropFooter` to true to leave out",
        };
        let (totals, empty) = (fate(dropped.has_totals), fate(dropped.empty_rows > 0));
        let count = self.empty_rows;
        let totals = self.has_totals.then(|| format!("a last row of totals is {totals} that row"));
        let empty = (count >= 2).then(|| format!("{count} empty rows at the end are {empty} them"));
        totals.into_iter().chain(empty)
    }
}

/// Whether the first of a line's several fields is a word such as `Total`.
pub(super) fn is_labelled_total(line: &[u8], separator: &str) -> bool {
    fn unquoted(text: &[u8]) -> &[u8] {
        text.strip_prefix(b"\"").unwrap_or(text)
    }
    TOTAL_LABELS.iter().any(|label| {
        unquoted(line).split_at_checked(label.len()).is_some_and(|(start, rest)| {
            start.eq_ignore_ascii_case(label.as_bytes())
                && unquoted(rest).trim_ascii_start().starts_with(separator.as_bytes())
        })
    })
}

/// Whether some number in the last row that has any is the sum of two or more above it. Few files
/// get this far, so it can afford to read them again.
fn adds_up(file: &CsvFile, input: &Input) -> Result<bool> {
    let mut columns = vec![[Sum::default(); 2]; file.head.names.len()];
    let mut memory = Buffer::default();
    let mut blocks = Blocks::new(input, input.all(), &mut memory)?;
    let _: Flow = file.for_each_block_with_footer(&mut blocks, |rows| {
        let grid = file.grid(&rows.block.text, rows.fields);
        for &record in grid.fields.records.iter().filter(|record| !grid.is_blank(**record, 0)) {
            for (sums, text) in columns.iter_mut().zip(grid.strings(record)) {
                sums[0].add(&text, '.');
                sums[1].add(&text, ',');
            }
        }
        Ok(Flow::More)
    })?;
    Ok(columns.iter().flatten().any(Sum::ends_with_its_total))
}

/// The numbers of a column, as read with one decimal mark.
#[derive(Clone, Copy, Default)]
struct Sum {
    earlier: f64,
    /// How many of the earlier numbers are not zero.
    terms: usize,
    last: f64,
}

impl Sum {
    fn add(&mut self, text: &str, decimal_mark: char) {
        self.earlier += self.last;
        self.terms += usize::from(self.last != 0.0);
        let plain = text.chars().filter_map(|character| match character {
            '0'..='9' | '-' => Some(character),
            _ => (character == decimal_mark).then_some('.'),
        });
        self.last = plain.collect::<String>().parse().unwrap_or(0.0);
    }

    fn ends_with_its_total(&self) -> bool {
        self.terms >= 2 && (self.earlier - self.last).abs() < self.last.abs() * 1e-9
    }
}
