use std::sync::Arc;

use firesteel_core::Result;
use firesteel_core::serialization::erased;
use firesteel_plan::table::{MemberPath, Pushdown, Statistics, Table, TableScan};
use firesteel_plan::{Attribute, Expr, Named, Scan, SortKey};
use serde::{Deserialize, Serialize};

/// A scan, and the table's answer to it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PlannedScan {
    /// The table, in the process that planned the query.
    #[serde(skip)]
    pub table: Option<Arc<dyn Table>>,
    /// The table's description.
    pub description: String,
    /// The columns to read, by their positions in the table.
    pub columns: Vec<Named<usize>>,
    /// The conditions that every row must meet. Each guards the ones after it.
    pub filters: Vec<Expr>,
    /// How many rows are wanted.
    pub limit: Option<u64>,
    /// The keys and the count of a top-k that takes its rows, so that it need give only the first.
    pub top_k: Option<(Vec<SortKey>, usize)>,
    /// The only members that are used of some of its structs.
    pub members: Vec<MemberPath>,
    /// How the table reads that.
    #[serde(with = "erased")]
    pub reading: Arc<dyn TableScan>,
    /// Whether no later step depends on where the partitions end.
    pub may_repartition: bool,
}

impl PlannedScan {
    /// Asks the table how it would read `scan`.
    pub fn new(scan: Scan) -> Result<Self> {
        let (reading, description) = (scan.table.scan(&scan)?, scan.table.to_string());
        let Scan { table, columns, filters, limit } = scan;
        let table = Some(table);
        Ok(Self {
            table,
            description,
            columns,
            filters,
            limit,
            top_k: None,
            members: vec![],
            reading,
            may_repartition: false,
        })
    }

    /// A scan of all of `table`, whose columns become `output`.
    pub(crate) fn whole(table: Arc<dyn Table>, output: &[Attribute]) -> Result<Self> {
        let columns = output.iter().cloned().enumerate();
        let columns = columns.map(|(value, output)| Named { value, output }).collect();
        Self::new(Scan { table, columns, filters: vec![], limit: None })
    }

    /// The columns that the table gives.
    pub fn attributes(&self) -> Vec<Attribute> {
        self.columns.iter().map(|column| column.output.clone()).collect()
    }

    /// What is known of the table. A cluster's worker knows nothing.
    pub fn statistics(&self) -> Statistics {
        self.table.as_ref().map(|table| table.statistics()).unwrap_or_default()
    }

    /// The filters that the engine must test itself.
    pub fn residual_filters(&self) -> impl Iterator<Item = &Expr> {
        let filters = self.filters.iter().enumerate();
        filters.filter(|(at, _)| self.reading.pushdown(*at) != Pushdown::Exact).map(|(_, it)| it)
    }
}
