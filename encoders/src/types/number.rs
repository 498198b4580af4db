//! Numbers, and the means to store other types as numbers.

use std::ops::Range;

use arrow::array::{ArrayData, ArrayRef, make_array};
use arrow::buffer::{Buffer, NullBuffer, ScalarBuffer};
use arrow::datatypes::ArrowNativeType;
use firesteel_core::{DataType, Result, TimeUnit};

use crate::typed::without_fields;
use crate::{Builder, Encode, Encoder, Layout, Reader, Source};

/// Gathers fixed-width values of any type that Arrow keeps as `N`.
pub struct NumberBuilder<N> {
    pub(super) values: Vec<N>,
    pub(super) data_type: DataType,
}

impl<N: ArrowNativeType> Builder for NumberBuilder<N> {
    fn new(layout: &Layout) -> Self {
        Self { values: Vec::new(), data_type: layout.data_type().clone() }
    }

    fn reserve(&mut self, rows: usize) {
        self.values.reserve(rows);
    }

    #[inline]
    fn push_blank(&mut self) {
        self.values.push(N::default());
    }

    fn finish(&mut self, nulls: Option<NullBuffer>) -> Result<ArrayRef> {
        let values = std::mem::take(&mut self.values);
        fixed_width_array(values.len(), values.into(), nulls, &self.data_type)
    }
}

fn fixed_width_array(
    rows: usize,
    values: Buffer,
    nulls: Option<NullBuffer>,
    data_type: &DataType,
) -> Result<ArrayRef> {
    let data = ArrayData::builder(data_type.to_arrow()).len(rows).add_buffer(values).nulls(nulls);
    Ok(make_array(data.build()?))
}

/// Reads fixed-width values of any type that Arrow keeps as `N`.
pub struct NumberReader<N: ArrowNativeType> {
    pub(super) values: ScalarBuffer<N>,
    pub(super) data_type: DataType,
}

impl<N: ArrowNativeType> Reader for NumberReader<N> {
    fn new(source: Source<'_>) -> Result<Self> {
        let values = fixed_width_values(&source)?.into();
        Ok(Self { values, data_type: source.layout.data_type().clone() })
    }
}

fn fixed_width_values(source: &Source<'_>) -> Result<Buffer> {
    source.refuse_nulls()?;
    if *source.array.data_type() != source.layout.data_type().to_arrow() {
        return Err(source.mismatch());
    }
    Ok(source.array.to_data().buffers()[0].clone())
}

macro_rules! numbers {
    ($($rust:ty => $data_type:ident),*) => {$(
        impl Encode for $rust {
            type Owned = Self;

            #[inline]
            fn push_to(&self, builder: &mut NumberBuilder<Self>) {
                builder.values.push(*self);
            }

            #[inline]
            fn push_all_to(values: &[Self], builder: &mut NumberBuilder<Self>) {
                builder.values.extend_from_slice(values);
            }
        }

        impl Encoder for $rust {
            type Ref = Self;
            type Builder = NumberBuilder<Self>;
            type Reader = NumberReader<Self>;
            crate::owned_view!();

            fn layout() -> Result<Layout> {
                Ok(Layout::of(DataType::$data_type))
            }

            #[inline]
            fn read_row(reader: &Self::Reader, row: usize) -> Result<Self> {
                Ok(reader.values[row])
            }

            #[inline]
            fn read_rows(
                reader: &Self::Reader,
                rows: Range<usize>,
                values: &mut Vec<Self>,
            ) -> Result<()> {
                values.extend_from_slice(&reader.values[rows]);
                Ok(())
            }
        }

        without_fields!($rust);
    )*};
}

numbers! {
    i8 => Int8, i16 => Int16, i32 => Int32, i64 => Int64,
    u8 => UInt8, u16 => UInt16, u32 => UInt32, u64 => UInt64,
    f32 => Float32, f64 => Float64
}

/// Implements [`Encoder`] for a type that is stored as a number. The conversions both ways take
/// the column's type too, and give `None` for a value that does not fit exactly.
macro_rules! stored_as_number {
    ($rust:ty => $native:ty, $data_type:expr, $store:expr, $load:expr $(,)?) => {
        impl $crate::Encode for $rust {
            type Owned = Self;

            #[inline]
            fn push_to(&self, builder: &mut $crate::BuilderOf<Self>) {
                let store: fn(Self, &DataType) -> Option<$native> = $store;
                let data_type = &builder.values.data_type;
                match store(*self, data_type) {
                    Some(number) => builder.values.values.push(number),
                    None => builder.fail($crate::types::number::mismatch(self, data_type).into()),
                }
            }
        }

        impl $crate::Encoder for $rust {
            type Ref = Self;
            type Builder = super::CheckedBuilder<super::number::NumberBuilder<$native>>;
            type Reader = super::CheckedReader<super::number::NumberReader<$native>>;
            $crate::owned_view!();

            fn layout() -> $crate::Result<$crate::Layout> {
                Ok($crate::Layout::of($data_type))
            }

            fn layout_for(schema: &firesteel_core::Schema) -> $crate::Result<$crate::Layout> {
                match &schema[..] {
                    [only] => Self::layout_in(&only.data_type),
                    _ => Self::layout(),
                }
            }

            fn layout_in(found: &DataType) -> $crate::Result<$crate::Layout> {
                Ok($crate::Layout::of($crate::types::number::kept_type($data_type, found)))
            }

            #[inline]
            fn read_row(reader: &Self::Reader, row: usize) -> $crate::Result<Self> {
                let load: fn($native, &DataType) -> Option<Self> = $load;
                let (number, data_type) = (reader.values.values[row], &reader.values.data_type);
                load(number, data_type).ok_or_else(|| {
                    let rust = stringify!($rust);
                    reader.refuse(format_args!(
                        "the {data_type} stored as {number} does not fit {rust}"
                    ))
                })
            }
        }

        $crate::typed::without_fields!($rust);
    };
}
pub(super) use stored_as_number;

/// The type in which a column of `found` values stays, where `usual` is that of its Rust type. A
/// decimal gets no more digits on either side of the point than usual, so a union never rounds.
pub(super) fn kept_type(usual: DataType, found: &DataType) -> DataType {
    use DataType::{Decimal, Timestamp, TimestampNtz};
    match (&usual, found) {
        (Timestamp(_), Timestamp(_)) | (TimestampNtz(_), TimestampNtz(_)) => found.clone(),
        (&Decimal { precision: most, scale: finest @ 1.. }, &Decimal { precision, scale })
            if scale <= finest =>
        {
            Decimal { precision: precision.min(most - finest + scale), scale }
        }
        _ => usual,
    }
}

#[cold]
pub(super) fn mismatch(value: &dyn std::fmt::Debug, data_type: &DataType) -> String {
    let remedy = match data_type {
        DataType::Timestamp(TimeUnit::Nanos) | DataType::TimestampNtz(TimeUnit::Nanos) => {
            ", which spans the years 1677 to 2262; #[encoder(with = AsMicros)] spans more"
        }
        DataType::Decimal { scale: 1.., .. } => {
            " exactly; to round it, call `round_dp` or use #[encoder(with = AsRounded<P, S>)]"
        }
        _ => " exactly",
    };
    format!("{value:?} does not fit {data_type}{remedy}")
}

stored_as_number!(usize => u64, DataType::UInt64, |n, _| n.try_into().ok(), |n, _| n.try_into().ok());
stored_as_number!(isize => i64, DataType::Int64, |n, _| n.try_into().ok(), |n, _| n.try_into().ok());
