//! Delta Lake's commits, each of which creates a file unless it is there.

use std::thread;

use super::*;

/// A session in which the table at `url` is called `t`.
fn session_with(url: &str) -> Session {
    let options = server().into_iter().chain([("path", url.to_owned())]);
    let options =
        Vec::from_iter(options.map(|(name, value)| format!("'{name}' '{value}'"))).join(", ");
    let session = Session::builder().warehouse("memory").build().unwrap();
    session.execute(&format!("create table t using delta options ({options})")).unwrap();
    session
}

#[test]
fn concurrent_appends_all_land_and_every_command_works() {
    let url = &place("delta/t");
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
fn a_warehouse_lasts_in_the_store() {
    let mut child = std::process::Command::new(std::env::current_exe().unwrap());
    child.args(["shared::delta::use_warehouse", "--exact", "--ignored"]).envs(environment());
    assert!(child.env("FIRESTEEL_WAREHOUSE", place("warehouse")).status().unwrap().success());
    // Only a store with real folders keeps the database's empty one.
    match read().text(place("warehouse/d.db")).count() {
        Ok(lines) => assert_eq!(lines, 0),
        Err(error) => assert!(error.message().contains("no such"), "{error}"),
    }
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
