//! Splits, and the snapshot that they share.

use std::sync::{Arc, Mutex, OnceLock};

use firesteel::ErrorKind;
use firesteel::prelude::*;

use crate::{Database, assert_fails, psql, psql_command};

const ROWS: &str = "select id, nullif(id % 1000, 0) as n, date '2020-01-01' + id % 400 as day,
    timestamptz '2020-01-01' + id * interval '1 s' as at, repeat('x', 40) as padding
    from generate_series(1, 200000) id";

/// Checks that each row is read once, and gives the number of splits that have some.
#[track_caller]
fn splits_of(db: &Database, table: &str, options: &[(&str, &str)]) -> i64 {
    let rows = db.reader().options_from(options.iter().copied()).jdbc(&db.url(), table);
    rows.create_or_replace_temp_view("r").unwrap();
    let sums = db.rows("select count(*), sum(id), count(distinct p) from (select id, spark_partition_id() p from r)");
    assert_eq!(sums[0].values()[..2], [200_000i64.into(), 20_000_100_000i64.into()]);
    assert_eq!(rows.count().unwrap(), 200_000);
    sums[0].get(2)
}

#[test]
#[ignore = "needs a server"]
fn tables_are_split_by_their_blocks() {
    let db = Database::with(&format!(
        "create table t as {ROWS}; create view v as table t; create table empty (id int);
         create table parts (like t) partition by range (id);
         create table low partition of parts for values from (0) to (150000);
         create table high partition of parts default; insert into parts table t"
    ));
    assert_eq!(splits_of(&db, "t", &[]), 2);
    assert_eq!(splits_of(&db, "t", &[("numPartitions", "7")]), 7);
    assert_eq!(splits_of(&db, "parts", &[("numPartitions", "3")]), 3);
    assert_eq!(splits_of(&db, "v", &[("numPartitions", "3")]), 1);
    assert_eq!(
        db.reader().option("numPartitions", 4).jdbc(&db.url(), "empty").collect().unwrap(),
        []
    );
    db.psql("create index on t (id); analyze t");
    assert_eq!(db.read("t").filter_sql("id = 199999").select("n").collect().unwrap(), [row![999]]);
    assert_eq!(db.read("t").filter_sql("n = 7").count().unwrap(), 200);
    assert_eq!(db.read("t").stream().unwrap().take(3).count(), 3);
    let _cached = db.read("t").select("id").cache().unwrap();
    db.await_no_connections();
}

#[test]
#[ignore = "needs a server"]
fn bounds_place_the_cuts_and_drop_no_row() {
    let db = Database::with(&format!("create table t as {ROWS}"));
    let options = |column, lower, upper| {
        [
            ("partitionColumn", column),
            ("lowerBound", lower),
            ("upperBound", upper),
            ("numPartitions", "4"),
        ]
    };
    for (column, lower, upper, splits) in [
        ("N", "100", "900", 4),
        ("n", "5", "7", 2),
        ("n", "5", "5", 1),
        ("id", "-9223372036854775808", "9223372036854775807", 1),
        ("day", "2020-02-01", "2020-12-01", 4),
        ("at", "2020-01-01", "2020-01-02 12:00:00", 4),
    ] {
        let query = "(select id, n, day, at from t) q";
        assert_eq!(splits_of(&db, query, &options(column, lower, upper)), splits, "{column}");
    }
    for (column, lower, words) in
        [("padding", "1", "must be a number"), ("id", "x", "`lowerBound`"), ("id", "9", "above")]
    {
        let reader = db.reader().options_from(options(column, lower, "2"));
        assert_fails(reader.jdbc(&db.url(), "t").count(), words);
    }
}

#[test]
#[ignore = "needs a server"]
fn all_splits_and_scans_of_a_query_see_one_snapshot() {
    let db = Database::with("create table t as select id, 0 as n from generate_series(1, 5000) id");
    // Each connection changes every row before it reads.
    let update = "select pg_advisory_xact_lock(1); update t set n = n + 1";
    let reader = db.reader().option("sessionInitStatement", update).option("numPartitions", 8);
    reader.jdbc(&db.url(), "t").create_or_replace_temp_view("t").unwrap();
    let rows = db.rows(
        "select n, count(*) from (table t union all select * from t where id > 10) group by n",
    );
    let [row] = &rows[..] else { panic!("{rows:?}") };
    assert_eq!(row.get::<i64>(1), 9990);
    assert!(db.psql("select max(n) from t").parse::<i32>().unwrap() >= row.get::<i32>(0) + 2);
}

