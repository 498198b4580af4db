//! Turns plans into jobs, and the blocks of their last stages into results.

mod cache;
mod results;

use std::hash::{BuildHasher, RandomState};
use std::ops::Range;
use std::sync::Arc;
use std::time::{Instant, SystemTime};

use firesteel_core::serialization::{Accumulators, to_bytes};
use firesteel_core::{Batch, Error, Flow, Result};
use firesteel_exec::{
    Delegate, PhysicalPlan, Runtime, Sink, Source, Step, TaskReport, batch_bytes,
};
use firesteel_plan::table::{CommitMessage, WriteTask};

pub(crate) use self::cache::CachedRows;
use self::results::Results;
use crate::checksum::Agreement;
use crate::cut::{Consumer, Embed, Fragment, Sealed, Sizing, cut, needs_no_cluster};
use crate::program::{Embedded, Outlet, Program};
use crate::shuffle_block::{BLOCK_BYTES, Label, Report, flat, open, pack_all};
use crate::{Job, Scheduler};

/// Runs physical plans as the jobs of a [`Scheduler`] whose tasks do [`work`](crate::work).
pub struct Cluster {
    scheduler: Box<dyn Scheduler>,
    task_bytes: usize,
}

impl Cluster {
    /// About how many bytes a core processes in the time that Spark takes to start a stage.
    pub const TASK_BYTES: usize = 128 << 20;

    /// Makes a cluster that splits no work of less than `task_bytes` among tasks.
    pub fn new(scheduler: impl Scheduler + 'static, task_bytes: usize) -> Self {
        Self { scheduler: Box::new(scheduler), task_bytes }
    }

    /// Whether `plan` runs on the cluster. It runs locally if it reads no table, or only returns
    /// rows from the driver's memory.
    pub fn takes(&self, plan: &PhysicalPlan) -> bool {
        !needs_no_cluster(plan)
    }

    /// The URL of the file system on which it looks for a path with no scheme, if it has one.
    pub fn default_fs(&self) -> Result<Option<String>> {
        self.scheduler.default_fs()
    }

    /// The stages of `plan`, as text.
    pub fn explain(&self, plan: &PhysicalPlan, runtime: &Runtime) -> Result<String> {
        if !self.takes(plan) {
            return Ok("None: there is no work to share out, so the driver gives the rows\n".into());
        }
        let (last, _) = cut(plan, Consumer::Driver, self.sizing()?, &|_| Ok(false), runtime)?;
        let stages = self.seal(last, Outlet::Result, &|_| Ok(vec![]))?.plans;
        Ok(Program { stages, seed: 0, batch_rows: 0, is_measured: false }.to_string())
    }

    /// Has tasks write the rows of `plan`, and returns the commit messages of the successful
    /// attempts, in order.
    pub fn write(
        &self,
        plan: &PhysicalPlan,
        write: Arc<dyn WriteTask>,
        runtime: &Runtime,
    ) -> Result<Vec<CommitMessage>> {
        let consumer = if write.needs_all_rows() { Consumer::OneTask } else { Consumer::EachTask };
        let (last, _) = self.cut(plan, consumer, runtime)?;
        let (job, accumulators) = self.job_of(last, Outlet::Write(write), runtime)?;
        let reports = self.reports_of(&job, runtime)?.into_iter().map(|mut report| {
            let written =
                report.written.take().ok_or_else(|| Error::internal("a task wrote nothing"));
            record_report(report, &accumulators, runtime).and(written)
        });
        reports.collect()
    }

    fn run_into(&self, plan: &PhysicalPlan, sink: &dyn Sink, runtime: &Runtime) -> Result<()> {
        let (last, wanted) = self.cut(plan, Consumer::Driver, runtime)?;
        let (job, accumulators) = self.job_of(last, Outlet::Result, runtime)?;
        let mut results = Results::new(sink, wanted, runtime.options().batch_rows);
        let mut tasks_left = job.stages[job.stages.len() - 1].tasks;
        let mut agreement = Agreement::default();
        self.scheduler.run(&job, runtime, &mut |block| match open(&block.bytes)? {
            (Label::Rows(place), content) => results.add(place, content).map(|()| Flow::More),
            (Label::Report(report), _) => {
                results.end_task(report.partitions)?;
                record_report(*report, &accumulators, runtime)?;
                tasks_left -= 1;
                Ok(if tasks_left > 0 && results.has_enough() { Flow::Enough } else { Flow::More })
            }
            (Label::Checksums(sender), _) => agreement.add(&sender).map(|()| Flow::More),
            (Label::Statistics { .. }, _) => {
                Err(Error::internal("a shuffle block reached the wrong task"))
            }
        })?;
        results.finish()
    }

