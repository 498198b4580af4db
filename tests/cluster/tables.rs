//! Spark's own tables and queries. Run them with `SPARK_CATALOG=hive` for Hive's tables.

use firesteel::prelude::*;
use firesteel::{ErrorKind, TextStyle};

use crate::errors::assert_mentions;
use crate::processes::{Register, sign};
use crate::{local, spark};

const ROWS: i64 = 100_000;
/// It would end a quoted name or a string if it were spliced into SQL.
const ODD: &str = "it's `a`; \\ \"b\" ${c}";

fn rows<T>(dataset: &Dataset<T>) -> Vec<Vec<String>> {
    let rows = dataset.text_rows(TextStyle::Cast).unwrap();
    let mut rows = rows.collect::<Result<Vec<_>, _>>().unwrap();
    rows.sort();
    rows
}

fn on_spark(statement: &str) {
    spark().spark_sql(statement).run().unwrap();
}

pub fn a_table_of_the_catalog_is_read_by_all_executors() {
    let is_hive = std::env::var("SPARK_CATALOG").is_ok_and(|kind| kind == "hive");
    let format = if is_hive { "stored as sequencefile" } else { "using orc" };
    let sales = format!(
        "select id, nullif(id % 1000, 7) shop, cast(id / 100 as decimal(9, 2)) price,
                concat('2026-0', id % 3 + 1) month from range({ROWS})"
    );
    on_spark("set hive.exec.dynamic.partition.mode = nonstrict");
    on_spark("create database shops");
    on_spark(&format!("create table shops.sales {format} partitioned by (month) as {sales}"));
    let session = spark();
    for query in [
        "select month, count(*), count(shop), sum(price) from SALES group by month",
        "select * from SALES where month >= '2026-02' and price < 1.5 and id % 2 = 0",
        "select id from SALES where (shop is null or shop in (1, 2)) and shop != 2 and id < 5000",
        "select count(*) from SALES",
        "select count(*) from (select id from SALES where id % 1000 = 0 limit 200)",
        "select count(*) from SALES a join SALES b on a.id = b.id + 1 where b.shop = 3",
        "select sum(id) from (select id from range(99999) union all select id from SALES)",
    ] {
        let there = session.sql(&query.replace("SALES", "spark.shops.sales"));
        let here = local().sql(&query.replace("SALES", &format!("({sales})")));
        assert_eq!(rows(&there), rows(&here), "{query}");
    }

    let (table, register) = (session.table("spark.shops.sales"), Register::new());
    let ids = table.select("id").typed::<i64>().with(register.path(), |ids, register| {
        ids.map(move |id| {
            if id % 1000 == 0 {
                sign(&register);
            }
            *id
        })
    });
    assert_eq!(ids.cache().unwrap().reduce(|a, b| a + b).unwrap(), Some(ROWS * (ROWS - 1) / 2));
    assert!(register.workers().len() >= 2, "one task got all rows");

    let plan =
        session.sql("select id from spark.shops.sales where month = '2026-01' and id % 2 = 0");
    assert_mentions(&plan.explain().unwrap(), &["exact", "is [id] of Spark's table shops.sales"]);
    let unknown = session.table("spark.shops.`no; such`").run().unwrap_err();
    assert_eq!(unknown.kind(), ErrorKind::Analysis, "{unknown}");

    // A command runs once, whether its rows are never read or read twice.
    let insert = session.spark_sql("insert into shops.sales values (-1, 1, 1, '2026-04')");
    assert_eq!([insert.count().unwrap(), insert.count().unwrap()], [0, 0]);
    assert_eq!(session.table("spark.shops.sales").count().unwrap(), ROWS as u64 + 1);
    drop(session.spark_sql("drop database shops cascade"));
    let databases = session.spark_sql("show databases").typed::<String>();
    assert_eq!(databases.collect().unwrap(), ["default"]);
}

/// Spark fails on any row or column that is not pruned.
pub fn columns_filters_and_limits_reach_spark() {
    let session = spark();
    let guarded = session.spark_sql(
        "select id, if(id < 10, id, raise_error('not filtered')) small, raise_error('not pruned') no
         from range(0, 1000000, 1, 1)",
    );
    let small = |rows: DataFrame| rows.select("small").typed::<i64>().collect();
    assert_eq!(small(guarded.filter_by(expr("id in (3, 4)"))).unwrap(), [3, 4]);
    assert_eq!(small(guarded.limit(2)).unwrap(), [0, 1]);
    assert_mentions(&small(guarded).unwrap_err(), &["not filtered"]);
}

