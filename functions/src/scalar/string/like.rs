//! SQL's `like`, which is matched by searching for the pattern's literal pieces.

use firesteel_encoders::DataType::{self, Boolean};
use firesteel_encoders::{Error, Result};
use memchr::memmem::Finder;

use super::transform::write_lower;
use crate::rows::Memo;
use crate::text::quoted;
use crate::{Bound, Call, Function};

pub(super) fn define() -> Vec<Function> {
    vec![
        Function::scalar("like(str, pattern[, escape])", |call| bind(call, false))
            .summary("Whether all of the string matches, where `_` is any character and `%` any number of them. A backslash, or the escape, quotes those two.")
            .example("'firesteel' LIKE 'f%st_el'", "true"),
        Function::scalar("ilike(str, pattern[, escape])", |call| bind(call, true))
            .summary("The same as `like`, without regard to case.")
            .example("'Flint' ILIKE 'fl%'", "true"),
    ]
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
            let (mut lowered, mut patterns) = (String::new(), Memo::new(compile));
            let mut matches = |pattern: &Pattern, text: &str| {
                if ignores_case {
                    lowered.clear();
                    write_lower(text, &mut lowered);
                }
                pattern.matches(if ignores_case { &lowered } else { text }.as_bytes())
            };
            match &constant {
                Some(pattern) => rows.map(|text| matches(pattern, text)),
                None => rows.map(|(text, pattern)| Ok(matches(patterns.get(pattern)?, text))),
            }
        })?;
    bound.traits.infallible = infallible;
    Ok(bound)
}

/// The stretches between a pattern's `%` signs. Each has a fixed number of characters, so the
/// earliest place of one leaves the most room for the next.
struct Pattern(Vec<Stretch>);

struct Stretch {
    /// The literal text before, between and after the `_` signs.
    pieces: Vec<String>,
    /// Finds the first of them.
    finder: Finder<'static>,
}

impl Pattern {
    fn new(pattern: &str, escape: char, ignores_case: bool) -> Result<Self> {
        let (mut stretches, mut pieces, mut piece) = (Vec::new(), Vec::new(), String::new());
        let mut end_piece = |piece: &mut String, ends_stretch| {
            pieces.push(if ignores_case { piece.to_lowercase() } else { piece.clone() });
            piece.clear();
            if ends_stretch {
                let finder = Finder::new(&pieces[0]).into_owned();
                stretches.push(Stretch { pieces: std::mem::take(&mut pieces), finder });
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
        Ok(Self(stretches))
    }

    #[inline]
    fn matches(&self, text: &[u8]) -> bool {
        match &self.0[..] {
            [first, middle @ .., last] => (first
                .strip_start(text)
                .and_then(|rest| last.strip_end(rest)))
            .and_then(|rest| middle.iter().try_fold(rest, |rest, next| next.strip_earliest(rest)))
            .is_some(),
            only => only[0].strip_start(text).is_some_and(<[u8]>::is_empty),
        }
    }
}

impl Stretch {
    #[inline]
    fn strip_start<'t>(&self, text: &'t [u8]) -> Option<&'t [u8]> {
        self.strip_later_pieces(strip_prefix(text, self.pieces[0].as_bytes())?)
    }

    #[inline]
    fn strip_later_pieces<'t>(&self, text: &'t [u8]) -> Option<&'t [u8]> {
        self.pieces[1..].iter().try_fold(text, |rest, piece| {
            let width = rest.first()?.leading_ones().max(1) as usize;
            strip_prefix(&rest[width..], piece.as_bytes())
        })
    }

    #[inline]
    fn strip_end<'t>(&self, text: &'t [u8]) -> Option<&'t [u8]> {
        let rest = self.pieces[1..].iter().try_rfold(text, |rest, piece| {
            let rest = strip_suffix(rest, piece.as_bytes())?;
            Some(&rest[..rest.iter().rposition(|byte| starts_character(*byte))?])
        })?;
        strip_suffix(rest, self.pieces[0].as_bytes())
    }

    /// What follows the earliest match.
    #[inline]
    fn strip_earliest<'t>(&self, mut text: &'t [u8]) -> Option<&'t [u8]> {
        loop {
            text = &text[self.finder.find(text)?..];
            let is_aligned = text.first().is_none_or(|byte| starts_character(*byte));
            if is_aligned && let Some(rest) = self.strip_later_pieces(&text[self.pieces[0].len()..])
            {
                return Some(rest);
            }
            text = text.get(1..)?;
        }
    }
}

/// Most rows differ in the first byte, and most patterns have an empty end. Neither needs a call.
#[inline]
fn strip_prefix<'t>(text: &'t [u8], prefix: &[u8]) -> Option<&'t [u8]> {
    match prefix.first() {
        None => Some(text),
        first if first != text.first() => None,
        _ => text.strip_prefix(prefix),
    }
}

#[inline]
fn strip_suffix<'t>(text: &'t [u8], suffix: &[u8]) -> Option<&'t [u8]> {
    match suffix.last() {
        None => Some(text),
        last if last != text.last() => None,
        _ => text.strip_suffix(suffix),
    }
}

#[inline]
fn starts_character(byte: u8) -> bool {
    byte.leading_ones() != 1
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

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
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn matches_as_backtracking_does(text in "[aé€]{0,6}", pattern in "(%|[%_aé€]){0,6}") {
            let [characters, parts]: [Vec<_>; 2] = [&text, &pattern].map(|text| text.chars().collect());
            let found = Pattern::new(&pattern, '\\', false).unwrap().matches(text.as_bytes());
            prop_assert_eq!(found, plainly(&characters, &parts));
        }
    }
}
