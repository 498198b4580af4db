//! Reads and writes against a real S3 server, which `.ci/s3` starts.

mod commits;
mod delta;
#[path = "../files/stress.rs"]
mod stress;

use firesteel::io::{DataReader, DataWriter};
use firesteel::prelude::*;

/// The server and its keys. Without them the client would look for credentials elsewhere.
fn server() -> [(&'static str, String); 3] {
    let variable = |name| std::env::var(name).expect("run these tests through .ci/s3");
    [
        ("fs.s3a.endpoint", variable("TEST_S3_ENDPOINT")),
        ("fs.s3a.access.key", variable("TEST_S3_ACCESS_KEY")),
        ("fs.s3a.secret.key", variable("TEST_S3_SECRET_KEY")),
    ]
}

fn read() -> DataReader {
    Session::new().read().options_from(server())
}

fn write(query: &str) -> DataWriter {
    Session::new().sql(query).write().options_from(server())
}

fn ids(table: &DataFrame) -> Vec<i64> {
    table.collect().unwrap().iter().map(|row| row.get("id")).collect()
}

#[test]
fn each_format_comes_back() {
    for name in ["a.parquet", "a.arrow", "a.csv", "a.json.gz", "folder", "with space/ü.parquet"] {
        let url = format!("s3://test/formats/{name}");
        write("select id, 'name ' || id as name from range(30000)").save(&url).unwrap();
        assert_eq!(
            ids(&read().load(&url).select(col("id").cast(DataType::Int64).alias("id"))),
            Vec::from_iter(0..30_000)
        );
    }
}

#[test]
fn a_large_object_goes_up_in_parts_and_comes_down_in_ranges() {
    let url = "s3://test/large.txt";
    write("select repeat('x', 1000) || id from range(40000)").save(url).unwrap();
    let numbers = read().text(url).map(|line| line[1000..].parse::<i64>().unwrap());
    assert_eq!(numbers.collect().unwrap(), Vec::from_iter(0..40_000));
}

#[test]
fn modes_work_as_on_a_disk() {
    let url = "s3://test/modes";
    write("select * from range(3)").save(url).unwrap();
    write("select 9L as id").save("s3://test/modes-neighbour").unwrap();
    assert!(write("select 4L as id").save(url).unwrap_err().message().contains("exists"));
    write("select 5L as id").mode(SaveMode::Overwrite).save(url).unwrap();
    write("select 6L as id").mode(SaveMode::Append).save(url).unwrap();
    write("select 7L as id").mode(SaveMode::Ignore).save(url).unwrap();
    write("select 1 div (id - 1) as id from range(2)")
        .mode(SaveMode::Overwrite)
        .save(url)
        .unwrap_err();
    assert_eq!(ids(&read().load(url)), [5, 6]);
    assert_eq!(ids(&read().load("s3://test/modes-neighbour")), [9]);
    assert_eq!(read().text("s3://test/modes/_SUCCESS").count().unwrap(), 0);

    let own_rows = read().load(url).filter_by(expr("id > 5")).write().options_from(server());
    own_rows.mode(SaveMode::Overwrite).save(url).unwrap();
    assert_eq!(ids(&read().load(url)), [6]);
}

#[test]
fn overwriting_spares_what_is_not_a_dataset() {
    write("select 'mine'").save("s3://test/foreign/notes.txt").unwrap();
    let refusal =
        write("select 1").mode(SaveMode::Overwrite).save("s3://test/foreign").unwrap_err();
    assert!(refusal.message().contains("notes.txt"), "{refusal}");
}

#[test]
fn partition_folders_and_globs_work() {
    let rows = "select id, array('in/out', 'in%2Fout', 'k=v', null)[id - 1] place from range(1, 5)";
    write(rows).partition_by("place").save("s3://test/places").unwrap();
    let table = read().load("s3://test/places");
    assert_eq!(table.sort("id").collect().unwrap(), Session::new().sql(rows).collect().unwrap());
    assert_eq!(ids(&table.filter_by(expr("place = 'in%2Fout'"))), [2]);
    assert_eq!(ids(&read().load("s3://test/places/place=k*/*.parquet")), [3]);
}

#[test]
fn errors_name_the_place_and_keep_the_secret() {
    let missing = read().load("s3://test/missing.parquet").count().unwrap_err();
    assert!(missing.message().contains("s3://test/missing.parquet"), "{missing}");

    let reader = read().option("fs.s3a.secret.key", "wrong-secret");
    assert!(!format!("{reader:?}").contains("wrong-secret"));
    let refused = reader.load("s3://test/any.parquet").count().unwrap_err().to_string();
    assert!(
        refused.contains("s3://test/any.parquet") && !refused.contains("wrong-secret"),
        "{refused}"
    );
}

#[test]
fn it_can_be_called_inside_a_tokio_task() {
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    runtime.block_on(async {
        write("select 1L as id").save("s3://test/from-a-task.parquet").unwrap();
        assert_eq!(ids(&read().load("s3://test/from-a-task.parquet")), [1]);
    });
}
