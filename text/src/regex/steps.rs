//! Compiles a pattern to steps that each take a whole literal or run of characters.

use regex_automata::util::look::Look;
use regex_syntax::hir::{self, Class, ClassUnicode, ClassUnicodeRange, Hir, HirKind, Repetition};

use crate::scan::{ByteClass, Needle};

const MOST_STEPS: usize = 128;
/// So many of a match's first bytes are looked for, a block at a time.
const OPENING_BYTES: usize = 3;

/// A pattern for a [`Stepper`](super::stepper::Stepper).
pub(super) struct Steps {
    pub list: Vec<MatchStep>,
    /// What each of a match's first bytes can be.
    pub opening: Vec<ByteClass>,
    pub least_bytes: usize,
    pub is_anchored: bool,
    /// Whether some step jumps back.
    pub has_loop: bool,
    /// Whether a match starts at the start, and the next byte settles each choice on its way.
    pub is_one_pass: bool,
    /// The unbounded run that the pattern starts with. If a match fails, so do all that start in it.
    pub leading_run: Option<usize>,
}

pub(super) enum MatchStep {
    Literal(Needle<String>),
    Repeat(ClassRun),
    /// Goes on with the next step, which starts with one of these bytes, or else with this one.
    Fork(ByteClass, usize),
    Jump(usize),
    /// Notes the place in this slot.
    Save(usize),
    Look(Look),
    Done,
}

/// From `least` to `most` characters of a class.
pub(super) struct ClassRun {
    pub ascii: ByteClass,
    /// The whole class, if it has more than ASCII.
    pub all: Option<ClassUnicode>,
    pub least: usize,
    pub most: usize,
    pub is_greedy: bool,
    /// The bytes that can come next, unless the run can only end where it must.
    pub stops: Option<ByteClass>,
}

impl Steps {
    /// Compiles a pattern, unless it is long, repeats something that can be empty, or is just some
    /// literals, which automata search for at least as well.
    pub fn new(pattern: &Hir) -> Option<Self> {
        (!pattern.properties().is_alternation_literal()).then_some(())?;
        let mut list = Vec::new();
        compile(pattern, &mut list)?;
        list.push(MatchStep::Done);
        for at in 0..list.len() {
            let next = Bytes::ahead(&list, at + 1, 0);
            match &mut list[at] {
                MatchStep::Fork(starts, _) => *starts = next.class(),
                MatchStep::Repeat(run) => {
                    let is_open = run.least < run.most && Bytes::of_run(run).overlaps(next);
                    run.stops = is_open.then(|| next.class());
                }
                _ => {}
            }
        }
        let least_bytes = pattern.properties().minimum_len()?;
        let opening =
            (0..least_bytes.min(OPENING_BYTES)).map(|at| Bytes::ahead(&list, 0, at).class());
        let first = list.iter().position(|step| !matches!(step, MatchStep::Save(_)));
        let is_anchored = pattern.properties().look_set_prefix().contains(hir::Look::Start);
        let is_settled = |(at, step): (usize, &MatchStep)| match step {
            MatchStep::Repeat(run) => run.stops.is_none(),
            MatchStep::Fork(_, other) => {
                let [first, second] = [at + 1, *other].map(|it| Bytes::ahead(&list, it, 0));
                first_to_read(&list[at + 1..]).is_some() && !first.overlaps(second)
            }
            _ => true,
        };
        Some(Self {
            is_one_pass: is_anchored && list.iter().enumerate().all(is_settled),
            opening: opening.collect(),
            least_bytes,
            has_loop: (0..)
                .zip(&list)
                .any(|(at, it)| matches!(it, MatchStep::Jump(to) if *to <= at)),
            is_anchored,
            leading_run: first.filter(
                |at| matches!(&list[*at], MatchStep::Repeat(run) if run.most == usize::MAX),
            ),
            list,
        })
    }
}

/// The step that `list` starts with, but for notes of places, if that takes at least one byte.
pub(super) fn first_to_read(list: &[MatchStep]) -> Option<&MatchStep> {
    let first = list.iter().find(|step| !matches!(step, MatchStep::Save(_)))?;
    matches!(first, MatchStep::Literal(_) | MatchStep::Repeat(ClassRun { least: 1.., .. }))
        .then_some(first)
}

fn compile(pattern: &Hir, list: &mut Vec<MatchStep>) -> Option<()> {
    match pattern.kind() {
        HirKind::Empty => {}
        HirKind::Literal(literal) => {
            list.push(MatchStep::Literal(Needle::new(String::from_utf8(literal.0.to_vec()).ok()?)));
        }
        HirKind::Class(_) => list.push(run(class_of(pattern)?, 1, Some(1), true)),
        HirKind::Look(look) => list.push(MatchStep::Look(Look::from_repr(look.as_repr())?)),
        HirKind::Repetition(repetition) => compile_repetition(repetition, list)?,
        HirKind::Capture(group) => {
            list.push(MatchStep::Save(2 * group.index as usize));
            compile(&group.sub, list)?;
            list.push(MatchStep::Save(2 * group.index as usize + 1));
        }
        HirKind::Concat(parts) => parts.iter().try_for_each(|part| compile(part, list))?,
        HirKind::Alternation(choices) => {
            let ((last, others), mut exits) = (choices.split_last()?, Vec::new());
            for choice in others {
                let branch = placeholder(list);
                compile(choice, list)?;
                exits.push(placeholder(list));
                list[branch] = fork(list.len());
            }
            compile(last, list)?;
            exits.into_iter().for_each(|exit| list[exit] = MatchStep::Jump(list.len()));
        }
    }
    (list.len() <= MOST_STEPS).then_some(())
}

