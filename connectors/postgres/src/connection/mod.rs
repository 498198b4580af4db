//! A blocking connection to a server.

mod error;
mod password;
mod server;
mod socket;
mod tls;
mod verifier;

use std::io;
use std::net::{SocketAddr, ToSocketAddrs};
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use firesteel_core::{Error, Result};
use firesteel_exec::check_cancelled;
use firesteel_functions::Settings;
use tokio_postgres::types::{FromSqlOwned, ToSql};
use tokio_postgres::{Client, Config, Row};

pub use self::error::{lost, sql_state};
pub use self::server::Server;
use self::socket::{Executor, Socket};
use self::tls::{Connector, Encrypted};

/// How long a connection that is dropped waits for the server.
const CLOSE_TIMEOUT: Duration = Duration::from_secs(2);

/// The first three fix the text of values, and the fourth the order of a table's rows. A transaction
/// is idle while the engine computes.
const SETTINGS: &str = "SET DateStyle = ISO; SET IntervalStyle = postgres; \
    SET extra_float_digits = 3; SET synchronize_seqscans = off; \
    SET idle_in_transaction_session_timeout = 0";

pub type Parameters<'a> = &'a [&'a (dyn ToSql + Sync)];
type Outcome<T> = Result<T, tokio_postgres::Error>;
type Protocol = tokio_postgres::Connection<Socket, Encrypted>;

/// Dropping it rolls back any transaction.
pub struct Connection {
    /// It is dropped before the `pump`, which then says goodbye to the server.
    client: Client,
    pump: Pump,
    address: SocketAddr,
    tls: Connector,
    timeout: Option<Duration>,
    /// Whether the server may be at work on a statement.
    is_busy: bool,
    pub is_cancellable: bool,
}

/// Moves the client's messages while it is polled.
struct Pump {
    /// It is gone once the connection has ended.
    protocol: Option<Protocol>,
    executor: Arc<Executor>,
}

impl Server {
    /// Logs in. The connection has the session's time zone, as it has the JVM's in Spark.
    pub fn connect(&self, settings: &Settings) -> Result<Connection> {
        let mut connection = self.log_in()?;
        connection.execute_all(SETTINGS)?;
        // A zone in POSIX's form has its sign reversed.
        let offset = settings.time_zone.to_offset(settings.now).seconds();
        let (sign, minutes) = (if offset > 0 { '-' } else { '+' }, offset.abs() / 60);
        let posix = format!("UTC{sign}{}:{:02}", minutes / 60, minutes % 60);
        connection.set("TimeZone", settings.time_zone.iana_name().unwrap_or(&posix))?;
        if let Some(schemas) = &self.search_path {
            connection.set("search_path", schemas)?;
        }
        if let Some(timeout) = self.query_timeout {
            connection.set("statement_timeout", &format!("{}s", timeout.as_secs()))?;
        }
        if let Some(sql) = &self.init_statement {
            connection.execute_all(sql).map_err(|it| it.within("`sessionInitStatement`"))?;
        }
        Ok(connection)
    }

    fn log_in(&self) -> Result<Connection> {
        let failed = |cause: String| Error::io("connect", cause);
        let mut config = Config::new();
        config.user(&self.user).dbname(&self.database).application_name(&self.application_name);
        config.ssl_mode(self.tls.negotiation());
        self.startup_options.iter().for_each(|options| _ = config.options(options));
        self.find_password().into_iter().for_each(|password| _ = config.password(password));
        let tls = self.tls.connector(&self.host)?;
        let (address, (socket, executor)) = self.dial().map_err(|it| failed(it.to_string()))?;
        let mut login = pin!(config.connect_raw(socket, tls.clone()));
        let is_cancelled = || check_cancelled().is_err();
        let outcome =
            executor.block_on(self.connect_timeout, is_cancelled, |it| login.as_mut().poll(it));
        let outcome = outcome.map_err(|it| failed(it.to_string()))?.ok_or_else(cancelled)?;
        let (client, protocol) = outcome.map_err(|it| match error::describe(&it) {
            cause if cause.ends_with("password missing") => failed(
                "the server wants a password; give the option `password`, or set PGPASSWORD".into(),
            ),
            cause => failed(cause),
        })?;
        Ok(Connection {
            client,
            pump: Pump { protocol: Some(protocol), executor },
            address,
            tls,
            timeout: self.socket_timeout,
            is_busy: false,
            is_cancellable: true,
        })
    }

    fn dial(&self) -> io::Result<(SocketAddr, (Socket, Arc<Executor>))> {
        let mut outcome = Err(io::Error::other("the host has no address"));
        for address in (&*self.host, self.port).to_socket_addrs()? {
            outcome =
                outcome.or_else(|_| Ok((address, socket::connect(address, self.connect_timeout)?)));
        }
        outcome
    }
}

impl Connection {
    /// Runs some `requests` to their end.
    pub fn run<T>(&mut self, requests: impl AsyncFnOnce(&Client) -> Outcome<T>) -> Result<T> {
        let Self {
            client,
            pump: Pump { protocol, executor },
            timeout,
            is_busy,
            is_cancellable,
            ..
        } = self;
        let (mut requests, mut ending) = (pin!(requests(client)), None);
        let should_stop = || *is_cancellable && check_cancelled().is_err();
        let outcome = executor.block_on(*timeout, should_stop, |context| {
            let outcome = requests.as_mut().poll(context);
            if let Some(Poll::Ready(end)) = protocol.as_mut().map(|it| Pin::new(it).poll(context)) {
                // Dropping it wakes the requests, which then fail.
                (ending, *protocol) = (end.err(), None);
            }
            outcome
        });
        *is_busy |= !matches!(outcome, Ok(Some(_)));
        let outcome = outcome.map_err(lost)?.ok_or_else(cancelled)?;
        outcome.map_err(|it| error::of_statement(ending.filter(|_| it.is_closed()).unwrap_or(it)))
    }

    /// Runs one statement.
    pub fn execute(&mut self, sql: &str) -> Result<()> {
        self.run(async |client| client.execute(sql, &[]).await).map(drop)
    }

    /// Runs statements with semicolons between them.
    pub fn execute_all(&mut self, sql: &str) -> Result<()> {
        self.run(async |client| client.batch_execute(sql).await)
    }

    pub fn query(&mut self, sql: &str, parameters: Parameters<'_>) -> Result<Vec<Row>> {
        self.run(async |client| client.query(sql, parameters).await)
    }

    /// Runs a query of one row and one column.
    pub fn value<T: FromSqlOwned>(&mut self, sql: &str, parameters: Parameters<'_>) -> Result<T> {
        self.run(async |client| client.query_one(sql, parameters).await?.try_get(0))
    }

    /// The lines of the server's plan for `query`. Its tables are locked as a read locks them.
    pub fn explain(&mut self, query: &str) -> Result<Vec<String>> {
        self.run(async |client| client.query_scalar(&format!("EXPLAIN {query}"), &[]).await)
    }

    /// Says whether a statement is under way between calls, as a `COPY` is.
    pub fn set_busy(&mut self, is_busy: bool) {
        self.is_busy = is_busy;
    }

    fn set(&mut self, name: &str, value: &str) -> Result<()> {
        self.query("SELECT set_config($1, $2, false)", &[&name, &value]).map(drop)
    }

    /// The server notices a closed socket only when it next has something to send.
    fn cancel_statement(&self) -> io::Result<()> {
        let (socket, executor) = socket::connect(self.address, Some(CLOSE_TIMEOUT))?;
        let token = self.client.cancel_token();
        let mut request = pin!(token.cancel_query_raw(socket, self.tls.clone()));
        executor.block_on(Some(CLOSE_TIMEOUT), || false, |it| request.as_mut().poll(it)).map(drop)
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        if self.is_busy && self.pump.protocol.take().is_some() {
            _ = self.cancel_statement();
        }
    }
}

impl Drop for Pump {
    /// Without a goodbye, the server logs the end of the connection as a fault.
    fn drop(&mut self) {
        if let Some(protocol) = &mut self.protocol {
            _ = self.executor.block_on(
                Some(CLOSE_TIMEOUT),
                || false,
                |it| Pin::new(&mut *protocol).poll(it),
            );
        }
    }
}

fn cancelled() -> Error {
    check_cancelled().err().unwrap_or_else(|| Error::internal("a wait ended for no reason"))
}
