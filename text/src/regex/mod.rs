//! Regular expressions in Java's syntax, which is Spark's.
//!
//! Most run in linear time: on a stepper while that is quick, and else on finite automata. Those
//! with lookaround, backreferences or possessive quantifiers, or with counted repeats too large for
//! an automaton, run on a backtracking engine, which gives up after a million steps.

mod empty_loops;
mod engines;
mod lockstep;
mod replacement;
mod stepper;
mod steps;
#[cfg(test)]
mod tests;
mod translate;

use std::ops::Range;
use std::sync::Arc;

use firesteel_core::rows::Reader;
use firesteel_core::views::Padded;
use firesteel_core::{Column, Error, ErrorKind, Result};
use regex_automata::util::primitives::NonMaxUsize;
use regex_automata::{Input, meta};

use self::engines::Engines;
use self::lockstep::{FirstMatches, NOWHERE};
pub use self::replacement::Replacement;
use self::stepper::Stepper;
pub use self::translate::translate;
use crate::quoted;

/// A compiled pattern. It is cheap to clone, and searches through a [`Searcher`].
#[derive(Clone)]
pub struct Regex(Arc<Engines>);

/// One thread's use of a [`Regex`].
pub struct Searcher {
    regex: Regex,
    cache: Option<meta::Cache>,
    stepper: Stepper,
    firsts: FirstMatches,
    /// Where each wanted group of the last match starts and ends.
    slots: Vec<Option<NonMaxUsize>>,
}

/// A text to search.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    /// The text.
    pub text: Padded<'a>,
    /// Its row in the column that the searcher has [looked ahead](Searcher::look_ahead) in.
    pub row: usize,
}

impl<'a, T: Into<Padded<'a>>> From<T> for Subject<'a> {
    /// A text that is in no row.
    fn from(text: T) -> Self {
        Self { text: text.into(), row: usize::MAX }
    }
}

impl Regex {
    /// Compiles `pattern`.
    pub fn new(pattern: &str) -> Result<Self> {
        Engines::compile(pattern).map(|engines| Self(Arc::new(engines)))
    }

    /// The number of groups, with group 0, the whole match.
    #[inline]
    pub fn groups(&self) -> usize {
        self.0.group_names.len()
    }

    /// Whether no search backtracks, so that none can give up.
    pub fn is_linear(&self) -> bool {
        self.0.backtracker.is_none()
    }

    /// Starts to search. Get one for a batch, not for each row.
    pub fn searcher(&self) -> Searcher {
        let idle = self.0.idle_caches.lock().ok().and_then(|mut caches| caches.pop());
        let cache = idle.or_else(|| self.0.automaton.as_ref().map(meta::Regex::create_cache));
        let (stepper, firsts, slots) = (Stepper::new(), FirstMatches::default(), vec![None; 2]);
        Searcher { regex: self.clone(), cache, stepper, firsts, slots }
    }
}

impl Searcher {
    /// The pattern.
    #[inline]
    pub fn regex(&self) -> &Regex {
        &self.regex
    }

    /// Makes searches record the groups up to `last`. They are quickest with group 0 alone.
    #[inline]
    pub fn capture_up_to(&mut self, last: usize) {
        let wanted = 2 * self.regex.groups().min(last + 1);
        if self.slots.len() != wanted {
            self.slots.resize(wanted, None);
        }
    }

    /// Looks for the first match in each of a flat column of strings, which is quicker in bulk.
    pub fn look_ahead(&mut self, texts: &Column) {
        if let Some(steps) = self.regex.0.steps.as_ref().filter(|steps| !steps.has_loop) {
            self.firsts =
                FirstMatches::of(steps, self.regex.groups(), &Reader::new(texts), texts.rows());
        }
    }

    /// Where the groups of the first match in `row` start and end, or that it has no match, if
    /// looking ahead has settled that. The row's string is `text`.
    #[inline(always)]
    fn known(&self, row: usize, text: &str) -> Option<Option<&[u32]>> {
        self.firsts.get(row).filter(|_| !self.regex.0.must_backtrack(text))
    }

    /// Whether the pattern matches anywhere in `text`.
    #[inline(always)]
    pub fn is_match(&mut self, text: Subject<'_>) -> Result<bool> {
        match self.known(text.row, &text.text) {
            Some(places) => Ok(places.is_some()),
            None => self.has_match(text.text),
        }
    }

    /// What group `index` of the first match covers, if there is a match. It is empty if the group
    /// took no part, or if there is no such group.
    #[inline(always)]
    pub fn first_group(&mut self, text: Subject<'_>, index: usize) -> Result<Option<Range<usize>>> {
        let Some(places) = self.known(text.row, &text.text) else {
            self.capture_up_to(index);
            return Ok(self.find(text.text, 0)?.map(|_| self.group(index).unwrap_or_default()));
        };
        Ok(places.map(|places| match places.as_chunks().0.get(index) {
            Some(&[start, end]) if start != NOWHERE => start as usize..end as usize,
            _ => 0..0,
        }))
    }

