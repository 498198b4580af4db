//! Our decoder against the crate's.

use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, BinaryArray, Int64Array, ListArray, RecordBatch, StringArray, StructArray,
    UInt32Array,
};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::compute::{cast, take};
use arrow::datatypes::{DataType as Arrow, Field, TimeUnit};
use bytes::Bytes;
use firesteel_core::{Column, import_array};
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_reader::ParquetRecordBatchReader;
use parquet::basic::Compression;
use parquet::file::properties::{WriterProperties, WriterVersion};
use proptest::prelude::*;

use super::column::RowGroup;
use super::flat::{FlatDecoder, ListDecoder, StructDecoder};
use super::footer::Footer;
use crate::File;
use crate::columnar::Pool;

proptest! {
    #![proptest_config(ProptestConfig::with_cases(48))]

    #[test]
    fn any_range_and_choice_of_rows_matches_the_crate(
        runs in prop::collection::vec((prop::option::weighted(0.8, -120..120i64), 1..4usize), 1..200),
        run_factor in 1..20usize,
        has_nulls: bool,
        is_tested: bool,
        properties in properties(),
        steps in prop::collection::vec((0..40usize, 1..150usize, prop::option::of(1..40usize)), 12),
    ) {
        let repeated = |(at, &(number, count)): (usize, &(Option<i64>, usize))| {
            let number = if has_nulls { number } else { number.or(Some(0)) };
            std::iter::repeat_n(number, if at % 16 == 0 { count * run_factor } else { count })
        };
        let bytes = write(&columns(runs.iter().enumerate().flat_map(repeated).collect()), properties);
        let reader = ParquetRecordBatchReader::try_new(Bytes::from(bytes.clone()), 1 << 20);
        let expected = reader.unwrap().next().unwrap().unwrap();

        let file = File::in_memory("test.parquet", &bytes);
        let (footer, open) = (Footer::read(&file).unwrap(), Arc::new(file.open().unwrap()));
        let group = RowGroup { file: &open, footer: &footer, index: 0, pool: &Pool::default(), most_rows: usize::MAX };
        for (column, expected) in expected.columns().iter().enumerate() {
            prop_assert!(FlatDecoder::new(&group, column, is_tested).unwrap().is_some()
                || StructDecoder::new(&group, column, &[]).unwrap().is_some()
                || ListDecoder::new(&group, column).unwrap().is_some());
            let mut decoder = group.decoder(column, 0, is_tested, &[]).unwrap();
            let (expected, mut start) = (import_array(expected).unwrap(), 0);
            for &(skipped, rows, every) in &steps {
                start += skipped;
                let rows = rows.min(expected.len().saturating_sub(start));
                if rows == 0 {
                    break;
                }
                let picks: Vec<_> = (0..rows as u32).step_by(every.unwrap_or(1)).collect();
                let found = decoder.read(start, rows, every.map(|_| &picks[..])).unwrap();
                let wanted = take(&expected.slice(start, rows), &UInt32Array::from(picks), None);
                prop_assert_eq!(&found.flatten().unwrap(), &wanted.unwrap());
                start += rows;
            }
        }
    }
}

#[test]
fn a_chunk_of_strings_shares_one_dictionary() {
    let names: ArrayRef = Arc::new(StringArray::from(["red", "green"].repeat(50)));
    let properties =
        WriterProperties::builder().set_write_batch_size(8).set_data_page_row_count_limit(8);
    let file = File::in_memory("test.parquet", &write(&[names], properties.build()));
    let (footer, open) = (Footer::read(&file).unwrap(), Arc::new(file.open().unwrap()));
    let group = RowGroup {
        file: &open,
        footer: &footer,
        index: 0,
        pool: &Pool::default(),
        most_rows: usize::MAX,
    };
    let mut decoder = group.decoder(0, 0, false, &[]).unwrap();

    let [first, second] = [0, 50].map(|start| decoder.read(start, 50, None).unwrap());
    assert!(matches!(first, Column::Dictionary { .. }));
    assert!(Arc::ptr_eq(first.values(), second.values()));
}

