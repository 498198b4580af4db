//! Several sessions on one folder. They share nothing else, just as processes do.

use std::{fs, thread};

use firesteel::ErrorKind;
use firesteel::io::SaveMode;

use super::*;

#[test]
fn concurrent_changes_all_land_and_a_name_has_one_owner() {
    let home = Home::new();
    let work = |id: i64| {
        let session = home.session();
        for round in 0..30 {
            session.execute(&format!("create view v{id}_{round} as select {round} a")).unwrap();
        }
        session.range(id..id + 1).write().mode(SaveMode::Append).save_as_table("log").unwrap();
        session.execute(&format!("create table contested as select {id} a")).is_ok().then_some(id)
    };
    let winners: Vec<_> = thread::scope(|scope| {
        let workers = [0, 1, 2, 3].map(|id| scope.spawn(move || work(id)));
        workers.into_iter().filter_map(|worker| worker.join().unwrap()).collect()
    });
    assert!(home.path("warehouse/_catalog/checkpoint.json").exists());
    let later = home.session();
    assert_eq!(later.table_names().len(), 122);
    assert_eq!(answer(&later, "from log order by id"), ["0", "1", "2", "3"]);
    assert_eq!(
        answer(&later, "from contested"),
        Vec::from_iter(winners.iter().map(i64::to_string))
    );
    assert_eq!(home.folders(), 2);
}

#[test]
fn a_session_sees_what_another_has_done_since() {
    let home = Home::new();
    let session = home.run("create table t as select 1 a; cache table t");
    home.run("drop table t; create table t as select 'new' b");
    assert_eq!(answer(&session, "select b from t"), ["new"]);
    fs::remove_dir_all(home.path("warehouse")).unwrap();
    home.run(
        "create view x as select 1 a; create view y as select 1 a; create view z as select 1 a",
    );
    assert_eq!(session.table_names(), ["x", "y", "z"]);
}

#[test]
fn a_warehouse_can_be_moved() {
    let (old, new) = (Home::new(), Home::new());
    old.run("create table t as select 1 a; create view v as from t");
    fs::rename(old.path("warehouse"), new.path("warehouse")).unwrap();
    assert_eq!(answer(&new.session(), "from v"), ["1"]);
}

/// What the first format version wrote, which every later Firesteel must read.
#[test]
fn format_version_1_is_read_and_a_newer_one_is_refused() {
    let home = Home::new();
    let commit = |number: u64| home.path(&format!("warehouse/_catalog/{number:020}.json"));
    fs::create_dir_all(home.path("warehouse/_catalog")).unwrap();
    let first = r#"{"format_version": 1, "number": 1, "id": "a", "changes": [
        {"put_database": {"name": "d", "comment": null, "location": null, "properties": {}}},
        {"put": {"id": "b", "database": "d", "name": "t", "is_view": false, "folder": "d.db/t-0123456789abcdef",
                 "sql": "CREATE TABLE d.t (a bigint) USING parquet", "bindings": [], "columns": []}},
        {"put": {"id": "c", "database": "d", "name": "v", "is_view": true, "folder": null, "columns": ["a"],
                 "sql": "CREATE VIEW d.v AS select * from t", "bindings": [[["t"], ["spark_catalog", "d", "t"]]]}},
        {"drop": {"database": "d", "name": "gone"}}, {"drop_database": "old"}]}"#;
    fs::write(commit(1), first).unwrap();
    let session = home.run("insert into d.t values (4)");
    assert_eq!(answer(&session, "from d.v"), ["4"]);

    fs::write(commit(2), r#"{"format_version": 2, "news": []}"#).unwrap();
    for statement in ["from d.v", "show tables", "create table u (a int)", "drop table d.t"] {
        let error = failure(&session, statement);
        assert_eq!(error.kind(), ErrorKind::Unsupported, "{error}");
        assert!(error.message().contains("format version 2"), "{error}");
    }
}

#[test]
fn no_credential_is_stored() {
    let home = Home::new();
    let options = "'fs.s3a.endpoint' 'http://127.0.0.1:9', 'fs.s3a.access.key' 'my-key', 'fs.s3a.secret.key' 'my-secret'";
    let session =
        home.run(&format!("create table t (a int) using csv options ({options}) location '$/t'"));
    let stored =
        fs::read_to_string(home.path(&format!("warehouse/_catalog/{:020}.json", 1))).unwrap();
    for text in [stored, answer(&session, "show create table t").concat()] {
        assert!(text.contains("127.0.0.1:9") && !text.contains("my-"), "{text}");
    }
}
