//! Row groups that their dictionaries rule out, and lists of which few rows are picked.

use super::*;

#[test]
fn lookups_in_dictionaries_agree_with_filters_in_memory() {
    let (session, sandbox) = (session(), Sandbox::new());
    // Every row group has the least and the greatest value, and only some of those between.
    let table = session.sql(
        "select id, n, 'k' || n as code, cast(n / 4 as decimal(9, 2)) as d, id * 7 % 30011 as plain,
                case id % 5 when 0 then null when 1 then array() else array(id, null, n) end as a
         from (select id, case id % 4 when 0 then 0 when 1 then 999 when 2 then id div 5000 + 1 end as n
               from range(30000))",
    );
    let options = ParquetOptions::new().row_group_rows(5000);
    table.write().options(options).save(sandbox.path("t.parquet")).unwrap();
    let stored = session.read().load(sandbox.path("t.parquet"));
    for (condition, count) in [
        ("n = 3", 1250),
        ("n = 50", 0),
        ("n in (2, 6, 50, null)", 2500),
        ("n = 3 and id % 100 = 2", 50),
        ("n is null", 7500),
        ("n <=> 4", 1250),
        ("code = 'k5'", 1250),
        ("d = 0.25", 1250),
        ("plain in (14, 77, 70)", 3),
    ] {
        let [found, expected] = [&stored, &table].map(|it| rows(&it.filter_by(expr(condition))));
        assert_eq!((found.len(), found), (count, expected), "{condition}");
    }
}
