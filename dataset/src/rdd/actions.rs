//! The actions of an RDD.

use std::collections::HashMap;
use std::fmt::Display;
use std::hash::Hash;
use std::path::Path;

use firesteel_core::Result;
use firesteel_encoders::Encoder;

use super::Rdd;
use crate::{Column, PartitionRows, Rows, SortOrder};

impl<T: Encoder> Rdd<T> {
    /// All the values, in order.
    #[track_caller]
    pub fn collect(&self) -> Result<Vec<T>> {
        self.0.collect()
    }

    /// The values in order, as they are computed.
    #[track_caller]
    pub fn stream(&self) -> Result<Rows<T>> {
        self.0.stream()
    }

    /// The first `count` values.
    #[track_caller]
    pub fn take(&self, count: usize) -> Result<Vec<T>> {
        self.0.take(count)
    }

    /// The first value, if there is any.
    #[track_caller]
    pub fn first(&self) -> Result<Option<T>> {
        self.0.first()
    }

    /// The `count` least values, from the least up.
    #[track_caller]
    pub fn take_ordered(&self, count: usize) -> Result<Vec<T>> {
        self.take_sorted(count, Column::asc)
    }

    /// The `count` greatest values, from the greatest down.
    #[track_caller]
    pub fn top(&self, count: usize) -> Result<Vec<T>> {
        self.take_sorted(count, Column::desc)
    }

    /// The number of values.
    #[track_caller]
    pub fn count(&self) -> Result<u64> {
        self.0.count()
    }

    /// Whether there are no values.
    #[track_caller]
    pub fn is_empty(&self) -> Result<bool> {
        self.0.is_empty()
    }

    /// How often each value occurs.
    #[track_caller]
    pub fn count_by_value(&self) -> Result<HashMap<T, u64>>
    where
        T: Eq + Hash,
    {
        self.map(|value| (value, ())).count_by_key()
    }

    /// Combines all the values into one, in order, or gives `None` if there are none.
    #[track_caller]
    pub fn reduce(&self, combine: impl Fn(T, T) -> T + Send + Sync + 'static) -> Result<Option<T>> {
        self.0.reduce(combine)
    }

    /// As [`reduce`](Self::reduce), but `zero` if there are no values. Each partition starts from
    /// it, so it should change nothing that it is combined with.
    #[track_caller]
    pub fn fold(&self, zero: T, combine: impl Fn(T, T) -> T + Send + Sync + 'static) -> Result<T>
    where
        T: Clone,
    {
        let total = self.0.fold_partitions(
            "fold",
            zero.clone(),
            |total, value, zero, combine| combine(total.unwrap_or_else(|| zero.clone()), value),
            combine,
        );
        Ok(total?.unwrap_or(zero))
    }

    /// Folds each partition from `zero` with `add`, and merges the results in order.
    #[track_caller]
    pub fn aggregate<S: Encoder + Clone>(
        &self,
        zero: S,
        add: impl Fn(S, T) -> S + Send + Sync + 'static,
        merge: impl Fn(S, S) -> S + Send + Sync + 'static,
    ) -> Result<S> {
        let total = self.0.fold_partitions(
            "aggregate",
            zero.clone(),
            move |total, value, zero, _| add(total.unwrap_or_else(|| zero.clone()), value),
            merge,
        );
        Ok(total?.unwrap_or(zero))
    }

    /// Runs a closure on every value, for its effects, in no promised order.
    #[track_caller]
    pub fn for_each(&self, f: impl Fn(T) + Send + Sync + 'static) -> Result<()> {
        self.0.map_owned("for_each", f).run()
    }

    /// Runs a closure on the values of each partition, for its effects.
    #[track_caller]
    pub fn for_each_partition(
        &self,
        f: impl Fn(PartitionRows<T>) + Send + Sync + 'static,
    ) -> Result<()> {
        self.0.for_each_partition(f)
    }

    /// Writes each value as a line, in a folder of part files that must not exist yet.
    #[track_caller]
    pub fn save_as_text_file(&self, path: impl AsRef<Path>) -> Result<()>
    where
        T: Display,
    {
        self.0.map_owned("to_string", |value| value.to_string()).write().text(path)
    }

    #[track_caller]
    fn take_sorted(&self, count: usize, order: fn(&Column) -> SortOrder) -> Result<Vec<T>> {
        let keys: Vec<_> = (0..self.0.schema()?.len()).map(|at| order(&Column::at(at))).collect();
        self.0.sort(keys).take(count)
    }
}
