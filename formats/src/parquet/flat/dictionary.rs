use arrow::array::{Array, ArrayRef, UInt32Array};
use arrow::buffer::Buffer;
use arrow::datatypes::ArrowNativeType;
use fearless_simd::{Level, dispatch};
use firesteel_encoders::{Column, Result};

use super::plain::fixed_array;
use super::runs::Runs;
use super::{Wanted, gather};
use crate::columnar::corrupt;

/// The values of a column chunk's dictionary.
///
/// Strings keep their codes. Numbers are looked up, as kernels run faster on them than on codes.
pub(super) struct Dictionary {
    values: ArrayRef,
    /// The width and the bytes of numbers.
    fixed: Option<(usize, Buffer)>,
}

impl Dictionary {
    pub(super) fn new(values: ArrayRef) -> Self {
        let width = values.data_type().primitive_width();
        Self { fixed: width.map(|width| (width, values.to_data().buffers()[0].clone())), values }
    }

    pub(super) fn decode(&self, runs: &mut Runs, wanted: Wanted<'_>) -> Result<Column> {
        let mut codes = runs.take(wanted.values)?;
        if let Some(positions) = wanted.positions {
            codes = gather(&codes, positions);
        }
        let greatest = dispatch!(Level::new(), _ => codes.iter().fold(0, |a, &b| a.max(b)));
        if greatest as usize >= self.values.len() && !codes.is_empty() {
            return Err(corrupt("a code is not in its dictionary"));
        }
        let Some((width, numbers)) = &self.fixed else {
            let codes = UInt32Array::new(codes.into(), wanted.nulls);
            return Ok(Column::Dictionary { codes, values: self.values.clone() });
        };
        let numbers = match width {
            1 => look_up::<u8>(numbers, &codes),
            2 => look_up::<u16>(numbers, &codes),
            4 => look_up::<u32>(numbers, &codes),
            8 => look_up::<u64>(numbers, &codes),
            _ => look_up::<i128>(numbers, &codes),
        };
        fixed_array(self.values.data_type(), numbers, codes.len(), wanted.nulls).map(Column::Flat)
    }
}

fn look_up<T: ArrowNativeType>(numbers: &Buffer, codes: &[u32]) -> Buffer {
    Buffer::from_vec(gather(numbers.typed_data::<T>(), codes))
}
