//! Runs a plan on several threads, for a sink that must get its rows on one.

use std::sync::Arc;

use firesteel_core::Result;
use firesteel_exec::{PhysicalPlan, Runtime, Sink, Step};

/// Gives one writer of `sink` the partitions of `plan`, one after another.
pub(super) fn run(plan: &PhysicalPlan, sink: &dyn Sink, runtime: &Runtime) -> Result<()> {
    let mut plan = plan.clone();
    // Partial states have no partitions until a later step has collected them.
    if matches!(plan.step, Step::PartialAggregate { .. }) {
        let output = plan.output.clone();
        plan = PhysicalPlan::new(Step::Coalesce(usize::MAX), vec![Arc::new(plan)], output);
    }
    let (mut batches, mut writer, mut partition) = (runtime.stream(plan)?, sink.writer(), 0);
    while let Some(entry) = batches.next_or_end() {
        match entry? {
            Some(batch) => _ = writer.write(partition, batch)?,
            None => {
                writer.end(partition)?;
                partition += 1;
            }
        }
    }
    writer.finish()
}
