//! Tests on a real Spark cluster: `.ci/cluster target/release/cluster [NAME...]`.
//!
//! Run them in the repository's root. They have a `main` of their own, because the program is
//! also the workers.

mod answers;
mod connection;
mod errors;
mod faults;
mod processes;
mod proxy;
mod tables;

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use firesteel::prelude::*;

macro_rules! tests {
    ($($(#[$condition:meta])? $test:path,)*) => { [$($(#[$condition])? (stringify!($test), $test as fn())),*] };
}

fn main() -> ExitCode {
    firesteel::serve_if_worker();
    let tests = tests![
        answers::examples,
        answers::tpch,
        answers::rows_keep_their_order_and_a_limit_stops_early,
        answers::a_cache_is_read_again_and_released,
        answers::caches_build_on_caches,
        answers::a_job_is_deeper_than_one_statement,
        answers::workers_keep_to_the_budget,
        answers::a_query_runs_in_a_tokio_task,
        answers::a_keyless_full_join_and_a_row_index_are_spread,
        answers::a_task_has_a_thread_for_each_of_its_cores,
        #[cfg(feature = "s3")]
        answers::s3,
        #[cfg(feature = "delta")]
        answers::delta,
        tables::a_table_of_the_catalog_is_read_by_all_executors,
        tables::columns_filters_and_limits_reach_spark,
        tables::values_of_every_type_arrive_unchanged,
        tables::names_and_values_are_not_spliced,
        tables::a_databases_collation_changes_no_result,
        errors::an_error_arrives_with_its_line_after_one_try,
        errors::a_panic_arrives_with_its_line,
        errors::a_crash_in_every_try_fails_the_query,
        errors::a_capturing_closure_is_refused,
        errors::a_program_that_cannot_start_is_refused,
        errors::cancelling_leaves_no_worker,
        connection::a_server_that_is_not_there_is_named,
        connection::a_wrong_token_is_refused_and_no_token_is_shown,
        connection::tls_needs_a_trusted_certificate,
        connection::a_query_outlasts_a_broken_connection,
        faults::a_worker_is_killed,
        faults::a_worker_exits_as_if_all_were_well,
        faults::a_workers_shell_is_killed,
        faults::shuffle_files_are_deleted,
        faults::a_retry_reads_sparks_table_again,
        faults::a_retry_that_gives_other_rows_fails_the_query,
        faults::a_lost_cache_that_comes_back_changed_fails_the_query,
        faults::an_executor_is_killed,
    ];
    let wanted: Vec<_> = std::env::args().skip(1).collect();
    let is_wanted = |name: &str| wanted.is_empty() || wanted.iter().any(|part| name.contains(part));
    let mut outcome = ExitCode::SUCCESS;
    for (name, test) in tests.into_iter().filter(|(name, _)| is_wanted(name)) {
        let start = Instant::now();
        let passed = std::panic::catch_unwind(test).is_ok();
        let seconds = start.elapsed().as_secs_f64();
        println!("{seconds:5.1} s  {}  {name}", if passed { "ok" } else { "FAILED" });
        outcome = if passed { outcome } else { ExitCode::FAILURE };
    }
    outcome
}

/// A session on the cluster that shuffles however small its input is.
fn spark() -> Session {
    static SESSION: LazyLock<Session> = LazyLock::new(|| session(&variable("FIRESTEEL_MASTER")));
    SESSION.clone()
}

fn session(master: &str) -> Session {
    Session::builder().master(master).task_bytes(1).build().unwrap()
}

fn local() -> Session {
    Session::builder().master("local").build().unwrap()
}

fn variable(name: &str) -> String {
    std::env::var(name).expect("run these tests through .ci/cluster")
}

/// Another program of the same build.
fn program(name: &str) -> Command {
    Command::new(std::env::current_exe().unwrap().with_file_name(name))
}

/// What a command prints: its output if it succeeds, and otherwise its errors.
fn output(command: &mut Command) -> Result<String, String> {
    let run = command.output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if run.status.success() { Ok(text(run.stdout)) } else { Err(text(run.stderr)) }
}

/// Every file in and below `folder`.
fn files(folder: &Path) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    paths.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

/// Waits for `condition`. The limit is far off, and only keeps a failure from hanging.
#[track_caller]
fn eventually(mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < Duration::from_secs(60), "it never happened");
        std::thread::sleep(Duration::from_millis(20));
    }
}
