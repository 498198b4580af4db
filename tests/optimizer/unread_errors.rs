//! A table that is computed once does not fail for a bad value that none of its uses reads.

use std::sync::atomic::{AtomicUsize, Ordering};

use firesteel::{ErrorKind, Result};

use super::{session, sorted_rows};

/// Column `bad` fails where `k` is 3.
const SOURCE: &str = "select id k, 12 div (3 - id) bad from range(5)";

/// A recursive table has the nondeterministic tables of its query computed apart.
const RECURSIVE: &str = "recursive r(n) as (select 1 union all select n + 1 from r where n < 2)";

fn rows(query: &str) -> Result<String> {
    let rows = sorted_rows(&session(true), query)?;
    Ok(Vec::from_iter(rows.iter().map(|row| row.join(","))).join(" "))
}

#[track_caller]
fn assert_fails(query: &str) {
    let error = rows(query).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Data, "{error}");
}

#[test]
fn in_tables_that_each_read_the_last_twice() {
    let table = |n| format!(", c{n} as (select a.* from c{0} a join c{0} b on a.k = b.k)", n - 1);
    let tables = format!("with c0 as ({SOURCE}){}", String::from_iter((1..=30).map(table)));
    let query = |query| format!("{tables} {query}");
    assert_eq!(rows(&query("select k from c30")).unwrap(), "0 1 2 3 4");
    assert_eq!(rows(&query("select bad from c30 where k < 2")).unwrap(), "4 6");
    let both = "select bad from c30 where k = 2 union all select count(*) from c30";
    assert_eq!(rows(&query(both)).unwrap(), "12 5");
    assert_fails(&query("select bad from c30"));
    assert_fails(&query("select bad from c30 where k > 2"));
}

#[test]
fn in_random_rows_beside_a_recursive_table() {
    let tables = format!("with {RECURSIVE}, s as (select *, rand() x, rand() y from ({SOURCE}))");
    let agreeing = "select count(*) from r, s a join s b on a.k = b.k and a.x = b.x and a.y = b.y";
    assert_eq!(rows(&format!("{tables} {agreeing}")).unwrap(), "10");
    let later = "select count(*) from r, s union all select count(y) from s";
    assert_eq!(rows(&format!("{tables} {later}")).unwrap(), "10 5");
    assert_fails(&format!("{tables} select k from r, s union all select bad from s"));
}

#[test]
fn in_a_float_sum_beside_a_recursive_table() {
    let sums = format!("select k, sum(double(bad)) total from ({SOURCE}) group by k");
    let tables = format!("with {RECURSIVE}, s as ({sums})");
    assert_eq!(rows(&format!("{tables} select total from r, s where k = 1")).unwrap(), "6.0 6.0");
    assert_fails(&format!("{tables} select total from r, s where k = 3"));
}

#[test]
fn in_what_is_computed_from_a_float_sum() {
    let ratios = "select sum(double(id)) total, sum(id) n, sum(double(id)) / sum(id) ratio \
                  from range(3) group by id";
    for (before, beside) in [(String::new(), ""), (format!("{RECURSIVE},"), ", r where r.n = 1")] {
        let query = |condition| {
            format!(
                "with {before} s as ({ratios}) \
                 select ratio from s where {condition} union all select total from s{beside}"
            )
        };
        assert_eq!(rows(&query("n > 0")).unwrap(), "0.0 1.0 1.0 1.0 2.0");
        assert_fails(&query("n < 2"));
    }
}

#[test]
fn only_a_bad_value_is_tried_again() {
    static CALLS: AtomicUsize = AtomicUsize::new(0);
    let session = crate::builder().master("local").build().unwrap();
    session.register(&firesteel::udf("broken", |n: i64| {
        assert!(CALLS.fetch_add(1, Ordering::Relaxed) > 0, "the first call fails");
        n
    }));
    let table = "s as (select broken(id) v from range(3) limit 3)";
    let error = sorted_rows(&session, &format!("with {RECURSIVE}, {table} select v from r, s"));
    assert_eq!(error.unwrap_err().kind(), ErrorKind::Closure);
}
