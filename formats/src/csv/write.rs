//! Writes rows so that reading them gives the same values.

use arrow::array::{Array, AsArray};
use firesteel_encoders::{Batch, Column, DataType, Error, Result, Schema};
use firesteel_functions::cells::{CellWriter, Spelling, cell_writer};
use firesteel_functions::json::{Nulls, value_writer};

use super::CsvOptions;
use super::dialect::{Dialect, USUAL_SEPARATORS};
use super::footer::is_labelled_total;
use crate::Context;
use crate::records::RecordWriter;

const BOM: char = '\u{feff}';
/// What makes a spreadsheet take a cell for a formula.
const FORMULA_STARTS: [char; 4] = ['=', '+', '-', '@'];

pub(super) struct CsvWriter {
    options: CsvOptions,
    dialect: Dialect,
    schema: Schema,
    spelling: Spelling,
    line_break: &'static str,
    /// The bytes that a field can only hold in quotes.
    is_special: [bool; 256],
}

impl CsvWriter {
    pub fn new(options: &CsvOptions, schema: &Schema, context: &Context) -> Result<Self> {
        let dialect = options.dialect()?;
        let Some(quote) = dialect.quote else {
            return Err(Error::unsupported("writing CSV with an empty `quote`"));
        };
        if schema.is_empty() {
            return Err(Error::analysis("a CSV file needs at least one column"));
        }
        let mut special = [dialect.separator.as_bytes(), &[quote, b'\n', b'\r']].concat();
        // With no header of several names to show the separator, a reader could take another for it.
        if schema.len() == 1 || !options.header {
            special.extend(USUAL_SEPARATORS.concat().bytes());
        }
        Ok(Self {
            spelling: Spelling {
                decimal_mark: options.decimal_mark,
                ..options.values.for_writing(context)?
            },
            is_special: std::array::from_fn(|byte| special.contains(&(byte as u8))),
            line_break: if options.crlf { "\r\n" } else { "\n" },
            options: options.clone(),
            schema: schema.clone(),
            dialect,
        })
    }

    fn column_writer<'a>(&'a self, array: &'a dyn Array, data_type: &DataType) -> CellWriter<'a> {
        if *data_type == DataType::String {
            let strings = array.as_string_view();
            return Box::new(|out, row| self.write_string(out, strings.value(row), false));
        }
        let mut write = match data_type.is_nested() {
            true => value_writer(array, data_type, &self.spelling, Nulls::Written),
            false => cell_writer(array, data_type, &self.spelling),
        };
        if self.is_never_quoted(data_type) {
            return write;
        }
        let mut text = String::new();
        Box::new(move |out, row| {
            text.clear();
            write(&mut text, row);
            self.write_field(out, &text, self.options.quote_all);
        })
    }

    fn is_never_quoted(&self, data_type: &DataType) -> bool {
        let is_plain = match data_type {
            DataType::Boolean => true,
            DataType::Date => self.spelling.date.is_none(),
            _ => data_type.is_numeric() && self.spelling.decimal_mark.is_none(),
        };
        is_plain
            && USUAL_SEPARATORS.contains(&&*self.dialect.separator)
            && self.dialect.comment.is_none()
            && !self.options.quote_all
    }

    #[inline(always)]
    fn write_string(&self, out: &mut String, text: &str, is_quoted: bool) {
        let CsvOptions { spreadsheet, quote_all, .. } = self.options;
        if spreadsheet
            && (text.trim_start().starts_with(FORMULA_STARTS) || text.starts_with(['\t', '\r']))
        {
            return self.write_field(out, &format!("'{text}"), true);
        }
        // A spreadsheet may split a bare field at another separator, and find a formula after it.
        self.write_field(out, text, is_quoted | quote_all | spreadsheet);
    }

    #[inline(always)]
    fn write_field(&self, out: &mut String, text: &str, is_quoted: bool) {
        if is_quoted || self.needs_quotes(text) {
            self.write_quoted(out, text)
        } else {
            out.push_str(text)
        }
    }

    #[inline(always)]
    fn needs_quotes(&self, text: &str) -> bool {
        let bytes = text.as_bytes();
        let (Some(&first), Some(&last)) = (bytes.first(), bytes.last()) else { return true };
        bytes.iter().fold(false, |any, byte| any | self.is_special[usize::from(*byte)])
            || first.min(last) <= b' '
            || Some(first) == self.dialect.comment
            || text.starts_with(BOM)
            || text == self.dialect.null_value
    }

    fn write_quoted(&self, out: &mut String, text: &str) {
        let quote = self.dialect.quote.expect("`new` requires a quote");
        let escape = self.dialect.escape.unwrap_or(quote);
        out.push(quote.into());
        let mut written = 0;
        for at in memchr::memchr2_iter(quote, escape, text.as_bytes()) {
            out.push_str(&text[written..at]);
            out.push(escape.into());
            written = at;
        }
        out.push_str(&text[written..]);
        out.push(quote.into());
    }
}

impl RecordWriter for CsvWriter {
    fn header(&self) -> String {
        let mut out = String::from_iter(self.options.spreadsheet.then_some(BOM));
        if self.options.header {
            for (index, field) in self.schema.iter().enumerate() {
                out.push_str(if index > 0 { &self.dialect.separator } else { "" });
                let misleads =
                    USUAL_SEPARATORS.iter().any(|separator| field.name.contains(separator));
                self.write_string(
                    &mut out,
                    &field.name,
                    misleads || field.name.starts_with("sep="),
                );
            }
            out.push_str(self.line_break);
        }
        out
    }

    fn write(&self, batch: &Batch, out: &mut String) -> Result<()> {
        let arrays = batch.columns().iter().map(Column::flatten).collect::<Result<Vec<_>>>()?;
        let columns = arrays.iter().zip(self.schema.iter());
        let columns = columns.map(|(array, field)| {
            (array.logical_nulls(), self.column_writer(array, &field.data_type))
        });
        let mut columns: Vec<_> = columns.collect();
        let Dialect { separator, null_value, .. } = &self.dialect;
        let simple_separator = self.dialect.simple_separator().map(|byte| char::from(byte & 0x7f));
        for row in 0..batch.rows() {
            for (nulls, write) in &mut columns {
                match nulls {
                    Some(nulls) if nulls.is_null(row) => out.push_str(null_value),
                    _ => write(out, row),
                }
                match simple_separator {
                    Some(separator) => out.push(separator),
                    None => out.push_str(separator),
                }
            }
            out.truncate(out.len() - separator.len());
            out.push_str(self.line_break);
        }
        Ok(())
    }

    /// Rows of nulls or totals that end a file look like a footer, until a blank line follows.
    fn closing(&self, text: &str) -> Option<String> {
        let separator = &self.dialect.separator;
        let empty_row = separator.repeat(self.schema.len() - 1);
        let filled = text.lines().rfind(|line| *line != empty_row);
        let ends_empty = text.lines().rev().take(2).all(|line| line == empty_row);
        let has_totals = filled.is_some_and(|line| is_labelled_total(line.as_bytes(), separator));
        ((ends_empty || has_totals) && self.schema.len() > 1 && !text.is_empty())
            .then(|| self.line_break.to_owned())
    }
}
