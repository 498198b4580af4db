//! A pushed filter keeps the rows that the engine's own would.

use firesteel::prelude::*;

use crate::Database;

const TABLE: &str = r#"
    create type mood as enum ('sad', 'glad');
    create collation blind (provider = icu, locale = 'und-u-ks-level1', deterministic = false);
    create table t (id int, n bigint, x float8, r real, d numeric(6, 2), s text collate "en-x-icu",
        b varchar(9) collate blind, c char(3), m mood, u uuid, j jsonb, day date, at timestamptz,
        wall timestamp, bytes bytea, flag boolean, list int[], host inet);
    insert into t values
        (1, 1, 'NaN', 0.1, 1.5, 'a', 'a', 'a', 'sad', '00000000-0000-0000-0000-00000000000a', '1',
            '0001-01-01 BC', '2024-11-03 05:30+00', '2024-11-03 01:30', '\x00', true, '{1}', '10.0.0.1'),
        (2, -9223372036854775808, '-0', 'NaN', -1.5, 'B', 'A', 'ab', 'glad', 'f0000000-0000-0000-0000-000000000000',
            '1.0', '2024-02-29', '2024-11-03 06:30+00', '2024-11-03 06:30', '\xff', false, '{}', '9.0.0.1'),
        (3, 7, 0.30000000000000004, '-Infinity', 0, 'é''"\ {,}', 'á', 'abc', 'sad', null, 'null',
            '1970-01-01', '1800-01-01 00:00+00', null, '', null, '{NULL}', null),
        (4, 8, 'Infinity', 1, 9999.99, 'NULL', '', '', null, null, null, null, null, null, null, null, null, null);
    insert into t (id) values (5)"#;

const EXACT: [&str; 40] = [
    "flag",
    "not flag",
    "n between 1 and 7",
    "n = 7",
    "n < -9223372036854775807",
    "n in (1, 8)",
    "n in (0, 1, 2, 3, 4, 5, 6, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19)",
    "x = double('NaN')",
    "x > double('Infinity')",
    "x = 0d",
    "x > 0.3d",
    "x = 0.30000000000000004d",
    "r <= float(0.1)",
    "d >= 1.50",
    "s < 'a'",
    "s >= 'f'",
    "s = 'é\\'\"\\\\ {,}'",
    "s in ('NULL', 'b')",
    "s = '\\'); drop table t; --' or id = 2",
    "b = 'a'",
    "b in ('A', '')",
    "b > 'a'",
    "c = 'ab'",
    "c > 'ab'",
    "m < 'sad'",
    "m in ('sad', 'no such label')",
    "u = '00000000-0000-0000-0000-00000000000a'",
    "u > '80000000-0000-0000-0000-000000000000'",
    "u = '00000000-0000-0000-0000-00000000000A'",
    "u < 'e'",
    "j = '1'",
    "day < date '0001-01-01'",
    "at = timestamp '2024-11-03 01:30:00'",
    "at <= timestamp '1800-01-01 00:00:00Z'",
    "wall > timestamp_ntz '2024-11-03 01:30:00'",
    "bytes > x'7f'",
    "list is null",
    "host < '9'",
    "host = '10.0.0.1'",
    "(n > 1 and s is not null) or x < 0d",
];

const LEFT_TO_THE_ENGINE: [&str; 6] = [
    "c = 'ab   '",
    "upper(s) = 'A'",
    "s < 'a' || char(0)",
    "day > date '-5000-01-01'",
    "list = array(1)",
    "n = 1 or length(s) = 4",
];

#[test]
#[ignore = "needs a server"]
fn the_server_compares_as_spark_does() {
    let db = Database::with(TABLE);
    let (pushed, local) = (db.read("t"), db.read("t").local_checkpoint().unwrap());
    for condition in EXACT.iter().chain(&LEFT_TO_THE_ENGINE) {
        for form in [condition.to_string(), format!("not ({condition})")] {
            let ids = |rows: &DataFrame| {
                rows.filter_sql(&form).select("id").sort("id").collect().unwrap()
            };
            assert_eq!(ids(&pushed), ids(&local), "{form}");
        }
        let plan = pushed.filter_sql(condition).explain().unwrap();
        assert_eq!(plan.contains("exact"), EXACT.contains(condition), "{plan}");
    }
}

#[test]
#[ignore = "needs a server"]
fn only_the_wanted_columns_and_rows_are_computed() {
    let db = Database::with(
        "create view v as select id, 1 / (id - 50000) as trap from generate_series(1, 99999) id",
    );
    let count = |rows: DataFrame| rows.collect().map(|rows| rows.len());
    let unpushed = |option| db.reader().option(option, false).jdbc(&db.url(), "v");
    assert!(count(db.read("v")).is_err());
    assert_eq!(count(db.read("v").select("id")).unwrap(), 99_999);
    assert_eq!(count(db.read("v").filter_sql("id > 99000")).unwrap(), 999);
    assert_eq!(count(db.read("v").filter_sql("id > 49990").limit(9)).unwrap(), 9);
    assert!(count(unpushed("pushDownPredicate").filter_sql("id > 99000")).is_err());
    assert!(count(unpushed("pushDownLimit").filter_sql("id > 49990").limit(9)).is_err());
    // A limit must wait for a filter that the server does not apply.
    assert_eq!(count(db.read("v").select("id").filter_sql("id % 100 = 0").limit(9)).unwrap(), 9);
}

#[test]
#[ignore = "needs a server"]
fn the_keys_of_a_join_reach_the_server() {
    let db = Database::with(
        "create table t as select id from generate_series(1, 99999) id; analyze t;
         create view v as select id, 1 / (id - 50000) as trap from t",
    );
    let session = Session::builder().master("local").build().unwrap();
    session.read().jdbc(&db.url(), "v").create_or_replace_temp_view("v").unwrap();
    let rows =
        session.sql("select trap from v join values (50001), (50002) k (id) using (id) order by 1");
    assert_eq!(rows.collect().unwrap(), [row![0], row![1]]);
}

#[test]
#[ignore = "needs a server"]
fn many_filters_leave_room_for_the_cuts_of_a_partition_column() {
    let db = Database::with("create table t as select generate_series(1, 999) id");
    let options = [("partitionColumn", "id"), ("lowerBound", "0"), ("upperBound", "999")];
    let rows = db.reader().options_from(options).option("numPartitions", 2).jdbc(&db.url(), "t");
    let condition = Vec::from_iter((1..=260).map(|n| format!("(id < {n} or id > {n})")));
    assert_eq!(rows.filter_sql(&condition.join(" and ")).count().unwrap(), 739);
}
