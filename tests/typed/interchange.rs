use std::sync::Arc;

use firesteel::arrow::array::{
    ArrayRef, AsArray, DictionaryArray, Int32Array, RecordBatch, StructArray,
};
use firesteel::arrow::datatypes::{DataType as Arrow, Field, Int8Type, Int64Type};
use firesteel::prelude::*;
use firesteel::{from_record_batch, to_record_batch};

use super::{Order, assert_rows, orders};

#[test]
fn batches_go_in_and_out() {
    let (session, batch) = (Session::new(), to_record_batch(&orders()).unwrap());
    let frame = session.record_batches([batch.slice(0, 5), batch.slice(5, 0), batch.slice(5, 19)]);
    assert_eq!(frame.typed::<Order>().collect().unwrap(), orders());
    assert_eq!(frame.to_record_batch().unwrap(), batch);
    assert_eq!(frame.limit(0).to_record_batch().unwrap(), batch.slice(0, 0));
    let streamed = frame.stream_record_batches().unwrap();
    let rows = streamed.flat_map(|batch| from_record_batch::<Order>(&batch.unwrap()).unwrap());
    assert_eq!(rows.collect::<Vec<_>>(), orders());
}

#[test]
fn buffers_are_shared() {
    let batch = to_record_batch(&[1i64, 2, 3]).unwrap();
    let mut back = Session::new().record_batches([batch.clone()]).stream_record_batches().unwrap();
    let address =
        |batch: &RecordBatch| batch.column(0).as_primitive::<Int64Type>().values().as_ptr();
    assert_eq!(address(&back.next().unwrap().unwrap()), address(&batch));
}

#[test]
fn foreign_columns_can_be_queried() {
    let cities: DictionaryArray<Int8Type> = [Some("Oslo"), None].into_iter().collect();
    let hidden = vec![Arc::new(Int32Array::from(vec![1, 22])) as ArrayRef];
    let fields = vec![Field::new("a", Arrow::Int32, false)];
    let structs = StructArray::new(fields.into(), hidden, Some(vec![true, false].into()));
    let batch = RecordBatch::try_from_iter([
        ("city", Arc::new(cities) as ArrayRef),
        ("s", Arc::new(structs)),
    ]);
    let frame = Session::new().record_batches([batch.unwrap()]).select(["city", "s.a"]);
    assert_rows(
        &frame.typed::<(Option<String>, Option<i32>)>(),
        [(Some("Oslo".into()), Some(1)), (None, None)],
    );
}

#[test]
fn batches_must_agree() {
    let batches = [to_record_batch(&[1]).unwrap(), to_record_batch(&["one"]).unwrap()];
    let error = Session::new().record_batches(batches).count().unwrap_err();
    assert_eq!(error.message(), "batch 2 has other columns than the first");
    assert!(Session::new().record_batches([]).count().is_err());
}
