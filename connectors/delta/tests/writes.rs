use super::*;

#[test]
fn every_type_comes_back_in_files_and_in_partitions() {
    let plain = "true b, 1y y, 2s s, 3 i, 4l l, 1.5f f, -2.5d d, 1.20 n, 'a/b %:=ü' t, date'2024-02-29' day,
        timestamp'2024-11-03 08:30:00.5Z' ts, timestamp_ntz'2024-03-10 02:30:00' ntz, cast(null as int) none,
        cast(18446744073709551615 as ubigint) u";
    let query = format!(
        "select {plain}, x'00ff' bytes, map('k', array(named_struct('a b', cast(7 as uint)))) m"
    );
    for mapping in ["none", "name", "id"] {
        for partitions in ["", "partitioned by (b, y, s, i, l, f, d, n, t, day, ts, ntz, none, u)"]
        {
            let properties = format!(
                "tblproperties (delta.columnMapping.mode = '{mapping}', delta.checkpointInterval = 1)"
            );
            let lake = Lake::new(&format!(
                "create table $t {partitions} {properties} as {query} limit 0; insert into $t {query}"
            ));
            assert_eq!(lake.rows("from $t"), lake.rows(&query));
            assert_eq!(lake.rows("describe $t"), lake.rows(&format!("describe {query}")));
        }
    }
}

#[test]
fn modes_say_what_becomes_of_the_rows() {
    let lake = Lake::new("");
    let write = |query, mode| lake.writer(query, mode).delta(lake.path());
    write("select 1L a, 'x' b", SaveMode::ErrorIfExists).unwrap();
    assert!(
        write("select 2L a", SaveMode::ErrorIfExists).unwrap_err().message().contains("exists")
    );
    write("select 3L a", SaveMode::Ignore).unwrap();
    write("select 'y' B, 4 a", SaveMode::Append).unwrap();
    write("select 5L a", SaveMode::Append).unwrap();
    assert!(write("select 5.5 a", SaveMode::Append).unwrap_err().message().contains("add a cast"));
    assert!(write("select 1 div (id - 5000) a from range(9999)", SaveMode::Overwrite).is_err());
    assert_eq!(
        (lake.rows("from $t"), lake.files().len()),
        (["1 x", "4 y", "5 NULL"].map(String::from).into(), 3)
    );
    write("select a + 1 a, b from $t where b = 'x'", SaveMode::Overwrite).unwrap();
    assert_eq!(lake.rows("from $t"), ["2 x"]);
    lake.run("truncate table $t");
    assert!(lake.rows("from $t").is_empty());
}

#[test]
fn overwrites_of_some_rows_leave_the_others() {
    let lake =
        Lake::new("create table $t partitioned by (k) as select id % 3 k, id a from range(6)");
    lake.run("insert overwrite $t partition (k = 0) values (10)");
    let dynamic = lake
        .writer("select 1L k, 11L a", SaveMode::Overwrite)
        .option("partitionOverwriteMode", "dynamic");
    dynamic.delta(lake.path()).unwrap();
    assert_eq!(lake.rows("from $t"), ["0 10", "1 11", "2 2", "2 5"]);
    let replacing = |query| {
        lake.writer(query, SaveMode::Overwrite).option("replaceWhere", "a between 3 and 10")
    };
    assert!(
        replacing("select 2L k, 99L a")
            .delta(lake.path())
            .unwrap_err()
            .message()
            .contains("replaceWhere")
    );
    replacing("select 2L k, 7L a").delta(lake.path()).unwrap();
    lake.run("insert into $t replace where k = 1 select 1, 12");
    assert_eq!(lake.rows("from $t"), ["1 12", "2 2", "2 7"]);
    assert_eq!(lake.rows("show partitions $t"), ["k=1", "k=2"]);
}

