//! Sorting. A whole sort is a range exchange and then a sort of each partition.

mod contenders;
mod order;
mod radix;
mod splitters;
mod top_k;
mod words;

use firesteel_encoders::{Batch, Flow, Output, Result};
use firesteel_plan::{Attribute, Evaluator, Mapper, SortKey};

pub(crate) use self::contenders::Contenders;
pub(crate) use self::order::sorted_rows;
pub(crate) use self::radix::by_number;
pub(crate) use self::splitters::Splitters;
pub(crate) use self::top_k::TopK;
pub(crate) use self::words::SortColumn;
use crate::Runtime;
use crate::memory::Holding;

/// Sorts each partition.
pub(crate) struct Sort {
    keys: SortKeys,
    rows: Holding,
    batch_rows: usize,
}

impl Sort {
    pub fn new(keys: &[SortKey], input: &[Attribute], runtime: &Runtime) -> Result<Self> {
        Ok(Self {
            keys: SortKeys::new(keys, input)?,
            rows: Holding::new(runtime.budget(), "the sort of one partition"),
            batch_rows: runtime.options().batch_rows,
        })
    }
}

impl Mapper for Sort {
    fn push(&mut self, batch: Batch, _: &mut dyn Output) -> Result<Flow> {
        self.rows.push(batch)?;
        Ok(Flow::More)
    }

    fn end(&mut self, output: &mut dyn Output) -> Result<Flow> {
        let Some(batch) = self.rows.take()? else { return Ok(Flow::More) };
        let order = sorted_rows(&self.keys.of(&batch)?, batch.rows());
        output.push_all(order.chunks(self.batch_rows).map(|rows| batch.take(&rows.to_vec().into())))
    }
}

/// One worker's means to compute sort keys.
pub(crate) struct SortKeys {
    keys: Vec<SortKey>,
    evaluator: Evaluator,
}

impl SortKeys {
    pub fn new(keys: &[SortKey], input: &[Attribute]) -> Result<Self> {
        let exprs: Vec<_> = keys.iter().map(|key| key.expr.clone()).collect();
        Ok(Self { keys: keys.to_vec(), evaluator: Evaluator::new(&exprs, input)? })
    }

    pub fn of(&mut self, batch: &Batch) -> Result<Vec<SortColumn>> {
        let columns = self.evaluator.evaluate(batch)?;
        let columns = columns.iter().zip(&self.keys);
        columns
            .map(|(column, key)| SortColumn::new(column, key.descending, key.nulls_first))
            .collect()
    }
}
