//! A scheduler for tests, which needs no other process.

use std::sync::mpsc::sync_channel;
use std::sync::{Arc, Mutex, PoisonError};

use firesteel_core::{Error, ErrorKind, Flow, Result};
use firesteel_exec::Runtime;

use crate::{CachedBlocks, Input, Job, Scheduler, ShuffleBlock, Task, Work};

/// One task in so many is tried twice.
const TASKS_PER_RETRY: u32 = 3;

/// As much as a main thread has, since users' closures run on it.
const STACK_BYTES: usize = 8 << 20;

/// Runs tasks on the driver's threads, and holds their blocks in its memory, outside any budget.
///
/// It tries some tasks twice, and gives some receivers the first attempt and others the second, as
/// happens when Spark loses a shuffle file.
pub struct InProcess {
    work: Work,
    slots: usize,
    task_threads: usize,
}

/// What a task sent, and to whom.
type Sent = Vec<(usize, Vec<u8>)>;

impl InProcess {
    /// Makes a scheduler that reports `slots` task slots, with `task_threads` cores each.
    pub fn new(work: Work, slots: usize, task_threads: usize) -> Self {
        Self { work, slots, task_threads }
    }
}

impl Scheduler for InProcess {
    fn slots(&self) -> Result<usize> {
        Ok(self.slots)
    }

    fn task_threads(&self) -> Result<usize> {
        Ok(self.task_threads)
    }

    fn run(
        &self,
        job: &Job,
        runtime: &Runtime,
        receive: &mut dyn FnMut(ShuffleBlock) -> Result<Flow>,
    ) -> Result<()> {
        let last = job.stages.len() - 1;
        let run = JobRun::through(last, self, job, runtime)?;
        let (sender, blocks) = sync_channel(1);
        let tasks = move || {
            (0..job.stages[last].tasks).try_for_each(|task| {
                if run.retry(last, task).is_some() {
                    // This attempt is discarded at its first output.
                    _ = run.try_task(last, task, &|_, _| Err(unwanted()));
                }
                run.try_task(last, task, &|_, bytes| {
                    let block = ShuffleBlock { side: 0, sender: task, bytes: bytes.into() };
                    sender.send(block).map_err(|_| unwanted())
                })
            })
        };
        std::thread::scope(|scope| {
            let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
            let thread = thread.spawn_scoped(scope, || runtime.supervise(tasks));
            let thread = thread.map_err(|cause| Error::io("start a thread", cause))?;
            for block in blocks {
                if receive(block)? == Flow::Enough {
                    return Ok(());
                }
            }
            thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }

    fn materialize(&self, job: &Job, runtime: &Runtime) -> Result<CachedBlocks> {
        let mut run = JobRun::through(job.stages.len(), self, job, runtime)?;
        Ok(Arc::new(run.sent.pop().unwrap_or_default()))
    }
}

/// A job, and what each task of its finished stages sent.
struct JobRun<'a> {
    scheduler: &'a InProcess,
    job: &'a Job,
    memory_bytes: usize,
    sent: Vec<Vec<Sent>>,
}

impl<'a> JobRun<'a> {
    /// Runs the job's first `stages` stages.
    fn through(
        stages: usize,
        scheduler: &'a InProcess,
        job: &'a Job,
        runtime: &Runtime,
    ) -> Result<Self> {
        let memory_bytes = runtime.options().memory_bytes;
        let mut run = Self { scheduler, job, memory_bytes, sent: vec![] };
        for stage in 0..stages {
            let tasks = job.stages[stage].tasks;
            let sent =
                runtime.map_with_progress("Stage", tasks, |task| run.mix_tries(stage, task))?;
            run.sent.push(sent);
        }
        Ok(run)
    }

    fn mix_tries(&self, stage: usize, task: usize) -> Result<Sent> {
        let try_once = || {
            let sent = Mutex::new(Sent::new());
            self.try_task(stage, task, &|receiver, bytes| {
                sent.lock().unwrap_or_else(PoisonError::into_inner).push((receiver, bytes.into()));
                Ok(())
            })?;
            Ok::<_, Error>(sent.into_inner().unwrap_or_else(PoisonError::into_inner))
        };
        let mut sent = try_once()?;
        if let Some(late_receivers) = self.retry(stage, task) {
            let is_late = |receiver: usize| receiver % 2 == late_receivers;
            sent.retain(|(receiver, _)| !is_late(*receiver));
            sent.extend(try_once()?.into_iter().filter(|(receiver, _)| is_late(*receiver)));
        }
        Ok(sent)
    }

    /// Whether the even or the odd receivers get a second attempt of the task, if it has one.
    fn retry(&self, stage: usize, task: usize) -> Option<usize> {
        let seed = (self.job.stages.len() as u64) << 48 | (stage as u64) << 32 | task as u64;
        let mut random = fastrand::Rng::with_seed(seed);
        (random.u32(..TASKS_PER_RETRY) == 0).then(|| random.usize(..2))
    }

    fn try_task(
        &self,
        stage: usize,
        number: usize,
        send: &(dyn Fn(usize, &[u8]) -> Result<()> + Sync),
    ) -> Result<()> {
        let mut blocks = vec![];
        for (side, input) in self.job.stages[stage].inputs.iter().enumerate() {
            let (senders, is_kept) = match input {
                Input::Stage(earlier) => (Some(&self.sent[*earlier]), false),
                Input::Cached(cached) => (cached.downcast_ref::<Vec<Sent>>(), true),
                Input::Table(_) => (None, false),
            };
            let senders = senders
                .ok_or_else(|| Error::analysis("these rows belong to another session's cluster"))?;
            if is_kept && senders.len() != self.job.stages[stage].tasks {
                return Err(Error::internal("kept rows need as many tasks as made them"));
            }
            for (sender, sent) in senders.iter().enumerate() {
                let own =
                    sent.iter().filter(|(to, _)| number == if is_kept { sender } else { *to });
                blocks.extend(own.map(|(_, bytes)| (side, sender, bytes)));
            }
        }
        let blocks = blocks.into_iter();
        let inbox = &mut blocks
            .map(|(side, sender, bytes)| Ok(ShuffleBlock { side, sender, bytes: bytes.clone() }));
        let (plan, memory_bytes) = (&*self.job.plan, self.memory_bytes);
        (self.scheduler.work)(Task { plan, stage, number, memory_bytes, inbox, send })
    }
}

fn unwanted() -> Error {
    Error::new(ErrorKind::Cancelled, "nobody wants the rest of the task")
}
