//! What takes the place of a table that failed when it was computed in full: each scan computes just
//! the columns and the rows that it reads, as it would with a copy of the table's plan.

use std::fmt;
use std::sync::{Arc, Mutex};

use firesteel_core::{Error, ErrorKind, Result, Schema};
use firesteel_plan::table::{Table, TableScan};
use firesteel_plan::{Expr, Filter, Named, Plan, Project, Scan, Substitution};

use super::Runner;
use crate::lock;

/// The rows of a plan, as far as scans have asked for them.
pub(super) struct OnDemand {
    plan: Arc<Plan>,
    runner: Runner,
    /// Why it is not computed in full.
    failure: Error,
    parts: Mutex<Vec<Part>>,
    /// The demands that have failed. Where such tables read each other, to try one again would
    /// multiply the work at each level.
    failed: Mutex<Vec<(Demand, Error)>>,
}

/// Some of the rows, with nulls in the columns that were not asked for.
struct Part {
    demand: Demand,
    rows: Arc<dyn Table>,
}

#[derive(Clone)]
struct Demand {
    columns: Vec<usize>,
    /// Conditions on the plan's own columns.
    filters: Vec<Expr>,
}

impl OnDemand {
    pub fn table(plan: &Arc<Plan>, runner: &Runner, failure: &Error) -> Arc<dyn Table> {
        let table = |plan| -> Arc<dyn Table> {
            let (parts, failed) = Default::default();
            Arc::new(Self { plan, runner: runner.clone(), failure: failure.clone(), parts, failed })
        };
        if plan.is_deterministic() {
            return table(plan.clone());
        }
        // Scans must agree on what may vary, but each can run the steps above that for itself.
        let (mut above, mut varying) = (vec![], plan);
        while matches!(**varying, Plan::Project(_) | Plan::Filter(_))
            && varying.is_deterministic_step()
        {
            above.push(varying);
            varying = varying.inputs()[0];
        }
        let columns = varying.output().into_iter().enumerate();
        let columns = columns.map(|(value, output)| Named { value, output }).collect();
        let scan = Scan { table: table(varying.clone()), columns, filters: vec![], limit: None };
        table(above.iter().rfold(Arc::new(Plan::Scan(scan)), |input, it| it.with_inputs([input])))
    }

    fn compute(&self, demand: Demand) -> Result<Part> {
        let is_same = |other: &Demand| other.covers(&demand) && demand.covers(other);
        if let Some((_, error)) = lock(&self.failed).iter().find(|(other, _)| is_same(other)) {
            return Err(error.clone());
        }
        let mut input = self.plan.clone();
        if let Some(predicate) = Expr::and(demand.filters.clone()) {
            input = Arc::new(Plan::Filter(Filter { input, predicate }));
        }
        let columns = self.plan.columns().into_iter().enumerate().map(|(at, column)| match demand
            .columns
            .contains(&at)
        {
            true => Named::from(column),
            false => Named::new(column.name.clone(), Expr::null(&column.data_type)),
        });
        let narrowed = Plan::Project(Project { input, columns: columns.collect() });
        let remember = |error: &Error| lock(&self.failed).push((demand.clone(), error.clone()));
        let rows = self.runner.materialize(narrowed).inspect_err(remember)?;
        Ok(Part { rows, demand })
    }

    /// The only part of a plan that may give other rows each time. So that it also serves later
    /// scans, it has as many rows and columns as can be computed.
    fn compute_widest(&self, demand: Demand) -> Result<Part> {
        let part = match self.attempt(Demand { filters: vec![], ..demand.clone() })? {
            Some(part) => part,
            None => self.compute(demand)?,
        };
        let others = (0..self.plan.columns().len()).filter(|at| !part.demand.columns.contains(at));
        let others = Vec::from_iter(others);
        self.widen(part, &others)
    }

    /// Adds those of `columns` that do not fail, which it finds by bisection.
    fn widen(&self, part: Part, columns: &[usize]) -> Result<Part> {
        if columns.is_empty() {
            return Ok(part);
        }
        let mut demand = part.demand.clone();
        demand.columns.extend(columns);
        match self.attempt(demand)? {
            Some(wider) => Ok(wider),
            None if columns.len() == 1 => Ok(part),
            None => {
                let (first, second) = columns.split_at(columns.len() / 2);
                self.widen(self.widen(part, first)?, second)
            }
        }
    }

    fn attempt(&self, demand: Demand) -> Result<Option<Part>> {
        match self.compute(demand) {
            Err(error) if may_be_unread(&error) => Ok(None),
            part => part.map(Some),
        }
    }
}

/// Whether a plan may do without `error` if it has fewer rows or columns.
pub(super) fn may_be_unread(error: &Error) -> bool {
    error.kind() == ErrorKind::Data
}

impl Demand {
    fn of(scan: &Scan, plan: &Plan) -> Result<Self> {
        let own = plan.columns();
        let own: Substitution =
            scan.columns.iter().map(|it| (it.output.id, own[it.value].into())).collect();
        Ok(Self {
            columns: scan.columns.iter().map(|column| column.value).collect(),
            filters: scan.filters.iter().map(|it| it.substitute(&own)).collect::<Result<_>>()?,
        })
    }

    fn covers(&self, other: &Self) -> bool {
        other.columns.iter().all(|column| self.columns.contains(column))
            && self.filters.iter().all(|filter| other.filters.contains(filter))
    }
}

impl Table for OnDemand {
    fn schema(&self) -> Result<Schema> {
        Ok(self.plan.schema())
    }

    fn scan(&self, scan: &Scan) -> Result<Arc<dyn TableScan>> {
        let demand = Demand::of(scan, &self.plan)?;
        let mut parts = lock(&self.parts);
        let part = match parts.iter().position(|part| part.demand.covers(&demand)) {
            Some(at) => &parts[at],
            None if self.plan.is_deterministic() => parts.push_mut(self.compute(demand)?),
            None if parts.is_empty() => parts.push_mut(self.compute_widest(demand)?),
            None => return Err(self.failure.clone()),
        };
        part.rows.scan(scan)
    }

    fn locations(&self) -> Vec<String> {
        Vec::new()
    }
}

impl fmt::Display for OnDemand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a subquery, computed on demand")
    }
}

impl fmt::Debug for OnDemand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("OnDemand").field(&self.plan).finish()
    }
}
