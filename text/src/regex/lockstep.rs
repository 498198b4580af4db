//! Finds the first matches in many texts, one step of the pattern at a time for them all.
//!
//! Each text takes only the path that a backtracking matcher would try first, so a match that is
//! found is the right one. The loops have no branch on the text, and their rounds overlap. A text
//! whose path fails is left to the other engines, unless the pattern has no other path.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use firesteel_core::rows::Reader;
use firesteel_core::simd::{BLOCK_BYTES, level};
use firesteel_core::views::Padded;
use regex_automata::util::look::{Look, LookMatcher};

use super::steps::{ClassRun, MatchStep, Steps, first_to_read};

/// So many texts stay in the nearest cache from one step to the next.
const CHUNK_ROWS: usize = 128;

/// The place of a group that took no part.
pub(super) const NOWHERE: u32 = u32::MAX;

/// What is known of the first match in each row of a column.
#[derive(Default)]
pub(super) struct FirstMatches {
    /// Whether each row has a match, if that is known.
    outcomes: Vec<Option<bool>>,
    /// For each row, where each group starts and ends.
    places: Vec<u32>,
    slots: usize,
}

/// A row of a chunk, and how far its match has come.
#[derive(Clone, Copy, Default)]
struct Cursor {
    row: u32,
    at: u32,
}

/// Some neighbouring rows.
struct Chunk<'a, 't> {
    texts: &'a [Padded<'t>],
    outcomes: &'a mut [Option<bool>],
    places: &'a mut [u32],
    slots: usize,
}

impl FirstMatches {
    /// Searches `rows` texts, for as long as that settles most of them.
    pub fn of<'t>(
        steps: &Steps,
        groups: usize,
        column: &Reader<'t, Padded<'t>>,
        rows: usize,
    ) -> Self {
        let mut found = Self { slots: 2 * groups, ..Self::default() };
        let (mut texts, mut waiting) = (vec![], vec![vec![]; steps.list.len()]);
        for first in (0..rows).step_by(CHUNK_ROWS) {
            let (end, slots) = (rows.min(first + CHUNK_ROWS), found.slots);
            texts.clear();
            texts.extend((first..end).map(|row| column.get(row)));
            found.outcomes.resize(end, steps.is_one_pass.then_some(false));
            found.places.resize(end * slots, NOWHERE);
            let (outcomes, places) =
                (&mut found.outcomes[first..], &mut found.places[first * slots..]);
            let mut chunk = Chunk { texts: &texts, outcomes, places, slots };
            dispatch!(level(), simd => chunk.search(simd, steps, &mut waiting));
            if 2 * found.outcomes[first..].iter().flatten().count() < texts.len() {
                break;
            }
        }
        found
    }

    /// The places of the groups in the match of `row`, or that there is none, if that is known.
    #[inline(always)]
    pub fn get(&self, row: usize) -> Option<Option<&[u32]>> {
        let is_found = (*self.outcomes.get(row)?)?;
        Some(is_found.then(|| &self.places[row * self.slots..][..self.slots]))
    }
}

