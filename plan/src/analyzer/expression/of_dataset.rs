//! Columns that are named by the dataset that they come from, as in `df.col("id")`.

use firesteel_core::{Error, Origin, Result};

use super::Resolver;
use crate::Expr;
use crate::analyzer::scope::Entry;
use crate::unresolved::{Expression, ExpressionKind, Relation};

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
        let refusal = |problem| Error::analysis(format_args!("column `{text}` {problem}"));
        let missing = || {
            refusal(
                "of that dataset is not among these: the dataset is not part of this one, or a step has dropped or replaced the column",
            )
        };
        // The occurrence is chosen before its columns are looked up. Otherwise another one would
        // stand in for it where a step has dropped them.
        let occurrences = self.analyzer.work.occurrences.borrow();
        let scope = match occurrences.find(dataset, self.analyzer.first_input)[..] {
            [Some(only)] => only,
            [] | [None] => return Err(missing()),
            _ => {
                return Err(refusal(
                    "is ambiguous: its dataset is on both sides of a join; give each side an `alias`, and take the column from that",
                ));
            }
        };
        let (own, members) = match &*name.kind {
            ExpressionKind::Column(path) => {
                let (entry, members) = scope.find(path)?.ok_or_else(|| scope.unknown(path))?;
                (vec![entry], members.len())
            }
            _ => (scope.visible().collect(), 0),
        };
        let in_input =
            |own: &Entry| self.input.entries().iter().find(|it| it.attribute == own.attribute);
        let entries: Vec<_> =
            own.into_iter().map(in_input).collect::<Option<_>>().ok_or_else(missing)?;
        Ok((entries, members))
    }
}
