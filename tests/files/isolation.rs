//! A reader, a crash or another writer comes between any two steps of a commit, and the reverse.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use super::*;

const OLD: &str =
    "insert overwrite t select /*+ repartition(2) */ 0, id % 2, id div 2 % 2 from range(8)";

/// Each kind of commit, by the statements that make it.
const COMMITS: [&str; 7] = [
    "insert overwrite t select 1, id % 3, 0 from range(6)",
    "insert into t select 1, id % 3, id % 2 from range(6)",
    "insert into t values (1, 0, 0)",
    "insert overwrite t partition (a = 0) values (1, 1), (1, 2)",
    "insert overwrite t partition (a = 0, b = 0) values (1)",
    "set spark.sql.sources.partitionOverwriteMode = dynamic;
     insert overwrite t values (1, 0, 0), (1, 1, 1)",
    "truncate table t",
];

/// Ways to reach the table's files from the folder that holds it.
const PATHS: [&str; 5] = ["t", "", "t/a=0", "t/*/*/*.parquet", "t/**"];

fn run(session: &Session, folder: &Path, script: &str) {
    let columns = "(v int, a int, b int) using parquet partitioned by (a, b)";
    let create = format!("create or replace table t {columns} location '{}/t'", folder.display());
    session.execute(&format!("reset; {create}; {script}")).unwrap();
}

fn read(session: &Session, folder: &Path, path: &str) -> Result<Vec<String>> {
    let table = session.read().schema("v int, a int, b int").parquet(folder.join(path));
    let rows = table.text_rows(TextStyle::Hive)?.map(|row| Ok(row?.join("|")));
    let mut rows = rows.collect::<Result<Vec<_>>>()?;
    rows.sort();
    Ok(rows)
}

/// What each of the paths holds. A path may be gone.
fn views(folder: &Path) -> [Option<Vec<String>>; 5] {
    PATHS.map(|path| read(&session(), folder, path).ok())
}

fn with_old_rows() -> Sandbox {
    let sandbox = Sandbox::new();
    run(&session(), sandbox.0.path(), OLD);
    sandbox
}

/// A session on one thread that calls `hook` before each step of I/O.
fn hooked(hook: impl Fn(&'static str) + Send + Sync + 'static) -> Session {
    let session = crate::builder().threads(1).build().unwrap();
    session.with_io_hook(Arc::new(move |step| {
        hook(step);
        Ok(())
    }))
}

/// Runs `work` on a thread of its own, which has no hook.
fn aside<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| scope.spawn(work).join().unwrap())
}

fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        match entry.path().is_dir() {
            true => copy_folder(&entry.path(), &to.join(entry.file_name())),
            false => _ = fs::copy(entry.path(), to.join(entry.file_name())).unwrap(),
        }
    }
}

fn count_files(folder: &Path) -> usize {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.map(|path| if path.is_dir() { count_files(&path) } else { 1 }).sum()
}

/// A copy of the folder before a step is what a kill at that step would leave.
#[test]
fn a_kill_at_any_step_leaves_the_old_rows_or_the_new_and_the_next_write_clears_up() {
    for commit in COMMITS {
        let sandbox = with_old_rows();
        let (folder, old) = (sandbox.0.path().to_owned(), views(sandbox.0.path()));
        let crashes = Arc::new(Mutex::new(Vec::new()));
        let copies = crashes.clone();
        let writer = hooked(move |step| {
            let mut copies = copies.lock().unwrap();
            if step == "lock" || !copies.is_empty() && !["list", "open", "read"].contains(&step) {
                let copy = Sandbox::new();
                copy_folder(&folder, copy.0.path());
                copies.push(copy);
            }
        });
        run(&writer, sandbox.0.path(), commit);
        let new = views(sandbox.0.path());
        assert_ne!(old, new);

        for crashed in crashes.lock().unwrap().iter() {
            let folder = crashed.0.path();
            let found = views(folder);
            assert!(found == old || found == new, "{commit}: {found:?}");

            run(&session(), folder, "insert into t values (2, 9, 9)");
            let expected = [found[0].clone().unwrap(), vec!["2|9|9".to_owned()]].concat();
            assert_eq!(read(&session(), folder, "t").unwrap(), expected, "{commit}");
            // Nothing is left that another engine would take for data.
            let names = "select distinct input_file_name() from parquet.`{}`";
            let files = session().sql(&names.replace("{}", folder.to_str().unwrap()));
            assert_eq!(count_files(folder), rows(&files).len() + 2, "{commit}");
            assert_eq!(crashed.names(""), ["t"]);
        }
    }
}

/// Runs `check` on the old rows again and again, with a session whose first step of listing is preceded
/// by `commit`, then one a `stride` later, and so on.
fn at_each_listing(commit: &'static str, stride: usize, check: impl Fn(&Session, &Path)) {
    let original = with_old_rows();
    for moment in (0..).step_by(stride) {
        let (sandbox, steps) = (Sandbox::new(), Arc::new(AtomicUsize::new(0)));
        copy_folder(original.0.path(), sandbox.0.path());
        let (folder, counter) = (sandbox.0.path().to_owned(), steps.clone());
        let reader = hooked(move |step| {
            if step == "list" && counter.fetch_add(1, Ordering::Relaxed) == moment {
                aside(|| run(&session(), &folder, commit));
            }
        });
        check(&reader, sandbox.0.path());
        if steps.load(Ordering::Relaxed) <= moment {
            return;
        }
    }
}

