use super::*;

#[test]
fn a_view_keeps_its_database_and_its_columns() {
    let home = Home::new();
    home.run(
        "create database d; use d; create table t as select 1 a; create view default.v comment 'One' as select * from t;
         create view default.w (b) as select * from t; alter table t add column c int",
    );
    let later = home.run("create table t as select 2 a; create temp view t as select 3 a");
    assert_eq!(answer(&later, "select v.*, w.b from v, w"), ["1 | 1"]);
    later.execute("alter view v as select 5 a; alter view v rename to x").unwrap();
    assert_eq!(
        answer(&home.session(), "show views"),
        ["default | w | false", "default | x | false"]
    );
    assert_eq!(answer(&home.session(), "from x"), ["5"]);
}

#[test]
fn a_view_that_a_later_session_could_not_read_is_refused() {
    let session = &Home::new().run("create temp view t as select 1 a");
    refused(session, "create view v as from t", "temporary");
    let error = session.sql_with("create view v as select :n a", [("n", 1)]).count().unwrap_err();
    assert!(error.message().contains("cannot be stored"), "{error}");
}

#[test]
fn a_view_cannot_come_to_read_itself() {
    let home = Home::new();
    home.run("create view a as select 1 n; create view b as from a");
    refused(&home.session(), "create or replace view a as from b", "would read itself");
}

#[test]
fn cached_rows_go_when_a_table_below_is_replaced() {
    let home = Home::new();
    let session = home.run("create table t as select 1 a; create view v as from t; cache table v");
    session.execute("insert into t values (2)").unwrap();
    assert_eq!(answer(&session, "select sum(a) from v"), ["3"]);
    session.execute("cache table v; create or replace table t as select 7 a").unwrap();
    assert_eq!(answer(&session, "from v"), ["7"]);
}

#[test]
fn in_memory_a_temporary_view_replaces_any_other() {
    let session = crate::session();
    let script = "create view v as select 1 a; create table t as select 1 b; create temp view w as from v, t;
                  create or replace temp view v as select 2 a";
    session.execute(script).unwrap();
    session.sql("select 3 b").create_or_replace_temp_view("t").unwrap();
    assert_eq!(answer(&session, "from w"), ["2 | 3"]);
}

#[test]
fn columns_of_one_name_keep_their_places() {
    let home = Home::new();
    let session = home.run(
        "create table t as select 1 a; create view w as from t, (select 2 b); create view v (x, y) comment 'Pair' as select 0, 0;
         alter view v as select 1 x; create view j (x, y) as from t l, (select a + 1 a from t) r;
         alter table t add column b int",
    );
    assert_eq!(answer(&session, "from j"), ["1 | 2"]);
    refused(&session, "create table copy as from w", "another column `b`");
    assert!(answer(&session, "show create table v").concat().contains("Pair"));
}
