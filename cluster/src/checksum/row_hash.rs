//! Hashes rows by their values alone, whatever lies under nulls and wherever their text is.

use ahash::RandomState;
use arrow::array::{Array, ArrayRef, AsArray};
use arrow::datatypes::{DataType as Arrow, Float32Type, Float64Type};
use firesteel_core::{Batch, Error, Result};

/// Fixed, so that all processes of one program agree.
const BYTES: RandomState = RandomState::with_seeds(1, 2, 3, 4);
const NULL: u64 = 0x243f_6a88_85a3_08d3;

pub(super) fn hash_rows(batch: &Batch) -> Result<Vec<u64>> {
    let columns = batch.columns().iter().map(|column| column.flatten());
    hash_tuples(&columns.collect::<Result<Vec<_>>>()?, batch.rows())
}

/// Adds a word to a hash, with the finalizer of SplitMix64.
pub(super) fn mix(hash: u64, word: u64) -> u64 {
    let bits = hash.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ word;
    let bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ bits >> 31
}

fn hash_tuples(members: &[ArrayRef], rows: usize) -> Result<Vec<u64>> {
    let mut hashes = vec![0; rows];
    for member in members {
        let words = hash_values(member)?;
        hashes.iter_mut().zip(words).for_each(|(hash, word)| *hash = mix(*hash, word));
    }
    Ok(hashes)
}

#[recursive::recursive]
fn hash_values(array: &dyn Array) -> Result<Vec<u64>> {
    let of_lists = |offsets: &[i32], elements: &dyn Array| {
        let first = offsets[0] as usize;
        let words = hash_values(&elements.slice(first, offsets[array.len()] as usize - first))?;
        let list = |&[start, end]: &[i32; 2]| {
            words[start as usize - first..end as usize - first].iter().copied().fold(0, mix)
        };
        Ok::<_, Error>(offsets.array_windows().map(list).collect())
    };
    let mut words: Vec<u64> = match array.data_type() {
        Arrow::Null => vec![NULL; array.len()],
        Arrow::Boolean => array.as_boolean().values().iter().map(u64::from).collect(),
        Arrow::Float32 => {
            let floats = array.as_primitive::<Float32Type>().values().iter();
            floats.map(|float| hash_float((*float).into())).collect()
        }
        Arrow::Float64 => {
            array.as_primitive::<Float64Type>().values().iter().copied().map(hash_float).collect()
        }
        Arrow::Utf8View => array.as_string_view().bytes_iter().map(hash_bytes).collect(),
        Arrow::BinaryView => array.as_binary_view().bytes_iter().map(hash_bytes).collect(),
        Arrow::Struct(_) => hash_tuples(array.as_struct().columns(), array.len())?,
        Arrow::List(_) => of_lists(array.as_list().offsets(), array.as_list::<i32>().values())?,
        Arrow::Map(..) => of_lists(array.as_map().offsets(), array.as_map().entries())?,
        other => {
            let unknown = || Error::internal(format_args!("{other} has no checksum"));
            let (width, data) = (other.primitive_width().ok_or_else(unknown)?, array.to_data());
            let bytes = &data.buffers()[0][data.offset() * width..][..data.len() * width];
            match width {
                4 => bytes.as_chunks().0.iter().map(|it| u32::from_le_bytes(*it).into()).collect(),
                8 => bytes.as_chunks().0.iter().map(|it| u64::from_le_bytes(*it)).collect(),
                _ => bytes.chunks_exact(width).map(hash_bytes).collect(),
            }
        }
    };
    if let Some(nulls) = array.nulls() {
        (!nulls.inner()).set_indices().for_each(|row| words[row] = NULL);
    }
    Ok(words)
}

/// Zeros and NaNs are each one value, since `min` on several threads may pick any of them.
fn hash_float(float: f64) -> u64 {
    if float.is_nan() { u64::MAX } else { (float + 0.0).to_bits() }
}

fn hash_bytes(bytes: &[u8]) -> u64 {
    BYTES.hash_one(bytes)
}

#[cfg(test)]
mod tests {
    use arrow::array::Int64Array;
    use firesteel_core::{DataType, Schema, Value};

    use super::*;

    #[test]
    fn what_lies_under_a_null_does_not_count() -> Result<()> {
        let hidden = |value| Int64Array::new(vec![1, value].into(), Some(vec![true, false].into()));
        assert_eq!(hash_values(&hidden(2))?, hash_values(&hidden(3))?);
        Ok(())
    }

    #[test]
    fn nested_values_differ_by_content_and_not_by_place() -> Result<()> {
        let texts = DataType::array(DataType::String);
        let data_type = DataType::Struct(Schema::new([("a", texts.clone()), ("b", texts)]));
        let list = |texts: &[&str]| {
            Value::Array(texts.iter().map(|text| Value::String((*text).into())).collect())
        };
        let values = [
            [list(&[]), list(&[])],
            [list(&[]), Value::Null],
            [list(&[""]), list(&[])],
            [list(&[]), list(&[""])],
            [list(&["a", "a text of over twelve bytes"]), list(&[])],
            [list(&["a text of over twelve bytes", "a"]), list(&[])],
        ];
        let array = Value::write_all(&values.map(|it| Value::Struct(it.into())), &data_type)?;
        let hashes = hash_values(&array)?;
        assert_eq!(std::collections::BTreeSet::from_iter(&hashes).len(), hashes.len());
        assert_eq!(hash_values(&array.slice(3, 2))?, hashes[3..5]);
        Ok(())
    }
}
