//! Save modes and upserts, each of which is one transaction.

use firesteel::prelude::SaveMode::{Append, ErrorIfExists, Ignore, Overwrite};

use crate::{Database, assert_fails};

const SUMS: &str = "select count(*), sum(id) from t";
const INDEXES: &str = "select count(*) from pg_indexes where tablename = 't'";

#[test]
#[ignore = "needs a server"]
fn each_mode_is_one_transaction() {
    let db = Database::with("");
    db.write("from range(200000)", ErrorIfExists, "t").unwrap();
    assert_eq!(db.psql("select count(*), count(distinct xmin::text) from t"), "200000|1");
    assert_fails(db.write("from range(1)", ErrorIfExists, "t"), "exists already");
    db.write("from range(1)", Ignore, "t").unwrap();
    db.write("select 5 as ID", Append, "t").unwrap();
    assert_eq!(db.psql(SUMS), "200001|19999900005");

    let failing = "select if(id = 99999, raise_error('late'), id) as id from range(100000)";
    for (mode, truncate) in [(Append, true), (Overwrite, true), (Overwrite, false)] {
        let writer = db.writer(failing, mode).option("truncate", truncate);
        assert_fails(writer.jdbc(&db.url(), "t"), "late");
        assert_eq!(db.psql(SUMS), "200001|19999900005");
    }
    assert_fails(db.write(failing, Append, "new"), "late");
    assert_eq!(db.psql("select to_regclass('new') is null"), "t");
    db.write("from range(0)", Overwrite, "t").unwrap();
    assert_eq!(db.psql(SUMS), "0|");
    db.await_no_connections();
}

#[test]
#[ignore = "needs a server"]
fn an_overwrite_keeps_a_table_that_the_rows_fit() {
    let db = Database::with("create table t (id bigint primary key, note text default 'none')");
    let overwrite = |query, options: &[(&str, &str)]| {
        db.writer(query, Overwrite).options_from(options.iter().copied()).jdbc(&db.url(), "t")
    };
    let state = || [db.psql("table t"), db.psql(INDEXES)];
    overwrite("select 'a' as note, 1 as id", &[]).unwrap();
    assert_eq!(state(), ["1|a", "1"]);
    overwrite("select 2 as id", &[("truncate", "true")]).unwrap();
    assert_eq!(state(), ["2|none", "1"]);
    assert_fails(overwrite("select 2 as idd", &[("truncate", "true")]), "`id`");
    assert_fails(overwrite("select 1 as id, 'a' as note from range(2)", &[]), "duplicate key");
    db.psql("create view v as table t");
    assert_fails(overwrite("select 2.5 as id", &[]), "depends on");
    assert_eq!(state(), ["2|none", "1"]);
    db.psql("drop view v");
    overwrite("select 2.5 as id, 'a' as note", &[]).unwrap();
    assert_eq!(state(), ["2.5|a", "0"]);

    let types = ("createTableColumnTypes", "NOTE varchar(5) not null, id smallint");
    overwrite(
        "select 3 as id, 'b' as note",
        &[types, ("createTableOptions", "with (fillfactor = 50)")],
    )
    .unwrap();
    let columns = "select attname, format_type(atttypid, atttypmod), attnotnull, reloptions
        from pg_attribute join pg_class c on c.oid = attrelid where relname = 't' and attnum > 0 order by 1";
    assert_eq!(
        db.psql(columns),
        "id|smallint|f|{fillfactor=50}\nnote|character varying(5)|t|{fillfactor=50}"
    );
}

#[test]
#[ignore = "needs a server"]
fn a_table_is_overwritten_with_a_query_of_itself() {
    let db = Database::with(
        "create table t as select generate_series(1, 50000) id; create view v as table t",
    );
    db.view("t");
    db.view("v");
    db.write("select * from t where id % 2 = 0", Overwrite, "t").unwrap();
    assert_eq!(db.psql(SUMS), "25000|625025000");
    let profiled = db.session.profiled_by(&firesteel::Profile::new());
    let rows =
        profiled.sql("select id, 'new' as note from v where id > (select max(id) - 3 from t)");
    rows.write().mode(Append).jdbc(&db.url(), "copy").unwrap();
    db.view("copy");
    let rows =
        profiled.sql("select note, id + (select count(*) from copy) as id, 1 as n from copy");
    rows.write().mode(Overwrite).jdbc(&db.url(), "copy").unwrap();
    assert_eq!(db.psql("table copy order by id"), "new|50000|1\nnew|50002|1");
    db.execute("insert into t from t; insert overwrite t select * from v where id < 3").unwrap();
    assert_eq!(db.psql("table t"), "2\n2");
}

