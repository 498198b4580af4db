//! Reads and writes against a real NameNode and DataNodes, which `.ci/hadoop` starts.

mod hdfs_commits;
mod shared;

use std::process::Command;

use firesteel::prelude::*;

use self::shared::{ids, read, write};

fn place(path: &str) -> String {
    format!(
        "{}/test/{path}",
        std::env::var("TEST_HDFS").expect("run these tests through .ci/hadoop")
    )
}

/// A URL says all that a client needs, so there are no options and no variables.
fn server() -> Vec<(&'static str, String)> {
    Vec::new()
}

fn environment() -> Vec<(&'static str, String)> {
    Vec::new()
}

/// Runs Hadoop's own `hdfs dfs`, and gives what it prints.
fn dfs(arguments: &[&str]) -> String {
    let variable = |name| std::env::var(name).unwrap();
    let classes = format!("{}:{}/jars/*", variable("HADOOP_CONF_DIR"), variable("SPARK_HOME"));
    let mut java = Command::new("java");
    java.args(["-XX:TieredStopAtLevel=1", "-cp", &classes, "org.apache.hadoop.fs.FsShell"]);
    let output = java.args(arguments).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn a_path_has_many_spellings() {
    write("select 1L id").save("hdfs:///test/spelled/t").unwrap();
    write("select 2L id").mode(SaveMode::Append).save(place("./spelled//u/../t/")).unwrap();
    for url in [&place("spelled/t"), "hdfs:/test/spelled/t", "hdfs:///test/x/../spelled/*"] {
        assert_eq!(ids(&read().parquet(url)), [1, 2], "{url}");
    }
}

#[test]
fn a_folder_of_more_files_than_one_listing_holds_is_read_whole() {
    write("select /*+ repartition(1100) */ id from range(20000)").csv(place("many")).unwrap();
    let rows = read().schema("id bigint").csv(place("many"));
    assert_eq!(ids(&rows.sort("id")), Vec::from_iter(0..20_000));
}

#[test]
fn a_file_that_is_replaced_after_the_listing_fails_the_query() {
    let url = place("replaced.txt");
    write("select 'old'").save(&url).unwrap();
    let replace = move |step: &str| {
        let replace =
            || write("select 'new'").mode(SaveMode::Overwrite).save(place("replaced.txt"));
        if step == "open" {
            std::thread::spawn(replace).join().unwrap().unwrap();
        }
        Ok(())
    };
    let session = Session::new().with_io_hook(std::sync::Arc::new(replace));
    let failure = session.read().text(&url).collect().unwrap_err();
    assert!(failure.message().contains("changed while the query ran"), "{failure}");
}

#[test]
fn an_overwrite_keeps_the_permissions_of_a_file() {
    let url = place("private.csv");
    write("select 1").save(&url).unwrap();
    dfs(&["-chmod", "600", &url]);
    write("select 2").mode(SaveMode::Overwrite).save(&url).unwrap();
    assert_eq!(dfs(&["-stat", "%a", &url]).trim(), "600");
}

#[test]
fn errors_are_one_line_with_the_place_and_the_remedy() {
    write("select 1").save(place("plain.csv")).unwrap();
    // It hangs up on each client. A port that was merely free could go to another server.
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let closed = listener.local_addr().unwrap();
    std::thread::spawn(move || listener.incoming().for_each(drop));
    for (url, remedy) in [
        (place("../forbidden/t"), "HADOOP_USER_NAME"),
        (place("plain.csv/t"), "is not a directory"),
        (place("a:b"), "Invalid"),
        (format!("hdfs://{closed}/t"), "check the address"),
    ] {
        let failure = write("select 1").save(&url).unwrap_err();
        let message = failure.message();
        assert!(message.contains(&url) && message.contains(remedy), "{failure}");
        assert_eq!(message.lines().count(), 1, "{failure}");
    }
}
