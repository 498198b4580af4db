//! Serde types as real columns, with the layouts that the derive would give them.
//!
//! `serde_arrow` cannot serve: it stores enums as unions, which Parquet and `Option` cannot hold,
//! and it cannot find the shape of a type that parses its strings, such as a date.

mod json;
mod read;
mod shape;
mod trace;
mod write;

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use arrow::array::ArrayRef;
use arrow::buffer::NullBuffer;
use firesteel_core::{BoxError, DataType, Error, Result, Value};
use serde::Serialize;
use serde::de::DeserializeOwned;

use self::shape::Shape;
use super::Adapter;
use crate::encoder::bad_value;
use crate::typed::without_fields;
use crate::{Builder, Encode, Encoder, Layout, Reader, Source};

/// Makes any serde type an [`Encoder`]. It is slower than the derive, and has no typed columns.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Serde<T>(pub T);

impl<T> Deref for Serde<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> DerefMut for Serde<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}

impl<T: Serialize + DeserializeOwned + Send + Sync + 'static> Encode for Serde<T> {
    type Owned = Self;

    fn push_to(&self, builder: &mut SerdeBuilder<T>) {
        let stored = builder.store(&self.0);
        builder.values.push(stored);
    }
}

impl<T: Serialize + DeserializeOwned + Send + Sync + 'static> Encoder for Serde<T> {
    type Ref = Self;
    type Builder = SerdeBuilder<T>;
    type Reader = SerdeReader<T>;
    crate::owned_view!();

    fn layout() -> Result<Layout> {
        // Serde does not tell which fields it skips.
        let mut layout = trace::shape_of::<T>().layout()?.lossy();
        layout.is_serde = true;
        Ok(layout)
    }

    fn read_row(reader: &SerdeReader<T>, row: usize) -> Result<Self> {
        let value = Value::read(&reader.array, &reader.data_type, row);
        let value = read::from_value(PhantomData, value, &reader.shape);
        value.map(Self).map_err(|error| bad_value(&reader.path, error))
    }
}

without_fields!([T: Serialize + DeserializeOwned + Send + Sync + 'static] Serde<T>);

/// Stores a field by its serde impls.
pub struct AsSerde;

impl<T: Serialize + DeserializeOwned + Clone + Send + Sync + 'static> Adapter<T> for AsSerde {
    type Stored = Serde<T>;

    fn store(value: &T) -> Result<Serde<T>, BoxError> {
        Ok(Serde(value.clone()))
    }

    fn load(stored: Serde<T>) -> Result<T, BoxError> {
        Ok(stored.0)
    }
}

/// Gathers serde values.
pub struct SerdeBuilder<T> {
    values: Vec<Result<Value>>,
    shape: Shape,
    data_type: DataType,
    /// The fields that are known to come back as they were when they are skipped.
    safe_skips: Vec<write::Skip>,
    of: PhantomData<fn(T)>,
}

impl<T: Serialize + DeserializeOwned> SerdeBuilder<T> {
    /// A skipped field is stored as null, which is right only if a null is read as a value that is
    /// skipped too. That is tried once for each field.
    fn store(&mut self, value: &T) -> Result<Value> {
        let (stored, mut skips) = write::to_value(value, &self.shape)?;
        skips.retain(|skip| !self.safe_skips.contains(skip));
        if skips.is_empty() {
            return Ok(stored);
        }
        let back: T = read::from_value(PhantomData, stored.clone(), &self.shape)?;
        let (_, again) = write::to_value(&back, &self.shape)?;
        for skip @ (_, name) in skips {
            if !again.contains(&skip) {
                return Err(Error::data(format_args!(
                    "`skip_serializing_if` leaves out `{name}`, which would be stored as null and \
                     come back as another value; derive `Encoder`, which keeps every `Option` apart"
                )));
            }
            if !self.safe_skips.contains(&skip) {
                self.safe_skips.push(skip);
            }
        }
        Ok(stored)
    }
}

impl<T: DeserializeOwned + 'static> Builder for SerdeBuilder<T> {
    fn new(layout: &Layout) -> Self {
        let (shape, data_type) = (trace::shape_of::<T>(), layout.data_type().clone());
        Self { values: Vec::new(), shape, data_type, safe_skips: Vec::new(), of: PhantomData }
    }

    fn reserve(&mut self, rows: usize) {
        self.values.reserve(rows);
    }

    fn push_blank(&mut self) {
        self.values.push(Ok(Value::Null));
    }

    fn finish(&mut self, _: Option<NullBuffer>) -> Result<ArrayRef> {
        Value::write_all(&self.values.drain(..).collect::<Result<Vec<_>>>()?, &self.data_type)
    }
}

/// Reads serde values.
pub struct SerdeReader<T> {
    array: ArrayRef,
    shape: Shape,
    data_type: DataType,
    path: String,
    of: PhantomData<fn() -> T>,
}

impl<T: DeserializeOwned> Reader for SerdeReader<T> {
    fn new(Source { array, layout, path, .. }: Source<'_>) -> Result<Self> {
        let (shape, data_type) = (trace::shape_of::<T>(), layout.data_type().clone());
        Ok(Self { array, shape, data_type, path, of: PhantomData })
    }
}
