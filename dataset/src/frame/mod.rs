//! [`DataFrame`]: the operations that take columns by name.

mod group;
mod join;
mod nulls;
mod reshape;
mod sampling;
mod statistics;

use std::collections::HashSet;

use firesteel_core::{Error, Result};
use firesteel_plan::Plan;
use firesteel_plan::unresolved::{Expression, ExpressionKind, Relation, RelationKind};
use firesteel_text::regex::Regex;

pub use self::group::{GroupedFrame, PivotedFrame};
pub use self::join::JoinOn;
use crate::column::{expressions, name_parts, positions};
use crate::positions::{named, positions_of};
use crate::{Column, Dataset, IntoColumn, IntoColumns, IntoNames, Row, Window, col};

/// A dataset whose schema is a value, and whose columns go by name.
///
/// ```
/// # use firesteel::prelude::*;
/// let sales = Session::new().dataset([("tea", 3), ("jam", 5), ("tea", 4)]).to_df();
/// let totals = sales
///     .with_column_names(["item", "amount"])
///     .filter_by(col("amount").gt(3))
///     .group_by("item")
///     .agg(sum("amount").alias("total"));
/// assert_eq!(totals.sort("item").collect()?, [row!["jam", 5i64], row!["tea", 4i64]]);
/// # Ok::<(), firesteel::Error>(())
/// ```
pub type DataFrame = Dataset<Row>;

impl DataFrame {
    /// Computes columns. They may hold `"*"`, a generator such as `explode`, and windows.
    #[track_caller]
    pub fn select(&self, columns: impl IntoColumns) -> Self {
        self.then(RelationKind::Project(self.relation(), expressions(columns)))
    }

    /// Keeps the rows where `condition` is true. For a closure, use [`filter`](Self::filter).
    #[track_caller]
    #[doc(alias = "where")]
    pub fn filter_by(&self, condition: impl IntoColumn) -> Self {
        self.then(RelationKind::Filter(self.relation(), condition.into_column().expression))
    }
}

impl<T> Dataset<T> {
    /// This dataset's column `name`, or with `*` all of them, in any dataset that is built on it.
    /// That tells the sides of a join apart, even if one is made from the other.
    ///
    /// ```
    /// # use firesteel::prelude::*;
    /// let all = Session::new().range(0..4).to_df();
    /// let last = all.filter_by(col("id").eq(3));
    /// let pairs = all.join(&last, (all.col("id") + 1).eq(last.col("id")));
    /// assert_eq!(pairs.select(all.col("id")).collect()?, [row![2i64]]);
    /// # Ok::<(), firesteel::Error>(())
    /// ```
    #[track_caller]
    pub fn col(&self, name: &str) -> Column {
        let column = col(name);
        match &*column.expression.kind {
            ExpressionKind::Star(owner) if !owner.is_empty() => {
                Column::failed(Error::analysis(format_args!("select the struct of `{name}` first")))
            }
            ExpressionKind::Column(_) | ExpressionKind::Star(_) => {
                Column::of(ExpressionKind::Of(self.relation(), column.expression))
            }
            _ => column,
        }
    }

    /// Adds a column at the end, or replaces the one called `name`.
    #[track_caller]
    pub fn with_column(&self, name: &str, column: impl Into<Column>) -> DataFrame {
        self.with_columns([(name, column.into())])
    }

    /// Adds or replaces several columns at once. Each is computed from the columns as they were.
    #[track_caller]
    pub fn with_columns<'a>(
        &self,
        columns: impl IntoIterator<Item = (&'a str, Column)>,
    ) -> DataFrame {
        let mut added = Vec::new();
        for (name, column) in columns {
            added.push((name.to_owned(), column.alias(name).expression));
        }
        self.then_with(move |input, schema, _| {
            let (mut columns, mut names) = (positions(0..schema.len()), HashSet::new());
            for (name, added) in &added {
                if !names.insert(name.to_lowercase()) {
                    return Err(Error::analysis(format_args!("column `{name}` is given twice")));
                }
                named(schema, name).for_each(|at| columns[at] = added.clone());
                columns.extend(schema.position(name).is_none().then(|| added.clone()));
            }
            Ok(RelationKind::Project(input, columns))
        })
    }

    /// The columns whose whole names match a regular expression, in any letter case.
    pub fn col_regex(&self, pattern: &str) -> Result<Vec<Column>> {
        let (mut searcher, mut columns) =
            (Regex::new(&format!(r"(?i)\A(?:{pattern})\z"))?.searcher(), Vec::new());
        for name in self.columns()? {
            if searcher.is_match(name.as_str().into())? {
                columns.push(Column::of(ExpressionKind::Column(vec![name.into()])));
            }
        }
        Ok(columns)
    }

