//! Cached tables whose rows stay on the cluster.

use std::fmt;
use std::sync::Arc;

use firesteel_core::{Error, Result, Schema};
use firesteel_exec::{PhysicalPlan, Runtime, Step};
use firesteel_plan::Scan;
use firesteel_plan::table::{Placement, ScanContext, Source, Statistics, Table, TableScan};

use super::{Cluster, job_with, record_report};
use crate::checksum::Agreement;
use crate::cut::{Consumer, Sealed};
use crate::program::{Branch, Inlet, InletSource, Outlet, Receivers, StagePlan};
use crate::registry::{Registration, register};
use crate::{CachedBlocks, Input, Stage};

/// The materialized result of a plan. It is freed with the last table or scan that refers to it.
pub(crate) struct CachedRows {
    registration: Registration,
    pub blocks: CachedBlocks,
    /// Task `n` has the partitions `numbers[n]..numbers[n + 1]`.
    pub numbers: Vec<usize>,
    /// The checksum of each task's rows, which must be the same if Spark computes them again.
    pub checksums: Vec<u64>,
    schema: Schema,
    count: u64,
}

/// A table of cached rows, which is its own scan.
#[derive(Clone)]
struct CachedTable(Arc<CachedRows>);

impl Cluster {
    /// Runs `plan`, and gives a table of `schema` whose rows stay where they were made.
    pub fn materialize(
        &self,
        plan: &PhysicalPlan,
        schema: Schema,
        runtime: &Runtime,
    ) -> Result<Arc<dyn Table>> {
        let (last, _) = self.cut(plan, Consumer::EachTask, runtime)?;
        let (job, accumulators) = self.job_of(last, Outlet::Cache, runtime)?;
        let blocks = self.scheduler.materialize(&job, runtime)?;

        let tasks = job.stages[job.stages.len() - 1].tasks;
        let (fetch, _) = job_with(fetching_reports(blocks.clone(), tasks), runtime)?;
        let (mut numbers, mut checksums, mut count) = (vec![0], vec![], 0);
        let mut agreement = Agreement::default();
        for mut fetcher in self.reports_of(&fetch, runtime)? {
            let report =
                fetcher.earlier.pop().ok_or_else(|| Error::internal("a report is lost"))?;
            agreement.add(&report.checksums)?;
            numbers.push(numbers[numbers.len() - 1] + report.partitions);
            checksums.push(report.checksums.output);
            count += report.rows;
            record_report(report, &accumulators, runtime)?;
        }
        let rows =
            |registration| CachedRows { registration, blocks, numbers, checksums, schema, count };
        Ok(Arc::new(CachedTable(register(rows))))
    }
}

/// A stage that passes on the reports of the tasks that made `blocks`, and none of their rows.
fn fetching_reports(blocks: CachedBlocks, tasks: usize) -> Sealed {
    let plan = Arc::new(PhysicalPlan::new(Step::Receive(0), vec![], vec![]));
    let receivers = Receivers::between(&vec![0; tasks + 1]);
    let inlets = vec![Inlet { exchange: 0, receivers, from: InletSource::Reports }];
    Sealed {
        stages: vec![Stage { tasks, inputs: vec![Input::Cached(blocks)] }],
        plans: vec![StagePlan::new(vec![Branch { plan, tasks }], inlets, Outlet::Result)],
    }
}

impl Table for CachedTable {
    fn schema(&self) -> Result<Schema> {
        Ok(self.0.schema.clone())
    }

    fn scan(&self, _: &Scan) -> Result<Arc<dyn TableScan>> {
        Ok(Arc::new(self.clone()))
    }

    fn statistics(&self) -> Statistics {
        Statistics { rows: Some(self.0.count), ..Statistics::default() }
    }

    fn locations(&self) -> Vec<String> {
        Vec::new()
    }
}

impl TableScan for CachedTable {
    fn open(&self, _: &ScanContext<'_>) -> Result<Box<dyn Source>> {
        Err(Error::analysis("rows that a cluster has cached can only be read by its own session"))
    }

    fn placement(&self) -> Placement {
        self.0.registration.placement()
    }
}

impl fmt::Display for CachedTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} rows on the cluster", self.0.count)
    }
}

impl fmt::Debug for CachedTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
