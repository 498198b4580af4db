//! Java's templates for what replaces a match.

use firesteel_core::{Error, Result};

use super::{Regex, Searcher, Subject};
use crate::quoted;

/// Text in which `$1` and `${name}` stand for groups, and a backslash quotes the next character.
pub struct Replacement {
    pieces: Vec<Piece>,
    last_group: usize,
}

enum Piece {
    Text(String),
    Group(usize),
}

impl Replacement {
    /// Reads a template for the matches of `regex`.
    pub fn new(template: &str, regex: &Regex) -> Result<Self> {
        Self::parse(template, regex).ok_or_else(|| {
            let template = quoted(template);
            Error::data(format_args!(
                r"the replacement {template} names no group of the pattern after a $, or ends with \; write \$ and \\ for the characters"
            ))
        })
    }

    fn parse(mut rest: &str, regex: &Regex) -> Option<Self> {
        let mut pieces = Vec::new();
        while let Some(at) = rest.find(['$', '\\']) {
            pieces.push(Piece::Text(rest[..at].to_owned()));
            let after = &rest[at + 1..];
            let (piece, length) = if rest[at..].starts_with('\\') {
                after
                    .chars()
                    .next()
                    .map(|quoted| (Piece::Text(quoted.into()), quoted.len_utf8()))?
            } else if let Some((name, _)) = after.strip_prefix('{').and_then(|s| s.split_once('}'))
            {
                let index =
                    regex.0.group_names.iter().position(|own| own.as_deref() == Some(name))?;
                (Piece::Group(index), name.len() + 2)
            } else {
                // The number takes as many digits as still name a group.
                let digits = after.bytes().take_while(u8::is_ascii_digit).count();
                let numbers =
                    (1..=digits).map_while(|length| Some((after[..length].parse().ok()?, length)));
                let (index, length) =
                    numbers.take_while(|(index, _)| *index < regex.groups()).last()?;
                (Piece::Group(index), length)
            };
            pieces.push(piece);
            rest = &after[length..];
        }
        pieces.push(Piece::Text(rest.to_owned()));
        pieces.retain(|piece| !matches!(piece, Piece::Text(text) if text.is_empty()));
        let group = |piece: &Piece| if let Piece::Group(index) = piece { *index } else { 0 };
        Some(Self { last_group: pieces.iter().map(group).max().unwrap_or(0), pieces })
    }

    /// Appends `text`, with every match replaced.
    #[inline]
    pub fn apply(
        &self,
        searcher: &mut Searcher,
        subject: Subject<'_>,
        out: &mut String,
    ) -> Result<()> {
        searcher.capture_up_to(self.last_group);
        let (text, mut copied) = (subject.text, 0);
        searcher.for_each(subject, |searcher, found| {
            if copied < found.start {
                text.slice(copied..found.start).append_to(out);
            }
            for piece in &self.pieces {
                match piece {
                    Piece::Text(literal) => out.push_str(literal),
                    Piece::Group(index) => {
                        text.slice(searcher.group(*index).unwrap_or_default()).append_to(out)
                    }
                }
            }
            copied = found.end;
            Ok(())
        })?;
        if copied < text.len() {
            text.slice(copied..text.len()).append_to(out);
        }
        Ok(())
    }
}
