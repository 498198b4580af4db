//! The traits that carry Rust values to columns and back.

mod layout;
mod rows;
mod source;
mod variants;

use std::borrow::Borrow;
use std::ops::Range;

use arrow::array::ArrayRef;
use arrow::buffer::NullBuffer;
use firesteel_core::{DataType, Result, Schema};

pub use layout::{Layout, Member};
pub use rows::{BatchBuilder, BatchReader, decode_column, encode_batch, encode_column, schema_of};
pub use source::Source;
pub(crate) use source::bad_value;

/// A type whose values can be rows of a dataset, or parts of rows. It is usually derived.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be stored in columns",
    label = "this type has no `Encoder`",
    note = "put `#[derive(Encoder)]` on your own type, or wrap a serde type in `Serde<_>`",
    note = "for a field of another crate's type, use `#[encoder(with = ...)]`"
)]
pub trait Encoder:
    Encode<Owned = Self> + Borrow<Self::Ref> + Sized + Send + Sync + 'static
{
    /// What row closures borrow: `str` for `String`, and otherwise the type itself.
    type Ref: Encode<Owned = Self> + ?Sized;
    /// Gathers values into a column.
    type Builder: Builder;
    /// A column, checked and ready to be read.
    type Reader: Reader;
    /// A value that borrows from its column: `&str` for a string, a [`ListView`](crate::types::ListView)
    /// for a `Vec`, and for a struct, a tuple or an `Option` the same of views. Other types stand for
    /// themselves.
    type View<'a>;

    /// How the values are stored. It fails for a type whose columns are known only at run time.
    fn layout() -> Result<Layout>;

    /// How rows with the columns of `schema` are stored. Only timestamps, decimals and a type whose
    /// columns are known at run time look at it, and tuples, options and collections pass it on.
    fn layout_for(_schema: &Schema) -> Result<Layout> {
        Self::layout()
    }

    /// How values are stored in a column of `data_type`. Timestamps and decimals take its precision.
    fn layout_in(data_type: &DataType) -> Result<Layout> {
        match data_type {
            DataType::Struct(fields) => Self::layout_for(fields),
            _ => Self::layout(),
        }
    }

    /// The value at `row`.
    fn read_row(reader: &Self::Reader, row: usize) -> Result<Self>;

    /// The view of the value at `row`.
    fn view(reader: &Self::Reader, row: usize) -> Result<Self::View<'_>>;

    /// Adds the value that `view` shows to a column.
    fn push_view(view: &Self::View<'_>, builder: &mut Self::Builder);

    /// Overwrites `value` with the one at `row`, keeping its allocations.
    #[inline]
    fn read_row_into(reader: &Self::Reader, row: usize, value: &mut Self) -> Result<()> {
        *value = Self::read_row(reader, row)?;
        Ok(())
    }

    /// Lends the value at `row`: straight from the column if it can, and otherwise from `slot`.
    #[inline(always)]
    fn lend_row<'a>(
        reader: &'a Self::Reader,
        row: usize,
        slot: &'a mut Option<Self>,
    ) -> Result<&'a Self::Ref> {
        let value: &Self = match slot {
            Some(value) => {
                Self::read_row_into(reader, row, value)?;
                value
            }
            None => slot.insert(Self::read_row(reader, row)?),
        };
        Ok(value.borrow())
    }

    /// Appends the values at `rows` to `values`.
    #[inline]
    fn read_rows(reader: &Self::Reader, rows: Range<usize>, values: &mut Vec<Self>) -> Result<()> {
        values.reserve(rows.len());
        for row in rows {
            values.push(Self::read_row(reader, row)?);
        }
        Ok(())
    }
}

/// The items of [`Encoder`] for a type that is its own view.
#[doc(hidden)]
#[macro_export]
macro_rules! owned_view {
    () => {
        type View<'__a> = Self;

        #[inline]
        fn view(reader: &Self::Reader, row: usize) -> $crate::Result<Self> {
            <Self as $crate::Encoder>::read_row(reader, row)
        }

        #[inline]
        fn push_view(view: &Self, builder: &mut Self::Builder) {
            $crate::Encode::push_to(view, builder);
        }
    };
}

/// A value that can be added to a column: an [`Encoder`], or a borrowed form of one, such as
/// `&str` or `(&str, i64)`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be stored in columns",
    label = "this type has no `Encoder`",
    note = "put `#[derive(Encoder)]` on your own type, or wrap a serde type in `Serde<_>`"
)]
pub trait Encode {
    /// The type that it is read back as.
    type Owned: Encoder;

    /// Adds the value to a column.
    fn push_to(&self, builder: &mut BuilderOf<Self>);

    /// Adds many values to a column.
    #[inline]
    fn push_all_to(values: &[Self], builder: &mut BuilderOf<Self>)
    where
        Self: Sized,
    {
        for value in values {
            value.push_to(builder);
        }
    }
}

/// The builder that takes values of `T`.
pub type BuilderOf<T> = <<T as Encode>::Owned as Encoder>::Builder;

/// Builds a column. Adding a value never fails: [`finish`](Self::finish) reports the first one that
/// did not fit.
pub trait Builder: Send + 'static {
    /// Starts an empty column.
    fn new(layout: &Layout) -> Self
    where
        Self: Sized;

    /// Makes room for `rows` more rows.
    fn reserve(&mut self, rows: usize);

    /// Adds a row that `finish` will be told is null.
    fn push_blank(&mut self);

    /// Takes the rows as a flat array, and starts again. `nulls` marks exactly the blank rows.
    fn finish(&mut self, nulls: Option<NullBuffer>) -> Result<ArrayRef>;
}

/// A column whose type and nulls have been checked, so that reading a row need not.
pub trait Reader: Sized {
    /// Checks a column.
    fn new(source: Source<'_>) -> Result<Self>;
}

impl<T: Encode + ?Sized> Encode for &T {
    type Owned = T::Owned;

    #[inline]
    fn push_to(&self, builder: &mut BuilderOf<T>) {
        T::push_to(self, builder);
    }
}
