//! A closure of views as a scalar function.

use std::sync::Arc;

use arrow::array::ArrayRef;
use firesteel_core::serialization::Packed;
use firesteel_core::{Batch, BoxError, Field, Result, Schema};
use firesteel_encoders::{BatchReader, Builder, Encode, Encoder, Layout, Typed};
use firesteel_functions::{Bound, Function, Kind};
use firesteel_plan::unresolved::Name;

use super::View;
use crate::Column;
use crate::closure::{Erased, Site, failed};
use crate::typed::selection::Picked;
use crate::typed::{Col, Selection};

/// What `filter_view` gives the code of [`view!`](crate::view).
#[doc(hidden)]
pub struct FilterStep(pub(super) &'static str);

/// The same for `map_view`.
#[doc(hidden)]
pub struct MapStep(pub(super) &'static str);

/// The same for `try_map_view`.
#[doc(hidden)]
pub struct TryMapStep(pub(super) &'static str);

/// Takes whether one row passes.
pub struct Verdict;

/// Takes the result for one row.
pub struct Out<'a, U: Encoder>(&'a mut U::Builder);

/// Takes the result for one row, or its error.
pub struct TryOut<'a, U: Encoder>(&'a mut U::Builder);

impl Verdict {
    #[inline(always)]
    pub fn put(self, passes: bool) -> bool {
        passes
    }
}

impl<U: Encoder> Out<'_, U> {
    #[inline(always)]
    pub fn put(self, value: impl Encode<Owned = U>) {
        value.push_to(self.0);
    }
}

impl<U: Encoder> TryOut<'_, U> {
    #[inline(always)]
    pub fn put(self, value: Result<impl Encode<Owned = U>, BoxError>) -> Result<(), BoxError> {
        value.map(|value| value.push_to(self.0))
    }
}

impl FilterStep {
    /// A closure that only gives a field runs as any other.
    pub fn field<S, R>(self, _: S, closure: impl FnOnce(Self) -> R) -> R {
        closure(self)
    }

    #[track_caller]
    pub fn closure<S: Selection>(
        self,
        columns: S,
        f: impl Fn(View<'_, S::Row>, Verdict) -> bool + Send + Sync + 'static,
    ) -> Col<bool> {
        // With no builder in it, the compiler can vectorize this loop.
        call::<S::Row, bool>(self.0, columns.pick(), move |reader, rows, results, _| {
            let mut flags = vec![false; rows];
            for (row, flag) in flags.iter_mut().enumerate() {
                *flag = f(S::Row::view(reader, row)?, Verdict);
            }
            bool::push_all_to(&flags, results);
            Ok(())
        })
    }
}

impl MapStep {
    /// A closure that only gives a field is that column, with the precision of its adapter.
    pub fn field<S, R>(self, column: S, _: impl FnOnce(Self) -> R) -> S {
        column
    }

    #[track_caller]
    pub fn closure<S: Selection, U: Typed>(
        self,
        columns: S,
        f: impl Fn(View<'_, S::Row>, Out<'_, U>) + Send + Sync + 'static,
    ) -> Col<U> {
        TryMapStep(self.0).closure(columns, move |row, TryOut(results)| {
            f(row, Out(results));
            Ok(())
        })
    }
}

impl TryMapStep {
    /// A closure that only gives a field runs as any other.
    pub fn field<S, R>(self, _: S, closure: impl FnOnce(Self) -> R) -> R {
        closure(self)
    }

    #[track_caller]
    pub fn closure<S: Selection, U: Typed>(
        self,
        columns: S,
        f: impl Fn(View<'_, S::Row>, TryOut<'_, U>) -> Result<(), BoxError> + Send + Sync + 'static,
    ) -> Col<U> {
        call::<S::Row, U>(self.0, columns.pick(), move |reader, rows, results, name| {
            for row in 0..rows {
                f(S::Row::view(reader, row)?, TryOut(results))
                    .map_err(|cause| failed(name, cause))?;
            }
            Ok(())
        })
    }
}

/// A type-erased closure.
struct Code {
    /// The layout of its tuple of arguments in the given columns.
    arguments: fn(&Schema) -> Result<Layout>,
    result: Result<Layout>,
    start: Box<Start>,
}

/// Makes the kernel for arguments with these columns, and for results with this layout.
type Start = dyn Fn(&Schema, Layout, Site) -> Result<Box<Kernel>> + Send + Sync;
type Kernel = dyn Fn(&Batch) -> Result<ArrayRef> + Send + Sync;

/// The column that `compute` makes of `columns`, whose values are the tuple `A`. It gets their reader,
/// the number of rows, a builder for the results, and the `name` for its errors.
#[track_caller]
fn call<A: Encoder, U: Typed>(
    name: &'static str,
    columns: Picked,
    compute: impl Fn(&A::Reader, usize, &mut U::Builder, &str) -> Result<()> + Send + Sync + 'static,
) -> Col<U> {
    let code = Erased::new(Site::new(name), move || {
        let compute = Arc::new(compute);
        let start: Box<Start> = Box::new(move |input, result, site| {
            let (compute, batches) = (compute.clone(), BatchReader::<A>::new(input)?);
            Ok(Box::new(move |batch| {
                let (reader, mut results) = (batches.open(batch)?, U::Builder::new(&result));
                results.reserve(batch.rows());
                site.guard(|| compute(&reader, batch.rows(), &mut results, &site.name))?;
                results.finish(None)
            }))
        });
        Arc::new(Code { arguments: A::layout_for, result: U::layout(), start })
    });
    let names = columns.names();
    Col::computed(Column::call_given(define((code, names)), columns.into_keys()))
}

/// The function of a closure, whose errors call its arguments by these names.
fn define(parts: (Erased<Code>, Vec<Name>)) -> Arc<Function> {
    let (Erased { code, site, .. }, names) = parts.clone();
    let function = Function::new(Kind::Scalar, site.name.clone(), move |call| {
        let named = |types: Vec<_>| -> Schema {
            names.iter().zip(types).map(|(name, it)| Field::new(name.clone(), it)).collect()
        };
        let wanted = (code.arguments)(&named(call.data_types()))?.schema();
        let types = Vec::from_iter(wanted.iter().map(|field| field.data_type.clone()));
        let result = code.result.clone()?;
        let kernel = (code.start)(&named(types.clone()), result.clone(), site.clone())?;
        let bound = Bound::scalar(types, result.data_type().clone(), move |columns, rows| {
            kernel(&Batch::new(columns.to_vec(), rows)).map(firesteel_core::Column::Flat)
        });
        // A closure that uses no field gets a constant. It may make a new value, such as a UUID.
        let uses_no_field = names.len() == 1 && call.constant(0).is_some();
        Ok(if uses_no_field { bound.volatile() } else { bound })
    });
    Arc::new(function.by_user().packed_by(move || Packed::new(&parts, |parts| Ok(define(parts)))))
}
