//! Putting the rows of a partition that have equal keys next to each other.

use arrow::array::{BooleanArray, BooleanBufferBuilder};
use firesteel_encoders::{Batch, Column, DataType, Flow, Output, Result};
use firesteel_plan::{Attribute, Evaluator, Expr, Mapper, SortKey};

use crate::Runtime;
use crate::keys::{Grouper, run_starts};
use crate::memory::Holding;
use crate::sort::{SortColumn, SortKeys, by_number, sorted_rows};

/// Takes in a partition, and gives it back group by group, each group in order.
pub(crate) struct Clusterer {
    group_by: Evaluator,
    key_types: Vec<DataType>,
    order_by: SortKeys,
    rows: Holding,
}

/// The rows of a partition, arranged by a [`Clusterer`].
pub(crate) struct Clustered {
    pub batch: Batch,
    /// The first row of each group, and then the number of rows.
    pub group_starts: Vec<u32>,
    /// The first row of each run of a group's rows that sort as equal, and then the number of rows.
    pub peer_starts: Vec<u32>,
}

impl Clusterer {
    /// `holder` names what needs a whole group in memory, for the error if one does not fit.
    pub fn new(
        group_by: &[Expr],
        order_by: &[SortKey],
        input: &[Attribute],
        runtime: &Runtime,
        holder: &'static str,
    ) -> Result<Self> {
        Ok(Self {
            group_by: Evaluator::new(group_by, input)?,
            key_types: group_by.iter().map(|key| key.data_type().clone()).collect(),
            order_by: SortKeys::new(order_by, input)?,
            rows: Holding::new(runtime.budget(), holder),
        })
    }

    pub fn push(&mut self, batch: Batch) -> Result<()> {
        self.rows.push(batch)
    }

    /// Gives up the rows so far, if there are any.
    pub fn take(&mut self) -> Result<Option<Clustered>> {
        let Some(batch) = self.rows.take()? else { return Ok(None) };
        let (mut grouper, mut ids) = (Grouper::new(&self.key_types), vec![0; batch.rows()]);
        grouper.number(&self.group_by.evaluate(&batch)?, &mut ids)?;
        let (mut order, group_starts) = by_number(&ids, grouper.groups());

        let mut keys = self.order_by.of(&batch)?;
        let mut peer_starts = group_starts.clone();
        if !keys.is_empty() {
            keys.insert(0, SortColumn::from(ids));
            order = sorted_rows(&keys, batch.rows());
            peer_starts = run_starts(keys.iter().map(SortColumn::key), &order);
            peer_starts.push(order.len() as u32);
        }
        Ok(Some(Clustered { batch: batch.take(&order.into())?, group_starts, peer_starts }))
    }
}

/// Brings equal keys together, and adds a column that is true where a group starts.
pub(crate) struct Colocate {
    clusterer: Clusterer,
    batch_rows: usize,
}

impl Colocate {
    pub fn new(keys: &[Expr], input: &[Attribute], runtime: &Runtime) -> Result<Self> {
        let clusterer = Clusterer::new(keys, &[], input, runtime, "one group of rows")?;
        Ok(Self { clusterer, batch_rows: runtime.options().batch_rows })
    }
}

impl Mapper for Colocate {
    fn push(&mut self, batch: Batch, _: &mut dyn Output) -> Result<Flow> {
        self.clusterer.push(batch)?;
        Ok(Flow::More)
    }

    fn end(&mut self, output: &mut dyn Output) -> Result<Flow> {
        let Some(Clustered { batch, group_starts, .. }) = self.clusterer.take()? else {
            return Ok(Flow::More);
        };
        let (rows, mut columns) = (batch.rows(), batch.into_columns());
        let mut starts = BooleanBufferBuilder::new(rows + 1);
        starts.append_n(rows + 1, false);
        group_starts.iter().for_each(|&start| starts.set_bit(start as usize, true));
        columns.push(Column::flat(BooleanArray::from(starts.finish().slice(0, rows))));
        output.push_all(Batch::new(columns, rows).chunks(self.batch_rows).map(Ok))
    }
}
