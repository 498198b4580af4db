use firesteel::prelude::*;

use super::{builder, cluster, local, rows, sorted};

const TABLES: &str = "with
    big as (select id, nullif(id % 97, 5) k, concat('a rather long text, ', id % 50) s,
                   array(id, null) a from range(3000)),
    other as (select id n, nullif(id % 131, 7) k from range(1100) where id % 3 > 0),
    small as (select id n, nullif(id * 20, 40) k from range(7))";

/// Sessions that shuffle everything, that also spill, that do light work in each task, and whose
/// tasks have threads.
fn clusters() -> [Session; 4] {
    let sized = |task_bytes| builder("local-cluster").task_bytes(task_bytes);
    let threaded = builder("local-cluster[2]").task_bytes(1);
    [sized(1), sized(1).memory(64 << 10), sized(1000), threaded].map(|it| it.build().unwrap())
}

#[track_caller]
fn check(queries: &[&str], arrange: fn(Vec<String>) -> Vec<String>) {
    for query in queries {
        let answer = |session: &Session| arrange(rows(&session.sql(&format!("{TABLES} {query}"))));
        let expected = answer(&local());
        assert!(!expected.is_empty(), "{query}");
        for (number, session) in clusters().iter().enumerate() {
            assert!(answer(session) == expected, "on cluster {number}: {query}");
        }
    }
}

#[test]
fn ordered_results_keep_their_order() {
    let queries = [
        "select * from big where id % 7 = 0",
        "select * from big order by k desc nulls first, s",
        "select id from big order by id % 2",
        "select id from big where id > 2990 order by -id",
        "select * from big order by s, k limit 30",
        "select id from big where id % 5 = 0 limit 300 offset 150",
        "select id from big offset 2500",
        "select sum(id) from (select id from big where id % 5 = 0 limit 300 offset 150)",
        "select id from big union all select 1 union all select n from other",
        "select id, spark_partition_id(), rand(3), monotonically_increasing_id()
         from (select id from big union all select 1 union all select n from other)",
        "select id from big tablesample (10 percent) repeatable (4)",
        "select k, first(id), last(s), collect_list(id) from big group by k order by k",
        "select id, row_number() over (order by k, id) from big",
        "select id, count(*) over (rows unbounded preceding) from big where id % 1500 < 700",
        "select s, count(1) over (rows unbounded preceding) from (select * from big order by k, id)
         union all select 'x', count(*) over (rows unbounded preceding) from other",
        "select id, count(k) over (rows unbounded preceding) from big",
        "select count(*), max(id) from big where id < 0",
        "select string(id % 2900) k, count(*) n from big group by 1 order by n desc, k limit 9",
        "select string(id % 2990) k from big group by 1 having count(*) > 1 order by k",
        "select min(n), count(*) from (select count(*) n from big group by id % 1500 limit 3)",
        "select count(distinct id % 9), count(distinct id % 7), sum(id) from range(3000)",
        "select k, s, avg(id) from big group by rollup(k, s) order by 1, 2, 3",
    ];
    check(&queries, |rows| rows);
}

#[test]
fn groups_and_windows_are_whole() {
    let queries = [
        "select s, k, count(*), avg(id), count(distinct id % 3) from big group by rollup (s, k)",
        "select a[0] % 10, min(a) from big group by 1",
        "select id, sum(id) over (partition by k order by id), lag(s) over (partition by s order by id) from big",
        "select * from (select id, rank() over (partition by k order by id desc) r from big) where r < 3",
        "select k from big except all select k from other",
        "select count(distinct u), count(*) from (select uuid() u from big)",
        "select count(distinct m) from (select monotonically_increasing_id() m from (select id from big group by id))",
    ];
    check(&queries, sorted);
}

#[test]
fn every_kind_of_join_is_right_whether_shuffled_or_broadcast() {
    for right in ["other", "small"] {
        for kind in ["inner", "left", "right", "full", "left semi", "left anti"] {
            let join = format!("select * from big {kind} join {right} r");
            let keyed = format!("{join} on big.k = r.k and id % 4 = n % 4");
            let keyless = format!("{join} on id * 2 < n and id % 100 < 2");
            check(&[&keyed], sorted);
            if right == "small" {
                check(&[&keyless], sorted);
            }
        }
        let queries = [
            format!("select id, k in (select k from {right}) from big where id % 9 = 0"),
            format!("select id from big where k not in (select k from {right} where k > 50)"),
            format!("select n from {right} r where exists (select 1 from big where big.k = r.k)"),
            format!("select id, (select max(n) from {right} r where r.k <=> big.k) from big"),
            format!("select id from big where id > (select avg(n) from {right})"),
            format!(
                "select * from (select k from big union all select 0) join {right} using (k) where n < 20"
            ),
        ];
        check(&queries.each_ref().map(String::as_str), sorted);
    }
}

