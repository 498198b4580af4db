//! The clusters of a build with the feature `cluster`.

pub(super) use firesteel_cluster::{Cluster, Spark};
use firesteel_cluster::{InProcess, work};
use firesteel_core::Result;

use super::Kind;

/// An odd number, so that partitions seldom divide evenly among the tasks.
const IN_PROCESS_SLOTS: usize = 3;

pub(super) fn serve() {
    firesteel_cluster::serve(work);
}

pub(super) fn start(
    kind: Kind,
    master: &str,
    task_bytes: Option<usize>,
    memory_bytes: Option<usize>,
) -> Result<(Cluster, Option<Spark>)> {
    Ok(match kind {
        Kind::InProcess { task_threads } => {
            let scheduler = InProcess::new(work, IN_PROCESS_SLOTS, task_threads);
            (Cluster::new(scheduler, task_bytes.unwrap_or(1)), None)
        }
        Kind::Spark => {
            let spark = Spark::new(master, memory_bytes)?;
            (Cluster::new(spark.clone(), task_bytes.unwrap_or(Cluster::TASK_BYTES)), Some(spark))
        }
    })
}
