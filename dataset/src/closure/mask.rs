//! A filter by closure, which needs no encoding when it stands alone.

use std::marker::PhantomData;
use std::sync::Arc;

use arrow::array::BooleanArray;
use firesteel_encoders::{Batch, BatchReader, BoxError, Encoder, Flow, Output, Result, Schema};
use firesteel_plan::Mapper;

use super::{Emitter, Handed, Operation, Site};

pub(super) struct Filter<T, F>(pub F, pub PhantomData<fn(T)>);

impl<T: Encoder, F: Fn(&T::Ref) -> bool + Send + Sync + 'static> Operation for Filter<T, F> {
    type In = T;
    type Out = T;
    type State = ();
    const OWNS: bool = false;

    #[inline]
    fn apply(
        &self,
        _: &mut (),
        row: Handed<'_, T>,
        out: &mut Emitter<'_, T>,
    ) -> Result<(), BoxError> {
        if (self.0)(row.get()) {
            out.hand(row);
        }
        Ok(())
    }

    fn start_alone(
        self: Arc<Self>,
        site: &Site,
        input: &Schema,
    ) -> Option<Result<Box<dyn Mapper>>> {
        let start = |batches| Box::new(Masking { filter: self, site: site.clone(), batches }) as _;
        Some(BatchReader::new(input).map(start))
    }
}

/// Keeps the input's columns, at the rows that pass.
struct Masking<T: Encoder, F> {
    filter: Arc<Filter<T, F>>,
    site: Site,
    batches: BatchReader<T>,
}

impl<T: Encoder, F: Fn(&T::Ref) -> bool> Mapper for Masking<T, F> {
    fn push(&mut self, batch: Batch, output: &mut dyn Output) -> Result<Flow> {
        let (mut mask, keeps) = (Vec::with_capacity(batch.rows()), &self.filter.0);
        let tested = self.site.guard(|| {
            self.batches.for_each(&batch, |row| {
                mask.push(keeps(row));
                Ok(())
            })
        });
        tested.map_err(|error| error.at(&self.site.origin))?;
        send_kept(&batch, &mask, output)
    }
}

fn send_kept(batch: &Batch, mask: &[bool], output: &mut dyn Output) -> Result<Flow> {
    let mask = arrow::buffer::BooleanBuffer::collect_bool(mask.len(), |row| mask[row]);
    let kept = batch.filter(&BooleanArray::from(mask))?;
    if kept.rows() == 0 { Ok(Flow::More) } else { output.push(kept) }
}
