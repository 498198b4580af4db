//! A plan fragment: a stage to which steps can still be added.

use std::any::Any;
use std::sync::Arc;

use firesteel_exec::{Distribution, PhysicalPlan, Source, Step};
use firesteel_plan::Attribute;

use super::estimate::{Rows, width};
use super::{even_bounds, steps};
use crate::driver::CachedRows;
use crate::program::{Branch, InletSource, Receivers, Route};

/// How many partition numbers a task is allowed, where the data decides how many it needs.
const UNCOUNTED_PARTITIONS: usize = 1024;

pub(crate) struct Fragment {
    pub(super) branches: Vec<Branch>,
    pub(super) feeds: Vec<Feed>,
    /// Task `n` has the partitions `numbers[n]..numbers[n + 1]`.
    pub(super) numbers: Vec<usize>,
    /// Whether the tasks use all of those partition numbers.
    pub(super) is_counted: bool,
    pub(super) rows: Rows,
    /// The bytes that all its tasks process.
    pub(super) work: f64,
    /// The cost of the stages that it waits for.
    pub(super) earlier_cost: f64,
    /// Whether its steps are deterministic and free of side effects, so that they may run twice.
    pub(super) is_repeatable: bool,
}

/// Where the rows of a `Receive` step come from.
pub(super) struct Feed {
    pub exchange: usize,
    pub receivers: Receivers,
    pub from: Sender,
}

pub(super) enum Sender {
    Stage(Box<Fragment>, Route, InletSource),
    /// The columns at these positions.
    Cached(Arc<CachedRows>, Vec<usize>),
    /// The same of a scan that the scheduler does itself.
    Table(Arc<dyn Any + Send + Sync>, Vec<usize>, InletSource),
    Driver(Box<dyn Source>),
}

impl Fragment {
    /// Tasks that run `plan`, and have the partitions that `numbers` gives them.
    pub(super) fn start(plan: PhysicalPlan, numbers: Vec<usize>, rows: Rows, work: f64) -> Self {
        Self {
            is_repeatable: is_repeatable(&plan.step),
            branches: vec![Branch { plan: Arc::new(plan), tasks: numbers.len() - 1 }],
            feeds: vec![],
            numbers,
            is_counted: true,
            rows,
            work,
            earlier_cost: 0.0,
        }
    }

    /// One task that applies the top step of `plan` to single-task `inputs`.
    pub(super) fn combined(plan: &PhysicalPlan, inputs: Vec<Self>) -> Self {
        let plans = inputs.iter().map(|input| input.branches[0].plan.clone()).collect();
        let rows = Rows::after(&plan.step, &Vec::from_iter(inputs.iter().map(|input| input.rows)));
        let (numbers, is_counted) = (
            inputs.iter().map(|input| input.numbers[1]),
            inputs.iter().all(|input| input.is_counted),
        );
        let (partitions, is_counted) = match &plan.step {
            Step::Values(_) | Step::Exchange(Distribution::Single) => (1, true),
            Step::Exchange(Distribution::Even { partitions: count, .. })
            | Step::Exchange(Distribution::Hash { partitions: Some(count), .. }) => (*count, true),
            Step::Coalesce(count) => (numbers.sum::<usize>().min(*count), is_counted),
            Step::Union => (numbers.sum(), is_counted),
            _ => (UNCOUNTED_PARTITIONS, false),
        };
        let mut whole = Self::start(with_inputs(plan, plans), vec![0, partitions], rows, 0.0);
        whole.is_counted = is_counted;
        inputs.into_iter().for_each(|input| whole.absorb(input));
        whole.count_work_of(&plan.step);
        whole
    }

    /// The tasks of each of `parts`, one part after another.
    pub(super) fn side_by_side(mut parts: Vec<Self>) -> Self {
        let mut whole = parts.remove(0);
        for mut part in parts {
            let (tasks, partitions) = (whole.tasks(), whole.partitions());
            part.feeds.iter_mut().for_each(|feed| feed.receivers.first_task += tasks);
            whole.numbers.extend(part.numbers[1..].iter().map(|bound| partitions + bound));
            whole.branches.append(&mut part.branches);
            whole.is_counted &= part.is_counted;
            whole.rows = whole.rows.with(part.rows, |a, b| a + b);
            whole.absorb(part);
        }
        whole
    }