#[test]
fn a_schema_changes_only_when_asked() {
    let lake = Lake::new("create table $t as select 1 a, array(named_struct('x', 1)) s");
    let wider = || {
        lake.writer(
            "select 2 a, array(named_struct('y', 'new', 'x', 2)) s, 'b' b",
            SaveMode::Append,
        )
    };
    assert!(wider().delta(lake.path()).unwrap_err().message().contains("mergeSchema"));
    wider().option("mergeSchema", true).delta(lake.path()).unwrap();
    assert_eq!(lake.rows("select a, s[0].x, s[0].y, b from $t"), ["1 1 NULL NULL", "2 2 new b"]);
    let other = lake.writer("select 'text' a", SaveMode::Overwrite).option("overwriteSchema", true);
    other.delta(lake.path()).unwrap();
    assert_eq!(lake.rows("from $t"), ["text"]);
    assert_eq!(lake.rows("select a from $t version as of 0"), ["1"]);
}

#[test]
fn constraints_hold_for_every_kind_of_write() {
    let lake = Lake::new(
        "create table t (a int not null, c char(2) default 'x', twice int generated always as (a * 2),
                         constraint small check (a < 10)) using delta;
         insert into t (a) values (1); update t set a = 2",
    );
    assert_eq!(lake.rows("select a, c || '.', twice from t where c = 'x'"), ["2 x . 4"]);
    lake.refuses("insert into t (a) values (10)", "small");
    lake.refuses("insert into t (c) values ('y')", "NOT NULL");
    lake.refuses("insert into t values (3, 'y', 7)", "must equal a * 2");
    lake.refuses("update t set a = null", "NOT NULL");
    lake.refuses("update t set c = 'long'", "`c`");
    lake.refuses(
        "merge into t using (select 11 a) s on false when not matched then insert (a) values (s.a)",
        "small",
    );
    assert!(lake.writer("select 12 a", SaveMode::Append).save_as_table("t").is_err());
    lake.refuses(
        "alter table t set tblproperties (delta.appendOnly = true); delete from t",
        "appendOnly",
    );
    assert_eq!(lake.rows("select a from t"), ["2"]);
    lake.refuses("create table u (a int, constraint c check (b > 0)) using delta", "no column `b`");
}

#[test]
fn another_engines_not_null_inside_a_column_holds() {
    let lake = Lake::new("create table $t (s array<struct<x: int>>)");
    lake.edit_commit(0, r#"\"integer\",\"nullable\":true"#, r#"\"integer\",\"nullable\":false"#);
    lake.run("insert into $t values (array(named_struct('x', 1), null)), (null)");
    lake.refuses("insert into $t values (array(named_struct('x', null)))", "s_not_null");
}

#[test]
fn a_write_with_an_applications_version_happens_once() {
    let lake =
        Lake::new("create table $t (id bigint) tblproperties (delta.checkpointInterval = 1)");
    for version in [1, 1, 2, 1] {
        let writer = lake.another().range(version..version + 1).write().mode(SaveMode::Append);
        writer.option("txnAppId", "job").option("txnVersion", version).delta(lake.path()).unwrap();
    }
    assert_eq!(lake.rows("from $t"), ["1", "2"]);
}

#[test]
fn a_folder_of_other_files_is_not_taken_over() {
    let lake = Lake::new("");
    lake.writer("select 1 a, 2 k", SaveMode::Append)
        .partition_by("k")
        .parquet(lake.path())
        .unwrap();
    lake.refuses("create table $t as select 1 a", "no Delta table");
    assert_eq!(lake.session.read().parquet(lake.path()).count().unwrap(), 1);
}

#[test]
fn a_named_table_keeps_its_history_until_it_is_dropped() {
    let lake = Lake::new(
        "create table t using delta as select 1 a; create or replace table t using delta as select 'x' b",
    );
    assert_eq!(lake.rows("from t, t version as of 0 old"), ["x 1"]);
    lake.run("alter table t rename to u; drop table u");
    assert_eq!(lake.folder.path().join("warehouse/default.db").read_dir().unwrap().count(), 0);

    let external = format!("using delta location '{}'", lake.path().display());
    lake.run(&format!("create table e (a int) {external}; insert into e values (1); drop table e"));
    lake.refuses(&format!("create table e (b int) {external}"), "other columns");
    lake.run(&format!("create table e {external}"));
    assert_eq!(lake.rows("from e"), ["1"]);
}
