//! Cuts a physical plan into stages at its shuffles, as Spark's `DAGScheduler` does.
//!
//! Each task has a range of the partitions that a local run would have, so the tasks' rows, one
//! task after another, are in the local order. A stage ends only where rows must change tasks:
//! exchanges within a single task stay local.

mod estimate;
mod exchange;
mod fragment;
mod join;
mod retries;
mod row_index;
mod scan;
mod seal;
mod sizing;
mod steps;

use std::ops::Range;
use std::sync::Arc;

use firesteel_core::Result;
use firesteel_exec::{PhysicalPlan, Runtime, Step};

pub(crate) use self::fragment::Fragment;
pub(crate) use self::seal::{Embed, Sealed};
pub(crate) use self::sizing::Sizing;
pub(crate) use self::steps::needs_no_cluster;

/// The consumer of the last stage's rows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Consumer {
    /// The driver, which can apply a last limit itself and then stop the job.
    Driver,
    EachTask,
    OneTask,
}

/// Runs a plan far enough to tell whether it has no rows.
pub(crate) type EmptinessTest<'a> = dyn Fn(&Arc<PhysicalPlan>) -> Result<bool> + 'a;

/// The last stage of `plan`, and which of its rows are wanted.
pub(crate) fn cut(
    plan: &PhysicalPlan,
    consumer: Consumer,
    mut sizing: Sizing,
    is_empty: &EmptinessTest<'_>,
    runtime: &Runtime,
) -> Result<(Fragment, Range<u64>)> {
    sizing.is_eager = steps::walk(plan).any(steps::runs_user_code);
    let attempt =
        |sizing| Cutter { sizing, is_empty, runtime, exchanges: 0 }.cut_for(plan, consumer);
    let spread = attempt(sizing)?;
    if spread.0.is_one_task_in_all() || !sizing.may_do_without_stages(&spread.0) {
        return Ok(spread);
    }
    let whole = attempt(sizing.in_one_task())?;
    Ok(if sizing.cost(&whole.0) < sizing.cost(&spread.0) { whole } else { spread })
}

struct Cutter<'a> {
    sizing: Sizing,
    is_empty: &'a EmptinessTest<'a>,
    runtime: &'a Runtime,
    exchanges: usize,
}

impl Cutter<'_> {
    fn cut_for(
        &mut self,
        plan: &PhysicalPlan,
        consumer: Consumer,
    ) -> Result<(Fragment, Range<u64>)> {
        if let (Consumer::Driver, &Step::Limit { offset, count }) = (consumer, &plan.step) {
            let rows = self.cut(&plan.inputs[0])?;
            let end = count.map(|count| offset.saturating_add(count));
            return Ok(match rows.tasks() {
                1 => (self.in_one_task(plan, vec![rows]), 0..u64::MAX),
                _ => (rows.first_of_each_task(end), offset..end.unwrap_or(u64::MAX)),
            });
        }
        let rows = self.cut(plan)?;
        Ok((if consumer == Consumer::OneTask { self.gather(rows) } else { rows }, 0..u64::MAX))
    }

    #[recursive::recursive]
    fn cut(&mut self, plan: &PhysicalPlan) -> Result<Fragment> {
        if row_index::is_row_index(plan) {
            return self.row_index(plan);
        }
        let inputs = plan.inputs.iter().map(|input| self.cut(input));
        let mut inputs = inputs.collect::<Result<Vec<_>>>()?;
        Ok(match &plan.step {
            Step::Scan(scan) => self.scan(plan, scan)?,
            Step::Union => self.union(plan, inputs),
            Step::Join(join) if self.is_surely_empty(plan, join, &inputs)? => {
                let no_rows = PhysicalPlan::new(Step::Values(vec![]), vec![], plan.output.clone());
                self.in_one_task(&no_rows, vec![])
            }
            Step::Join(join) => self.join(plan, join, inputs.remove(0), inputs.remove(0))?,
            Step::Exchange(distribution) => self.exchange(plan, distribution, inputs.remove(0)),
            Step::Coalesce(partitions) => self.coalesce(plan, *partitions, inputs.remove(0)),
            Step::Limit { offset, count } => {
                let end = count.map(|count| offset.saturating_add(count));
                self.in_one_task(plan, vec![inputs.remove(0).first_of_each_task(end)])
            }
            // Subplans that must run only once have run as jobs of their own. The others are
            // recomputed.
            Step::Reuse { .. } => inputs.remove(0),
            // A task that has only some of a group's rows cannot tell whether it is wanted.
            Step::PartialAggregate { keys, calls, .. } if inputs[0].tasks() > 1 => {
                let (keys, calls) = (keys.clone(), calls.clone());
                let step = Step::PartialAggregate { keys, calls, pruning: None };
                inputs.remove(0).then(&PhysicalPlan { step, ..plan.clone() })
            }
            step if steps::sees_one_partition(step) => inputs.remove(0).then(plan),
            _ => self.in_one_task(plan, inputs),
        })
    }

    /// One task does the last step of `plan` just as a local run would. That is right for any step.
    fn in_one_task(&mut self, plan: &PhysicalPlan, inputs: Vec<Fragment>) -> Fragment {
        Fragment::combined(plan, inputs.into_iter().map(|input| self.gather(input)).collect())
    }

    fn union(&mut self, plan: &PhysicalPlan, inputs: Vec<Fragment>) -> Fragment {
        let work: f64 = inputs.iter().map(|input| input.work).sum();
        let task_work = work / self.sizing.scan_tasks(work) as f64;
        let (mut inputs, mut parts) = (inputs.into_iter().peekable(), vec![]);
        while let Some(first) = inputs.next() {
            if first.tasks() > 1 {
                parts.push(first.then(plan));
                continue;
            }
            // Small neighbours share a task.
            let (mut work, mut neighbours) = (first.work, vec![first]);
            while let Some(next) = inputs.next_if(|next| next.tasks() == 1 && work <= task_work) {
                work += next.work;
                neighbours.push(next);
            }
            parts.push(Fragment::combined(plan, neighbours));
        }
        if parts.len() == 1 {
            return parts.remove(0);
        }
        // Cached blocks can only be read by a stage with the same tasks as wrote them.
        let movable = |part: Fragment| if part.reads_kept() { self.pass_on(part) } else { part };
        Fragment::side_by_side(parts.into_iter().map(movable).collect())
    }

    fn next_exchange(&mut self) -> usize {
        self.exchanges += 1;
        self.exchanges
    }
}

/// The bounds that split `partitions` into `tasks` nearly equal ranges.
fn even_bounds(partitions: usize, tasks: usize) -> Vec<usize> {
    (0..=tasks).map(|task| task * partitions / tasks).collect()
}
