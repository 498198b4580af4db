//! Maps from text.

use std::mem::replace;
use std::ops::Range;

use arrow::array::NullBufferBuilder;
use arrow::datatypes::StringViewType;
use firesteel_core::DataType::{self, String, UInt32};
use firesteel_core::rows::Rows;
use firesteel_core::views::{Padded, ViewBuilder};
use firesteel_core::{Column, Result};
use firesteel_text::regex::Regex;

use crate::Function;
use crate::lists::Shape;
use crate::memo::Memo;

pub(super) fn define() -> Function {
    Function::scalar("str_to_map(str[, entry_regex[, key_regex]])", |call| {
        call.expect_strings(..)?;
        let signature = call.takes([String]).optional(String, ",").optional(String, ":");
        signature.returns(DataType::map(String, String), str_to_map)
    })
    .summary("A map of strings. By default `,` parts the entries, and `:` a key from its value.")
    .example("str_to_map('w=3;h', ';', '=')", r#"{"h":null,"w":"3"}"#)
}

fn str_to_map(rows: Rows<'_>) -> Result<Column> {
    let compile = |pattern: &str| Regex::new(pattern).map(|regex| regex.searcher());
    let (mut between, mut within) = (Memo::new(compile), Memo::new(compile));
    let builder = || ViewBuilder::<StringViewType>::new(rows.count, rows.columns);
    let (mut keys, mut values, mut nulls) = (builder(), builder(), NullBufferBuilder::new(0));
    let lengths =
        Rows { returns: &UInt32, ..rows }.map(|(text, outer, inner): (Padded<'_>, _, _)| {
            let (before, within) = (keys.count(), within.get(inner)?);
            let mut push = |entry: Range<usize>| {
                let entry = text.slice(entry);
                let cut = within.find(entry, 0)?;
                nulls.append(cut.is_some());
                let cut = cut.unwrap_or(entry.len()..entry.len());
                keys.push_padded(entry.slice(0..cut.start));
                values.push_padded(entry.slice(cut.end..entry.len()));
                Ok(())
            };
            let mut start = 0;
            between
                .get(outer)?
                .for_each(text.into(), |_, gap| push(replace(&mut start, gap.end)..gap.start))?;
            push(start..text.len())?;
            Ok((keys.count() - before) as u32)
        })?;
    Shape::from_lengths(&lengths).checked_maps(
        keys.finish(None)?,
        values.finish(nulls.finish())?,
        &String,
    )
}
