//! Types that are stored as another type.

use arrow::array::ArrayRef;
use arrow::buffer::NullBuffer;

use crate::encoder::bad_value;
use crate::{BoxError, Builder, Encoder, Error, Layout, Reader, Result, Source};

/// A way to store a `T` as a type that has an [`Encoder`], for `#[encoder(with = ...)]`.
pub trait Adapter<T>: 'static {
    /// What is stored.
    type Stored: Encoder;

    /// What to store for `value`.
    fn store(value: &T) -> Result<Self::Stored, BoxError>;

    /// The value that `stored` stands for.
    fn load(stored: Self::Stored) -> Result<T, BoxError>;

    /// How it is stored, if that is not how `Stored` usually is.
    #[doc(hidden)]
    fn layout() -> Result<Layout> {
        Self::Stored::layout()
    }
}

/// Gathers values, some of which may not fit their column.
pub struct CheckedBuilder<B> {
    values: B,
    error: Option<Error>,
}

impl<B: Builder> CheckedBuilder<B> {
    /// Adds a value, or remembers why there is none.
    #[inline]
    pub fn push<S: Encoder<Builder = B>>(&mut self, stored: Result<S, BoxError>) {
        match stored {
            Ok(stored) => stored.push_to(&mut self.values),
            Err(error) => self.fail(error),
        }
    }

    #[cold]
    fn fail(&mut self, error: BoxError) {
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
    /// The value at `row`, as `load` converts it.
    #[inline]
    pub fn read<S: Encoder<Reader = R>, T>(
        &self,
        row: usize,
        load: impl FnOnce(S) -> Result<T, BoxError>,
    ) -> Result<T> {
        load(S::read_row(&self.values, row)?).map_err(|error| self.refuse(&error).caused_by(error))
    }

    pub(super) fn refuse(&self, problem: impl std::fmt::Display) -> Error {
        bad_value(&self.path, problem)
    }
}

impl<R: Reader> Reader for CheckedReader<R> {
    fn new(source: Source<'_>) -> Result<Self> {
        Ok(Self { path: source.path.clone(), values: R::new(source)? })
    }
}

/// Implements [`Encoder`] for a type, given what it is stored as and the conversions both ways.
macro_rules! stored_as {
    ($rust:ty => $stored:ty, $data_type:expr, $store:expr, $load:expr $(,)?) => {
        impl $crate::Encode for $rust {
            type Owned = Self;

            #[inline]
            fn push_to(&self, builder: &mut $crate::BuilderOf<Self>) {
                let store: fn(&Self) -> Result<$stored, $crate::BoxError> = $store;
                builder.push(store(self));
            }
        }

        impl $crate::Encoder for $rust {
            type Ref = Self;
            type Builder = $crate::types::CheckedBuilder<<$stored as $crate::Encoder>::Builder>;
            type Reader = $crate::types::CheckedReader<<$stored as $crate::Encoder>::Reader>;

            fn layout() -> $crate::Result<$crate::Layout> {
                Ok($crate::Layout::of($data_type))
            }

            #[inline]
            fn read_row(reader: &Self::Reader, row: usize) -> $crate::Result<Self> {
                reader.read::<$stored, Self>(row, $load)
            }
        }
    };
}
pub(super) use stored_as;