    /// Appends the top step of `plan` to every task.
    pub(super) fn then(self, plan: &PhysicalPlan) -> Self {
        self.then_with(plan, None)
    }

    /// As [`then`](Self::then), for a join. `build` has as many tasks as this fragment, or else
    /// one, whose rows are broadcast to each task or recomputed by it.
    pub(super) fn then_with(mut self, plan: &PhysicalPlan, build: Option<Self>) -> Self {
        if steps::depends_on_partition(&plan.step) && self.tasks() > 1 {
            self = self.renumbered();
        }
        let second = build.as_ref().map(|build| &build.branches[0].plan);
        for branch in &mut self.branches {
            let inputs = [&branch.plan].into_iter().chain(second).cloned().collect();
            branch.plan = Arc::new(with_inputs(plan, inputs));
        }
        let inputs = [self.rows].into_iter().chain(build.as_ref().map(|build| build.rows));
        self.rows = Rows::after(&plan.step, &Vec::from_iter(inputs));
        self.is_repeatable &= is_repeatable(&plan.step);
        if let Some(mut build) = build {
            build.work *= (self.tasks() / build.tasks()) as f64;
            for Feed { receivers, .. } in &mut build.feeds {
                receivers.partitions.resize(self.tasks(), 0..receivers.total_partitions());
            }
            self.absorb(build);
        }
        self.count_work_of(&plan.step);
        self
    }

    /// Drops the rows of each task that come after its first `count`.
    pub(super) fn first_of_each_task(self, count: Option<u64>) -> Self {
        if count.is_none() || self.tasks() == 1 {
            return self;
        }
        let limit =
            PhysicalPlan::new(Step::Limit { offset: 0, count }, vec![], self.output().into());
        self.then(&limit).uncounted()
    }

    /// Makes the steps that follow see the partitions under their numbers in the whole stage.
    pub(super) fn renumbered(mut self) -> Self {
        let mut first = 0;
        for Branch { plan, tasks } in &mut self.branches {
            let step = Step::Renumber(self.numbers[first..=first + *tasks].into());
            *plan = Arc::new(PhysicalPlan::new(step, vec![plan.clone()], plan.output.clone()));
            first += *tasks;
        }
        self
    }

    /// Notes that each task's partition count is now only known at run time.
    pub(super) fn uncounted(self) -> Self {
        let numbers = even_bounds(self.tasks() * UNCOUNTED_PARTITIONS, self.tasks());
        Self { numbers, is_counted: false, ..self }
    }

    pub(super) fn tasks(&self) -> usize {
        self.numbers.len() - 1
    }

    pub(super) fn partitions(&self) -> usize {
        self.numbers[self.tasks()]
    }

    pub(super) fn output(&self) -> &[Attribute] {
        &self.branches[0].plan.output
    }

    pub(super) fn likely_bytes(&self) -> f64 {
        self.rows.likely * width(self.output())
    }

    pub(super) fn most_bytes(&self) -> f64 {
        self.rows.most * width(self.output())
    }

    pub(super) fn reads_kept(&self) -> bool {
        self.feeds.iter().any(|feed| matches!(feed.from, Sender::Cached(..)))
    }

    /// Whether it is a single task that needs nothing from any other.
    pub(super) fn is_one_task_in_all(&self) -> bool {
        self.tasks() == 1 && self.feeds.iter().all(|feed| matches!(feed.from, Sender::Driver(_)))
    }

    fn absorb(&mut self, mut part: Self) {
        self.feeds.append(&mut part.feeds);
        self.work += part.work;
        self.earlier_cost += part.earlier_cost;
        self.is_repeatable &= part.is_repeatable;
    }

    /// Steps that make no new rows cost little beside the scan.
    fn count_work_of(&mut self, step: &Step) {
        if matches!(step, Step::Join(_) | Step::Exchange(_)) {
            self.work += self.likely_bytes();
        }
    }
}

fn with_inputs(plan: &PhysicalPlan, inputs: Vec<Arc<PhysicalPlan>>) -> PhysicalPlan {
    PhysicalPlan { inputs, ..plan.clone() }
}

fn is_repeatable(step: &Step) -> bool {
    let counts = matches!(step, Step::Scan(scan) if scan.reading.has_side_effects());
    !(counts
        || steps::runs_user_code(step)
        || steps::depends_on_partition(step)
        || steps::depends_on_order(step))
}
