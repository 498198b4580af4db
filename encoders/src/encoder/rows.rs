//! Whole rows to batches and back.

use std::marker::PhantomData;

use arrow::array::{ArrayRef, AsArray};
use firesteel_core::{BATCH_ROWS, Batch, Column, Error, Result, Schema};

use super::source::gather;
use crate::{Builder, BuilderOf, Encode, Encoder, Layout, Reader, Source};

/// The columns of a dataset of `T`.
pub fn schema_of<T: Encoder>() -> Result<Schema> {
    Ok(T::layout()?.schema())
}

/// All of `rows` as one batch. `schema` is as for [`BatchBuilder::new`].
pub fn encode_batch<T: Encode>(rows: &[T], schema: &Schema) -> Result<Batch> {
    let layout = T::Owned::layout_for(schema)?;
    spread(encode_column(rows, &layout), &layout, rows.len())
}

/// All of `values` as one flat column, whatever their type.
pub fn encode_column<T: Encode>(values: &[T], layout: &Layout) -> Result<ArrayRef> {
    let mut builder = BuilderOf::<T>::new(layout);
    builder.reserve(values.len());
    T::push_all_to(values, &mut builder);
    builder.finish(None)
}

/// The values of a flat column that has `layout`, and that errors call `name`.
pub fn decode_column<T: Encoder>(array: &ArrayRef, layout: &Layout, name: &str) -> Result<Vec<T>> {
    let reader = T::Reader::new(Source::new(array.clone(), layout, name))?;
    let mut values = Vec::new();
    T::read_rows(&reader, 0..array.len(), &mut values)?;
    Ok(values)
}

/// Gathers rows one at a time, and turns them into one batch after another.
pub struct BatchBuilder<T: Encoder> {
    builder: T::Builder,
    layout: Layout,
    rows: usize,
}

impl<T: Encoder> BatchBuilder<T> {
    /// Starts with no rows. `schema` is [`schema_of`] the type, unless only the caller knows it.
    pub fn new(schema: &Schema) -> Result<Self> {
        let layout = T::layout_for(schema)?;
        Ok(Self { builder: T::Builder::new(&layout), layout, rows: 0 })
    }

    /// Adds a row, in owned or borrowed form.
    #[inline(always)]
    pub fn push(&mut self, row: &(impl Encode<Owned = T> + ?Sized)) {
        row.push_to(&mut self.builder);
        self.rows += 1;
    }

    /// How many rows are waiting.
    #[inline]
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// Takes the waiting rows, and makes room for as many again.
    pub fn finish(&mut self) -> Result<Batch> {
        let rows = std::mem::take(&mut self.rows);
        let array = self.builder.finish(None);
        self.builder.reserve(rows.min(2 * BATCH_ROWS));
        spread(array, &self.layout, rows)
    }
}

fn spread(array: Result<ArrayRef>, layout: &Layout, rows: usize) -> Result<Batch> {
    let array = array?;
    let columns = match array.as_struct_opt() {
        _ if !layout.is_spread() => vec![Column::Flat(array)],
        Some(members) => members.columns().iter().cloned().map(Column::Flat).collect(),
        None => Vec::new(),
    };
    Ok(Batch::new(columns, rows))
}

/// Reads the rows of one batch after another. Columns go by position, and have exactly the types
/// of the schema.
pub struct BatchReader<T: Encoder> {
    layout: Layout,
    row: PhantomData<fn() -> T>,
}

impl<T: Encoder> BatchReader<T> {
    /// Gets ready for batches with the columns of `schema`.
    pub fn new(schema: &Schema) -> Result<Self> {
        Ok(Self { layout: T::layout_for(schema)?.named_as(schema), row: PhantomData })
    }

    /// Appends the rows to `rows`.
    pub fn read_all(&self, batch: &Batch, rows: &mut Vec<T>) -> Result<()> {
        T::read_rows(&self.open(batch)?, 0..batch.rows(), rows)
    }

    /// Checks a batch, whose rows [`Encoder::read_row`] and its kin can then read in any order.
    pub fn open(&self, batch: &Batch) -> Result<T::Reader> {
        T::Reader::new(source(batch, &self.layout)?)
    }
}

fn source<'a>(batch: &Batch, layout: &'a Layout) -> Result<Source<'a>> {
    let columns = batch.columns().iter().map(Column::flatten).collect::<Result<Vec<_>>>()?;
    let (array, path) = match columns.as_slice() {
        _ if layout.is_spread() => (gather(columns, batch.rows())?, ""),
        [column] => (column.clone(), Layout::VALUE),
        _ => return Err(Error::internal("a row that is one value needs one column")),
    };
    Ok(Source::new(array, layout, path))
}
