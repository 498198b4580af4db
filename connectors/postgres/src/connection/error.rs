//! The client library's errors as Firesteel's.

use std::error::Error as _;
use std::fmt::Display;

use firesteel_core::{Error, ErrorKind};
use tokio_postgres::error::{DbError, Severity, SqlState};

/// The error of a statement.
pub fn of_statement(error: tokio_postgres::Error) -> Error {
    let is_fatal = |it: &DbError| it.parsed_severity() != Some(Severity::Error);
    let Some(refusal) = error.as_db_error().filter(|it| !is_fatal(it)) else {
        let is_io = error.source().is_some_and(|cause| cause.is::<std::io::Error>());
        return match is_io || error.is_closed() || error.as_db_error().is_some() {
            true => lost(describe(&error)),
            false => Error::analysis(describe(&error)),
        };
    };
    let kind = match refusal.code().code().get(..2) {
        _ if *refusal.code() == SqlState::LOCK_NOT_AVAILABLE => ErrorKind::Conflict,
        Some("21" | "22" | "23") => ErrorKind::Data,
        Some("2B" | "3F" | "42") => ErrorKind::Analysis,
        Some("40") => ErrorKind::Conflict,
        _ => ErrorKind::Io,
    };
    Error::new(kind, describe(&error)).caused_by(refusal.clone())
}

pub fn lost(cause: impl Display) -> Error {
    Error::new(ErrorKind::Io, format_args!("the connection was lost ({cause}); run it again"))
}

/// The server's code for `error`, if it refused a statement and the connection lives on.
pub fn sql_state(error: &Error) -> Option<&SqlState> {
    error.source()?.downcast_ref::<DbError>().map(DbError::code)
}

pub fn describe(error: &tokio_postgres::Error) -> String {
    match (error.as_db_error(), error.source()) {
        (Some(it), _) => {
            let parts = [Some(it.message()), it.detail(), it.hint(), it.where_()];
            Vec::from_iter(parts.into_iter().flatten().map(|it| it.trim_end_matches('.')))
                .join("; ")
        }
        (None, Some(cause)) => format!("{error}: {cause}"),
        (None, None) => error.to_string(),
    }
}
