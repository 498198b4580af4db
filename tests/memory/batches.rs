//! Batches of large values or of wide rows have fewer rows.

use firesteel::prelude::*;

const MOST_BYTES: usize = 5 << 20;

fn session() -> Session {
    Session::builder().threads(2).memory(32 << 20).build().unwrap()
}

/// Checks that `frame` has `rows` rows of about `row_bytes`, and that no batch has too many.
#[track_caller]
fn assert_small_batches(frame: &DataFrame, rows: usize, row_bytes: usize) {
    let batches = frame.to_record_batches().unwrap();
    let sizes = Vec::from_iter(batches.iter().map(|batch| batch.num_rows()));
    assert_eq!(sizes.iter().sum::<usize>(), rows);
    assert!(sizes.iter().all(|rows| rows * row_bytes <= MOST_BYTES), "{sizes:?}");
}

#[test]
fn of_projections_and_generators() {
    let session = session();
    let strings = session.sql("SELECT repeat(string(id + 10000), 10000) FROM range(300)");
    assert_small_batches(&strings, 300, 50_000);
    let lists =
        session.sql("SELECT a, explode(a) FROM (SELECT sequence(id, 1999) a FROM range(1))");
    assert_small_batches(&lists, 2000, 16_000);
    let columns = Vec::from_iter((0..400).map(|n| format!("id + {n}"))).join(", ");
    assert_small_batches(&session.sql(&format!("SELECT {columns} FROM range(3000)")), 3000, 3200);
}

#[test]
fn of_lists_over_whole_window_partitions() {
    for window in ["PARTITION BY id % 2", "PARTITION BY id % 2 ORDER BY id % 2"] {
        let query = format!("SELECT collect_list(id) OVER ({window}) FROM range(3000)");
        assert_small_batches(&session().sql(&query), 3000, 12_000);
    }
}

#[test]
fn of_lists_over_sliding_frames() {
    // The first has one partition, which is cut into chunks. In the last, two rows share each frame.
    for window in
        ["ORDER BY id ROWS", "PARTITION BY id < 0 ORDER BY id ROWS", "ORDER BY id div 2 RANGE"]
    {
        let lists = format!("collect_list(id) OVER ({window} 999 PRECEDING)");
        let query =
            format!("SELECT id, {lists}, count(*) OVER ({window} 999 PRECEDING) FROM range(2500)");
        let frame = session().sql(&query);
        assert_small_batches(&frame, 2500, 4000);
        let peers = if window.ends_with("RANGE") { 2 } else { 1 };
        for (id, list, count) in frame.typed::<(i64, Vec<i64>, i64)>().collect().unwrap() {
            let expected =
                Vec::from_iter((id / peers - 999).max(0) * peers..(id / peers + 1) * peers);
            assert!(list == expected && count == expected.len() as i64, "row {id} of {window}");
        }
    }
}

#[test]
fn of_values_that_suddenly_grow() {
    // Each comes to 40 KB where `#` is large.
    for (value, large, length) in [
        ("repeat(string(id % 10), #)", 40_000, "length"),
        ("if(id < 6000, 'x', lpad(string(id), 40000, 'x'))", 40_000, "length"),
        ("sequence(id + 1, id + #)", 5000, "size"),
        ("array_repeat(id, #)", 5000, "size"),
        ("sequence(timestamp_seconds(1), timestamp_seconds(#), interval 1 second)", 5000, "size"),
        (
            "sequence(timestamp_seconds(1), timestamp_seconds(#), make_interval(0,0,0,0,0,0,1))",
            5000,
            "size",
        ),
        (
            "sequence(timestamp_seconds(86400), timestamp_seconds(86400 * #), interval 24 hours)",
            5000,
            "size",
        ),
        (
            "sequence(date'2000-02-01', add_months(date'2000-01-01', #), interval 1 month)",
            10_000,
            "size",
        ),
    ] {
        let value = value.replace('#', &format!("if(id < 6000, 1, {large})"));
        let rows = format!("SELECT id, {value} v FROM range(6300)");
        let mut seen = 0;
        for batch in session().sql(&rows).to_record_batches().unwrap() {
            let large_rows = (seen + batch.num_rows()).saturating_sub(seen.max(6000));
            assert!(large_rows * 40_000 <= 2 * MOST_BYTES, "{large_rows} rows of {value}");
            seen += batch.num_rows();
        }
        assert_eq!(seen, 6300);
        let totals =
            format!("SELECT count(*), sum({length}(v)) FROM ({rows}) WHERE {length}(v) > id % 2");
        let found = session().sql(&totals).typed::<(i64, i64)>().collect().unwrap();
        assert_eq!(found, [(3300, 3000 + 300 * large)], "{value}");
    }
}

#[test]
fn large_keys_and_arguments_spill_or_come_in_slices() {
    let large = "repeat(string(id % 7), 50000)";
    let total = |query: String| session().sql(&query).typed::<i64>().collect().unwrap();
    let calls =
        format!("count(*) OVER (PARTITION BY {large}) n, lag({large}) OVER (ORDER BY id) s");
    let windows = format!("SELECT {calls} FROM range(700)");
    assert_eq!(total(format!("SELECT sum(n + length(s)) FROM ({windows})")), [699 * 50_100]);
    let lagged =
        format!("SELECT lag({large}) OVER (PARTITION BY id % 2 ORDER BY id) FROM range(700)");
    assert_small_batches(&session().sql(&lagged), 700, 50_000);
    let keys = format!("SELECT {large} k FROM range(2)");
    assert_eq!(
        total(format!("SELECT count(*) FROM range(700) JOIN ({keys}) ON {large} = k")),
        [200]
    );
    let least = format!("min({large}) FILTER (WHERE id % 7 > 2)");
    assert_eq!(total(format!("SELECT bigint(right({least}, 2)) FROM range(700)")), [33]);
}

#[test]
fn of_parquet_files() {
    let (session, folder) = (session(), tempfile::tempdir().unwrap());
    let path = folder.path().join("large.parquet");
    let path = path.to_str().unwrap();
    let rows =
        "SELECT repeat(string(id + 10000), 10000) s, sequence(id, id + 5999) a FROM range(200)";
    Session::new().sql(rows).write().save(path).unwrap();
    assert_small_batches(&session.read().load(path).select(["s"]), 200, 50_000);
    assert_small_batches(&session.read().load(path).select(["a"]), 200, 48_000);
}

#[test]
fn slices_change_no_result() {
    let query = "SELECT count(*), sum(length(s)), count(DISTINCT s) FROM \
        (SELECT repeat(string(id % 100 + 100), int(id)) s FROM range(3000)) WHERE s LIKE '10%'";
    let ids = || (1..3000i64).filter(|id| id % 100 < 10);
    let (count, length) = (ids().count() as i64, 3 * ids().sum::<i64>());
    let found = session().sql(query).typed::<(i64, i64, i64)>().collect().unwrap();
    assert_eq!(found, [(count, length, count)]);
}

#[test]
fn one_large_row_leaves_the_generated_batches_of_the_others_whole() {
    let rows = "SELECT repeat('x', if(id = 7, 2000000, 5)) s FROM range(200)";
    let generated = format!("SELECT s, explode(sequence(1, 30)) FROM ({rows})");
    let batches = Session::new().sql(&generated).to_record_batches().unwrap();
    assert_eq!(batches.iter().map(|batch| batch.num_rows()).sum::<usize>(), 6000);
    assert!(batches.len() < 100, "{}", batches.len());
}
