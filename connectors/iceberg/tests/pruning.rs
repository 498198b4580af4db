//! Skipping by partitions and by bounds loses no row, and opens no more than it must.

use std::fs;

use crate::Fixture;

const ROWS: &str = "select id, cast(if(id = 0, -2147483648, id % 40 - 20) as int) n, \
    cast((id - 100) / 4 as decimal(9, 2)) price, date_add(date '1968-12-20', cast(id * 4 as int)) day, \
    timestamp_seconds((id - 100) * 3000) ts, cast(if(id % 9 = 0, 'NaN', cast(id % 3 as string)) as double) x, \
    if(id % 11 = 0, null, substr('_ab\u{10ffff}é and then a long tail', cast(id % 5 as int), cast(id % 23 as int))) text \
    from range(200)";

#[test]
fn filters_give_the_rows_that_they_give_without_a_table() {
    let mut random = fastrand::Rng::with_seed(17);
    for (column, partitioning) in [
        ("n", "truncate(7, n)"),
        ("n", "bucket(5, n)"),
        ("price", "truncate(1000, price), bucket(2, price)"),
        ("day", "months(day)"),
        ("day", "years(day), bucket(3, day)"),
        ("ts", "days(ts), bucket(2, ts)"),
        ("text", "truncate(3, text)"),
        ("text", "bucket(4, text)"),
        ("x", "x"),
        ("text", "bucket(3, id)"),
        ("x", "bucket(7, id)"),
    ] {
        let table = Fixture::new();
        table.run(&format!(
            "create temp view source as {ROWS};
             create table $t partitioned by ({partitioning}) as select * from source where id < 90;
             insert into $t select * from source where id >= 90"
        ));
        let spell =
            format!("format_string(\"cast('%s' as %s)\", string({column}), typeof({column}))");
        let values = table.rows(&format!("select {spell} from source where {column} is not null"));
        for _ in 0..12 {
            let mut value = || values[random.usize(..values.len())].get::<String>(0);
            let (a, b) = (value(), value());
            let condition = match random.usize(..8) {
                0 => format!("{column} in ({a}, {b})"),
                1 => format!("{column} is null or {column} = {a}"),
                2 => format!("{column} between {a} and {b}"),
                other => format!("{column} {} {a}", ["=", "<", "<=", ">=", "!="][other - 3]),
            };
            let ids = |name| table.ids(&format!("select id from {name} where {condition}"));
            assert_eq!(ids("$t"), ids("source"), "{partitioning}: {condition}");
        }
    }
}

#[test]
fn buckets_are_those_of_the_specification() {
    let table = Fixture::new();
    let examples = [
        ("34", 2_017_239_379),
        ("cast(14.20 as decimal(9, 2))", -500_754_589),
        ("date '2017-11-16'", -653_330_422),
        ("timestamp '2017-11-16 14:31:08-08:00'", -2_047_944_441),
        ("'iceberg'", 1_210_000_089),
        ("x'00010203'", -188_683_207),
    ];
    let list =
        |item: &dyn Fn(usize) -> String| Vec::from_iter((0..examples.len()).map(item)).join(", ");
    let buckets = list(&|at| format!("bucket({}, c{at})", i32::MAX));
    let values = list(&|at| format!("{} c{at}", examples[at].0));
    table.run(&format!("create table $t partitioned by ({buckets}) as select {values}"));
    for (at, (_, hash)) in examples.iter().enumerate() {
        assert_eq!(table.files(&format!("c{at}_bucket={}/", hash & i32::MAX)).len(), 1, "{at}");
    }
}

#[test]
fn files_are_skipped_by_partition_and_by_bounds() {
    let table = Fixture::new();
    table.run(
        "create table $t partitioned by (bucket(4, id)) as select id, id * 2 twice from range(100)",
    );
    let first = table.files(".parquet");
    table.run("insert into $t select id, id * 2 from range(100, 200)");
    // 34 is in bucket 3.
    let others = first.iter().filter(|file| !file.to_str().unwrap().contains("id_bucket=3"));
    others.for_each(|file| fs::remove_file(file).unwrap());
    let table = table.reopened();
    assert_eq!(table.ids("select twice from $t where id = 34"), [68]);
    assert_eq!(table.ids("select count(*) from $t where twice >= 200"), [100]);
    assert!(table.session.read().iceberg(table.path()).collect().is_err());
}

#[test]
fn manifests_are_skipped_by_their_summaries() {
    let table = Fixture::new();
    let rows = |first| {
        format!("select id, timestamp_seconds(id * 86400) ts from range({first}, {first} + 3)")
    };
    table.run(&format!("create table $t partitioned by (days(ts)) as {}", rows(10)));
    let first = table.files("-m0.avro");
    table.run(&format!("insert into $t {}", rows(20)));
    fs::remove_file(&first[0]).unwrap();
    let table = table.reopened();
    assert_eq!(table.ids("select id from $t where ts >= '1970-01-22'"), [21, 22]);
    table.assert_fails("select id from $t", "is missing");
}
