//! Window functions, computed for all the window partitions of a batch at once.

mod aggregate;
mod frames;
mod position;
mod slide;
mod tree;

use arrow::array::{ArrayRef, AsArray, BooleanArray};
use firesteel_encoders::{Batch, Column, Error, Flow, Output, Result};
use firesteel_functions::Kernel;
use firesteel_functions::rows::nulls_of;
use firesteel_plan::{Attribute, Evaluator, Expr, Mapper, SortKey, WindowCall};

use self::frames::{Framer, Subset};
use crate::Runtime;
use crate::cluster::{Clustered, Clusterer};

/// Takes in a partition of the input, and gives it back with a column added for each call.
pub(crate) struct Window {
    clusterer: Clusterer,
    calls: Vec<Computation>,
    batch_rows: usize,
}

impl Window {
    pub fn new(
        partition_by: &[Expr],
        order_by: &[SortKey],
        calls: &[WindowCall],
        input: &[Attribute],
        runtime: &Runtime,
    ) -> Result<Self> {
        let holder = "one partition of a window";
        let calls = calls.iter().map(|call| Computation::new(call, order_by, input));
        Ok(Self {
            clusterer: Clusterer::new(partition_by, order_by, input, runtime, holder)?,
            calls: calls.collect::<Result<_>>()?,
            batch_rows: runtime.options().batch_rows,
        })
    }
}

impl Mapper for Window {
    fn push(&mut self, batch: Batch, _: &mut dyn Output) -> Result<Flow> {
        self.clusterer.push(batch)?;
        Ok(Flow::More)
    }

    fn end(&mut self, output: &mut dyn Output) -> Result<Flow> {
        let Some(rows) = self.clusterer.take()? else { return Ok(Flow::More) };
        let mut columns = rows.batch.columns().to_vec();
        for call in &mut self.calls {
            let values = call.compute(&rows).map_err(|error| error.at(&call.call.call.origin))?;
            columns.push(Column::Flat(values));
        }
        output.push_all(Batch::new(columns, rows.batch.rows()).chunks(self.batch_rows).map(Ok))
    }
}

/// One call, ready to run.
struct Computation {
    call: WindowCall,
    arguments: Evaluator,
    filter: Evaluator,
    framer: Framer,
}

impl Computation {
    fn new(call: &WindowCall, order_by: &[SortKey], input: &[Attribute]) -> Result<Self> {
        Ok(Self {
            call: call.clone(),
            arguments: Evaluator::new(&call.call.arguments, input)?,
            filter: Evaluator::new(call.filter.as_slice(), input)?,
            framer: Framer::new(&call.frame, order_by, input)?,
        })
    }

    fn compute(&mut self, rows: &Clustered) -> Result<ArrayRef> {
        let call = &self.call.call;
        match &call.kernel {
            Kernel::Window(function) => {
                let arguments = self.arguments.evaluate(&rows.batch)?;
                let nulls = arguments.first().filter(|_| self.call.ignore_nulls).and_then(nulls_of);
                let counted = Subset::new(nulls.as_ref().map(|nulls| nulls.inner()));
                position::compute(*function, &arguments, rows, &counted, &mut self.framer)
            }
            Kernel::Aggregate(kernel) => {
                let (mut frames, mut batch) = (self.framer.frames(rows)?, rows.batch.clone());
                // The arguments are computed only for the rows that pass, as others may fail.
                if let Some(passes) = self.filter.evaluate(&batch)?.pop() {
                    let passes = passes.flatten()?;
                    let passes =
                        passes.as_boolean().iter().map(|passes| passes == Some(true)).collect();
                    let counted = Subset::new(Some(&passes));
                    frames.iter_mut().for_each(|frame| *frame = counted.narrow(frame));
                    batch = batch.filter(&BooleanArray::new(passes, None))?;
                }
                let arguments = Batch::new(self.arguments.evaluate(&batch)?, batch.rows());
                aggregate::compute(&**kernel, call.traits.combine, &arguments, frames)
            }
            _ => Err(Error::internal(format_args!("{call} is no window function"))),
        }
    }
}
