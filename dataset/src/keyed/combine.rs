use std::marker::PhantomData;

use firesteel_encoders::Encoder;

use crate::closure::{Combine, InputRow, add_to};
use crate::udf::{Fold, seeded_fold_function};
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
        self.combine_by_key("reduce_by_key", (), add_to, combine)
    }

    /// Each key and the state that `add` and `merge` make of its values. `add` may use `zero`
    /// and `merge`.
    #[track_caller]
    pub(crate) fn combine_by_key<
        S: Encoder,
        Z: Encoder,
        M: Fn(S, S) -> S + Send + Sync + 'static,
    >(
        &self,
        name: &'static str,
        zero: Z,
        add: impl Fn(Option<S>, V, &Z, &M) -> S + Send + Sync + 'static,
        merge: M,
    ) -> Dataset<(K, S)> {
        let make = move |zero| Combine { zero, add, merge, types: PhantomData::<fn(V) -> S> };
        let function = seeded_fold_function(name, zero, make);
        self.aggregate_values(function.call(Column::at(1)))
    }
}

impl<V: Encoder, S: Encoder, Z: Encoder, A, M> Fold for Combine<V, S, Z, A, M>
where
    A: Fn(Option<S>, V, &Z, &M) -> S + Send + Sync + 'static,
    M: Fn(S, S) -> S + Send + Sync + 'static,
{
    type In = V;
    type State = S;
    type Out = S;
    const OWNS: bool = true;
    const SKIPS_NULLS: bool = false;
    const KEEPS_PRECISION: bool = true;

    #[inline]
    fn add(&self, state: &mut Option<S>, value: InputRow<'_, V>) {
        *state = Some((self.add)(state.take(), value.into_owned(), &self.zero, &self.merge));
    }

    fn merge(&self, first: S, second: S) -> S {
        (self.merge)(first, second)
    }

    fn finish(&self, state: Option<S>) -> S {
        state.expect("every key has a value")
    }
}
