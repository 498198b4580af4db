//! PostgreSQL tables, through the public API. `psql` sets them up and checks them.
//!
//! The ignored tests need the server that `.ci/postgres` starts.

mod connections;
mod filters;
mod options;
mod reads;
mod sql;
mod types;
mod writes;

use std::env;
use std::fmt::Debug;
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use firesteel::io::{DataReader, DataWriter};
use firesteel::prelude::*;
use firesteel::{Error, Result};

/// A new database, and a session.
struct Database {
    name: String,
    session: Session,
}

impl Database {
    #[track_caller]
    fn with(script: &str) -> Self {
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        let name = format!("test_{}_{}", std::process::id(), COUNT.fetch_add(1, Ordering::Relaxed));
        psql("postgres", &format!("create database {name}"));
        psql(&name, script);
        let builder = Session::builder().warehouse("memory").threads(4);
        Self { name, session: builder.time_zone("America/New_York").build().unwrap() }
    }

    #[track_caller]
    fn psql(&self, script: &str) -> String {
        psql(&self.name, script)
    }

    fn url(&self) -> String {
        format!("jdbc:postgresql://127.0.0.1:{}/{}", variable("PGPORT"), self.name)
    }

    fn reader(&self) -> DataReader {
        self.session.read().format("jdbc").option("url", self.url())
    }

    fn read(&self, table: &str) -> DataFrame {
        self.session.read().jdbc(&self.url(), table)
    }

    /// A writer of the rows of `query`.
    fn writer(&self, query: &str, mode: SaveMode) -> DataWriter {
        self.session.sql(query).write().mode(mode)
    }

    fn write(&self, query: &str, mode: SaveMode, table: &str) -> Result<()> {
        self.writer(query, mode).jdbc(&self.url(), table)
    }

    /// Runs Firesteel's SQL, in which `$url` is the option.
    fn execute(&self, script: &str) -> Result<()> {
        self.session.execute(&script.replace("$url", &format!("url '{}'", self.url())))
    }

    /// Makes a view of the same name.
    #[track_caller]
    fn view(&self, table: &str) {
        let options = format!("using jdbc options ($url, dbtable '{table}')");
        self.execute(&format!("create or replace temp view {table} {options}")).unwrap();
    }

    #[track_caller]
    fn rows(&self, query: &str) -> Vec<Row> {
        self.session.sql(query).collect().unwrap()
    }

    /// Waits until a `query` of the server gives true.
    #[track_caller]
    fn await_true(&self, query: &str) {
        let start = Instant::now();
        while self.psql(query) != "t" {
            assert!(start.elapsed() < Duration::from_secs(60), "never true: {query}");
            std::thread::sleep(Duration::from_millis(20));
        }
    }

    #[track_caller]
    fn await_no_connections(&self) {
        self.await_true(
            "select count(*) = 0 from pg_stat_activity
             where datname = current_database() and application_name = 'firesteel'",
        );
    }
}

#[track_caller]
fn variable(name: &str) -> String {
    assert!(env::var_os("TEST_POSTGRES_CERTIFICATES").is_some(), "run this by .ci/postgres");
    env::var(name).unwrap()
}

fn psql_command(database: &str, script: &str) -> Command {
    let mut command = Command::new("psql");
    command.args(["-XqAt", "--host=127.0.0.1", "--port", &variable("PGPORT")]);
    command.args(["--dbname", database, "--command", script]).env("PGTZ", "UTC");
    command
}

#[track_caller]
fn psql(database: &str, script: &str) -> String {
    let output = psql_command(database, script).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim_end().to_owned()
}

#[track_caller]
fn assert_fails<T: Debug>(outcome: Result<T>, words: &str) -> Error {
    let error = outcome.unwrap_err();
    assert!(error.to_string().contains(words), "no `{words}` in: {error}");
    error
}
