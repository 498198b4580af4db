//! `MERGE` of typed rows into a Delta Lake table.

use std::marker::PhantomData;

use firesteel_core::{Error, Origin, Result};
use firesteel_encoders::Typed;
use firesteel_formats::SaveMode;
use firesteel_plan::unresolved::{
    Expression, ExpressionKind, Name, Relation, RelationKind, Select,
};
use firesteel_sql::{Merge, MergeAction, MergeCase, MergeClause};

use super::col::{columns, over};
use super::node::Node;
use super::scope::Scope;
use super::{Col, Columns, Condition, Operand, Selection};
use crate::{Column, DataFrame, Dataset, Window, col, lit, when};

const TARGET: &str = "target";
const SOURCE: &str = "source";

/// A merge that has yet to say which rows match. [`Dataset::merge_into`] makes one.
#[must_use]
pub struct MergeInto<T, S>(MergeWriter<T, S>);

/// A merge of rows of `S` into a table of `T`. The first clause that applies to a row decides.
#[must_use = "nothing changes until `run` is called"]
pub struct MergeWriter<T, S> {
    source: DataFrame,
    merge: Result<Merge>,
    rows: PhantomData<fn(T, S)>,
}

/// A new value for a field of the target. [`Col::set`] makes one.
pub struct Assignment(Result<(Vec<Name>, Expression)>);

impl<S: Typed> Dataset<S> {
    /// Puts these rows in the Delta `table`, each in place of any with the same `key`, in one commit.
    /// It creates the table if that is missing, and fails if two of the rows have one key.
    ///
    /// ```no_run
    /// # use firesteel::prelude::*;
    /// #[derive(Encoder)]
    /// struct Stock { item: String, amount: i64 }
    ///
    /// let counted = Session::new().read().csv("counted.csv").typed::<Stock>();
    /// counted.upsert("stock", |stock| stock.item)?;
    /// # Ok::<(), firesteel::Error>(())
    /// ```
    #[track_caller]
    pub fn upsert<K: Selection>(&self, table: &str, key: impl Fn(Columns<S>) -> K) -> Result<()> {
        let keys = |row| key(row).pick().into_keys();
        let of_key = Window::new().partition_by(over::<S, _>(keys)?);
        let problem =
            Column::call("raise_error", vec![lit("two rows of an upsert have the same key")]);
        let is_alone =
            when(Column::call("count", vec![lit(1)]).over(&of_key).gt(1), problem).otherwise(true);
        let checked = Select {
            items: vec![col("*").expression],
            qualify: Some(is_alone.expression),
            ..Select::default()
        };
        let rows: Self = self.then(RelationKind::Select(self.relation(), checked));
        let mut merge = rows.merge_into::<S>(table).0;
        merge.matches_if(|target, source| {
            let pairs = keys(target).into_iter().zip(keys(source));
            pairs.fold(lit(true), |all, (a, b)| all.and(Column::call("<=>", vec![a, b])))
        });
        self.limit(0).write().format("delta").mode(SaveMode::Ignore).save_as_table(table)?;
        merge.when_matched().update_all().when_not_matched().insert_all().run()
    }

    /// Starts a `MERGE` of these rows into the Delta `table`. `T` may leave out some of its columns.
    ///
    /// ```no_run
    /// # use firesteel::prelude::*;
    /// #[derive(Encoder)]
    /// struct Stock { item: String, amount: i64 }
    ///
    /// let moves = Session::new().read().csv("moves.csv").typed::<Stock>();
    /// moves.merge_into::<Stock>("stock")
    ///     .on(|stock, moved| stock.item.eq(moved.item))
    ///     .when_matched_and(|stock, moved| (stock.amount + moved.amount).eq(0)).delete()
    ///     .when_matched().update(|stock, moved| [stock.amount.set(stock.amount + moved.amount)])
    ///     .when_not_matched().insert_all()
    ///     .run()?;
    /// # Ok::<(), firesteel::Error>(())
    /// ```
    #[track_caller]
    pub fn merge_into<T: Typed>(&self, table: &str) -> MergeInto<T, S> {
        let merge = self.session().table_name(table).and_then(|table| {
            let (alias, names) = (
                Some(TARGET.into()),
                S::layout()?.schema().iter().map(|it| it.name.clone()).collect(),
            );
            let source =
                RelationKind::Alias(self.with_null_check().relation(), SOURCE.into(), names);
            let source = Some((Relation::new(source, Origin::Unknown), lit(false).expression));
            Ok(Merge { table, alias, source, clauses: vec![], evolves_schema: false, with: vec![] })
        });
        MergeInto(MergeWriter { source: self.to_df(), merge, rows: PhantomData })
    }
}

