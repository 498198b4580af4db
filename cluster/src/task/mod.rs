//! Runs one task.
//!
//! A receiver may have used an earlier attempt, so every attempt must send each row to the same
//! place. Some routes go by a row's position, and so do samples and limits. A task therefore runs
//! on one thread, with the hash seeds of its job: the same blocks then give the same rows in the
//! same order. It has more threads only where the order cannot matter.

mod counting;
mod in_order;
mod outbox;
mod receive;
mod row_ids;
mod send;
mod statistics;

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Instant, SystemTime};

use firesteel_core::serialization::from_bytes;
use firesteel_core::{Error, Result};
use firesteel_exec::{Options, Recording, Runtime, Sink, TaskInput};

use self::counting::Counts;
use self::receive::Received;
use self::send::Sender;
use crate::Task;
use crate::checksum::{Checksums, OutputChecksum};
use crate::program::{Outlet, Program};
use crate::shuffle_block::{Label, Report, pack};

/// The least and the most that may wait to be sent. In between, it is a sixteenth of the budget.
const SENDING_BYTES: (usize, usize) = (1 << 20, 256 << 20);

/// The [`Work`](crate::Work) of the jobs that a [`Cluster`](crate::Cluster) makes.
pub fn work(task: Task<'_>) -> Result<()> {
    let (started, stopwatch) =
        (SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default(), Instant::now());
    #[expect(unsafe_code, reason = "a plan holds offsets of functions")]
    // SAFETY: only this crate sets a task's plan. `InProcess` takes it from a job of this process,
    // and a worker from the driver's file, once it has checked that this binary wrote that.
    let (program, accumulators) = unsafe { from_bytes::<Program>(task.plan) }?;
    let unknown = || Error::internal("the plan has no such task");
    let stage = program.stages.get(task.stage).ok_or_else(unknown)?;
    let (plan, number) = stage.branch_of(task.number).ok_or_else(unknown)?;

    let (batch_rows, memory_bytes) = (program.batch_rows, task.memory_bytes);
    let options = Options { threads: stage.threads, batch_rows, memory_bytes };
    let runtime = Runtime::new(options)?;
    let Received { rows, statistics, agreement, reports } =
        Received::take(&stage.inlets, task.number, task.inbox, &runtime)?;
    let runtime = runtime.for_task(TaskInput { number, seed: program.seed, received: rows.into() });
    let profile = Recording::default();
    let runtime = if program.is_measured { runtime.profiled_by(&profile) } else { runtime };

    let counts = Counts::default();
    let sent_bytes = AtomicU64::new(0);
    let post = |receiver, block: &[u8]| {
        sent_bytes.fetch_add(block.len() as u64, Relaxed);
        (task.send)(receiver, block)
    };
    let checksum = OutputChecksum::new(stage.coverage, &agreement);
    let checksums = || Checksums {
        stage: task.stage,
        inputs: agreement.heard.clone(),
        output: checksum.value(),
    };
    let announce = |mut receivers: Range<usize>| {
        let block = pack(&Label::Checksums(checksums()), None)?;
        receivers.try_for_each(|receiver| (task.send)(receiver, &block))
    };
    // The driver hands rows on as they come, so it must first know what they were made from.
    if matches!(stage.outlet, Outlet::Result) {
        announce(0..1)?;
    }
    let mut written = None;
    if let Outlet::Write(write) = &stage.outlet {
        let run = |sink: &dyn Sink| runtime.run(plan, &counts.around(sink));
        written = Some(runtime.supervise(|| write.write(&run, runtime.resources()))?);
    } else {
        let sender = Sender {
            outlet: &stage.outlet,
            task: task.number,
            tasks: stage.tasks(),
            columns: &plan.output,
            statistics: &statistics,
            post: &post,
            checksum: &checksum,
            room: (memory_bytes / 16).clamp(SENDING_BYTES.0, SENDING_BYTES.1),
        };
        match stage.threads {
            1 => runtime.run(plan, &counts.around(&sender))?,
            _ => in_order::run(plan, &counts.around(&sender), &runtime)?,
        }
    }

    let (rows, partitions) = counts.into_totals();
    let report = Report {
        stage: task.stage,
        partitions,
        rows,
        sent_bytes: sent_bytes.into_inner(),
        checksums: checksums(),
        started,
        elapsed: stopwatch.elapsed(),
        steps: profile.step_costs(),
        accumulator_updates: accumulators.take()?,
        written,
        earlier: reports,
    };
    let receiver = match &stage.outlet {
        Outlet::Exchange { receivers, .. } => {
            announce(receivers.tasks())?;
            receivers.first_task + task.number % receivers.partitions.len()
        }
        Outlet::Result | Outlet::Cache | Outlet::Write(_) => 0,
    };
    (task.send)(receiver, &pack(&Label::Report(report.into()), None)?)
}
