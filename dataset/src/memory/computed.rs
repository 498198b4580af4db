use std::fmt;
use std::sync::OnceLock;

use firesteel_encoders::{Result, Schema};
use firesteel_exec::{PhysicalPlan, Runtime};
use firesteel_plan::{Plan, Scan, ScanSpec, Table};

use super::MemoryTable;

/// The rows of a plan, which runs at the first scan. So all scans see the same random values.
pub(crate) struct ComputedOnce {
    schema: Schema,
    plan: Plan,
    runtime: Runtime,
    rows: OnceLock<Result<MemoryTable>>,
}

impl ComputedOnce {
    pub fn new(schema: Schema, plan: Plan, runtime: Runtime) -> Self {
        Self { schema, plan, runtime, rows: OnceLock::new() }
    }

    fn compute(&self) -> Result<MemoryTable> {
        let plan = PhysicalPlan::lower(&self.plan)?;
        MemoryTable::of_plan(self.schema.clone(), &plan, 0, &self.runtime)
    }
}

impl Table for ComputedOnce {
    fn schema(&self) -> Result<Schema> {
        Ok(self.schema.clone())
    }

    fn scan(&self, scan: &Scan) -> Result<ScanSpec> {
        self.rows.get_or_init(|| self.compute()).as_ref().map_err(Clone::clone)?.scan(scan)
    }
}

impl fmt::Display for ComputedOnce {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a WITH table, computed once")
    }
}

impl fmt::Debug for ComputedOnce {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ComputedOnce").field(&self.plan).finish()
    }
}
