//! The tasks that start from a table.

use std::any::Any;
use std::sync::Arc;

use firesteel_core::Result;
use firesteel_exec::{PhysicalPlan, PlannedScan, Step};
use firesteel_plan::table::Placement;
use firesteel_plan::{Expr, Scan};

use super::estimate::{KEPT_BY_FILTER, Rows, width};
use super::fragment::{Feed, Sender};
use super::{Cutter, Fragment, even_bounds};
use crate::driver::CachedRows;
use crate::program::{InletSource, Receivers};
use crate::registry;

/// Up to this limit, one task reads the rows sooner than many tasks could start.
const MAX_UNSHARED_LIMIT: u64 = 1 << 20;
/// How many rows one of the scheduler's tables is taken to have if it does not say, as a database's
/// does not. Too high a guess costs a few stages, and too low a one leaves all to one task.
const UNKNOWN_ROWS: u64 = 100_000_000;

impl Cutter<'_> {
    pub(super) fn scan(&mut self, plan: &PhysicalPlan, scan: &PlannedScan) -> Result<Fragment> {
        // Each task has its own range of the partitions, and its own top-k of those.
        let scan = &PlannedScan { top_k: None, ..scan.clone() };
        let plan = &PhysicalPlan { step: Step::Scan(scan.clone()), ..plan.clone() };
        let mut cached = None;
        if let Placement::Executors(id) = scan.reading.placement() {
            match registry::find(id)?.downcast::<CachedRows>() {
                Ok(rows) => cached = Some(rows),
                Err(other) => return Ok(self.schedulers_scan(plan, scan, other)),
            }
        }
        let known_rows = scan.statistics().rows;
        let columns = scan.attributes();
        let limit =
            scan.limit.filter(|limit| scan.filters.is_empty() && *limit <= MAX_UNSHARED_LIMIT);
        let rows = Rows::exactly(known_rows.into_iter().chain(limit).min().unwrap_or(0) as f64);
        let bytes = rows.most * width(&columns);
        let sizing = if limit.is_some() { self.sizing.in_one_task() } else { self.sizing };
        let share_out = |partitions: usize, bytes| {
            even_bounds(partitions, sizing.scan_tasks(bytes).min(partitions.max(1)))
        };

        let (numbers, from) = match cached {
            None if scan.reading.placement() == Placement::Anywhere => {
                let source = self.runtime.open_scan(plan)?;
                let stored = if limit.is_some() { 0.0 } else { source.stored_bytes() as f64 };
                let mut rows = rows;
                if known_rows.is_none() && limit.is_none() {
                    rows = Rows::exactly(stored / width(&columns));
                }
                if !scan.filters.is_empty() {
                    rows = rows.thinned(KEPT_BY_FILTER);
                }
                let work = bytes.max(stored);
                return Ok(shared(plan, share_out(source.partitions(), work), rows, work));
            }
            Some(rows) => {
                let positions = scan.columns.iter().map(|it| it.value).collect();
                (rows.numbers.clone(), Sender::Cached(rows, positions))
            }
            None => {
                let step = Step::Scan(with_harmless_filters(scan)?);
                let source =
                    self.runtime.open_scan(&PhysicalPlan::new(step, vec![], columns.clone()))?;
                (share_out(source.partitions(), bytes), Sender::Driver(source))
            }
        };
        let (exchange, receivers) = (self.next_exchange(), Receivers::between(&numbers));
        let is_whole = scan.filters.is_empty() && columns == plan.output;
        let mut receive = PhysicalPlan::new(Step::Receive(exchange), vec![], columns);
        if is_whole {
            receive.id = plan.id;
        }
        let mut fragment = Fragment::start(receive, numbers, rows, bytes);
        fragment.feeds.push(Feed { exchange, receivers, from });
        let filter = PhysicalPlan { step: Step::Filter(scan.filters.clone()), ..plan.clone() };
        Ok(if is_whole { fragment } else { fragment.then(&filter) })
    }

    /// Tasks that receive the rows of a scan that the scheduler does itself, and test the filters
    /// that it leaves.
    fn schedulers_scan(
        &mut self,
        plan: &PhysicalPlan,
        scan: &PlannedScan,
        reading: Arc<dyn Any + Send + Sync>,
    ) -> Fragment {
        let filters = Vec::from_iter(scan.residual_filters().cloned());
        let tested = Vec::from_iter(filters.iter().flat_map(Expr::columns));
        let used = scan.columns.iter().map(|column| (column.value, column.output.clone()));
        let (positions, columns): (Vec<_>, Vec<_>) =
            used.filter(|(_, it)| plan.output.contains(it) || tested.contains(it)).unzip();

        let limit = scan.limit.filter(|_| filters.is_empty()).unwrap_or(u64::MAX);
        let rows = Rows::exactly(scan.statistics().rows.unwrap_or(UNKNOWN_ROWS).min(limit) as f64);
        let bytes = rows.most * width(&columns);
        let tasks =
            if limit <= MAX_UNSHARED_LIMIT { 1 } else { self.sizing.receiving_tasks(bytes) };

        let (exchange, numbers) = (self.next_exchange(), even_bounds(tasks, tasks));
        let receivers = Receivers::between(&numbers);
        let receive = PhysicalPlan::new(Step::Receive(exchange), vec![], columns);
        let source =
            InletSource::Table { description: scan.description.clone(), columns: receive.schema() };
        let mut fragment = Fragment::start(receive, numbers, rows, bytes).uncounted();
        let from = Sender::Table(reading, positions, source);
        fragment.feeds.push(Feed { exchange, receivers, from });
        // The table may change between two reads.
        fragment.is_repeatable = false;
        fragment.then(&PhysicalPlan { step: Step::Filter(filters), ..plan.clone() })
    }
}

/// The scan of a driver-only table, without the filters that call UDFs: those run in the tasks.
fn with_harmless_filters(scan: &PlannedScan) -> Result<PlannedScan> {
    let PlannedScan { table: Some(table), columns, filters, .. } = scan.clone() else {
        return Ok(scan.clone());
    };
    let (filters, others): (Vec<_>, Vec<_>) = filters.into_iter().partition(|it| it.is_harmless());
    match others.is_empty() {
        true => Ok(scan.clone()),
        false => PlannedScan::new(Scan { table, columns, filters, limit: None }),
    }
}

/// Tasks that each read their own range of the partitions of the scan `plan`.
fn shared(plan: &PhysicalPlan, numbers: Vec<usize>, rows: Rows, work: f64) -> Fragment {
    let scan = Fragment::start(plan.clone(), numbers, rows, work);
    match scan.tasks() {
        1 => scan,
        tasks => scan.then(&PhysicalPlan::new(Step::Share(tasks), vec![], plan.output.clone())),
    }
}
