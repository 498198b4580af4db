//! `Option`, which is where nulls come from.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, StructArray};
use arrow::buffer::NullBuffer;
use arrow::datatypes::Field;
use firesteel_core::{DataType, Result, Schema};

use super::flag::FlagBuilder;
use crate::{Builder, BuilderOf, Encode, Encoder, Kit, Layout, Reader, Source, Typed};

impl<T: Encode> Encode for Option<T> {
    type Owned = Option<T::Owned>;

    #[inline]
    fn push_to(&self, builder: &mut OptionBuilder<BuilderOf<T>>) {
        match self {
            Some(value) => value.push_to(builder.some()),
            None => builder.push_blank(),
        }
    }
}

impl<T: Encoder> Encoder for Option<T> {
    type Ref = Self;
    type Builder = OptionBuilder<T::Builder>;
    type Reader = OptionReader<T::Reader>;
    type View<'a> = Option<T::View<'a>>;

    fn layout() -> Result<Layout> {
        Ok(T::layout()?.optional())
    }

    fn layout_for(schema: &Schema) -> Result<Layout> {
        match &schema[..] {
            [only] if T::layout().is_ok() => Self::layout_in(&only.data_type),
            _ => Ok(T::layout_for(schema)?.optional()),
        }
    }

    fn layout_in(data_type: &DataType) -> Result<Layout> {
        let content = match data_type {
            DataType::Struct(wrapper) if Self::layout().is_ok_and(|it| it.is_wrapped()) => {
                wrapper.first().map_or(data_type, |value| &value.data_type)
            }
            _ => data_type,
        };
        Ok(T::layout_in(content)?.optional())
    }

    #[inline]
    fn read_row(reader: &Self::Reader, row: usize) -> Result<Self> {
        reader.at(row).map(|values| T::read_row(values, row)).transpose()
    }

    #[inline]
    fn view(reader: &Self::Reader, row: usize) -> Result<Self::View<'_>> {
        reader.at(row).map(|values| T::view(values, row)).transpose()
    }

    #[inline]
    fn push_view(view: &Self::View<'_>, builder: &mut Self::Builder) {
        match view {
            Some(view) => T::push_view(view, builder.some()),
            None => builder.push_blank(),
        }
    }

    #[inline]
    fn read_row_into(reader: &Self::Reader, row: usize, value: &mut Self) -> Result<()> {
        match (reader.at(row), value) {
            (Some(values), Some(value)) => T::read_row_into(values, row, value)?,
            (Some(values), value) => *value = Some(T::read_row(values, row)?),
            (None, value) => *value = None,
        }
        Ok(())
    }
}

impl<T: Typed> Typed for Option<T> {
    type Bare = T;
    type Lift<U: Typed> = Option<U::Bare>;
    type Columns<K: Kit> = K::Column<Self>;
    type Fields<K: Kit> = T::Fields<K::Optional>;

    fn fields<K: Kit>(kit: K) -> Self::Fields<K> {
        T::fields(kit.optional())
    }

    fn columns<K: Kit>(kit: K) -> K::Column<Self> {
        kit.column::<Self>()
    }
}

/// Gathers values that may be missing.
pub struct OptionBuilder<B> {
    values: B,
    present: FlagBuilder,
    is_wrapped: bool,
}

impl<B> OptionBuilder<B> {
    /// Adds a row that is not null. The caller must add its value to the builder that comes back.
    #[inline]
    pub fn some(&mut self) -> &mut B {
        self.present.push(true);
        &mut self.values
    }
}

impl<B: Builder> Builder for OptionBuilder<B> {
    fn new(layout: &Layout) -> Self {
        let values = B::new(&layout.required());
        Self { values, present: FlagBuilder::default(), is_wrapped: layout.is_wrapped() }
    }

    fn reserve(&mut self, rows: usize) {
        self.present.reserve(rows);
        self.values.reserve(rows);
    }

    #[inline]
    fn push_blank(&mut self) {
        self.present.push(false);
        self.values.push_blank();
    }

    fn finish(&mut self, _: Option<NullBuffer>) -> Result<ArrayRef> {
        finish(&mut self.values, &mut self.present, self.is_wrapped)
    }
}

fn finish(values: &mut dyn Builder, present: &mut FlagBuilder, wrap: bool) -> Result<ArrayRef> {
    let nulls = Some(NullBuffer::new(present.take_bits())).filter(|nulls| nulls.null_count() > 0);
    let values = values.finish(nulls.clone())?;
    if !wrap {
        return Ok(values);
    }
    let field = Field::new(Layout::VALUE, values.data_type().clone(), true);
    Ok(Arc::new(StructArray::try_new(vec![field].into(), vec![values], nulls)?))
}

/// Reads values that may be missing.
pub struct OptionReader<R> {
    values: R,
    nulls: Option<NullBuffer>,
}

impl<R> OptionReader<R> {
    /// The reader of the values, unless `row` is null.
    #[inline]
    pub fn at(&self, row: usize) -> Option<&R> {
        self.nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row)).then_some(&self.values)
    }
}

impl<R: Reader> Reader for OptionReader<R> {
    fn new(source: Source<'_>) -> Result<Self> {
        let nulls = source.array.nulls().cloned();
        let layout = source.layout.required();
        Ok(Self { values: R::new(values(source, &layout))?, nulls })
    }
}

fn values<'a>(source: Source<'_>, layout: &'a Layout) -> Source<'a> {
    let wanted = NullBuffer::union(source.wanted.as_ref(), source.array.nulls());
    let wrapper = source.array.as_struct_opt().filter(|_| source.layout.is_wrapped());
    let array = wrapper.and_then(|wrapper| wrapper.columns().first()).unwrap_or(&source.array);
    Source { array: array.clone(), layout, wanted, path: source.path }
}
