//! A scan: one `COPY` of a query for each split.

use std::fmt::{self, Display};
use std::sync::Arc;

use arrow::array::{ArrayRef, new_null_array};
use firesteel_core::{Batch, Column, Error, Flow, Output, Result};
use firesteel_plan::table::{Pushdown, Reader, ScanContext, Source, TableScan};
use firesteel_plan::{Expr, Scan};
use futures::TryStreamExt;

use super::filter::{Conditions, simple_filters};
use super::snapshot::Snapshot;
use super::splits::{self, Splits};
use crate::connection::{Connection, lost};
use crate::copy::RowBuffer;
use crate::name::comma_separated;
use crate::options::Source::Table;

#[derive(Clone)]
pub struct PostgresScan {
    snapshot: Arc<Snapshot>,
    scan: Scan,
    conditions: Conditions,
    /// For each of the scan's filters, whether it is among the conditions.
    is_pushed: Vec<bool>,
    limit: Option<u64>,
}

impl PostgresScan {
    pub fn new(snapshot: Arc<Snapshot>, scan: &Scan) -> Self {
        let (mut conditions, options) = (Conditions::default(), &snapshot.options.read);
        let filters = simple_filters(scan, &snapshot);
        let pushed =
            filters.iter().map(|it| options.pushes_filters && conditions.push(it, &snapshot));
        let is_pushed = Vec::from_iter(pushed);
        let pushes_limit = options.pushes_limit && !is_pushed.contains(&false);
        let limit = scan.limit.filter(|limit| pushes_limit && i64::try_from(*limit).is_ok());
        Self { snapshot, scan: scan.clone(), conditions, is_pushed, limit }
    }

    /// For each of the scan's columns, whether the engine looks at it.
    fn used_columns(&self, context: &ScanContext<'_>) -> Vec<bool> {
        let residual =
            self.scan.filters.iter().zip(&self.is_pushed).filter(|it| !it.1).map(|it| it.0);
        let tests = residual.chain(context.runtime_filters.iter().map(|it| &it.condition));
        let tested = tests.flat_map(Expr::walk).filter_map(Expr::as_column);
        let used = Vec::from_iter(tested.chain(context.output).map(|column| column.id));
        self.scan.columns.iter().map(|column| used.contains(&column.output.id)).collect()
    }

    fn push_runtime_filters(&mut self, context: &ScanContext<'_>) {
        // A limit counts the rows that pass the scan's own filters.
        if self.snapshot.options.read.pushes_filters && self.scan.limit.is_none() {
            let bounds = context.runtime_filters.iter().flat_map(|it| it.bounds.clone()).collect();
            for filter in (Scan { filters: bounds, ..self.scan.clone() }).simple_filters() {
                self.conditions.push(&filter, &self.snapshot);
            }
        }
    }

    fn splits(&self, stride: Option<Splits>) -> Result<Splits> {
        let options = &self.snapshot.options;
        self.snapshot.with_leader(|leader| match (stride, &options.source) {
            _ if self.limit.is_some() => Ok(vec![None]),
            (Some(splits), _) => Ok(splits),
            (None, Table(table)) => {
                let splits = splits::by_blocks(leader, table, options.read.partitions)?;
                let is_whole = splits.len() > 1 && self.uses_index(leader)?;
                Ok(if is_whole { vec![None] } else { splits })
            }
            (None, _) => Ok(vec![None]),
        })
    }

    /// Whether the server finds the rows by an index, which each range of blocks would search again.
    fn uses_index(&self, leader: &mut Connection) -> Result<bool> {
        if self.conditions.sql.is_empty() {
            return Ok(false);
        }
        self.conditions.bind(leader)?;
        let plan = leader.explain(&self.select("ctid", None))?;
        Ok(!plan.iter().any(|line| line.contains("Seq Scan")))
    }

    fn select(&self, items: &str, split: Option<&String>) -> String {
        let mut sql = format!("SELECT {items} FROM {}", self.snapshot.options.source.to_sql());
        for (at, condition) in split.into_iter().chain(&self.conditions.sql).enumerate() {
            sql.extend([if at == 0 { " WHERE " } else { " AND " }, condition]);
        }
        sql.extend(self.limit.map(|limit| format!(" LIMIT {limit}")));
        sql
    }

    fn located(&self, error: Error) -> Error {
        error.within(&self.snapshot.options)
    }
}

