//! Creates tables, appends to them and travels in their history.

use firesteel::prelude::*;
use serde_json::json;

use crate::Fixture;

#[test]
fn all_types_come_back_in_each_version() {
    let rows = "select id, id % 2 = 0 flag, cast(id as float) x, cast(id / 8 as decimal(30, 3)) price, \
        nullif(repeat('é', cast(id % 40 as int)), 'é') text, cast(cast(id as string) as binary) raw, \
        date_add(date '1960-01-01', cast(id as int)) day, timestamp_seconds(id) instant, \
        timestamp_ntz '2024-02-29 01:02:03' local, array(named_struct('a', map(id, array('b')))) deep \
        from range(20000)";
    for version in 1..=3 {
        let table = Fixture::new();
        table.run(&format!(
            "create table $t partitioned by (flag, years(day)) \
             tblproperties ('format-version' = {version}) as {rows} where id < 500;
             insert into $t {rows} where id >= 500"
        ));
        assert!(table.rows("select * from $t order by id") == table.rows(rows));
    }
}

#[test]
fn a_table_in_the_warehouse_keeps_its_definition() {
    let table = Fixture::new();
    table.run(
        "create table t (id bigint not null comment 'key', ts timestamp, s struct<n: tinyint>) \
         using iceberg partitioned by (day(ts), bucket(8,id), truncate(s.n, 4)) comment 'notes';
         insert into t values (1, timestamp '2024-01-01', struct(2))",
    );
    let shown = table.rows("show create table t")[0].get::<String>(0);
    for part in ["(days(ts), bucket(8, id), truncate(4, s.n))", "NOT NULL COMMENT 'key'", "'notes'"]
    {
        assert!(shown.contains(part), "{shown}");
    }
    assert_eq!(table.rows("select id, s.n from t"), [row![1i64, 2]]);
    table.assert_fails("insert into t (ts) values (null)", "NOT NULL");
    table.run(&format!("drop table t; {shown}"));
    assert_eq!(table.ids("select count(*) from t"), [0]);
}

#[test]
fn the_writer_has_its_modes() {
    let table = Fixture::new();
    let write =
        |mode| table.session.range(0..10).write().mode(mode).partition_by(["bucket(2, id)"]);
    write(SaveMode::Append).iceberg(table.path()).unwrap();
    write(SaveMode::Append).option("compression", "zstd").iceberg(table.path()).unwrap();
    write(SaveMode::Ignore).iceberg(table.path()).unwrap();
    let refused = [
        (write(SaveMode::ErrorIfExists), "exists already"),
        (write(SaveMode::Overwrite), "an overwrite"),
        (write(SaveMode::Append).partition_by(["id"]), "changing the partitioning"),
        (write(SaveMode::Append).option("branch", "b"), "`branch` is not an option"),
    ];
    for (writer, expected) in refused {
        let error = writer.iceberg(table.path()).unwrap_err();
        assert!(error.message().contains(expected), "{error}");
    }
    assert_eq!(table.session.read().iceberg(table.path()).count().unwrap(), 20);
    assert_eq!(table.files(".parquet").len(), 4);
}

#[test]
fn other_changes_are_refused_by_name() {
    let table = Fixture::new();
    table.run("create table $t as select 1 id");
    let merge = "merge into $t t using range(1) s on t.id = s.id when matched then delete";
    for (script, expected) in [
        ("delete from $t", "DELETE on the Iceberg table"),
        ("update $t set id = 2", "UPDATE on the Iceberg table"),
        (merge, "MERGE on the Iceberg table"),
        ("truncate table $t", "TRUNCATE on"),
        ("insert overwrite $t values (2)", "an overwrite on"),
        ("create or replace table $t as select 2 id", "REPLACE TABLE on"),
        ("alter table $t add column x int", "ALTER TABLE on"),
        ("optimize $t", "OPTIMIZE on"),
        ("create table n (a int default 1) using iceberg", "DEFAULT in"),
        ("create table n (a interval day) using iceberg", "the type interval day"),
        ("create table n (a int) using iceberg partitioned by (days(a))", "wrong type"),
        ("create table n (a int) using iceberg partitioned by (bucket(0, a))", "positive number"),
        ("create table n (a int) using iceberg partitioned by (zorder(a))", "ZORDER"),
        ("create table n (a int) using iceberg tblproperties ('format-version' = 4)", "version 4"),
    ] {
        table.assert_fails(script, expected);
    }
    assert_eq!(table.ids("select id from $t"), [1]);
}