impl<T: Typed, S: Typed> MergeInto<T, S> {
    /// Says when a row of the target and one of the source match.
    pub fn on<C: Condition>(
        mut self,
        on: impl FnOnce(Columns<T>, Columns<S>) -> C,
    ) -> MergeWriter<T, S> {
        self.0.matches_if(|target, source| on(target, source).into_condition());
        self.0
    }
}

/// A clause that has yet to say what it does.
struct Clause<T, S> {
    writer: MergeWriter<T, S>,
    case: MergeCase,
    condition: Option<Expression>,
}

/// A clause for pairs of rows that match.
#[must_use]
pub struct WhenMatched<T, S>(Clause<T, S>);

/// A clause for the source's rows that have no match.
#[must_use]
pub struct WhenNotMatched<T, S>(Clause<T, S>);

/// A clause for the target's rows that have no match.
#[must_use]
pub struct WhenNotMatchedBySource<T, S>(Clause<T, S>);

impl<T: Typed, S: Typed> MergeWriter<T, S> {
    /// Starts a clause for pairs of rows that match.
    pub fn when_matched(self) -> WhenMatched<T, S> {
        WhenMatched(self.clause(MergeCase::Matched, |_, _| None))
    }

    /// The same, for those that meet a condition.
    pub fn when_matched_and<C: Condition>(
        self,
        test: impl FnOnce(Columns<T>, Columns<S>) -> C,
    ) -> WhenMatched<T, S> {
        WhenMatched(self.clause(MergeCase::Matched, |target, source| {
            Some(test(target, source).into_condition())
        }))
    }

    /// Starts a clause for the source's rows that have no match.
    pub fn when_not_matched(self) -> WhenNotMatched<T, S> {
        WhenNotMatched(self.clause(MergeCase::NotMatched, |_, _| None))
    }

    /// The same, for those that meet a condition.
    pub fn when_not_matched_and<C: Condition>(
        self,
        test: impl FnOnce(Columns<S>) -> C,
    ) -> WhenNotMatched<T, S> {
        WhenNotMatched(
            self.clause(MergeCase::NotMatched, |_, source| Some(test(source).into_condition())),
        )
    }

    /// Starts a clause for the target's rows that have no match.
    pub fn when_not_matched_by_source(self) -> WhenNotMatchedBySource<T, S> {
        WhenNotMatchedBySource(self.clause(MergeCase::NotMatchedBySource, |_, _| None))
    }

    /// The same, for those that meet a condition.
    pub fn when_not_matched_by_source_and<C: Condition>(
        self,
        test: impl FnOnce(Columns<T>) -> C,
    ) -> WhenNotMatchedBySource<T, S> {
        let test = |target, _| Some(test(target).into_condition());
        WhenNotMatchedBySource(self.clause(MergeCase::NotMatchedBySource, test))
    }

    /// Lets the table gain the source's columns that are assigned.
    pub fn with_schema_evolution(self) -> Self {
        Self { merge: self.merge.map(|merge| Merge { evolves_schema: true, ..merge }), ..self }
    }

    /// Makes all the changes in one commit.
    pub fn run(self) -> Result<()> {
        match self.merge? {
            merge if merge.clauses.is_empty() => Err(Error::analysis("a merge needs a clause")),
            merge => self.source.session().commands().merge(merge),
        }
    }

    fn matches_if(&mut self, on: impl FnOnce(Columns<T>, Columns<S>) -> Column) {
        let on = self.over_both(|target, source| Ok(on(target, source).expression));
        if let (Ok(Merge { source: Some((_, condition)), .. }), Some(on)) = (&mut self.merge, on) {
            *condition = on;
        }
    }

    fn clause(
        mut self,
        case: MergeCase,
        test: impl FnOnce(Columns<T>, Columns<S>) -> Option<Column>,
    ) -> Clause<T, S> {
        let condition = self.over_both(|target, source| Ok(test(target, source))).flatten();
        Clause { writer: self, case, condition: condition.map(|it| it.expression) }
    }

