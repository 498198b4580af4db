//! Puts a column together from parts that each have some of its rows.
#![expect(unsafe_code, reason = "Arrow would check each view's UTF-8 a second time")]

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, new_null_array};
use arrow::buffer::{BooleanBuffer, Buffer, NullBuffer};
use arrow::compute::interleave;
use arrow::datatypes::StringViewType;
use fearless_simd::dispatch;
use firesteel_core::rows::{BLOCK, Halves, Lane, Lanes, Reader, bits, native_array, nulls_of};
use firesteel_core::simd::level;
use firesteel_core::views::{INLINE_BYTES, view_array};
use firesteel_core::{Column, DataType, Result};

use crate::LazyArguments;

/// The values of some of a batch's rows.
pub(crate) struct Part {
    rows: BooleanBuffer,
    /// Flat or constant. It has a value for each row of the batch, or else for each of `rows`.
    column: Column,
}

impl Part {
    /// Takes `rows` from a column of any form, which has a value for every row or just for those.
    pub fn new(rows: BooleanBuffer, column: Column) -> Result<Self> {
        let is_dictionary = matches!(column, Column::Dictionary { .. });
        let column = if is_dictionary { Column::Flat(bits::flatten(&column)?) } else { column };
        Ok(Self { rows, column })
    }

    /// Computes argument `index` for `rows`, unless there are none.
    pub fn compute(
        arguments: &mut dyn LazyArguments,
        index: usize,
        rows: &BooleanBuffer,
    ) -> Result<Option<Self>> {
        arguments.among(index, rows)?.map(|column| Self::new(rows.clone(), column)).transpose()
    }

    /// Those of its rows that are not null.
    pub fn valid_rows(&self) -> BooleanBuffer {
        let nulls = nulls_of(&self.column);
        nulls.map_or_else(|| self.rows.clone(), |nulls| bits::among(&self.rows, nulls.inner()))
    }

    /// Those of its rows that hold this boolean.
    pub fn rows_that_are(&self, wanted: bool) -> BooleanBuffer {
        bits::among(&self.rows, &bits::rows_that_are(wanted, &self.column))
    }

    /// Visits each of its rows, with the position of its value in the column's array.
    #[inline]
    fn for_each(&self, mut visit: impl FnMut(usize, usize)) {
        let is_whole = self.column.rows() == self.rows.len();
        let positions = Reader::<usize>::new(&self.column);
        for (count, row) in self.rows.set_indices().enumerate() {
            visit(row, positions.get(if is_whole { row } else { count }));
        }
    }

    /// Writes its values, after `adjust`, over its rows of `target`.
    fn overlay<T: Lane>(&self, target: &mut [[T::Stored; BLOCK]], adjust: impl Fn(T) -> T) {
        if matches!(&self.column, Column::Flat(values) if values.len() < self.rows.len()) {
            let values = T::of(self.column.values());
            return self.for_each(|row, position| {
                T::slots(&mut target[row / BLOCK])[row % BLOCK] = adjust(values[position]);
            });
        }
        let source = T::open(std::slice::from_ref(&self.column));
        let words = bits::to_words(&self.rows);
        dispatch!(level(), _ => for (index, (slots, word)) in target.iter_mut().zip(words).enumerate() {
            choose(T::slots(slots), T::block(&source, index), word, &adjust);
        });
    }
}

#[inline(always)]
fn choose<T: Lane>(
    slots: &mut [T; BLOCK],
    values: &[T; BLOCK],
    word: u64,
    adjust: &impl Fn(T) -> T,
) {
    // If the compiler saw that it keeps some slots, it would use AVX2's slow masked stores.
    let (old, mut new) = (std::hint::black_box(&*slots), [T::default(); BLOCK]);
    for lane in 0..BLOCK {
        new[lane] = T::select(word >> lane & 1 == 1, adjust(values[lane]), old[lane]);
    }
    *slots = new;
}

/// One column from `parts`. A row is null unless a part has it, and the last such one counts.
/// The earlier ones must be null in that row.
pub(crate) fn blend(parts: &[Part], rows: usize, data_type: &DataType) -> Result<Column> {
    if let [only] = parts
        && !only.rows.has_false()
    {
        return Ok(only.column.clone());
    }
    let union = |rows_of: &dyn Fn(&Part) -> BooleanBuffer| {
        parts.iter().fold(BooleanBuffer::new_unset(rows), |all, part| &all | &rows_of(part))
    };
    let nulls = || bits::nulls_unless(union(&Part::valid_rows));
    Ok(Column::Flat(match (data_type, data_type.to_arrow().primitive_width()) {
        (DataType::Boolean, _) => {
            Arc::new(BooleanArray::new(union(&|part| part.rows_that_are(true)), nulls()))
        }
        (DataType::String, _) => blend_strings(parts, rows, nulls()),
        (DataType::Decimal { .. }, _) => blend_lanes::<Halves>(parts, rows, nulls(), data_type),
        (_, Some(1)) => blend_lanes::<u8>(parts, rows, nulls(), data_type),
        (_, Some(2)) => blend_lanes::<u16>(parts, rows, nulls(), data_type),
        (_, Some(4)) => blend_lanes::<u32>(parts, rows, nulls(), data_type),
        (_, Some(8)) => blend_lanes::<u64>(parts, rows, nulls(), data_type),
        _ => blend_any(parts, rows, data_type)?,
    }))
}

