//! A scan of one of Spark's tables, and the query that feeds its rows to a stage.

use std::fmt;
use std::sync::Arc;

use firesteel_core::{Error, ErrorKind, Result};
use firesteel_plan::Scan;
use firesteel_plan::table::{Placement, Pushdown, ScanContext, Source, TableScan};

use super::filter::{Condition, Translator, connected};
use super::messages::Expression;
use super::{Filter, Limit, SparkTable, ToDf};
use crate::TableRead;
use crate::registry::{Registration, register};
use crate::row_text::{column_name, encode};
use crate::spark::messages::Relation;
use crate::spark::session::Session;
use crate::spark::sql::{Feed, table_rows};
use crate::spark::view::TempView;

pub(in crate::spark) struct SparkScan {
    registration: Registration,
    table: SparkTable,
    pushdown: Vec<Pushdown>,
    condition: Option<Expression>,
    limit: Option<i32>,
}

impl SparkScan {
    pub(super) fn new(table: SparkTable, scan: &Scan) -> Arc<Self> {
        let translator = Translator { scan, trust: &table.trust };
        let conditions = Vec::from_iter(scan.simple_filters().iter().map(|it| translator.of(it)));
        let pushdown = Vec::from_iter(conditions.iter().map(|condition| match condition {
            Some(Condition { is_exact: true, .. }) => Pushdown::Exact,
            Some(_) => Pushdown::Inexact,
            None => Pushdown::Unsupported,
        }));
        let is_exact = pushdown.iter().all(|answer| *answer == Pushdown::Exact);
        let limit = scan.limit.filter(|_| is_exact).and_then(|limit| limit.try_into().ok());
        let conditions = conditions.into_iter().flatten().collect();
        let condition = connected("and", conditions).map(|all| all.expression);
        register(|registration| Self { registration, table, pushdown, condition, limit })
    }

    /// The rows of `read` for a stage with so many `tasks`, and the view that their query needs.
    pub fn feed(read: &TableRead, tasks: usize, session: &Session) -> Result<(Feed, TempView)> {
        let scan = read.scan.downcast_ref::<Self>();
        let scan = scan.filter(|scan| scan.table.view.belongs_to(session)).ok_or_else(|| {
            let message = "the table belongs to another session on Spark: call spark_sql again";
            Error::new(ErrorKind::Io, message)
        })?;
        let view = TempView::create(scan.table.view.session.clone(), scan.relation())?;
        let columns = read.columns.iter().map(|&at| (at, &scan.table.schema[at].data_type));
        Ok((table_rows(&view.name, &encode(columns), &read.receivers, tasks), view))
    }

    /// The rows that pass, with their columns named by position.
    fn relation(&self) -> Relation {
        let input = Some(Relation::named(self.table.view.name.clone()).into());
        let names = (0..self.table.schema.len()).map(column_name).collect();
        let mut rows = Relation { to_df: Some(ToDf { input, names }), ..Relation::default() };
        if let Some(condition) = self.condition.clone() {
            let filter = Filter { input: Some(rows.into()), condition };
            rows = Relation { filter: Some(filter), ..Relation::default() };
        }
        if let Some(limit) = self.limit {
            let limit = Limit { input: Some(rows.into()), limit };
            rows = Relation { limit: Some(limit), ..Relation::default() };
        }
        rows
    }
}

impl TableScan for SparkScan {
    fn open(&self, _: &ScanContext<'_>) -> Result<Box<dyn Source>> {
        let table = &self.table;
        Err(Error::analysis(format_args!("{table} can only be read by a session on that cluster")))
    }

    fn pushdown(&self, filter: usize) -> Pushdown {
        self.pushdown[filter]
    }

    fn placement(&self) -> Placement {
        self.registration.placement()
    }
}

impl fmt::Debug for SparkScan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a scan of {}", self.table)
    }
}
