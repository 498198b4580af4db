use std::collections::BTreeMap;
use std::time::Duration;

use firesteel::polars::{from_frame, to_frame};
use firesteel::prelude::*;
use jiff::civil::{date, time};
use polars_core::prelude::{Categories, DataType as Polars, FrozenCategories};
use proptest::collection::{btree_map, vec};
use proptest::option::of as option;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rust_decimal::Decimal;

use super::{Customer, Order, customers, orders};

/// Bits, views, offsets and nulls at each depth, which are what a slice can put out of step.
type Awkward = (
    Option<bool>,
    Option<String>,
    Option<(i16, Option<bool>, (), Option<(String, Vec<u8>)>)>,
    Option<Vec<Option<(Option<i64>, Vec<()>)>>>,
    BTreeMap<u8, Option<String>>,
);

fn awkward() -> impl Strategy<Value = Awkward> {
    let text = || "[aé]{0,14}";
    let record =
        (any::<i16>(), any::<Option<bool>>(), Just(()), option((text(), vec(any::<u8>(), 0..3))));
    let list = vec(option((any::<Option<i64>>(), vec(Just(()), 0..3))), 0..3);
    let map = btree_map(any::<u8>(), option(text()), 0..3);
    (any::<Option<bool>>(), option(text()), option(record), option(list), map)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(3), cases: 40, failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_slice_crosses_both_ways(rows in vec(awkward(), 0..20), skip in 0..20usize, count in 0..40usize) {
        let twice = [&rows[..], &rows].concat();
        let skip = skip.min(twice.len());
        let expected = Vec::from_iter(twice.iter().skip(skip).take(count).cloned());

        let frame = to_frame(&rows).unwrap();
        let sliced = frame.vstack(&frame).unwrap().slice(skip as i64, count);
        prop_assert_eq!(&from_frame::<Awkward>(&sliced).unwrap(), &expected);

        let ours = Session::new().dataset(&twice).offset(skip).limit(count);
        prop_assert_eq!(&from_frame::<Awkward>(&ours.to_polars().unwrap()).unwrap(), &expected);
    }
}

#[test]
fn categoricals_and_enums_are_strings() {
    let cities =
        [Some("Oslo"), None, Some("Lima"), Some("Oslo")].map(|city| city.map(String::from));
    let known = FrozenCategories::new(["Rome", "Lima", "Oslo"]).unwrap();
    for coded in
        [Polars::from_categories(Categories::global()), Polars::from_frozen_categories(known)]
    {
        let mut frame = to_frame(&cities).unwrap();
        frame.try_apply("value", |cities| cities.cast(&coded)).unwrap();
        assert_eq!(from_frame::<Option<String>>(&frame.slice(1, 3)).unwrap(), cities[1..]);
        let twice = Session::new().polars(&frame.vstack(&frame).unwrap());
        assert_eq!(twice.filter_by(col("value").eq("Oslo")).count().unwrap(), 4);
        assert_eq!(
            Session::new().polars(&frame.slice(1, 1)).collect().unwrap(),
            [row![Value::Null]]
        );
    }
}

#[test]
fn rows_come_back_from_chunked_sliced_and_empty_frames() {
    let frame = to_frame(&customers()).unwrap();
    let twice = frame.vstack(&frame).unwrap().slice(1, 6);
    assert_eq!(from_frame::<Customer>(&twice).unwrap(), [customers(), customers()].concat()[1..7]);
    assert_eq!(from_frame::<Customer>(&frame.clear()).unwrap(), []);
    assert_eq!(from_frame::<()>(&to_frame(&[(), ()]).unwrap()).unwrap().len(), 2);
}

#[test]
fn every_kind_of_column_crosses() {
    let numbers = (1i8, 2u16, u64::MAX, Decimal::new(-15, 1), true, ());
    let times =
        (jiff::Timestamp::constant(9, 1), date(2026, 1, 2).at(3, 0, 0, 1), time(4, 5, 6, 7));
    let map = BTreeMap::from([("longer than twelve bytes".to_owned(), Some(1.5f32))]);
    let rows = [(numbers, times, Duration::new(1, 1), vec![0u8, 255], vec![()], map)];
    let mut back = from_frame(&to_frame(&rows).unwrap()).unwrap();
    assert_eq!(back.pop().as_ref(), rows.first());
}

#[test]
fn frames_go_through_queries() {
    let frame = Session::new().polars(&to_frame(&orders()).unwrap());
    let late = frame.typed::<Order>().filter_by(|o| o.id.ge(20)).to_polars().unwrap();
    assert_eq!(from_frame::<Order>(&late).unwrap(), orders()[20..]);
}

#[test]
fn buffers_are_shared() {
    let address = |frame: &firesteel::polars::polars_core::frame::DataFrame| {
        frame.column("value").unwrap().i64().unwrap().cont_slice().unwrap().as_ptr()
    };
    let frame = to_frame(&[1i64, 2, 3]).unwrap();
    assert_eq!(address(&Session::new().polars(&frame).to_polars().unwrap()), address(&frame));
}
