//! Tables whose rows come from a plan of their own.

mod on_demand;

use std::fmt;
use std::sync::{Arc, OnceLock};

use firesteel_core::{Error, ErrorKind, Result, Schema};
use firesteel_exec::{MemoryTable, PhysicalPlan, Runtime};
use firesteel_plan::table::{Table, TableScan};
use firesteel_plan::{Plan, Recursion, Scan};

use self::on_demand::{OnDemand, may_be_unread};
use crate::session::Master;

/// Where Spark stops a recursion that keeps growing.
const MAX_RECURSIVE_ROWS: usize = 1_000_000;

/// The rows of a plan, which runs at the first scan. So all scans see the same rows, even those of
/// another plan, such as the step of a recursion.
pub(crate) struct ComputedOnce {
    plan: Arc<Plan>,
    recursion: Option<Recursion>,
    runner: Runner,
    rows: OnceLock<Result<Arc<dyn Table>>>,
}

/// Runs analyzed plans as their query would.
#[derive(Clone)]
pub(crate) struct Runner {
    pub rewrite: fn(Plan) -> Result<Plan>,
    /// A query that is only explained has none, and finds no rows.
    pub runtime: Option<Runtime>,
    pub master: Master,
}

impl ComputedOnce {
    /// `plan` is as the analyzer made it, and the step of `recursion` is optimized.
    pub fn new(plan: Arc<Plan>, recursion: Option<Recursion>, runner: Runner) -> Self {
        Self { plan, recursion, runner, rows: OnceLock::new() }
    }

    fn all_rows(&self) -> Result<Arc<dyn Table>> {
        if let Some(recursion) = &self.recursion {
            return Ok(Arc::new(self.levels(recursion, u64::MAX)?));
        }
        match self.runner.materialize(Plan::clone(&self.plan)) {
            Err(error) if may_be_unread(&error) => {
                Ok(OnDemand::table(&self.plan, &self.runner, &error))
            }
            rows => rows,
        }
    }

    /// Computes levels until one is empty, or there are `enough` rows. They are few, so even those
    /// of a cluster come here.
    fn levels(&self, recursion: &Recursion, enough: u64) -> Result<MemoryTable> {
        let first = (self.runner.rewrite)(Plan::clone(&self.plan))?;
        let mut level = self.level(&first, &mut None)?;
        let (mut all, mut rows, mut last_run) = (empty(&self.plan), 0, None);
        for number in 1.. {
            if level.rows() == 0 {
                break;
            }
            rows += level.rows();
            check_growth(number, rows, recursion)?;
            all.extend(&level);
            if rows as u64 >= enough {
                break;
            }
            let step = recursion.step_after(&(Arc::new(level) as Arc<dyn Table>), number)?;
            level = self.level(&step, &mut last_run)?;
        }
        Ok(all)
    }

    /// Runs an optimized plan, whose costs are added to those of its `last_run`.
    fn level(&self, plan: &Plan, last_run: &mut Option<PhysicalPlan>) -> Result<MemoryTable> {
        let Some(runtime) = &self.runner.runtime else { return Ok(empty(&self.plan)) };
        let mut physical = PhysicalPlan::lower(plan)?;
        last_run.iter().for_each(|earlier| physical.repeat(earlier));
        collect(last_run.insert(physical), self.plan.schema(), runtime)
    }
}

impl Runner {
    /// All the rows. Those of a cluster stay there.
    fn materialize(&self, plan: Plan) -> Result<Arc<dyn Table>> {
        let plan = (self.rewrite)(plan)?;
        let Some(runtime) = &self.runtime else { return Ok(Arc::new(empty(&plan))) };
        let (physical, schema) = (PhysicalPlan::lower(&plan)?, plan.schema());
        match self.master.materialize(&physical, &schema, runtime)? {
            Some(table) => Ok(table),
            None => Ok(Arc::new(collect(&physical, schema, runtime)?)),
        }
    }
}

fn collect(plan: &PhysicalPlan, schema: Schema, runtime: &Runtime) -> Result<MemoryTable> {
    MemoryTable::collect(schema, &|sink| runtime.run(plan, sink), runtime)
}

fn empty(plan: &Plan) -> MemoryTable {
    MemoryTable::new(plan.schema(), vec![])
}

fn check_growth(levels: usize, rows: usize, recursion: &Recursion) -> Result<()> {
    let passed = if levels > recursion.max_levels {
        format!("{} levels; MAX RECURSION LEVEL allows more", recursion.max_levels)
    } else if rows > MAX_RECURSIVE_ROWS {
        format!("{MAX_RECURSIVE_ROWS} rows")
    } else {
        return Ok(());
    };
    Err(Error::new(ErrorKind::Limit, format_args!("a recursive table has more than {passed}")))
}

impl Table for ComputedOnce {
    fn schema(&self) -> Result<Schema> {
        Ok(self.plan.schema())
    }

    fn scan(&self, scan: &Scan) -> Result<Arc<dyn TableScan>> {
        // An infinite recursion may be ended only by a limit.
        if let (Some(recursion), Some(limit), []) = (&self.recursion, scan.limit, &scan.filters[..])
        {
            return self.levels(recursion, limit)?.scan(scan);
        }
        let rows = self.rows.get_or_init(|| self.all_rows());
        rows.as_ref().map_err(Clone::clone)?.scan(scan)
    }

    fn locations(&self) -> Vec<String> {
        Vec::new()
    }
}

impl fmt::Display for ComputedOnce {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a subquery, computed once")
    }
}

impl fmt::Debug for ComputedOnce {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ComputedOnce").field(&self.plan).finish()
    }
}
