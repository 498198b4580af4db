//! Shuffles: the ways in which rows move between tasks.

use firesteel_exec::{Distribution, PhysicalPlan, Step};
use firesteel_plan::{Attribute, Expr};

use super::fragment::{Feed, Sender};
use super::{Cutter, Fragment, even_bounds};
use crate::program::{InletSource, Receivers, Route};

/// A task partitions its rows again with the plan's seed and the ones after it, so the shuffle must
/// use a different one.
const TASK_SEED: u64 = 1 << 63;

const SAMPLES_PER_RANGE: usize = 64;

impl Cutter<'_> {
    pub(super) fn exchange(
        &mut self,
        plan: &PhysicalPlan,
        distribution: &Distribution,
        input: Fragment,
    ) -> Fragment {
        let (sizing, bytes) = (self.sizing, input.likely_bytes());
        let tasks = match distribution {
            Distribution::Single => 1,
            // An explicit repartition asks for parallelism, so its partitions go to separate tasks.
            Distribution::Even { partitions: count, .. }
            | Distribution::Hash { partitions: Some(count), .. } => {
                sizing.eager(true).receiving_tasks(bytes).min(*count)
            }
            Distribution::Hash { .. } => sizing.receiving_tasks(bytes),
            Distribution::Range(_) => sizing.eager(false).receiving_tasks(bytes),
        };
        match distribution {
            Distribution::Single => self.in_one_task(plan, vec![input]),
            _ if tasks == 1 => self.in_one_task(plan, vec![input]),
            Distribution::Even { partitions: count, .. } if input.tasks() == 1 => {
                let partitioned = self.in_one_task(plan, vec![input]);
                self.send(partitioned, Route::Partitions, even_bounds(*count, tasks))
            }
            &Distribution::Even { partitions, min_rows } => {
                let counted = self.share_statistics(input, vec![], 0);
                self.send(counted, Route::Even { min_rows }, even_bounds(partitions, tasks))
            }
            Distribution::Hash { keys, partitions: Some(count), seed } => {
                let route = Route::Hash { keys: keys.clone(), seed: *seed };
                self.send(input, route, even_bounds(*count, tasks))
            }
            Distribution::Hash { keys, seed, .. } => {
                self.by_hash(input, keys.clone(), *seed, tasks).then(plan).uncounted()
            }
            Distribution::Range(keys) => {
                let samples = SAMPLES_PER_RANGE * tasks.div_ceil(input.tasks());
                let exprs = keys.iter().map(|key| key.expr.clone()).collect();
                let sampled = self.share_statistics(input, exprs, samples);
                let ranges =
                    self.send(sampled, Route::Range(keys.clone()), even_bounds(tasks, tasks));
                ranges.then(plan).uncounted()
            }
        }
    }

    pub(super) fn coalesce(
        &mut self,
        plan: &PhysicalPlan,
        count: usize,
        input: Fragment,
    ) -> Fragment {
        let partitions = input.partitions();
        if input.tasks() == 1 {
            return self.in_one_task(plan, vec![input]);
        }
        if partitions <= count {
            return input;
        }
        let numbers = Vec::from_iter(input.numbers.iter().map(|bound| bound * count / partitions));
        if numbers.is_sorted_by(|a, b| a < b) {
            return Fragment { numbers, ..input }.renumbered();
        }
        let count = count.min(input.tasks());
        self.send(input, Route::Merge, even_bounds(count, count))
    }

    /// The rows in one task, in order.
    pub(super) fn gather(&mut self, input: Fragment) -> Fragment {
        if input.tasks() == 1 { input } else { self.send(input, Route::Merge, vec![0, 1]) }
    }

    /// The rows in so many `tasks`, with equal `keys` in the same one.
    pub(super) fn by_hash(
        &mut self,
        input: Fragment,
        keys: Vec<Expr>,
        seed: u64,
        tasks: usize,
    ) -> Fragment {
        let (route, output) = (Route::Hash { keys, seed: seed ^ TASK_SEED }, input.output().into());
        self.send_as(input, route, even_bounds(tasks, tasks), InletSource::Morsels, output)
    }

    /// The same rows in as many tasks of another stage.
    pub(super) fn pass_on(&mut self, input: Fragment) -> Fragment {
        let (numbers, tasks) = (input.numbers.clone(), input.tasks());
        match input.is_counted {
            true => self.send(input.renumbered(), Route::Partitions, numbers),
            false => self.send(input, Route::Merge, even_bounds(tasks, tasks)),
        }
    }

    /// Shuffles `input` to a new stage, whose task `n` has the partitions `numbers[n]..numbers[n +
    /// 1]`.
    pub(super) fn send(&mut self, input: Fragment, route: Route, numbers: Vec<usize>) -> Fragment {
        let output = input.output().into();
        self.send_as(input, route, numbers, InletSource::Stage, output)
    }

    /// As [`send`](Self::send), for rows that are taken in as `source` says and then have the
    /// columns `output`.
    pub(super) fn send_as(
        &mut self,
        input: Fragment,
        route: Route,
        numbers: Vec<usize>,
        source: InletSource,
        output: Vec<Attribute>,
    ) -> Fragment {
        let (exchange, receivers) = (self.next_exchange(), Receivers::between(&numbers));
        let receive = PhysicalPlan::new(Step::Receive(exchange), vec![], output);
        let mut next = Fragment::start(receive, numbers, input.rows, input.likely_bytes());
        next.earlier_cost = self.sizing.cost_with_shuffle(&input);
        let from = Sender::Stage(input.into(), route, source);
        next.feeds.push(Feed { exchange, receivers, from });
        next
    }

    /// Adds a stage with the same tasks and rows as `input`, in which each task also has the map
    /// output statistics of all the others.
    fn share_statistics(&mut self, input: Fragment, keys: Vec<Expr>, samples: usize) -> Fragment {
        let numbers = even_bounds(input.tasks(), input.tasks());
        self.send(input, Route::Statistics { keys, samples }, numbers)
    }
}