#[test]
#[ignore = "needs a server"]
fn an_upsert_updates_by_key() {
    let db = Database::with("create table keyless (a int, b int)");
    let upsert =
        |query, table| db.writer(query, Append).option("upsertKeys", "A, b").jdbc(&db.url(), table);
    upsert("select id as a, 0 as b, 'old' as note, id as kept from range(50000)", "t").unwrap();
    upsert("select 'new' as note, 0 as b, id as a from range(40000, 70000)", "t").unwrap();
    let counts = "select note, count(*), count(kept) from t group by 1 order by 1";
    assert_eq!(db.psql(counts), "new|30000|10000\nold|40000|40000");
    upsert("select 1 as a, 0 as b", "t").unwrap();
    assert_fails(upsert("select 1 a, 0 b, 'x' note from range(2)", "t"), "two rows have the same");
    assert_fails(upsert("select 1 a, 'x' note", "t"), "`upsertKeys`");
    assert_fails(upsert("select 1 a, 2 b", "keyless"), "primary key or of a unique index");
    assert_eq!(db.psql(counts), "new|30000|10000\nold|40000|40000");
}

#[test]
#[ignore = "needs a server"]
fn the_server_fills_and_guards_its_columns() {
    let db = Database::with(
        "create table t (key int generated always as identity, id int check (id < 9),
             twice int generated always as (id * 2) stored);
         create view v as select key, id from t",
    );
    db.write("select 3 as id", Append, "t").unwrap();
    db.write("select 4 as id, 7 as key", Append, "v").unwrap();
    assert_eq!(db.psql("table t"), "1|3|6\n7|4|8");
    let error = assert_fails(db.write("from range(100000)", Append, "t"), "check constraint");
    assert_eq!(error.kind(), firesteel::ErrorKind::Data);
    assert_fails(
        db.writer("from range(1)", Append).partition_by("id").jdbc(&db.url(), "t"),
        "partitions",
    );
    assert_fails(db.write("from range(1)", Append, "(table t) q"), "name a table");
    assert_eq!(db.psql(SUMS), "2|7");
}

#[test]
#[ignore = "needs a server"]
fn a_write_drops_what_was_cached_of_its_table() {
    let db = Database::with("create table t as select 1 as id");
    let cached = ["public.t", "(table t) q"].map(|name| db.read(name).cache().unwrap());
    db.write("select 2 as id", Append, "t").unwrap();
    assert_eq!(cached.map(|rows| rows.count().unwrap()), [2, 2]);
}

#[test]
#[ignore = "needs a server"]
fn an_upsert_refuses_a_null_key() {
    let db = Database::with("create table t (id int, part int, note text, unique (id, part))");
    let writer = db.writer("select 1 id, nullif(id, 1) part, 'a' note from range(3)", Append);
    assert_fails(writer.option("upsertKeys", "id, part").jdbc(&db.url(), "t"), "a null among");
    assert_eq!(db.psql(SUMS), "0|");
}

#[test]
#[ignore = "needs a server"]
fn an_overwrite_empties_partitions_but_not_tables_that_inherit() {
    let db = Database::with(
        "create table t (id int); create table child () inherits (t); insert into child values (7);
         create table parts (id int) partition by range (id);
         create table rest partition of parts default; insert into parts values (7)",
    );
    assert_fails(db.write("select 1 as id", Overwrite, "t"), "`cascadeTruncate`");
    assert_eq!(db.psql("table child"), "7");
    let writer = db.writer("select 1 as id", Overwrite).option("cascadeTruncate", true);
    writer.jdbc(&db.url(), "t").unwrap();
    db.write("select 1 as id", Overwrite, "parts").unwrap();
    assert_eq!([db.psql("table t"), db.psql("table rest")], ["1", "1"]);
}

#[test]
#[ignore = "needs a server"]
fn the_rules_of_a_table_apply() {
    let db = Database::with(
        "create table t (id int); create table other (id int);
         create rule route as on insert to t do instead insert into other values (new.id)",
    );
    db.write("select 1 as id", Append, "t").unwrap();
    assert_eq!([db.psql("table t"), db.psql("table other")], ["", "1"]);
}

#[test]
#[ignore = "needs a server"]
fn a_table_is_overwritten_with_an_rdd_of_itself() {
    let db = Database::with("create table t as select 1 as value");
    let rows = db.read("t").typed::<i32>().rdd().map(|value| value + 1).to_df();
    rows.write().mode(Overwrite).jdbc(&db.url(), "t").unwrap();
    assert_eq!(db.psql("table t"), "2");
}

#[test]
#[ignore = "needs a server"]
fn an_overwrite_asks_before_it_rounds() {
    for (column, value, stored) in [
        ("timestamp(0)", "timestamp_ntz '2026-01-01 00:00:00.6'", "2026-01-01 00:00:00.6"),
        ("numeric(3, -2)", "149bd", "149"),
        ("interval(0)", "'00:00:00.6'", "00:00:00.6"),
        ("money", "'1.005'", "1.005"),
    ] {
        let db = Database::with(&format!("create table t (x {column})"));
        let query = format!("select {value} as x");
        assert_fails(db.write(&query, Overwrite, "t"), "`x` may round");
        db.writer(&query, Overwrite).option("truncate", false).jdbc(&db.url(), "t").unwrap();
        assert_eq!(db.psql("table t"), stored);
    }
}
