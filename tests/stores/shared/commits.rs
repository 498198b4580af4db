//! Commits beside other writers and readers.

use std::sync::{Arc, Barrier};
use std::thread;

use super::stress::{self, Stress};
use super::*;

/// Kills are few, since the next writer waits for the dead one's lease.
#[test]
fn concurrent_writers_and_readers_lose_and_mix_nothing() {
    let (table, child) = (place("stress/t"), "shared::commits::child_writer");
    let options = server();
    Stress { table, child, options, environment: environment(), writes: 8, kill_one_in: 7 }.run();
}

#[test]
#[ignore = "the test above runs it as a child process"]
fn child_writer() {
    stress::serve();
}

/// Has four writers of one row each look at `url` before any of them commits. Gives those that succeed.
fn race(url: &str, mode: SaveMode) -> Vec<i64> {
    let barrier = Arc::new(Barrier::new(4));
    let writer = |id: i64| {
        let barrier = barrier.clone();
        let session = Session::new().with_io_hook(Arc::new(move |step| {
            if step == "stage" {
                barrier.wait();
            }
            Ok(())
        }));
        let writer = session.range(id..id + 1).write().options_from(server()).mode(mode);
        writer.save(url).inspect_err(|it| assert!(it.message().contains("exists"), "{it}")).is_ok()
    };
    thread::scope(|scope| {
        let writers = [0, 1, 2, 3].map(|id| (id, scope.spawn(move || writer(id))));
        writers.into_iter().filter_map(|(id, it)| it.join().unwrap().then_some(id)).collect()
    })
}

#[test]
fn of_first_writers_in_mode_error_only_one_succeeds() {
    for url in [&place("race/folder"), &place("race/file.parquet"), &place("race/t/k=1")] {
        let winners = race(url, SaveMode::ErrorIfExists);
        assert_eq!(winners.len(), 1);
        assert_eq!(ids(&read().load(url)), winners);
    }
}

#[test]
fn first_writers_that_append_or_overwrite_all_succeed() {
    assert_eq!(race(&place("race/appended"), SaveMode::Append).len(), 4);
    assert_eq!(ids(&read().load(place("race/appended")).sort("id")), [0, 1, 2, 3]);
    assert_eq!(race(&place("race/replaced"), SaveMode::Overwrite).len(), 4);
    assert_eq!(ids(&read().load(place("race/replaced"))).len(), 1);
}

#[test]
fn a_reader_sees_the_old_rows_until_the_commit_point_and_then_the_new() {
    let url = &place("steps");
    let query = |range| format!("select id, id % 2 k from range({range})");
    write(&query("4")).partition_by("k").save(url).unwrap();
    let seen = Arc::new(std::sync::Mutex::new(Vec::new()));
    let log = seen.clone();
    let session = Session::new().with_io_hook(Arc::new(move |step| {
        if ["lock", "journal", "remove", "stamp"].contains(&step) {
            let reader = thread::spawn(|| ids(&read().load(place("steps")).sort("id")));
            log.lock().unwrap().push(reader.join().unwrap());
        }
        Ok(())
    }));
    let writer = session.sql(&query("4, 8")).write().options_from(server());
    writer.mode(SaveMode::Overwrite).partition_by("k").save(url).unwrap();
    let mut seen = seen.lock().unwrap().clone();
    seen.dedup();
    assert_eq!(seen, [[0, 1, 2, 3], [4, 5, 6, 7]]);
}

#[test]
fn a_log_above_or_below_a_path_is_noticed() {
    write("select 1L id").save(place("lake/t/data/k=1/a.parquet")).unwrap();
    write("select 1L id").save(place("lake/t/_delta_log/0.json")).unwrap();
    for url in [&place("lake"), &place("lake/t"), &place("lake/t/data/k=1")] {
        let reading = read().load(url).count().unwrap_err();
        let writing = write("select 2L id").mode(SaveMode::Append).save(url).unwrap_err();
        assert!([reading, writing].iter().all(|it| it.message().contains("Delta")), "{url}");
    }
}
