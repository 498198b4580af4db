//! What a Parquet scan skips, and that skipping changes no result.

mod dictionaries;
mod floats;
mod foreign;
mod nested;
mod statistics;
mod timestamps;
mod top_k;

use firesteel::io::{ParquetCompression, ParquetOptions};

use super::*;

#[test]
fn filters_in_the_scan_agree_with_filters_in_memory() {
    let (session, sandbox) = (session(), Sandbox::new());
    let table = session.sql(
        "select id, int(id / 100) as n, if(id between 200 and 400, null, id % 7) as gaps,
                case id when 77 then double('nan') when 5 then -0.0D else double(id) end as x,
                repeat('é', 40) || lpad(id, 4, '0') as long, 'k' || id % 3 as code,
                cast(id / 8 as decimal(9, 3)) as d, date_add(date'2024-01-01', int(id)) as day,
                array(id) as a
         from range(1000)",
    );
    let options = ParquetOptions::new().row_group_rows(100);
    table.write().options(options).save(sandbox.path("t.parquet")).unwrap();
    let stored = session.read().load(sandbox.path("t.parquet"));
    for condition in [
        "id = 499",
        "id < 100",
        "100 >= id",
        "id > 899",
        "n != 3",
        "n in (2, 9, null)",
        "n = 4L",
        "id between 99 and 100",
        "id < 5 or id > 995",
        "not (id < 998)",
        "gaps is null",
        "gaps is not null and gaps < 1",
        "gaps = 3 and code = 'k1' and d > 20",
        "gaps < 6 and n > 1 and x > gaps and size(a) = 1",
        "gaps != 0 and id / gaps > 100",
        "x > 5000",
        "x = double('nan')",
        "x != 1",
        "x = 0",
        "x < double('nan')",
        "long = repeat('é', 40) || '0123'",
        "long > repeat('é', 40) || '0990'",
        "code = 'k1' and id % 50 = 0",
        "d >= 124.875",
        "d < 1",
        "day = date'2024-02-29'",
        "gaps != 0 and 14 / gaps = 7",
        "a[0] = 17",
        "id = null",
    ] {
        let [found, expected] = [&stored, &table].map(|it| rows(&it.filter_by(expr(condition))));
        assert_eq!(found, expected, "{condition}");
    }
}

/// Numbers in two row groups of three pages, with bytes that are not UTF-8 in the row 25,000.
fn with_a_bad_row(sandbox: &Sandbox) -> DataFrame {
    with_a_bad_value(sandbox, "s")
}

/// The same, with that text `s` inside `value`.
fn with_a_bad_value(sandbox: &Sandbox, value: &str) -> DataFrame {
    let session = session();
    let path = sandbox.path("t.parquet");
    let table =
        session.sql("select id, repeat('x', 60) || lpad(id, 6, '0') as s from range(100000)");
    let table = table.with_column("s", expr(value));
    let options =
        ParquetOptions::new().row_group_rows(50_000).compression(ParquetCompression::None);
    table.write().options(options).save(&path).unwrap();
    let mut bytes = std::fs::read(&path).unwrap();
    let at = bytes.windows(7).position(|window| window == b"x025000").unwrap();
    bytes[at] = 0xff;
    sandbox.put("t.parquet", bytes);
    session.read().load(path)
}

#[test]
fn what_a_query_does_not_need_is_not_decoded() {
    let sandbox = Sandbox::new();
    let table = with_a_bad_row(&sandbox);
    assert_fails(table.run(), &["t.parquet", "`s`", "UTF-8"]);
    let count = |rows: DataFrame| rows.collect().unwrap().len();
    assert_eq!(count(table.select("id")), 100_000);
    assert_eq!(count(table.limit(3)), 3);
    // Row groups, pages, and rows that a filter on another column drops.
    assert_eq!(count(table.filter_by(expr("s like '%99' and id >= 50000"))), 500);
    assert_eq!(count(table.filter_by(expr("s like '%99' and id >= 45000"))), 550);
    assert_eq!(count(table.filter_by(expr("id % 1000 = 1"))), 100);
}

#[test]
fn a_replaced_file_gets_a_new_footer() {
    let (session, sandbox) = (session(), Sandbox::new());
    let path = sandbox.path("t.parquet");
    let table = session.read().parquet(&path);
    for number in [1i64, 2] {
        session.dataset([number]).write().mode(SaveMode::Overwrite).save(&path).unwrap();
        assert_eq!(table.filter_by(col("value").eq(number)).count().unwrap(), 1);
    }
}
