//! Aggregates that move below joins or are shared, against the same with the optimizer off.

use firesteel::{Session, TextStyle};

use super::{session, sorted_rows};

/// Whether the plan of `query` has `sign` in it. Its rows must be right either way.
fn check(query: &str, sign: &str) -> bool {
    let (plain, optimizing) = (session(false), session(true));
    let [found, expected] = [&optimizing, &plain].map(|it| sorted_rows(it, query).unwrap());
    assert_eq!(found, expected, "{query}");
    optimizing.sql(query).explain().unwrap().contains(sign)
}

#[test]
fn folding_before_a_join_changes_no_result() {
    let strict = "count(w.b), sum(w.b), avg(w.c), min(w.c) filter (where w.b > 1)";
    for (join, moves_count_of_rows) in
        [("", true), ("left", true), ("right", false), ("full", false)]
    {
        for keys in ["t.b", "t.c, w.a is null", "1 = 1"] {
            let query = |calls| {
                let rows = format!("w {join} join t on w.a = t.a + 1 and w.a != t.b");
                format!("select {keys}, {calls} from {rows} group by {keys}")
            };
            assert!(check(&query(strict), "_state"), "{join}, {keys}");
            let moved = check(&query("count(*), max(coalesce(w.b, 7))"), "_state");
            assert_eq!(moved, moves_count_of_rows, "{join}, {keys}");
        }
    }
}

#[test]
fn a_sum_that_a_join_drops_does_not_overflow() {
    let query = "select t.b, sum(if(w.a = 3, 9223372036854775807, 1)) from w join t \
                 on w.a = t.a % 3 group by t.b";
    assert!(check(query, "_state"));
}

#[test]
fn reusing_rows_changes_no_result() {
    let with = "with few as (select * from w where a = 1 and b = 2), \
                sums as (select u.b, sum(few.c) as n, count(*) as m from few join u using (a) group by u.b)";
    for query in [
        "select x.n, y.m from sums x join sums y on x.b < y.b",
        "select n from sums union all select m from sums union all select c from few",
        "select (select count(*) from few), (select max(c) from few), count(*) from sums",
        "select * from few where c in (select b from sums) or c > (select min(b) from sums)",
        "select c from w where c > (select avg(b) from w x where x.a = w.a) and a in (select c from few) \
         and b in (select a from few)",
    ] {
        assert!(check(&format!("{with} {query}"), "Reuse"), "{query}");
    }
}

#[test]
fn modes_from_counts_break_ties_as_others_do() {
    let values = ["b", "string(b * c)", "(b - 1) * 0D", "b / 2.0", "if(a = 1, null, b > c)"];
    for (value, keys) in
        values.into_iter().flat_map(|it| ["", "group by a, c"].map(|keys| (it, keys)))
    {
        let calls =
            format!("mode({value}), mode() within group (order by {value} desc), avg(c), count(*)");
        for rows in ["w", "cached", "w where a + b > 99"] {
            assert!(check(&format!("select {calls} from {rows} {keys}"), "mode_by_count"));
        }
    }
    let spread = "select mode(id * id % 37), mode() within group (order by id * id % 37 desc) \
                  from range(0, 3000, 1, 7) group by id % 11";
    assert!(check(spread, "mode_by_count"));
}

#[test]
fn a_pivot_of_few_values_has_the_cells_of_one_of_many() {
    let (session, unused) =
        (session(true), Vec::from_iter((10..30).map(|n| n.to_string())).join(", "));
    for (calls, cells) in [
        ("sum(c)", "`1`, `2`, `9`"),
        ("count(c)", "`1`, `2`, `9`"),
        ("6 / count(*) as x, avg(c) filter (where c > 1) as y", "`1_x`, `2_y`, `9_x`, `9_y`"),
        ("count(*) as x, sort_array(collect_list(c)) as y", "`1_x`, `2_y`, `9_x`, `9_y`"),
    ] {
        for rows in ["u", "w", "(select b, c from w where a = 7)"] {
            let [few, many] = [String::new(), format!(", {unused}")].map(|more| {
                let pivot = format!("{rows} pivot ({calls} for b in (1, 2, 9{more}))");
                sorted_rows(&session, &format!("select {cells} from {pivot}")).unwrap()
            });
            assert_eq!(few, many, "{calls} of {rows}");
        }
    }
}

