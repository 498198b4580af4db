//! `MERGE`, `UPDATE` and `DELETE`, as one query of the rows that change.
//!
//! Each clause is a join of the target and the source. It gives the new values, the place of the old row,
//! and the kind of change. Their union goes to [`rewrite`].

mod assignments;

use std::sync::Arc;

use firesteel_catalog::Engine;
use firesteel_catalog::transactional::{Policy, conform};
use firesteel_core::{DataType, Origin, Result, Schema};
use firesteel_formats::table_format::{FILE_NUMBER, ROW_NUMBER};
use firesteel_plan::JoinKind;
use firesteel_plan::unresolved::{
    Expression, JoinCondition, Name, Relation, RelationKind, SetOperator,
};
use firesteel_sql::{Merge, MergeAction, MergeCase, MergeClause};

use self::assignments::{Assignments, new_columns};
use super::rewrite::{Change, KIND, Outcome, rewrite};
use super::{BUILD, column, filter, has_rows, named, step, text_of};
use crate::config::{Config, schema};
use crate::files::FileSet;
use crate::log::Log;
use crate::transaction::{Reads, Transaction};

pub(crate) fn merge(log: &Log, merge: &Merge, engine: &dyn Engine) -> Result<()> {
    let mut transaction = Transaction::begin(log, Some(log.existing()?), engine)?;
    let outcome = Changes::new(&mut transaction, merge.clone())?.apply(&mut transaction)?;
    let condition = merge.source.as_ref().map(|(_, on)| on).or(merge.clauses[0].condition.as_ref());
    transaction.parameter("predicate", serde_json::json!(Vec::from_iter(condition.map(text_of))));
    let Outcome { inserted, updated, deleted, copied, added_files, removed_files, .. } = outcome;
    let counts = [updated, deleted, copied, added_files, removed_files, inserted];
    let names: &[&str] = match merge.source {
        None => &[
            "numUpdatedRows",
            "numDeletedRows",
            "numCopiedRows",
            "numAddedFiles",
            "numRemovedFiles",
        ],
        Some(_) => &[
            "numTargetRowsUpdated",
            "numTargetRowsDeleted",
            "numTargetRowsCopied",
            "numTargetFilesAdded",
            "numTargetFilesRemoved",
            "numTargetRowsInserted",
        ],
    };
    names.iter().zip(counts).for_each(|(name, count)| transaction.metric(name, count));
    transaction.commit(merge.operation())
}

/// A merge whose source has been computed, so that all its joins see the same rows.
pub(super) struct Changes {
    merge: Merge,
    source_columns: Schema,
    /// The target before its schema evolves, which is what the clauses see.
    target: Arc<Config>,
}

impl Changes {
    pub(super) fn new(transaction: &mut Transaction<'_>, merge: Merge) -> Result<Self> {
        let target = transaction.config.clone();
        let mut changes = Self { merge, source_columns: Schema::default(), target };
        if let Some((rows, on)) = changes.merge.source.clone() {
            let (name, rows) = (name_of(&rows), changes.with_tables(rows));
            changes.source_columns = transaction.analyze(&rows)?.schema();
            let computed = transaction.engine.cache_rows(&rows, Origin::Unknown)?;
            changes.merge.source = Some((aliased(computed, name), on));
        }
        if changes.merge.evolves_schema {
            let added = new_columns(&changes.merge, &changes.source_columns);
            transaction.change_config(|config| schema::merge(&mut config.fields, &added))?;
        }
        Ok(changes)
    }

