//! What the tasks of a job are told to do.

use std::fmt::{self, Display, Formatter};
use std::ops::Range;
use std::sync::Arc;

use firesteel_core::Schema;
use firesteel_core::serialization::{blob, erased, shared};
use firesteel_exec::PhysicalPlan;
use firesteel_plan::table::WriteTask;
use firesteel_plan::{Expr, SortKey};
use serde::{Deserialize, Serialize};

use crate::checksum::Coverage;

/// The plan of a [`Job`](crate::Job).
#[derive(Serialize, Deserialize)]
pub(crate) struct Program {
    pub stages: Vec<StagePlan>,
    /// Seeds the hash tables of every attempt.
    pub seed: u64,
    pub batch_rows: usize,
    /// Whether tasks report the costs of their steps.
    pub is_measured: bool,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct StagePlan {
    /// One for each input of a union, or else just one. Their tasks are numbered consecutively.
    pub branches: Vec<Branch>,
    /// Those that take blocks come first, in the order of the stage's inputs.
    pub inlets: Vec<Inlet>,
    pub outlet: Outlet,
    /// How many threads each task has.
    pub threads: usize,
    pub coverage: Coverage,
}

/// A plan, and how many tasks run it.
#[derive(Serialize, Deserialize)]
pub(crate) struct Branch {
    #[serde(with = "shared")]
    pub plan: Arc<PhysicalPlan>,
    pub tasks: usize,
}

/// Which of a stage's tasks get which partitions of an exchange.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Receivers {
    pub first_task: usize,
    /// Each receiving task's partitions. The ranges are consecutive, or all equal for a broadcast.
    pub partitions: Vec<Range<usize>>,
}

