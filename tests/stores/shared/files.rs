//! Formats, save modes and partitions.

use super::*;

#[test]
fn each_format_comes_back() {
    for name in ["a.parquet", "a.arrow", "a.csv", "a.json.gz", "folder", "with space/ü.parquet"] {
        let url = place(&format!("formats/{name}"));
        write("select id, 'name ' || id as name from range(30000)").save(&url).unwrap();
        assert_eq!(
            ids(&read().load(&url).select(col("id").cast(DataType::Int64).alias("id"))),
            Vec::from_iter(0..30_000)
        );
    }
}

#[test]
fn a_large_object_goes_up_in_parts_and_comes_down_in_ranges() {
    let url = &place("large.txt");
    write("select repeat('x', 1000) || id from range(40000)").save(url).unwrap();
    let numbers = read().text(url).map(|line| line[1000..].parse::<i64>().unwrap());
    assert_eq!(numbers.collect().unwrap(), Vec::from_iter(0..40_000));
}

#[test]
fn modes_work_as_on_a_disk() {
    let url = &place("modes");
    write("select * from range(3)").save(url).unwrap();
    write("select 9L as id").save(place("modes-neighbour")).unwrap();
    assert!(write("select 4L as id").save(url).unwrap_err().message().contains("exists"));
    write("select 5L as id").mode(SaveMode::Overwrite).save(url).unwrap();
    write("select 6L as id").mode(SaveMode::Append).save(url).unwrap();
    write("select 7L as id").mode(SaveMode::Ignore).save(url).unwrap();
    write("select 1 div (id - 1) as id from range(2)")
        .mode(SaveMode::Overwrite)
        .save(url)
        .unwrap_err();
    assert_eq!(ids(&read().load(url)), [5, 6]);
    assert_eq!(ids(&read().load(place("modes-neighbour"))), [9]);
    assert_eq!(read().text(place("modes/_SUCCESS")).count().unwrap(), 0);

    let own_rows = read().load(url).filter_by(expr("id > 5")).write().options_from(server());
    own_rows.mode(SaveMode::Overwrite).save(url).unwrap();
    assert_eq!(ids(&read().load(url)), [6]);
}

#[test]
fn overwriting_spares_what_is_not_a_dataset() {
    write("select 'mine'").save(place("foreign/notes.txt")).unwrap();
    let refusal = write("select 1").mode(SaveMode::Overwrite).save(place("foreign")).unwrap_err();
    assert!(refusal.message().contains("notes.txt"), "{refusal}");
}

#[test]
fn partition_folders_and_globs_work() {
    let rows = "select id, array('in/out', 'in%2Fout', 'k=v', null)[id - 1] place from range(1, 5)";
    write(rows).partition_by("place").save(place("places")).unwrap();
    let table = read().load(place("places"));
    assert_eq!(table.sort("id").collect().unwrap(), Session::new().sql(rows).collect().unwrap());
    assert_eq!(ids(&table.filter_by(expr("place = 'in%2Fout'"))), [2]);
    assert_eq!(ids(&read().load(place("places/place=k*/*.parquet"))), [3]);
}

#[test]
fn an_error_names_the_place() {
    let missing = read().load(place("missing.parquet")).count().unwrap_err();
    assert!(missing.message().contains(&place("missing.parquet")), "{missing}");
}

#[test]
fn it_can_be_called_inside_a_tokio_task() {
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    runtime.block_on(async {
        write("select 1L as id").save(place("from-a-task.parquet")).unwrap();
        assert_eq!(ids(&read().load(place("from-a-task.parquet"))), [1]);
    });
}
