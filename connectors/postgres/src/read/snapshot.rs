//! An exported snapshot, as a parallel `pg_dump` uses: a leader keeps a transaction open, and the
//! connections that read rows import its view of the database.

use std::sync::{Arc, Mutex};

use firesteel_core::{Error, ErrorKind, Result};
use firesteel_functions::Settings;
use tokio_postgres::error::SqlState;

use crate::columns::{Column, describe_read};
use crate::connection::{Connection, lost, sql_state};
use crate::lock;
use crate::options::JdbcOptions;

const BEGIN: &str = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY";
const MOST_ATTEMPTS: usize = 10;

/// A session that waits for the leader's lock makes later ones wait too, and the server cannot see that
/// the leader in turn waits for those. So they give up.
const LOCK_TIMEOUT: &str = "SET LOCAL lock_timeout = '5s'";

/// Whether a table that the transaction has locked was truncated, rewritten or created after the
/// snapshot was taken. It would then look empty.
const IS_STALE: &str = "SELECT EXISTS (SELECT FROM pg_locks l LEFT JOIN pg_class c ON c.oid = l.relation \
    WHERE l.pid = pg_backend_pid() AND l.locktype = 'relation' \
    AND (c.oid IS NULL OR c.relfilenode NOT IN (0, pg_relation_filenode(c.oid))))";

pub struct Snapshot {
    pub options: Arc<JdbcOptions>,
    pub settings: Settings,
    pub columns: Vec<Column>,
    pub estimated_rows: Option<u64>,
    /// Whether the server keeps text as UTF-8, and so can compare it as Spark does.
    pub is_utf8: bool,
    leader: Mutex<Leader>,
}

struct Leader {
    connection: Connection,
    /// The snapshot's id. It is exported at the first scan, so that mere analysis holds no lock.
    id: Option<String>,
}

impl Snapshot {
    pub fn describe(options: Arc<JdbcOptions>, settings: Settings) -> Result<Self> {
        let mut connection = options.server.connect(&settings)?;
        let columns = describe_read(&mut connection, &options)?;
        let plan = connection.explain(&any_rows(&options))?;
        let rows = plan.first().and_then(|line| line.rsplit_once(" rows=")?.1.split(' ').next());
        let estimated_rows = rows.and_then(|rows| rows.parse().ok());
        let is_utf8 =
            connection.value("SELECT current_setting('server_encoding') = 'UTF8'", &[])?;
        let leader = Mutex::new(Leader { connection, id: None });
        Ok(Self { options, settings, columns, estimated_rows, is_utf8, leader })
    }

    /// Has `work` use the leader, inside the snapshot's transaction.
    pub fn with_leader<T>(&self, work: impl FnOnce(&mut Connection) -> Result<T>) -> Result<T> {
        self.id()?;
        work(&mut lock(&self.leader).connection)
    }

    /// A new connection that sees the snapshot.
    pub fn join(&self) -> Result<Connection> {
        let (id, mut connection) = (self.id()?, self.options.server.connect(&self.settings)?);
        // This statement takes no parameters.
        let import = format!("{BEGIN}; SET TRANSACTION SNAPSHOT '{id}'; {LOCK_TIMEOUT}");
        connection.execute_all(&import).map_err(|error| match sql_state(&error) {
            Some(_) => lost(format_args!("the one that held the snapshot: {}", error.message())),
            None => error,
        })?;
        connection.explain(&any_rows(&self.options)).map_err(|error| match sql_state(&error) {
            Some(&SqlState::LOCK_NOT_AVAILABLE) => changed("is waiting to alter or truncate"),
            _ => error,
        })?;
        Ok(connection)
    }

    fn id(&self) -> Result<String> {
        let Leader { connection, id } = &mut *lock(&self.leader);
        match id {
            Some(id) => Ok(id.clone()),
            None => Ok(id.insert(self.export(connection)?).clone()),
        }
    }

    /// A statement takes its snapshot before it waits for its locks. So the snapshot is taken again
    /// if whoever had them has replaced a table's storage.
    fn export(&self, connection: &mut Connection) -> Result<String> {
        for _ in 0..MOST_ATTEMPTS {
            connection.execute_all(BEGIN)?;
            connection.explain(&any_rows(&self.options))?;
            if connection.value(IS_STALE, &[])? {
                connection.execute_all("ROLLBACK")?;
                continue;
            } else if describe_read(connection, &self.options)? != self.columns {
                return Err(changed("has changed the columns of"));
            }
            let id: String = connection.value("SELECT pg_export_snapshot()", &[])?;
            return match id.chars().all(|c| c.is_ascii_hexdigit() || c == '-') {
                true => Ok(id),
                false => Err(Error::data(format_args!("the server calls a snapshot '{id}'"))),
            };
        }
        Err(changed("keeps rewriting"))
    }
}

/// A query that needs the right to read no particular column.
fn any_rows(options: &JdbcOptions) -> String {
    format!("SELECT FROM {}", options.source.to_sql())
}

fn changed(how: &str) -> Error {
    let message = format_args!("another session {how} the table; run the query again");
    Error::new(ErrorKind::Conflict, message)
}
