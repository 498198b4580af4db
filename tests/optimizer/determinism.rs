//! Plans that run twice give the same rows, on tables that are large enough for threads to race.

use std::collections::HashSet;
use std::sync::atomic::{AtomicUsize, Ordering};

use firesteel::functions::{rand, uuid};
use firesteel::prelude::*;

use super::sorted_rows;

/// Sessions that schedule, partition and spill in different ways.
fn sessions() -> [Session; 4] {
    let builder = || crate::builder().master("local").batch_rows(256);
    [
        builder().threads(4),
        builder().threads(3).optimizer(false),
        builder().threads(5).memory(4 << 20),
        builder().master("local-cluster"),
    ]
    .map(|builder| builder.build().unwrap())
}

fn value(session: &Session, query: &str) -> String {
    sorted_rows(session, query).unwrap_or_else(|error| panic!("{query}\n{error}"))[0].join(",")
}

const SUMS: &str = "select id % 100 k, sum(sqrt(id)) v
    from (select id from range(60000) union all select 1) group by 1";
const ANY_HUNDRED: &str =
    "select xxhash64(id) % 9000 k, count(*) v from range(60000) group by 1 limit 100";
const FIRST_OF_TIES: &str = "select k, v from (
    select a.id % 100 k, b.id v, row_number() over (partition by a.id % 100 order by 0 * b.id) n
    from range(100) a join range(30000) b on a.id = b.id % 100) where n = 1";
const RANDOM: &str = "select id k, rand() v from range(100)";
const ZERO: &str = "(select min(id) from range(9))";

#[test]
fn a_subplan_that_is_used_twice_agrees_with_itself() {
    let agreeing =
        "select count(*) from (select v, k from r where k != 1e6) a join r b using (k, v)";
    for session in sessions() {
        for rows in [SUMS, ANY_HUNDRED, FIRST_OF_TIES, RANDOM] {
            let query = format!("with r as ({rows}) {agreeing}");
            assert!(session.sql(&query).explain().unwrap().contains("Reuse #1"), "{rows}");
            assert_eq!(value(&session, &query), "100", "{rows}");
            session.execute(&format!("create or replace temp view r as {rows}")).unwrap();
            assert_eq!(value(&session, agreeing), "100", "{rows}");
        }
    }
}

#[test]
fn a_sorted_subplan_in_a_correlated_subquery_agrees_with_its_copy() {
    let random = "select id k, rand() v from (select id from range(100) order by -id)";
    let first = format!("select k, v from ({SUMS} order by k % 7) limit 100");
    for session in sessions() {
        for rows in [random, &first] {
            let query = format!(
                "with r as ({rows}) select count(*) from r a
                 where exists (select 1 from r b where a.k = b.k and a.v = b.v)"
            );
            assert_eq!(value(&session, &query), "100", "{rows}");
        }
    }
}

#[test]
fn a_shared_subplan_has_the_rows_that_any_reader_wants() {
    let query = format!(
        "with r as ({SUMS}) select (select count(*) from r where k < 10 and v > 0),
             (select count(*) from r where k in (5, 50)), (select count(*) from r where k > 96)"
    );
    for session in sessions() {
        assert_eq!(value(&session, &query), "10,2,3");
    }
}

#[test]
fn a_dataset_with_closures_that_is_used_twice_agrees_with_itself() {
    for session in sessions() {
        let roots = session.range(0..60_000).map(|n| (n % 100, (*n as f64).sqrt()));
        let sums = roots.reduce_by_key(|a, b| a + b);
        let unmatched = sums.except(&sums.filter_by(|(key, _)| key.ge(0i64)));
        assert!(unmatched.explain().unwrap().contains("Reuse #1"));
        assert_eq!(unmatched.count().unwrap(), 0);
    }
}

#[test]
fn each_use_of_a_shared_subplan_gets_its_own_columns() {
    let query = "with r as (select id % 3 k, sum(id * 1d) a, sum(id * 2d) b, sum(id * 3d) c
                            from range(6) group by 1),
                      s as (select k, b, a from r order by a limit 2)
                 select (select max(c) from r), (select max(a) from s), (select min(b) from s)";
    for session in sessions() {
        assert_eq!(value(&session, query), "21.0,5.0,6.0");
    }
}

