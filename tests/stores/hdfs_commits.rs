//! What renames give the commits of HDFS: new folders appear whole, and locks fence.

use std::collections::BTreeSet;
use std::io::{self, BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{env, thread};

use super::*;

const STEPS: [&str; 6] = ["upload", "lock", "journal", "rename", "remove", "stamp"];
const HALTED: &str = "halted";

/// A stopped child process. Dropping it kills it, so that a failing test leaves none behind.
struct Halted(Child);

impl Drop for Halted {
    fn drop(&mut self) {
        _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

fn overwrite(session: &Session, first: i64, url: &str) -> firesteel::Result<()> {
    let rows = session.sql(&format!("select id, id % 2 k from range({first}, {first} + 4)"));
    rows.write().mode(SaveMode::Overwrite).partition_by("k").parquet(url)
}

/// The first of the four ids that one overwrite left, or `None` if there is no such path.
fn contents(url: &str) -> Option<i64> {
    let table = read().parquet(url);
    if table.count().is_err_and(|error| error.message().contains("no such file")) {
        return None;
    }
    let found = ids(&table.sort("id"));
    assert_eq!(found, Vec::from_iter(found[0]..found[0] + 4), "{url}");
    Some(found[0])
}

fn signal(name: &str, process: u32) {
    let kill = Command::new("sh").args(["-c", &format!("kill -{name} {process}")]).status();
    assert!(kill.unwrap().success());
}

/// A writer of the ids from 10 on that has stopped before its step `number`, unless it had fewer.
fn halted_writer(url: &str, number: usize) -> Option<Halted> {
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(["hdfs_commits::child_writer", "--exact", "--ignored", "--nocapture"]);
    command.env("WRITER_URL", url).env("WRITER_STEP", number.to_string());
    let mut child =
        command.stdout(Stdio::null()).stderr(Stdio::piped()).stdin(Stdio::piped()).spawn().unwrap();
    let mut line = String::new();
    BufReader::new(child.stderr.as_mut().unwrap()).read_line(&mut line).unwrap();
    if line.trim() != HALTED {
        assert!(child.wait().unwrap().success(), "{line}");
        return None;
    }
    // This stops its heartbeats too.
    signal("STOP", child.id());
    Some(Halted(child))
}

#[test]
#[ignore = "the other tests run it as a child process"]
fn child_writer() {
    let steps = AtomicUsize::new(env::var("WRITER_STEP").unwrap().parse().unwrap());
    let session = Session::new().with_io_hook(Arc::new(move |step| {
        if STEPS.contains(&step) && steps.fetch_sub(1, Ordering::SeqCst) == 0 {
            eprintln!("{HALTED}");
            io::stdin().read_line(&mut String::new())?;
        }
        Ok(())
    }));
    overwrite(&session, 10, &env::var("WRITER_URL").unwrap()).unwrap();
}

/// For each step of a commit, a table in `folder` whose writer has stopped there.
fn halted_at_each_step(folder: &str, exists: bool) -> Vec<(String, Halted)> {
    let halt = |number| {
        let url = place(&format!("{folder}/{number}"));
        if exists {
            overwrite(&Session::new(), 0, &url).unwrap();
        }
        halted_writer(&url, number).map(|child| (url, child))
    };
    (0..).map_while(halt).collect()
}

/// Overwrites each table with the ids from 20 on. Most must wait for a lease, so all do at once.
fn take_over(tables: &[(String, Halted)]) {
    thread::scope(|scope| {
        for (url, _) in tables {
            scope.spawn(move || overwrite(&Session::new(), 20, url).unwrap());
        }
    });
}

fn kill(tables: &mut [(String, Halted)]) {
    for (_, Halted(child)) in tables {
        child.kill().and_then(|()| child.wait()).unwrap();
    }
}

#[test]
fn a_killed_first_write_leaves_no_folder() {
    let mut tables = halted_at_each_step("first", false);
    kill(&mut tables);
    assert!(tables.len() >= 5);
    assert!(tables.iter().all(|(url, _)| contents(url).is_none()));
    assert_eq!(contents(&place(&format!("first/{}", tables.len()))), Some(10));
}

#[test]
fn a_killed_overwrite_leaves_the_old_rows_or_the_new_and_the_next_clears_up() {
    let mut tables = halted_at_each_step("killed", true);
    kill(&mut tables);
    let mut seen = Vec::from_iter(tables.iter().map(|(url, _)| contents(url)));
    seen.dedup();
    assert_eq!(seen, [Some(0), Some(10)]);

    take_over(&tables);
    assert!(tables.iter().all(|(url, _)| contents(url) == Some(20)));
    // Other engines know no journal, so no other part may be left.
    let listing = dfs(&["-ls", "-R", "-C", &place("killed")]);
    let visible = Vec::from_iter(listing.lines().filter(|path| !path.contains("/.")));
    let parts = visible.iter().filter(|path| path.ends_with(".parquet"));
    assert_eq!(parts.count(), 2 * (tables.len() + 1), "{listing}");
    let markers = BTreeSet::from_iter(visible.iter().filter_map(|it| Some(it.split_once("/_")?.1)));
    assert_eq!(markers, ["SUCCESS", "firesteel_commit"].into());
}

#[test]
fn a_writer_that_stalls_and_loses_its_lock_changes_nothing() {
    let tables = halted_at_each_step("stalled", true);
    take_over(&tables);
    let resume = |(url, mut writer): (String, Halted)| {
        let Halted(child) = &mut writer;
        signal("CONT", child.id());
        child.stdin = None;
        let printed = io::read_to_string(child.stderr.take().unwrap()).unwrap();
        let has_won = child.wait().unwrap().success();
        // One that had not yet taken the lock commits now.
        assert!(has_won || printed.contains("another took over"), "{printed}");
        assert_eq!(contents(&url), Some(if has_won { 10 } else { 20 }), "{url}");
        has_won
    };
    let mut outcomes = Vec::from_iter(tables.into_iter().map(resume));
    outcomes.dedup();
    assert_eq!(outcomes, [true, false]);
}
