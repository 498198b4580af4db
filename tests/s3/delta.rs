//! Delta Lake's commits, which are conditional puts.

use std::thread;

use super::*;

/// A session in which the table at `url` is called `t`.
fn session_with(url: &str) -> Session {
    let options = server().map(|(name, value)| format!("'{name}' '{value}'")).join(", ");
    let session = Session::builder().warehouse("memory").build().unwrap();
    session
        .execute(&format!("create table t using delta options ({options}) location '{url}'"))
        .unwrap();
    session
}

#[test]
fn concurrent_appends_all_land_and_every_command_works() {
    let url = "s3://test/delta/t";
    let append = |id: i64| {
        let writer = write(&format!("select {id}L id, {id} % 2 || ' %ü' k")).mode(SaveMode::Append);
        writer.partition_by("k").delta(url).unwrap();
    };
    thread::scope(|scope| {
        (0..4).for_each(|first| _ = scope.spawn(move || (first..24).step_by(4).for_each(append)))
    });
    assert_eq!(ids(&read().delta(url).sort("id")), Vec::from_iter(0..24));

    let script = "delete from t where id > 3; update t set id = 9 where id = 0; optimize t;
        set spark.databricks.delta.retentionDurationCheck.enabled = false; vacuum t retain 0 hours";
    session_with(url).execute(script).unwrap();
    assert_eq!(ids(&read().delta(url).sort("id")), [1, 2, 3, 9]);
    let vacuumed = read().option("versionAsOf", 5).delta(url).collect().unwrap_err();
    assert!(vacuumed.message().contains(".parquet"), "{vacuumed}");
}

#[test]
fn a_warehouse_lasts_in_a_bucket() {
    let mut child = std::process::Command::new(std::env::current_exe().unwrap());
    child.args(["delta::use_warehouse", "--exact", "--ignored"]).envs(commits::environment());
    assert!(child.env("FIRESTEEL_WAREHOUSE", "s3://test/warehouse").status().unwrap().success());
    assert!(
        read().load("s3://test/warehouse/d.db").count().unwrap_err().message().contains("no such")
    );
}

#[test]
#[ignore = "the test above runs it as a child process, which has the keys in its environment"]
fn use_warehouse() {
    let script = "create database d; create table d.plain as select 1L id;
                  create table d.lake using delta as select 2L id";
    Session::new().execute(script).unwrap();
    assert_eq!(ids(&Session::new().sql("from d.plain union all from d.lake")), [1, 2]);
    Session::new().execute("drop database d cascade").unwrap();
}
