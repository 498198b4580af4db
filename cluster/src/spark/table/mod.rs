//! Spark's own tables and queries as tables. Spark's tasks read them, and shuffle their rows to
//! workers as [text](crate::row_text).
//!
//! Names and values reach Spark as fields of messages. SQL names columns only by their positions.

mod filter;
mod messages;
mod scan;
mod types;

use std::fmt;
use std::sync::Arc;

use firesteel_core::{Error, Result, Schema};
use firesteel_plan::Scan;
use firesteel_plan::table::{Catalog, CatalogEntry, Statistics, Table, TableScan};

use self::filter::Trust;
use self::messages::{AnalyzeRequest, AnalyzeResponse, EXPLAIN_COST, Question};
pub(super) use self::messages::{Filter, Limit, Read, ToDf};
pub(super) use self::scan::SparkScan;
use super::Spark;
use super::messages::{Plan, Relation};
use super::view::TempView;

/// Spark's estimate of a source whose size it does not know is far above this.
const MAX_KNOWN_BYTES: f64 = (1u64 << 50) as f64;
/// About how many bytes a stored value takes.
const STORED_VALUE_BYTES: f64 = 4.0;

#[derive(Clone)]
pub(super) struct SparkTable {
    /// It holds Spark's analyzed plan, so all scans see the same columns and files.
    view: Arc<TempView>,
    description: String,
    schema: Schema,
    /// One for each column.
    trust: Vec<Trust>,
    rows: Option<u64>,
}

impl Catalog for Spark {
    fn get(&self, name: &[&str]) -> Result<Option<CatalogEntry>> {
        let quoted = name.iter().map(|part| format!("`{}`", part.replace('`', "``")));
        let relation = Relation::named(Vec::from_iter(quoted).join("."));
        match SparkTable::open(self, relation, format!("Spark's table {}", name.join("."))) {
            Ok(table) => Ok(Some(CatalogEntry::Table(Arc::new(table)))),
            Err(error) if error.message().contains("[TABLE_OR_VIEW_NOT_FOUND]") => Ok(None),
            Err(error) => Err(error),
        }
    }
}

impl SparkTable {
    pub fn open(spark: &Spark, relation: Relation, description: String) -> Result<Self> {
        let view = Arc::new(TempView::create(spark.session()?, relation)?);
        let client = &view.session.client;
        let plan = Plan { root: Some(Relation::named(view.name.clone())), command: None };
        let analyze = |request: AnalyzeRequest| -> Result<AnalyzeResponse> {
            client.retry(|| client.channel.ask("AnalyzePlan", request.clone()))
        };
        let question = |mode| Some(Question { plan: plan.clone(), mode });

        let answer = analyze(AnalyzeRequest { schema: question(0), explain: None })?;
        let fields = answer.schema.and_then(|answer| answer.schema.members);
        let fields = fields.ok_or_else(|| Error::internal("Spark gave no schema"))?.fields;
        let schema = types::schema(&fields).map_err(|error| error.within(&description))?;

        let answer = analyze(AnalyzeRequest { schema: None, explain: question(EXPLAIN_COST) })?;
        let explained = answer.explain.unwrap_or_default().text;
        let is_database = explained.contains("JDBC");
        let trust = fields.iter().map(|field| Trust::of(field, is_database)).collect();
        let row_bytes = STORED_VALUE_BYTES * schema.len().max(1) as f64;
        let rows = estimated_bytes(&explained).map(|bytes| (bytes / row_bytes).ceil() as u64);
        Ok(Self { view, description, schema, trust, rows })
    }
}

/// The size of the top step in the text of `EXPLAIN COST`.
fn estimated_bytes(explained: &str) -> Option<f64> {
    let (number, unit) = explained.split_once("sizeInBytes=")?.1.split_once(' ')?;
    let power = "BKMGTP".find(unit.chars().next()?)?;
    let bytes = number.parse::<f64>().ok()? * 1024f64.powi(power as i32);
    (bytes < MAX_KNOWN_BYTES).then_some(bytes)
}

impl Table for SparkTable {
    fn schema(&self) -> Result<Schema> {
        Ok(self.schema.clone())
    }

    fn scan(&self, scan: &Scan) -> Result<Arc<dyn TableScan>> {
        Ok(SparkScan::new(self.clone(), scan))
    }

    fn statistics(&self) -> Statistics {
        Statistics { rows: self.rows, ..Statistics::default() }
    }
}

impl fmt::Display for SparkTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.description)
    }
}

impl fmt::Debug for SparkTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_size_is_read_unless_it_stands_for_none() {
        let size = |text| estimated_bytes(&format!("Relation t, Statistics(sizeInBytes={text})"));
        let sizes = ["12.0 B", "1.5 KiB, rowCount=3", "8.0 EiB", "6.81E+37 B"].map(size);
        assert_eq!(sizes, [Some(12.0), Some(1536.0), None, None]);
    }
}
