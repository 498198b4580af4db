//! Computes arguments for only the rows that need them, and puts such parts together.

use arrow::array::{Array, AsArray, BooleanBufferBuilder, new_null_array};
use arrow::buffer::{BooleanBuffer, NullBuffer};
use arrow::compute::interleave;
use firesteel_encoders::{Column, DataType, Result};

use super::predicate::valid_rows;
use crate::LazyArguments;
use crate::number::{storage_type, with_float, with_integer};
use crate::rows::{Native, Reader, native_array};

/// Picking out rows costs more than computing a harmless argument for up to so many times as many.
const WASTE_FACTOR: usize = 8;

/// The values of some of a batch's rows.
pub(super) struct Branch {
    rows: BooleanBuffer,
    /// Flat or constant. It has a value for each row of the batch, or else for each of `rows`.
    column: Column,
}

impl Branch {
    /// Takes `rows` of a column that has a value for each row of the batch.
    pub fn new(rows: BooleanBuffer, column: Column) -> Result<Self> {
        let is_dictionary = matches!(column, Column::Dictionary { .. });
        Ok(Self {
            rows,
            column: if is_dictionary { Column::Flat(column.flatten()?) } else { column },
        })
    }

    /// Computes argument `index` for `rows`, unless there are none.
    pub fn compute(
        arguments: &mut dyn LazyArguments,
        index: usize,
        rows: &BooleanBuffer,
    ) -> Result<Option<Self>> {
        let column = match rows.count_set_bits() {
            0 => return Ok(None),
            count if count == rows.len() => arguments.all(index)?,
            count if count * WASTE_FACTOR >= rows.len() && arguments.is_harmless(index) => {
                arguments.all(index)?
            }
            count => {
                let mut picked = Vec::with_capacity(count);
                picked.extend(rows.set_indices_u32());
                arguments.at(index, &picked.into())?
            }
        };
        Self::new(rows.clone(), column).map(Some)
    }

    /// Those of its rows that are not null.
    pub fn valid_rows(&self) -> BooleanBuffer {
        if self.column.values().logical_null_count() == 0 {
            return self.rows.clone();
        }
        self.rows_where(&valid_rows(&self.column))
    }

    /// Those of its rows that hold this boolean.
    pub fn rows_that_are(&self, wanted: bool) -> Result<BooleanBuffer> {
        let flags = self.column.flatten()?;
        let flags = flags.as_boolean();
        let mut bits = if wanted { flags.values().clone() } else { !flags.values() };
        if let Some(nulls) = flags.nulls() {
            bits &= nulls.inner();
        }
        Ok(self.rows_where(&bits))
    }

    /// Those of its rows for which `bits`, which run beside the column, are set.
    fn rows_where(&self, bits: &BooleanBuffer) -> BooleanBuffer {
        if bits.len() == self.rows.len() {
            return &self.rows & bits;
        }
        let mut spread = BooleanBufferBuilder::new(self.rows.len());
        spread.append_n(self.rows.len(), false);
        self.for_each(|row, position| spread.set_bit(row, bits.value(position)));
        spread.finish()
    }

    /// Visits each of its rows, with the position of its value in the column.
    #[inline]
    fn for_each(&self, mut visit: impl FnMut(usize, usize)) {
        let is_whole = self.column.rows() == self.rows.len();
        for (count, row) in self.rows.set_indices().enumerate() {
            visit(row, if is_whole { row } else { count });
        }
    }
}

/// One column from `branches`. A row is null unless a branch has it, and the last such one counts.
/// All but that last one must be null in the row, if the last one is.
pub(super) fn merge(branches: &[Branch], rows: usize, data_type: &DataType) -> Result<Column> {
    if let [only] = branches
        && !only.rows.has_false()
    {
        return Ok(only.column.clone());
    }
    match storage_type(data_type) {
        DataType::Decimal { .. } => Ok(merge_natives::<i128>(branches, rows, data_type)),
        float if float.is_float() => {
            Ok(with_float!(float, T => merge_natives::<T>(branches, rows, data_type)))
        }
        integer if integer.is_integer() => {
            Ok(with_integer!(integer, T => merge_natives::<T>(branches, rows, data_type)))
        }
        _ => {
            let null = new_null_array(&data_type.to_arrow(), 1);
            let mut arrays: Vec<&dyn Array> = vec![&null];
            let mut picks = vec![(0, 0); rows];
            for branch in branches {
                let index = Reader::<usize>::new(&branch.column);
                branch.for_each(|row, position| picks[row] = (arrays.len(), index.get(position)));
                arrays.push(branch.column.values());
            }
            Ok(Column::Flat(interleave(&arrays, &picks)?))
        }
    }
}

fn merge_natives<T: Native>(branches: &[Branch], rows: usize, data_type: &DataType) -> Column {
    let mut merged = vec![T::default(); rows];
    let mut valid = BooleanBuffer::new_unset(rows);
    for branch in branches {
        let values = Reader::<T>::new(&branch.column);
        branch.for_each(|row, position| merged[row] = values.get(position));
        valid |= &branch.valid_rows();
    }
    let nulls = Some(NullBuffer::new(valid)).filter(|nulls| nulls.null_count() > 0);
    Column::Flat(native_array(merged, nulls, data_type))
}