#[test]
fn the_outer_rows_of_a_decorrelated_subquery_are_computed_once() {
    for session in sessions() {
        for rows in [SUMS, ANY_HUNDRED, RANDOM] {
            let query = format!(
                "select sum((select count(*) from range(3) where id + 1e9 > r.v + r.k)) from ({rows}) r"
            );
            assert_eq!(value(&session, &query), "300", "{rows}");
        }
    }
}

#[test]
fn a_recursion_sees_the_rows_that_its_query_sees() {
    let query = format!(
        "with recursive r as ({RANDOM}), levels(k, v, n) as (
            select k, v, 1 from r union all
            select k, v, n + 1 from levels join r using (k, v) where n < 3)
         select count(*) from levels join r using (k, v)"
    );
    let fresh = "with recursive r(n, id) as (
                     select 1, uuid() union all select n + 1, uuid() from r where n < 9)
                 select count(distinct id), (select count(*) from r a join r b using (id)) from r";
    for session in sessions() {
        assert_eq!(value(&session, &query), "300");
        assert_eq!(value(&session, fresh), "9,9");
    }
}

#[test]
fn a_correlated_limit_follows_its_order() {
    let tables = "with q as (select id % 1000 sym, id ts from range(20000)),
                       t as (select id % 1000 sym, id ts from range(30000))";
    let earlier = "where q.sym = t.sym and q.ts <= t.ts";
    let sorted = "select * from q order by ts desc";
    let latest = [
        format!("select ts from q {earlier} order by ts desc limit 1"),
        format!("select ts + 0 from q {earlier} order by 1 - sym - ts limit 1"),
        format!("select ts from (select * from q order by ts desc) q {earlier} limit 1"),
        format!("select first(ts) from (select ts from q {earlier} order by ts desc)"),
        "select ts from (select ts from q where q.sym = t.sym order by -ts limit 50) q
         where q.ts <= t.ts limit 1"
            .to_owned(),
        format!("select ts + {ZERO} from (select ts from q {earlier} order by ts desc) limit 1"),
        format!("select ts from (select * from ({sorted}) where ts >= {ZERO}) q {earlier} limit 1"),
        format!("select ts from ({sorted} limit 20000) q {earlier} limit 1"),
    ];
    for session in sessions() {
        for subquery in &latest {
            let query = format!(
                "{tables} select count_if(({subquery}) = if(ts < 20000, ts, 19000 + sym)) from t"
            );
            assert_eq!(value(&session, &query), "30000", "{subquery}");
        }
    }
}

/// Queries whose rows, with the unique column `k`, come in an order that the threads decide.
const SHUFFLED: [&str; 5] = [
    "select xxhash64(id) % 9000 k, sum(sqrt(id)) v from range(40000) group by 1",
    "select a.id * 4 + b.id div 5000 k, map(1, a.id) v
     from range(5000) a join range(20000) b on a.id = b.id % 5000",
    "select id k, rank() over (partition by id % 999 order by id) v from range(20000)",
    "select xxhash64(id) % 9000 k, count(*) v from range(40000) group by 1 order by v limit 9000",
    "select distinct xxhash64(id) % 9000 k, 0 v from range(40000) union all select 9999, 0",
];

#[test]
fn seeded_values_are_the_same_in_every_run() {
    for rows in SHUFFLED {
        for picked in ["tablesample (50 percent) repeatable (7)", "where rand(7) < 0.5"] {
            let query = format!("select count(*), sum(k) from ({rows}) {picked}");
            let answers: HashSet<_> = sessions().iter().map(|it| value(it, &query)).collect();
            assert_eq!(answers.len(), 1, "{query}: {answers:?}");
        }
    }
}

#[test]
fn a_split_by_rand_puts_each_row_on_one_side() {
    let keys = |rows: DataFrame| rows.typed::<(i64,)>().collect().unwrap();
    for session in sessions() {
        for rows in SHUFFLED.into_iter().chain(["select id k, 0 v from range(20000)"]) {
            let all = session.sql(rows).with_column("r", rand());
            let train = keys(all.filter_by(col("r").lt(0.8)).select("k"));
            let test = keys(all.filter_by(col("r").ge(0.8)).sort("r").select("k"));
            assert!((3..6).contains(&(train.len() / test.len())), "{rows}");
            let distinct: HashSet<_> = train.iter().chain(&test).collect();
            assert_eq!(
                [distinct.len(), train.len() + test.len()],
                [all.count().unwrap() as usize; 2]
            );
        }
    }
}

