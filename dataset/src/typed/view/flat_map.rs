//! A closure of views that makes any number of rows.

use std::marker::PhantomData;

use firesteel_core::{Error, Result};
use firesteel_encoders::{Encode, Encoder};

use super::View;
use crate::closure::{ClosureStep, Columns, Emitter, InputRow, Operation, Selected};
use crate::typed::Selection;

/// What `flat_map_view` gives the code of [`view!`](crate::view).
#[doc(hidden)]
pub struct FlatMapStep(pub(super) &'static str);

/// The columns that a closure uses, and the step that makes rows of `U` from them.
#[doc(hidden)]
pub struct FlatMapped<S, U> {
    pub(super) columns: S,
    pub(super) step: ClosureStep,
    row: PhantomData<fn() -> U>,
}

/// Takes the rows that one row becomes.
pub struct Out<'a, 'b, U: Encoder>(&'a mut Emitter<'b, U>);

impl<U: Encoder> Out<'_, '_, U> {
    #[inline(always)]
    pub fn put(self, rows: impl IntoIterator<Item: Encode<Owned = U>>) {
        self.0.extend(rows);
    }
}

impl FlatMapStep {
    /// A closure that only gives a field runs as any other.
    pub fn field<S, R>(self, _: S, closure: impl FnOnce(Self) -> R) -> R {
        closure(self)
    }

    #[track_caller]
    pub fn closure<S: Selection, U: Encoder>(
        self,
        columns: S,
        f: impl Fn(View<'_, S::Row>, Out<'_, '_, U>) + Send + Sync + 'static,
    ) -> FlatMapped<S, U> {
        let operation = EachView::<S::Row, U, _>(f, PhantomData);
        let step = ClosureStep::new(self.0, operation, Columns::borrowed::<U>()).unfused();
        FlatMapped { columns, step, row: PhantomData }
    }
}

struct EachView<A, U, F>(F, PhantomData<fn(A) -> U>);

impl<A: Encoder, U: Encoder, F> Operation for EachView<A, U, F>
where
    F: Fn(View<'_, A>, Out<'_, '_, U>) + Send + Sync + 'static,
{
    type In = A;
    type Out = U;
    type State = ();
    const OWNS: bool = false;

    fn apply(&self, _: &mut (), _: InputRow<'_, A>, _: &mut Emitter<'_, U>) -> Result<()> {
        Err(Error::internal("a closure of views gets its rows from columns"))
    }

    fn apply_to_selected(
        &self,
        _: &mut (),
        reader: &A::Reader,
        selected: Selected<'_>,
        out: &mut Emitter<'_, U>,
    ) -> Result<()> {
        for &row in selected.rows {
            (self.0)(A::view(reader, row as usize)?, Out(out));
            if out.is_done() {
                break;
            }
        }
        Ok(())
    }
}
