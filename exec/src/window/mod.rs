//! Window functions, computed for all the window partitions of a batch at once, or else for one
//! long partition a chunk at a time.

mod aggregate;
mod computation;
mod frames;
mod long;
mod pick;
mod position;
mod prefix;
mod results;
mod sequence;
mod single;
mod tree;
mod whole;

use firesteel_core::{Batch, Flow, Output, Result};
use firesteel_plan::{Attribute, Expr, Mapper, SortKey, WindowCall};

use self::computation::Computation;
use self::position::Excerpt;
use self::results::Results;
pub(crate) use self::single::open_single;
use crate::Runtime;
use crate::exchange::{PartitionBuffer, Portion};
use crate::group_sort::{GroupSorter, buffer_of_groups};

/// Takes in a partition of the input, and gives it back with a column added for each call.
pub(crate) struct Window {
    rows: PartitionBuffer,
    calls: Calls,
}

/// One worker's evaluator of a window's calls.
struct Calls {
    group_sorter: GroupSorter,
    computations: Vec<Computation>,
    are_totals: bool,
    order_by: Vec<SortKey>,
    input: Vec<Attribute>,
    runtime: Runtime,
}

impl Window {
    pub fn new(
        partition_by: &[Expr],
        order_by: &[SortKey],
        calls: &[WindowCall],
        input: &[Attribute],
        runtime: &Runtime,
    ) -> Result<Self> {
        Ok(Self {
            rows: buffer_of_groups(partition_by, input, runtime),
            calls: Calls::new(partition_by, order_by, calls, input, runtime.on_one_thread())?,
        })
    }
}

impl Mapper for Window {
    fn begin(&mut self, partition: usize) {
        self.calls.begin(partition);
    }

    fn push(&mut self, batch: Batch, _: &mut dyn Output) -> Result<Flow> {
        self.rows.push(batch)?;
        Ok(Flow::More)
    }

    fn end(&mut self, output: &mut dyn Output) -> Result<Flow> {
        self.rows.drain(|portion| match portion {
            Portion::Loaded(rows) => self.calls.emit_whole(rows, output),
            Portion::OneKey(rows) => self.calls.emit_long(rows, output),
        })
    }
}

impl Calls {
    fn new(
        partition_by: &[Expr],
        order_by: &[SortKey],
        calls: &[WindowCall],
        input: &[Attribute],
        runtime: Runtime,
    ) -> Result<Self> {
        let computations = calls.iter().map(|call| Computation::new(call, order_by, input));
        Ok(Self {
            group_sorter: GroupSorter::new(partition_by, order_by, input)?,
            computations: computations.collect::<Result<_>>()?,
            are_totals: whole::suits(calls, order_by),
            order_by: order_by.to_vec(),
            input: input.to_vec(),
            runtime,
        })
    }

    fn begin(&mut self, partition: usize) {
        self.computations.iter_mut().for_each(|computation| computation.begin(partition));
    }

    /// Emits the result of `rows`, which are whole partitions.
    fn emit_whole(&mut self, rows: Batch, output: &mut dyn Output) -> Result<Flow> {
        if self.are_totals {
            let rows = self.with_totals(rows)?;
            return self.emit(&rows, output);
        }
        let rows = self.group_sorter.sort(rows)?;
        let mut results = vec![];
        for computation in &mut self.computations {
            let all = 0..rows.batch.rows();
            results.push(computation.compute(&rows, all, &Excerpt::default(), &[], 0)?);
        }
        self.emit_beside(&rows.batch, results, output)
    }

    /// Emits `rows` with a column added for each of `results`.
    fn emit_beside(
        &self,
        rows: &Batch,
        mut results: Vec<Results>,
        output: &mut dyn Output,
    ) -> Result<Flow> {
        let mut start = 0;
        while start < rows.rows() {
            let mut count = rows.rows() - start;
            for results in &mut results {
                count = count.min(results.available()?);
            }
            let mut columns = rows.slice(start, count).into_columns();
            columns.extend(results.iter_mut().map(|results| results.take(count)));
            if self.emit(&Batch::new(columns, count), output)? == Flow::Enough {
                return Ok(Flow::Enough);
            }
            start += count;
        }
        Ok(Flow::More)
    }

    fn emit(&self, rows: &Batch, output: &mut dyn Output) -> Result<Flow> {
        // A list that many rows share is copied for each by the steps that follow.
        let is_list = |at: &usize| rows.columns()[*at].values().data_type().is_nested();
        let lists = Vec::from_iter((self.input.len()..rows.columns().len()).filter(is_list));
        let batch_rows = self.runtime.options().batch_rows;
        output
            .push_all(rows.chunks(batch_rows.min(rows.project(&lists).copies_in_a_batch())).map(Ok))
    }
}
