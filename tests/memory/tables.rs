use firesteel::prelude::*;

use super::{ROWS, TINY, session, session_from};

#[test]
fn cached_rows_count_and_spill() {
    let session = session_from(crate::builder().master("local"), 8 * TINY);
    let table = session.table("t").with_column("few", expr("concat('one of few ', id % 3)"));
    for kept in [table.cache().unwrap(), table.local_checkpoint().unwrap()] {
        assert!((1..=4 * TINY).contains(&session.memory_in_use()));
        assert!(kept.collect().unwrap() == table.collect().unwrap());
        let sorted = |rows: &DataFrame| rows.select(["few", "k"]).sort("k").collect().unwrap();
        assert!(sorted(&kept) == sorted(&table));
        assert_eq!(kept.count().unwrap(), ROWS as u64);
    }
    assert_eq!(session.memory_in_use(), 0);
}

#[test]
fn session_tables_spill_and_grow() {
    let session = session(TINY);
    session.execute("CREATE TABLE kept AS SELECT id, s FROM t").unwrap();
    session.execute("CACHE TABLE copy AS SELECT * FROM kept").unwrap();
    for id in ROWS..ROWS + 3 {
        session.execute(&format!("INSERT INTO kept VALUES ({id}, 'one more')")).unwrap();
    }
    assert!(session.memory_in_use() <= TINY / 2);
    let ids = session.sql("SELECT id FROM kept").typed::<i64>().collect().unwrap();
    assert!(ids.into_iter().eq(0..ROWS + 3));
    session.execute("DROP VIEW copy; DROP TABLE kept").unwrap();
    assert_eq!(session.memory_in_use(), 0);
}

#[test]
fn a_with_table_that_is_computed_once() {
    let once = "WITH r AS (SELECT id, s, rand() AS r FROM t)";
    let query = format!("{once} SELECT count(*) FROM r a JOIN r b ON a.id = b.id AND a.r = b.r");
    assert_eq!(session(TINY).sql(&query).typed::<i64>().collect().unwrap(), [ROWS]);
}

#[test]
fn overwriting_partitions_between_appends() {
    let session = session(1 << 30);
    let run = |statement: &str| session.sql(statement).collect().unwrap();
    run("CREATE TABLE parts (n BIGINT, p INT) PARTITIONED BY (p)");
    let mut expected = [0; 4];
    for (round, (p, rows)) in
        [(0, 900), (1, 5), (2, 700), (1, 3), (0, 2), (3, 600), (2, 0)].into_iter().enumerate()
    {
        run(&format!("INSERT OVERWRITE parts PARTITION (p = {p}) SELECT id FROM range({rows})"));
        run(&format!("INSERT INTO parts VALUES (0, {})", round % 4));
        expected[p] = rows;
        expected[round % 4] += 1;
        let count = |p| run(&format!("SELECT n FROM parts WHERE p = {p}")).len();
        assert_eq!([0, 1, 2, 3].map(count), expected);
    }
}
