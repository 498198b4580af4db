//! Each type, in both directions.

use firesteel::prelude::*;

use crate::{Database, assert_fails};

const TYPES: &str = "create type mood as enum ('sad', 'glad'); create type pair as (a int, b text);
    create domain price as numeric(6, 2) check (value > 0); create domain tags as text[];";

/// A type of the server, a value, and the type and the text that it has here.
const CASES: [(&str, &str, &str, &str); 38] = [
    ("boolean", "true", "boolean", "true"),
    ("smallint", "-32768", "smallint", "-32768"),
    ("integer", "2147483647", "int", "2147483647"),
    ("bigint", "-9223372036854775808", "bigint", "-9223372036854775808"),
    ("real", "NaN", "float", "NaN"),
    ("float8", "-Infinity", "double", "-Infinity"),
    ("numeric(9,3)", "-0.007", "decimal(9,3)", "-0.007"),
    ("numeric", "10000.5", "decimal(38,18)", "10000.500000000000000000"),
    ("numeric(50,2)", "1.25", "decimal(38,2)", "1.25"),
    ("numeric(2,-3)", "12000", "decimal(5,0)", "12000"),
    ("numeric(2,4)", "0.0012", "decimal(4,4)", "0.0012"),
    ("text", "a \"long\" text, with ünïcode", "string", "a \"long\" text, with ünïcode"),
    ("varchar(3)", "", "string", ""),
    ("char(4)", "ab", "string", "ab  "),
    ("bytea", "\\x6869", "binary", "hi"),
    ("date", "1582-10-10", "date", "1582-10-10"),
    ("time", "23:59:59.999999", "time", "23:59:59.999999"),
    ("timestamp", "2024-03-10 02:30:00.5", "timestamp_ntz", "2024-03-10 02:30:00.5"),
    ("timestamptz", "1969-07-20 20:17:40+00", "timestamp", "1969-07-20 16:17:40"),
    ("uuid", "A0EEBC999C0B4EF8BB6D6BB9BD380A11", "string", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"),
    ("json", "{\"b\":1,  \"a\":2}", "string", "{\"b\":1,  \"a\":2}"),
    ("jsonb", "{\"b\":1,\"a\":2}", "string", "{\"a\": 2, \"b\": 1}"),
    ("mood", "glad", "string", "glad"),
    ("price", "9.5", "decimal(6,2)", "9.50"),
    ("interval", "1 month 2 days 3 hours", "string", "1 mon 2 days 03:00:00"),
    ("inet", "10.0.0.1", "string", "10.0.0.1"),
    ("bit(3)", "101", "string", "101"),
    ("int4range", "[1,3]", "string", "[1,4)"),
    ("pair", "(,)", "string", "(,)"),
    ("int2vector", "1 2", "string", "1 2"),
    ("int[]", "{1,NULL,3}", "array<int>", "[1, null, 3]"),
    ("text[]", "{}", "array<string>", "[]"),
    ("numeric(4,1)[]", "{1.5}", "array<decimal(4,1)>", "[1.5]"),
    ("mood[]", "{sad,glad}", "array<string>", "[sad, glad]"),
    ("price[]", "{2}", "array<decimal(38,18)>", "[2.000000000000000000]"),
    ("tags", "{a,b}", "array<string>", "[a, b]"),
    ("inet[]", "{10.0.0.1,NULL}", "array<string>", "[10.0.0.1, null]"),
    ("timestamptz[]", "{2000-01-01 05:00+00}", "array<timestamp>", "[2000-01-01 00:00:00]"),
];

fn list(item: impl Fn(usize, (&str, &str, &str, &str)) -> String) -> String {
    Vec::from_iter(CASES.iter().enumerate().map(|(at, case)| item(at, *case))).join(", ")
}

#[test]
#[ignore = "needs a server"]
fn every_type_is_read_and_written_back() {
    let (columns, values) =
        (list(|at, it| format!("c{at} {}", it.0)), list(|_, it| format!("'{}'", it.1)));
    let db = Database::with(&format!(
        "{TYPES} create table t ({columns}); create table copy (like t); create table direct (like t);
         insert into t values ({values}); insert into t default values"
    ));
    db.view("t");
    let schema = db.read("t").schema().unwrap();
    let rows =
        db.rows(&format!("select {} from t", list(|at, _| format!("cast(c{at} as string)"))));
    for (at, (own, _, data_type, text)) in CASES.into_iter().enumerate() {
        assert_eq!(schema[at].data_type.to_string(), data_type, "{own}");
        assert_eq!(
            [&rows[0].values()[at], &rows[1].values()[at]],
            [&text.into(), &Value::Null],
            "{own}"
        );
    }
    db.write("from t", SaveMode::Append, "copy").unwrap();
    let (old, new) = (db.read("t").collect().unwrap(), db.read("copy").collect().unwrap());
    assert_eq!(old, new);

    // Without the types that travel as text, nothing is staged.
    let native = "from t select * except (c24, c25, c26, c27, c28, c29, c36)";
    db.write(native, SaveMode::Append, "direct").unwrap();
    db.view("direct");
    assert_eq!(db.rows(native), db.rows(&native.replace("from t", "from direct")));
    db.write("from t", SaveMode::ErrorIfExists, "created").unwrap();
    assert_eq!(db.read("created").collect().unwrap(), old);
}

#[test]
#[ignore = "needs a server"]
fn decimals_of_every_length_and_scale_are_exact() {
    let db = Database::with("");
    for scale in [0, 1, 2, 3, 4, 7, 18, 37, 38] {
        let texts = (0..=38).flat_map(|length| ["9", "10", "-123456789"].map(|it| (length, it)));
        let texts = Vec::from_iter(texts.map(|(length, pattern)| {
            let digits = pattern.trim_start_matches('-').repeat(38);
            let sign = if pattern.starts_with('-') { "-" } else { "" };
            format!("{sign}0{}e-{scale}", &digits[..length])
        }));
        db.session.dataset(texts).create_or_replace_temp_view("texts").unwrap();
        let query = format!("select value, cast(value as decimal(38, {scale})) as n from texts");
        db.write(&query, SaveMode::ErrorIfExists, &format!("t{scale}")).unwrap();
        assert_eq!(
            db.psql(&format!("select count(*) from t{scale} where n = value::numeric")),
            "117"
        );
        assert_eq!(db.read(&format!("t{scale}")).collect().unwrap(), db.rows(&query));
    }
    db.psql("create table free (n numeric)");
    db.write("select 0.1234567890123456789012345 as n", SaveMode::Append, "free").unwrap();
    assert_eq!(db.psql("table free"), "0.1234567890123456789012345");
}

#[test]
#[ignore = "needs a server"]
fn a_value_with_no_counterpart_fails_only_the_queries_that_use_it() {
    let db = Database::with(
        "create table t as select 1 as id, 'NaN'::numeric(5, 2) as nan, 1e-19 as fine, 1e20 as large,
         '-infinity'::date as day, 'infinity'::timestamptz as until, '24:00'::time as midnight,
         '{{1},{2}}'::int[] as grid",
    );
    for (column, words, text) in [
        ("nan", "cannot hold NaN", "NaN"),
        ("fine", "more digits than decimal(38,18)", "0.0000000000000000001"),
        ("large", "more digits than decimal(38,18)", "100000000000000000000"),
        ("day", "`clamp`", "-infinity"),
        ("until", "`clamp`", "infinity"),
        ("midnight", "24:00:00", "24:00:00"),
        ("grid", "several dimensions", "{{1},{2}}"),
    ] {
        let error = assert_fails(db.read("t").select(column).collect(), words);
        assert!(error.message().contains(&format!("\"t\": column `{column}`")), "{error}");
        let custom = db.reader().option("customSchema", format!("{column} string"));
        assert_eq!(custom.jdbc(&db.url(), "t").select(column).collect().unwrap(), [row![text]]);
    }
    assert_eq!(db.read("t").select("id").collect().unwrap(), [row![1]]);

    let reader = db.reader().option("infinity", "clamp").option("customSchema", "NAN double");
    let rows = reader.jdbc(&db.url(), "t").filter_sql("day < date '1000-01-01'");
    let rows = rows.select(("nan", expr("string(day)"), expr("string(until)")));
    assert_eq!(rows.collect().unwrap(), [row![f64::NAN, "0001-01-01", "9999-12-31 18:59:59.999"]]);
    let tiny = db.reader().option("customSchema", "id tinyint").jdbc(&db.url(), "t");
    assert_fails(tiny.count(), "cannot give tinyint");
}

#[test]
#[ignore = "needs a server"]
fn a_write_changes_no_value() {
    let db = Database::with(
        "create table t (n int, d numeric(4, 1), s varchar(2), u uuid, day date, at timestamptz,
         clock time, bits bit(2))",
    );
    for (value, words) in [
        ("5000000000 as n", "cannot cast"),
        ("1.25 as d", "add a cast"),
        ("'abc' as s", "too long"),
        ("'a' || char(0) as s", "U+0000"),
        ("'nope' as u", "column `u`: 'nope' is not a UUID"),
        ("date '-5000-01-01' as day", "outside the range"),
        ("cast('2020-01-01 00:00:00.0000001' as timestamp(9)) as at", "`nanoseconds`"),
        ("cast('01:00:00.0000001' as time) as clock", "`nanoseconds`"),
        ("'101' as bits", "does not match"),
    ] {
        assert_fails(db.write(&format!("select {value}"), SaveMode::Append, "t"), words);
    }
    assert_eq!(db.psql("select count(*) from t"), "0");
    let fine = "select cast('2020-01-01 00:00:00.0000019Z' as timestamp(9)) as at";
    db.writer(fine, SaveMode::Append)
        .option("nanoseconds", "truncate")
        .jdbc(&db.url(), "t")
        .unwrap();
    assert_eq!(db.psql("select at from t"), "2020-01-01 00:00:00.000001+00");
    assert_fails(db.write("select map(1, 2) as m", SaveMode::Append, "new"), "use `to_json`");
}

#[derive(Clone, Debug, PartialEq, Encoder)]
struct Order {
    id: i64,
    note: Option<String>,
    sizes: Vec<Option<i32>>,
    photo: Vec<u8>,
    placed: std::time::SystemTime,
}

#[test]
#[ignore = "needs a server"]
fn typed_rows_come_back() {
    let db = Database::with("");
    let order = |id: i64| Order {
        id,
        note: (id % 3 > 0).then(|| "é".repeat(id as usize % 20)),
        sizes: (0..id as i32 % 4).map(|n| (n != 1).then_some(n)).collect(),
        photo: vec![id as u8; if id == 7 { 5 << 20 } else { 2 }],
        placed: std::time::UNIX_EPOCH + std::time::Duration::from_micros(id as u64 * 999_983),
    };
    let orders = Vec::from_iter((0..20_000).map(order));
    db.session.dataset(orders.clone()).write().jdbc(&db.url(), "orders").unwrap();
    let mut read = db.read("orders").typed::<Order>().collect().unwrap();
    read.sort_by_key(|order| order.id);
    assert!(read == orders);
}
