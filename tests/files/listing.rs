use std::fs;

use super::*;

fn lines(paths: impl firesteel::io::IntoPaths) -> Vec<String> {
    session().read().text(paths).collect().unwrap()
}

fn logs() -> Sandbox {
    Sandbox::with(&[
        ("logs/b.txt", "b"),
        ("logs/a.txt", "a"),
        ("logs/old/c.log", "c"),
        ("logs/_SUCCESS", "marker"),
        ("logs/.a.txt.swp", "hidden"),
        ("logs/_temporary/d.txt", "unfinished"),
    ])
}

#[test]
fn a_folder_is_read_in_order_without_markers_and_hidden_files() {
    assert_eq!(lines(logs().path("logs")), ["a", "b", "c"]);
}

#[test]
fn a_list_keeps_its_own_order_and_may_name_a_hidden_file() {
    let sandbox = logs();
    let paths = ["logs/b.txt", "logs/.a.txt.swp", "logs/a.txt"].map(|name| sandbox.path(name));
    assert_eq!(lines(paths), ["b", "hidden", "a"]);
}

#[test]
fn globs_match_each_file_once() {
    let sandbox = logs();
    for (glob, expected) in [
        ("logs/*.txt", "ab"),
        ("logs/*", "abc"),
        ("l?gs/[b-z].txt", "b"),
        ("logs/{b,a,a}.txt", "ab"),
        ("logs/{old/c.log,a.*}", "ac"),
        ("**/*.log", "c"),
        ("logs/**", "abc"),
    ] {
        assert_eq!(lines(sandbox.path(glob)).concat(), expected, "{glob}");
    }
}

#[test]
fn a_real_name_comes_before_a_glob() {
    let sandbox = Sandbox::with(&[("run[1].txt", "brackets"), ("run1.txt", "plain")]);
    assert_eq!(lines(sandbox.path("run[1].txt")), ["brackets"]);
}

#[test]
fn a_path_that_finds_nothing_is_named() {
    let sandbox = logs();
    for missing in ["logs/z.txt", "logs/*.csv", "nowhere/*"] {
        let paths = [sandbox.path("logs/a.txt"), sandbox.path(missing)];
        assert_fails(session().read().text(paths).count(), &[missing, "no such file"]);
    }
}

#[test]
fn files_are_listed_afresh_for_each_query() {
    let sandbox = Sandbox::new();
    let lines = session().read().text(sandbox.path("logs"));
    assert!(lines.count().is_err());
    sandbox.put("logs/a.txt", "one");
    assert_eq!(lines.collect().unwrap(), ["one"]);
    sandbox.put("logs/a.txt", "changed");
    sandbox.put("logs/b.txt", "added");
    assert_eq!(lines.collect().unwrap(), ["changed", "added"]);
    fs::remove_file(sandbox.path("logs/a.txt")).unwrap();
    assert_eq!(lines.collect().unwrap(), ["added"]);
}

#[test]
fn many_small_files_keep_their_order_in_few_partitions() {
    let sandbox = Sandbox::new();
    let names: Vec<_> = (0..1000).map(|number| format!("{number:04}")).collect();
    names.iter().for_each(|name| sandbox.put(&format!("in/{name}.txt"), name));
    let lines = session().read().text(sandbox.path("in"));
    assert_eq!(lines.collect().unwrap(), names);

    lines.coalesce(1000).write().text(sandbox.path("out")).unwrap();
    assert!((4..50).contains(&sandbox.names("out").len()));
}

#[cfg(unix)]
#[test]
fn links_are_followed_but_not_in_circles() {
    let sandbox = Sandbox::with(&[("logs/a.txt", "a"), ("elsewhere/b.txt", "b")]);
    std::os::unix::fs::symlink("../elsewhere", sandbox.path("logs/more")).unwrap();
    std::os::unix::fs::symlink("..", sandbox.path("logs/up")).unwrap();
    assert_eq!(lines(sandbox.path("logs")), ["a", "b"]);
}

#[test]
fn input_file_name_tells_the_file_of_each_row() {
    let sandbox = logs();
    let query = format!(
        "select value, input_file_name() from text.`{}` where input_file_name() like '%.txt'",
        sandbox.path("logs").display()
    );
    let row = |name| format!("{name}|{}.txt", sandbox.path("logs").join(name).display());
    assert_eq!(rows(&session().sql(&query)), [row("a"), row("b")]);
}

#[test]
fn the_extension_tells_the_format_only_where_it_is_clear() {
    let sandbox = Sandbox::with(&[("a.csv", "n\n1"), ("b.json", "{}"), ("c.dat", "")]);
    let load = |name| session().read().load(sandbox.path(name));
    assert_eq!(rows(&load("a.csv")), ["1"]);
    assert_fails(load("c.dat").count(), &["c.dat", "format"]);
    assert_fails(load("[ab]*").count(), &["a.csv", "b.json", "differ in format"]);
}

#[test]
fn unknown_options_and_stores_are_refused() {
    let path = logs();
    let misspelled = session().read().option("wholeTxt", true).text(path.path("logs"));
    assert_fails(misspelled.count(), &["wholeTxt", "did you mean `wholeText`"]);
    assert_fails(session().read().text("gopher://host/a.txt").count(), &["gopher://host"]);
}
