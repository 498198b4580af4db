//! Reads and writes against a real S3 server, which `.ci/s3` starts.

mod shared;

use std::process::Command;
use std::sync::Arc;
use std::thread;

use firesteel::prelude::*;

use self::shared::{read, write};

fn place(path: &str) -> String {
    format!("s3://test/{path}")
}

/// The server and its keys. Without them the client would look for credentials elsewhere.
fn server() -> Vec<(&'static str, String)> {
    let variable = |name| std::env::var(name).expect("run these tests through .ci/s3");
    vec![
        ("fs.s3a.endpoint", variable("TEST_S3_ENDPOINT")),
        ("fs.s3a.access.key", variable("TEST_S3_ACCESS_KEY")),
        ("fs.s3a.secret.key", variable("TEST_S3_SECRET_KEY")),
    ]
}

/// The server and its keys, for the tasks of a cluster, which are sent no keys.
fn environment() -> Vec<(&'static str, String)> {
    let names = ["AWS_ENDPOINT", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"];
    let variables = names.into_iter().zip(server().into_iter().map(|(_, value)| value));
    variables.chain([("AWS_ALLOW_HTTP", "true".to_owned())]).collect()
}

#[test]
fn an_error_keeps_the_secret() {
    let reader = read().option("fs.s3a.secret.key", "wrong-secret");
    assert!(!format!("{reader:?}").contains("wrong-secret"));
    let refused = reader.load("s3://test/any.parquet").count().unwrap_err().to_string();
    assert!(
        refused.contains("s3://test/any.parquet") && !refused.contains("wrong-secret"),
        "{refused}"
    );
}

/// Options with keys that may only list and read what is below `prefix`.
fn confined_to(prefix: &str) -> [(&'static str, String); 4] {
    let policy = serde_json::json!({"Version": "2012-10-17", "Statement": [
        {"Effect": "Allow", "Action": "s3:GetObject", "Resource": format!("arn:aws:s3:::test/{prefix}*")},
        {"Effect": "Allow", "Action": "s3:ListBucket", "Resource": "arn:aws:s3:::test",
         "Condition": {"StringLike": {"s3:prefix": format!("{prefix}*")}}},
    ]});
    let [(_, endpoint), (_, key), (_, secret)] = server().try_into().unwrap();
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
