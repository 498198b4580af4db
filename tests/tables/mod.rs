//! Tables, catalogs and formats that a program defines, through the public traits alone.

mod catalogs;
mod formats;
mod numbers;
mod scans;
mod writes;

use firesteel::prelude::*;

/// A local session, and one that sends every split and write task through serialization.
fn sessions() -> [Session; 2] {
    ["local", "local-cluster"].map(|master| {
        crate::builder().master(master).threads(4).batch_rows(16).task_bytes(1).build().unwrap()
    })
}

fn numbers(session: &Session, query: &str) -> Vec<i64> {
    session.sql(query).typed().collect().unwrap()
}
