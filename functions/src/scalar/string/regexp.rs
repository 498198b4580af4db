//! The functions that take a regular expression.

use arrow::datatypes::StringViewType;
use firesteel_core::DataType::{self, Boolean, Int32};
use firesteel_core::rows::{Outcome, Output, Reader, Rows};
use firesteel_core::views::{Padded, ViewBuilder};
use firesteel_core::{Column, Error, Result, Value};
use firesteel_text::regex::{Regex, Replacement, Searcher, Subject};

use super::split::{class_matches, class_replacement};
use super::units::{Units, at_least_zero};
use crate::lists::Shape;
use crate::memo::Memo;
use crate::{Bound, Call, Function, Signature};

const STRING: DataType = DataType::String;

pub(super) fn define() -> Vec<Function> {
    vec![
        Function::scalar("rlike(str, regex)", |call| {
            bind(call, call.takes([STRING, STRING]), Boolean, |rows, patterns| {
                search(rows, patterns, Searcher::is_match)
            })
        })
        .alias("regexp").alias("regexp_like")
        .summary("Whether a regular expression, in Java's syntax, matches anywhere in the string.")
        .example("'room 12' RLIKE '[0-9]+$'", "true"),
        Function::scalar("regexp_extract(str, regex[, group])", |call| {
            bind(call, call.takes([STRING, STRING]).optional(Int32, 1), STRING, extract)
        })
        .summary("A group of the first match, by default group 1. It is empty if there is no match.")
        .example("regexp_extract('id=42', '=([0-9]+)')", "42"),
        Function::scalar("regexp_extract_all(str, regex[, group])", |call| {
            let signature = call.takes([STRING, STRING]).optional(Int32, 1);
            let group = if call.arguments.len() > 2 { call.constant(2).and_then(Value::as_i64) } else { Some(1) };
            let constants = call.constant(1).and_then(Value::as_str).zip(group);
            match constants.and_then(|(pattern, group)| class_matches(pattern, group)) {
                Some(kernel) => signature.returns(DataType::array(STRING), kernel),
                None => bind(call, signature, DataType::array(STRING), extract_all),
            }
        })
        .summary("That group of each match.")
        .example("regexp_extract_all('a=1 b=2', '(.)=')", r#"["a","b"]"#),
        Function::scalar("regexp_substr(str, regex)", |call| {
            bind(call, call.takes([STRING, STRING]), STRING, |rows, patterns| {
                search(rows, patterns, |searcher, subject @ Subject { text, .. }| {
                    let found = searcher.first_group(subject, 0)?;
                    Ok(found.filter(|found| !found.is_empty()).map(|found| text.slice(found)))
                })
            })
        })
        .summary("The first match, or null if there is none or it is empty.")
        .example("regexp_substr('room 12', '[0-9]+')", "12"),
        Function::scalar("regexp_instr(str, regex)", |call| {
            // Spark takes a group as well, and makes no use of it.
            bind(call, call.takes([STRING, STRING]).optional(Int32, 0), Int32, |rows, patterns| {
                search(rows, patterns, |searcher, subject @ Subject { text, .. }| {
                    let found = searcher.first_group(subject, 0)?;
                    Ok(found.map_or(0, |found| text[..found.start].count() as i32 + 1))
                })
            })
        })
        .summary("Where the first match starts, from 1, or 0 if there is none.")
        .example("regexp_instr('room 12', '[0-9]')", "6"),
        Function::scalar("regexp_count(str, regex)", |call| {
            bind(call, call.takes([STRING, STRING]), Int32, |rows, patterns| {
                search(rows, patterns, |searcher, text| count_matches(searcher, text, |_| Ok(())))
            })
        })
        .summary("The number of matches.")
        .example("regexp_count('banana', 'an')", "2"),
        Function::scalar("regexp_replace(str, regex, replacement[, start])", |call| {
            let is_valid = |start: &Value| start.as_i64().is_none_or(|start| start > 0);
            if call.arguments.len() == 4 && !call.constant(3).is_some_and(is_valid) {
                return Err(call.mismatch(3, "a constant above 0"));
            }
            let signature = call.takes([STRING, STRING, STRING]).optional(Int32, 1);
            let is_whole = call.constant(3).is_none_or(|start| start.as_i64() == Some(1));
            let [pattern, new] = [1, 2].map(|index| call.constant(index).and_then(Value::as_str));
            match pattern.zip(new).filter(|_| is_whole).and_then(|(it, new)| class_replacement(it, new)) {
                Some(kernel) => signature.returns(STRING, kernel),
                None => bind(call, signature, STRING, replace),
            }
        })
        .summary("Replaces each match from `start` on. In the replacement, `$1` and `${name}` stand for groups.")
        .example("regexp_replace('Doe, Jo', '(.+), (.+)', '$2 $1')", "Jo Doe"),
    ]
}

type Kernel = for<'a> fn(Rows<'a>, &mut Patterns<'a>) -> Result<Column>;

/// The searchers of one batch.
enum Patterns<'a> {
    Constant(Box<Searcher>),
    Varying(Reader<'a, &'a str>, Memo<'a, Searcher>),
}

impl Patterns<'_> {
    #[inline(always)]
    fn of_row(&mut self, row: usize) -> Result<&mut Searcher> {
        match self {
            Self::Constant(searcher) => Ok(searcher),
            Self::Varying(patterns, memo) => memo.get(patterns.get(row)),
        }
    }
}

