//! A bounded backtracking matcher, which reads text a block at a time.
//!
//! On short texts that is several times as quick as automata, above all with groups. It could take
//! exponential time, so it has a budget of steps that grows with the text that it has consumed.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use firesteel_core::simd::{BLOCK_BYTES, level};
use firesteel_core::views::{Padded, low_bits};
use regex_automata::util::look::LookMatcher;
use regex_automata::util::primitives::NonMaxUsize;

use super::steps::{ClassRun, MatchStep, Steps, has};
use crate::scan::ByteClass;

/// The initial budget of steps.
const FIRST_CREDIT: isize = 512;
/// Each step may leave a choice to remember.
const MOST_CREDIT: isize = 1 << 16;
/// About how many steps it takes an automaton to start a search.
const STEPS_PER_SEARCH: usize = 16;
/// In so many bytes, an automaton's search for literals makes up for its slower start.
const LONG_TEXT: usize = 256;
/// Going through so many bytes of a run counts as a step.
const BYTES_PER_STEP: usize = 16;

type Slot = Option<NonMaxUsize>;

/// One thread's state for searches by [`Steps`].
pub(super) struct Stepper {
    /// Once this is used up, the stepper answers no more.
    credit: isize,
    retreats: Vec<Retreat>,
    /// Where the leading run ended in the last attempt.
    leading_end: usize,
}

/// What to do when a step fails.
enum Retreat {
    /// Go on with this step, at this place.
    Resume(usize, usize),
    /// End the run at this step elsewhere, from one place up to but not at another.
    Stop(usize, usize, usize),
    Restore(usize, Slot),
}

impl Stepper {
    pub fn new() -> Self {
        Self { credit: FIRST_CREDIT, retreats: Vec::new(), leading_end: 0 }
    }

    /// Says whether there is a match from byte `from` on, and fills `slots` with its places. It
    /// gives no answer if an automaton would be the quicker.
    #[inline]
    pub fn search(
        &mut self,
        steps: &Steps,
        text: Padded<'_>,
        from: usize,
        slots: &mut [Slot],
    ) -> Option<bool> {
        let has_groups = slots.len() > 2;
        if self.credit < 0 || (!has_groups && text.len() - from > LONG_TEXT) {
            return None;
        }
        // Automata are much slower with groups.
        let shift = if has_groups { 0 } else { 2 };
        let earned = STEPS_PER_SEARCH + ((text.len() - from) >> shift);
        self.credit = MOST_CREDIT.min(self.credit + earned as isize);
        slots.fill(None);
        let found = dispatch!(level(), simd => self.find(simd, steps, text, from, slots));
        let Some(end) = found else { return (self.credit >= 0).then_some(false) };
        self.credit -= ((text.len() - end) >> shift) as isize;
        Some(true)
    }

    /// Where the first match ends.
    #[inline(always)]
    fn find<S: Simd>(
        &mut self,
        simd: S,
        steps: &Steps,
        text: Padded<'_>,
        mut block: usize,
        slots: &mut [Slot],
    ) -> Option<usize> {
        let past = steps.past_last_start(text);
        self.leading_end = 0;
        while block < past {
            let mut starts = steps.starts(simd, text, block, past);
            while starts != 0 {
                let start = block + starts.trailing_zeros() as usize;
                if let Some(end) = self.attempt(simd, steps, text, start, slots) {
                    if let [first, second, ..] = slots {
                        (*first, *second) = (NonMaxUsize::new(start), NonMaxUsize::new(end));
                    }
                    return Some(end);
                } else if self.credit < 0 {
                    return None;
                }
                starts &= !low_bits(self.leading_end.max(start + 1) - block);
            }
            block = self.leading_end.max(block + BLOCK_BYTES);
        }
        None
    }

