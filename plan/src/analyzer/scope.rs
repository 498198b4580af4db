//! The names under which a relation's columns are known.

use std::fmt::Write;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use ahash::AHashMap;
use firesteel_core::{Error, Result, Schema, near_matches, same_name};

use crate::Attribute;
use crate::logical::SEARCHES;
use crate::unresolved::Name;

/// Up to this many columns, a search beats an index.
const SEARCHED_COLUMNS: usize = 32;
/// How many names an error lists.
const LISTED_NAMES: usize = 30;

/// A plan's columns, in its order, as a query may name them. It is cheap to clone.
#[derive(Clone, Debug, Default)]
pub(super) struct Scope {
    columns: Arc<Columns>,
    /// What a DataFrame's `select` chose these columns from.
    before: Option<Arc<Scope>>,
}

#[derive(Debug, Default)]
struct Columns {
    entries: Vec<Entry>,
    /// The positions of the visible entries.
    visible: Vec<usize>,
    searches: AtomicUsize,
    by_name: OnceLock<AHashMap<String, Vec<usize>>>,
}

/// One column of a [`Scope`].
#[derive(Clone, Debug)]
pub(super) struct Entry {
    pub attribute: Attribute,
    /// The name of its table, perhaps after that of a database.
    pub table: Option<Arc<[Name]>>,
    pub visibility: Visibility,
}

/// How a column can be reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Visibility {
    Visible,
    /// It needs its table's name, as does a key that a `USING` join merged with the other side's.
    Merged,
    /// A fact about a row, such as its file. It is left out of `*`, and yields to other columns.
    Metadata,
}

impl Scope {
    pub fn entries(&self) -> &[Entry] {
        &self.columns.entries
    }

    pub fn visible(&self) -> impl Iterator<Item = &Entry> {
        self.columns.visible.iter().map(|&position| &self.entries()[position])
    }

    /// The visible column at `index`.
    pub fn get(&self, index: usize) -> Option<&Entry> {
        self.columns.visible.get(index).map(|&position| &self.entries()[position])
    }

    /// The names and types of the visible columns.
    pub fn schema(&self) -> Schema {
        self.visible().map(|entry| entry.attribute.to_field()).collect()
    }

    pub fn before(&self) -> Option<&Self> {
        self.before.as_deref()
    }

    /// These columns, as a choice from those of `before`.
    pub fn after(&self, before: Self) -> Self {
        Self { columns: self.columns.clone(), before: Some(Arc::new(before)) }
    }

    /// These columns and then the other's.
    pub fn beside(&self, other: &Self) -> Self {
        self.entries().iter().chain(other.entries()).cloned().collect()
    }

    /// What `table.*` stands for, or with no name what `*` does.
    pub fn table_columns(&self, table: &[Name]) -> Vec<&Entry> {
        let merged = self.entries().iter().filter(|entry| entry.visibility == Visibility::Merged);
        merged.chain(self.visible()).filter(|entry| entry.answers_to(table)).collect()
    }

    /// The column that `path` starts with, and the rest of the path, which names struct members.
    pub fn find<'p>(&self, path: &'p [Name]) -> Result<Option<(&Entry, &'p [Name])>> {
        // A table's name wins over a struct's, so the longest qualifier is tried first.
        for split in (0..path.len().min(4)).rev() {
            let (table, name) = (&path[..split], &path[split]);
            let mut found = self.named(name);
            found.retain(|entry| entry.answers_to(table));
            if found.iter().any(|entry| entry.visibility != Visibility::Metadata) {
                found.retain(|entry| entry.visibility != Visibility::Metadata);
            }
            if found.iter().all(|entry| entry.table == found[0].table) {
                prefer_exact(&mut found, |entry| entry.attribute.name == *name);
            }
            match found[..] {
                [] => {}
                [entry] => return Ok(Some((entry, &path[split + 1..]))),
                _ => return Err(ambiguous_name(&path[..=split], &found)),
            }
        }
        Ok(None)
    }

    fn named(&self, name: &str) -> Vec<&Entry> {
        let entries = self.entries();
        if entries.len() <= SEARCHED_COLUMNS
            || self.columns.searches.fetch_add(1, Relaxed) < SEARCHES
        {
            return entries.iter().filter(|entry| same_name(&entry.attribute.name, name)).collect();
        }
        let by_name = self.columns.by_name.get_or_init(|| {
            let mut by_name = AHashMap::<_, Vec<_>>::new();
            for (position, entry) in entries.iter().enumerate() {
                by_name.entry(entry.attribute.name.to_lowercase()).or_default().push(position);
            }
            by_name
        });
        let positions = by_name.get(&name.to_lowercase()).into_iter().flatten();
        positions.map(|&position| &entries[position]).collect()
    }

    /// The error for a column that is not here.
    pub fn unknown(&self, path: &[Name]) -> Error {
        let name = |entry: &Entry| match path.len() {
            1 => entry.attribute.name.to_string(),
            _ => entry.full_name(),
        };
        let known: Vec<_> = self.visible().map(name).collect();
        unknown_name("column", &path.join("."), &known)
    }
}

