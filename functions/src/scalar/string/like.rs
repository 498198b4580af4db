//! SQL's `like`, which is matched by searching for the pattern's literal pieces.

use arrow::array::AsArray;
use arrow::buffer::BooleanBuffer;
use fearless_simd::{Simd, dispatch};
use firesteel_core::DataType::{self, Boolean};
use firesteel_core::rows::{Rows, bits};
use firesteel_core::simd::level;
use firesteel_core::views::Padded;
use firesteel_core::{Column, Error, Result, Value};
use firesteel_text::quoted;
use firesteel_text::scan::{Joined, Needle, Pieces, rows_with_pieces};

use super::case::Case;
use crate::memo::Memo;
use crate::{Bound, Call, Function};

pub(super) fn define() -> Vec<Function> {
    vec![
        Function::scalar("like(str, pattern[, escape])", |call| bind(call, false))
            .summary("Whether all of the string matches, where `_` is any character and `%` any number of them. A backslash, or the escape, quotes those two.")
            .example("'firesteel' LIKE 'f%st_el'", "true"),
        Function::scalar("ilike(str, pattern[, escape])", |call| bind(call, true))
            .summary("The same as `like`, without regard to case.")
            .example("'Flint' ILIKE 'fl%'", "true"),
        // The optimizer makes it of several searches under `or`.
        Function::scalar("contains_any_piece(str, piece, ...)", bind_any),
    ]
}

fn bind_any(call: &Call<'_>) -> Result<Bound> {
    call.expect_count(2..)?;
    let piece = |at| {
        call.constant(at)
            .and_then(Value::as_str)
            .ok_or_else(|| call.mismatch(at, "a constant string"))
    };
    let pieces = Pieces::new(&(1..call.arguments.len()).map(piece).collect::<Result<Vec<_>>>()?)?;
    call.takes(vec![DataType::String; call.arguments.len()]).infallible().returns(
        Boolean,
        move |rows| match Joined::of(&rows.columns[0]) {
            Some(joined) => Ok(rows.booleans(pieces.rows_with_any(&joined))),
            None => rows.map(|text: &str| pieces.are_in(text.as_bytes())),
        },
    )
}

fn bind(call: &Call<'_>, ignores_case: bool) -> Result<Bound> {
    call.expect_count(2..=3)?;
    let given = call.constant(2).and_then(|escape| escape.as_str()?.parse().ok());
    let escape = if call.arguments.len() == 2 { Some('\\') } else { given };
    let escape = escape.ok_or_else(|| call.mismatch(2, "a constant of one character"))?;
    let compile = move |pattern: &str| Pattern::new(pattern, escape, ignores_case);
    let constant = call
        .constant(1)
        .and_then(|pattern| pattern.as_str())
        .and_then(|pattern| compile(pattern).ok());
    let infallible = constant.is_some();
    let mut bound =
        call.takes(vec![DataType::String; call.arguments.len()]).returns(Boolean, move |rows| {
            let mut columns = rows.columns.to_vec();
            if ignores_case {
                columns[0] = Case::Lower.convert(rows)?;
            }
            let rows = Rows { columns: &columns, ..rows };
            if let Some(pattern) = &constant {
                return Ok(pattern.matches_rows(rows));
            }
            if let Column::Constant { value, .. } = &columns[1]
                && let Some(Some(pattern)) = value.as_string_view().iter().next()
                && let Ok(pattern) = compile(pattern)
            {
                return Ok(pattern.matches_rows(rows));
            }
            let mut patterns = Memo::new(compile);
            rows.map(|(text, pattern)| {
                let pattern = patterns.get(pattern)?;
                Ok(dispatch!(level(), simd => pattern.matches(simd, text)))
            })
        })?;
    bound.traits.infallible = infallible;
    Ok(bound)
}

/// The segments between a pattern's `%` signs. Each has a fixed number of characters, so the
/// earliest match of one leaves the most room for the next.
struct Pattern(Vec<Segment>);

/// The literal text before the first `_` sign, and that after each.
struct Segment {
    first: Needle<String>,
    later: Vec<Needle<String>>,
}

impl Pattern {
    fn new(pattern: &str, escape: char, ignores_case: bool) -> Result<Self> {
        let (mut segments, mut pieces, mut piece) = (Vec::new(), Vec::new(), String::new());
        let mut end_piece = |piece: &mut String, ends_segment| {
            pieces.push(Needle::new(if ignores_case {
                piece.to_lowercase()
            } else {
                piece.clone()
            }));
            piece.clear();
            if ends_segment {
                segments
                    .push(Segment { first: pieces.remove(0), later: std::mem::take(&mut pieces) });
            }
        };
        let mut characters = pattern.chars();
        while let Some(next) = characters.next() {
            if next == escape {
                let escaped = characters.next().filter(|next| ['_', '%', escape].contains(next));
                piece.push(escaped.ok_or_else(|| {
                    let pattern = quoted(pattern);
                    Error::data(format_args!("in the pattern {pattern}, {escape} must come before _, % or another {escape}"))
                })?);
            } else if next == '_' || next == '%' {
                end_piece(&mut piece, next == '%');
            } else {
                piece.push(next);
            }
        }
        end_piece(&mut piece, true);
        Ok(Self(segments))
    }