    /// Where the match ends that starts at `at`, unless there is none or the credit runs out.
    #[inline(always)]
    fn attempt<S: Simd>(
        &mut self,
        simd: S,
        steps: &Steps,
        text: Padded<'_>,
        mut at: usize,
        slots: &mut [Slot],
    ) -> Option<usize> {
        self.retreats.clear();
        let mut next = 0;
        loop {
            let step = next;
            (next, self.credit) = (next + 1, self.credit - 1);
            match steps.list[step] {
                MatchStep::Literal(ref literal) if literal.is_at(text, at) => {
                    at += literal.width();
                    continue;
                }
                MatchStep::Repeat(ref run) => {
                    let (least, end) = run.extent(simd, text, at);
                    self.credit -= ((end - at) / BYTES_PER_STEP) as isize;
                    if steps.leading_run == Some(step) {
                        self.leading_end = end;
                    }
                    if least <= end && run.stops.is_none() {
                        at = end;
                        continue;
                    } else if least <= end {
                        self.retreats.push(Retreat::Stop(step, least, end + 1));
                    }
                }
                MatchStep::Fork(ref starts, other) => {
                    if text.as_bytes().get(at).is_none_or(|byte| starts.contains(*byte)) {
                        self.retreats.push(Retreat::Resume(other, at));
                    } else {
                        next = other;
                    }
                    continue;
                }
                MatchStep::Jump(to) => {
                    next = to;
                    continue;
                }
                MatchStep::Save(slot) => {
                    if let Some(place) = slots.get_mut(slot) {
                        let old = std::mem::replace(place, NonMaxUsize::new(at));
                        self.retreats.push(Retreat::Restore(slot, old));
                    }
                    continue;
                }
                MatchStep::Look(look) if LookMatcher::new().matches(look, text.as_bytes(), at) => {
                    continue;
                }
                MatchStep::Literal(_) | MatchStep::Look(_) => {}
                MatchStep::Done => return Some(at),
            }
            (next, at) = self.retreat(simd, steps, text, slots)?;
        }
    }

    /// The step and the place of the latest choice that is still open.
    #[inline(always)]
    fn retreat<S: Simd>(
        &mut self,
        simd: S,
        steps: &Steps,
        text: Padded<'_>,
        slots: &mut [Slot],
    ) -> Option<(usize, usize)> {
        while self.credit >= 0 {
            match self.retreats.pop()? {
                Retreat::Resume(step, at) => return Some((step, at)),
                Retreat::Restore(slot, old) => slots[slot] = old,
                Retreat::Stop(step, low, high) => {
                    let MatchStep::Repeat(ClassRun { stops: Some(stops), is_greedy, .. }) =
                        &steps.list[step]
                    else {
                        unreachable!("only a run with stops leaves a choice")
                    };
                    let Some(at) = stop(simd, text, stops, low, high, *is_greedy) else { continue };
                    let (low, high) = if *is_greedy { (low, at) } else { (at + 1, high) };
                    self.retreats.push(Retreat::Stop(step, low, high));
                    return Some((step + 1, at));
                }
            }
        }
        None
    }
}

impl Steps {
    /// The place from which on no match can start.
    #[inline(always)]
    pub(super) fn past_last_start(&self, text: Padded<'_>) -> usize {
        let past = (text.len() + 1).saturating_sub(self.least_bytes);
        if self.is_anchored { past.min(1) } else { past }
    }

    /// The places in a block, and before `past`, that have the opening bytes of a match.
    #[inline(always)]
    pub(super) fn starts<S: Simd>(
        &self,
        simd: S,
        text: Padded<'_>,
        block: usize,
        past: usize,
    ) -> u64 {
        let mut starts = edges(simd, text, block) & low_bits(past - block);
        for (distance, class) in self.opening.iter().enumerate() {
            starts &= class.mask(simd, text.block(simd, block + distance));
        }
        starts
    }
}

impl ClassRun {
    /// Where a run from `start` may first end, and where it must. The first is later if it fails.
    #[inline(always)]
    pub(super) fn extent<S: Simd>(
        &self,
        simd: S,
        text: Padded<'_>,
        start: usize,
    ) -> (usize, usize) {
        let (limit, mut end) = (text.len().min(start.saturating_add(self.most)), start);
        loop {
            let members = self.ascii.mask(simd, text.block(simd, end)) & low_bits(limit - end);
            end += members.trailing_ones() as usize;
            if members != u64::MAX {
                break;
            }
        }
        if self.all.is_some() && end < limit && !text.as_bytes()[end].is_ascii() {
            return self.extent_beyond_ascii(&text, start, end);
        }
        (start + self.least, end)
    }

    /// Goes on from `end`, up to which the run is ASCII.
    #[inline(never)]
    fn extent_beyond_ascii(&self, text: &str, start: usize, mut end: usize) -> (usize, usize) {
        let is_member = |next: &char| self.all.as_ref().is_some_and(|all| has(all, *next));
        let (mut count, mut least) = (end - start, start + self.least);
        for next in text[end..].chars().take(self.most - count).take_while(is_member) {
            least += if count < self.least { next.len_utf8() - 1 } else { 0 };
            (count, end) = (count + 1, end + next.len_utf8());
        }
        (least, end)
    }
}

