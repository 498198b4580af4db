//! Finding, reading and writing files, and the columnar formats.

mod caches;
mod commits;
mod compression;
mod concurrent;
mod corrupt;
mod file_names;
mod isolation;
mod listing;
mod logs;
mod metadata;
mod overwrites;
mod parquet;
mod partitions;
mod paths;
mod round_trip;
mod samples;
mod skipped;
mod stress;
mod writes;

use std::fs;
use std::path::{Path, PathBuf};

use firesteel::prelude::*;
use firesteel::{Result, TextStyle};
use tempfile::TempDir;

fn session() -> Session {
    crate::builder().threads(3).time_zone("UTC").build().unwrap()
}

/// A temporary folder.
struct Sandbox(TempDir);

impl Sandbox {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// A folder with these files and their text.
    fn with(files: &[(&str, &str)]) -> Self {
        let sandbox = Self::new();
        files.iter().for_each(|(name, text)| sandbox.put(name, text));
        sandbox
    }

    fn put(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// The names directly in a folder, in order.
    fn names(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(folder)).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }
}

/// Each row as text, with `|` between its values.
fn rows<T>(dataset: &Dataset<T>) -> Vec<String> {
    dataset.text_rows(TextStyle::Hive).unwrap().map(|row| row.unwrap().join("|")).collect()
}

/// The columns, as in `struct<id:bigint>`.
fn columns<T>(dataset: &Dataset<T>) -> String {
    DataType::Struct(dataset.schema().unwrap()).to_string()
}

/// The numbers in the only column of some Parquet files.
fn numbers(path: &Path) -> Vec<i64> {
    rows(&session().read().parquet(path)).iter().map(|row| row.parse().unwrap()).collect()
}

#[track_caller]
fn assert_fails<T>(outcome: Result<T>, parts: &[&str]) {
    let message = outcome.err().expect("it should fail").to_string();
    assert!(parts.iter().all(|part| message.contains(part)), "{message}");
}