impl Chunk<'_, '_> {
    /// `waiting` has room for the cursors that jump ahead to each step.
    #[inline(always)]
    fn search<S: Simd>(&mut self, simd: S, steps: &Steps, waiting: &mut [Vec<Cursor>]) {
        let (texts, mut cursors) = (self.texts, self.start(simd, steps));
        self.save(0, &cursors);
        for (number, step) in steps.list.iter().enumerate() {
            cursors.append(&mut waiting[number]);
            match *step {
                MatchStep::Literal(ref literal) => advance(
                    texts,
                    &mut cursors,
                    #[inline(always)]
                    |text, at| (at + literal.width(), literal.is_at(text, at)),
                ),
                MatchStep::Repeat(ref run)
                    if run.most == 1 && run.all.is_none() && run.stops.is_none() =>
                {
                    advance(texts, &mut cursors, |text, at| {
                        let is_next =
                            text.as_bytes().get(at).is_some_and(|it| run.ascii.contains(*it));
                        (at + usize::from(is_next), is_next | (run.least == 0))
                    });
                }
                MatchStep::Repeat(ref run) => advance(
                    texts,
                    &mut cursors,
                    #[inline(always)]
                    |text, at| run.likeliest_end(simd, text, at),
                ),
                MatchStep::Look(Look::Start) => advance(texts, &mut cursors, |_, at| (at, at == 0)),
                MatchStep::Look(Look::End) => {
                    advance(texts, &mut cursors, |text, at| (at, at == text.len()));
                }
                MatchStep::Look(look) => advance(texts, &mut cursors, |text, at| {
                    (at, LookMatcher::new().matches(look, text.as_bytes(), at))
                }),
                MatchStep::Fork(ref starts, other) => {
                    let first = first_to_read(&steps.list[number + 1..]);
                    let may_go_on = |&Cursor { row, at }: &Cursor| {
                        let (text, at) = (texts[row as usize], at as usize);
                        match (first, text.as_bytes().get(at)) {
                            (Some(MatchStep::Literal(literal)), _) => literal.is_at(text, at),
                            (_, next) => next.map_or(first.is_none(), |it| starts.contains(*it)),
                        }
                    };
                    let (others, mut counts) = (&mut waiting[other], [0; 2]);
                    counts[1] = others.len();
                    others.resize(counts[1] + cursors.len(), Cursor::default());
                    for index in 0..cursors.len() {
                        let (cursor, goes_on) = (cursors[index], may_go_on(&cursors[index]));
                        (cursors[counts[0]], others[counts[1]]) = (cursor, cursor);
                        counts =
                            [counts[0] + usize::from(goes_on), counts[1] + usize::from(!goes_on)];
                    }
                    cursors.truncate(counts[0]);
                    others.truncate(counts[1]);
                }
                MatchStep::Jump(to) => waiting[to].append(&mut cursors),
                MatchStep::Save(slot) => self.save(slot, &cursors),
                MatchStep::Done => {
                    self.save(1, &cursors);
                    cursors.iter().for_each(|it| self.outcomes[it.row as usize] = Some(true));
                }
            }
        }
    }

    /// The first place in each text where a match may start. Texts without one are settled.
    #[inline(always)]
    fn start<S: Simd>(&mut self, simd: S, steps: &Steps) -> Vec<Cursor> {
        let mut cursors =
            Vec::from_iter((0..self.texts.len() as u32).map(|row| Cursor { row, at: 0 }));
        if steps.is_anchored {
            return cursors;
        }
        let (mut count, first) = (0, first_to_read(&steps.list));
        for ((row, &text), outcome) in (0..).zip(self.texts).zip(&mut *self.outcomes) {
            let start = match first {
                Some(MatchStep::Literal(literal)) => literal.find(simd, text, 0),
                _ => steps.first_start(simd, text),
            };
            cursors[count] = Cursor { row, at: start.unwrap_or(0) as u32 };
            count += usize::from(start.is_some());
            *outcome = start.is_none().then_some(false);
        }
        cursors.truncate(count);
        cursors
    }

    #[inline(always)]
    fn save(&mut self, slot: usize, cursors: &[Cursor]) {
        let (places, slots) = (&mut *self.places, self.slots);
        cursors.iter().for_each(|cursor| places[cursor.row as usize * slots + slot] = cursor.at);
    }
}

/// Moves each cursor to the place that `step` gives, and drops those for which it says false.
#[inline(always)]
fn advance<'t>(
    texts: &[Padded<'t>],
    cursors: &mut Vec<Cursor>,
    step: impl Fn(Padded<'t>, usize) -> (usize, bool),
) {
    let (all, mut count) = (&mut cursors[..], 0);
    for index in 0..all.len() {
        let Cursor { row, at } = all[index];
        let (at, goes_on) = step(texts[row as usize], at as usize);
        all[count] = Cursor { row, at: at as u32 };
        count += usize::from(goes_on);
    }
    cursors.truncate(count);
}

impl Steps {
    /// The first place that has the opening bytes of a match.
    #[inline(always)]
    fn first_start<S: Simd>(&self, simd: S, text: Padded<'_>) -> Option<usize> {
        let (past, mut block) = (self.past_last_start(text), 0);
        let mut starts = self.starts(simd, text, block, past);
        while block + BLOCK_BYTES < past && starts == 0 {
            block += BLOCK_BYTES;
            starts = self.starts(simd, text, block, past);
        }
        (starts != 0).then_some(block + starts.trailing_zeros() as usize)
    }
}

impl ClassRun {
    /// Where a run from `start` ends at the first try, and whether it matches at all.
    #[inline(always)]
    fn likeliest_end<S: Simd>(&self, simd: S, text: Padded<'_>, start: usize) -> (usize, bool) {
        let (least, end) = self.extent(simd, text, start);
        let Some(stops) = &self.stops else { return (end, least <= end) };
        let stop = super::stepper::stop(simd, text, stops, least, end + 1, self.is_greedy);
        (stop.unwrap_or(end), stop.is_some())
    }
}
