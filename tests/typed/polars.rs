use std::collections::BTreeMap;
use std::time::Duration;

use firesteel::polars::{from_frame, to_frame};
use firesteel::prelude::*;
use jiff::civil::{date, time};
use rust_decimal::Decimal;

use super::{Customer, Order, customers, orders};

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
