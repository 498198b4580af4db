//! The interface between a job and the scheduler that runs its tasks. Only bytes cross it.

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;

use firesteel_core::{Flow, Result};
use firesteel_exec::Runtime;

/// Stages of tasks that send shuffle blocks to one another.
///
/// Its plan holds offsets of code, so only a [`Cluster`](crate::Cluster) can make one.
///
/// ```compile_fail,E0616
/// fn forge(job: &mut firesteel_cluster::Job) {
///     job.plan = [0].into();
/// }
/// ```
#[derive(Clone)]
pub struct Job {
    /// What every task is given. It must be what `to_bytes` gave, since `work` relies on that.
    pub(crate) plan: Arc<[u8]>,
    /// Each stage comes after its inputs, and the last one gives the result.
    pub stages: Vec<Stage>,
}

/// Tasks that do the same work on different rows.
#[derive(Clone)]
pub struct Stage {
    /// How many there are. Each one runs, even if nothing is sent to it.
    pub tasks: usize,
    /// Where their blocks come from. A block's side is a position in this list.
    pub inputs: Vec<Input>,
}

/// A sender of shuffle blocks.
#[derive(Clone)]
pub enum Input {
    /// An earlier stage of the job, which sends to no other.
    Stage(usize),
    /// The last stage of an earlier job, which had as many tasks. Whatever one of those sent goes to
    /// the task of the same number.
    Cached(CachedBlocks),
    /// A table that the scheduler reads itself. Each of its blocks is the text of one row.
    Table(TableRead),
}

/// A scan of one of the scheduler's own tables.
#[derive(Clone)]
pub struct TableRead {
    /// The scan, as the table made it.
    pub scan: Arc<dyn Any + Send + Sync>,
    /// The positions in the table of the columns that are wanted.
    pub columns: Vec<usize>,
    /// The tasks that share the rows.
    pub receivers: Range<usize>,
}

/// Shuffle blocks that a scheduler holds for later jobs, until the last clone is dropped.
pub type CachedBlocks = Arc<dyn Any + Send + Sync>;

/// Runs jobs. However often it tries a task, the blocks of just one whole attempt arrive.
pub trait Scheduler: Send + Sync {
    /// How many tasks can run at once.
    fn slots(&self) -> Result<usize>;

    /// The URL of Hadoop's `fs.defaultFS`, if it has one.
    fn default_fs(&self) -> Result<Option<String>> {
        Ok(None)
    }

    /// How many cores each task has.
    fn task_threads(&self) -> Result<usize>;

    /// Runs `job`, and gives `receive` the blocks of its last stage, by task and then as sent.
    /// `runtime` cancels it and receives its progress.
    fn run(
        &self,
        job: &Job,
        runtime: &Runtime,
        receive: &mut dyn FnMut(ShuffleBlock) -> Result<Flow>,
    ) -> Result<()>;

    /// Runs `job`, and keeps the blocks of its last stage where they were made.
    fn materialize(&self, job: &Job, runtime: &Runtime) -> Result<CachedBlocks>;
}

/// About a megabyte of a task's output, addressed to one task of the next stage.
#[derive(Clone, Debug)]
pub struct ShuffleBlock {
    /// Which of the receiving stage's inputs sent it.
    pub side: usize,
    /// The task that sent it.
    pub sender: usize,
    /// Its content.
    pub bytes: Vec<u8>,
}

/// One attempt at a task, as its worker sees it. Only this crate can give it a plan.
///
/// ```compile_fail,E0616
/// fn forge(mut task: firesteel_cluster::Task<'_>) {
///     task.plan = &[0];
///     _ = firesteel_cluster::work(task);
/// }
/// ```
pub struct Task<'a> {
    /// The plan of a [`Job`] that a process of this binary made.
    pub(crate) plan: &'a [u8],
    /// The position of its stage in the job.
    pub stage: usize,
    /// Its number within the stage.
    pub number: usize,
    /// Its memory budget, which must be the same for every attempt.
    pub memory_bytes: usize,
    /// The blocks for it: by side, then by sender, then as sent. If any is missing, an error
    /// follows.
    pub inbox: &'a mut (dyn Iterator<Item = Result<ShuffleBlock>> + Send),
    /// Sends a block to a task of the stage that takes this one's output.
    pub send: &'a (dyn Fn(usize, &[u8]) -> Result<()> + Sync),
}

/// Does a task's work. An error that it returns fails the job, and reaches the driver as it is.
pub type Work = fn(Task<'_>) -> Result<()>;
