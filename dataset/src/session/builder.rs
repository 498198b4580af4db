use std::path::Path;

use firesteel_catalog::Warehouse;
use firesteel_core::{Error, Result};
use firesteel_exec::{Options, Runtime};
use firesteel_text::temporal::parse_zone;
use jiff::tz::TimeZone;

use super::Session;
use super::master::{ClusterOptions, Master, variable};

/// The settings of a [`Session`] that is yet to start.
///
/// ```
/// # use firesteel::prelude::*;
/// let session = Session::builder().threads(4).time_zone("UTC").build()?;
/// # Ok::<(), firesteel::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct SessionBuilder {
    options: Options,
    time_zone: Option<String>,
    warehouse: Option<String>,
    unoptimized: bool,
    cluster: ClusterOptions,
}

impl SessionBuilder {
    /// Says where queries run. The default is the variable `FIRESTEEL_MASTER`, or else `local`.
    ///
    /// | master | where |
    /// | --- | --- |
    /// | `local` | on this process's threads |
    /// | `sc://host:port` | on the Spark cluster behind that Spark Connect server |
    /// | `local-cluster` | in this process, but as a cluster's tasks and with retries, for tests |
    /// | `local-cluster[N]` | the same, with `N` cores for each task |
    ///
    /// All but the first need the feature `cluster`, and Spark needs
    /// [`serve_if_worker`](crate::serve_if_worker) in `main`.
    pub fn master(mut self, master: impl Into<String>) -> Self {
        self.cluster.master = Some(master.into());
        self
    }

    /// Sets the least work, in bytes read, that is worth a task of its own on a cluster. The
    /// default is the variable `FIRESTEEL_TASK_BYTES`, or else 128 MB. No result depends on it.
    pub fn task_bytes(mut self, bytes: usize) -> Self {
        self.cluster.task_bytes = Some(bytes);
        self
    }

    /// Says where databases, tables and views last: in a folder or at a URL, or with `memory` only
    /// in this session. The default is the variable `FIRESTEEL_WAREHOUSE`, or else the folder
    /// `firesteel-warehouse`, which is made at the first `CREATE` that is not temporary.
    pub fn warehouse(mut self, path: impl AsRef<Path>) -> Self {
        self.warehouse = Some(path.as_ref().to_string_lossy().into_owned());
        self
    }

    /// Sets how many threads run queries. The default is one for each core.
    pub fn threads(mut self, threads: usize) -> Self {
        self.options.threads = threads;
        self
    }

    /// Sets how many bytes the session's queries and cached rows may take together. What is over
    /// goes to temporary files. On a cluster, it is each task's budget too.
    pub fn memory(mut self, bytes: usize) -> Self {
        self.options.memory_bytes = bytes;
        self.cluster.memory_bytes = Some(bytes);
        self
    }

    /// Sets how many rows go through a pipeline at a time. No result depends on it.
    pub fn batch_rows(mut self, rows: usize) -> Self {
        self.options.batch_rows = rows;
        self
    }

    /// Sets the time zone, as in `Europe/Oslo` or `+02:00`. The default is the system's.
    pub fn time_zone(mut self, name: impl Into<String>) -> Self {
        self.time_zone = Some(name.into());
        self
    }

    /// Turns the optimizer on or off. No result depends on it.
    pub fn optimizer(mut self, enabled: bool) -> Self {
        self.unoptimized = !enabled;
        self
    }

    /// Starts the session.
    pub fn build(self) -> Result<Session> {
        let session = self.start()?;
        session.master().check()?;
        session.catalog().check_warehouse().map(|()| session)
    }

    /// Starts a session whose queries fail if its master or its warehouse is wrong.
    pub(super) fn start(self) -> Result<Session> {
        let time_zone = match &self.time_zone {
            Some(name) => parse_zone(name).ok_or_else(|| {
                Error::analysis(format_args!(
                    "`{name}` is not a time zone such as Europe/Oslo or +02:00"
                ))
            })?,
            None => TimeZone::system(),
        };
        let runtime = Runtime::new(self.options)?;
        let master = Master::new(&self.cluster);
        let warehouse = match self.warehouse.or_else(|| variable("FIRESTEEL_WAREHOUSE")).as_deref()
        {
            Some("memory") => Warehouse::in_memory(),
            path => Warehouse::at(path.unwrap_or("firesteel-warehouse")),
        };
        let runtime = master.direct(runtime);
        let session = Session::start(runtime, master, warehouse, time_zone, !self.unoptimized);
        session.register_spark_catalog();
        Ok(session)
    }
}
