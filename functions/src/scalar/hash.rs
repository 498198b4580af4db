//! Checksums, digests, and the hashes by which Spark assigns rows to buckets.

use std::ops::Range;

use arrow::array::{Array, AsArray};
use arrow::datatypes::IntervalMonthDayNano;
use firesteel_core::DataType::{self, *};
use firesteel_core::rows::{Input, Reader, Rows};
use firesteel_core::{Column, Result};
use firesteel_text::number::{storage_type, with_integer};
use firesteel_text::write_lower_hex;
use num_traits::AsPrimitive;
use sha2::{Digest, Sha224, Sha256, Sha384, Sha512};

use super::md5_lanes::{self, LANES};
use crate::lists::validity;
use crate::{Bound, Call, Family, Function};

pub(super) const FAMILY: Family = Family { title: "Hash", define };

const SEED: u64 = 42;

/// Hashes some bytes, from a seed.
type Algorithm = fn(u64, &[u8]) -> u64;
/// Folds the value in a row into a hash.
type Fold<'a> = Box<dyn Fn(u64, usize) -> u64 + 'a>;

fn define() -> Vec<Function> {
    vec![
        Function::scalar("hash(value, ...)", |call| bind(call, Int32, |seed, bytes| murmur3(seed as u32, bytes).into()))
            .summary("The 32-bit Murmur3 hash of the values, the same as Spark's.")
            .example("hash(1)", "-559580957"),
        Function::scalar("xxhash64(value, ...)", |call| bind(call, Int64, twox_hash::XxHash64::oneshot))
            .summary("The 64-bit xxHash of the values, the same as Spark's.")
            .example("xxhash64(NULL)", "42"),
        Function::scalar("crc32(bytes)", |call| {
            call.takes([Binary]).infallible().returns(Int64, |rows| rows.map(|bytes| i64::from(crc32fast::hash(bytes))))
        })
        .summary("The CRC-32 checksum.")
        .example("crc32('a')", "3904355907"),
        Function::scalar("md5(bytes)", |call| call.takes([Binary]).infallible().returns(String, md5s))
            .summary("The MD5 digest, in hexadecimal.")
            .example("md5('a')", "0cc175b9c0f1b6a831c399e269772661"),
        Function::scalar("sha1(bytes)", |call| {
            call.takes([Binary]).infallible().returns(String, |rows| rows.append(write_digest::<sha1::Sha1>))
        })
            .alias("sha")
            .summary("The SHA-1 digest, in hexadecimal.")
            .example("left(sha1('a'), 8)", "86f7e437"),
        Function::scalar("sha2(bytes, bits)", |call| {
            call.takes([Binary, Int32]).infallible().returns(String, |rows| rows.append(write_sha2))
        })
        .summary("The SHA-2 digest of 224, 256 (or 0), 384 or 512 bits, in hexadecimal. Any other number gives null.")
        .example("left(sha2('a', 256), 8)", "ca978112"),
    ]
}

/// Spark's Murmur3, which takes each byte past the last whole word as a word of its own.
pub fn murmur3(seed: u32, bytes: &[u8]) -> u32 {
    let (words, rest) = bytes.as_chunks();
    let words = words.iter().map(|word| u32::from_le_bytes(*word));
    let hash = words.chain(rest.iter().map(|byte| *byte as i8 as u32)).fold(seed, |hash, word| {
        let word = word.wrapping_mul(0xcc9e_2d51).rotate_left(15).wrapping_mul(0x1b87_3593);
        (hash ^ word).rotate_left(13).wrapping_mul(5).wrapping_add(0xe654_6b64)
    }) ^ bytes.len() as u32;
    let hash = (hash ^ hash >> 16).wrapping_mul(0x85eb_ca6b);
    let hash = (hash ^ hash >> 13).wrapping_mul(0xc2b2_ae35);
    hash ^ hash >> 16
}

fn bind(call: &Call<'_>, returns: DataType, algorithm: Algorithm) -> Result<Bound> {
    call.expect_count(1..)?;
    let types = call.data_types();
    if let Some(index) =
        types.iter().position(|own| own.contains(&|inner| matches!(inner, Map(..))))
    {
        return Err(call.mismatch(index, "without maps, since equal maps may differ in order"));
    }
    call.takes(types.clone()).infallible().sees_nulls().returns(returns, move |rows| {
        let open = |(column, own): (_, _)| {
            (Reader::<usize>::new(column), fold(Column::values(column), own, algorithm))
        };
        let columns: Vec<_> = rows.columns.iter().zip(&types).map(open).collect();
        let hash =
            |row| columns.iter().fold(SEED, |hash, (index, fold)| fold(hash, index.get(row)));
        match rows.returns {
            Int32 => rows.leading(0).map_each(|row| hash(row) as i32),
            _ => rows.leading(0).map_each(hash),
        }
    })
}

