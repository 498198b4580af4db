//! Apache Spark as the scheduler, through Spark Connect.
//!
//! The program and each job's plan go up as files. A job is one SQL query, whose tasks start the
//! program as [workers](crate::worker) and whose shuffles carry their blocks.

mod address;
mod artifacts;
mod blocking;
mod cache;
mod channel;
mod client;
mod default_fs;
mod execution;
mod executors;
mod messages;
mod query;
mod session;
mod sql;
mod table;
mod view;

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use firesteel_core::{Error, Flow, Result};
use firesteel_exec::Runtime;
use firesteel_plan::Table;

use self::address::Address;
use self::messages::{Command, Plan, Relation, SqlCommand};
use self::query::Query;
use self::session::Session;
use self::table::SparkTable;
use crate::{CachedBlocks, Job, Scheduler, ShuffleBlock};

/// A Spark cluster. It is first contacted when it is needed, and its clones share one session.
///
/// As a catalog, it has Spark's own tables.
#[derive(Clone)]
pub struct Spark {
    address: Address,
    memory_bytes: Option<usize>,
    session: Arc<Mutex<Option<Arc<Session>>>>,
    default_fs: OnceLock<String>,
}

impl Spark {
    /// Takes a connection string such as `sc://host:15002`, and each worker's memory budget.
    /// Without a budget, workers share what their executor has to spare.
    pub fn new(master: &str, memory_bytes: Option<usize>) -> Result<Self> {
        let (session, default_fs) = Default::default();
        Ok(Self { address: Address::new(master)?, memory_bytes, session, default_fs })
    }

    /// The rows of a `statement` in Spark's own SQL. A command runs now, and a query when it is read.
    pub fn sql(&self, statement: &str) -> Result<Arc<dyn Table>> {
        let sql = Some(SqlCommand { input: Relation::sql(statement.into()) });
        let plan = Plan::command(Command { sql, ..Command::default() });
        let rows = execution::run(&self.session()?.client, plan, &|_, _| ())?;
        let rows = rows.ok_or_else(|| Error::internal("Spark did not answer a statement"))?;
        // The text is not shown, as it may hold a password.
        let description = "a query on Spark".to_owned();
        Ok(Arc::new(SparkTable::open(self, rows, description)?))
    }

    fn session(&self) -> Result<Arc<Session>> {
        let mut current = self.session.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(session) = current.as_ref().filter(|session| !session.client.is_lost()) {
            return Ok(session.clone());
        }
        Ok(current.insert(Arc::new(Session::open(&self.address, self.memory_bytes)?)).clone())
    }
}

impl Scheduler for Spark {
    fn slots(&self) -> Result<usize> {
        self.session()?.slots()
    }

    fn default_fs(&self) -> Result<Option<String>> {
        if self.default_fs.get().is_none() {
            _ = self.default_fs.set(default_fs::ask(&self.session()?.client)?);
        }
        Ok(self.default_fs.get().cloned())
    }

    fn task_threads(&self) -> Result<usize> {
        Ok(self.session()?.task_threads)
    }

    fn run(
        &self,
        job: &Job,
        runtime: &Runtime,
        receive: &mut dyn FnMut(ShuffleBlock) -> Result<Flow>,
    ) -> Result<()> {
        runtime.supervise(|| Query::new(self.session()?, job, runtime)?.run(receive))
    }

    fn materialize(&self, job: &Job, runtime: &Runtime) -> Result<CachedBlocks> {
        runtime.supervise(|| {
            Ok(Arc::new(Query::new(self.session()?, job, runtime)?.materialize()?) as CachedBlocks)
        })
    }
}

impl std::fmt::Debug for Spark {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "sc://{}", self.address)
    }
}
