use std::sync::Arc;

use arrow::array::{UInt32Array, new_null_array};
use firesteel_core::{BATCH_BYTES, Batch, Column, DataType, Error, Flow, Output, Result};
use firesteel_functions::{Generated, GeneratorKernel, Kernel};
use firesteel_plan::{Attribute, CallExpr, Evaluator, Mapper};

use super::{positions, with_unmatched_rows};

/// A row is large if fewer than so many copies of it fill a batch.
const FEW_COPIES: usize = 256;

/// Puts the rows that a generator makes beside the rows that they came from.
pub(crate) struct Generate {
    call: Arc<CallExpr>,
    kernel: Arc<dyn GeneratorKernel>,
    arguments: Evaluator,
    kept: Vec<usize>,
    /// For an outer generator, the null of each of its columns.
    nulls: Option<Vec<arrow::array::ArrayRef>>,
    batch_rows: usize,
}

impl Generate {
    pub fn new(
        call: &Arc<CallExpr>,
        outer: bool,
        kept: &[Attribute],
        input: &[Attribute],
        batch_rows: usize,
    ) -> Result<Self> {
        let (Kernel::Generator(kernel), DataType::Struct(fields)) = (&call.kernel, &call.returns)
        else {
            return Err(Error::internal(format_args!("{call} is not a generator")));
        };
        let nulls = fields.iter().map(|field| new_null_array(&field.data_type.to_arrow(), 1));
        Ok(Self {
            call: call.clone(),
            kernel: kernel.clone(),
            arguments: Evaluator::new(&call.arguments, input)?,
            kept: positions(kept, input)?,
            nulls: outer.then(|| nulls.collect()),
            batch_rows,
        })
    }
}

impl Mapper for Generate {
    fn begin(&mut self, partition: usize) {
        self.arguments.begin(partition);
    }

    fn push(&mut self, batch: Batch, output: &mut dyn Output) -> Result<Flow> {
        let mut slices = batch.slices();
        while let Some(rows) = slices.next(self.arguments.rows_at_once()) {
            if self.generate(&rows, output)? == Flow::Enough {
                return Ok(Flow::Enough);
            }
        }
        Ok(Flow::More)
    }
}

impl Generate {
    fn generate(&mut self, batch: &Batch, output: &mut dyn Output) -> Result<Flow> {
        let kept = batch.project(&self.kept);
        let copies = kept.copies_in_a_batch();
        // One large row must not shrink the pieces of all its neighbours.
        if copies < FEW_COPIES && has_outlier(&kept) {
            let half = batch.rows() / 2;
            return match self.generate(&batch.slice(0, half), output)? {
                Flow::More => self.generate(&batch.slice(half, batch.rows() - half), output),
                Flow::Enough => Ok(Flow::Enough),
            };
        }
        let Some(mut arguments) = self.arguments.evaluate_if_small(batch)? else {
            return self.push(batch.clone(), output);
        };
        for argument in &mut arguments {
            if matches!(argument, Column::Dictionary { .. }) {
                *argument = Column::Flat(argument.flatten()?);
            }
        }
        let piece_rows = self.batch_rows.min(copies);
        let mut next_parent = 0;
        let mut downstream_failure = None;
        let mut emit = |piece: Generated<'_>| {
            let generated = Batch::new(piece.columns.clone(), piece.columns[0].rows());
            let rows = match (&self.nulls, self.kept.is_empty()) {
                (None, true) => generated,
                (None, false) => beside(kept.take(&(piece.parents)())?, generated.into_columns()),
                (Some(_), _) => outer(&kept, &generated, &(piece.parents)(), &mut next_parent)?,
            };
            // The failure of a later step must not be blamed on this call.
            Ok(output.push(rows).unwrap_or_else(|error| {
                downstream_failure = Some(error);
                Flow::Enough
            }))
        };
        let flow = self.kernel.generate(&arguments, batch.rows(), piece_rows, &mut emit);
        let flow = flow.map_err(|error| error.at(&self.call.origin))?;
        downstream_failure.map_or(Ok(()), Err)?;

        let (Some(nulls), Flow::More) = (&self.nulls, flow) else { return Ok(flow) };
        let rows = batch.rows() - next_parent as usize;
        let nulls = nulls.iter().map(|null| Column::Constant { value: null.clone(), rows });
        output.push(beside(kept.slice(next_parent as usize, rows), nulls.collect()))
    }
}

/// Whether some row is large, and over twice the average.
fn has_outlier(batch: &Batch) -> bool {
    let flat = batch.columns().iter().filter(|column| matches!(column, Column::Flat(_)));
    let flat = Batch::new(flat.cloned().collect(), batch.rows());
    let (copies, rows) = (flat.copies_in_a_batch(), flat.rows());
    rows > 2 && copies < FEW_COPIES && BATCH_BYTES / copies * rows > 2 * flat.flat_bytes()
}

/// The generated rows, and in their places the parents from `next_parent` on that made none.
fn outer(
    kept: &Batch,
    generated: &Batch,
    parents: &UInt32Array,
    next_parent: &mut u32,
) -> Result<Batch> {
    let parents = parents.values();
    let childless =
        parents.iter().flat_map(|&parent| std::mem::replace(next_parent, parent + 1)..parent);
    let (rows, children) = with_unmatched_rows(parents.iter().copied().zip(0..), childless);
    Ok(beside(kept.take(&rows.into())?, generated.take(&children)?.into_columns()))
}

fn beside(left: Batch, right: Vec<Column>) -> Batch {
    let rows = left.rows();
    Batch::new([left.into_columns(), right].concat(), rows)
}
