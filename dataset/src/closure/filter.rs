//! A filter by closure. At the head of a chain it tests a word's worth of rows at a time, so that
//! no branch hangs on a single row's fate.

use std::marker::PhantomData;

use arrow::array::BooleanArray;
use arrow::buffer::BooleanBuffer;
use firesteel_encoders::{Batch, Encoder, Result};

use super::operation::{Decoder, SLOTS};
use super::{Emitter, Handed, Operation};

pub(super) struct Filter<T, F>(pub F, pub PhantomData<fn(T)>);

impl<T: Encoder, F: Fn(&T::Ref) -> bool + Send + Sync + 'static> Operation for Filter<T, F> {
    type In = T;
    type Out = T;
    type State = ();
    const OWNS: bool = false;

    #[inline(always)]
    fn apply(&self, _: &mut (), row: Handed<'_, T>, out: &mut Emitter<'_, T>) -> Result<()> {
        if (self.0)(row.get()) {
            out.hand(row);
        }
        Ok(())
    }

    fn apply_to_batch(
        &self,
        _: &mut (),
        batch: &Batch,
        decoder: &mut Decoder<T>,
        out: &mut Emitter<'_, T>,
    ) -> Result<()> {
        let (reader, mut mask) = (decoder.batches.open(batch)?, vec![]);
        for start in (0..batch.rows()).step_by(SLOTS) {
            let (mut rows, mut kept) = ([None; SLOTS], 0u64);
            for (at, slot) in decoder.slots.iter_mut().enumerate().take(batch.rows() - start) {
                let row = T::lend_row(&reader, start + at, slot)?;
                kept |= u64::from((self.0)(row)) << at;
                rows[at] = Some(row);
            }
            if out.is_last() {
                mask.push(kept);
                continue;
            }
            while let Some(&Some(row)) = rows.get(kept.trailing_zeros() as usize) {
                out.hand(Handed::Lent(row));
                kept &= kept - 1;
            }
        }
        // A filter alone keeps the input's columns, and encodes nothing.
        if out.is_last() {
            out.forward(keep(batch, mask)?);
        }
        Ok(())
    }
}

fn keep(batch: &Batch, mask: Vec<u64>) -> Result<Batch> {
    batch.filter(&BooleanArray::from(BooleanBuffer::new(mask.into(), 0, batch.rows())))
}
