//! Builders and readers for types whose conversion to or from a column can fail.

use std::fmt::Display;

use arrow::array::ArrayRef;
use arrow::buffer::NullBuffer;
use firesteel_core::{BoxError, Error, Result};

use super::Adapter;
use crate::encoder::bad_value;
use crate::{Builder, Encode, Encoder, Layout, Reader, Source};

/// Gathers values, some of which may not fit their column.
pub struct CheckedBuilder<B> {
    pub(super) values: B,
    error: Option<Error>,
}

impl<B: Builder> CheckedBuilder<B> {
    /// Adds what the adapter `A` stores for `value`.
    #[inline]
    pub fn store<T, A: Adapter<T, Stored: Encoder<Builder = B>>>(&mut self, value: &T) {
        match A::store(value) {
            Ok(stored) => stored.push_to(&mut self.values),
            Err(error) => self.fail(error),
        }
    }

    /// The builder of what is stored.
    #[inline]
    pub fn stored(&mut self) -> &mut B {
        &mut self.values
    }

    /// Stands in for a value that does not fit, and remembers why.
    #[cold]
    pub(super) fn fail(&mut self, error: BoxError) {
        self.error.get_or_insert_with(|| Error::data(&error).caused_by(error));
        self.values.push_blank();
    }
}

impl<B: Builder> Builder for CheckedBuilder<B> {
    fn new(layout: &Layout) -> Self {
        Self { values: B::new(layout), error: None }
    }

    fn reserve(&mut self, rows: usize) {
        self.values.reserve(rows);
    }

    #[inline]
    fn push_blank(&mut self) {
        self.values.push_blank();
    }

    fn finish(&mut self, nulls: Option<NullBuffer>) -> Result<ArrayRef> {
        let array = self.values.finish(nulls);
        self.error.take().map_or(array, Err)
    }
}

/// Reads values, some of which may not fit their Rust type.
pub struct CheckedReader<R> {
    pub(super) values: R,
    path: String,
}

impl<R> CheckedReader<R> {
    /// What the adapter `A` loads from `row`.
    #[inline]
    pub fn load<T, A: Adapter<T, Stored: Encoder<Reader = R>>>(&self, row: usize) -> Result<T> {
        let stored = A::Stored::read_row(&self.values, row)?;
        A::load(stored).map_err(|error| self.refuse(&error).caused_by(error))
    }

    /// The reader of what is stored.
    #[inline]
    pub fn stored(&self) -> &R {
        &self.values
    }

    pub(super) fn refuse(&self, problem: impl Display) -> Error {
        bad_value(&self.path, problem)
    }
}

impl<R: Reader> Reader for CheckedReader<R> {
    fn new(source: Source<'_>) -> Result<Self> {
        Ok(Self { path: source.path.clone(), values: R::new(source)? })
    }
}
