//! Closures that borrow just the fields that they use.
//!
//! [`view!`](crate::view) turns a closure into typed columns and a function of their views. So the
//! optimizer knows which columns it needs, as it does for any other function.

mod flat_map;
mod function;

use firesteel_encoders::{Encoder, Typed};

pub use self::flat_map::{FlatMapStep, FlatMapped};
pub use self::function::{FilterStep, MapStep, TryMapStep};
use super::node::Node;
use super::selection::Picked;
use super::{Col, Columns, Selection, col};
use crate::{Column, Dataset, Rdd};

/// A `T` that borrows from its columns, as the closure of a [`view!`](crate::view) sees it.
///
/// | `T` | its view |
/// | --- | --- |
/// | `String`, `Box<str>`, `Arc<str>` | `&str` |
/// | `Vec<E>` | a [`ListView`](crate::ListView) |
/// | a struct, a tuple, an `Option` | the same of views |
/// | `Box<E>`, `Arc<E>` | the view of `E` |
/// | any other, such as a number, a date, an enum or a newtype | the value itself |
///
/// As in typed columns, a field with an adapter has its stored type, and a skipped one is absent.
pub type View<'a, T> = <T as Encoder>::View<'a>;

/// Each of these takes a closure in [`view!`](crate::view), and reads only the fields that it uses.
impl<T: Typed> Dataset<T> {
    /// Keeps the rows that pass a test. As with a [`udf`](crate::udf()), the engine may run it once
    /// for many equal values, or more than once for a row.
    #[track_caller]
    pub fn filter_view(&self, keep: impl FnOnce(Columns<T>, FilterStep) -> Col<bool>) -> Self {
        self.filter_by(|row| keep(row, FilterStep("filter_view")))
    }

    /// Turns each row into another, which may borrow from it. The engine runs the closure as it does
    /// that of [`filter_view`](Self::filter_view), and not at all if no step uses its result.
    #[track_caller]
    pub fn map_view<S: Selection>(
        &self,
        f: impl FnOnce(Columns<T>, MapStep) -> S,
    ) -> Dataset<S::Row> {
        self.select_results(|row| f(row, MapStep("map_view")))
    }

    /// As [`map_view`](Self::map_view), or fails the query with the closure's error.
    #[track_caller]
    pub fn try_map_view<U: Typed>(
        &self,
        f: impl FnOnce(Columns<T>, TryMapStep) -> Col<U>,
    ) -> Dataset<U> {
        self.select_results(|row| f(row, TryMapStep("try_map_view")))
    }

    /// Turns each row into any number of rows, which may borrow from it. The closure gives an
    /// iterator or an `Option`, and runs for each row as that of [`flat_map`](Self::flat_map) does.
    #[track_caller]
    pub fn flat_map_view<S: Selection, U: Encoder>(
        &self,
        f: impl FnOnce(Columns<T>, FlatMapStep) -> FlatMapped<S, U>,
    ) -> Dataset<U> {
        let mut step = None;
        let used = self.select(|row| {
            let mapped = f(row, FlatMapStep("flat_map_view"));
            step = Some(mapped.step);
            mapped.columns
        });
        match step {
            Some(step) => step.after(&used),
            // `T` has no layout, which `used` reports.
            None => used.retype(),
        }
    }

    /// As `select`, but a struct is computed before it is spread, so that its members come from one
    /// call even of a volatile closure.
    #[track_caller]
    fn select_results<S: Selection>(&self, pick: impl FnOnce(Columns<T>) -> S) -> Dataset<S::Row> {
        match col::over::<T, _>(|row| pick(row).pick()) {
            Ok(Picked::One(node)) if node.layout.is_spread() && node.is_whole() => {
                let structs: Self = self.to_df().select(node.whole()).retype();
                structs.compute(Ok(Picked::One(Node::new(Column::at(0), node.layout))), None)
            }
            picked => self.compute(picked, None),
        }
    }
}

/// Each of these takes a closure in [`view!`](crate::view), and reads only the fields that it uses.
impl<T: Typed> Rdd<T> {
    /// See [`Dataset::filter_view`].
    #[track_caller]
    pub fn filter_view(&self, keep: impl FnOnce(Columns<T>, FilterStep) -> Col<bool>) -> Self {
        self.to_dataset().filter_view(keep).rdd()
    }

    /// See [`Dataset::map_view`].
    #[track_caller]
    pub fn map_view<S: Selection>(&self, f: impl FnOnce(Columns<T>, MapStep) -> S) -> Rdd<S::Row> {
        self.to_dataset().map_view(f).rdd()
    }

    /// See [`Dataset::flat_map_view`].
    #[track_caller]
    pub fn flat_map_view<S: Selection, U: Encoder>(
        &self,
        f: impl FnOnce(Columns<T>, FlatMapStep) -> FlatMapped<S, U>,
    ) -> Rdd<U> {
        self.to_dataset().flat_map_view(f).rdd()
    }
}
