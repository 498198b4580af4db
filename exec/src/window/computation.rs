use std::ops::Range;

use arrow::array::{ArrayRef, AsArray, BooleanArray};
use firesteel_core::rows::nulls_of;
use firesteel_core::{Batch, Column, Error, Result};
use firesteel_functions::Kernel;
use firesteel_plan::{Attribute, Evaluator, SortKey, WindowCall};

use super::aggregate::{self, Resumed};
use super::frames::{Framer, Subset};
use super::position::{self, Excerpt};
use super::results::Results;
use crate::group_sort::SortedGroups;

/// One call, ready to run.
pub(super) struct Computation {
    pub call: WindowCall,
    arguments: Evaluator,
    filter: Evaluator,
    framer: Framer,
}

impl Computation {
    pub fn new(call: &WindowCall, order_by: &[SortKey], input: &[Attribute]) -> Result<Self> {
        Ok(Self {
            call: call.clone(),
            arguments: Evaluator::new(&call.call.arguments, input)?,
            filter: Evaluator::new(call.filter.as_slice(), input)?,
            framer: Framer::new(&call.frame, order_by, input)?,
        })
    }

    /// Starts a partition of the input. The arguments behind a filter may be random.
    pub fn begin(&mut self, partition: usize) {
        self.arguments.begin(partition);
    }

    /// The value of each of the `wanted` ones of `rows`. An aggregate goes on from the state
    /// `earlier`, which has had the first `folded` rows.
    pub fn compute(
        &mut self,
        rows: &SortedGroups,
        wanted: Range<usize>,
        excerpt: &Excerpt,
        earlier: &[ArrayRef],
        folded: u32,
    ) -> Result<Results> {
        let call = self.call.call.clone();
        let mut compute = || match &call.kernel {
            Kernel::Window(function) => {
                let arguments = self.arguments.evaluate(&rows.batch)?;
                let nulls = arguments.first().filter(|_| self.call.ignore_nulls).and_then(nulls_of);
                let (rows, counted) = ((rows, excerpt), nulls.as_ref().map(|nulls| nulls.inner()));
                let counted = Subset::new(counted);
                position::compute(*function, &arguments, rows, &counted, &mut self.framer)
                    .map(|all| Results::whole(Column::Flat(all.slice(wanted.start, wanted.len()))))
            }
            Kernel::Aggregate(kernel) => {
                let mut frames = self.framer.frames(rows)?;
                frames.truncate(wanted.end);
                frames.drain(..wanted.start);
                let (arguments, counted) = self.counted_arguments(&rows.batch)?;
                for frame in &mut frames {
                    *frame = counted.narrow(&(frame.start.max(folded)..frame.end.max(folded)));
                }
                let aggregate = Resumed { kernel, earlier };
                let pieces =
                    aggregate::compute(aggregate, call.traits.combine, &arguments, frames)?;
                Results::in_pieces(pieces, call.origin.clone())
            }
            _ => Err(Error::internal(format_args!("{call} is no window function"))),
        };
        compute().map_err(|error| error.at(&call.origin))
    }

    /// The arguments of just the rows that pass an aggregate's filter, as others may fail.
    pub fn counted_arguments(&mut self, rows: &Batch) -> Result<(Batch, Subset)> {
        let (rows, counted) = match self.filter.evaluate(rows)?.pop() {
            None => (rows.clone(), Subset::All),
            Some(passes) => {
                let passes = passes.flatten()?;
                let passes = passes.as_boolean().iter().map(|it| it == Some(true)).collect();
                let counted = Subset::new(Some(&passes));
                (rows.filter(&BooleanArray::new(passes, None))?, counted)
            }
        };
        Ok((Batch::new(self.arguments.evaluate(&rows)?, rows.rows()), counted))
    }
}
