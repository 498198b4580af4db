//! PostgreSQL's identifiers.

use std::fmt;

use firesteel_core::{Error, Result};

/// The server cuts a longer name short, so that it may be another's.
const MAX_NAME_BYTES: usize = 63;

/// A table's name, perhaps after that of its schema. It displays quoted.
#[derive(Clone, Debug, PartialEq)]
pub struct TableName(Vec<String>);

impl TableName {
    /// Reads a name as the server does: a part without double quotes is folded to lower case.
    pub fn parse(text: &str) -> Result<Self> {
        let wrong = || {
            Error::analysis(
                "`dbtable` must be a name such as sales.\"Orders\", or a query in parentheses \
                 with an alias",
            )
        };
        let (mut parts, mut rest) = (Vec::new(), text.trim());
        loop {
            let (part, after) = first_part(rest).ok_or_else(wrong)?;
            check_length(&part)?;
            parts.push(part);
            match after.strip_prefix('.') {
                Some(next) => rest = next,
                None if after.is_empty() => return Ok(Self(parts)),
                None => return Err(wrong()),
            }
        }
    }

    /// The name without that of the schema.
    pub fn last(&self) -> &str {
        self.0.last().map_or("", String::as_str)
    }
}

fn first_part(text: &str) -> Option<(String, &str)> {
    let Some(mut rest) = text.strip_prefix('"') else {
        let is_bare = |c: char| c.is_ascii_alphanumeric() || "_$".contains(c) || !c.is_ascii();
        let (part, rest) = text.split_at(text.find(|c| !is_bare(c)).unwrap_or(text.len()));
        return (!part.is_empty()).then(|| (part.to_ascii_lowercase(), rest));
    };
    let mut part = String::new();
    loop {
        let (piece, after) = rest.split_once('"')?;
        part.push_str(piece);
        let Some(after) = after.strip_prefix('"') else {
            return (!part.is_empty()).then_some((part, after));
        };
        part.push('"');
        rest = after;
    }
}

impl fmt::Display for TableName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Vec::from_iter(self.0.iter().map(|part| quoted(part))).join("."))
    }
}

pub fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

pub fn comma_separated(items: impl IntoIterator<Item = String>) -> String {
    Vec::from_iter(items).join(", ")
}

pub fn check_length(name: &str) -> Result<()> {
    if name.len() <= MAX_NAME_BYTES {
        return Ok(());
    }
    Err(Error::analysis(format_args!(
        "the name `{name}` is longer than PostgreSQL's {MAX_NAME_BYTES} bytes; choose a shorter one"
    )))
}
