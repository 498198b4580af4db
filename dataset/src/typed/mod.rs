//! Typed columns: expressions that the compiler checks and the optimizer still sees.
//!
//! Steps such as [`Dataset::filter_by`] and [`Dataset::select`] take a closure over a [`Col`]. Each
//! stands for an untyped expression, so the plan is the one that a [`DataFrame`] or SQL would make.
//! The traits here say what may go where, and a program seldom needs to name them.

mod aggregates;
mod cases;
mod col;
mod collections;
mod convert;
mod decimal;
mod join;
mod json_strings;
mod merge;
mod methods;
mod node;
mod operand;
mod operators;
mod record;
mod rows;
mod scope;
mod selection;
mod unsigned;
mod view;
mod window;

use std::marker::PhantomData;

use firesteel_core::{Origin, Result, Schema};
use firesteel_encoders::{Encoder, Layout, Typed};
use firesteel_plan::unresolved::{Grouping, RelationKind};

pub use self::aggregates::{
    AnyColumn, Count, NumericColumn, avg, count, count_distinct, count_of, max, min, sum,
};
pub use self::cases::Cases;
pub use self::col::{Col, Columns};
pub use self::collections::Collection;
use self::convert::with_types_of;
pub use self::merge::{
    Assignment, MergeInto, MergeWriter, WhenMatched, WhenNotMatched, WhenNotMatchedBySource,
};
pub use self::methods::{Calendar, Clock, Text};
pub use self::operand::{IntoCol, Operand};
pub use self::operators::{Number, Summable};
pub use self::record::{FieldValue, Record};
use self::selection::Picked;
pub use self::selection::{Concat, Condition, Selection, SortKeys};
pub use self::view::View;
#[doc(hidden)]
pub use self::view::{FilterStep, FlatMapStep, FlatMapped, MapStep, TryMapStep};
pub use self::window::{Over, over_all, partition_by};
pub use firesteel_encoders::Enum;

use self::node::Node;
use crate::column::{expressions, positions};
use crate::{Column, DataFrame, Dataset, Observation};

/// The one bound that generic code needs: closures get a `&T`, and typed steps its columns.
///
/// Every type with an encoder has it, but for `String`, whose closures get a `&str`.
pub trait RowType: Typed<Ref = Self> {}

impl<T: Typed<Ref = T>> RowType for T {}

impl<T: Typed> Dataset<T> {
    /// Keeps the rows where a typed condition is true.
    ///
    /// ```
    /// # use firesteel::prelude::*;
    /// #[derive(Encoder)]
    /// struct Order { city: String, price: f64 }
    ///
    /// let order = |city: &str, price| Order { city: city.into(), price };
    /// let orders = Session::new().dataset([order("Oslo", 12.0), order("Oslo", 3.0)]);
    /// let totals = orders
    ///     .filter_by(|o| o.price.gt(10.0))
    ///     .group_by(|o| o.city)
    ///     .agg(|o| (sum(o.price), count()));
    /// assert_eq!(totals.collect()?, [("Oslo".to_owned(), 12.0, 1)]);
    /// # Ok::<(), firesteel::Error>(())
    /// ```
    #[track_caller]
    pub fn filter_by<C: Condition>(&self, condition: impl FnOnce(Columns<T>) -> C) -> Self {
        match col::over::<T, _>(|row| condition(row).into_condition()) {
            Ok(condition) => self.then(RelationKind::Filter(self.relation(), condition.expression)),
            Err(error) => Self::failed(self.session(), error),
        }
    }

    /// Computes one typed column, a tuple of them, or a [`record!`](crate::record).
    #[track_caller]
    pub fn select<S: Selection>(&self, pick: impl FnOnce(Columns<T>) -> S) -> Dataset<S::Row> {
        let picked = col::over::<T, _>(|row| pick(row).pick());
        self.compute(picked, None)
    }

    /// Orders the rows by a typed column, by its `desc()`, or by a tuple of those.
    #[track_caller]
    pub fn sort_by<K: SortKeys>(&self, keys: impl FnOnce(Columns<T>) -> K) -> Self {
        match col::over::<T, _>(|row| keys(row).into_keys()) {
            Ok(keys) => self.sort(keys),
            Err(error) => Self::failed(self.session(), error),
        }
    }

    /// Groups the rows that are equal in a typed column, or in a tuple of them.
    pub fn group_by<K: Selection>(
        &self,
        keys: impl FnOnce(Columns<T>) -> K,
    ) -> Grouped<T, K::Tuple> {
        let keys = col::over::<T, _>(|row| keys(row).pick().into_items());
        Grouped { input: self.clone(), keys, key: PhantomData }
    }