    pub(super) fn apply<'a>(self, transaction: &mut Transaction<'a>) -> Result<Outcome> {
        let only_deletes =
            self.merge.clauses.iter().all(|it| matches!(it.action, MergeAction::Delete));
        let target = transaction.file_set(transaction.files().iter().cloned());
        let target = target.with_config(&self.target).into_relation()?;
        let parts = (0..self.merge.clauses.len())
            .map(|at| self.of_clause(transaction, &target, at, only_deletes));
        let changes =
            step(RelationKind::SetOperation(SetOperator::UnionAll, parts.collect::<Result<_>>()?));
        transaction.analyze(&changes)?;
        let engine = transaction.engine;
        // New values are needed twice, and may differ each time.
        let changes =
            if only_deletes { changes } else { engine.cache_rows(&changes, Origin::Unknown)? };
        transaction.depend_on(Reads::Some(Box::new(move |files| self.depends_on(files, engine))));
        rewrite(transaction, &changes)
    }

    /// The changes of one clause. Unless the merge `only_deletes`, they start with the table's columns.
    fn of_clause(
        &self,
        transaction: &Transaction<'_>,
        target: &Relation,
        number: usize,
        only_deletes: bool,
    ) -> Result<Relation> {
        let MergeClause { case, action, .. } = &self.merge.clauses[number];
        let change = match (case, action) {
            (MergeCase::NotMatched, _) => Change::Insert,
            (_, MergeAction::Delete) => Change::Delete,
            _ => Change::Update,
        };
        let place = match change {
            Change::Insert => {
                [BUILD.literal(0, DataType::Int32), BUILD.literal(0i64, DataType::Int64)]
            }
            _ => [FILE_NUMBER, ROW_NUMBER].map(column),
        };
        let hidden = place.into_iter().chain([BUILD.literal(change as i32, DataType::Int32)]);
        let hidden =
            hidden.zip([FILE_NUMBER, ROW_NUMBER, KIND]).map(|(value, name)| named(value, name));
        let table = transaction.config.definition()?;
        let values = match change {
            Change::Delete if only_deletes => Vec::new(),
            Change::Delete => {
                let null = |data_type| BUILD.cast(&BUILD.null(), data_type);
                table
                    .schema()
                    .iter()
                    .map(|it| named(null(it.data_type.clone()), &it.name))
                    .collect()
            }
            _ => Assignments {
                merge: &self.merge,
                table: &table,
                target: &self.target.schema()?,
                source: &self.source_columns,
                case: *case,
            }
            .values(action)?,
        };
        let rows = self.rows_of(target, number);
        let rows = self.with_tables(step(RelationKind::Project(
            rows,
            values.into_iter().chain(hidden).collect(),
        )));
        if change == Change::Delete {
            return Ok(rows);
        }
        let given = transaction.engine.analyze_with_tables(&rows)?.0.schema();
        let policy =
            if self.merge.evolves_schema { Policy::SqlWithMissingMembers } else { Policy::Sql };
        conform(rows, &given, &table, policy)
    }

    /// The rows that a clause is the first to apply to.
    fn rows_of(&self, target: &Relation, number: usize) -> Relation {
        let (clauses, target) = (&self.merge.clauses, self.as_target(target.clone()));
        let MergeClause { case, condition, action } = &clauses[number];
        let earlier = clauses[..number].iter().filter(|clause| clause.case == *case);
        let never = BUILD.literal(false, DataType::Boolean);
        let earlier = earlier.map(|clause| {
            clause.condition.as_ref().map_or(never.clone(), |it| BUILD.is_not_true(it))
        });
        // Each guards those after it, which may fail.
        let condition = earlier
            .chain(condition.clone())
            .rev()
            .reduce(|later, it| BUILD.call("if", [&it, &later, &never]));
        let Some((source, on)) = self.merge.source.clone() else {
            return filter(target, condition);
        };
        let is_alone = clauses.iter().filter(|clause| clause.case == *case).count() == 1;
        match (case, action) {
            // A row may have several matches, as they all say the same.
            (MergeCase::Matched, MergeAction::Delete) if is_alone => {
                let on =
                    condition.iter().fold(on, |on, condition| BUILD.call("and", [&on, condition]));
                join(target, source, JoinKind::Semi, on)
            }
            (MergeCase::Matched, _) => filter(join(target, source, JoinKind::Inner, on), condition),
            (MergeCase::NotMatched, _) => {
                filter(join(source, target, JoinKind::Anti, on), condition)
            }
            (MergeCase::NotMatchedBySource, _) => {
                filter(join(target, source, JoinKind::Anti, on), condition)
            }
        }
    }

    /// Whether any row of `files` would take part.
    fn depends_on(&self, files: FileSet, engine: &dyn Engine) -> Result<bool> {
        let (target, clauses) =
            (files.with_config(&self.target).into_relation()?, &self.merge.clauses);
        let matched = self.merge.source.clone();
        let matched = matched
            .map(|(source, on)| join(self.as_target(target.clone()), source, JoinKind::Semi, on));
        let unmatched =
            (0..clauses.len()).filter(|&at| clauses[at].case == MergeCase::NotMatchedBySource);
        for rows in matched.into_iter().chain(unmatched.map(|at| self.rows_of(&target, at))) {
            if has_rows(self.with_tables(rows), engine)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn as_target(&self, rows: Relation) -> Relation {
        match &self.merge.alias {
            Some(alias) => aliased(rows, Some(alias.clone())),
            None if self.merge.table.is_empty() => rows,
            None => {
                let name = step(RelationKind::Named(self.merge.table.clone()));
                step(RelationKind::Bound(name, vec![(self.merge.table.clone(), rows)]))
            }
        }
    }

    fn with_tables(&self, rows: Relation) -> Relation {
        step(RelationKind::With(rows, self.merge.with.clone()))
    }
}

fn join(left: Relation, right: Relation, kind: JoinKind, on: Expression) -> Relation {
    step(RelationKind::Join(left, right, kind, JoinCondition::On(on)))
}

fn aliased(rows: Relation, name: Option<Name>) -> Relation {
    name.into_iter().fold(rows, |rows, name| step(RelationKind::Alias(rows, name, vec![])))
}

/// The name that qualifies the columns of a source.
fn name_of(source: &Relation) -> Option<Name> {
    match &*source.kind {
        RelationKind::Alias(_, name, _) => Some(name.clone()),
        RelationKind::Named(name) => name.last().cloned(),
        RelationKind::WithOptions(inner, _) | RelationKind::Bound(inner, _) => name_of(inner),
        _ => None,
    }
}