#[test]
fn a_listing_that_a_commit_overtakes_starts_again() {
    for (commit, path) in COMMITS.into_iter().flat_map(|it| PATHS.map(|path| (it, path))) {
        at_each_listing(commit, 3, |reader, folder| {
            let found = read(reader, folder, path).ok();
            assert_eq!(found, read(&session(), folder, path).ok(), "{commit} {path}");
        });
    }
}

#[test]
fn all_the_scans_of_a_query_see_one_version() {
    let append_to_both = "insert into t values (1, 0, 0), (1, 1, 0)";
    for (paths, commit, may_fail) in [
        (["t", "t"], append_to_both, false),
        (["t/a=0", "t/a=1"], append_to_both, true),
        (["t/a=0", "t/a=1"], "insert into t values (1, 5, 0)", false),
    ] {
        at_each_listing(commit, 1, |reader, folder| {
            let [left, right] = paths.map(|path| {
                let table = reader.read().schema("v int").parquet(folder.join(path));
                table.select(expr("count(*)"))
            });
            match left.union(&right).collect() {
                Ok(counts) => assert_eq!(counts[0], counts[1]),
                Err(error) => assert!(may_fail && error.message().contains("changed"), "{error}"),
            }
        });
    }
}

#[test]
fn a_commit_takes_account_of_those_that_came_while_its_rows_were_made() {
    let partition = |a, v| format!("insert overwrite t partition (a = {a}) values ({v}, 0)");
    let append = |a, v| format!("insert into t values ({v}, {a}, 0)");
    let whole = "insert overwrite t values (1, 0, 0)".to_owned();
    for (first, last, expected) in [
        (partition(0, 1), partition(1, 2), "1|0|0 2|1|0"),
        (partition(0, 1), partition(0, 2), "2|0|0"),
        (append(7, 1), partition(0, 2), "1|7|0 2|0|0"),
        (append(0, 1), partition(0, 2), "2|0|0"),
        (whole.clone(), append(0, 2), "1|0|0 2|0|0"),
        (whole, partition(1, 2), "1|0|0 2|1|0"),
    ] {
        let sandbox = with_old_rows();
        let folder = sandbox.0.path().to_owned();
        let writer = hooked(move |step| {
            if step == "lock" {
                aside(|| run(&session(), &folder, &first));
            }
        });
        run(&writer, sandbox.0.path(), &last);
        let mut found = read(&session(), sandbox.0.path(), "t").unwrap();
        found.retain(|row| !row.starts_with('0'));
        assert_eq!(found.join(" "), expected, "{last}");
    }
}

#[test]
fn two_first_writers_of_a_folder_both_succeed() {
    for name in ["out", "table/k=1"] {
        for (mode, expected) in
            [(SaveMode::Append, &[1, 2][..]), (SaveMode::Overwrite, &[2]), (SaveMode::Ignore, &[1])]
        {
            let (sandbox, once) = (Sandbox::new(), std::sync::Once::new());
            let path = sandbox.path(name);
            let writer = hooked(move |step| {
                let rival = || session().dataset([1i64]).write().mode(mode).save(&path).unwrap();
                if step == "create" {
                    once.call_once(|| aside(rival));
                }
            });
            writer.dataset([2i64]).write().mode(mode).save(sandbox.path(name)).unwrap();
            let mut found = numbers(&sandbox.path(name));
            found.sort();
            assert_eq!(found, expected);
        }
    }
}

#[test]
fn every_abandoned_stage_is_swept() {
    let sandbox = Sandbox::with(&[
        (".firesteel-stage-locked/lock", ""),
        (".firesteel-stage-half-removed/data/k=1/part-0.parquet", "old"),
        ("out/.firesteel-stage-inside/lock", ""),
    ]);
    fs::create_dir(sandbox.path(".firesteel-stage-empty")).unwrap();
    session().range(0..1).write().mode(SaveMode::Append).save(sandbox.path("out")).unwrap();
    assert_eq!(sandbox.names(""), ["out"]);
    assert_eq!(sandbox.names("out").len(), 3);
}

#[test]
fn a_table_that_an_earlier_version_moved_aside_is_not_swept() {
    let sandbox = Sandbox::with(&[(".firesteel-stage-x.old/part-0.parquet", "only copy")]);
    session().range(0..1).write().save(sandbox.path("out")).unwrap();
    assert_eq!(sandbox.names(".firesteel-stage-x.old"), ["part-0.parquet"]);
}

#[test]
fn a_journal_is_honoured_only_as_far_as_it_can_be_trusted() {
    let sandbox = Sandbox::with(&[("t/a.txt", "a"), ("t/b.txt", "b"), ("outside.txt", "c")]);
    let journal = |version: u32, path: &str, size: u32| {
        let journal = format!(r#"{{"id": "", "hidden": {{"{path}": {size}}}, "marker": null}}"#);
        let record = format!(r#"{{"version": {version}, "nonce": "", "journal": {journal}}}"#);
        sandbox.put("t/_firesteel_journal", record);
    };
    let lines = || session().read().text(sandbox.path("t")).collect();
    let append = || session().dataset(["z"]).write().mode(SaveMode::Append).text(sandbox.path("t"));
    journal(1, "a.txt", 1);
    assert_eq!(lines().unwrap(), ["b"]);
    journal(2, "a.txt", 1);
    assert_fails(lines(), &["version 2", "newer"]);
    journal(1, "../outside.txt", 1);
    assert_fails(append(), &["damaged"]);
    // Another program has since used the name for a file of its own.
    journal(1, "a.txt", 99);
    append().unwrap();
    assert_eq!(lines().unwrap(), ["a", "b", "z"]);
}