    /// Runs a job whose last tasks send nothing but their reports.
    fn reports_of(&self, job: &Job, runtime: &Runtime) -> Result<Vec<Report>> {
        let (mut reports, mut agreement) = (vec![], Agreement::default());
        self.scheduler.run(job, runtime, &mut |block| {
            if let (Label::Report(report), _) = open(&block.bytes)? {
                agreement.add(&report.checksums)?;
                reports.push(*report);
            }
            Ok(Flow::More)
        })?;
        Ok(reports)
    }

    /// Runs a job for each subplan that must be computed only once, and cuts what is left.
    fn cut(
        &self,
        plan: &PhysicalPlan,
        consumer: Consumer,
        runtime: &Runtime,
    ) -> Result<(Fragment, Range<u64>)> {
        let plan = plan.with_reused(&|input, is_required| {
            is_required.then(|| self.materialize(input, input.schema(), runtime)).transpose()
        })?;
        cut(&plan, consumer, self.sizing()?, &|side| self.is_empty(side, runtime), runtime)
    }

    /// Runs a job in which each task stops at its first row of `plan`.
    fn is_empty(&self, plan: &Arc<PhysicalPlan>, runtime: &Runtime) -> Result<bool> {
        let first = Step::Limit { offset: 0, count: Some(1) };
        let first = PhysicalPlan::new(first, vec![plan.clone()], plan.output.clone());
        let (last, _) = cut(&first, Consumer::Driver, self.sizing()?, &|_| Ok(false), runtime)?;
        let (job, _) = self.job_of(last, Outlet::Result, runtime)?;
        Ok(self.reports_of(&job, runtime)?.iter().all(|report| report.rows == 0))
    }

    /// The job that ends with `last`, and the accumulators that its tasks may update.
    fn job_of(
        &self,
        last: Fragment,
        outlet: Outlet,
        runtime: &Runtime,
    ) -> Result<(Job, Accumulators)> {
        job_with(self.seal(last, outlet, &|source| embed(source, runtime))?, runtime)
    }

    fn seal(&self, last: Fragment, outlet: Outlet, embed: &Embed<'_>) -> Result<Sealed> {
        let mut sealed = Sealed::new(last, outlet, embed)?;
        sealed.prepare_for_retries(self.scheduler.task_threads()?);
        Ok(sealed)
    }

    fn sizing(&self) -> Result<Sizing> {
        Ok(Sizing::new(self.scheduler.slots()?, self.task_bytes))
    }
}

impl Delegate for Cluster {
    fn run(&self, plan: &PhysicalPlan, sink: &dyn Sink, runtime: &Runtime) -> Option<Result<()>> {
        self.takes(plan).then(|| self.run_into(plan, sink, runtime))
    }
}

fn job_with(Sealed { stages, plans }: Sealed, runtime: &Runtime) -> Result<(Job, Accumulators)> {
    let (plan, accumulators) = to_bytes(&Program {
        stages: plans,
        seed: RandomState::new().hash_one(0),
        batch_rows: runtime.options().batch_rows,
        is_measured: runtime.reporter().is_measuring(),
    })?;
    Ok((Job { plan: Arc::from(plan), stages }, accumulators))
}

/// The blocks of each partition of `source`.
fn embed(source: &dyn Source, runtime: &Runtime) -> Result<Vec<Vec<Embedded>>> {
    runtime.map(source.partitions(), |partition| {
        let (mut blocks, mut waiting, mut bytes) = (vec![], vec![], 0);
        let mut pack = |waiting: Vec<Batch>| {
            pack_all(0, &waiting, |block| {
                blocks.push(Embedded(block));
                Ok(())
            })
        };
        let _: Flow = source.reader().read(partition, &mut |batch| {
            bytes += batch_bytes(waiting.push_mut(flat(&batch)?));
            if bytes >= BLOCK_BYTES {
                bytes = 0;
                pack(std::mem::take(&mut waiting))?;
            }
            Ok(Flow::More)
        })?;
        if !waiting.is_empty() {
            pack(waiting)?;
        }
        Ok(blocks)
    })
}

/// Records a task's report, and the reports of upstream tasks that it forwarded.
fn record_report(report: Report, accumulators: &Accumulators, runtime: &Runtime) -> Result<()> {
    let (reporter, mut pending) = (runtime.reporter(), vec![report]);
    while let Some(report) = pending.pop() {
        accumulators.add(&report.accumulator_updates)?;
        let ago = (SystemTime::UNIX_EPOCH + report.started).elapsed().unwrap_or_default();
        reporter.task(&TaskReport {
            stage: report.stage + 1,
            started: Instant::now().checked_sub(ago).unwrap_or_else(Instant::now),
            elapsed: report.elapsed,
            rows: report.rows,
            shuffled_bytes: report.sent_bytes,
            steps: report.steps,
        });
        pending.extend(report.earlier.into_iter().rev());
    }
    Ok(())
}
