//! `USING jdbc`.

use std::fs;
use std::path::Path;

use firesteel::prelude::*;

use crate::{Database, assert_fails, variable};

#[test]
#[ignore = "needs a server"]
fn a_view_takes_inserts() {
    let db = Database::with("create table t (id serial, name char(3), price numeric(4, 1))");
    db.view("t");
    db.view("t");
    db.execute("insert into t (name) values ('a'), ('b'); insert into t values (9, 'c', 1.26)")
        .unwrap();
    assert_eq!(db.psql("table t"), "1|a  |\n2|b  |\n9|c  |1.3");
    assert_fails(db.execute("insert into t values (default, 'd', 1)"), "only the database knows");
    assert_fails(db.execute("delete from t"), "DELETE on postgres");
    db.execute("insert overwrite t (name) select 'z'").unwrap();
    assert_eq!(db.rows("select id from t where name = 'z'"), [row![3]]);
    db.execute("truncate table t; drop view t").unwrap();
    assert_eq!(db.psql("select count(*) from t"), "0");
}

#[test]
#[ignore = "needs a server"]
fn tables_are_created_named_and_forgotten() {
    let db = Database::with("");
    db.execute(
        "create table a using jdbc options ($url, dbtable 'a') as from range(3);
         create table b (id int not null, name varchar(4)) using jdbc
             options ($url, dbtable 'b', upsertKeys 'id');
         insert into b select id, 'old' from a; insert into b values (2, 'new');
         create or replace table b (id int, name string) using jdbc options ($url, dbtable 'b');
         alter table b rename to c; insert into c values (3, 'more');
         create table q using jdbc options ($url, query 'select count(*) from b');
         create table like_a like a; insert overwrite like_a values (7)",
    )
    .unwrap();
    assert_eq!(db.psql("table b order by id"), "0|old\n1|old\n2|new\n3|more");
    assert_eq!(db.rows("from q"), [row![4i64]]);
    assert_eq!(db.rows("describe c")[1], row!["name", "varchar(4)", Value::Null]);

    let writer =
        || db.writer("select 3L as id", SaveMode::Append).format("jdbc").option("url", db.url());
    writer().option("dbtable", "a").save_as_table("a").unwrap();
    writer().option("dbtable", "d").save_as_table("d").unwrap();
    db.writer("select 4", SaveMode::Append).insert_into("d").unwrap();
    assert_fails(writer().option("dbtable", "d").save_as_table("a"), "leave out");
    for (statement, words) in [
        ("using jdbc options ($url, dbtable 'a') as select 1 id", "exists already"),
        ("using jdbc options ($url, dbtable 'absent')", "does not exist"),
        ("(other int) using jdbc options ($url, dbtable 'a')", "other columns"),
        ("using jdbc options ($url, dbtable 'a') location 'x'", "no path"),
    ] {
        assert_fails(db.execute(&format!("create table x {statement}")), words);
    }
    db.execute("drop table a").unwrap();
    assert_eq!(db.psql("select (select sum(id) from a), sum(id) from d"), "6|7");
}

fn text_below(path: &Path) -> String {
    match fs::read_dir(path) {
        Ok(entries) => entries.map(|entry| text_below(&entry.unwrap().path())).collect(),
        Err(_) => String::from_utf8_lossy(&fs::read(path).unwrap()).into_owned(),
    }
}

#[test]
#[ignore = "needs a server"]
fn a_password_is_never_shown_or_stored() {
    let (db, folder) =
        (Database::with("create table t as select 1 as id"), tempfile::tempdir().unwrap());
    let (url, password, profile) = (db.url(), variable("PGPASSWORD"), firesteel::Profile::new());
    let open =
        || Session::builder().warehouse(folder.path()).build().unwrap().profiled_by(&profile);
    let (session, encoded) = (open(), password.replace('&', "%26").replace(' ', "+"));
    let script = format!(
        "create table a using jdbc options (url '{url}', PASSWORD '{password}', dbtable 't');
         create table b using jdbc options (url '{url}?password={encoded}&ApplicationName=passwords', dbtable 'u') as from a;
         alter table b rename to c"
    );
    session.execute(&script).unwrap();
    let mut shown = vec![format!("{:?}", session.read().option("password", &password))];
    for query in [
        "explain from a, c",
        "explain analyze from a, c",
        "show create table a",
        "describe extended c",
    ] {
        shown.push(format!("{:?}", session.sql(query).collect().unwrap()));
    }
    let wrong =
        format!("create table x using jdbc options (url '{url}', dbtable 't', password 'flint')");
    shown.push(assert_fails(session.execute(&wrong), "authentication failed").to_string());
    // A later session takes the password from its environment.
    assert_eq!(open().sql("from a, c").collect().unwrap(), [row![1, 1]]);
    shown.extend([profile.to_html(), text_below(folder.path())]);
    assert!(shown.last().unwrap().contains("?ApplicationName=passwords"));
    for text in shown {
        assert!(!text.contains("flint"), "{text}");
    }
}