    /// What `steps` makes of this dataset, so that a function of your own can stand in a chain.
    pub fn transform<R>(&self, steps: impl FnOnce(&Self) -> R) -> R {
        steps(self)
    }

    /// The rows whose last column passes a test, without that column.
    #[track_caller]
    pub(crate) fn filter_by_last_column(
        &self,
        test: impl Fn(Column) -> Column + Send + Sync + 'static,
    ) -> Self {
        self.then_with(move |input, schema, origin| {
            let last = schema.len() - 1;
            let kept = RelationKind::Filter(input, test(Column::at(last)).expression);
            Ok(RelationKind::Project(Relation::new(kept, origin.clone()), positions(0..last)))
        })
    }

    /// Keeps the rows where a condition in SQL is true. Never splice outside text into one.
    #[track_caller]
    pub fn filter_sql(&self, condition: &str) -> Self {
        self.then(RelationKind::Filter(self.relation(), crate::expr(condition).expression))
    }

    /// Leaves out the columns with these names, which must exist. As in [`col`], a name may lead
    /// through an alias to one side of a join, or into a struct.
    #[track_caller]
    pub fn drop(&self, names: impl IntoNames) -> DataFrame {
        let names = names.into_names();
        self.then_with(move |input, schema, origin| {
            if names.iter().any(|name| name.contains('.') && schema.position(name).is_none()) {
                let paths = names.iter().map(|name| name_parts(name)).collect::<Result<_>>()?;
                let others =
                    Expression::new(ExpressionKind::StarExcept(vec![], paths), origin.clone());
                return Ok(RelationKind::Project(input, vec![others]));
            }
            let dropped = positions_of(schema, &names)?;
            let kept = (0..schema.len()).filter(|at| !dropped.contains(at));
            Ok(RelationKind::Project(input, positions(kept)))
        })
    }

    /// Leaves out columns that [`col`](Self::col) gave, such as the key of one side of a join.
    #[track_caller]
    pub fn drop_columns(&self, columns: impl IntoColumns) -> DataFrame {
        let columns = expressions(columns);
        let probe = move |input| RelationKind::Project(input, columns.clone());
        self.then_with_probe(probe, |input, [all, chosen]| {
            let (all, mut dropped) = (all.output(), chosen.output());
            if let Plan::Project(project) = chosen {
                for (column, item) in dropped.iter_mut().zip(&project.columns) {
                    if let Some(source) = item.value.as_column().filter(|_| !all.contains(column)) {
                        *column = source.clone();
                    }
                }
            }
            if let Some(other) = dropped.iter().find(|column| !all.contains(column)) {
                return Err(Error::analysis(format_args!(
                    "`{}` is not a column to drop",
                    other.name
                )));
            }
            let kept = (0..all.len()).filter(|&at| !dropped.contains(&all[at]));
            Ok(RelationKind::Project(input, positions(kept)))
        })
    }

    /// Gives the column `old`, which must exist, the name `new`.
    #[track_caller]
    #[doc(alias = "with_column_renamed")]
    pub fn rename(&self, old: &str, new: &str) -> DataFrame {
        let (old, new) = ([old.to_owned()], new.to_owned());
        self.then_with(move |input, schema, _| {
            let mut columns = positions(0..schema.len());
            for at in positions_of(schema, &old)? {
                columns[at] = Column::at(at).alias(&new).expression;
            }
            Ok(RelationKind::Project(input, columns))
        })
    }

    /// Names all the columns, in order.
    #[track_caller]
    pub fn with_column_names(&self, names: impl IntoNames) -> DataFrame {
        let names = names.into_names();
        self.then_with(move |input, schema, _| {
            let (given, columns) = (names.len(), schema.len());
            if given != columns {
                return Err(Error::analysis(format_args!("{given} names for {columns} columns")));
            }
            let named = |(at, name): (usize, &String)| Column::at(at).alias(name).expression;
            Ok(RelationKind::Project(input, names.iter().enumerate().map(named).collect()))
        })
    }

    /// Adds a last column that numbers the rows in their order, from zero.
    #[track_caller]
    pub fn with_row_index(&self, name: &str) -> DataFrame {
        let number = Column::call("count", vec![]).over(&Window::new().rows_between(..=0));
        self.to_df().select([col("*"), (number - 1i64).alias(name)])
    }
}
