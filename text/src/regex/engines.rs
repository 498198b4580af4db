//! Compiles a pattern for each engine that it needs.

use std::error::Error as _;
use std::fmt::Display;
use std::sync::Mutex;

use fancy_regex::CompileError;
use firesteel_core::{Error, Result};
use regex_automata::meta;
use regex_syntax::hir::Hir;

use super::empty_loops::has_empty_loop;
use super::steps::Steps;
use super::translate::{LINE_BREAKS, Repeats, Translation};
use crate::quoted;

pub(super) struct Engines {
    /// Takes `$` for the very end of the text. Java's also matches before a last line break.
    pub automaton: Option<meta::Regex>,
    /// The same pattern as the automaton's.
    pub steps: Option<Steps>,
    /// For the patterns that have no automaton, and the texts that it would get wrong.
    pub backtracker: Option<fancy_regex::Regex>,
    pub group_names: Vec<Option<String>>,
    /// The states that automata have built so far, kept from batch to batch.
    pub idle_caches: Mutex<Vec<meta::Cache>>,
    has_text_end: bool,
}

impl Engines {
    pub fn compile(pattern: &str) -> Result<Self> {
        let translate =
            |repeats| Translation::of(pattern, repeats).map_err(|it| invalid(pattern, it));
        let mut translation = translate(Repeats::InAutomata)?;
        if has_empty_loop(&translation.pattern) {
            translation = translate(Repeats::AsLoops)?;
        }
        let parse = |regular: String| {
            regex_syntax::parse(&regular).map_err(|error| match &error {
                regex_syntax::Error::Parse(error) => invalid(pattern, error.kind()),
                regex_syntax::Error::Translate(error) => invalid(pattern, error.kind()),
                _ => invalid(pattern, error),
            })
        };
        let regular = translation.regular().map(parse).transpose()?;
        let automaton = regular.as_ref().map_or(Ok(None), |it| build_automaton(it, pattern))?;
        let looping = || {
            let built = build_backtracker(&translate(Repeats::AsLoops)?, pattern)?;
            built.ok_or_else(|| invalid(pattern, "it is too large"))
        };
        let backtracker = match automaton {
            Some(_) if !translation.has_text_end => None,
            None if regular.is_some() => Some(looping()?),
            _ => Some(build_backtracker(&translation, pattern)?.map_or_else(looping, Ok)?),
        };
        let owned = |name: Option<&str>| name.map(str::to_owned);
        let group_names = match &automaton {
            Some(automaton) => {
                automaton.group_info().all_names().map(|name| owned(name.2)).collect()
            }
            None => backtracker.iter().flat_map(|regex| regex.capture_names()).map(owned).collect(),
        };
        Ok(Self {
            automaton,
            steps: regular.as_ref().and_then(Steps::new),
            backtracker,
            group_names,
            idle_caches: Mutex::default(),
            has_text_end: translation.has_text_end,
        })
    }

    /// Whether the other engines would get `$` wrong in `text`.
    #[inline]
    pub fn must_backtrack(&self, text: &str) -> bool {
        // Printable ASCII, which most texts end with, needs no decoding.
        let may_break = || !matches!(text.as_bytes().last(), Some(b' '..=b'~'));
        self.has_text_end && may_break() && text.ends_with(LINE_BREAKS)
    }
}

/// The automaton, unless it would be too large.
fn build_automaton(regular: &Hir, pattern: &str) -> Result<Option<meta::Regex>> {
    match meta::Builder::new().build_from_hir(regular) {
        Ok(regex) => Ok(Some(regex)),
        Err(error) if error.size_limit().is_some() => Ok(None),
        Err(error) => Err(invalid(pattern, error.source().unwrap_or(&error))),
    }
}

/// The backtracking engine, unless one of the automata that it uses would be too large.
fn build_backtracker(
    translation: &Translation,
    pattern: &str,
) -> Result<Option<fancy_regex::Regex>> {
    let ascii: fn(char) -> char = |letter| letter.to_ascii_lowercase();
    let mut builder = fancy_regex::RegexBuilder::new(&translation.pattern);
    match builder.backref_fold((!translation.folds_unicode).then_some(ascii)).build() {
        Ok(regex) => Ok(Some(regex)),
        Err(fancy_regex::Error::CompileError(error)) if is_size_limit(&error) => Ok(None),
        Err(error) => Err(invalid(pattern, error)),
    }
}

fn is_size_limit(error: &CompileError) -> bool {
    matches!(error, CompileError::InnerError(error) if error.size_limit().is_some())
}

fn invalid(pattern: &str, why: impl Display) -> Error {
    Error::data(format_args!("{} is not a valid regular expression: {why}", quoted(pattern)))
}