fn blend_lanes<T: Lane>(
    parts: &[Part],
    rows: usize,
    nulls: Option<NullBuffer>,
    data_type: &DataType,
) -> ArrayRef {
    let mut blocks = Vec::with_capacity(rows.div_ceil(BLOCK));
    // The first part may simply be copied, as its other rows are overwritten or null.
    let first = parts.first().filter(|part| part.column.rows() == rows);
    match first.map(|part| T::Stored::open(std::slice::from_ref(&part.column))) {
        Some(source) => {
            blocks.extend((0..rows.div_ceil(BLOCK)).map(|at| *T::Stored::block(&source, at)))
        }
        None => blocks.resize(rows.div_ceil(BLOCK), [T::Stored::default(); BLOCK]),
    }
    let others = &parts[usize::from(first.is_some())..];
    others.iter().for_each(|part| part.overlay(&mut blocks, |value: T| value));
    let mut values = blocks.into_flattened();
    values.truncate(rows);
    native_array(values, nulls, data_type)
}

fn blend_strings(parts: &[Part], rows: usize, nulls: Option<NullBuffer>) -> ArrayRef {
    let (mut blocks, mut buffers) = (vec![[0; BLOCK]; rows.div_ceil(BLOCK)], Vec::new());
    for part in parts {
        let earlier = buffers.len() as i64;
        part.overlay(&mut blocks, |[head, place]: Halves| {
            [head, if head as u32 as usize > INLINE_BYTES { place + earlier } else { place }]
        });
        buffers.extend_from_slice(part.column.values().as_string_view().data_buffers());
    }
    let views = Buffer::from_vec(blocks.into_flattened()).slice_with_length(0, 16 * rows);
    // SAFETY: each view is empty or is one of a part's array of strings, with the number of its
    // buffer changed to where that now stands in `buffers`.
    Arc::new(unsafe { view_array::<StringViewType>(views.into(), buffers, nulls) })
}

fn blend_any(parts: &[Part], rows: usize, data_type: &DataType) -> Result<ArrayRef> {
    let null = new_null_array(&data_type.to_arrow(), 1);
    let mut arrays: Vec<&dyn Array> = vec![&null];
    let mut picks = vec![(0, 0); rows];
    for part in parts {
        part.for_each(|row, position| picks[row] = (arrays.len(), position));
        arrays.push(part.column.values());
    }
    Ok(interleave(&arrays, &picks)?)
}

#[cfg(test)]
mod tests {
    use firesteel_core::Value;
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(16))]

        #[test]
        fn every_type_blends_as_any_does(rows in prop::collection::vec((0..4u8, 0..30i32), 1..150)) {
            type MakeValue = fn(i32) -> Value;
            let types: [(DataType, MakeValue); 4] = [
                (DataType::Int32, Value::Int32),
                (DataType::Int64, |n| Value::Int64(n.into())),
                (DataType::Boolean, |n| (n % 2 == 0).into()),
                (DataType::String, |n| "é".repeat(n as usize).into()),
            ];
            for (data_type, make) in &types {
                let array = |only: Option<u8>| {
                    let kept = rows.iter().filter(|row| only.is_none_or(|part| part == row.0));
                    let values: Vec<_> = kept.map(|row| if row.1 == 9 { Value::Null } else { make(row.1) }).collect();
                    Column::Flat(Value::write_all(&values, data_type).unwrap())
                };
                let constant = Column::Constant { value: make(20).to_array(data_type).unwrap(), rows: rows.len() };
                let part = |(part, column)| Part::new(rows.iter().map(|row| row.0 == part).collect(), column).unwrap();
                let parts = [(0, array(None)), (1, array(Some(1))), (2, constant)].map(part);
                let expected = blend_any(&parts, rows.len(), data_type).unwrap();
                firesteel_core::simd::at_each_level(|| {
                    let blended = blend(&parts, rows.len(), data_type).unwrap().flatten().unwrap();
                    blended.to_data().validate_full().unwrap();
                    assert_eq!(&blended, &expected);
                });
            }
        }
    }
}