/// The rows of one `Receive` step.
#[derive(Serialize, Deserialize)]
pub(crate) struct Inlet {
    pub exchange: usize,
    pub receivers: Receivers,
    pub from: InletSource,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum InletSource {
    /// The blocks of an earlier stage, whose reports go on to the driver.
    Stage,
    /// The same, in one partition that may be split among threads.
    Morsels,
    /// The same, with this many more columns that count the rows of all tasks, from one.
    Counted(usize),
    /// The blocks of [`Route::Copies`], without their ids. A row with an id is kept once, if so many
    /// copies of it arrive.
    Copies { needed: usize },
    /// Just the reports among cached blocks.
    Reports,
    /// The columns at these positions of cached blocks, and the checksum of each task's blocks.
    Cached { positions: Vec<usize>, checksums: Vec<u64> },
    /// The text of rows of one of the scheduler's tables, in one partition that may be split.
    Table { description: String, columns: Schema },
    /// The blocks of each partition of some rows in the driver's memory.
    Driver(Vec<Vec<Embedded>>),
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Embedded(#[serde(with = "blob")] pub Vec<u8>);

/// Where a stage's rows go.
#[derive(Serialize, Deserialize)]
pub(crate) enum Outlet {
    Exchange {
        exchange: usize,
        receivers: Receivers,
        route: Route,
    },
    /// To the driver, partition by partition.
    Result,
    /// Into a cache, likewise.
    Cache,
    Write(#[serde(with = "erased")] Arc<dyn WriteTask>),
}

/// Which partition of an exchange a row goes to.
#[derive(Serialize, Deserialize)]
pub(crate) enum Route {
    /// The partition that it is already in.
    Partitions,
    /// Its task's partition, which neighbouring tasks share if there are fewer partitions than
    /// tasks.
    Merge,
    /// The only one, of which every receiver has a copy.
    Broadcast,
    /// The same, with a last column that gives each row an id.
    BroadcastWithIds,
    /// That of the task which owns the id in its last column, or of its own task if that is null.
    Copies,
    Hash {
        keys: Vec<Expr>,
        seed: u64,
    },
    /// Its task's partition. Every receiver also gets each task's row count and about `samples` of
    /// its keys, so that all of them compute the same `Even` or `Range` route.
    Statistics {
        keys: Vec<Expr>,
        samples: usize,
    },
    Even {
        min_rows: usize,
    },
    Range(Vec<SortKey>),
}

impl StagePlan {
    /// A stage on one thread, with no checksum.
    pub fn new(branches: Vec<Branch>, inlets: Vec<Inlet>, outlet: Outlet) -> Self {
        Self { branches, inlets, outlet, threads: 1, coverage: Coverage::Nothing }
    }

    pub fn tasks(&self) -> usize {
        self.branches.iter().map(|branch| branch.tasks).sum()
    }

    /// The plan of a task, and its number among those that run that plan.
    pub fn branch_of(&self, mut task: usize) -> Option<(&PhysicalPlan, usize)> {
        for branch in &self.branches {
            match task.checked_sub(branch.tasks) {
                Some(later) => task = later,
                None => return Some((&branch.plan, task)),
            }
        }
        None
    }
}

impl Receivers {
    /// Task `n` has the partitions `bounds[n]..bounds[n + 1]`.
    pub fn between(bounds: &[usize]) -> Self {
        let partitions = bounds.array_windows().map(|&[start, end]| start..end).collect();
        Self { first_task: 0, partitions }
    }

    pub fn tasks(&self) -> Range<usize> {
        self.first_task..self.first_task + self.partitions.len()
    }

    pub fn total_partitions(&self) -> usize {
        self.partitions.last().map_or(0, |last| last.end)
    }

    /// The partitions of `task`, if it is one of the receivers.
    pub fn of(&self, task: usize) -> Option<Range<usize>> {
        self.partitions.get(task.checked_sub(self.first_task)?).cloned()
    }

    /// The task that owns `partition`, and the partition's index within that task.
    pub fn owner(&self, partition: usize) -> (usize, usize) {
        let at = self.partitions.partition_point(|own| own.end <= partition);
        (self.first_task + at, partition - self.partitions[at].start)
    }
}

impl Display for Program {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (number, stage) in (1..).zip(&self.stages) {
            let (tasks, outlet) = (stage.tasks(), &stage.outlet);
            let plural = if tasks == 1 { "" } else { "s" };
            write!(f, "Stage {number}, {tasks} task{plural}")?;
            if stage.threads > 1 {
                write!(f, " of {} threads", stage.threads)?;
            }
            writeln!(f, ", {outlet}")?;
            for branch in &stage.branches {
                branch.plan.to_string().lines().try_for_each(|line| writeln!(f, "  {line}"))?;
            }
            for Inlet { exchange, from, .. } in &stage.inlets {
                match from {
                    InletSource::Stage | InletSource::Morsels | InletSource::Reports => {}
                    InletSource::Counted(_) => writeln!(f, "  #{exchange} gets row numbers")?,
                    InletSource::Copies { needed } => {
                        writeln!(f, "  #{exchange} keeps a build row that {needed} tasks sent")?
                    }
                    InletSource::Table { description, columns } => {
                        let names = Vec::from_iter(columns.iter().map(|column| &*column.name));
                        writeln!(f, "  #{exchange} is [{}] of {description}", names.join(", "))?
                    }
                    InletSource::Cached { .. } => {
                        writeln!(f, "  #{exchange} is cached on the cluster")?
                    }
                    InletSource::Driver(_) => writeln!(f, "  #{exchange} is sent from the driver")?,
                }
            }
        }
        Ok(())
    }
}

impl Display for Outlet {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (exchange, route) = match self {
            Self::Exchange { exchange, route, .. } => (exchange, route),
            Self::Result => return f.write_str("to the driver"),
            Self::Cache => return f.write_str("to the cache"),
            Self::Write(_) => return f.write_str("to the table"),
        };
        let how = match route {
            Route::Partitions => "partition by partition",
            Route::Merge => "in order",
            Route::Broadcast => "by broadcast",
            Route::BroadcastWithIds => "with row ids by broadcast",
            Route::Copies => "by row id",
            Route::Hash { .. } => "by hash",
            Route::Statistics { .. } => "with counts and samples",
            Route::Even { .. } => "evenly",
            Route::Range(_) => "by range",
        };
        write!(f, "to #{exchange} {how}")
    }
}