    /// The first match, whose groups it then has.
    #[inline(always)]
    fn first(&mut self, Subject { text, row }: Subject<'_>) -> Result<Option<Range<usize>>> {
        // Not `known`, which would borrow the slots too.
        let known = self.firsts.get(row).filter(|_| !self.regex.0.must_backtrack(&text));
        let Some(known) = known else { return self.find(text, 0) };
        let Some(places) = known else { return Ok(None) };
        for (slot, &place) in self.slots.iter_mut().zip(places) {
            *slot = NonMaxUsize::new(if place == NOWHERE { usize::MAX } else { place as usize });
        }
        Ok(Some(places[0] as usize..places[1] as usize))
    }

    #[inline]
    fn has_match(&mut self, text: Padded<'_>) -> Result<bool> {
        let Engines { automaton, steps, .. } = &*self.regex.0;
        if !self.regex.0.must_backtrack(&text) {
            let stepped = steps.as_ref().and_then(|it| self.stepper.search(it, text, 0, &mut []));
            if let Some(is_found) = stepped {
                return Ok(is_found);
            } else if let Some((automaton, cache)) = automaton.as_ref().zip(self.cache.as_mut()) {
                let input = Input::new(text.as_str()).earliest(true);
                return Ok(automaton.search_half_with(cache, &input).is_some());
            }
        }
        Ok(self.backtrack(&text, 0)?.is_some())
    }

    /// The first match that starts at or after byte `from`.
    #[inline(always)]
    pub fn find(&mut self, text: Padded<'_>, from: usize) -> Result<Option<Range<usize>>> {
        match &self.regex.0.steps {
            Some(steps) if from >= steps.past_last_start(text) => Ok(None),
            _ => self.search(text, from),
        }
    }

    #[inline]
    fn search(&mut self, text: Padded<'_>, from: usize) -> Result<Option<Range<usize>>> {
        let Self { regex, cache, stepper, slots, .. } = self;
        if regex.0.must_backtrack(&text) {
            return self.backtrack(&text, from);
        }
        let Engines { automaton, steps, .. } = &*regex.0;
        let is_found = match steps.as_ref().and_then(|it| stepper.search(it, text, from, slots)) {
            Some(is_found) => is_found,
            None if let Some((automaton, cache)) = automaton.as_ref().zip(cache.as_mut()) => {
                let input = Input::new(text.as_str()).range(from..);
                automaton.search_slots_with(cache, &input, slots).is_some()
            }
            None => return self.backtrack(&text, from),
        };
        Ok(self.group(0).filter(|_| is_found))
    }

    fn backtrack(&mut self, text: &str, from: usize) -> Result<Option<Range<usize>>> {
        let backtracker =
            self.regex.0.backtracker.as_ref().expect("one engine or the other applies");
        let found = backtracker.captures_from_pos(text, from).map_err(|error| {
            Error::new(
                ErrorKind::Limit,
                format_args!("a regular expression gave up on {}: {error}", quoted(text)),
            )
        })?;
        let Some(groups) = found else { return Ok(None) };
        for (index, slots) in self.slots.as_chunks_mut().0.iter_mut().enumerate() {
            *slots = groups
                .get(index)
                .map_or([None; 2], |group| [group.start(), group.end()].map(NonMaxUsize::new));
        }
        Ok(self.group(0))
    }

    /// Visits the matches in turn. As in Java, an empty one may directly follow another match.
    #[inline]
    pub fn for_each(
        &mut self,
        subject: Subject<'_>,
        mut visit: impl FnMut(&Self, Range<usize>) -> Result<()>,
    ) -> Result<()> {
        let (text, mut next) = (subject.text, self.first(subject)?);
        while let Some(found) = next {
            visit(self, found.clone())?;
            let mut from = found.end;
            if found.is_empty() {
                let Some(next) = text[from..].chars().next() else { break };
                from += next.len_utf8();
            }
            next = self.find(text, from)?;
        }
        Ok(())
    }

    /// What a recorded group of the last match covers, if it took part.
    #[inline]
    pub fn group(&self, index: usize) -> Option<Range<usize>> {
        Some((*self.slots.get(2 * index)?)?.get()..self.slots[2 * index + 1]?.get())
    }
}

impl Drop for Searcher {
    fn drop(&mut self) {
        if let Ok(mut caches) = self.regex.0.idle_caches.lock() {
            caches.extend(self.cache.take());
        }
    }
}