/// A null leaves the hash as it is.
fn fold<'a>(array: &'a dyn Array, data_type: &DataType, hash: Algorithm) -> Fold<'a> {
    let int = move |seed, n: i32| hash(seed, &n.to_le_bytes());
    let long = move |seed, n: i64| hash(seed, &n.to_le_bytes());
    let wide = move |seed, n: i128| {
        let sign_bits = if n < 0 { n.leading_ones() } else { n.leading_zeros() };
        hash(seed, &n.to_be_bytes()[(sign_bits as usize - 1) / 8..])
    };
    // Equal floats must hash alike: all NaNs are one, and adding zero turns -0.0 into 0.0.
    match storage_type(data_type) {
        Null => Box::new(|seed, _| seed),
        Boolean => each(array, move |seed, flag: bool| int(seed, flag.into())),
        Int64 => each(array, long),
        UInt64 => each(array, move |seed, n: u64| wide(seed, n.into())),
        UInt32 => each(array, move |seed, n: u32| long(seed, n.into())),
        Float32 => each(array, move |seed, x: f32| {
            hash(seed, &if x.is_nan() { f32::NAN } else { x + 0.0 }.to_le_bytes())
        }),
        Float64 => each(array, move |seed, x: f64| {
            hash(seed, &if x.is_nan() { f64::NAN } else { x + 0.0 }.to_le_bytes())
        }),
        Decimal { precision: ..=18, .. } => each(array, move |seed, n: i128| long(seed, n as i64)),
        Decimal { .. } => each(array, wide),
        String => each(array, move |seed, text: &str| hash(seed, text.as_bytes())),
        Binary => each(array, hash),
        CalendarInterval => each(array, move |seed, span: IntervalMonthDayNano| {
            int(int(long(seed, span.nanoseconds / 1000), span.days), span.months)
        }),
        Array(element) => {
            let element = fold(array.as_list::<i32>().values(), element, hash);
            each(array, move |seed, span: Range<usize>| span.fold(seed, &element))
        }
        Struct(fields) => {
            let members = array.as_struct().columns().iter().zip(fields.iter());
            let members: Vec<_> =
                members.map(|(member, field)| fold(member, &field.data_type, hash)).collect();
            each(array, move |seed, row: usize| {
                members.iter().fold(seed, |seed, fold| fold(seed, row))
            })
        }
        small => with_integer!(small, T => each(array, move |seed, n: T| int(seed, n.as_()))),
    }
}

fn each<'a, T: Input<'a, Values: 'a>>(
    array: &'a dyn Array,
    fold: impl Fn(u64, T) -> u64 + 'a,
) -> Fold<'a> {
    let (values, is_valid) = (T::values(array), validity(array));
    Box::new(move |seed, row| if is_valid(row) { fold(seed, T::at(&values, row)) } else { seed })
}

fn md5s(rows: Rows<'_>) -> Result<Column> {
    let (values, mut digests) = (rows.reader::<&[u8]>(0), Vec::with_capacity(rows.count + LANES));
    for first in (0..rows.count).step_by(LANES) {
        let value = |lane| if first + lane < rows.count { values.get(first + lane) } else { &[] };
        digests.extend(md5_lanes::digests(std::array::from_fn(value)));
    }
    rows.append_each(|row, out| write_lower_hex(out, &digests[row]))
}

fn write_sha2((bytes, bits): (&[u8], i32), out: &mut std::string::String) -> Option<()> {
    match bits {
        224 => write_digest::<Sha224>(bytes, out),
        0 | 256 => write_digest::<Sha256>(bytes, out),
        384 => write_digest::<Sha384>(bytes, out),
        512 => write_digest::<Sha512>(bytes, out),
        _ => return None,
    }
    Some(())
}

fn write_digest<D: Digest>(bytes: &[u8], out: &mut std::string::String) {
    write_lower_hex(out, &D::digest(bytes));
}
