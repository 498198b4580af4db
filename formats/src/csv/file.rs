//! Cuts a file into splits, and a split into the records that are rows.

use std::mem;
use std::ops::Range;
use std::sync::OnceLock;

use firesteel_encoders::{Flow, Result};

use super::cells::Grid;
use super::dialect::is_line_break;
use super::fields::{Fields, QuoteFault, Record};
use super::footer::{Footer, is_labelled_total};
use super::head::Head;
use super::quotes::QuoteEffect;
use crate::records::{Block, Blocks, Input, RECORD_LIMIT_BYTES, RecordFile, Stretches};

/// How much of a stretch is searched for the end of a record, at each try.
const SEARCH_BYTES: [u64; 2] = [4 << 10, 1 << 20];

pub(super) struct CsvFile {
    pub head: Head,
    /// For each stretch, what its lines do to being inside quotes.
    effects: Vec<OnceLock<Result<QuoteEffect>>>,
    /// For each stretch, whether its first line starts inside quotes.
    starts_inside: Vec<OnceLock<bool>>,
    /// Whether to look back only one stretch for an open quote, as will do for a sample.
    is_sampled: bool,
}

/// The records of a block that are not blank, but for those that a visitor drops.
pub(super) struct Rows<'a> {
    pub block: &'a Block,
    pub fields: &'a mut Fields,
    pub blocks: &'a Blocks<'a>,
    /// Whether all are known to be well formed.
    pub are_regular: bool,
    /// What the file ends with, if it ends here, and how much of that was left out.
    pub footer: Footer,
    pub dropped_footer: Footer,
}

impl CsvFile {
    pub fn new(head: Head, stretches: Stretches, is_sampled: bool) -> Self {
        let effects = vec![OnceLock::new(); stretches.count];
        Self { head, effects, starts_inside: vec![OnceLock::new(); stretches.count], is_sampled }
    }