/// Computes each row with `f`, from its searcher and its text.
#[inline(always)]
fn search<'a, R: Outcome<Value: Output<'a>>>(
    rows: Rows<'a>,
    patterns: &mut Patterns<'a>,
    mut f: impl FnMut(&mut Searcher, Subject<'a>) -> Result<R>,
) -> Result<Column> {
    let texts = rows.reader(0);
    rows.map_each(|row| f(patterns.of_row(row)?, Subject { text: texts.get(row), row }))
}

fn bind(
    call: &Call<'_>,
    signature: Signature<'_>,
    returns: DataType,
    kernel: Kernel,
) -> Result<Bound> {
    let constant =
        call.constant(1).and_then(|pattern| pattern.as_str()).map(Regex::new).transpose()?;
    let is_total = call.arguments.len() == 2
        && returns == Boolean
        && constant.as_ref().is_some_and(Regex::is_linear);
    let signature = if is_total { signature.infallible() } else { signature };
    signature.returns(returns, move |rows| {
        let mut patterns = match &constant {
            Some(regex) => {
                let mut searcher = regex.searcher();
                searcher.look_ahead(&rows.columns[0]);
                Patterns::Constant(searcher.into())
            }
            None => {
                Patterns::Varying(rows.reader(1), Memo::new(|it| Ok(Regex::new(it)?.searcher())))
            }
        };
        kernel(rows, &mut patterns)
    })
}

fn extract<'a>(rows: Rows<'a>, patterns: &mut Patterns<'a>) -> Result<Column> {
    let (texts, indices) = (rows.reader::<Padded<'_>>(0), rows.reader::<i32>(2));
    rows.map_each(|row| {
        let (searcher, text, index) = (patterns.of_row(row)?, texts.get(row), indices.get(row));
        let found = searcher.first_group(Subject { text, row }, at_least_zero(index))?;
        if found.is_some() {
            check_group(searcher, index)?;
        }
        Ok(text.slice(found.unwrap_or_default()))
    })
}

fn extract_all<'a>(rows: Rows<'a>, patterns: &mut Patterns<'a>) -> Result<Column> {
    let (texts, indices) = (rows.reader::<Padded<'_>>(0), rows.reader::<i32>(2));
    let mut groups = ViewBuilder::<StringViewType>::new(rows.count, rows.columns);
    let lengths = Rows { returns: &Int32, ..rows }.map_each(|row| {
        let (searcher, text, index) = (patterns.of_row(row)?, texts.get(row), indices.get(row));
        searcher.capture_up_to(at_least_zero(index));
        count_matches(searcher, Subject { text, row }, |found| {
            let group = found.group(check_group(found, index)?);
            groups.push_padded(text.slice(group.unwrap_or_default()));
            Ok(())
        })
    })?;
    Shape::from_lengths(&lengths).arrays(groups.finish(None)?)
}

fn replace<'a>(rows: Rows<'a>, patterns: &mut Patterns<'a>) -> Result<Column> {
    let (texts, starts) = (rows.reader::<Padded<'_>>(0), rows.reader::<i32>(3));
    let [sources, templates] = [1, 2].map(|index| rows.reader::<&str>(index));
    let is_constant = sources.constant().and(templates.constant()).is_some();
    let mut latest: Option<((&str, &str), Replacement)> = None;
    rows.append_each(|row, out| {
        let (searcher, mut text, start) = (patterns.of_row(row)?, texts.get(row), starts.get(row));
        if start > 1 {
            let kept = text.as_str().width(start as usize - 1);
            text.slice(0..kept).append_to(out);
            text = text.slice(kept..text.len());
            if text.is_empty() {
                return Ok(());
            }
        }
        let given = || (sources.get(row), templates.get(row));
        let (_, replacement) = match &mut latest {
            Some(known) if is_constant || known.0 == given() => known,
            stale => stale.insert((given(), Replacement::new(given().1, searcher.regex())?)),
        };
        replacement.apply(
            searcher,
            if start > 1 { text.into() } else { Subject { text, row } },
            out,
        )
    })
}

fn count_matches(
    searcher: &mut Searcher,
    text: Subject<'_>,
    mut visit: impl FnMut(&Searcher) -> Result<()>,
) -> Result<i32> {
    let mut count = 0;
    searcher.for_each(text, |found, _| visit(found).map(|()| count += 1))?;
    Ok(count)
}

#[inline]
fn check_group(searcher: &Searcher, index: i32) -> Result<usize> {
    let last = searcher.regex().groups() - 1;
    match usize::try_from(index) {
        Ok(index) if index <= last => Ok(index),
        _ => Err(Error::data(format_args!(
            "the regular expression has no group {index}; its groups are 0, the whole match, to {last}; \
             if it has backslashes, write it in SQL as r'..', which keeps them"
        ))),
    }
}