#[test]
fn appends_follow_defaults_and_required_fields() {
    let table = Fixture::new();
    table.run("create table $t (id int, day date, items array<struct<n: int>>)");
    table.edit_metadata(|json| {
        let fields = &mut json["schemas"][0]["fields"];
        fields[1]["write-default"] = json!("2024-02-29");
        fields[2]["type"]["element"]["fields"][0]["required"] = json!(true);
    });
    table.run("insert into $t (id, items) values (1, array(null, struct(1))), (2, null)");
    table.assert_fails("insert into $t (items) values (array(struct(null)))", "is required");
    assert_eq!(table.ids("select id from $t where day = '2024-02-29'"), [1, 2]);
}

#[test]
fn earlier_versions_can_be_read() {
    let table = Fixture::new();
    table.run(
        "create table $t as select 1 id; insert into $t values (2); insert into $t values (3)",
    );
    table.edit_metadata(|json| {
        (0..3).for_each(|at| json["snapshot-log"][at]["timestamp-ms"] = json!(at * 1000))
    });
    let second = table.rows("describe history $t")[1].get::<i64>("snapshot_id");
    for clause in [
        format!("version as of {second}"),
        format!("with ('snapshot-id' = '{second}')"),
        "timestamp as of '1970-01-01 00:00:01.5'".into(),
        "timestamp as of timestamp_seconds(1)".into(),
        "with ('as-of-timestamp' = 1999)".into(),
    ] {
        table.run("set time zone 'UTC'");
        assert_eq!(table.ids(&format!("select id from $t {clause}")), [1, 2], "{clause}");
    }
    table.run("set time zone 'Asia/Tokyo'");
    assert_eq!(table.ids("select id from $t timestamp as of timestamp_seconds(0)"), [1]);
    table.assert_fails("select * from $t timestamp as of '1970-01-01'", "no snapshot is as old");
    table.assert_fails("select * from $t version as of 7", "no snapshot 7");
    table.assert_fails("select * from $t with ('tag' = 'a', 'branch' = 'b')", "only one of");

    let file = table.path().join("metadata/v1.metadata.json");
    assert_eq!(table.session.read().iceberg(&file).count().unwrap(), 1);
    let insert = format!("insert into iceberg.`{}` values (4)", file.display());
    table.assert_fails(&insert, "one version of a table");
}

#[test]
fn concurrent_appends_all_land_even_if_they_create_the_table() {
    let table = Fixture::new();
    std::thread::scope(|scope| {
        for writer in 0..6 {
            let path = table.path();
            scope.spawn(move || {
                let session = Session::new();
                for first in (writer * 50..).step_by(10).take(5) {
                    let writer = session.range(first..first + 10).write().mode(SaveMode::Append);
                    writer.partition_by(["bucket(2, id)"]).iceberg(&path).unwrap();
                }
            });
        }
    });
    assert_eq!(table.ids("select id from $t"), Vec::from_iter(0..300));
    assert_eq!(table.files(".avro").len(), 60, "attempts that lose leave no files");
}

#[test]
fn a_large_append_fits_a_small_budget() {
    let table = Fixture::new();
    let session = Session::builder().memory(16 << 20).build().unwrap();
    let rows = session.sql("select id, repeat(cast(id as string), 30) text from range(200000)");
    rows.write().partition_by(["bucket(20, id)"]).iceberg(table.path()).unwrap();
    assert_eq!(table.ids("select sum(id) from $t where length(text) >= 30"), [199_999 * 100_000]);
}
