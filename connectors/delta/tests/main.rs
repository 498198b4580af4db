//! Delta Lake tables, through the public API.

mod alter;
mod changes;
mod concurrency;
mod crashes;
mod golden;
mod maintenance;
mod reads;
mod typed;
mod writes;

use std::fs;
use std::path::PathBuf;

use firesteel::io::{DataWriter, SaveMode};
use firesteel::{DataFrame, Error, ErrorKind, Result, Session, TextStyle};
use tempfile::TempDir;

/// A warehouse, and a session on it. In its statements `$t` is a Delta table in the folder `t` beside that.
struct Lake {
    folder: TempDir,
    session: Session,
}

impl Lake {
    #[track_caller]
    fn new(script: &str) -> Self {
        let folder = TempDir::new().unwrap();
        let lake = Self { session: session_in(&folder), folder };
        lake.run(script);
        lake
    }

    /// A session that knows nothing of the others, as another process would not.
    fn another(&self) -> Session {
        session_in(&self.folder)
    }

    fn path(&self) -> PathBuf {
        self.folder.path().join("t")
    }

    fn sql(&self, text: &str) -> String {
        text.replace("$t", &format!("delta.`{}`", self.path().display()))
    }

    #[track_caller]
    fn run(&self, script: &str) {
        self.session.execute(&self.sql(script)).unwrap_or_else(|error| panic!("{error}"));
    }

    /// The rows of `query` in sorted order, which this session and a new one agree on.
    #[track_caller]
    fn rows(&self, query: &str) -> Vec<String> {
        let rows = |session: &Session| lines(&session.sql(&self.sql(query)));
        let own = rows(&self.session).unwrap_or_else(|error| panic!("{error}"));
        assert_eq!(own, rows(&self.another()).unwrap());
        own
    }

    #[track_caller]
    fn refuses(&self, script: &str, words: &str) -> Error {
        let error = self.session.execute(&self.sql(script)).unwrap_err();
        assert!(error.message().contains(words), "{error}");
        error
    }

    fn writer(&self, query: &str, mode: SaveMode) -> DataWriter {
        self.session.sql(&self.sql(query)).write().mode(mode)
    }

    /// The names of the Parquet files directly in the table's folder.
    fn files(&self) -> Vec<String> {
        let names = fs::read_dir(self.path())
            .unwrap()
            .map(|it| it.unwrap().file_name().into_string().unwrap());
        names.filter(|name| name.ends_with(".parquet")).collect()
    }

    fn commit_path(&self, version: u64) -> PathBuf {
        self.path().join(format!("_delta_log/{version:020}.json"))
    }

    fn commit(&self, version: u64) -> String {
        fs::read_to_string(self.commit_path(version)).unwrap()
    }

    fn edit_commit(&self, version: u64, from: &str, to: &str) {
        let commit = self.commit(version);
        assert!(commit.contains(from), "{commit}");
        fs::write(self.commit_path(version), commit.replace(from, to)).unwrap();
    }
}

fn session_in(folder: &TempDir) -> Session {
    let builder = Session::builder().warehouse(folder.path().join("warehouse"));
    builder.threads(2).time_zone("America/Los_Angeles").build().unwrap()
}

fn lines(rows: &DataFrame) -> Result<Vec<String>> {
    let lines = rows.text_rows(TextStyle::Hive)?.map(|row| Ok(row?.join(" ")));
    let mut lines = lines.collect::<Result<Vec<_>>>()?;
    lines.sort_unstable();
    Ok(lines)
}