impl FromIterator<Entry> for Scope {
    fn from_iter<I: IntoIterator<Item = Entry>>(entries: I) -> Self {
        let entries: Vec<_> = entries.into_iter().collect();
        let visible =
            (0..entries.len()).filter(|&position| entries[position].is_visible()).collect();
        let columns = Arc::new(Columns { entries, visible, ..Columns::default() });
        Self { columns, before: None }
    }
}

impl Entry {
    pub fn is_visible(&self) -> bool {
        self.visibility == Visibility::Visible
    }

    /// Whether the column may be named after `table`, which is empty for a bare name.
    fn answers_to(&self, table: &[Name]) -> bool {
        if table.is_empty() {
            return self.visibility != Visibility::Merged;
        }
        let own = self.table.as_deref().unwrap_or_default();
        own.len() >= table.len() && same_path(&own[own.len() - table.len()..], table)
    }

    fn full_name(&self) -> String {
        match self.table.as_deref() {
            Some([.., table]) => format!("{table}.{}", self.attribute.name),
            _ => self.attribute.name.to_string(),
        }
    }
}

impl From<Attribute> for Entry {
    fn from(attribute: Attribute) -> Self {
        Self { attribute, table: None, visibility: Visibility::Visible }
    }
}

pub(super) fn same_path(a: &[Name], b: &[Name]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same_name(a, b))
}

/// Narrows `matches` to those in a name's own letter case, if there are any. The keys of a JSON
/// object may differ in nothing else.
pub(super) fn prefer_exact<T>(matches: &mut Vec<T>, is_exact: impl Fn(&T) -> bool) {
    if matches.iter().any(&is_exact) {
        matches.retain(is_exact);
    }
}

fn ambiguous_name(path: &[Name], found: &[&Entry]) -> Error {
    let choices: Vec<_> = found.iter().map(|entry| format!("`{}`", entry.full_name())).collect();
    let detail = match choices.iter().all(|choice| *choice == choices[0]) {
        true => "several have that name; rename one, or give their tables aliases".to_owned(),
        false => format!("it could be {}", choices.join(" or ")),
    };
    Error::analysis(format_args!("column `{}` is ambiguous: {detail}", path.join(".")))
}

/// The error for a `kind` of thing called `name`, with near matches and the `known` names.
pub fn unknown_name(kind: &str, name: &str, known: &[impl AsRef<str>]) -> Error {
    let mut message = format!("there is no {kind} `{name}`");
    let near = near_matches(name, known.iter().map(AsRef::as_ref));
    if !near.is_empty() {
        _ = write!(message, " (did you mean `{}`?)", near.join("` or `"));
    }
    if !known.is_empty() {
        let listed: Vec<_> = known.iter().take(LISTED_NAMES).map(AsRef::as_ref).collect();
        _ = write!(message, "; the {kind}s are `{}`", listed.join("`, `"));
    }
    if known.len() > LISTED_NAMES {
        _ = write!(message, " and {} more", known.len() - LISTED_NAMES);
    }
    Error::analysis(message)
}