    /// One row, with aggregates of all the rows. Each but a count is `None` if there are no rows.
    #[track_caller]
    pub fn agg<S: Selection>(&self, aggregates: impl FnOnce(Columns<T>) -> S) -> Dataset<S::Total> {
        let picked = col::over::<T, _>(|row| aggregates(row).pick().into_totals());
        self.compute(picked, Some(0))
    }

    /// The same rows, and typed aggregates of those that an action sends through this step. They
    /// cost no pass of their own.
    ///
    /// ```
    /// # use firesteel::prelude::*;
    /// let (numbers, seen) = Session::new().range(0..10).observe(|n| (count(), max(n)));
    /// assert_eq!(numbers.filter_by(|n| n.lt(2)).collect()?, [0, 1]);
    /// assert_eq!(seen.get()?, (10, Some(9)));
    /// # Ok::<(), firesteel::Error>(())
    /// ```
    #[track_caller]
    pub fn observe<S: Selection>(
        &self,
        aggregates: impl FnOnce(Columns<T>) -> S,
    ) -> (Self, Observation<S::Total>) {
        let picked = col::over::<T, _>(|row| aggregates(row).pick().into_totals());
        self.observe_with(|rows| {
            compute(rows, picked, S::Total::layout(), S::Total::layout_for, Some(0))
        })
    }

    /// Rows of `picked`. With `keys`, it is that many keys and then aggregates.
    #[track_caller]
    fn compute<U: Typed>(&self, picked: Result<Picked>, keys: Option<usize>) -> Dataset<U> {
        compute(&self.to_df(), picked, U::layout(), U::layout_for, keys).retype()
    }
}

#[track_caller]
fn compute(
    input: &DataFrame,
    picked: Result<Picked>,
    layout: Result<Layout>,
    layout_for: fn(&Schema) -> Result<Layout>,
    keys: Option<usize>,
) -> DataFrame {
    let (picked, layout) = match picked.and_then(|picked| Ok((picked, layout?))) {
        Ok(both) => both,
        Err(error) => return Dataset::failed(input.session(), error.at(&Origin::caller())),
    };
    let mut columns: Vec<Column> = picked.into_columns(&layout);
    let step = match keys {
        None => RelationKind::Project(input.relation(), expressions(columns)),
        Some(keys) => {
            let aggregates = expressions(columns.split_off(keys));
            RelationKind::Aggregate(
                input.relation(),
                Grouping::Keys(expressions(columns)),
                aggregates,
            )
        }
    };
    with_types_of(&input.then(step), layout_for)
}

/// The members of `record` for each group of `input`.
#[track_caller]
fn records(
    input: &DataFrame,
    keys: Vec<Column>,
    record: &Node,
    layout: Result<Layout>,
) -> DataFrame {
    let layout = match layout {
        Ok(layout) => layout,
        Err(error) => return Dataset::failed(input.session(), error),
    };
    let members = Picked::One(record.clone()).into_columns(&layout);
    let after_keys = positions(keys.len()..keys.len() + members.len());
    let grouping = Grouping::Keys(expressions(keys));
    let groups: DataFrame =
        input.then(RelationKind::Aggregate(input.relation(), grouping, expressions(members)));
    groups.then(RelationKind::Project(groups.relation(), after_keys))
}

/// Rows of type `T` in groups, whose keys are the members of the tuple `K`.
#[must_use]
pub struct Grouped<T, K> {
    input: Dataset<T>,
    keys: Result<Vec<Picked>>,
    key: PhantomData<fn() -> K>,
}

impl<T: Typed, K> Grouped<T, K> {
    /// A flat tuple for each group, with its keys and then its aggregates. A
    /// [`record!`](crate::record) is the whole row instead, and may hold the keys.
    #[track_caller]
    pub fn agg<S: Selection>(&self, aggregates: impl FnOnce(Columns<T>) -> S) -> Dataset<K::Row>
    where
        K: Concat<S::Tuple>,
    {
        let aggregates = col::over::<T, _>(|row| aggregates(row).pick());
        if let (Ok(keys), Ok(Picked::Record(node))) = (&self.keys, &aggregates) {
            let keys = Picked::Tuple(keys.clone()).into_keys();
            return records(&self.input.to_df(), keys, node, K::Row::layout()).retype();
        }
        let picked = (self.keys.clone())
            .and_then(|keys| Ok(Picked::Tuple([keys, aggregates?.into_items()].concat())));
        self.input.compute(picked, Some(self.keys.as_ref().map_or(0, Vec::len)))
    }

    /// A tuple for each group, with its keys and then its number of rows.
    #[track_caller]
    pub fn count(&self) -> Dataset<K::Row>
    where
        K: Concat<(i64,)>,
    {
        self.agg(|_| count())
    }
}
