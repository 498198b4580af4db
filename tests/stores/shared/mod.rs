//! The tests that every remote store must pass. The crate's root says how to reach the store.

mod commits;
mod delta;
mod files;
#[path = "../../files/stress.rs"]
mod stress;

use firesteel::io::{DataReader, DataWriter};
use firesteel::prelude::*;

use crate::{environment, place, server};

pub fn read() -> DataReader {
    Session::new().read().options_from(server())
}

pub fn write(query: &str) -> DataWriter {
    Session::new().sql(query).write().options_from(server())
}

pub fn ids(table: &DataFrame) -> Vec<i64> {
    table.collect().unwrap().iter().map(|row| row.get("id")).collect()
}
