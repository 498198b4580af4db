//! `bool`.

use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanArray};
use arrow::buffer::{BooleanBuffer, NullBuffer};
use firesteel_core::{DataType, Result};

use crate::typed::without_fields;
use crate::{Builder, Encode, Encoder, Layout, Reader, Source};

/// Buffers booleans, a byte each until the end, since setting single bits is slower.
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

    #[inline]
    fn push_all_to(values: &[Self], builder: &mut FlagBuilder) {
        builder.0.extend_from_slice(values);
    }
}

impl Encoder for bool {
    type Ref = Self;
    type Builder = FlagBuilder;
    type Reader = BooleanBuffer;
    crate::owned_view!();

    fn layout() -> Result<Layout> {
        Ok(Layout::of(DataType::Boolean))
    }

    #[inline]
    fn read_row(reader: &BooleanBuffer, row: usize) -> Result<Self> {
        Ok(reader.value(row))
    }
}

without_fields!(bool);