    /// Hands the rows of each block to `visit`, until it has had enough.
    pub fn for_each_block(
        &self,
        blocks: &mut Blocks<'_>,
        mut visit: impl FnMut(Rows<'_>) -> Result<Flow>,
    ) -> Result<Flow> {
        self.visit_blocks(blocks, false, &mut visit)
    }

    /// As [`for_each_block`](Self::for_each_block), but takes any footer for rows.
    pub fn for_each_block_with_footer(
        &self,
        blocks: &mut Blocks<'_>,
        mut visit: impl FnMut(Rows<'_>) -> Result<Flow>,
    ) -> Result<Flow> {
        self.visit_blocks(blocks, true, &mut visit)
    }

    fn visit_blocks(
        &self,
        blocks: &mut Blocks<'_>,
        keeps_footer: bool,
        visit: &mut dyn FnMut(Rows<'_>) -> Result<Flow>,
    ) -> Result<Flow> {
        let mut fields = Fields::default();
        let mut head_bytes = if blocks.starts_file() { self.head.bytes } else { 0 };
        while let Some(block) = blocks.next_block()? {
            if head_bytes > 0 && !block.is_last {
                let skipped = head_bytes.min(block.text.len());
                blocks.consume(skipped);
                head_bytes -= skipped;
                continue;
            }
            let end = fields.find(block.text.as_bytes(), block.is_last, &self.head.dialect);
            let in_head =
                fields.records.partition_point(|record| fields.range(*record).start < head_bytes);
            fields.records.drain(..in_head);

            // What may be a footer waits for the next block, until the end shows whether it is.
            let looks = Footer::of(self.grid(&block.text, &fields));
            let ends_file = block.is_last && blocks.ends_file() && !keeps_footer;
            let (footer, dropped_footer) = match ends_file {
                true => (looks, looks.to_drop(self, blocks.input())?),
                false => Default::default(),
            };
            let waits = !block.is_last && block.text.len() < RECORD_LIMIT_BYTES / 4;
            let kept = fields.records.len() - if waits { looks } else { dropped_footer }.rows();
            blocks.consume(fields.records.get(kept).map_or(end, |held| fields.range(*held).start));
            fields.records.truncate(kept);

            let are_regular = self.drop_blank_lines(&mut fields, &block.text);
            let (block, fields) = (&block, &mut fields);
            let rows = Rows { block, fields, blocks, are_regular, footer, dropped_footer };
            if visit(rows)? == Flow::Enough {
                return Ok(Flow::Enough);
            }
        }
        Ok(Flow::More)
    }

    pub fn grid<'a>(&'a self, text: &'a str, fields: &'a Fields) -> Grid<'a> {
        Grid { text, fields, dialect: &self.head.dialect }
    }

    /// Drops the malformed records, and says how many there were.
    pub fn drop_malformed(&self, rows: &mut Rows<'_>) -> usize {
        let mut records = mem::take(&mut rows.fields.records);
        let count = records.len();
        if !rows.are_regular {
            records.retain(|record| {
                self.is_well_formed(self.grid(&rows.block.text, rows.fields), *record)
            });
        }
        rows.fields.records = records;
        count - rows.fields.records.len()
    }

    /// Whether a record has a field for each name. Empty fields may follow.
    pub fn is_well_formed(&self, grid: Grid<'_>, record: Record) -> bool {
        record.fault.is_none()
            && record.fields as usize >= self.head.named_width
            && grid.is_blank(record, self.head.names.len())
    }

    /// Says what is wrong with a malformed record.
    pub fn describe(&self, record: Record) -> String {
        let Head { names, dialect, .. } = &self.head;
        let (found, wanted) = (record.fields as usize, names.len());
        let count = format!(
            "expected {wanted} fields separated by {:?}, and found {found}",
            dialect.separator
        );
        match record.fault {
            Some(QuoteFault::NeverClosed) => {
                "a quote is never closed; if quotes are plain text here, set the option `quote` to ''".into()
            }
            Some(QuoteFault::TextAfterClosing) => "text follows a closing quote; a quote inside quotes \
                 must be doubled, unless the option `escape` or `quote` says otherwise"
                .into(),
            None if found < wanted => format!("{count}, so column `{}` is missing", names[found]),
            None => format!("{count}; a value that holds the separator needs quotes, and a title above \
                 the header may need the option `skipRows`"),
        }
    }

    /// Drops lines of nothing but padding, and says whether all other records are as wide as the
    /// header. In a file of one column, such a line is a null.
    fn drop_blank_lines(&self, fields: &mut Fields, text: &str) -> bool {
        let width = self.head.names.len() as u32;
        let is_regular = |record: &Record| (record.fields == width) & record.fault.is_none();
        if fields.records.iter().fold(true, |all, record| all & is_regular(record)) {
            return true;
        }
        let mut records = mem::take(&mut fields.records);
        let grid = self.grid(text, fields);
        records
            .retain(|record| is_regular(record) || record.fields > 1 || !grid.is_blank(*record, 0));
        fields.records = records;
        fields.records.iter().all(is_regular)
    }

    /// Whether the first line of a stretch starts inside quotes.
    fn starts_inside(&self, input: &Input, stretches: Stretches, index: usize) -> Result<bool> {
        let mut effect = QuoteEffect::default();
        let earliest = if self.is_sampled { index - 1 } else { 0 };
        for earlier in (earliest..index).rev() {
            let own =
                self.effects[earlier].get_or_init(|| match lines(input, stretches, earlier)? {
                    Some(lines) => QuoteEffect::of_lines(input, lines, &self.head.dialect),
                    None => Ok(QuoteEffect::default()),
                });
            effect = own.clone()?.then(effect);
            if let Some(&ends_inside) = self.starts_inside[earlier].get() {
                effect = QuoteEffect { is_certain: true, ends_inside }.then(effect);
            }
            if effect.is_certain {
                break;
            }
        }
        Ok(*self.starts_inside[index].get_or_init(|| effect.ends_inside))
    }

    /// The end of the first record that cannot be part of a footer, so that no split starts in one.
    fn first_record_end(&self, text: &[u8], starts_inside: bool) -> Option<usize> {
        let dialect = &self.head.dialect;
        let mut effect = QuoteEffect { is_certain: true, ends_inside: starts_inside };
        let mut end = 0;
        for line in text.split_inclusive(|byte| is_line_break(*byte)) {
            effect = effect.then(QuoteEffect::of(line, dialect));
            end += line.len();
            let is_content =
                |byte: &u8| !is_line_break(*byte) && dialect.simple_separator() != Some(*byte);
            let is_total = is_labelled_total(line, &dialect.separator);
            if !effect.ends_inside && line.iter().any(is_content) && !is_total {
                let is_crlf = line.ends_with(b"\r") && *text.get(end)? == b'\n';
                return is_line_break(text[end - 1]).then_some(end + usize::from(is_crlf));
            }
        }
        None
    }
}

impl RecordFile for CsvFile {
    fn boundary(&self, input: &Input, stretches: Stretches, index: usize) -> Result<Option<u64>> {
        if self.head.dialect.simple_separator().is_none() {
            return Ok(None);
        }
        let lines = lines(input, stretches, index)?;
        let Some(lines) = lines.filter(|lines| lines.start >= input.offset_past(self.head.bytes))
        else {
            return Ok(None);
        };
        let starts_inside = self.starts_inside(input, stretches, index)?;
        for bytes in SEARCH_BYTES {
            let mut text = vec![0; bytes.min(lines.end - lines.start) as usize];
            input.read_at(lines.start, &mut text)?;
            if let Some(end) = self.first_record_end(&text, starts_inside) {
                return Ok(Some(lines.start + end as u64));
            }
        }
        Ok(None)
    }
}

/// The lines from the first line break of a stretch to that of a later one.
fn lines(input: &Input, stretches: Stretches, index: usize) -> Result<Option<Range<u64>>> {
    let lines = stretches.split(index, |index| stretches.first_line(input, index))?;
    Ok(lines.map(|lines| lines.start.max(input.offset_past(0))..lines.end))
}
