use firesteel::io::SaveMode;

use super::*;

#[test]
fn nothing_is_made_until_something_lasts() {
    let home = Home::new();
    home.run("create temp view v as select 1 a; create temp table t (a int); show tables; drop table if exists u");
    assert!(!home.path("warehouse").exists());
    home.run("create table t (a int)");
    assert_eq!(answer(&home.session(), "show tables"), ["default | t | false"]);
}

#[test]
fn a_definition_comes_back_whole() {
    let home = Home::new();
    home.run(
        r"create table t (`select` int not null comment 'it\'s \\', k char(2), `a ``b` struct<`x y`:varchar(3)>,
          d date default date'2020-01-02', u ubigint, i interval day) partitioned by (k)
          comment 'Tea' tblproperties ('a.b' = 'c', n 5);
          insert into t (`select`, k) values (1, 'x')",
    );
    let later = home.session();
    assert_eq!(
        answer(&later, "select `select`, d, k || '.' from t where k = 'x'"),
        ["1 | 2020-01-02 | x ."]
    );
    refused(&later, "insert into t (k) values ('x')", "NOT NULL");
    assert_eq!(answer(&later, "show tblproperties t"), ["a.b | c", "n | 5"]);
    assert_eq!(answer(&later, "show partitions t"), ["k=x "]);
    assert_eq!(answer(&later, "describe t `select`")[2], r"comment | it's \");
    assert!(answer(&later, "describe extended t").contains(&"Type | MANAGED | ".to_owned()));

    let statement = answer(&later, "show create table t").concat();
    later.execute(&statement.replace("default.t", "copy")).unwrap();
    later.execute("create table twin like t").unwrap();
    for table in ["copy", "twin"] {
        assert_eq!(answer(&later, &format!("describe {table}")), answer(&later, "describe t"));
    }
}

#[test]
fn drop_deletes_only_what_the_warehouse_owns() {
    let home = Home::new();
    home.run(
        "create table own as select 1 a; create table outer_ location '$/warehouse/mine' as select 2 a;
         create table moved as select 3 a; alter table moved set location '$/warehouse/mine';
         drop table own; drop table outer_; drop table moved",
    );
    assert_eq!(home.folders(), 1);
    let rows = home.session().read().load(home.path("warehouse/mine"));
    assert_eq!(rows.typed::<i32>().collect().unwrap(), [2]);
}

#[test]
fn a_failed_create_leaves_the_old_table_and_no_files() {
    let home = Home::new();
    let session = home
        .run("create table t as select 1L a; create or replace table t as select a + 1 a from t");
    refused(&session, "create or replace table t as select 1 div id a from range(3)", "zero");
    refused(&session, "create table t (b int)", "exists already");
    assert_eq!((answer(&home.session(), "from t"), home.folders()), (vec!["2".to_owned()], 1));
}

#[test]
fn databases_qualify_names() {
    let home = Home::new();
    let session = home.run(
        "create database Shop comment 'Sales' location '$/shop'; create table t as select 1 a;
         use shop; create table t as select 2 a",
    );
    let query = "select current_database(), shop.t.a, d.a from t, spark_catalog.default.t d";
    assert_eq!(answer(&session, query), ["Shop | 2 | 1"]);
    assert_eq!(session.table_names(), ["default.t", "t"]);
    assert_eq!(answer(&home.session(), "show databases"), ["default", "shop"]);
    assert_eq!(answer(&home.session(), "show tables in shop"), ["shop | t | false"]);
    refused(&session, "use shoq", "did you mean `shop`");
    refused(&session, "create table none.t (a int)", "no database");
    refused(&session, "drop database shop", "CASCADE");
    assert_eq!(home.path("shop").read_dir().unwrap().count(), 1);
    session.execute("drop database shop cascade").unwrap();
    assert_eq!(home.path("shop").read_dir().unwrap().count(), 0);
    refused(&session, "from t", "no table");
}

#[test]
fn alter_keeps_the_rows() {
    let home = Home::new();
    let script = "create database d; create table t (a int, k int) partitioned by (k); insert into t values (1, 2);
         alter table t add columns (b string comment 'new'); alter table t alter column b set default 'x';
         alter table t set tblproperties (p = 'q', r = 's'); alter table t unset tblproperties (p);
         alter table t rename to d.u; alter table d.u rename to v; insert into d.v (a, k) values (3, 4)";
    let in_memory = crate::session();
    in_memory.execute(script).unwrap();
    home.run(script);
    for session in [home.session(), in_memory] {
        assert_eq!(answer(&session, "from d.v order by a"), ["1 | NULL | 2", "3 | x | 4"]);
        assert_eq!(answer(&session, "show tblproperties d.v"), ["r | s"]);
        assert_eq!(session.table_names(), ["d.v"]);
        refused(&session, "alter table d.v rename column a to c", "USING delta");
        refused(&session, "alter table d.v add column c int not null", "would be null");
        refused(&session, "delete from d.v", "USING delta");
        session.execute("create table d.w (a int)").unwrap();
        refused(&session, "alter table d.v rename to w", "exists already");
    }
}