#[test]
fn a_schema_that_nests_without_end_is_refused() {
    // A list of 100,000 schema elements, each a group with one child.
    let mut footer = b"\x15\x02\x19\xfc\xa0\x8d\x06".to_vec();
    footer.extend(b"\x35\x00\x18\x01g\x15\x02\x00".repeat(100_000));
    let bytes = [b"PAR1", &footer[..], &(footer.len() as u32).to_le_bytes(), b"PAR1"].concat();
    let refusal = Footer::read(&File::in_memory("deep.parquet", &bytes)).err().unwrap();
    assert_eq!(refusal.kind(), firesteel_core::ErrorKind::Limit);
}

fn properties() -> impl Strategy<Value = WriterProperties> {
    (any::<[bool; 3]>(), 1..300usize, 16..2000usize).prop_map(
        |(flags, page_rows, dictionary_bytes)| {
            let [has_dictionary, is_new, is_compressed] = flags;
            WriterProperties::builder()
                .set_dictionary_enabled(has_dictionary)
                .set_dictionary_page_size_limit(dictionary_bytes)
                .set_encoding(parquet::basic::Encoding::PLAIN)
                .set_writer_version(if is_new {
                    WriterVersion::PARQUET_2_0
                } else {
                    WriterVersion::PARQUET_1_0
                })
                .set_compression(if is_compressed {
                    Compression::SNAPPY
                } else {
                    Compression::UNCOMPRESSED
                })
                .set_write_batch_size(page_rows)
                .set_data_page_row_count_limit(page_rows)
                .build()
        },
    )
}

/// A column of each kind that our decoder knows, made of `numbers`.
fn columns(numbers: Int64Array) -> Vec<ArrayRef> {
    let text = |unit: &str| {
        let text = |number: i64| unit.repeat(number.unsigned_abs() as usize % 50);
        numbers.iter().map(|number| number.map(text)).collect::<StringArray>()
    };
    let types = [
        Arrow::Int8,
        Arrow::Int16,
        Arrow::UInt32,
        Arrow::Int64,
        Arrow::Float32,
        Arrow::Float64,
        Arrow::Decimal128(7, 2),
        Arrow::Decimal128(15, 2),
        Arrow::Decimal128(25, 20),
        Arrow::Decimal128(38, 30),
        Arrow::Timestamp(TimeUnit::Millisecond, None),
    ];
    let mut columns: Vec<_> = types.iter().map(|to| cast(&numbers, to).unwrap()).collect();
    columns.extend([Arc::new(text("é")) as _, Arc::new(text("long✓")) as ArrayRef]);
    columns.push(Arc::new(BinaryArray::from(text("b"))));
    columns.extend(nested(&numbers, columns[11].clone()));
    columns
}

/// A struct of a struct, and lists, whose nulls lie at other rows than those of `text`.
fn nested(numbers: &Int64Array, text: ArrayRef) -> [ArrayRef; 3] {
    let nulls = |every: i64| {
        let nulls = NullBuffer::from_iter(numbers.values().iter().map(|it| it % every != 1));
        Some(nulls).filter(|_| numbers.null_count() > 0)
    };
    let field = |name, of: &ArrayRef| Field::new(name, of.data_type().clone(), of.null_count() > 0);
    let whole = |members: Vec<ArrayRef>, every| -> ArrayRef {
        let fields = ["a", "b"].iter().zip(&members).map(|(name, it)| field(*name, it)).collect();
        Arc::new(StructArray::new(fields, members, nulls(every)))
    };
    let lists = |elements: &ArrayRef| -> ArrayRef {
        let lengths = numbers.values().iter().map(|it| it.unsigned_abs() as usize % 4);
        let offsets = OffsetBuffer::from_lengths(lengths);
        let picks = (0..offsets[numbers.len()] as u32).map(|at| at % elements.len() as u32);
        let elements = take(elements, &UInt32Array::from_iter_values(picks), None).unwrap();
        Arc::new(ListArray::new(field("item", &elements).into(), offsets, elements, nulls(4)))
    };
    let plain: ArrayRef = Arc::new(Int64Array::new(numbers.values().clone(), None));
    [lists(&text), lists(&plain), whole(vec![whole(vec![plain.clone(), text], 3), plain], 5)]
}

fn write(columns: &[ArrayRef], properties: WriterProperties) -> Vec<u8> {
    let named = columns.iter().enumerate().map(|(at, column)| (format!("c{at}"), column.clone()));
    let batch = RecordBatch::try_from_iter(named).unwrap();
    let mut writer = ArrowWriter::try_new(Vec::new(), batch.schema(), Some(properties)).unwrap();
    writer.write(&batch).unwrap();
    writer.into_inner().unwrap()
}
