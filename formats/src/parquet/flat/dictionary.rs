use arrow::array::{Array, ArrayRef, UInt32Array};
use arrow::buffer::Buffer;
use arrow::datatypes::ArrowNativeType;
use firesteel_core::{Column, Result};

use super::Wanted;
use super::gather::{check_positions, gather};
use super::plain::fixed_array;
use super::runs::Runs;

/// Unpacking one code by itself costs about as much as unpacking this many together.
const SPARSE: usize = 16;
/// Which of so few values pass a test fits in a word, where vectors can look codes up.
const FEW_VALUES: usize = 64;

/// The values of a column chunk's dictionary.
///
/// Strings keep their codes. Numbers are looked up, as kernels run faster on them than on codes,
/// unless they are few and about to be tested.
pub(super) struct Dictionary {
    pub values: ArrayRef,
    /// The width and the bytes of numbers.
    fixed: Option<(usize, Buffer)>,
}

impl Dictionary {
    pub(super) fn new(values: ArrayRef, is_tested: bool) -> Self {
        let keeps_codes = is_tested && values.len() <= FEW_VALUES;
        let width = values.data_type().primitive_width().filter(|_| !keeps_codes);
        Self { fixed: width.map(|width| (width, values.to_data().buffers()[0].clone())), values }
    }

    pub(super) fn decode(&self, runs: &mut Runs, wanted: Wanted<'_>) -> Result<Column> {
        let codes = match wanted.positions {
            None => runs.take(wanted.values)?,
            Some(positions)
                if positions.len() * SPARSE < wanted.values && positions.is_sorted() =>
            {
                runs.take_at(wanted.values, positions)?
            }
            Some(positions) => gather(&runs.take(wanted.values)?, positions)?,
        };
        let Some((width, numbers)) = &self.fixed else {
            check_positions(&codes, self.values.len())?;
            let codes = UInt32Array::new(codes.into(), wanted.nulls);
            return Ok(Column::Dictionary { codes, values: self.values.clone() });
        };
        let numbers = match width {
            1 => look_up::<u8>(numbers, &codes),
            2 => look_up::<u16>(numbers, &codes),
            4 => look_up::<u32>(numbers, &codes),
            8 => look_up::<u64>(numbers, &codes),
            _ => look_up::<i128>(numbers, &codes),
        }?;
        fixed_array(self.values.data_type(), numbers, codes.len(), wanted.nulls).map(Column::Flat)
    }
}

fn look_up<T: ArrowNativeType>(numbers: &Buffer, codes: &[u32]) -> Result<Buffer> {
    gather(numbers.typed_data::<T>(), codes).map(Buffer::from_vec)
}
