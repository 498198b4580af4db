//! Tables whose rows are in memory.

mod computed;
mod dictionary;
mod statistics;

use std::fmt;
use std::sync::{Arc, OnceLock};

use firesteel_encoders::{Batch, DataType, Origin, Result, Schema};
use firesteel_exec::{Runtime, compact, concat};
use firesteel_plan::unresolved::{Relation, RelationKind};
use firesteel_plan::{Scan, ScanSpec, Statistics, Table};

pub(crate) use self::computed::ComputedOnce;
use crate::Session;

/// Partitions of batches.
pub(crate) struct MemoryTable {
    schema: Schema,
    partitions: Vec<Vec<Batch>>,
    statistics: OnceLock<Statistics>,
}

impl MemoryTable {
    /// A table of the batches as they are.
    pub fn new(schema: Schema, partitions: Vec<Vec<Batch>>) -> Self {
        Self { schema, partitions, statistics: OnceLock::new() }
    }

    /// Runs a query, and keeps its rows as they come.
    pub fn collect(session: &Session, query: &Relation) -> Result<Self> {
        let compiled = session.compile(query)?;
        Ok(Self::new(compiled.schema, session.runtime().collect(&compiled.physical)?))
    }

    /// Runs a query, and keeps its rows in the form that later queries read fastest.
    pub fn of_query(session: &Session, query: &Relation) -> Result<Self> {
        let (mut table, runtime) = (Self::collect(session, query)?, session.runtime());
        table.partitions = runtime.map(table.partitions.len(), |index| {
            fill_batches(&table.partitions[index], runtime.options().batch_rows)
        })?;
        let columns =
            runtime.map(table.schema.len(), |at| Ok(statistics::of_column(&table, at)))?;
        let statistics = Statistics { rows: Some(table.rows() as u64), columns };
        table.share_repeated_strings(&statistics, runtime)?;
        Ok(Self { statistics: statistics.into(), ..table })
    }

    pub fn into_relation(self, origin: Origin) -> Relation {
        Relation::new(RelationKind::Table(Arc::new(self)), origin)
    }

    /// Adds rows of the same schema. A few join the last batch, so that many inserts make few batches.
    pub fn append(&mut self, mut added: Self, batch_rows: usize) -> Result<()> {
        self.statistics = OnceLock::new();
        match self.partitions.last_mut() {
            Some(last) if added.rows() < batch_rows => {
                let tail: Vec<_> =
                    last.last().into_iter().chain(added.batches()).cloned().collect();
                last.splice(last.len().saturating_sub(1).., fill_batches(&tail, batch_rows)?);
            }
            _ => self.partitions.append(&mut added.partitions),
        }
        Ok(())
    }

    fn batches(&self) -> impl Iterator<Item = &Batch> {
        self.partitions.iter().flatten()
    }

    fn rows(&self) -> usize {
        self.batches().map(Batch::rows).sum()
    }

    fn share_repeated_strings(&mut self, statistics: &Statistics, runtime: &Runtime) -> Result<()> {
        for (at, estimates) in statistics.columns.iter().enumerate() {
            let most = dictionary::most_values(self.rows());
            let repeats = estimates.distinct.is_some_and(|distinct| distinct <= most as u64);
            if self.schema[at].data_type != DataType::String || !repeats {
                continue;
            }
            let pieces: Vec<_> = self.batches().map(|batch| &batch.columns()[at]).collect();
            let Some(pieces) = dictionary::encode(&pieces, most, runtime)? else { continue };
            for (batch, piece) in self.partitions.iter_mut().flatten().zip(pieces) {
                let mut columns = batch.columns().to_vec();
                columns[at] = piece;
                *batch = Batch::new(columns, batch.rows());
            }
        }
        Ok(())
    }
}

/// Joins neighbouring batches until each is at least half full.
fn fill_batches(batches: &[Batch], batch_rows: usize) -> Result<Vec<Batch>> {
    let (mut filled, mut start, mut rows) = (vec![], 0, 0);
    for (at, batch) in batches.iter().enumerate() {
        rows += batch.rows();
        if rows >= batch_rows / 2 || at + 1 == batches.len() {
            filled.push(compact(concat(&batches[start..=at])?)?);
            (start, rows) = (at + 1, 0);
        }
    }
    Ok(filled)
}

impl Table for MemoryTable {
    fn schema(&self) -> Result<Schema> {
        Ok(self.schema.clone())
    }

    fn statistics(&self) -> Statistics {
        let estimate = || Statistics {
            rows: Some(self.rows() as u64),
            columns: (0..self.schema.len()).map(|at| statistics::of_column(self, at)).collect(),
        };
        self.statistics.get_or_init(estimate).clone()
    }

    fn scan(&self, scan: &Scan) -> Result<ScanSpec> {
        let positions: Vec<_> = scan.columns.iter().map(|column| column.value).collect();
        let project =
            |batches: &Vec<Batch>| batches.iter().map(|b| b.project(&positions)).collect();
        Ok(ScanSpec::Batches(self.partitions.iter().map(project).collect()))
    }
}

impl fmt::Display for MemoryTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} rows in memory", self.rows())
    }
}

impl fmt::Debug for MemoryTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