impl TableScan for PostgresScan {
    fn open(&self, context: &ScanContext<'_>) -> Result<Box<dyn Source>> {
        let mut scan = self.clone();
        let stride = self.snapshot.options.read.stride.as_ref();
        let stride = stride.map(|it| splits::by_stride(&self.snapshot, it, &mut scan.conditions));
        scan.push_runtime_filters(context);
        let splits = stride.transpose().and_then(|stride| scan.splits(stride));
        Ok(Box::new(CopySource {
            splits: splits.map_err(|it| self.located(it))?,
            is_used: scan.used_columns(context),
            batch_rows: context.resources.batch_rows,
            scan,
        }))
    }

    fn pushdown(&self, filter: usize) -> Pushdown {
        if self.is_pushed[filter] { Pushdown::Exact } else { Pushdown::Unsupported }
    }
}

impl fmt::Debug for PostgresScan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.snapshot.options.fmt(f)
    }
}

struct CopySource {
    scan: PostgresScan,
    splits: Splits,
    /// The scan's other columns stay on the server, and are null here.
    is_used: Vec<bool>,
    batch_rows: usize,
}

impl Source for CopySource {
    fn partitions(&self) -> usize {
        self.splits.len()
    }

    fn reader(&self) -> Box<dyn Reader + '_> {
        let mut idle: Option<Connection> = None;
        Box::new(move |split: usize, output: &mut dyn Output| {
            let connection = idle.take().map_or_else(|| self.connect(), Ok);
            let mut connection = connection.map_err(|it| self.scan.located(it))?;
            let split = self.splits[split].as_ref();
            let flow = match self.is_used.contains(&true) {
                true => self.copy(&mut connection, split, output)?,
                false => self.count(&mut connection, split, output)?,
            };
            // One that stopped early is still in its `COPY`.
            idle = (flow == Flow::More).then_some(connection);
            Ok(flow)
        })
    }
}

impl CopySource {
    fn connect(&self) -> Result<Connection> {
        let mut connection = self.scan.snapshot.join()?;
        self.scan.conditions.bind(&mut connection).map(|()| connection)
    }

    fn copy(
        &self,
        connection: &mut Connection,
        split: Option<&String>,
        output: &mut dyn Output,
    ) -> Result<Flow> {
        let PostgresScan { scan, snapshot, .. } = &self.scan;
        let located = |error| self.scan.located(error);
        let used = scan.columns.iter().zip(&self.is_used).filter(|it| *it.1);
        let used = Vec::from_iter(used.map(|(column, _)| &snapshot.columns[column.value]));
        let codecs = Vec::from_iter(used.iter().map(|it| (&*it.name, it.codec())));
        let query = self.scan.select(&comma_separated(used.iter().map(|it| it.to_sql())), split);
        let sql = format!("COPY ({query}) TO STDOUT (FORMAT binary)");
        let messages = connection.run(async |client| client.copy_out(&sql).await);
        let (mut messages, mut rows) = (Box::pin(messages.map_err(located)?), RowBuffer::default());
        connection.set_busy(true);
        loop {
            let is_done = connection.run(async |_| {
                while !rows.is_full(self.batch_rows) {
                    let Some(message) = messages.try_next().await? else { return Ok(true) };
                    rows.push(&message);
                }
                Ok(false)
            });
            let is_done = is_done.map_err(located)?;
            connection.set_busy(!is_done);
            if is_done && !rows.has_ended() {
                return Err(located(lost("the rows were cut short")));
            }
            let count = rows.rows();
            let arrays = rows.take(&codecs).map_err(located)?;
            let flow = output.push_all((count > 0).then(|| Ok(self.batch(arrays, count))))?;
            if is_done || flow == Flow::Enough {
                return Ok(flow);
            }
        }
    }

    /// Rows without columns need only be counted.
    fn count(
        &self,
        connection: &mut Connection,
        split: Option<&String>,
        output: &mut dyn Output,
    ) -> Result<Flow> {
        let sql = format!("SELECT count(*) FROM ({}) AS counted", self.scan.select("", split));
        let count =
            connection.value::<i64>(&sql, &[]).map_err(|it| self.scan.located(it))? as usize;
        let sizes = (0..count).step_by(self.batch_rows).map(|at| self.batch_rows.min(count - at));
        output.push_all(sizes.map(|rows| Ok(self.batch(Vec::new(), rows))))
    }

    fn batch(&self, used: Vec<ArrayRef>, rows: usize) -> Batch {
        let mut used = used.into_iter();
        let columns = self.scan.scan.columns.iter().zip(&self.is_used).map(|(column, is_used)| {
            let nulls = || new_null_array(&column.output.data_type.to_arrow(), 1);
            let array = is_used.then(|| used.next()).flatten();
            array.map_or_else(|| Column::Constant { value: nulls(), rows }, Column::Flat)
        });
        Batch::new(columns.collect(), rows)
    }
}
