//! Each error names the line that built the faulty step, and leaves the session usable.

use std::collections::BTreeMap;
use std::error::Error as _;

use firesteel::ErrorKind::{self, Analysis, Closure, Data};
use firesteel::prelude::*;

use super::session;

/// Checks that `dataset`, which is built on the caller's line, fails with `clue` and names that line.
#[track_caller]
fn fails<T: Encoder>(dataset: Dataset<T>, kind: ErrorKind, clue: &str) {
    let error = dataset.run().expect_err("the query should fail");
    let place = format!("errors.rs:{}:", std::panic::Location::caller().line());
    assert!(error.message().contains(clue) && error.to_string().contains(&place), "{error}");
    assert_eq!(error.kind(), kind, "{error}");
    assert_eq!(dataset.session().range(0..9).map(|n| n + 1).count().unwrap(), 9);
}

#[test]
fn a_panic_names_its_own_step_among_fused_ones() {
    let before = session().range(0..9).map(|n| n - 5);
    fails(before.map(|n| 1 / n), Closure, "`map` panicked: attempt to divide by zero");
    fails(before.filter(|n| 1 / n > 0), Closure, "`filter` panicked");
    fails(before.flat_map(|n| [*n].into_iter().map(|n| 1 / n)), Closure, "`flat_map` panicked");
    fails(before.map_partitions(|rows| rows.map(|n| 1 / n)), Closure, "`map_partitions` panicked");

    let pairs = before.map(|n| (0, *n));
    fails(pairs.reduce_by_key(|_, _| panic!("no")), Closure, "`reduce_by_key` panicked: no");
    let error = before.reduce(|_, _| panic!("no")).unwrap_err();
    assert_eq!(error.message(), "the closure of `reduce` panicked: no");
}

#[test]
fn try_map_keeps_the_cause() {
    let texts = session().dataset(["1", "x"]);
    fails(texts.try_map(|text| Ok(text.parse::<u8>()?)), Closure, "invalid digit");
    let error = texts.try_map(|text| Ok(text.parse::<u8>()?)).collect().unwrap_err();
    assert!(error.source().unwrap().is::<std::num::ParseIntError>());
}

#[test]
fn a_wrong_name_gets_a_suggestion() {
    let frame = session().range(0..3).with_column_names("price");
    fails(frame.select("prize"), Analysis, "price");
    fails(frame.sort(["price", "prize"]), Analysis, "price");
    fails(frame.drop("prize"), Analysis, "did you mean `price`?");
    fails(frame.rename("prize", "cost"), Analysis, "did you mean `price`?");
    fails(frame.union_by_name(&frame.rename("price", "cost")), Analysis, "no column `cost`");
    fails(frame.session().table("nowhere"), Analysis, "nowhere");
    fails(frame.map(|row| row.get::<i64>("prize")), Closure, "did you mean `price`?");
}

#[test]
fn a_misused_method_is_an_error_and_no_panic() {
    let frame = session().range(0..3).to_df();
    fails(frame.select(col("id").over(&Window::new())), Analysis, "`over` must come");
    fails(frame.select(col("id").otherwise(1)), Analysis, "after a `when`");
    fails(frame.select(col("`id")), Analysis, "backtick");
    fails(frame.with_column_names(["a", "b"]), Analysis, "2 names for 1");
    fails(frame.repartition(0), Analysis, "partition");
    fails(frame.sample(f64::NAN, 1), Analysis, "fraction");
    fails(frame.rollup("id").pivot("id").agg(count()), Analysis, "must follow `group_by`");
    fails(frame.map(|row| row.clone()), Analysis, "map_rows");
    fails(frame.session().range_by(0, 5, 0), Analysis, "step");
    fails(frame.select(col("id") + i64::MAX), Data, "overflow");
}

#[test]
fn a_row_must_fit_its_schema() {
    let (ids, schema) = (session().range(0..3), || Schema::new([("n", DataType::Int8)]));
    fails(ids.map_rows(schema(), |_| row![1, 2]), Data, "has 2 values");
    fails(ids.map_rows(schema(), |_| row!["one"]), Data, "column `n`");
    fails(ids.session().dataframe(schema(), [row![300]]), Data, "column `n`");
}

#[test]
fn bad_settings_are_refused() {
    assert!(Session::builder().threads(0).build().is_err());
    let error = Session::builder().time_zone("Mars/Olympus").build().unwrap_err();
    assert!(error.message().contains("Mars/Olympus"));
}

#[test]
fn a_stream_ends_at_its_first_error() {
    let rows: Vec<_> = session().range(0..9).map(|n| 1 / (n - 5)).stream().unwrap().collect();
    assert_eq!(rows.iter().position(Result::is_err), Some(rows.len() - 1));
}

#[test]
fn a_null_is_not_skipped_when_values_are_reduced() {
    let pairs = session().dataset([(1, Some(8)), (1, None)]).typed::<(i32, i32)>();
    fails(pairs.reduce_by_key(|a, b| a + b), Data, "found a null");
}

#[test]
fn too_many_partitions_are_refused() {
    fails(session().range(0..3).repartition(usize::MAX), Analysis, "at most 100000");
}

#[test]
fn a_typed_step_is_named_for_the_columns_that_it_implies() {
    let rows = session().dataset([((1i32, BTreeMap::from([(1i32, 1i32)])),)]);
    fails(rows.sort_by(|((_, map),)| map), Analysis, "no order");
}
