//! Typed columns, `typed::<T>()` and Arrow interchange, with plain collections as the oracle.

mod columns;
mod enums;
mod interchange;
mod joins;
mod plans;
#[cfg(feature = "polars")]
mod polars;
mod reading;
mod records;
mod views;

use std::fmt::Debug;
use std::process::Command;

use firesteel::prelude::*;
use jiff::civil::{Date, date};

#[derive(Encoder, Clone, Debug, PartialEq)]
struct Order {
    id: i64,
    customer: i32,
    price: f64,
    day: Date,
    note: Option<String>,
    tags: Vec<String>,
    status: Status,
}

#[derive(Encoder, Clone, Copy, Debug, PartialEq, PartialOrd)]
enum Status {
    Open,
    Paid,
}

#[derive(Encoder, Clone, Debug, PartialEq)]
struct Customer {
    id: i32,
    name: String,
    address: Option<Address>,
}

#[derive(Encoder, Clone, Debug, PartialEq)]
struct Address {
    city: String,
    floor: Option<u8>,
}

/// Customers 0 and 4 have orders but are unknown, and customer 7 has none.
fn orders() -> Vec<Order> {
    let order = |n: i8| Order {
        id: n.into(),
        customer: (n % 5).into(),
        price: f64::from(n % 7) * 2.5,
        day: date(2026, 1 + n % 12, 1 + n),
        note: (n % 3 == 0).then(|| format!("Note {n}")),
        tags: (0..n % 3).map(|tag| format!("t{tag}")).collect(),
        status: if n % 2 == 0 { Status::Open } else { Status::Paid },
    };
    (0..24).map(order).collect()
}

fn customers() -> Vec<Customer> {
    let address = |city: &str, floor| Some(Address { city: city.into(), floor });
    let rows = [
        (1, "Ada", address("Oslo", Some(2))),
        (2, "Bo", None),
        (3, "Cy", address("Oslo", None)),
        (7, "Di", address("Rome", None)),
    ];
    rows.map(|(id, name, address)| Customer { id, name: name.into(), address }).into()
}

/// Checks the rows of a dataset, in any order.
#[track_caller]
fn assert_rows<T: Encoder + Debug>(found: &Dataset<T>, expected: impl IntoIterator<Item = T>) {
    let sorted = |rows: Vec<T>| {
        let mut rows: Vec<_> = rows.iter().map(|row| format!("{row:?}")).collect();
        rows.sort();
        rows
    };
    assert_eq!(sorted(found.collect().unwrap()), sorted(expected.into_iter().collect()));
}

/// Each version of the compiler words its messages in its own way, so they are pinned for one.
#[test]
fn mistakes_fail_to_compile_with_a_clear_message() {
    let pinned = concat!("cargo ", env!("CARGO_PKG_RUST_VERSION"), ".");
    let version = Command::new(env!("CARGO")).arg("--version").output().unwrap().stdout;
    if !version.starts_with(pinned.as_bytes()) {
        return eprintln!("skipped: the messages are pinned for {pinned}x");
    }
    trybuild::TestCases::new().compile_fail("typed/mistakes/*.rs");
}
