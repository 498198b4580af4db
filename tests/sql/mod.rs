//! SQL, through `Session::sql`.

mod cases;
mod chars;
mod files;
mod limits;
mod statements;
mod unsigned;

use firesteel::{DataFrame, Result, Session, TextStyle};

/// Each row as text, with ` | ` between its cells.
pub fn lines(frame: &DataFrame) -> Result<Vec<String>> {
    frame.text_rows(TextStyle::Hive)?.map(|row| Ok(row?.join(" | "))).collect()
}

#[track_caller]
pub fn answer(session: &Session, query: &str) -> Vec<String> {
    lines(&session.sql(query)).unwrap()
}

#[track_caller]
pub fn failure(session: &Session, statement: &str) -> firesteel::Error {
    lines(&session.sql(statement)).unwrap_err()
}
