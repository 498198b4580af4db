//! The methods whose closures see more than one row.

use std::marker::PhantomData;
use std::sync::Arc;
use std::vec::IntoIter;

use firesteel_encoders::{Encoder, Result};

use super::operation::Gather;
use super::{Columns, Emitter, Site, Step};
use crate::Dataset;

impl<T: Encoder> Dataset<T> {
    /// Turns the rows of each partition into any number of rows. It suits work that has a costly
    /// start, such as opening a connection. Each thread holds one partition's rows in memory.
    #[track_caller]
    pub fn map_partitions<I: IntoIterator<Item: Encoder>>(
        &self,
        f: impl Fn(IntoIter<T>) -> I + Send + Sync + 'static,
    ) -> Dataset<I::Item> {
        self.map_partitions_with_index(move |_, rows| f(rows))
    }

    /// As [`map_partitions`](Self::map_partitions), with the partition's number from zero.
    #[track_caller]
    pub fn map_partitions_with_index<I: IntoIterator<Item: Encoder>>(
        &self,
        f: impl Fn(usize, IntoIter<T>) -> I + Send + Sync + 'static,
    ) -> Dataset<I::Item> {
        self.gather(
            "map_partitions",
            Columns::of::<I::Item>(),
            |rows: &mut Vec<T>, row| rows.push(row),
            move |rows, partition, out| out.give_all(f(partition, rows.into_iter())),
        )
    }

    /// Combines all the rows into one, or gives `None` if there are none. Rows keep their order,
    /// so `combine` need only be associative.
    ///
    /// ```
    /// # use firesteel::prelude::*;
    /// assert_eq!(Session::new().range(1..5).reduce(|a, b| a * b)?, Some(24));
    /// # Ok::<(), firesteel::Error>(())
    /// ```
    #[track_caller]
    pub fn reduce(&self, combine: impl Fn(T, T) -> T + Send + Sync + 'static) -> Result<Option<T>> {
        self.fold_partitions("reduce", Columns::Same, add_to, combine)
    }

    /// Folds each partition on its own thread, and then merges what they gave, in order. `add` may
    /// use `merge`.
    #[track_caller]
    pub(crate) fn fold_partitions<S: Encoder, M: Fn(S, S) -> S + Send + Sync + 'static>(
        &self,
        name: &'static str,
        columns: Columns,
        add: impl Fn(Option<S>, T, &M) -> S + Send + Sync + 'static,
        merge: M,
    ) -> Result<Option<S>> {
        let merge = Arc::new(merge);
        let shared = merge.clone();
        let totals = self.gather(
            name,
            columns,
            move |total: &mut Option<S>, row| *total = Some(add(total.take(), row, &shared)),
            |total, _, out| out.give_all(total),
        );
        let totals = totals.collect()?;
        Site::new(name).guard(|| Ok(totals.into_iter().reduce(&*merge)))
    }

    /// Adds a step that keeps a state through each partition.
    #[track_caller]
    fn gather<S: Default + 'static, U: Encoder>(
        &self,
        name: &'static str,
        columns: Columns,
        add: impl Fn(&mut S, T) + Send + Sync + 'static,
        end: impl Fn(S, usize, &mut Emitter<'_, U>) + Send + Sync + 'static,
    ) -> Dataset<U> {
        Step::new(name, Gather { add, end, types: PhantomData }, columns).after(self)
    }
}

/// `value` combined with the total so far, if there is one.
#[inline]
pub(crate) fn add_to<V>(total: Option<V>, value: V, combine: &impl Fn(V, V) -> V) -> V {
    match total {
        Some(total) => combine(total, value),
        None => value,
    }
}