    /// Runs `build` on the columns of both sides. A failure is kept for [`run`](Self::run).
    fn over_both<R>(
        &mut self,
        build: impl FnOnce(Columns<T>, Columns<S>) -> Result<R>,
    ) -> Option<R> {
        let _scope = Scope::open();
        let built = row::<T>(TARGET).and_then(|target| build(target, row::<S>(SOURCE)?));
        built.map_err(|error| self.merge = Err(error)).ok()
    }
}

impl<T: Typed, S: Typed> Clause<T, S> {
    fn then(self, action: MergeAction) -> MergeWriter<T, S> {
        let Self { mut writer, case, condition } = self;
        if let Ok(merge) = &mut writer.merge {
            merge.clauses.push(MergeClause { case, condition, action });
        }
        writer
    }

    fn assign<A: IntoIterator<Item = Assignment>>(
        mut self,
        values: impl FnOnce(Columns<T>, Columns<S>) -> A,
    ) -> MergeWriter<T, S> {
        let pairs = self.writer.over_both(|target, source| {
            values(target, source).into_iter().map(|it| it.0).collect()
        });
        self.then(MergeAction::Assign(pairs.unwrap_or_default()))
    }
}

impl<T: Typed, S: Typed> WhenMatched<T, S> {
    /// Gives each column of the target the value of the source's column of that name.
    pub fn update_all(self) -> MergeWriter<T, S> {
        self.0.then(MergeAction::AssignAll)
    }

    /// Gives new values to some fields of the target.
    pub fn update<A: IntoIterator<Item = Assignment>>(
        self,
        values: impl FnOnce(Columns<T>, Columns<S>) -> A,
    ) -> MergeWriter<T, S> {
        self.0.assign(values)
    }

    /// Deletes the target's row.
    pub fn delete(self) -> MergeWriter<T, S> {
        self.0.then(MergeAction::Delete)
    }
}

impl<T: Typed, S: Typed> WhenNotMatched<T, S> {
    /// Inserts the source's row, whose columns go by name.
    pub fn insert_all(self) -> MergeWriter<T, S> {
        self.0.then(MergeAction::AssignAll)
    }

    /// Inserts a row with these values, which cannot use the target's. Other columns get their defaults.
    pub fn insert<A: IntoIterator<Item = Assignment>>(
        self,
        values: impl FnOnce(Columns<T>, Columns<S>) -> A,
    ) -> MergeWriter<T, S> {
        self.0.assign(values)
    }
}

impl<T: Typed, S: Typed> WhenNotMatchedBySource<T, S> {
    /// Gives new values to some fields of the row.
    pub fn update<A: IntoIterator<Item = Assignment>>(
        self,
        values: impl FnOnce(Columns<T>) -> A,
    ) -> MergeWriter<T, S> {
        self.0.assign(|target, _| values(target))
    }

    /// Deletes the row.
    pub fn delete(self) -> MergeWriter<T, S> {
        self.0.then(MergeAction::Delete)
    }
}

/// The columns of a side, by their names.
fn row<R: Typed>(side: &str) -> Result<Columns<R>> {
    let layout = R::layout()?;
    let member = |name: &Name| Column {
        expression: Expression::new(
            ExpressionKind::Column(vec![side.into(), name.clone()]),
            Origin::Unknown,
        ),
    };
    let mut members = Vec::from_iter(layout.schema().iter().map(|field| member(&field.name)));
    Ok(columns::<R>(match layout.is_spread() {
        true => Node::of_members(members, layout),
        false => Node::new(members.remove(0), layout),
    }))
}

impl<T: Typed> Col<T> {
    /// In a [merge](Dataset::merge_into), says that this field of the target is to get `value`.
    #[track_caller]
    pub fn set(self, value: impl Operand<T::Bare>) -> Assignment {
        Assignment(match &*Column::from(self).expression.kind {
            ExpressionKind::Column(path) if path.len() == 2 && &*path[0] == TARGET => {
                Ok((path.clone(), self.operand(value).expression))
            }
            _ => Err(Error::analysis("only a field of the merge's target can be set")
                .at(&Origin::caller())),
        })
    }
}
