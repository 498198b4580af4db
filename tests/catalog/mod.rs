//! Databases, tables and views that last in a warehouse.

mod sharing;
mod tables;
mod views;

use std::path::PathBuf;

use firesteel::Session;
use tempfile::TempDir;

use crate::sql::{answer, failure};

/// A folder that will hold a warehouse.
struct Home(TempDir);

impl Home {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn session(&self) -> Session {
        Session::builder().warehouse(self.path("warehouse")).threads(2).build().unwrap()
    }

    /// A new session that has run `script`, in which `$` is this folder.
    #[track_caller]
    fn run(&self, script: &str) -> Session {
        let session = self.session();
        session.execute(&script.replace('$', self.0.path().to_str().unwrap())).unwrap();
        session
    }

    /// How many tables of the default database have a folder.
    fn folders(&self) -> usize {
        self.path("warehouse/default.db").read_dir().unwrap().count()
    }
}

#[track_caller]
fn refused(session: &Session, statement: &str, words: &str) {
    let error = failure(session, statement);
    assert!(error.message().contains(words), "{error}");
}
