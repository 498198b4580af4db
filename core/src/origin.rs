use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::panic::Location;
use std::sync::Arc;

use unicode_width::UnicodeWidthStr;

use crate::printable::steers;
use crate::redact;
use crate::serialization::Remote;

/// The Rust line or the span of SQL that built a step of a query.
///
/// All origins compare equal, so that they never make two equal expressions differ.
#[derive(Clone, Debug, Default)]
pub enum Origin {
    /// The step was made by the engine.
    #[default]
    Unknown,
    /// A call in the user's program.
    Rust(&'static Location<'static>),
    /// Part of a SQL text.
    Sql {
        /// The whole text.
        text: Arc<str>,
        /// The bytes of `text` to point at.
        span: Range<u32>,
    },
    /// Either of those, in another process.
    Remote(Remote),
}

/// How many characters of a long SQL line to show on each side of the place.
const CONTEXT_CHARS: usize = 60;

impl Origin {
    /// The line that called the enclosing `#[track_caller]` function.
    #[track_caller]
    pub fn caller() -> Self {
        Self::Rust(Location::caller())
    }

    /// Whether there is a place to point at.
    pub fn is_known(&self) -> bool {
        !matches!(self, Self::Unknown)
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unknown => Ok(()),
            Self::Rust(location) => write!(f, "  at {location}"),
            Self::Remote(Remote::Rust(location)) => write!(f, "  at {location}"),
            Self::Remote(Remote::Sql(_, span)) => write!(f, "  at byte {} of the SQL", span.start),
            Self::Sql { text, span } => underline(f, text, span.start as usize..span.end as usize),
        }
    }
}

fn underline(f: &mut fmt::Formatter<'_>, text: &str, span: Range<usize>) -> fmt::Result {
    let (before, after) = text.split_at(text.floor_char_boundary(span.start));
    let line = before.matches('\n').count() + 1;
    let start = before.len();
    let before = before.rsplit('\n').next().unwrap_or_default();
    let after = after.lines().next().unwrap_or_default();
    let column = before.chars().count() + 1;
    write!(f, "  at line {line}, column {column}")?;

    // A credential may be on a later line than its name, but not past a line that ends a statement.
    let earlier = text[..start - before.len()].split_inclusive('\n').rev();
    let earlier = earlier.take_while(|line| !line.trim_end().ends_with(';'));
    let lead_bytes = earlier.map(str::len).sum::<usize>() + before.len();
    let statement = &text[start - lead_bytes..start + after.len()];
    if redact(statement) != statement {
        return Ok(());
    }

    let marked = after[..after.floor_char_boundary(span.len())].chars().count().min(CONTEXT_CHARS);
    let part = |text: &str, skipped, taken| -> String {
        text.chars().skip(skipped).take(taken).map(|c| if steers(c) { ' ' } else { c }).collect()
    };
    let lead = part(before, (column - 1).saturating_sub(CONTEXT_CHARS), CONTEXT_CHARS);
    let excerpt = format!("{lead}{}", part(after, 0, marked + CONTEXT_CHARS));
    let (indent, marked) = (lead.width(), part(after, 0, marked).width().max(1));
    write!(f, "\n  {excerpt}\n  {:indent$}{:^<marked$}", "", "")
}

impl PartialEq for Origin {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Origin {}

impl Hash for Origin {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}
