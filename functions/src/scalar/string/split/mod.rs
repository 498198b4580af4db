//! `split`, and the generator that `explode(split(..))` becomes.

mod class;
mod general;

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, StringViewArray, UInt32Array};
use arrow::buffer::OffsetBuffer;
use firesteel_core::rows::{Input, Rows};
use firesteel_core::simd::BLOCK_BYTES;
use firesteel_core::views::Padded;
use firesteel_core::{Column, DataType, Error, ErrorKind, Flow, Result, Schema, Value, list_array};

use self::class::ClassSplitter;
use self::general::GeneralSplitter;
use crate::{Bound, Call, Function, Generated, GeneratorKernel, Kernel, Kind};

pub(super) fn define() -> Vec<Function> {
    vec![
        Function::scalar("split(str, regex[, limit])", split)
            .summary(
                "The pieces of `str` between the matches of `regex`, empty ones included. With a \
                 positive `limit` there are at most that many, and the last takes the rest.",
            )
            .example("split('a1b22c', '[0-9]')", r#"["a","b","","c"]"#),
        Function::new(Kind::Generator, "split_tokens(str, regex, keep_empty)", split_tokens),
    ]
}

/// A way to cut strings into pieces.
trait Splitter: Send + Sync {
    /// Cuts the strings of the first argument, by the pattern and any limit in the others.
    fn split(&self, arguments: Rows<'_>) -> Result<Pieces>;
}

/// The pieces of some strings. A null has none.
struct Pieces {
    values: ArrayRef,
    /// Works out how many pieces each string has, which many queries never ask.
    counts: Box<dyn Fn() -> Vec<usize>>,
}

/// `pattern` is given if it is constant and there is no limit.
fn splitter(pattern: Option<&Value>, keep_empty: bool) -> Box<dyn Splitter> {
    let pattern = pattern.and_then(Value::as_str);
    match pattern.and_then(|pattern| ClassSplitter::new(pattern, keep_empty)) {
        Some(splitter) => Box::new(splitter),
        None => Box::new(GeneralSplitter::new(pattern, keep_empty)),
    }
}

fn split(call: &Call<'_>) -> Result<Bound> {
    let is_unlimited = call.arguments.len() < 3
        || call.constant(2).and_then(Value::as_i64).is_some_and(|limit| limit <= 0);
    let splitter = splitter(call.constant(1).filter(|_| is_unlimited), true);
    let signature = call.takes([DataType::String, DataType::String]).optional(DataType::Int32, -1);
    signature.returns(DataType::array(DataType::String), move |rows| arrays(&*splitter, rows))
}

/// A kernel for `regexp_extract_all`, if the wanted group of each match is a run of one class.
pub(super) fn class_matches(
    pattern: &str,
    group: i64,
) -> Option<impl Fn(Rows<'_>) -> Result<Column> + use<>> {
    let splitter = ClassSplitter::of_matches(pattern, group)?;
    Some(move |rows: Rows<'_>| arrays(&splitter, rows))
}

/// A kernel for `regexp_replace` by a plain text, if the pattern is a class or a run of one.
pub(super) fn class_replacement(
    pattern: &str,
    new: &str,
) -> Option<impl Fn(Rows<'_>) -> Result<Column> + use<>> {
    let splitter = ClassSplitter::new(pattern, true).filter(|_| !new.contains(['$', '\\']))?;
    let (length, padded) = (new.len(), new.to_owned() + &" ".repeat(BLOCK_BYTES));
    Some(move |rows: Rows<'_>| {
        let Pieces { values, counts } = splitter.split(rows)?;
        let (starts, new) = (OffsetBuffer::<i64>::from_lengths(counts()), Padded::from(&*padded));
        let (pieces, new) = (Padded::values(&values), new.slice(0..length));
        rows.append_each(|row, out| {
            Padded::at(&pieces, starts[row] as usize).append_to(out);
            for piece in starts[row] as usize + 1..starts[row + 1] as usize {
                new.append_to(out);
                Padded::at(&pieces, piece).append_to(out);
            }
        })
    })
}

fn arrays(splitter: &dyn Splitter, rows: Rows<'_>) -> Result<Column> {
    let Pieces { values, counts } = splitter.split(rows)?;
    if i32::try_from(values.len()).is_err() {
        return Err(Error::new(ErrorKind::Limit, "a batch of strings has too many pieces"));
    }
    Ok(Column::flat(list_array(OffsetBuffer::from_lengths(counts()), values, rows.nulls())?))
}

fn split_tokens(call: &Call<'_>) -> Result<Bound> {
    call.expect_count(3..=3)?;
    let Some(&Value::Boolean(keep_empty)) = call.constant(2) else {
        return Err(call.mismatch(2, "a constant boolean"));
    };
    let kernel = Kernel::Generator(Arc::new(Tokens(splitter(call.constant(1), keep_empty))));
    let returns = DataType::Struct(Schema::new([("col", DataType::String)]));
    Ok(Bound::new([DataType::String, DataType::String, DataType::Boolean], returns, kernel))
}

/// Emits pieces as rows, and never makes a list.
struct Tokens(Box<dyn Splitter>);

/// The bytes that a word and its separator take, more or less.
const TYPICAL_PIECE_BYTES: usize = 6;

impl GeneratorKernel for Tokens {
    fn generate(
        &self,
        arguments: &[Column],
        _: usize,
        piece_rows: usize,
        emit: &mut dyn FnMut(Generated<'_>) -> Result<Flow>,
    ) -> Result<Flow> {
        let strings = arguments[0].flatten()?;
        let mut first = 0;
        for count in chunk_sizes(strings.as_string_view(), piece_rows * TYPICAL_PIECE_BYTES) {
            let chunk =
                [Column::Flat(strings.slice(first, count)), arguments[1].slice(first, count)];
            let Pieces { values, counts } =
                self.0.split(Rows::new(&chunk, count, &DataType::String))?;
            let parents = || -> UInt32Array {
                let rows = (first as u32..).zip(counts());
                UInt32Array::from_iter_values(
                    rows.flat_map(|(row, count)| std::iter::repeat_n(row, count)),
                )
            };
            if emit(Generated { columns: vec![Column::Flat(values)], parents: &parents })?
                == Flow::Enough
            {
                return Ok(Flow::Enough);
            }
            first += count;
        }
        Ok(Flow::More)
    }
}

/// The row counts of the chunks of `strings` that each just reach `bytes`.
fn chunk_sizes(strings: &StringViewArray, bytes: usize) -> impl Iterator<Item = usize> {
    let mut lengths = strings.lengths();
    std::iter::from_fn(move || {
        let (mut rows, mut total) = (0, 0);
        while total < bytes
            && let Some(length) = lengths.next()
        {
            rows += 1;
            total += length as usize + 1;
        }
        (rows > 0).then_some(rows)
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(96))]

        #[test]
        fn a_class_splits_as_its_regex_does(
            strings in prop::collection::vec(prop::option::of("[ab ,é✓𐐀😀]{0,90}|a{0,80}|[a ]{0,3}"), 0..6),
            pattern in prop::sample::select(vec![" ", "[ ,]", "[^a-b]", r"\W", "[^a]+", " +", r"[^\p{L}]+", r"\P{L}", "[é,]"]),
            keep_empty: bool,
        ) {
            let by_class = ClassSplitter::new(pattern, keep_empty).unwrap();
            let rows = strings.len();
            let value = Value::from(pattern).to_array(&DataType::String).unwrap();
            let columns = [Column::flat(StringViewArray::from(strings)), Column::Constant { value, rows }];
            let arguments = Rows::new(&columns, rows, &DataType::String);
            let expected = GeneralSplitter::new(Some(pattern), keep_empty).split(arguments).unwrap();
            let found = by_class.split(arguments).unwrap();
            prop_assert_eq!(&found.values, &expected.values);
            prop_assert_eq!((found.counts)(), (expected.counts)());
        }
    }
}
