use std::marker::PhantomData;
use std::sync::Arc;

use firesteel_encoders::{BoxError, Encoder, Result, Schema};
use firesteel_plan::Mapper;

use super::{Emitter, Site};

/// What a step does with its rows.
pub(crate) trait Operation: Send + Sync + 'static {
    type In: Encoder;
    type Out: Encoder;
    /// What it remembers within a partition.
    type State: Default;

    /// Whether it takes its rows by value. If so, it is never lent one.
    const OWNS: bool;

    fn apply(
        &self,
        state: &mut Self::State,
        row: Handed<'_, Self::In>,
        out: &mut Emitter<'_, Self::Out>,
    ) -> Result<(), BoxError>;

    /// Ends a partition.
    fn end(&self, _state: Self::State, _partition: usize, _out: &mut Emitter<'_, Self::Out>) {}

    /// Starts a worker that does without encoding, if there is such a way for this step alone.
    fn start_alone(self: Arc<Self>, _: &Site, _input: &Schema) -> Option<Result<Box<dyn Mapper>>> {
        None
    }
}

/// A row on its way to a closure.
pub(crate) enum Handed<'a, T: Encoder> {
    /// It is still in its column, or in a value that the next row will overwrite.
    Lent(&'a T::Ref),
    Owned(T),
}

impl<'a, T: Encoder> Handed<'a, T> {
    /// Reads a row, in the form that an operation wants.
    #[inline]
    pub fn read(
        owned: bool,
        reader: &'a T::Reader,
        row: usize,
        slot: &'a mut Option<T>,
    ) -> Result<Self> {
        if owned {
            T::read_row(reader, row).map(Self::Owned)
        } else {
            T::lend_row(reader, row, slot).map(Self::Lent)
        }
    }

    #[inline]
    pub fn get(&self) -> &T::Ref {
        match self {
            Self::Lent(row) => row,
            Self::Owned(row) => row.borrow(),
        }
    }

    #[inline]
    pub fn into_owned(self) -> T {
        match self {
            Self::Owned(row) => row,
            Self::Lent(_) => unreachable!("an operation that owns its rows is never lent one"),
        }
    }
}

/// An operation that looks at each row by itself.
pub(super) struct EachRow<T, U, F, const OWNS: bool>(pub F, pub PhantomData<fn(T) -> U>);

impl<T: Encoder, U: Encoder, F, const OWNS: bool> Operation for EachRow<T, U, F, OWNS>
where
    F: Fn(Handed<'_, T>, &mut Emitter<'_, U>) -> Result<(), BoxError> + Send + Sync + 'static,
{
    type In = T;
    type Out = U;
    type State = ();
    const OWNS: bool = OWNS;

    #[inline]
    fn apply(
        &self,
        _: &mut (),
        row: Handed<'_, T>,
        out: &mut Emitter<'_, U>,
    ) -> Result<(), BoxError> {
        (self.0)(row, out)
    }
}

/// An operation that gathers the rows of a partition in a state, and emits at its end.
pub(super) struct Gather<T, U, S, A, E> {
    pub add: A,
    pub end: E,
    pub types: PhantomData<fn(T, S) -> U>,
}

impl<T: Encoder, U: Encoder, S: Default + 'static, A, E> Operation for Gather<T, U, S, A, E>
where
    A: Fn(&mut S, T) + Send + Sync + 'static,
    E: Fn(S, usize, &mut Emitter<'_, U>) + Send + Sync + 'static,
{
    type In = T;
    type Out = U;
    type State = S;
    const OWNS: bool = true;

    #[inline]
    fn apply(
        &self,
        state: &mut S,
        row: Handed<'_, T>,
        _: &mut Emitter<'_, U>,
    ) -> Result<(), BoxError> {
        (self.add)(state, row.into_owned());
        Ok(())
    }

    fn end(&self, state: S, partition: usize, out: &mut Emitter<'_, U>) {
        (self.end)(state, partition, out);
    }
}
