//! Folds the rows of each partition into one.

use std::marker::PhantomData;

use firesteel_core::{Result, Schema};
use firesteel_encoders::{Encoder, Layout, encode_column};

use super::{ClosureStep, Columns, Emitter, InputRow, Operation, Site};
use crate::Dataset;
use crate::precision::{layout_from, layout_in_micros};

impl<T: Encoder> Dataset<T> {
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
        self.fold_partitions("reduce", (), add_to, combine)
    }

    /// Folds each partition on its own thread, and then merges what they gave, in order. `add` may
    /// use `zero` and `merge`.
    #[track_caller]
    pub(crate) fn fold_partitions<S: Encoder, Z: Encoder, A, M>(
        &self,
        name: &'static str,
        zero: Z,
        add: A,
        merge: M,
    ) -> Result<Option<S>>
    where
        A: Fn(Option<S>, T, &Z, &M) -> S + Send + Sync + 'static,
        M: Fn(S, S) -> S + Send + Sync + 'static,
    {
        let make = move |zero| Combine { zero, add, merge, types: PhantomData::<fn(T) -> S> };
        let step = ClosureStep::seeded(name, zero, make, Columns::Borrowed(total_schema::<T, S>));
        let totals = step.clone().after::<T, Total<S>>(self).collect()?;
        let totals = totals.into_iter().filter_map(|(usual, other)| Some(usual.or(other)?.0));
        let Combine { merge, .. }: &Combine<T, S, Z, A, M> = step.operation();
        Site::new(name).guard(|| Ok(totals.reduce(merge)))
    }
}

/// A partition's total: in its usual layout, or if that cannot hold it, in one with microseconds.
type Total<S> = (Option<(S,)>, Option<(S,)>);

fn total_schema<T: Encoder, S: Encoder>(input: &Schema) -> Result<Schema> {
    let kept = layout_from::<S>(T::layout_for(input)?.data_type())?;
    let layouts = match S::layout() {
        Ok(usual) if usual.data_type() == kept.data_type() => [usual, layout_in_micros::<S>()?],
        Ok(usual) => [usual, kept],
        // A `Row` has columns only if the input is of rows too.
        Err(error) if T::layout().is_ok() => return Err(error),
        Err(_) => [kept.clone(), kept],
    };
    let optional = |layout| Ok(Layout::tuple(vec![layout])?.optional());
    Ok(Layout::tuple(layouts.into_iter().map(optional).collect::<Result<_>>()?)?.schema())
}

/// Folds values of `V` into a state, which starts with the first of them.
pub(crate) struct Combine<V, S, Z, A, M> {
    pub zero: Z,
    pub add: A,
    pub merge: M,
    pub types: PhantomData<fn(V) -> S>,
}

impl<V: Encoder, S: Encoder, Z: Encoder, A, M> Operation for Combine<V, S, Z, A, M>
where
    A: Fn(Option<S>, V, &Z, &M) -> S + Send + Sync + 'static,
    M: Send + Sync + 'static,
{
    type In = V;
    type Out = Total<S>;
    type State = Option<S>;
    const OWNS: bool = true;

    #[inline(always)]
    fn apply(
        &self,
        total: &mut Option<S>,
        row: InputRow<'_, V>,
        _: &mut Emitter<'_, Total<S>>,
    ) -> Result<()> {
        *total = Some((self.add)(total.take(), row.into_owned(), &self.zero, &self.merge));
        Ok(())
    }

    fn end(&self, total: &mut Option<S>, out: &mut Emitter<'_, Total<S>>) -> Result<()> {
        out.give_all(total.take().map(|total| {
            let fits = S::layout().and_then(|usual| encode_column(&[&total], &usual)).is_ok();
            if fits { (Some((total,)), None) } else { (None, Some((total,))) }
        }));
        Ok(())
    }
}

/// `value` combined with the total so far, if there is one.
#[inline]
pub(crate) fn add_to<V>(total: Option<V>, value: V, _: &(), combine: &impl Fn(V, V) -> V) -> V {
    match total {
        Some(total) => combine(total, value),
        None => value,
    }
}