pub fn values_of_every_type_arrive_unchanged() {
    let odd = ODD.replace('`', "``");
    let values = [
        "true",
        "-128Y",
        "-32768S",
        "-2147483648",
        "9223372036854775807L",
        "float('1.1754944E-38')",
        "array(double('NaN'), double('-Infinity'), -0.0D, 4.9E-324D, 0.1D + 0.2D)",
        "cast('-0.000000000000000001' as decimal(38, 18))",
        "99999999999999999999999999999999999999",
        "''",
        "'tab\\t, line\\n\\r ~ \\\\N ünï 😀'",
        "x'00ff0a'",
        "date '0001-01-01'",
        "timestamp '1969-12-31 23:59:59.999999Z'",
        "timestamp_ntz '9999-03-28 02:30:00.000001'",
        "interval '-3-11' year to month",
        "interval '-100 23:59:59.000001' day to second",
        "interval '5' hour",
        "array(array(1, null), array(), null)",
        "map('a,b', array(''), '', null)",
        "array(named_struct('x.y', 1, 'z`', named_struct('d', date '2026-01-01', 's', 'a')), null)",
    ];
    let columns =
        values.iter().zip(0..).map(|(it, n)| format!("if(id = 0, {it}, null) `{odd}{n}`"));
    let query =
        format!("select {}, null nothing from range(2)", Vec::from_iter(columns).join(", "));
    let (there, here) = (spark().spark_sql(&query), local().sql(&query));
    assert_eq!(there.schema().unwrap(), here.schema().unwrap());
    assert_eq!(rows(&there), rows(&here));
    for number in [0, 1, 2, 3, 4, 7, 8, 9, 10, 12, 13, 14] {
        let equal = there.filter_by(expr(&format!("`{odd}{number}` = {}", values[number])));
        assert_mentions(&equal.explain().unwrap(), &["pushdown [exact]"]);
        assert_eq!(equal.count().unwrap(), 1, "{}", values[number]);
    }

    let refusal = |query| spark().spark_sql(query).collect().unwrap_err();
    assert_mentions(&refusal("select parse_json('1') v"), &["`v`", "Cast it"]);
    assert_mentions(&refusal("select string(x'ff') s"), &["`s`", "UTF-8"]);
    assert_mentions(&refusal("select nobody"), &["UNRESOLVED_COLUMN"]);
    assert_mentions(&local().spark_sql("select 1").run().unwrap_err(), &["sc://"]);
}

pub fn names_and_values_are_not_spliced() {
    let (session, odd) = (spark(), ODD.replace('`', "``"));
    let hex = String::from_iter(ODD.bytes().map(|byte| format!("{byte:02x}")));
    on_spark(&format!("create temp view `{odd}` as values (string(x'{hex}')), ('b') t(`{odd}`)"));
    let table = session.table(&format!("spark.`{odd}`"));
    let found = table.filter_by(col(&format!("`{odd}`")).eq(lit(ODD))).typed::<String>();
    assert_eq!(found.collect().unwrap(), [ODD]);
}

/// Derby comes with Spark, and ignores trailing spaces when it compares.
pub fn a_databases_collation_changes_no_result() {
    on_spark(
        r#"create temp view words using jdbc options (
           url 'jdbc:derby:memory:words;create=true', driver 'org.apache.derby.jdbc.EmbeddedDriver',
           dbtable "(values (1, cast('a' as varchar(5))), (2, 'a '), (3, 'b')) t(id, word)",
           partitionColumn 'id', lowerBound '1', upperBound '4', numPartitions '3')"#,
    );
    on_spark(
        "create temp view cased as
         select id, word collate utf8_lcase word from values (1, 'a'), (2, 'A') t(id, word)",
    );
    for (rest, expected) in [
        ("words where word = 'a'", &[1][..]),
        ("words where word != 'a'", &[2, 3]),
        ("words where word > 'a' and id < 3", &[2]),
        ("words where word = 'a ' limit 1", &[2]),
        ("cased where word = 'a'", &[1]),
        ("cased where word not in ('a', 'b')", &[2]),
    ] {
        let ids = spark().sql(&format!("select id from spark.{rest}")).typed::<i32>();
        let mut ids = ids.collect().unwrap();
        ids.sort_unstable();
        assert_eq!(ids, expected, "{rest}");
    }
}
