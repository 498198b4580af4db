//! Queries of the sizes that programs write.

use firesteel::col;

use super::{session, sorted_rows};

fn count(query: &str) -> String {
    sorted_rows(&session(true), &format!("select count(*) from ({query})")).unwrap()[0][0].clone()
}

#[test]
fn ten_thousand_alternatives() {
    let tests: Vec<_> = (0..10_000).map(|n| format!("id = {}", n * 2)).collect();
    assert_eq!(count(&format!("select * from range(100) where {}", tests.join(" or "))), "50");
}

#[test]
fn a_thousand_unions() {
    let inputs: Vec<_> = (0..1000).map(|n| format!("select id + {n} as n from range(2)")).collect();
    assert_eq!(
        count(&format!("select * from ({}) where n < 10", inputs.join(" union all "))),
        "19"
    );
}

#[test]
fn more_joins_than_are_ordered_at_once() {
    let join = |n| format!(" join range(3) r{n} on r{n}.id = r{}.id", n - 1);
    let joins: String = (1..70).map(join).collect();
    assert_eq!(count(&format!("select r69.id from range(5) r0 {joins}")), "3");
}

#[test]
fn steps_that_each_use_the_last_column_twice() {
    let mut frame = session(true).range(0..4).to_df();
    for _ in 0..200 {
        frame = frame.with_column("id", (col("id") + col("id") + 1) % 7).filter_by(col("id").lt(7));
    }
    let ids: Vec<i64> = frame.collect().unwrap().iter().map(|row| row.get(0)).collect();
    assert_eq!(
        ids,
        (0..4).map(|id| (0..200).fold(id, |id, _| (id + id + 1) % 7)).collect::<Vec<_>>()
    );
}
