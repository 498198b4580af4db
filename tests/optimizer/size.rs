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

#[test]
fn nested_tests_of_membership_do_not_double() {
    let nested = |start: &str, innermost: &str, end: &str| {
        count(&format!("{}{innermost}{}", start.repeat(40), end.repeat(40)))
    };
    assert_eq!(nested("select * from range(3) where id not in (", "select 1", ")"), "1");
    let null = "select nullif(id, 1) from range(3)";
    assert_eq!(nested("select * from range(3) where id not in (", null, ")"), "3");
    assert_eq!(
        nested("select id, id from range(3) where (id, id) not in (", "select 1, 1", ")"),
        "1"
    );
    let value =
        format!("{}select 1{}", "select int(id in (".repeat(40), ")) from range(3)".repeat(40));
    assert_eq!(count(&format!("select * from ({value}) t(n) where n = 1")), "2");
}

#[test]
fn nested_correlated_not_in_does_not_double() {
    // Each level is true of the rows that the next one is false of, apart from the null.
    let query = |levels: usize| {
        (1..=levels).rev().fold("true".to_owned(), |inner, n| {
            let outer = n - 1;
            format!(
                "t{outer}.x not in (select x from values (0, 0), (1, 1), (2, null) t{n}(k, x) \
                 where k = t{outer}.k and {inner})"
            )
        })
    };
    let rows = |levels| {
        count(&format!(
            "select * from values (0, 0), (1, 5), (2, 2), (3, null) t0(k, x) where {}",
            query(levels)
        ))
    };
    assert_eq!([rows(1), rows(2)], ["2", "4"]);
    assert_eq!([rows(31), rows(32)], [rows(1), rows(2)]);
}

#[test]
fn nested_correlated_in_as_a_value_does_not_double() {
    // The answers repeat after two levels, and so few are answered by joins on the value.
    let rows = |levels: usize, innermost: &str| {
        let table = "values (0, true), (1, false), (2, null), (3, true), (3, null)";
        let value = (1..=levels).rev().fold(innermost.to_owned(), |inner, n| {
            let outer = n - 1;
            format!("t{outer}.x in (select {inner} from {table} t{n}(k, x) where k = t{outer}.k)")
        });
        let query = format!("select k, x, {value} from {table}, (4, null) t0(k, x)");
        sorted_rows(&session(true), &query).unwrap()
    };
    for innermost in ["x", "true", "null"] {
        assert_eq!([rows(30, innermost), rows(31, innermost)], [2, 3].map(|n| rows(n, innermost)));
    }
}

#[test]
fn stacked_subqueries_on_an_inequality_do_not_double() {
    // Each level turns `n` into `3 - n`.
    let count = "select count(*) n from range(4) where id > a.n";
    let reversed = [["0", "3"], ["1", "2"], ["2", "1"], ["3", "0"]];
    for level in [
        format!("select k, ({count}) n from (#) a"),
        format!("select k, ({count}) n from (#) a order by n limit 4"),
        "select k, (select max(id) from range(4) where id + a.n = 3) n from (#) a".to_owned(),
    ] {
        let first = "select id k, id n from range(4)".to_owned();
        let query = (0..21).fold(first, |below, _| level.replace('#', &below));
        assert_eq!(sorted_rows(&session(true), &query).unwrap(), reversed, "{level}");
    }
    let join = |n| format!(", lateral ({}) t{n}", count.replace("a.n", &format!("t{}.n", n - 1)));
    let joins = String::from_iter((1..=21).map(join));
    let query = format!("select t0.n, t21.n from range(4) t0(n){joins}");
    assert_eq!(sorted_rows(&session(true), &query).unwrap(), reversed);
}

/// Checks that the one row of `query` has the numbers from 0 to `last`.
#[track_caller]
fn assert_counts_up(query: &str, last: usize) {
    let expected = Vec::from_iter((0..=last).map(|n| n.to_string()));
    assert_eq!(sorted_rows(&session(true), query).unwrap(), [expected]);
}

#[test]
fn columns_that_each_use_the_last() {
    let items = String::from_iter((1..=300).map(|n| format!(", c{} + 1 c{n}", n - 1)));
    assert_counts_up(&format!("select id c0{items} from range(1)"), 300);
    let table = |n| format!(", t{n} as (select *, c{0} + 1 c{n} from t{0})", n - 1);
    let tables = String::from_iter((1..=100).map(table));
    assert_counts_up(
        &format!("with t0 as (select id c0 from range(1)){tables} select * from t100"),
        100,
    );
}

#[test]
fn a_hundred_correlated_subqueries() {
    let count = |n| format!(", (select count(*) from range({n}) b where b.id * 0 = a.id)");
    let counts = String::from_iter((1..=100).map(count));
    assert_counts_up(&format!("select id{counts} from range(1) a"), 100);
}

#[test]
fn tables_that_each_read_the_last_twice() {
    let table = |n| format!(", c{n} as (select a.* from c{0} a join c{0} b on a.x = b.x)", n - 1);
    let tables: String = (1..=40).map(table).collect();
    let query = format!(
        "with c0 as (select rand() x from range(5)){tables} select x from c40 join c0 using (x)"
    );
    assert_eq!(count(&query), "5");
}

#[test]
fn a_view_is_checked_against_the_present_columns_of_others() {
    let session = session(true);
    let run = |statement: &str| session.sql(statement).collect().map(drop);
    run("create temp view a as select 1 x").unwrap();
    run("create temp view b as select * from a").unwrap();
    run("create temp view c as select x from b").unwrap();
    run("create or replace temp view a as select 1 y").unwrap();
    assert!(run("create temp view d as select x from b").is_err());
    run("create temp view d as select y from b").unwrap();
    assert!(run("create or replace temp view a as select y from d").is_err());
}
