//! Looks at the top of a file for its separator, a title and the names of its columns.

use std::sync::Arc;

use ahash::{AHashMap, AHashSet};
use arrow::buffer::Buffer;
use firesteel_encoders::{Error, Result};

use super::CsvOptions;
use super::cells::Grid;
use super::dialect::{Dialect, USUAL_SEPARATORS};
use super::fields::{Fields, Record};
use crate::records::{Block, Blocks, Input};

const FIRST_SAMPLE_BYTES: u64 = 8 << 10;
/// The sample grows to this size in search of [`SAMPLE_ROWS`], and past it only for the header.
const SAMPLE_BYTES: usize = 1 << 20;
const SAMPLE_ROWS: usize = 24;

/// What the top of a file shows.
pub(super) struct Head {
    pub dialect: Dialect,
    /// A distinct name for each column. An empty file has none.
    pub names: Vec<Arc<str>>,
    /// How many columns there are, without those at the end that the header gives no name.
    pub named_width: usize,
    /// How much text comes before the first row.
    pub bytes: usize,
    /// How many rows above the header were taken for a title.
    pub title_rows: usize,
    /// Whether it has what spreadsheets write and query engines do not: a BOM, CRLF or a title.
    pub is_from_spreadsheet: bool,
    /// Whether to leave out what looks like a footer, if the user said.
    pub drops_footer: Option<bool>,
}

impl Head {
    pub fn read(input: &Input, options: &CsvOptions) -> Result<Self> {
        let mut memory = Buffer::default();
        let mut blocks = Blocks::new(input, input.all(), &mut memory)?.at_most(FIRST_SAMPLE_BYTES);
        let dialect = options.dialect()?;
        loop {
            let block = blocks.next_block()?.expect("the last block ends the loop");
            let reading = Reading::best(&block, &dialect, options);
            let wanted = if block.text.len() < SAMPLE_BYTES { SAMPLE_ROWS } else { 1 };
            if reading.rows >= wanted || block.is_last {
                let at = reading.first.map_or(0, |first| reading.fields.range(first).start);
                return reading
                    .into_head(&block, input, options)
                    .map_err(|error| blocks.locate(error, &block, at));
            }
        }
    }

    /// Takes `names` for those of the columns, whatever the file says.
    pub fn renamed(self, names: Vec<Arc<str>>) -> Self {
        Self { named_width: names.len(), names, ..self }
    }
}

/// The top of a file, as one separator would have it.
struct Reading {
    dialect: Dialect,
    fields: Fields,
    /// The header, or else the first row that is not blank.
    first: Option<Record>,
    title_rows: usize,
    /// Where the first row starts.
    rows_start: usize,
    /// How many records there are from `first` on that are not blank.
    rows: usize,
    /// How many of those are as wide as `first`.
    regular_rows: usize,
}

impl Reading {
    fn best(block: &Block, dialect: &Dialect, options: &CsvOptions) -> Self {
        let read = |separator: &str| {
            Self::new(block, Dialect { separator: separator.into(), ..dialect.clone() }, options)
        };
        if let Some(separator) = options.separator.as_deref().or(declared_separator(&block.text)) {
            return read(separator);
        }
        let [comma, others @ ..] = USUAL_SEPARATORS;
        let others =
            others.into_iter().filter(|separator| block.text.contains(separator)).map(read);
        others
            .fold(read(comma), |best, other| if other.rank() > best.rank() { other } else { best })
    }

    fn new(block: &Block, dialect: Dialect, options: &CsvOptions) -> Self {
        let mut fields = Fields::default();
        let end = fields.find(block.text.as_bytes(), block.is_last, &dialect);
        let grid = Grid { text: &block.text, fields: &fields, dialect: &dialect };
        let declarations = usize::from(declared_separator(&block.text).is_some());
        let skipped = options.skip_rows.unwrap_or(declarations).min(fields.records.len());
        let records = &fields.records[skipped..];
        let is_row = |record: &Record| record.fields > 1 || !grid.is_blank(*record, 0);
        let titles = if options.header && options.skip_rows.is_none() {
            title_rows(grid, records)
        } else {
            0
        };
        let first = titles + records[titles..].iter().take_while(|record| !is_row(record)).count();
        let rows = || records[first..].iter().filter(|record| is_row(record));
        let is_regular =
            |record: &&Record| record.fields == records[first].fields && record.fault.is_none();
        let first_row = records.get(if options.header { first + 1 } else { 0 });
        Self {
            first: records.get(first).copied(),
            title_rows: if records[..titles].iter().any(is_row) { titles } else { 0 },
            rows_start: first_row.map_or(end, |record| fields.range(*record).start),
            rows: rows().count(),
            regular_rows: rows().filter(is_regular).count(),
            dialect,
            fields,
        }
    }

    /// A better reading has several columns, a larger share of regular rows, less of a title, and
    /// more columns, in that order.
    fn rank(&self) -> Option<impl Ord + use<>> {
        let first = self.first.filter(|first| first.fields > 1 && first.fault.is_none())?;
        let share = self.regular_rows * SAMPLE_ROWS / self.rows;
        Some((share, std::cmp::Reverse(self.fields.range(first).start), first.fields))
    }

