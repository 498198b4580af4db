//! Whether a compiled query goes to the session's own threads or to a cluster.

#[cfg_attr(not(all(feature = "cluster", unix)), path = "absent.rs")]
mod cluster;
mod spark;
mod write;

use std::sync::Arc;
use std::{env, fmt};

use firesteel_core::{Error, Result, Schema};
use firesteel_exec::{PhysicalPlan, Runtime};
use firesteel_plan::Table;

use self::cluster::{Cluster, Spark};

/// Lets a Spark cluster run this program's queries. Make it the first line of `main`.
///
/// The cluster's tasks start copies of the program. In those, this does the task and exits.
/// Otherwise it returns at once, as it does without the feature `cluster`.
///
/// ```
/// firesteel::serve_if_worker();
/// let session = firesteel::Session::new();
/// ```
pub fn serve_if_worker() {
    cluster::serve();
}

/// What a builder was told of the cluster.
#[derive(Clone, Default)]
pub(super) struct ClusterOptions {
    pub master: Option<String>,
    pub task_bytes: Option<usize>,
    pub memory_bytes: Option<usize>,
}

/// A session's cluster if it has one, or why it cannot have the one that was asked for.
#[derive(Clone)]
pub(crate) struct Master {
    cluster: Result<Option<Arc<Cluster>>>,
    /// The cluster's scheduler, if that is Spark.
    spark: Option<Spark>,
}

/// The kinds of cluster.
enum Kind {
    InProcess {
        #[cfg_attr(not(all(feature = "cluster", unix)), expect(dead_code))]
        task_threads: usize,
    },
    Spark,
}

impl Master {
    pub(super) fn new(options: &ClusterOptions) -> Self {
        match options.connect() {
            Ok(Some((cluster, spark))) => Self { cluster: Ok(Some(Arc::new(cluster))), spark },
            other => Self { cluster: other.map(|_| None), spark: None },
        }
    }

    pub(super) fn check(&self) -> Result<()> {
        self.cluster.clone().map(drop)
    }

    /// Makes `runtime` delegate its plans to the cluster.
    pub(super) fn direct(&self, runtime: Runtime) -> Runtime {
        match &self.cluster {
            Ok(Some(cluster)) => runtime.delegating_to(cluster.clone()),
            _ => runtime,
        }
    }

    /// The stages of `plan`, if there is a cluster.
    pub(super) fn explain(&self, plan: &PhysicalPlan, runtime: &Runtime) -> Result<Option<String>> {
        self.cluster.clone()?.map(|cluster| cluster.explain(plan, runtime)).transpose()
    }

    /// Runs `plan` and keeps its rows on the cluster, if it is one that runs there.
    pub fn materialize(
        &self,
        plan: &PhysicalPlan,
        schema: &Schema,
        runtime: &Runtime,
    ) -> Result<Option<Arc<dyn Table>>> {
        let materialize = |cluster: &Cluster| {
            runtime.run_as(plan, |runtime| cluster.materialize(plan, schema.clone(), runtime))
        };
        self.cluster_for(plan).map(materialize).transpose()
    }

    /// The URL of the cluster's default file system, if there is a cluster and it has one.
    pub(super) fn default_fs(&self) -> Result<Option<String>> {
        self.cluster.clone()?.map_or(Ok(None), |cluster| cluster.default_fs())
    }

    fn cluster_for(&self, plan: &PhysicalPlan) -> Option<&Cluster> {
        self.cluster.as_ref().ok()?.as_deref().filter(|cluster| cluster.takes(plan))
    }
}

impl ClusterOptions {
    fn connect(&self) -> Result<Option<(Cluster, Option<Spark>)>> {
        let master = self.master.clone().or_else(|| variable("FIRESTEEL_MASTER"));
        let (kind, master) = match master.as_deref() {
            None | Some("local") => return Ok(None),
            Some(master @ "local-cluster") => (Kind::InProcess { task_threads: 1 }, master),
            Some(master) if let Some(task_threads) = threads_in_brackets(master) => {
                (Kind::InProcess { task_threads }, master)
            }
            Some(master) if master.starts_with("sc://") => (Kind::Spark, master),
            // It is not shown, as it may hold a token.
            Some(_) => {
                return Err(Error::analysis(
                    "the master (or FIRESTEEL_MASTER) must be `local`, `local-cluster`, or a Spark \
                     Connect server such as `sc://host:15002`",
                ));
            }
        };
        let from_variable = || variable("FIRESTEEL_TASK_BYTES").map(|bytes| bytes.parse());
        let task_bytes = self.task_bytes.map(Ok).or_else(from_variable).transpose();
        let task_bytes = task_bytes
            .map_err(|_| Error::analysis("FIRESTEEL_TASK_BYTES must be a number of bytes"))?;
        cluster::start(kind, master, task_bytes, self.memory_bytes).map(Some)
    }
}

/// The `N` of `local-cluster[N]`.
fn threads_in_brackets(master: &str) -> Option<usize> {
    let number = master.strip_prefix("local-cluster[")?.strip_suffix(']')?;
    number.parse().ok().filter(|threads| *threads > 0)
}

pub(super) fn variable(name: &str) -> Option<String> {
    Some(env::var_os(name)?.to_string_lossy().into_owned()).filter(|value| !value.is_empty())
}

// A master may hold a token.
impl fmt::Debug for ClusterOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ClusterOptions").finish_non_exhaustive()
    }
}