    /// Whether each string of the first argument matches.
    fn matches_rows(&self, rows: Rows<'_>) -> Column {
        if let Some(found) =
            self.pieces().and_then(|pieces| rows_with_pieces(&rows.columns[0], &pieces))
        {
            return rows.booleans(found);
        }
        let mut likely = match &self.0[0].first {
            prefix if prefix.width() > 0 => prefix.starts_rows(rows),
            _ => BooleanBuffer::new_set(rows.count),
        };
        if matches!(&self.0[..], [first, last] if first.later.is_empty() && last.is_empty()) {
            return rows.booleans(likely);
        }
        if let Some(nulls) = rows.nulls() {
            likely &= nulls.inner();
        }
        let texts = rows.reader::<Padded<'_>>(0);
        rows.booleans(dispatch!(level(), simd => {
            bits::refine(&likely, #[inline(always)] |row| self.matches(simd, texts.get(row)))
        }))
    }

    /// The pieces of a pattern that has `%` around each, and no `_`.
    fn pieces(&self) -> Option<Vec<&str>> {
        let [first, middle @ .., last] = &self.0[..] else { return None };
        (first.is_empty() && last.is_empty()).then_some(())?;
        middle
            .iter()
            .map(|segment| segment.later.is_empty().then(|| segment.first.as_str()))
            .collect()
    }

    #[inline(always)]
    fn matches<S: Simd>(&self, simd: S, mut text: Padded<'_>) -> bool {
        let [first, middle @ .., last] = &self.0[..] else {
            return self.0[0].end_from(text, 0) == Some(text.len());
        };
        if !first.is_empty() {
            let Some(end) = first.end_from(text, 0) else { return false };
            text = text.slice(end..text.len());
        }
        let Some((final_middle, middle)) = middle.split_last() else {
            return last.start_at_end(text).is_some();
        };
        if !last.is_empty() {
            let Some(start) = last.start_at_end(text) else { return false };
            text = text.slice(0..start);
        }
        let mut from = 0;
        for segment in middle {
            let Some(end) = segment.earliest_end(simd, text, from) else { return false };
            from = end;
        }
        final_middle.earliest_end(simd, text, from).is_some()
    }
}

impl Segment {
    #[inline(always)]
    fn is_empty(&self) -> bool {
        self.first.width() == 0 && self.later.is_empty()
    }

    /// Where it ends, if it stands at `start`.
    #[inline(always)]
    fn end_from(&self, text: Padded<'_>, start: usize) -> Option<usize> {
        let mut at = self.first.is_at(text, start).then_some(start + self.first.width())?;
        for piece in &self.later {
            at += text.as_bytes().get(at)?.leading_ones().max(1) as usize;
            at += piece.is_at(text, at).then_some(piece.width())?;
        }
        Some(at)
    }

    /// Where it starts, if `text` ends with it.
    #[inline(always)]
    fn start_at_end(&self, mut text: Padded<'_>) -> Option<usize> {
        for piece in self.later.iter().rev() {
            let before = piece.ends(text).then(|| text.len() - piece.width())?;
            text = text.slice(0..text.floor_char_boundary(before.checked_sub(1)?));
        }
        self.first.ends(text).then_some(text.len().wrapping_sub(self.first.width()))
    }

    /// Where its earliest match ends, from `from` on.
    #[inline(always)]
    fn earliest_end<S: Simd>(&self, simd: S, text: Padded<'_>, mut from: usize) -> Option<usize> {
        loop {
            let found = self.first.find(simd, text, from);
            if self.later.is_empty() {
                return found.map(|start| start + self.first.width());
            }
            let start = found?;
            if text.is_char_boundary(start)
                && let Some(end) = self.end_from(text, start)
            {
                return Some(end);
            }
            from = start + 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use arrow::array::StringViewArray;
    use proptest::prelude::*;

    use super::*;

    fn plainly(text: &[char], pattern: &[char]) -> bool {
        match pattern {
            [] => text.is_empty(),
            ['%', rest @ ..] => (0..=text.len()).any(|skipped| plainly(&text[skipped..], rest)),
            [next, rest @ ..] => {
                text.first().is_some_and(|first| *next == '_' || first == next)
                    && plainly(&text[1..], rest)
            }
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(1000))]

        #[test]
        fn matches_as_backtracking_does(text in "[aé€]{0,6}", pattern in "(%|[%_aé€]){0,6}") {
            let [characters, parts]: [Vec<_>; 2] = [&text, &pattern].map(|text| text.chars().collect());
            let pattern = Pattern::new(&pattern, '\\', false).unwrap();
            let columns = [Column::flat(StringViewArray::from(vec![text]))];
            firesteel_core::simd::at_each_level(|| {
                let found = pattern.matches_rows(Rows::new(&columns, 1, &Boolean));
                assert_eq!(found.values().as_boolean().value(0), plainly(&characters, &parts));
            });
        }
    }
}
