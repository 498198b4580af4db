//! Commits, and learns the outcome from the server if the connection is lost meanwhile.

use std::thread::sleep;
use std::time::Duration;

use firesteel_core::{Error, ErrorKind, Result};
use firesteel_exec::check_cancelled;

use crate::connection::{Connection, sql_state};

const ATTEMPTS: usize = 20;
const PAUSE: Duration = Duration::from_millis(250);

pub fn commit(mut connection: Connection, connect: impl Fn() -> Result<Connection>) -> Result<()> {
    let id: i64 = connection.value("SELECT txid_current()", &[])?;
    check_cancelled()?;
    connection.is_cancellable = false;
    let error = match connection.execute_all("COMMIT") {
        Err(error) if sql_state(&error).is_none() => error,
        outcome => return outcome,
    };
    drop(connection);
    for _ in 0..ATTEMPTS {
        let status =
            connect().and_then(|mut it| it.value::<String>("SELECT txid_status($1)", &[&id]));
        match status.as_deref() {
            Ok("committed") => return Ok(()),
            Ok("aborted") => return Err(error),
            _ if check_cancelled().is_err() => break,
            _ => sleep(PAUSE),
        }
    }
    Err(Error::new(
        ErrorKind::Io,
        format_args!(
            "the connection was lost during the commit, so all the rows or none were written; \
         `SELECT txid_status({id})` tells which"
        ),
    ))
}
