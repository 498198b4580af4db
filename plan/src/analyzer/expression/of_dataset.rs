//! Columns that are named by the dataset that they come from, as in `df.col("id")`.

use firesteel_core::{Error, Origin, Result};

use super::Resolver;
use crate::Expr;
use crate::analyzer::scope::{Entry, Scope};
use crate::analyzer::{Analyzer, Rows};
use crate::unresolved::{Expression, ExpressionKind, Relation};

/// The columns that a relation has at one of its places in a query.
pub(in crate::analyzer) struct Occurrence {
    scope: Scope,
    is_side_of_join: bool,
}

impl Analyzer<'_> {
    pub(in crate::analyzer) fn note_occurrence(self, relation: &Relation, rows: &Rows) {
        let mut occurrences = self.work.occurrences.borrow_mut();
        let places = occurrences.entry(relation.address()).or_default();
        places.push(Occurrence { scope: rows.scope.clone(), is_side_of_join: false });
        if places.len() == 2 {
            self.work.repeated.borrow_mut().push(rows.plan.clone());
        }
    }

    /// Notes that `relation`, which was just analyzed, is a side of a join.
    pub(in crate::analyzer) fn note_side_of_join(self, relation: &Relation) {
        let mut occurrences = self.work.occurrences.borrow_mut();
        if let Some(latest) = occurrences.get_mut(&relation.address()).and_then(|it| it.last_mut())
        {
            latest.is_side_of_join = true;
        }
    }
}

impl<'a> Resolver<'a> {
    pub(super) fn column_of(
        self,
        dataset: &Relation,
        name: &Expression,
        origin: &Origin,
    ) -> Result<Expr> {
        let ExpressionKind::Column(path) = &*name.kind else { return self.resolve(name) };
        if self.analyzer.sorted == Some(dataset.address()) {
            return self.column(path, origin);
        }
        let (entries, members) = self.entries_of(dataset, name)?;
        let column = self.use_column(&entries[0].attribute, origin);
        let members = &path[path.len() - members..];
        members.iter().try_fold(column, |base, name| self.member(base, name, origin))
    }

    /// The input's entries that `name` stands for in `dataset`, and how many of its parts name members.
    ///
    /// If `dataset` is below both sides of a join, the name means the side that is `dataset` itself.
    pub(super) fn entries_of(
        self,
        dataset: &Relation,
        name: &Expression,
    ) -> Result<(Vec<&'a Entry>, usize)> {
        let text = match &*name.kind {
            ExpressionKind::Column(path) => path.join("."),
            _ => "*".to_owned(),
        };
        let in_input =
            |own: &Entry| self.input.entries().iter().find(|it| it.attribute == own.attribute);
        let (occurrences, mut found) = (self.analyzer.work.occurrences.borrow(), Vec::new());
        for Occurrence { scope, is_side_of_join } in
            occurrences.get(&dataset.address()).into_iter().flatten()
        {
            let (own, members) = match &*name.kind {
                ExpressionKind::Column(path) => {
                    let (entry, members) = scope.find(path)?.ok_or_else(|| scope.unknown(path))?;
                    (vec![entry], members.len())
                }
                _ => (scope.visible().collect(), 0),
            };
            let entries: Option<Vec<_>> = own.into_iter().map(in_input).collect();
            found.extend(entries.map(|entries| (*is_side_of_join, entries, members)));
        }
        if found.iter().any(|(is_side_of_join, ..)| *is_side_of_join) {
            found.retain(|(is_side_of_join, ..)| *is_side_of_join);
        }
        let problem = match found.pop() {
            Some((_, entries, members)) if found.is_empty() => return Ok((entries, members)),
            Some(_) => {
                "is ambiguous: its dataset is on both sides of a join; give each side an `alias`, and take the column from that"
            }
            None => {
                "of that dataset is not among these: the dataset is not part of this one, or a step has dropped or replaced the column"
            }
        };
        Err(Error::analysis(format_args!("column `{text}` {problem}")))
    }
}
