//! Tables of a REST catalog.

use firesteel::iceberg::RestCatalog;
use firesteel::prelude::*;

use crate::Fixture;
use crate::mock::Mock;

/// A session with the catalog `lake`, which has the namespace `db`.
fn connect() -> (Fixture, Mock) {
    let fixture = Fixture::new();
    let mock = Mock::start(fixture.path());
    fixture.run(&format!(
        "set spark.sql.catalog.lake = org.apache.iceberg.spark.SparkCatalog;
         set spark.sql.catalog.lake.type = rest;
         set spark.sql.catalog.lake.uri = {};
         set spark.sql.catalog.lake.warehouse = 'my lake';
         set spark.sql.catalog.lake.credential = id:secret;
         create namespace lake.db",
        mock.uri
    ));
    (fixture, mock)
}

#[test]
fn sql_creates_lists_and_appends() {
    let (lake, mock) = connect();
    lake.run(
        "create table lake.db.a (id bigint) using iceberg partitioned by (bucket(2, id));
         create table if not exists lake.db.a (other int);
         insert into lake.db.a select * from range(3);
         create namespace if not exists lake.db;
         create namespace lake.db.inner;
         create table lake.db.inner.c as select 7 id;
         use lake.db;
         create table b as select id + 10 id from a",
    );
    assert_eq!(
        lake.ids("select id from B union all select id from lake.db.inner.c"),
        [7, 10, 11, 12]
    );
    assert_eq!(lake.rows("show tables"), [row!["db", "a", false], row!["db", "b", false]]);
    assert!(lake.rows("show namespaces").contains(&row!["db"]));

    let first = lake.rows("describe history a")[0].get::<i64>("snapshot_id");
    lake.run("cache table cached as select * from a; insert into a values (3)");
    assert_eq!(lake.ids("select id from cached"), [0, 1, 2, 3]);
    assert_eq!(lake.ids(&format!("select id from a version as of {first}")), [0, 1, 2]);
    let before = mock.state().requests;
    assert_eq!(lake.ids("select count(*) from a x join lake.db.a y using (id)"), [4]);
    assert_eq!(mock.state().requests - before, 1, "a query loads a table once");

    lake.assert_fails("create table a (id int)", "exists already");
    lake.assert_fails("create namespace lake.db", "exists already");
    lake.assert_fails("create table lake.none.a (id int)", "no such namespace");
    lake.assert_fails("create table p (id int) using parquet", "has iceberg tables");
    lake.assert_fails("create table e as select string(raise_error('stop')) id", "stop");
    lake.assert_fails("drop table a", "dropping `lake.db.a`");
    assert_eq!(lake.rows("show tables like 'e|p'"), []);
}

#[test]
fn concurrent_appends_all_land() {
    let (lake, mock) = connect();
    let catalog = RestCatalog::new(&mock.uri).warehouse("my lake").token("first-token");
    std::thread::scope(|scope| {
        for writer in 0..5 {
            let catalog = catalog.clone();
            scope.spawn(move || {
                let session = Session::new();
                session.register(("own", catalog));
                for first in (writer * 40..).step_by(10).take(4) {
                    let writer = session.range(first..first + 10).write().mode(SaveMode::Append);
                    writer.save_as_table("own.db.t").unwrap();
                }
            });
        }
    });
    assert_eq!(lake.ids("select id from lake.db.t"), Vec::from_iter(0..200));
}

#[test]
fn a_commit_lands_once_whatever_the_answer() {
    let (lake, mock) = connect();
    lake.run("create table lake.db.t (id int)");
    for (id, answer) in [(409, false), (409, true), (502, true)].into_iter().enumerate() {
        mock.state().next_commit = Some(answer);
        lake.run(&format!("insert into lake.db.t values ({id})"));
    }
    mock.state().next_commit = Some((403, false));
    lake.assert_fails("insert into lake.db.t values (8)", "403: as planned");
    assert_eq!(lake.files(".parquet").len(), 3);
    mock.state().next_commit = Some((500, false));
    lake.assert_fails("insert into lake.db.t values (9)", "may or may not have landed");
    assert_eq!(lake.files(".parquet").len(), 4, "the server might still commit them");
    assert_eq!(lake.ids("select id from lake.db.t"), [0, 1, 2]);
}

#[test]
fn tokens_are_renewed_and_secrets_are_not_shown() {
    let (lake, mock) = connect();
    mock.state().token = "second-token".into();
    lake.run("create table lake.db.t (id int)");
    for settings in [
        "set spark.sql.catalog.lake.credential = id:hunter2",
        "reset spark.sql.catalog.lake.credential; set spark.sql.catalog.lake.token = hunter2",
        "set spark.sql.catalog.lake.tokken = hunter2",
        "reset spark.sql.catalog.lake.tokken; set spark.sql.catalog.lake.uri = http://a:hunter2@127.0.0.1",
    ] {
        lake.run(settings);
        let error = lake.session.execute("select * from lake.db.t").unwrap_err();
        let shown = format!("{error} {error:?} {:?}", lake.rows("set"));
        assert!(!shown.contains("hunter2") && error.message().contains("`lake`"), "{shown}");
    }
    assert!(!format!("{:?}", RestCatalog::new(&mock.uri).token("hunter2")).contains("hunter2"));

    lake.run("set spark.sql.catalog.lake.type = hive");
    lake.assert_fails("select * from lake.db.t", "the catalog type hive");
    lake.run("reset");
    assert_eq!(lake.rows("show catalogs").len(), 1);
}

#[test]
fn a_server_cannot_send_credentials_elsewhere() {
    let ((lake, mock), other) = (connect(), Mock::start("unused".into()));
    let reconnect = |key: &str, value: &str| {
        mock.state().overrides = [(key.to_owned(), value.to_owned())].into();
        let tokens = format!("{}/v1/oauth/tokens", mock.uri);
        lake.run(&format!("set spark.sql.catalog.lake.oauth2-server-uri = {tokens}"));
    };
    reconnect("oauth2-server-uri", &format!("{}/v1/oauth/tokens", other.uri));
    lake.run("create table lake.db.t as select 1 id");
    mock.state().token = "second-token".into();
    assert_eq!(lake.ids("select id from lake.db.t"), [1]);

    reconnect("uri", &format!("{}/", mock.uri));
    assert_eq!(lake.ids("select id from lake.db.t"), [1]);
    for uri in [other.uri.clone(), mock.uri.replace("http:", "https:")] {
        reconnect("uri", &uri);
        lake.assert_fails("select id from lake.db.t", &format!("another origin, {uri};"));
    }
    assert_eq!(other.state().received, "");
}

#[test]
fn errors_and_settings_quote_no_secret() {
    let lake = Fixture::new();
    let error = |script| lake.session.execute(script).unwrap_err().to_string();
    for script in [
        "set spark.sql.catalog.lake.credential = 'id:hunter2'; selec 1",
        "set spark.sql.catalog.lake.credential =\n'id:hunter2'; selec 1",
        "set spark.sql.catalog.spark_catalog.token = hunter2",
        "select nothing, 'fs.s3a.secret.key', 'hunter2'",
    ] {
        assert!(!error(script).contains("hunter2"), "{}", error(script));
    }
    assert!(error("set spark.sql.catalog.lake.token = a;\nselec 1").contains("\n  selec 1\n"));
    lake.run("set spark.sql.catalog.lake.uri = http://127.0.0.1?token=hunter2");
    assert!(!format!("{:?}", lake.rows("set")).contains("hunter2"));
}
