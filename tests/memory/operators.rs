use super::{ROWS, TINY, assert_same, assert_same_sql, session};

#[test]
fn aggregates() {
    assert_same_sql("SELECT k, count(*), sum(x), max(s) FROM t GROUP BY k ORDER BY k");
    assert_same_sql("SELECT DISTINCT s FROM t ORDER BY s");
    assert_same_sql("SELECT hot, median(x), count(DISTINCT s) FROM t GROUP BY hot ORDER BY hot");
}

#[test]
fn aggregates_that_depend_on_order() {
    assert_same_sql("SELECT hot, collect_list(s), last(id) FROM t GROUP BY hot ORDER BY hot");
}

#[test]
fn sorts_keep_ties_in_order() {
    for keys in ["s", "hot DESC", "x, k", "id"] {
        assert_same_sql(&format!("SELECT *, array(s) FROM t ORDER BY {keys}"));
    }
}

#[test]
fn sorts_within_partitions() {
    assert_same(|session| session.table("t").sort_within_partitions(["hot", "x"]));
}

#[test]
fn repartition_keeps_the_order() {
    assert_same_sql("SELECT * FROM t DISTRIBUTE BY k SORT BY x");
}

#[test]
fn joins_where_one_key_holds_half_the_rows() {
    for (left, right) in [("hot", "id"), ("id", "hot")] {
        for kind in ["INNER", "LEFT", "FULL"] {
            let join = format!("t a {kind} JOIN t b ON a.{left} = b.{right} AND a.s <= b.s");
            assert_same_sql(&format!("SELECT a.id, b.id, a.s, b.s FROM {join} ORDER BY 1, 2"));
        }
        for kind in ["SEMI", "ANTI"] {
            let join = format!("t a {kind} JOIN t b ON a.{left} = b.{right} AND a.x > b.k");
            assert_same_sql(&format!("SELECT id FROM {join} ORDER BY id"));
        }
    }
}

#[test]
fn inputs_that_need_several_passes() {
    let wide = "(SELECT id, repeat(s, 8) AS s FROM t)";
    assert_same_sql(&format!("SELECT s, min(id) FROM {wide} GROUP BY s ORDER BY s"));
    assert_same_sql(&format!(
        "SELECT a.id, a.s < b.s FROM {wide} a JOIN {wide} b ON a.id = b.id + 1 ORDER BY 1"
    ));
}

#[test]
fn drop_duplicates_keeps_the_first() {
    assert_same(|session| session.table("t").drop_duplicates("hot").sort("id"));
}

#[test]
fn closures_get_whole_groups_in_order() {
    let session = session(TINY);
    let groups = session.range(0..ROWS).group_by_key(|n| if n % 2 == 0 { 0 } else { *n });
    let mut found = groups.map_groups(|key, numbers| (key, numbers)).collect().unwrap();
    found.sort();
    let odd = (1..ROWS).step_by(2).map(|n| (n, vec![n]));
    let expected: Vec<_> = [(0, (0..ROWS).step_by(2).collect())].into_iter().chain(odd).collect();
    assert_eq!(found, expected);
}

#[test]
fn queries_share_a_budget() {
    let session = session(TINY);
    let query = "SELECT count(*) FROM (SELECT s FROM t GROUP BY s)";
    std::thread::scope(|scope| {
        for _ in 0..3 {
            scope
                .spawn(|| assert_eq!(session.sql(query).typed::<i64>().collect().unwrap(), [5003]));
        }
    });
    assert_eq!(session.memory_in_use(), 0);
}