#[test]
fn distinct_aggregates_match_each_one_alone() {
    let calls = [
        "count(distinct b)",
        "sum(distinct c)",
        "max(b)",
        "count(distinct b, c)",
        "count(distinct string(c))",
        "avg(distinct b) filter (where c > 2)",
        "sort_array(collect_list(distinct c))",
        "count(*)",
        "avg(b + c)",
        "median(c)",
    ];
    let optimizing = session(true);
    let picks: [&[usize]; 5] =
        [&[0, 1], &[0, 2, 7, 8], &[0, 9], &[5, 7], &[0, 1, 2, 3, 4, 5, 6, 7, 8, 9]];
    for (filter, keys) in [("true", ""), ("a + b > 99", ""), ("c != 1", "group by a order by a")] {
        let rows = |calls: &str, from: &str| {
            let query = format!("select {calls} from {from} where {filter} {keys}");
            optimizing
                .sql(&query)
                .text_rows(TextStyle::Cast)
                .unwrap()
                .map(Result::unwrap)
                .collect::<Vec<_>>()
        };
        let alone = calls.map(|call| rows(call, "w"));
        for (picked, from) in
            picks.iter().flat_map(|it| [(it, "cached"), (it, "(from w limit 999)")])
        {
            let together: Vec<_> = picked.iter().map(|&at| calls[at]).collect();
            let row =
                |row: usize| Vec::from_iter(picked.iter().map(|&at| alone[at][row][0].clone()));
            let expected: Vec<_> = (0..alone[0].len()).map(row).collect();
            assert_eq!(
                rows(&together.join(", "), from),
                expected,
                "{together:?}, {filter}, {from}"
            );
        }
    }
}

#[test]
fn rolling_up_changes_no_result() {
    let calls = "count(*), count(w.c), avg(w.c), min(w.c + w.b) filter (where w.a > 1)";
    for sets in
        ["rollup(w.a, w.b)", "cube(w.a % 2, w.b)", "grouping sets ((w.a), (w.b), (w.a), ())"]
    {
        for from in ["cached w", "cached w where c > 99", "cached w join t on w.c = t.a"] {
            assert!(check(
                &format!("select grouping_id(), {calls} from {from} group by {sets}"),
                "_state"
            ));
        }
    }
}

#[test]
fn grouping_by_conditions_changes_no_result() {
    let calls = "sum(case when k = 1 then n else 0 end), sum(case when k = 2 then n end),
                 sum(if(k in (3, 4) or k = 600, n, 0)), sum(n) filter (where k = 5), count(*),
                 sum(case when k = 6 and s = 'a' then n when k = 7 then 0 else n end),
                 sum(n) filter (where not s = 'a'), sum(if(k = 99999, n, 0)), sum(if(k = 8, n, 0)),
                 sum(if(k > 600 and not k >= 700, n, 0)), sum(if(k is null or k <= 2, n, 0)),
                 max(if(k = 10, 7000 div k, 1)), max(case when k = 0 then 1 when k = 11 then 7000 div k end),
                 max(if(k = 0, 1, 7000 div k)), max(7000 div k) filter (where k = 12)";
    let rows = "(select nullif(id % 3, 0) g, nullif(id % 1000, 9) k, if(id % 1000 = 1, null, id) n,
                        nullif(substr('abc', id % 7 % 3 + 1, 1), 'c') s from range(40000))";
    let plain = session(false);
    let session = Session::builder().master("local").threads(2).batch_rows(3).build().unwrap();
    session.sql(&format!("cache table wide as {rows}")).collect().unwrap();
    for rest in ["", "group by g", "where k = 1"] {
        let query = format!("select {calls} from wide {rest}");
        let fires = session.sql(&query).explain().unwrap().contains("selector");
        assert!(fires || rest.starts_with("where"), "{rest}");
        let expected = sorted_rows(&plain, &query.replace("wide", rows));
        assert_eq!(sorted_rows(&session, &query).unwrap(), expected.unwrap());
    }
}

#[test]
fn shifted_sums_overflow_where_a_row_does() {
    let sums =
        |x: &str| format!("sum({x} + 1), sum({x} - 2), sum(3 + {x}), sum({x} - 4), sum({x} + 5)");
    assert!(check(&format!("select a, {} from w group by a", sums("nullif(b, a)")), "nvl2"));
    assert!(check(&format!("select {} from w where a + b > 99", sums("b")), "nvl2"));
    for (extreme, fails) in
        [(i32::MAX - 5, false), (i32::MAX - 4, true), (i32::MIN + 4, false), (i32::MIN + 3, true)]
    {
        let query = format!("select {} from w", sums(&format!("if(a = 1, {extreme}, b)")));
        assert_eq!(sorted_rows(&session(true), &query).is_err(), fails, "{extreme}");
    }
}

#[test]
fn ranges_of_floats_group_as_they_compare() {
    let tests = ["x = 0", "x < 0", "x >= 0.5", "x > double('inf')", "x != 2", "x <=> null"];
    let calls = tests.map(|test| format!("count(if({test}, 1, null))")).join(", ");
    let x =
        "case id % 9 when 0 then null when 1 then -0.0D when 2 then 0.0D when 3 then double('nan')
                         when 4 then double('inf') else double(id) * 0.125D - 20 end";
    assert!(check(&format!("select {calls} from (select {x} x from range(999))"), "selector"));
}
