use super::{TINY, assert_same_sql, session};

/// `#` stands for the keys of the window.
const STREAMING: [&str; 17] = [
    "row_number() OVER (#)",
    "rank() OVER (#)",
    "dense_rank() OVER (#)",
    "percent_rank() OVER (#)",
    "cume_dist() OVER (#)",
    "ntile(7) OVER (#)",
    "lag(s, 2, 'none') OVER (#)",
    "lead(x, 40) OVER (#)",
    "sum(x) OVER (#)",
    "bit_xor(id) FILTER (WHERE x > 50) OVER (#)",
    "first(x, true) OVER (#)",
    "min(s) OVER (# ROWS UNBOUNDED PRECEDING)",
    "avg(x) OVER (# ROWS BETWEEN UNBOUNDED PRECEDING AND 3 PRECEDING)",
    "count(x) OVER (# ROWS BETWEEN UNBOUNDED PRECEDING AND 5 FOLLOWING)",
    "max(x) OVER (# ROWS BETWEEN 9 PRECEDING AND 2 FOLLOWING)",
    "last(id) OVER (# ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)",
    "approx_percentile(x, 0.5) OVER (# ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)",
];

fn query(calls: &[&str], window: &str) -> String {
    format!("SELECT id, {} FROM t ORDER BY id", calls.join(", ").replace('#', window))
}

#[test]
fn a_frequent_key() {
    assert_same_sql(&query(&STREAMING, "PARTITION BY hot ORDER BY x DESC"));
}

#[test]
fn a_single_partition_with_a_long_run_of_peers() {
    let window = "ORDER BY if(hot = 0, 3000, k)";
    let found = session(TINY).sql(&query(&STREAMING, window)).collect().unwrap();
    // A key that all rows share makes the same window, which is then computed whole.
    let whole = query(&STREAMING, &format!("PARTITION BY id < 0 {window}"));
    assert!(found == session(1 << 30).sql(&whole).collect().unwrap());
}

#[test]
fn frames_that_need_the_whole_partition() {
    let calls = ["sum(x) OVER (# RANGE 5 PRECEDING)", "lag(x) IGNORE NULLS OVER (#)"];
    assert_same_sql(&query(&calls, "PARTITION BY hot ORDER BY k"));
}

#[test]
fn row_indexes() {
    let session = session(TINY);
    let indexed = session.range(0..20_000).with_row_index("index").typed::<(i64, i64)>();
    assert!(indexed.collect().unwrap().into_iter().eq((0..20_000).zip(0..)));
}
