//! Parameters, scripts, and what errors and commands tell the user.

use firesteel::ErrorKind;
use firesteel::prelude::*;

use super::{answer, failure, lines};

#[test]
fn errors_point_at_the_mistake() {
    let session = crate::session();
    let place = |query| failure(&session, query).to_string().split_once('\n').unwrap().1.to_owned();
    assert_eq!(
        place("select id,\n  idd + 1 from range(1)"),
        "  at line 2, column 3\n    idd + 1 from range(1)\n    ^^^"
    );
    assert_eq!(
        place("select 1 + id, count(*) from range(1)"),
        "  at line 1, column 12\n  select 1 + id, count(*) from range(1)\n             ^^"
    );
    assert_eq!(
        place("select 'é', 1 / id from range(1)"),
        "  at line 1, column 13\n  select 'é', 1 / id from range(1)\n              ^^^^^^"
    );
}

#[test]
fn parameters_are_values_and_never_sql() {
    let session = crate::session();
    let hostile = "'; drop table t; --";
    let named = session.sql_with("select :text, length(:text)", [("text", hostile)]);
    assert_eq!(lines(&named).unwrap(), [format!("{hostile} | 19")]);
    // A parameter in ORDER BY is a constant, and not a column's position.
    let query = "select id, '?' from range(?, 9) order by ?, id desc limit ?";
    assert_eq!(lines(&session.sql_with(query, [lit(5), lit(7), lit(1)])).unwrap(), ["8 | ?"]);
    let as_name = session.sql_with("select identifier(:name) from range(1)", [("name", "id, 2")]);
    assert_eq!(
        as_name.run().unwrap_err().message(),
        "'id, 2' is not a name; quote it in backticks"
    );
}

#[test]
fn parameters_must_match_the_markers() {
    let session = crate::session();
    assert_eq!(failure(&session, "select :missing").message(), "this parameter has no value");
    let extra = session.sql_with("select ?", [lit(1), lit(2)]).run().unwrap_err();
    assert_eq!(extra.message(), "there are 2 parameters, but only 1 `?` markers");
}

#[test]
fn a_script_runs_up_to_its_first_failure() {
    let session = crate::session();
    let script = "create table t (n int not null); insert into t values (1);;
                  insert into t values (2), (null); insert into t values (3)";
    assert!(session.execute(script).unwrap_err().message().contains("`n` is NOT NULL"));
    assert_eq!(answer(&session, "table t;"), ["1"]);
    assert_eq!(
        session.take_notices(),
        ["table `t` has no LOCATION, so it is in memory and ends with this session"]
    );

    assert_eq!(session.execute("drop table t; selec 1").unwrap_err().kind(), ErrorKind::Syntax);
    assert_eq!(answer(&session, "table t"), ["1"]);
}

#[test]
fn a_dataframe_keeps_its_views_and_sees_new_rows() {
    let session = crate::session();
    session.execute("create table t (n int); create view v as select n from t").unwrap();
    session.sql("select n + 1 as n from v").create_or_replace_temp_view("v").unwrap();
    session.execute(&"insert into t values (1);".repeat(50)).unwrap();
    assert_eq!(answer(&session, "select sum(n) from v"), ["100"]);
}

#[test]
fn no_clause_is_ignored() {
    let session = crate::session();
    for statement in [
        "from range(3) insert into t select id",
        "select 'a' collate utf8_lcase",
        "select cast(1 as variant)",
        "create table t (n int primary key)",
        "create table t (n int) clustered by (n) into 2 buckets",
        "create function f() returns int return 1",
        "set spark.sql.ansi.enabled = false",
    ] {
        assert_eq!(failure(&session, statement).kind(), ErrorKind::Unsupported, "{statement}");
    }
}

#[test]
fn reset_brings_back_the_time_zone() {
    let session = crate::builder().time_zone("Europe/Oslo").build().unwrap();
    session.execute("set time zone '+05:30'").unwrap();
    assert_eq!(answer(&session, "select timestamp_seconds(0)"), ["1970-01-01 05:30:00"]);
    session.execute("reset").unwrap();
    assert_eq!(answer(&session, "select timestamp_seconds(0)"), ["1970-01-01 01:00:00"]);
}

#[test]
fn explain_shows_the_plans() {
    let session = crate::session();
    let query = "select id from range(5) where id > 1 + 1";
    assert_eq!(
        answer(&session, &format!("explain {query}")),
        [session.sql(query).explain().unwrap()]
    );
}

#[test]
fn a_typed_sort_sees_the_selected_columns() {
    let pairs = crate::session().sql("select -id, id from range(3)").typed::<(i64, i64)>();
    let sorted = pairs.select(|pair| (pair.1, pair.0)).sort_by(|pair| pair.0.desc());
    assert_eq!(sorted.collect().unwrap(), [(2, -2), (1, -1), (0, 0)]);
}

#[test]
fn a_limit_ends_an_endless_recursion() {
    let query = "with recursive r(n) as (select 1 union all select n + 1 from r) table r limit 3";
    assert_eq!(lines(&crate::session().sql(query)).unwrap(), ["1", "2", "3"]);
}

#[test]
fn explain_runs_no_part_of_a_query() {
    let query = "with r as (select assert_true(rand() < 0) from range(3)) select * from r a, r b";
    let session = crate::session();
    assert!(session.sql(query).run().is_err());
    session.execute(&format!("explain {query}")).unwrap();
}

#[test]
fn a_dataframe_filters_and_sorts_by_columns_that_it_dropped() {
    let table = crate::session().sql("values (1, 30), (2, 20), (3, 10) as t(a, b)");
    let narrow = || table.select([col("a")]).select([(col("a") * 2).alias("c")]);
    let kept = narrow().filter_by(col("b").lt(25)).sort([col("b")]);
    assert_eq!(lines(&kept).unwrap(), ["6", "4"]);
    assert!(narrow().select([col("b")]).run().is_err());
    assert!(narrow().distinct().filter_by(col("b").lt(25)).run().is_err());
    // The latest column of a name hides the earlier ones.
    let renamed = table.select([col("b").alias("a")]).select([lit(0)]);
    assert_eq!(renamed.filter_by(col("a").eq(10)).count().unwrap(), 1);
}

#[test]
fn reset_takes_back_the_local_time_zone() {
    let session = crate::builder().time_zone("+05:17").build().unwrap();
    let before = session.time_zone();
    session.execute("set time zone local; reset").unwrap();
    assert_eq!(session.time_zone(), before);
}
