//! The optimizer: the plans that its rules make, and that no result depends on them.

mod aggregates;
mod date_ranges;
mod determinism;
mod generator;
mod long_case;
mod random;
mod rules;
mod size;
mod stacks;
mod unread_errors;

use firesteel::{DataType, Result, Row, Schema, Session, TextStyle, Value};

/// A session with small tables `t`, `u` and `v` and a larger `w`, of the ints `a`, `b` and `c`. They
/// have nulls, zeros and repeated rows. `cached` is a cached copy of `w`.
fn session(optimizes: bool) -> Session {
    let session = crate::builder().optimizer(optimizes).threads(2).batch_rows(3).build().unwrap();
    let mut random = fastrand::Rng::with_seed(3);
    for (name, rows) in [("t", 7), ("u", 12), ("v", 3), ("w", 300)] {
        let mut cell = || Value::from(Some(random.i32(-1..4)).filter(|&value| value >= 0));
        let rows = (0..rows).map(|_| Row::new(vec![cell(), cell(), cell()]));
        let schema = Schema::new(["a", "b", "c"].map(|column| (column, DataType::Int32)));
        session.dataframe(schema, rows).create_or_replace_temp_view(name).unwrap();
    }
    session.sql("cache table cached as select a, b, c from w where true").collect().unwrap();
    session
}

fn sorted_rows(session: &Session, query: &str) -> Result<Vec<Vec<String>>> {
    let mut rows: Vec<_> = session.sql(query).text_rows(TextStyle::Cast)?.collect::<Result<_>>()?;
    rows.sort();
    Ok(rows)
}