fn compile_repetition(repetition: &Repetition, list: &mut Vec<MatchStep>) -> Option<()> {
    let &Repetition { min, max, greedy, ref sub } = repetition;
    if let Some(class) = class_of(sub) {
        list.push(run(class, min, max, greedy));
        return Some(());
    }
    (sub.properties().minimum_len()? > 0 || max == Some(1)).then_some(())?;
    (0..min).try_for_each(|_| compile(sub, list))?;
    let mut exits = Vec::new();
    for _ in 0..max.map_or(1, |max| max - min) {
        let start = list.len();
        // A lazy one first jumps to the exit, and comes back to the step after that.
        list.extend((!greedy).then(|| fork(start + 2)));
        exits.push(placeholder(list));
        compile(sub, list)?;
        list.extend(max.is_none().then_some(MatchStep::Jump(start)));
    }
    let end = list.len();
    exits
        .into_iter()
        .for_each(|exit| list[exit] = if greedy { fork(end) } else { MatchStep::Jump(end) });
    Some(())
}

fn placeholder(list: &mut Vec<MatchStep>) -> usize {
    list.push(MatchStep::Done);
    list.len() - 1
}

fn fork(otherwise: usize) -> MatchStep {
    MatchStep::Fork(Bytes::ANY.class(), otherwise)
}

fn run(class: ClassUnicode, least: u32, most: Option<u32>, is_greedy: bool) -> MatchStep {
    let ascii = ByteClass::new(|byte| has(&class, byte.into()), false);
    let (least, most) = (least as usize, most.map_or(usize::MAX, |most| most as usize));
    let all = Some(class).filter(|class| !class.is_ascii());
    MatchStep::Repeat(ClassRun { ascii, all, least, most, is_greedy, stops: None })
}

/// The characters of a pattern that matches just one.
fn class_of(pattern: &Hir) -> Option<ClassUnicode> {
    match pattern.kind() {
        HirKind::Class(Class::Unicode(class)) => Some(class.clone()),
        HirKind::Class(Class::Bytes(class)) => class.to_unicode_class(),
        HirKind::Literal(literal) => {
            let only = str::from_utf8(&literal.0).ok()?.parse().ok()?;
            Some(ClassUnicode::new([ClassUnicodeRange::new(only, only)]))
        }
        _ => None,
    }
}

#[inline]
pub(super) fn has(class: &ClassUnicode, character: char) -> bool {
    let ranges = class.ranges();
    let next = ranges.get(ranges.partition_point(|range| range.end() < character));
    next.is_some_and(|range| range.start() <= character)
}

/// A bit for each ASCII byte of a set, and whether it has any others.
#[derive(Clone, Copy, Default)]
struct Bytes(u128, bool);

impl Bytes {
    const ANY: Self = Self(u128::MAX, true);

    /// At least the bytes that can stand `distance` after the place where step `start` begins.
    fn ahead(list: &[MatchStep], start: usize, distance: usize) -> Self {
        let (mut found, mut pending) = (Self::default(), vec![(start, distance)]);
        let mut seen = vec![[false; OPENING_BYTES]; list.len()];
        while let Some((at, distance)) = pending.pop() {
            if at == list.len() || std::mem::replace(&mut seen[at][distance], true) {
                continue;
            }
            let mut add = |bytes: Self| found = Self(found.0 | bytes.0, found.1 | bytes.1);
            match &list[at] {
                MatchStep::Literal(text) => match text.as_str().as_bytes().get(distance) {
                    Some(&byte) => add(Self(1u128.unbounded_shl(byte.into()), !byte.is_ascii())),
                    None => pending.push((at + 1, distance - text.width())),
                },
                MatchStep::Repeat(run) => {
                    if run.most > distance || run.all.is_some() {
                        add(Self::of_run(run));
                    }
                    let most = if run.all.is_some() { distance } else { distance.min(run.most) };
                    pending.extend((run.least..=most).map(|taken| (at + 1, distance - taken)));
                }
                MatchStep::Fork(_, other) => {
                    pending.extend([(at + 1, distance), (*other, distance)])
                }
                MatchStep::Jump(to) => pending.push((*to, distance)),
                MatchStep::Look(Look::End) => {}
                MatchStep::Save(_) | MatchStep::Look(_) => pending.push((at + 1, distance)),
                MatchStep::Done => return Self::ANY,
            }
        }
        found
    }

    fn of_run(run: &ClassRun) -> Self {
        let members = (0..128).filter(|byte| run.ascii.contains(*byte));
        Self(members.fold(0, |all, byte| all | 1 << byte), run.all.is_some())
    }

    fn overlaps(self, other: Self) -> bool {
        self.0 & other.0 != 0 || (self.1 && other.1)
    }

    fn class(self) -> ByteClass {
        ByteClass::new(|byte| self.0 >> byte & 1 == 1, self.1)
    }
}