#[test]
fn a_row_has_its_random_value_in_any_query() {
    // There are enough groups for two partitions.
    let tables = "with g as (select id k, sum(sqrt(id)) v from range(70000) group by 1),
        r as (select *, rand(1) r from g where k % 2 = 0),
        s as (select *, rand(1) r from (select *, uuid() u from g) where k % 2 = 0)";
    let first = "select sum(k * int(r * 1000)) from (select * from r";
    let pairs = [
        [
            "select sum(k) from r where r < 0.5",
            "select sum(k) from r where r < 0.5 and k in (select k from g)",
        ],
        ["select sum(k) from s where r < 0.5", "select sum(k) from s where r < 0.5 and u > ''"],
        [&format!("{first} limit 5 offset 2)"), &format!("{first} where k between 4 and 12)")],
    ];
    for session in sessions() {
        for pair in pairs {
            let [one, other] = pair.map(|query| value(&session, &format!("{tables} {query}")));
            assert_eq!(one, other, "{pair:?}");
        }
    }
}

#[test]
fn random_values_leave_sorted_rows_in_order() {
    for session in sessions() {
        let sorted =
            session.sql("select id % 70000 k from range(90000) group by 1 order by k desc");
        let rows = sorted.with_column("r", rand()).typed::<(i64, f64)>().collect().unwrap();
        assert!(rows.iter().map(|(k, _)| *k).eq((0..70_000).rev()));
    }
}

#[test]
fn a_column_keeps_its_uuids_and_another_has_its_own() {
    for session in sessions() {
        let ids = |rows: &DataFrame| rows.typed::<String>().collect().unwrap();
        let [one, other] = [uuid(), uuid()].map(|id| session.range(0..9000).to_df().select(id));
        assert_eq!(ids(&one), ids(&one));
        assert_eq!(one.union(&other).distinct().count().unwrap(), 18_000);
    }
}

#[test]
fn two_queries_split_the_rows_of_a_view_by_its_random_column() {
    let session = crate::session();
    session.execute("create view v as select id, rand() r from range(9000)").unwrap();
    let sum = |side| value(&session, &format!("select sum(id) from v where r {side} 0.8"));
    let sums = ["<", ">="].map(|side| sum(side).parse::<i64>().unwrap());
    assert_eq!(sums[0] + sums[1], (0..9000).sum::<i64>());
}

#[test]
fn a_default_draws_anew_for_each_insert() {
    let session = crate::session();
    session.execute("create table t (n int, id string default concat('t-', uuid()))").unwrap();
    session.execute("insert into t (n) values (1), (2); insert into t (n) values (3)").unwrap();
    assert_eq!(value(&session, "select count(distinct id) from t"), "3");
}

#[test]
fn a_shared_projection_that_can_fail_runs_once_unless_a_use_is_filtered() {
    static CALLS: AtomicUsize = AtomicUsize::new(0);
    let session = crate::builder().master("local").build().unwrap();
    session.register(&firesteel::udf("counted", |n: i64| {
        CALLS.fetch_add(1, Ordering::Relaxed);
        n
    }));
    let table = "with s as (select counted(id) v from (select * from range(5000) limit 1000))";
    for (uses, expected) in [
        ("select (select count(v) from s), (select count(v + 1) from s)", "1000,1000"),
        ("select count(*) from s a join s b on a.v = b.v join s c on b.v = c.v", "1000"),
    ] {
        assert_eq!(value(&session, &format!("{table} {uses}")), expected);
        assert_eq!(CALLS.swap(0, Ordering::Relaxed), 1000, "{uses}");
    }
    let table = "with s as (select id k, 12 div id v from (select * from range(3) limit 3))";
    let uses = "select sum(a.v) from s a join s b on a.k = b.k and a.k > 0";
    assert_eq!(value(&session, &format!("{table} {uses}")), "18");
}
