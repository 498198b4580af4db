//! Long queries work, and absurd ones are refused before they can overflow the stack.

use firesteel::ErrorKind;
use firesteel::prelude::*;

use super::{answer, failure};

fn joined(count: usize, separator: &str, part: impl Fn(usize) -> String) -> String {
    (0..count).map(part).collect::<Vec<_>>().join(separator)
}

#[test]
fn ten_thousand_operands_in_a_chain() {
    let session = Session::new();
    let count = |condition: String| {
        answer(&session, &format!("select count(*) from range(50) where {condition}"))
    };
    assert_eq!(count(joined(10_000, " or ", |n| format!("id = {}", n * 2))), ["25"]);
    assert_eq!(count(joined(10_000, " and ", |n| format!("id != {}", n * 5))), ["40"]);
    assert_eq!(count(format!("id in ({})", joined(10_000, ", ", |n| (n * 10).to_string()))), ["5"]);
}

#[test]
fn a_thousand_unions() {
    let session = Session::new();
    let count = |query: String| answer(&session, &format!("select count(*) from ({query})"));
    assert_eq!(count(joined(1_000, " union all ", |n| format!("select {}", n % 7))), ["1000"]);
    assert_eq!(count(joined(1_000, " union ", |n| format!("select {}", n % 7))), ["7"]);
    let alternating = joined(500, " union ", |n| format!("select {0} union all select {0}", n % 7));
    assert_eq!(count(alternating), ["8"]);
}

#[test]
fn two_thousand_columns() {
    let inner = joined(2_000, ", ", |n| format!("id + {n} as c{n}"));
    let query = format!("select C1999 from (select * from (select {inner} from range(1, 2)))");
    assert_eq!(answer(&Session::new(), &query), ["2000"]);
}

#[test]
fn deep_nesting_within_the_limit() {
    let session = Session::new();
    let calls = format!("select {}id{} from range(3, 4)", "abs(1 - ".repeat(400), ")".repeat(400));
    assert_eq!(answer(&session, &calls), ["1"]);
    let tables = format!("{}range(1){}", "(select id + 1 as id from ".repeat(400), ")".repeat(400));
    assert_eq!(answer(&session, &format!("select * from {tables}")), ["400"]);
}

#[test]
fn absurd_nesting_is_refused() {
    const DEPTH: usize = 100_000;
    let nest = |open: &str, core: &str, close: &str| {
        format!("select {}{core}{}", open.repeat(DEPTH), close.repeat(DEPTH))
    };
    let session = Session::new();
    for query in [
        nest("(", "1", ")"),
        nest("(", "1", ""),
        nest("(select ", "1", ")"),
        nest("not ", "true", ""),
        nest("- ", "x", ""),
        nest("x -> ", "1", ""),
        nest("case when true then ", "1", " end"),
        nest("", "1", " + 1"),
        nest("", "1", "::int"),
        nest("", "a", "[0]"),
        nest("", "1 from range(1)", ", range(1)"),
        nest("", "1", " union select 1 union all select 1"),
        format!("select null::{}int{}", "array<".repeat(DEPTH), ">".repeat(DEPTH)),
        format!("select 1 group by cube({})", joined(40, ", ", |n| format!("c{n}"))),
    ] {
        assert_eq!(failure(&session, &query).kind(), ErrorKind::Limit, "{}", &query[..40]);
    }
}

#[test]
fn a_short_query_that_stands_for_a_vast_one_is_refused() {
    let tables = joined(60, ", ", |n| format!("t{} as (table t{n} union all table t{n})", n + 1));
    let query = format!("with t0 as (select 1), {tables} table t60");
    assert_eq!(failure(&Session::new(), &query).kind(), ErrorKind::Limit);
}

#[test]
fn long_chains_of_dataframe_steps() {
    let start = Session::new().range(0..3).to_df();
    let chain =
        |steps| (0..steps).fold(start.clone(), |frame, _| frame.with_column("id", col("id") + 1));
    assert_eq!(super::lines(&chain(1_500)).unwrap(), ["1500", "1501", "1502"]);
    assert_eq!(chain(100_000).count().unwrap_err().kind(), ErrorKind::Limit);
}
