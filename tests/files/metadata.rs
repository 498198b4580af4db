//! `_metadata`, and the options that choose files by their time of modification.

use std::time::{Duration, SystemTime};

use super::*;

/// 2026-03-01T00:00:00Z.
const MARCH: u64 = 1_772_323_200;

/// Three files of 5,000 rows in partition folders, written on the first three days of March.
fn days(format: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    for day in 1..=3 {
        let path = sandbox.path(&format!("t/part={day}/{day}.{format}"));
        session().range(0..5000).with_column("day", day).write().save(&path).unwrap();
        let time = SystemTime::UNIX_EPOCH + Duration::from_secs(MARCH + 86_400 * (day as u64 - 1));
        fs::File::options().write(true).open(path).unwrap().set_modified(time).unwrap();
    }
    sandbox
}

#[test]
fn each_row_has_the_metadata_of_its_file() {
    for format in ["parquet", "csv"] {
        let (session, sandbox) = (session(), days(format));
        let files = session.read().load(sandbox.path("t"));
        assert_eq!(files.columns().unwrap(), ["id", "day", "part"]);
        let expected = [1, 2, 3].map(|day| {
            let path = sandbox.path(&format!("t/part={day}/{day}.{format}"));
            let (size, path) = (fs::metadata(&path).unwrap().len(), path.display());
            format!("{day}|{path}|{day}.{format}|{size}|2026-03-0{day} 00:00:00")
        });
        assert_eq!(rows(&files.select(["day", "_metadata.*"]).distinct().sort("day")), expected);

        files.create_or_replace_temp_view("t").unwrap();
        let answer = |query: &str| rows(&session.sql(query)).join(" ");
        let late = "_metadata.file_modification_time > timestamp '2026-03-01 12:00:00'";
        assert_eq!(answer(&format!("select count(*), min(day) from t where {late}")), "10000|2");
        assert_eq!(answer(&format!("select count(*) from t where {late} or id = 0")), "10001");
        assert_eq!(answer("select day(max(_metadata).file_modification_time) from t"), "3");
        assert_eq!(answer("select count(*) from t group by _metadata"), "5000 5000 5000");
        assert_eq!(answer("select day, id from t order by _metadata desc, id limit 1"), "3|0");
    }
}

#[test]
fn a_filter_on_metadata_skips_files() {
    let sandbox = days("csv");
    sandbox.put("t/part=4/bad.csv", "id,day\nnot a number,4\n");
    let files = session().read().schema("id bigint, day int").csv(sandbox.path("t"));
    assert_fails(files.collect(), &["bad.csv"]);
    assert_eq!(rows(&files.filter_by(col("_metadata.file_name").ne("bad.csv"))).len(), 15000);
}

#[test]
fn a_stored_column_hides_the_metadata() {
    let sandbox = Sandbox::with(&[("a.csv", "n,_metadata\n1,own\n")]);
    assert_eq!(rows(&session().read().csv(sandbox.path("a.csv")).select("_metadata")), ["own"]);
}

#[test]
fn files_are_chosen_by_their_time_of_modification() {
    let sandbox = days("csv");
    let read = |zone: &str, options: &[(&str, &str)]| {
        let reader = Session::builder().time_zone(zone).build().unwrap().read();
        let reader = reader.schema("id bigint, day int").options_from(options.iter().copied());
        reader.csv(sandbox.path("t")).select("day").distinct().sort("day")
    };
    let days = |zone, options| rows(&read(zone, options)).concat();
    assert_eq!(days("UTC", &[("modifiedAfter", "2026-03-02T00:00:00")]), "3");
    assert_eq!(days("UTC", &[("modifiedBefore", "2026-03-02T00:00:00")]), "1");
    assert_eq!(
        days("UTC", &[("modifiedAfter", "2026-03-01"), ("modifiedBefore", "2026-03-03")]),
        "2"
    );
    assert_eq!(days("UTC", &[("modifiedAfter", "2026-04-01")]), "");
    assert_eq!(days("Asia/Tokyo", &[("modifiedAfter", "2026-03-02T08:00:00")]), "23");
    assert_eq!(days("Asia/Tokyo", &[("modifiedAfter", "2026-03-02T08:00:00Z")]), "3");
    assert_eq!(
        days("UTC", &[("modifiedAfter", "2026-03-02T08:00:00"), ("timeZone", "Asia/Tokyo")]),
        "23"
    );
    assert_fails(read("UTC", &[("modifiedAfter", "soon")]).count(), &["modifiedAfter", "soon"]);
}
