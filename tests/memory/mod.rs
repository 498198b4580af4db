//! Work that is many times the memory budget gives the same answers as work that fits.

mod batches;
mod limits;
mod operators;
mod tables;
mod windows;

use firesteel::SessionBuilder;
use firesteel::prelude::*;

const ROWS: i64 = 8000;
const TINY: usize = 64 << 10;

/// A session with the table `t`. Half of its rows have the `hot` key 0, and the others a key each.
fn session(memory: usize) -> Session {
    session_from(crate::builder(), memory)
}

fn session_from(builder: SessionBuilder, memory: usize) -> Session {
    let session = builder.threads(2).batch_rows(500).memory(memory).build().unwrap();
    let columns = "id, id * 7919 % 7001 AS k, if(id % 2 = 0, 0, id) AS hot, \
        nullif(id * 31 % 101, 3) AS x, concat('a text too long for a view ', id * 13 % 5003) AS s";
    let rows = session.sql(&format!("SELECT {columns} FROM range({ROWS})"));
    rows.repartition(3).create_or_replace_temp_view("t").unwrap();
    session
}

/// Compares the rows of `query`, in their order, under a tiny budget and an ample one.
#[track_caller]
fn assert_same(query: impl Fn(&Session) -> DataFrame) {
    let [found, expected] = [TINY, 1 << 30].map(|memory| {
        let session = session(memory);
        let rows = query(&session).collect().unwrap();
        assert_eq!(session.memory_in_use(), 0);
        rows
    });
    assert!(!expected.is_empty());
    let difference = found.iter().zip(&expected).find(|(a, b)| a != b);
    assert_eq!((difference, found.len()), (None, expected.len()));
}

#[track_caller]
fn assert_same_sql(query: &str) {
    assert_same(|session| session.sql(query));
}