    fn into_head(self, block: &Block, input: &Input, options: &CsvOptions) -> Result<Head> {
        let grid = Grid { text: &block.text, fields: &self.fields, dialect: &self.dialect };
        let written: Vec<String> = match self.first {
            Some(header) if options.header => {
                check_header(grid, header)?;
                grid.strings(header).map(|name| name.trim().to_owned()).collect()
            }
            Some(first) => vec![String::new(); first.fields as usize],
            None if options.header || self.rows_start == block.text.len() => Vec::new(),
            None => vec![String::new()],
        };
        let last_named = written.iter().rposition(|name| !name.is_empty());
        let after_first = self.first.map_or(0, |first| self.fields.range(first).end);
        let has_crlf = block.text[after_first..].starts_with("\r\n");
        let is_padded = self.is_padded(grid, options.header);
        Ok(Head {
            is_from_spreadsheet: input.has_bom() || has_crlf || self.title_rows > 0,
            drops_footer: options.drops_footer,
            named_width: last_named.map_or(written.len(), |last| last + 1),
            names: distinct_names(&written),
            bytes: self.rows_start,
            title_rows: self.title_rows,
            dialect: Dialect {
                trims_start: options.trims_start.unwrap_or(is_padded),
                trims_end: options.trims_end.unwrap_or(is_padded),
                ..self.dialect
            },
        })
    }

    /// Whether spaces around fields are layout: the header has some, or they follow every separator.
    /// Otherwise they belong to their strings, which other writers leave unquoted.
    fn is_padded(&self, grid: Grid<'_>, has_header: bool) -> bool {
        let Some(first) = self.first else { return false };
        let padded = |record: Record| {
            (0..record.fields as usize).map(move |index| {
                let text = &grid.text[self.fields.field(record, index)];
                text.starts_with([' ', '\t']) || text.ends_with([' ', '\t'])
            })
        };
        let is_row = |record: &&Record| self.fields.range(**record).start >= self.rows_start;
        let rows = self.fields.records.iter().filter(is_row).take(SAMPLE_ROWS);
        let later_fields: Vec<_> = rows.flat_map(|row| padded(*row).skip(1)).collect();
        (has_header && padded(first).any(|is_padded| is_padded))
            || (later_fields.len() >= 2 && !later_fields.contains(&false))
    }
}

/// The separator that a first line such as `sep=;` tells Excel.
fn declared_separator(text: &str) -> Option<&str> {
    let separator = text.strip_prefix("sep=")?.split(['\n', '\r']).next()?;
    USUAL_SEPARATORS.contains(&separator).then_some(separator)
}

/// How many records come before the header.
///
/// A title is mostly empty cells above a full row. A header with few names may be that too, so there
/// must be another sign: a blank row, a leading `#`, or numbers below the names.
fn title_rows(grid: Grid<'_>, records: &[Record]) -> usize {
    let is_filled = |cell: &String| !cell.is_empty();
    let is_number = |cell: &String| {
        cell.trim_start_matches(['-', '+', '.']).starts_with(|first: char| first.is_ascii_digit())
    };
    let rows: Vec<Vec<String>> =
        records.iter().take(SAMPLE_ROWS).map(|record| grid.strings(*record).collect()).collect();
    let filled = |row: &[String]| row.iter().filter(|cell| is_filled(cell)).count();
    let is_header = |at: &usize| {
        let (above, names, below) = (&rows[..*at], &rows[*at], &rows[at + 1..]);
        let is_remark = |row: &Vec<String>| row[0].starts_with('#') && row.len() != names.len();
        let is_title = |row: &Vec<String>| {
            is_remark(row)
                || filled(row) == 0
                || (is_filled(&row[0]) && 2 * filled(row) <= filled(names))
        };
        let has_numbers = |row: &Vec<String>| row.len() == names.len() && row.iter().any(is_number);
        filled(names) >= (names.len() - 1).max(2)
            && !names.iter().any(|name| name.parse::<f64>().is_ok())
            && below.iter().find(|row| filled(row) > 0).is_none_or(|row| row.len() == names.len())
            && above.iter().all(is_title)
            && (above.iter().all(is_remark)
                || above.last().is_some_and(|row| filled(row) == 0)
                || (below.iter().any(has_numbers) && !names.iter().any(is_number)))
    };
    (1..rows.len()).find(is_header).unwrap_or(0)
}

fn check_header(grid: Grid<'_>, header: Record) -> Result<()> {
    if grid.text[grid.fields.range(header)].contains('\0') {
        return Err(Error::data(
            "the header holds NUL bytes, so this is not CSV in UTF-8; if it is UTF-16, set the \
             option `encoding` to utf-16le or utf-16be",
        ));
    }
    match header.fault {
        Some(_) => Err(Error::data("the header's quotes do not match; see the option `quote`")),
        None => Ok(()),
    }
}

/// As in Spark, a column's position makes up for an empty name, and follows a repeated one.
fn distinct_names(written: &[String]) -> Vec<Arc<str>> {
    let mut counts = AHashMap::<String, usize>::new();
    written.iter().for_each(|name| *counts.entry(name.to_lowercase()).or_default() += 1);
    let mut taken: AHashSet<String> = counts.keys().cloned().collect();
    let name = |(position, written): (usize, &String)| {
        if !written.is_empty() && counts[&written.to_lowercase()] == 1 {
            return written.as_str().into();
        }
        let mut name = format!("{}{position}", if written.is_empty() { "_c" } else { written });
        while !taken.insert(name.to_lowercase()) {
            name.push('_');
        }
        name.into()
    };
    written.iter().enumerate().map(name).collect()
}