#[test]
fn a_keyless_join_gives_each_build_row_once() {
    // Build rows match in no task, in one, or in all.
    let on = "id between n * 300 and n * 300 + 1 or (n = 1 and id % 500 < 1)";
    let few = "(select * from other where n < 14)";
    let queries = [
        format!("select * from big full join {few} on {on}"),
        format!("select n from big right join {few} on {on}"),
        "select count(*) from big full join other on id between n * 3 and n * 3 + 1".into(),
        format!("select * from (select id from big where id < 0) full join {few} on {on}"),
        format!("select * from big full join (select n from other where n < 0) on {on}"),
        format!("select id from (select id from big union all select 1) full join small on {on}"),
        "select n from other where exists (select 1 from big where id > n * 5)".into(),
        "select n from other where not exists (select 1 from big where id > n * 5)".into(),
    ];
    check(&queries.each_ref().map(String::as_str), sorted);
}

#[test]
fn chosen_partitions_have_the_local_rows() {
    let partitions = |session: &Session| {
        let numbers = session.range(0..3000).filter(|n| n % 7 > 0);
        let few = session.dataset(0..5i64);
        let partitioned = [
            numbers.repartition(5),
            numbers.repartition_by(8, [expr("id % 20")]),
            numbers.coalesce(1),
            numbers.repartition(12).coalesce(6),
            few.repartition(7),
            few.union(&numbers.repartition(4).local_checkpoint().unwrap()).union(&few),
        ];
        let list = |rows: Dataset<i64>| {
            rows.map_partitions_with_index(|at, rows| [(at, Vec::from_iter(rows))])
        };
        partitioned.map(|rows| list(rows).collect().unwrap())
    };
    assert!(partitions(&cluster()) == partitions(&local()));
}

/// The order in which a join gives its pairs depends on the seed of its hash table.
#[test]
fn a_second_attempt_partitions_rows_by_position_as_the_first_did() {
    let pairs = |session: &Session| {
        let joined = session.sql(&format!(
            "{TABLES} select id, n from big join other on string(big.k) = string(other.k)"
        ));
        sorted(rows(&joined.repartition(3).repartition(6)))
    };
    assert!(pairs(&cluster()) == pairs(&local()));
}

#[test]
fn cached_rows_stay_on_the_cluster_and_serve_any_later_query() {
    let answer = |session: &Session| {
        let cached = session.sql(&format!("{TABLES} select * from big")).cache().unwrap();
        cached.create_or_replace_temp_view("t").unwrap();
        let query = "select a.id, b.s from t a join t b on a.id = b.k where b.id < 200
                     union all select id, s from t where k = 3
                     union all select r.id, s from range(900) r join (select * from t limit 3) using (id)";
        (cached.explain().unwrap(), rows(&cached), sorted(rows(&session.sql(query))))
    };
    let (found, expected) = (answer(&cluster()), answer(&local()));
    assert!(found.0.contains("3000 rows on the cluster"), "{}", found.0);
    assert!(found.1 == expected.1 && found.2 == expected.2);
}

#[test]
fn tables_that_are_computed_once_are_so_on_a_cluster() {
    let session = cluster();
    let random = "with r as (select id, rand() x from range(2000)) select count(*) from r a join r b using (id, x)";
    assert_eq!(rows(&session.sql(random)), ["2000"]);
    let levels = "with recursive r(n) as (select id from range(600) union all
                  select n + 600 from r where n < 1200) select count(*), max(n) from r";
    assert_eq!(rows(&session.sql(levels)), ["1800|1799"]);
}

#[test]
fn rows_that_a_local_run_would_reuse_can_be_cached() {
    let query = "with sums as (select id % 10 k, sum(id) s from t group by 1)
                 select k from sums where s = (select max(s) from sums)";
    let session = cluster();
    session.range(0..3000).create_or_replace_temp_view("t").unwrap();
    let best = session.sql(query);
    assert!(best.explain().unwrap().contains("Reuse"));
    assert_eq!(rows(&best.cache().unwrap()), ["9"]);
}
