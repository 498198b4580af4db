use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, SystemTime};

use super::*;

/// Three versions, each of which adds a file of a hundred numbers.
fn hundreds() -> Lake {
    Lake::new(
        "create table $t as select id, id div 100 k from range(100);
         insert into $t select id, id div 100 from range(100, 200);
         insert into $t select id, id div 100 from range(200, 300)",
    )
}

#[test]
fn statistics_and_runtime_filters_skip_files() {
    let lake = hundreds();
    let files_opened = |query: &str| {
        let opened = Arc::new(AtomicUsize::new(0));
        let counter = opened.clone();
        let session = Session::builder().master("local").threads(1).build().unwrap();
        // The footers are read once, for estimates.
        session.execute(&lake.sql("select max(id + k) from $t")).unwrap();
        let session = session.with_io_hook(Arc::new(move |step| {
            counter.fetch_add(usize::from(step == "open"), Relaxed);
            Ok(())
        }));
        (lines(&session.sql(&lake.sql(query))).unwrap().concat(), opened.load(Relaxed))
    };
    assert_eq!(files_opened("select sum(k) from $t where id in (150, 151)"), ("2".into(), 1));
    assert_eq!(
        files_opened("select sum(k) from $t join range(250, 252) using (id)"),
        ("4".into(), 1)
    );
    assert_eq!(files_opened("select count(*) from $t"), ("300".into(), 0));
}

#[test]
fn a_skipped_file_is_never_opened() {
    let lake = Lake::new("create table $t as select 0L id");
    let first = lake.files().remove(0);
    lake.run("insert into $t values (1)");
    fs::remove_file(lake.path().join(&first)).unwrap();
    assert_eq!(lake.rows("select id from $t where id > 0"), ["1"]);
    lake.refuses("from $t", &first);
}

#[test]
fn rounded_and_cut_bounds_lose_no_row() {
    let long = "a".repeat(31);
    let lake = Lake::new(&format!(
        "create table $t as select * from values
           (timestamp'2024-01-01 00:00:00.123456Z', '{long}z\u{1f600}', 12345678901234567890.123456789, double('nan'), 1.1f),
           (timestamp'2024-01-01 00:00:00Z', 'a', 1, 1d, 0.5f) v(ts, s, d, x, f)"
    ));
    lake.edit_commit(0, "00.124Z", "00.123Z");
    lake.edit_commit(0, "z\u{1f600}", "z\u{fffd}");
    for condition in [
        "ts > timestamp'2024-01-01 00:00:00.1234Z'",
        &format!("s = '{long}z\u{1f600}'"),
        "d = 12345678901234567890.123456789",
        "x > 5",
        "f = 1.1f",
    ] {
        assert_eq!(
            lake.rows(&format!("select count(*) from $t where {condition}")),
            ["1"],
            "{condition}"
        );
    }
}

#[test]
fn time_travel_goes_by_version_or_time() {
    let lake = hundreds();
    for version in 0..3 {
        let time = SystemTime::UNIX_EPOCH + Duration::from_secs(86_400 * (version + 1));
        fs::File::open(lake.commit_path(version)).unwrap().set_modified(time).unwrap();
    }
    lake.run(&format!(
        "create table named using delta location '{}'; cache table named",
        lake.path().display()
    ));
    let counts = "select (select count(*) from $t version as of 0), (select count(n.id) from named version as of 1 n),
                  (select count(named.id) from named timestamp as of '1970-01-03 12:00:00Z'), count(*) from named";
    assert_eq!(lake.rows(counts), ["100 200 200 300"]);
    let reader = || lake.session.read().option("versionAsOf", 1);
    assert_eq!(
        [reader().delta(lake.path()), reader().table("named")].map(|it| it.count().unwrap()),
        [200; 2]
    );
    lake.refuses("from named version as of 3", "there are 0 to 2");
    lake.refuses("from named timestamp as of '1970-01-01'", "history starts");
    lake.refuses("from named with (versionAsOff = 1)", "did you mean `versionAsOf`");
    lake.refuses("create temp view v as from named; from v version as of 0", "not a view");
}