#[test]
#[ignore = "needs a server"]
fn a_table_that_is_being_overwritten_never_looks_empty() {
    static DATABASE: OnceLock<String> = OnceLock::new();
    static WRITER: Mutex<Option<std::process::Child>> = Mutex::new(None);
    let db = Database::with("create table t as select generate_series(1, 9999) id; analyze t");
    DATABASE.set(db.name.clone()).unwrap();
    // The build side of a join runs after the analysis, and before the scan of the probe side.
    let start_overwrite = |id: &i32| {
        let name = DATABASE.get().unwrap();
        let script = "truncate t; insert into t values (1), (1);
            do $$ begin for i in 1..3000 loop
                exit when exists (select from pg_locks where relation = 't'::regclass and not granted);
                perform pg_sleep(0.01);
            end loop; end $$";
        *WRITER.lock().unwrap() = Some(psql_command(name, script).spawn().unwrap());
        let is_locked = "select count(*) from pg_locks
            where relation = 't'::regclass and mode = 'AccessExclusiveLock'";
        while psql(name, is_locked) == "0" {}
        *id
    };
    let session = Session::builder().master("local").build().unwrap();
    session.dataset([1]).map(start_overwrite).create_or_replace_temp_view("k").unwrap();
    session.read().jdbc(&db.url(), "t").create_or_replace_temp_view("t").unwrap();
    assert_eq!(session.sql("from t join k on id = value").collect().unwrap().len(), 2);
    assert!(WRITER.lock().unwrap().take().unwrap().wait().unwrap().success());
}

#[test]
#[ignore = "needs a server"]
fn a_read_gives_way_to_a_session_that_waits_for_its_lock() {
    let db = Database::with("create table t as select generate_series(1, 9999) id");
    let session = Session::builder().master("local").threads(1).build().unwrap();
    let (rows, name) = (session.read().jdbc(&db.url(), "t"), db.name.clone());
    let writer = Arc::new(Mutex::new(None));
    let started = writer.clone();
    let first = rows.limit(1).typed::<i32>().map(move |id| {
        *started.lock().unwrap() = Some(psql_command(&name, "truncate t").spawn().unwrap());
        let waits = "select count(*) from pg_locks where relation = 't'::regclass and not granted";
        while psql(&name, waits) == "0" {}
        *id
    });
    let error = assert_fails(first.to_df().union(&rows).collect(), "run the query again");
    assert_eq!(error.kind(), ErrorKind::Conflict);
    assert!(writer.lock().unwrap().take().unwrap().wait().unwrap().success());
}

#[test]
#[ignore = "needs a server"]
fn names_are_quoted_and_queries_are_read_only() {
    let db = Database::with(
        r#"create schema "a.b"; create table "a.b"."T""; --" ("x""y" int, "X y" text);
           insert into "a.b"."T""; --" values (1, 'one'); create sequence s"#,
    );
    let name = r#""a.b"."T""; --""#;
    db.read(name).write().jdbc(&db.url(), r#"PUBLIC."se;lect""#).unwrap();
    assert_eq!(db.psql(r#"select "x""y", "X y" from "se;lect""#), "1|one");
    assert_eq!(db.read(name).filter_sql("`x\"y` = 1").collect().unwrap(), [row![1, "one"]]);
    let in_schema = db.reader().option("currentSchema", "\"a.b\"").jdbc(&db.url(), r#""T""; --""#);
    assert_eq!(in_schema.count().unwrap(), 1);

    let query = |sql: &str| db.reader().option("query", sql).load(()).collect();
    assert_eq!(query("select 1 as a -- one").unwrap(), [row![1]]);
    assert_eq!(query("show timezone;").unwrap_err().kind(), ErrorKind::Analysis);
    assert_eq!(query("select current_setting('TimeZone');").unwrap(), [row!["America/New_York"]]);
    db.execute("set time zone '+05:30'").unwrap();
    assert_eq!(query("select to_timestamp(0)::text").unwrap(), [row!["1970-01-01 05:30:00+05:30"]]);
    assert_fails(query("select 1 as a, 2 as a"), "give one an alias");
    assert_fails(query("select nextval('s')"), "read-only transaction");
    assert_fails(db.read("absent").count(), "\"absent\" does not exist");
}

#[test]
#[ignore = "needs a server"]
fn a_column_that_is_not_granted_blocks_only_its_queries() {
    let db = Database::with(&format!("create table t as {ROWS}"));
    db.psql(&format!("create role {0}; grant select (id) on t to {0}", db.name));
    let reader = db.reader().option("sessionInitStatement", format!("set role {}", db.name));
    let rows = reader.jdbc(&db.url(), "t");
    assert_eq!(rows.select("id").collect().unwrap().len(), 200_000);
    assert_fails(rows.collect(), "permission denied");
}
