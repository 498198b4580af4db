//! The session: its threads, its catalog, and query execution.

mod builder;
mod engine;
mod master;
mod query;
mod register;
mod sources;
mod subplan;
mod watching;

use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, PoisonError, RwLock};

use firesteel_catalog::transactional::{JdbcDriver, TableFormat};
use firesteel_catalog::{SessionCatalog, Warehouse};
use firesteel_exec::{Cancellation, Runtime};
use firesteel_functions::Settings;
use jiff::tz::TimeZone;

pub use self::builder::SessionBuilder;
pub(crate) use self::master::Master;
pub use self::master::serve_if_worker;
pub(crate) use self::query::Compiled;
pub use self::register::Register;
use crate::sql::SqlState;

/// Where every program starts. It makes datasets, runs their queries, and knows views and
/// functions by name.
///
/// Clones are cheap and are the same session, so any number of threads can share one.
#[derive(Clone)]
pub struct Session {
    runtime: Runtime,
    shared: Arc<Shared>,
}

// Views are relations, and no relation holds a session, so there is no cycle to leak.
struct Shared {
    catalog: SessionCatalog,
    sql: SqlState,
    time_zone: Arc<RwLock<TimeZone>>,
    optimizes: bool,
    master: Master,
    /// The runtime that no cancellation stops, for tables, which outlive a query.
    runtime: Runtime,
    dropped_records: Arc<AtomicU64>,
    notices: firesteel_formats::Notices,
}

impl Session {
    /// Starts a session with a thread for each core, or on the cluster that the variable
    /// `FIRESTEEL_MASTER` names.
    pub fn new() -> Self {
        Self::builder().start().expect("the default settings are valid")
    }

    /// Begins a session with other settings.
    pub fn builder() -> SessionBuilder {
        SessionBuilder::default()
    }

    fn start(
        runtime: Runtime,
        master: Master,
        warehouse: Warehouse,
        time_zone: TimeZone,
        optimizes: bool,
    ) -> Self {
        let time_zone = Arc::new(RwLock::new(time_zone));
        let (catalog, dropped_records) =
            (SessionCatalog::new(warehouse, table_formats(), JDBC_DRIVER), Arc::default());
        let shared = Shared {
            catalog,
            sql: SqlState::default(),
            time_zone,
            optimizes,
            master,
            runtime,
            dropped_records,
            notices: Default::default(),
        };
        Self { runtime: shared.runtime.clone(), shared: Arc::new(shared) }
    }

    /// The time zone in which timestamps are read and shown.
    pub fn time_zone(&self) -> TimeZone {
        self.shared.time_zone.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Changes the time zone, for the queries that run from now on.
    pub fn set_time_zone(&self, time_zone: TimeZone) {
        *self.shared.time_zone.write().unwrap_or_else(PoisonError::into_inner) = time_zone;
    }

    /// A handle of this session whose queries stop once `cancellation` is triggered. That covers
    /// the datasets that are made from the handle, and no others.
    #[must_use]
    pub fn cancelled_by(&self, cancellation: Cancellation) -> Self {
        self.handle(self.runtime.cancelled_by(cancellation))
    }

    /// A handle of this session that asks `hook` before each step of I/O. It is for tests of faults.
    #[doc(hidden)]
    #[must_use]
    pub fn with_io_hook(&self, hook: firesteel_exec::IoHook) -> Self {
        self.handle(self.runtime.with_io_hook(hook))
    }

    /// Forgets the temporary view called `name`, and says whether there was one.
    pub fn drop_temp_view(&self, name: &str) -> bool {
        self.catalog().remove_temporary(name)
    }

    /// How many bytes of cached rows and of running queries count against the memory budget now.
    pub fn memory_in_use(&self) -> usize {
        self.runtime.memory_in_use()
    }

    /// How many malformed records this session's reads have dropped, at the request of an option.
    pub fn dropped_records(&self) -> u64 {
        self.shared.dropped_records.load(Ordering::Relaxed)
    }

    /// What commands and reads have had to say since this was last called, such as that a table
    /// is in memory, or that a file's title was skipped.
    pub fn take_notices(&self) -> Vec<String> {
        self.shared.notices.take()
    }

    /// The same session, whose queries run on `runtime`.
    fn handle(&self, runtime: Runtime) -> Self {
        Self { runtime, shared: self.shared.clone() }
    }

    pub(crate) fn notify(&self, notice: String) {
        self.shared.notices.push(notice);
    }

    pub(crate) fn file_context(&self) -> firesteel_formats::Context {
        let (runtime, dropped) = (self.shared.runtime.clone(), self.shared.dropped_records.clone());
        let notices = self.shared.notices.clone();
        firesteel_formats::Context { runtime, settings: self.settings(), dropped, notices }
    }

    /// The time zone for tables, which outlive a change of it.
    pub(crate) fn shared_time_zone(&self) -> Arc<RwLock<TimeZone>> {
        self.shared.time_zone.clone()
    }

    pub(crate) fn runtime(&self) -> &Runtime {
        &self.runtime
    }

    pub(crate) fn master(&self) -> &Master {
        &self.shared.master
    }

    pub(crate) fn catalog(&self) -> &SessionCatalog {
        &self.shared.catalog
    }

    pub(crate) fn sql_state(&self) -> &SqlState {
        &self.shared.sql
    }

    /// The settings of a query that starts now.
    pub(crate) fn settings(&self) -> Settings {
        Settings { parse_type: firesteel_sql::parse_type, ..Settings::new(self.time_zone()) }
    }
}

#[cfg(feature = "postgres")]
const JDBC_DRIVER: Option<JdbcDriver> = Some(firesteel_postgres::open);
#[cfg(not(feature = "postgres"))]
const JDBC_DRIVER: Option<JdbcDriver> = None;

fn table_formats() -> Vec<TableFormat> {
    vec![
        #[cfg(feature = "delta")]
        firesteel_delta::FORMAT,
        #[cfg(feature = "iceberg")]
        firesteel_iceberg::FORMAT,
    ]
}

impl Default for Session {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Session {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Session").field("options", self.runtime().options()).finish_non_exhaustive()
    }
}
