//! Commits beside other writers and readers.

use std::process::Command;
use std::sync::{Arc, Barrier};
use std::thread;

use super::stress::{self, Stress};
use super::*;

/// The server and its keys, for the tasks of a cluster, which are sent no keys.
pub fn environment() -> Vec<(&'static str, String)> {
    let names = ["AWS_ENDPOINT", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"];
    let variables = names.into_iter().zip(server().map(|(_, value)| value));
    variables.chain([("AWS_ALLOW_HTTP", "true".to_owned())]).collect()
}

/// Kills are few, since the next writer waits for the dead one's lease.
#[test]
fn concurrent_writers_and_readers_lose_and_mix_nothing() {
    let (table, child) = ("s3://test/stress/t".to_owned(), "commits::child_writer");
    let options = server().to_vec();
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
    for url in ["s3://test/race/folder", "s3://test/race/file.parquet", "s3://test/race/t/k=1"] {
        let winners = race(url, SaveMode::ErrorIfExists);
        assert_eq!(winners.len(), 1);
        assert_eq!(ids(&read().load(url)), winners);
    }
}

#[test]
fn first_writers_that_append_or_overwrite_all_succeed() {
    assert_eq!(race("s3://test/race/appended", SaveMode::Append).len(), 4);
    assert_eq!(ids(&read().load("s3://test/race/appended").sort("id")), [0, 1, 2, 3]);
    assert_eq!(race("s3://test/race/replaced", SaveMode::Overwrite).len(), 4);
    assert_eq!(ids(&read().load("s3://test/race/replaced")).len(), 1);
}

#[test]
fn a_reader_sees_the_old_rows_until_the_commit_point_and_then_the_new() {
    let url = "s3://test/steps";
    let query = |range| format!("select id, id % 2 k from range({range})");
    write(&query("4")).partition_by("k").save(url).unwrap();
    let seen = Arc::new(std::sync::Mutex::new(Vec::new()));
    let log = seen.clone();
    let session = Session::new().with_io_hook(Arc::new(move |step| {
        if ["lock", "journal", "remove", "stamp"].contains(&step) {
            let reader = thread::spawn(move || ids(&read().load(url).sort("id")));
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

/// Options with keys that may only list and read what is below `prefix`.
fn confined_to(prefix: &str) -> [(&'static str, String); 4] {
    let policy = serde_json::json!({"Version": "2012-10-17", "Statement": [
        {"Effect": "Allow", "Action": "s3:GetObject", "Resource": format!("arn:aws:s3:::test/{prefix}*")},
        {"Effect": "Allow", "Action": "s3:ListBucket", "Resource": "arn:aws:s3:::test",
         "Condition": {"StringLike": {"s3:prefix": format!("{prefix}*")}}},
    ]});
    let [(_, endpoint), (_, key), (_, secret)] = server();
    let answer = Command::new("curl")
        .args(["--silent", "--aws-sigv4", "aws:amz:us-east-1:sts", &endpoint])
        .args([
            "--user",
            &format!("{key}:{secret}"),
            "--data",
            "Action=AssumeRole&Version=2011-06-15",
        ])
        .args(["--data-urlencode", &format!("Policy={policy}")])
        .output();
    let answer = String::from_utf8(answer.unwrap().stdout).unwrap();
    let element =
        |name| answer.split(['<', '>']).skip_while(|it| *it != name).nth(1).expect(&answer);
    [
        ("fs.s3a.endpoint", endpoint),
        ("fs.s3a.access.key", element("AccessKeyId").to_owned()),
        ("fs.s3a.secret.key", element("SecretAccessKey").to_owned()),
        ("fs.s3a.session.token", element("SessionToken").to_owned()),
    ]
}

#[test]
fn a_reader_of_one_partition_who_is_denied_the_journal_never_sees_a_mix() {
    let url = "s3://test/confined";
    let query = |range| format!("select id, id % 2 k from range({range})");
    write(&query("4")).partition_by("k").save(url).unwrap();
    let keys = confined_to("confined/k=1");
    let read_partition = move || {
        let rows = Session::new().read().options_from(keys.clone()).load(format!("{url}/k=1"));
        rows.select("id").typed::<i64>().collect().map_err(|error| {
            assert!(error.message().contains("unfinished write"), "{error}");
        })
    };
    let seen = Arc::new(std::sync::Mutex::new(Vec::new()));
    let (log, reader) = (seen.clone(), read_partition.clone());
    let session = Session::new().with_io_hook(Arc::new(move |step| {
        if step == "journal" {
            log.lock().unwrap().push(thread::spawn(reader.clone()).join().unwrap());
        }
        Ok(())
    }));
    let writer = session.sql(&query("4, 8")).write().options_from(server());
    writer.mode(SaveMode::Overwrite).partition_by("k").save(url).unwrap();
    assert_eq!(*seen.lock().unwrap(), [Ok(vec![1, 3]), Err(()), Ok(vec![5, 7])]);
    assert_eq!(read_partition(), Ok(vec![5, 7]));
}

#[test]
fn a_log_above_or_below_a_path_is_noticed() {
    write("select 1L id").save("s3://test/lake/t/data/k=1/a.parquet").unwrap();
    write("select 1L id").save("s3://test/lake/t/_delta_log/0.json").unwrap();
    for url in ["s3://test/lake", "s3://test/lake/t", "s3://test/lake/t/data/k=1"] {
        let reading = read().load(url).count().unwrap_err();
        let writing = write("select 2L id").mode(SaveMode::Append).save(url).unwrap_err();
        assert!([reading, writing].iter().all(|it| it.message().contains("Delta")), "{url}");
    }
}
