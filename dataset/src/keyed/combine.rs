use std::marker::PhantomData;

use firesteel_encoders::Encoder;

use crate::closure::{Handed, add_to};
use crate::udf::{Fold, fold_function};
use crate::{Column, Dataset};

impl<K: Encoder, V: Encoder> Dataset<(K, V)> {
    /// Each key and its values combined into one. Values meet in no promised order, so `combine`
    /// should be associative and commutative.
    ///
    /// ```
    /// # use firesteel::prelude::*;
    /// let sales = Session::new().dataset([('a', 1), ('b', 2), ('a', 3)]);
    /// assert_eq!(sales.reduce_by_key(|x, y| x + y).sort("_1").collect()?, [('a', 4), ('b', 2)]);
    /// # Ok::<(), firesteel::Error>(())
    /// ```
    #[track_caller]
    pub fn reduce_by_key(&self, combine: impl Fn(V, V) -> V + Send + Sync + 'static) -> Self {
        self.combine_by_key("reduce_by_key", add_to, combine)
    }

    /// Each key and the state that `add` and `merge` make of its values. `add` may use `merge`.
    #[track_caller]
    pub(crate) fn combine_by_key<S: Encoder, M: Fn(S, S) -> S + Send + Sync + 'static>(
        &self,
        name: &'static str,
        add: impl Fn(Option<S>, V, &M) -> S + Send + Sync + 'static,
        merge: M,
    ) -> Dataset<(K, S)> {
        let function = fold_function(name, Combine { add, merge, types: PhantomData });
        self.aggregate_values(function.call(Column::at(1)))
    }
}

struct Combine<V, S, A, M> {
    add: A,
    merge: M,
    types: PhantomData<fn(V) -> S>,
}

impl<V: Encoder, S: Encoder, A, M> Fold for Combine<V, S, A, M>
where
    A: Fn(Option<S>, V, &M) -> S + Send + Sync + 'static,
    M: Fn(S, S) -> S + Send + Sync + 'static,
{
    type In = V;
    type State = S;
    type Out = S;
    const OWNS: bool = true;
    const SKIPS_NULLS: bool = false;

    #[inline]
    fn add(&self, state: &mut Option<S>, value: Handed<'_, V>) {
        *state = Some((self.add)(state.take(), value.into_owned(), &self.merge));
    }

    fn merge(&self, first: S, second: S) -> S {
        (self.merge)(first, second)
    }

    fn finish(&self, state: Option<S>) -> S {
        state.expect("every key has a value")
    }
}
