//! A cached table, whose columns are narrow, against the same rows as they came.

use super::*;

/// Columns that take each width, with and without nulls, in and out of order.
const TABLE: &str = "
    SELECT id, id % 7 - 3 AS tiny, CAST(id * 37 % 1000 AS smallint) AS short,
        CAST(id * 7919 % 100000 AS int) AS wide, CAST(id * 7919 % 100000 - 50000 AS int) AS signed,
        IF(id % 5 = 0, NULL, id * 1000000007 % 90000000000) AS huge,
        IF(id % 2 = 0, -9223372036854775808, 9223372036854775807) AS extreme,
        IF(id % 7 = 0, NULL, (id * 37 % 3001 - 1500) * 10000000000) AS spread,
        IF(id < 1500, NULL, 4) AS late,
        CAST(CAST(id % 9 + 4294967000 AS bigint) AS uint) AS unsigned,
        CAST(id % 300 / 4 - 20 AS decimal(15, 2)) AS price,
        CAST(id AS decimal(38, 0)) * 100000000000000000 AS vast,
        date_add(DATE '1969-06-01', CAST(id / 10 AS int)) AS day, timestamp_seconds(id * 3600) AS hour,
        IF(id % 11 = 0, NULL, concat('kind ', id % 40)) AS kind, concat('a longer text ', id) AS text,
        id / 3 AS ratio, array(id) AS list
    FROM range(3000)";

const FILTERS: &[&str] = &[
    "true",
    "id >= 1000 AND id < 1100",
    "id > 5000",
    "tiny != 0 AND short <= 500",
    "tiny IN (-3, 2, 9)",
    "wide < 3000",
    "signed > -2 AND wide != 7919",
    "huge IS NOT NULL",
    "huge IS NULL",
    "huge > 40000000000",
    "extreme < 0",
    "spread BETWEEN -5000000000000 AND 7000000000000",
    "spread IN (SELECT id * 10000000000 FROM range(-9, 9))",
    "extreme > 9223372036854775807 OR extreme < -9223372036854775808",
    "late = 4",
    "tiny = 1 AND ratio > 300 OR huge < 9000000000 OR kind = 'kind 7' AND late != 3",
    "id > 700 AND (short < 100 OR wide > 90000 AND (late = 4 OR price < 0) OR huge IS NULL)",
    "unsigned > 4294967003",
    "price BETWEEN -1.25 AND 0.5",
    "price < 1.255",
    "vast > 50000000000000000000",
    "day < DATE '1970-01-01' AND hour >= timestamp_seconds(36000)",
    "kind = 'kind 7'",
    "kind LIKE '%1%' AND short > tiny",
    "ascii(right(kind, 1)) % 2 = 0",
    "kind IS NULL OR kind = 'kind 3'",
    "tiny != 0 AND 6 / tiny > 2 AND text LIKE '%9'",
    "wide < 500 AND ratio > 10 AND size(list) = 1",
    "id IN (SELECT id * 97 FROM range(20))",
    "signed IN (SELECT CAST(id * 7919 % 100000 - 50000 AS int) FROM range(700)) AND tiny = 1",
    "huge IN (SELECT id * 1000000007 FROM range(50))",
    "late IN (SELECT CAST(id AS int) FROM range(9))",
    "kind IN (SELECT concat('kind ', id * 3) FROM range(9))",
];

#[test]
fn filters_find_the_same_rows() {
    for session in sessions() {
        let plain = session.sql(TABLE).local_checkpoint().unwrap();
        plain.create_or_replace_temp_view("plain").unwrap();
        session.sql(TABLE).cache().unwrap().create_or_replace_temp_view("cached").unwrap();
        for filter in FILTERS {
            let [found, expected] = ["cached", "plain"].map(|table| {
                let mut rows =
                    collect(&session.sql(&format!("SELECT * FROM {table} WHERE {filter}")));
                rows.sort_by_key(|row| row[0].as_i64());
                rows
            });
            assert!(found == expected, "{filter}: {} rows for {}", found.len(), expected.len());
        }
    }
}

#[test]
fn small_numbers_take_little_room() {
    let session = Session::builder().master("local").build().unwrap();
    let rows = session.sql("SELECT id, CAST(id % 100 AS decimal(20, 0)) FROM range(100000)");
    let cached = rows.cache().unwrap();
    assert!((300_000..400_000).contains(&session.memory_in_use()));
    assert!(collect(&cached) == collect(&rows));
}