#[test]
fn a_temporary_name_hides_a_lasting_one() {
    let home = Home::new();
    let session = home
        .run("create table t as select 1 a; create temp view t as select a + 1 a from default.t");
    assert_eq!(answer(&session, "from t, default.t u"), ["2 | 1"]);
    session.execute("drop view t").unwrap();
    assert_eq!(answer(&session, "from t"), ["1"]);
}

#[test]
fn writers_reach_tables_by_name() {
    let home = Home::new();
    let session = home.session();
    let write = |query: &str, mode| session.sql(query).write().mode(mode);
    write("select 1 k, 2 a", SaveMode::Append).partition_by("k").save_as_table("t").unwrap();
    write("select 3 k, 4 a", SaveMode::Append).save_as_table("t").unwrap();
    write("select 5 k, 6 a", SaveMode::Append).insert_into("t").unwrap();
    write("select 8, 7", SaveMode::Append).insert_into("default.t").unwrap();
    write("select 0 k, 0 a", SaveMode::Ignore).save_as_table("t").unwrap();
    assert!(write("select 0 k, 0 a", SaveMode::ErrorIfExists).save_as_table("t").is_err());
    let again =
        write("select 1 k, 9 a", SaveMode::Overwrite).option("partitionOverwriteMode", "dynamic");
    again.save_as_table("t").unwrap();
    assert_eq!(
        answer(&home.session(), "select k, a from t order by k"),
        ["1 | 9", "3 | 4", "5 | 6", "7 | 8"]
    );
    write("select 'new' b", SaveMode::Overwrite).save_as_table("t").unwrap();
    assert_eq!((answer(&home.session(), "from t"), home.folders()), (vec!["new".to_owned()], 1));
}

#[test]
fn a_table_that_is_replaced_in_its_own_folder_keeps_the_files() {
    let home = Home::new();
    let session = home.run("create table t as select 1 a");
    let folder =
        home.path("warehouse/default.db").read_dir().unwrap().next().unwrap().unwrap().path();
    home.run(&format!("create or replace table t using parquet location '{}'", folder.display()));
    assert_eq!(answer(&session, "from t"), ["1"]);
}

#[test]
fn a_query_of_a_replaced_table_fails_and_never_has_some_of_its_rows() {
    let home = Home::new();
    let old = home.run("create table t as select 1 a").table("t");
    let folder =
        home.path("warehouse/default.db").read_dir().unwrap().next().unwrap().unwrap().path();
    home.run("create or replace table t as select 2 a");
    // An object store deletes file by file.
    std::fs::create_dir(folder).unwrap();
    assert!(old.count().unwrap_err().message().contains("dropped or replaced"));
}

#[test]
fn an_overwrite_of_some_rows_never_replaces_the_table() {
    let home = Home::new();
    let session = home.run("create table t using parquet partitioned by (k) location '$/t' as select id a, id k from range(2)");
    let write = || session.sql("select 9L a, 1L k").write().mode(SaveMode::Overwrite);
    assert!(write().option("replaceWhere", "k = 1").save_as_table("t").is_err());
    let dynamic = || write().option("partitionOverwriteMode", "dynamic");
    assert!(dynamic().format("csv").save_as_table("t").is_err());
    dynamic().option("path", home.path("./t/").display()).save_as_table("t").unwrap();
    assert_eq!(answer(&session, "select a from t order by k"), ["0", "9"]);
}

#[test]
fn a_table_can_take_the_name_of_a_temporary_view() {
    let home = Home::new();
    let session =
        home.run("create temp view t as select 1 a; create table if not exists t as from t");
    session.table("t").write().mode(SaveMode::Append).save_as_table("t").unwrap();
    assert_eq!(answer(&home.session(), "from t"), ["1", "1"]);
}

#[test]
fn a_definition_that_cannot_work_or_has_a_secret_is_refused() {
    let home = Home::new();
    let session = home.session();
    for (statement, words) in [
        ("create temp table t (a int, b int) partitioned by (a, A)", "twice"),
        ("create table t (a int default nosuch())", "nosuch"),
        ("create external table t (a int)", "LOCATION"),
        ("create database d location 's3a://key:secret@bucket/d'", "password"),
        ("create database d location 's3a://key:se/cret@bucket/d'", "password"),
        ("create table t (a int) tblproperties (spark.hadoop.fs.s3a.secret.key = 's')", "OPTIONS"),
        ("create table t (a int) tblproperties ('fs.s3a.secret.key' = 'secret')", "OPTIONS"),
    ] {
        refused(&session, statement, words);
    }
}

#[test]
fn an_overwrite_in_another_format_spares_a_table_that_a_temporary_one_hides() {
    let home = Home::new();
    let session = home
        .run("create table t as select 1 a; create temp table t (a int) using csv location '$/c'");
    let write = |session: &Session| {
        let writer = session.sql("select 2 a").write().mode(SaveMode::Overwrite).format("json");
        writer.option("partitionOverwriteMode", "dynamic").save_as_table("t")
    };
    assert!(write(&session).is_err());
    assert_eq!(answer(&home.session(), "from t"), ["1"]);
    write(&home.session()).unwrap();
    assert_eq!(answer(&home.session(), "from t"), ["2"]);
}