/// Rows 1, 2 and 5000 of the table's one file are deleted in version 1.
fn with_deletion_vector() -> Lake {
    let lake = Lake::new(
        "create table $t tblproperties (delta.enableDeletionVectors = true, delta.enableChangeDataFeed = true)
         as select id, if(id = 2, 'bad', id || '') text from range(10000)",
    );
    let mut bytes = 1_681_511_377_u32.to_le_bytes().to_vec();
    firesteel_formats::table_format::RoaringTreemap::from([1, 2, 5000])
        .serialize_into(&mut bytes)
        .unwrap();
    let size = bytes.len();
    bytes.resize(size.next_multiple_of(4), 0);
    let vector = serde_json::json!({
        "storageType": "i", "pathOrInlineDv": z85::encode(bytes), "sizeInBytes": size, "cardinality": 3
    });
    let add = lake.commit(0).lines().find(|line| line.starts_with(r#"{"add""#)).unwrap().to_owned();
    let with_vector = add.replacen(r#":{"#, &format!(r#":{{"deletionVector":{vector},"#), 1);
    fs::write(
        lake.commit_path(1),
        format!("{}\n{with_vector}\n", add.replacen("add", "remove", 1)),
    )
    .unwrap();
    lake
}

#[test]
fn no_query_sees_a_deleted_row() {
    let lake = with_deletion_vector();
    assert_eq!(
        lake.rows("select count(*), sum(id) from $t where cast(text as int) >= 0"),
        ["9997 49989997"]
    );
    assert_eq!(lake.rows("select count(*) from $t"), ["9997"]);
    assert_eq!(lake.rows("select id from $t limit 3"), ["0", "3", "4"]);
    assert_eq!(lake.rows("select id from $t order by id limit 2"), ["0", "3"]);
    let feed = format!("select id, _change_type from table_changes('{}', 1)", lake.sql("$t"));
    assert_eq!(lake.rows(&feed), ["1 delete", "2 delete", "5000 delete"]);
    lake.run("delete from $t where id > 4");
    assert_eq!(lake.rows("select id from $t"), ["0", "3", "4"]);
    lake.run("restore $t to version as of 1; optimize $t");
    assert_eq!(lake.rows("select count(id) from $t"), ["9997"]);
}

#[test]
fn an_unknown_feature_is_refused_by_name() {
    let lake = Lake::new("create table $t as select timestamp_ntz'2024-01-01' a");
    lake.edit_commit(0, r#""writerFeatures":["#, r#""writerFeatures":["rowTracking","#);
    assert_eq!(lake.rows("select count(a) from $t"), ["1"]);
    assert_eq!(lake.refuses("delete from $t", "`rowTracking`").kind(), ErrorKind::Unsupported);
    lake.edit_commit(0, r#""readerFeatures":["#, r#""readerFeatures":["futureThing","#);
    assert_eq!(lake.refuses("from $t", "`futureThing`").kind(), ErrorKind::Unsupported);
}

#[test]
fn a_damaged_log_is_an_error_and_never_fewer_rows() {
    let lake = hundreds();
    let count = || lake.another().read().delta(lake.path()).count().unwrap_err();
    let commit = lake.commit(1);
    fs::write(lake.commit_path(1), &commit[..commit.len() - 9]).unwrap();
    assert!(count().message().contains("01.json is damaged"));
    fs::remove_file(lake.commit_path(1)).unwrap();
    assert!(count().message().contains("01.json is missing"));
    fs::remove_dir_all(lake.path()).unwrap();
    assert!(count().message().contains("no Delta table"));
}

#[test]
fn a_table_that_was_made_again_is_read_anew() {
    let lake = hundreds();
    assert_eq!(lake.rows("select count(*) from $t"), ["300"]);
    fs::remove_dir_all(lake.path()).unwrap();
    let script = "create table $t (a int); insert into $t values (1); insert into $t values (2); insert into $t values (3)";
    lake.another().execute(&lake.sql(script)).unwrap();
    assert_eq!(lake.rows("from $t"), ["1", "2", "3"]);
}
