use super::*;

#[test]
fn mapped_columns_are_renamed_and_dropped_without_mixing_values() {
    let lake = Lake::new(
        "create table t using delta partitioned by (p) as select 1 a, 2 b, named_struct('x', 3, 'y', 4) s, 5 p",
    );
    lake.refuses("alter table t drop column a", "delta.columnMapping.mode");
    lake.run(
        "alter table t set tblproperties (delta.columnMapping.mode = 'name');
         alter table t drop column a; alter table t add columns (a int first, s.z int after x);
         alter table t rename column s.x to w; alter table t rename column s.y to x; alter table t rename column s.w to y;
         alter table t rename column p to q; insert into t values (6, 7, named_struct('y', 8, 'z', 9, 'x', 10), 11)",
    );
    assert_eq!(
        lake.rows("select a, b, s.x, s.y, s.z, q from t"),
        ["6 7 10 8 9 11", "NULL 2 4 3 NULL 5"]
    );
    assert_eq!(lake.rows("select b from t where a is null"), ["2"]);
    lake.refuses("alter table t drop column q", "partitioned by `q`");
    lake.refuses("alter table t rename column a to B", "two columns");
    lake.refuses("alter table t unset tblproperties (delta.columnMapping.mode)", "column mapping");
}

#[test]
fn a_new_rule_must_hold_for_the_rows_that_are_there() {
    let lake = Lake::new(
        "create table t using delta tblproperties (delta.columnMapping.mode = 'id') as from values (1, null), (5, 2) v(a, b)",
    );
    lake.refuses("alter table t add constraint small check (a < 5)", "breaks CONSTRAINT small");
    lake.refuses("alter table t alter column b set not null", "`b` NOT NULL");
    lake.run("alter table t add constraint small check (a < 9); alter table t alter column a set not null");
    lake.refuses("alter table t rename column a to c", "no column `a`");
    lake.refuses("insert into t values (9, 0)", "small");
    lake.run("alter table t drop constraint small; insert into t values (9, 0)");
    assert_eq!(lake.rows("select a from t"), ["1", "5", "9"]);
}

#[test]
fn a_type_can_only_widen() {
    let lake = Lake::new("create table t using delta as select 1 i, 1.1f f, date'2024-01-01' d");
    lake.refuses("alter table t alter column i type bigint", "delta.enableTypeWidening");
    lake.run(
        "alter table t set tblproperties (delta.enableTypeWidening = true); alter table t alter column i type bigint;
         alter table t alter column f type double; alter table t alter column d type timestamp_ntz",
    );
    lake.refuses("alter table t alter column i type int", "cannot change");
    assert_eq!(lake.rows("select i, d from t where f > 1.1d"), ["1 2024-01-01 00:00:00"]);
}

#[test]
fn a_definition_is_shown_as_sql_that_makes_it_again() {
    let lake = Lake::new(
        "create table t (a varchar(3) not null comment 'A', k int, constraint c check (k > 0)) using delta
         partitioned by (k) comment 'T' tblproperties (DELTA.appendOnly = true, own = 'x')",
    );
    let statement = lake.rows("show create table t").concat();
    lake.run(&statement.replace("default.t", "u"));
    assert_eq!(
        lake.rows("show create table u").concat(),
        statement.replace("default.t", "default.u")
    );
    assert_eq!(lake.rows("show tblproperties u"), ["delta.appendOnly true", "own x"]);
    lake.refuses("alter table t set tblproperties (delta.apendOnly = true)", "did you mean");
}

#[test]
fn a_rule_depends_on_its_row_alone() {
    let lake = Lake::new(
        "create table t (a int, b double generated always as (a / 2), c int) using delta
         tblproperties (delta.enableTypeWidening = true); alter table t alter column a type int",
    );
    for condition in ["rand() < 2", "a in (from range(5))"] {
        lake.refuses(
            &format!("alter table t add constraint c check ({condition})"),
            "its row alone",
        );
    }
    lake.refuses("alter table t alter column a type bigint", "a generated column reads it");
    lake.run("alter table t alter column c type bigint");
    lake.refuses(
        "create table u (a int, b int generated always as (a), c int generated always as (b)) using delta",
        "generated too",
    );
}

#[test]
fn replacing_a_table_does_not_get_around_append_only() {
    let lake = Lake::new(
        "create table t using delta tblproperties (delta.appendOnly = true) as select 1 a",
    );
    lake.refuses("replace table t using delta as select 2 a", "delta.appendOnly");
    assert_eq!(lake.rows("from t"), ["1"]);
}

#[test]
fn column_mapping_needs_its_protocol() {
    let lake = Lake::new("create table $t tblproperties (own = 'id') as select 1 a");
    lake.edit_commit(0, "\"own\"", "\"delta.columnMapping.mode\"");
    lake.run("insert into $t values (2)");
    assert_eq!(lake.rows("from $t"), ["1", "2"]);
    lake.refuses("alter table $t rename column a to b", "first set");
}
