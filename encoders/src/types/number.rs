//! Numbers and `bool`.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanArray, PrimitiveArray};
use arrow::buffer::{BooleanBuffer, NullBuffer, ScalarBuffer};
use arrow::datatypes::*;

use super::adapter::stored_as;
use crate::{Builder, DataType, Encode, Encoder, Layout, Reader, Result, Source};

/// Gathers fixed-width values.
pub struct NumberBuilder<A: ArrowPrimitiveType> {
    pub(super) values: Vec<A::Native>,
    data_type: arrow::datatypes::DataType,
}

impl<A: ArrowPrimitiveType> Builder for NumberBuilder<A> {
    fn new(layout: &Layout) -> Self {
        Self { values: Vec::new(), data_type: layout.data_type().to_arrow() }
    }

    fn reserve(&mut self, rows: usize) {
        self.values.reserve(rows);
    }

    #[inline]
    fn push_blank(&mut self) {
        self.values.push(A::Native::default());
    }

    fn finish(&mut self, nulls: Option<NullBuffer>) -> Result<ArrayRef> {
        let array = PrimitiveArray::<A>::try_new(std::mem::take(&mut self.values).into(), nulls)?;
        Ok(Arc::new(array.with_data_type(self.data_type.clone())))
    }
}

/// Reads fixed-width values.
pub struct NumberReader<A: ArrowPrimitiveType>(pub(super) ScalarBuffer<A::Native>);

impl<A: ArrowPrimitiveType> Reader for NumberReader<A> {
    fn new(source: Source<'_>) -> Result<Self> {
        Ok(Self(source.required::<PrimitiveArray<A>>()?.values().clone()))
    }
}

macro_rules! numbers {
    ($($rust:ty => $arrow:ident, $data_type:ident;)*) => {$(
        impl Encode for $rust {
            type Owned = Self;

            #[inline]
            fn push_to(&self, builder: &mut NumberBuilder<$arrow>) {
                builder.values.push(*self);
            }

            #[inline]
            fn push_all_to(values: &[Self], builder: &mut NumberBuilder<$arrow>) {
                builder.values.extend_from_slice(values);
            }
        }

        impl Encoder for $rust {
            type Ref = Self;
            type Builder = NumberBuilder<$arrow>;
            type Reader = NumberReader<$arrow>;

            fn layout() -> Result<Layout> {
                Ok(Layout::of(DataType::$data_type))
            }

            #[inline]
            fn read_row(reader: &Self::Reader, row: usize) -> Result<Self> {
                Ok(reader.0[row])
            }

            #[inline]
            fn read_rows(reader: &Self::Reader, rows: Range<usize>, values: &mut Vec<Self>) -> Result<()> {
                values.extend_from_slice(&reader.0[rows]);
                Ok(())
            }
        }
    )*};
}

numbers! {
    i8 => Int8Type, Int8;
    i16 => Int16Type, Int16;
    i32 => Int32Type, Int32;
    i64 => Int64Type, Int64;
    u8 => UInt8Type, UInt8;
    u16 => UInt16Type, UInt16;
    u32 => UInt32Type, UInt32;
    u64 => UInt64Type, UInt64;
    f32 => Float32Type, Float32;
    f64 => Float64Type, Float64;
}

/// Gathers flags, a byte each until the end, since setting single bits is slower.
#[derive(Default)]
pub struct FlagBuilder(Vec<bool>);

impl FlagBuilder {
    #[inline]
    pub(super) fn push(&mut self, flag: bool) {
        self.0.push(flag);
    }

    pub(super) fn take_bits(&mut self) -> BooleanBuffer {
        // The product gathers the low bit of each of eight bytes in its top byte.
        let pack = |flags: &[bool; 8]| {
            (u64::from_le_bytes(flags.map(u8::from)).wrapping_mul(0x0102_0408_1020_4080) >> 56)
                as u8
        };
        let rows = self.0.len();
        self.0.resize(rows.next_multiple_of(8), false);
        let bytes: Vec<u8> = self.0.as_chunks().0.iter().map(pack).collect();
        self.0.clear();
        BooleanBuffer::new(bytes.into(), 0, rows)
    }
}

impl Builder for FlagBuilder {
    fn new(_: &Layout) -> Self {
        Self::default()
    }

    fn reserve(&mut self, rows: usize) {
        self.0.reserve(rows + 8);
    }

    #[inline]
    fn push_blank(&mut self) {
        self.push(false);
    }

    fn finish(&mut self, nulls: Option<NullBuffer>) -> Result<ArrayRef> {
        Ok(Arc::new(BooleanArray::new(self.take_bits(), nulls)))
    }
}

impl Reader for BooleanBuffer {
    fn new(source: Source<'_>) -> Result<Self> {
        Ok(source.required::<BooleanArray>()?.values().clone())
    }
}

impl Encode for bool {
    type Owned = Self;

    #[inline]
    fn push_to(&self, builder: &mut FlagBuilder) {
        builder.push(*self);
    }
}

impl Encoder for bool {
    type Ref = Self;
    type Builder = FlagBuilder;
    type Reader = BooleanBuffer;

    fn layout() -> Result<Layout> {
        Ok(Layout::of(DataType::Boolean))
    }

    #[inline]
    fn read_row(reader: &BooleanBuffer, row: usize) -> Result<Self> {
        Ok(reader.value(row))
    }
}

stored_as!(usize => u64, DataType::UInt64, |n| Ok(*n as u64), |n| Ok(n.try_into()?));
stored_as!(isize => i64, DataType::Int64, |n| Ok(*n as i64), |n| Ok(n.try_into()?));