/// The last place from `low` to before `high`, or else the first, that has one of `stops` or ends
/// the text.
#[inline(always)]
pub(super) fn stop<S: Simd>(
    simd: S,
    text: Padded<'_>,
    stops: &ByteClass,
    mut low: usize,
    mut high: usize,
    is_last: bool,
) -> Option<usize> {
    while low < high {
        let block = if is_last { low.max(high.saturating_sub(BLOCK_BYTES)) } else { low };
        let stops = stops.mask(simd, text.block(simd, block)) | !text.within(block);
        match stops & edges(simd, text, block) & low_bits(high - block) {
            0 if is_last => high = block,
            0 => low += BLOCK_BYTES,
            found if is_last => return Some(block + found.ilog2() as usize),
            found => return Some(block + found.trailing_zeros() as usize),
        }
    }
    None
}

/// The places in a block that are not inside a character.
#[inline(always)]
fn edges<S: Simd>(simd: S, text: Padded<'_>, block: usize) -> u64 {
    text.starts(simd, block) | !text.within(block)
}

#[cfg(test)]
mod tests {
    use arrow::array::StringViewArray;
    use firesteel_core::Column;
    use firesteel_core::rows::Reader;
    use proptest::prelude::*;
    use regex_automata::{Input, meta};

    use super::*;
    use crate::regex::lockstep::{FirstMatches, NOWHERE};

    fn patterns() -> impl Strategy<Value = String> {
        let atoms =
            vec!["a", "b", "ab", "é", " ", ".", "[ab]", "[^a]", "[bé]", "^", "$", r"\b", ""];
        let counts = vec!["*", "+", "?", "*?", "+?", "??", "{2}", "{1,3}", "{2,}?", "{0,2}?"];
        prop::sample::select(atoms).prop_map(String::from).prop_recursive(4, 12, 3, move |inner| {
            prop_oneof![
                3 => prop::collection::vec(inner.clone(), 2..4).prop_map(|parts| parts.concat()),
                1 => prop::collection::vec(inner.clone(), 2..4).prop_map(|parts| format!("({})", parts.join("|"))),
                1 => inner.clone().prop_map(|sub| format!("({sub})")),
                3 => (inner, prop::sample::select(counts.clone())).prop_map(|(sub, count)| format!("(?:{sub}){count}")),
            ]
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(900))]

        #[test]
        fn finds_the_groups_that_an_automaton_finds(
            pattern in prop_oneof![patterns(), patterns().prop_map(|it| format!("^(?:{it})$"))],
            texts in prop::collection::vec(("[ab]{0,4}|[abé€ ]{0,12}|[ab]{50,80}[bé ]{0,60}", 0..3usize), 4),
        ) {
            let Some(steps) = Steps::new(&regex_syntax::parse(&pattern).unwrap()) else { return Ok(()) };
            let automaton = meta::Regex::new(&pattern).unwrap();
            let column = Column::flat(StringViewArray::from_iter_values(texts.iter().map(|it| &it.0)));
            let (mut levels, groups) = (vec![], automaton.group_info().all_group_len());
            if !steps.has_loop {
                firesteel_core::simd::at_each_level(|| {
                    levels.push(FirstMatches::of(&steps, groups, &Reader::new(&column), texts.len()));
                });
            }
            for (row, (text, _)) in texts.iter().enumerate() {
                let mut slots = vec![None; 2 * groups];
                let is_match = automaton.search_slots(&Input::new(text), &mut slots).is_some();
                let places = Vec::from_iter(slots.iter().map(|it| it.map_or(NOWHERE, |at| at.get() as u32)));
                for found in levels.iter().filter_map(|firsts| firsts.get(row)) {
                    prop_assert_eq!(found, is_match.then_some(&places[..]), "{}", text);
                }
            }
            for (text, from) in &texts {
                let from = text.floor_char_boundary(*from);
                let mut expected = vec![None; automaton.group_info().slot_len()];
                let is_match = automaton.search_slots(&Input::new(text).range(from..), &mut expected).is_some();
                firesteel_core::simd::at_each_level(|| {
                    let mut slots = expected.clone();
                    if let Some(found) = Stepper::new().search(&steps, text.as_str().into(), from, &mut slots) {
                        assert_eq!(found.then_some(&slots), is_match.then_some(&expected), "{text}");
                    }
                });
            }
        }
    }

    #[test]
    fn gives_up_on_exponential_work() {
        let steps = Steps::new(&regex_syntax::parse("(a+)+b").unwrap()).unwrap();
        let mut stepper = Stepper::new();
        assert_eq!(stepper.search(&steps, "aab".into(), 0, &mut []), Some(true));
        assert_eq!(stepper.search(&steps, "a".repeat(99).as_str().into(), 0, &mut []), None);
    }
}
