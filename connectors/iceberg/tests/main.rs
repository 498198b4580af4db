//! Iceberg tables, through the public API.
//!
//! The tables in `samples/` were written by Spark 4.1 and Iceberg 1.11, in `write_samples` of
//! `.ci/iceberg.py`. Its option `--samples` makes them again.

mod append;
mod faults;
mod mock;
mod pruning;
mod rest;
mod spark;

use std::fs;
use std::path::{Path, PathBuf};

use firesteel::prelude::*;
use serde_json::Value as Json;
use tempfile::TempDir;

/// A session, and a folder for a table that its SQL calls `$t`.
struct Fixture {
    session: Session,
    folder: TempDir,
}

impl Fixture {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let builder = Session::builder().warehouse(folder.path().join("warehouse"));
        Self { session: builder.time_zone("UTC").build().unwrap(), folder }
    }

    /// With a copy of one of Spark's tables.
    fn sample(name: &str) -> Self {
        let (fixture, source) = (Self::new(), Path::new("tests/samples").join(name));
        for file in files_below(&source) {
            let copy = fixture.path().join(file.strip_prefix(&source).unwrap());
            fs::create_dir_all(copy.parent().unwrap()).unwrap();
            fs::copy(file, copy).unwrap();
        }
        fixture
    }

    /// A new session, which remembers nothing of the table.
    fn reopened(self) -> Self {
        Self { session: Self::new().session, folder: self.folder }
    }

    fn path(&self) -> PathBuf {
        self.folder.path().join("t")
    }

    fn spelled(&self, sql: &str) -> String {
        sql.replace("$t", &format!("iceberg.`{}`", self.path().display()))
    }

    #[track_caller]
    fn run(&self, script: &str) {
        self.session.execute(&self.spelled(script)).unwrap();
    }

    #[track_caller]
    fn rows(&self, query: &str) -> Vec<Row> {
        self.session.sql(&self.spelled(query)).collect().unwrap()
    }

    #[track_caller]
    fn ids(&self, query: &str) -> Vec<i64> {
        let rows = self.rows(query);
        let mut ids = Vec::from_iter(rows.iter().map(|row| row.values()[0].as_i64().unwrap()));
        ids.sort_unstable();
        ids
    }

    #[track_caller]
    fn assert_fails(&self, script: &str, expected: &str) {
        let error = self.session.execute(&self.spelled(script)).expect_err(script);
        assert!(error.message().contains(expected), "{script}: {error}");
    }

    /// The table's files whose paths have `part`, in order.
    fn files(&self, part: &str) -> Vec<PathBuf> {
        let files = files_below(&self.path()).into_iter();
        files.filter(|file| file.to_str().unwrap().contains(part)).collect()
    }

    /// Changes the last metadata file in place.
    fn edit_metadata(&self, edit: impl FnOnce(&mut Json)) {
        let version = fs::read_to_string(self.path().join("metadata/version-hint.text")).unwrap();
        let path = self.path().join(format!("metadata/v{version}.metadata.json"));
        let mut json = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
        edit(&mut json);
        fs::write(path, json.to_string()).unwrap();
    }
}

fn files_below(path: &Path) -> Vec<PathBuf> {
    let Ok(children) = fs::read_dir(path) else {
        return Vec::from_iter(path.is_file().then(|| path.to_owned()));
    };
    let mut files = Vec::from_iter(children.flat_map(|child| files_below(&child.unwrap().path())));
    files.sort();
    files
}
