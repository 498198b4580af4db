use std::sync::Arc;

use arrow::array::{ArrayRef, Float64Array};
use arrow::buffer::NullBuffer;
use firesteel_encoders::{Column, DataType, Result};

use super::total::Sums;
use crate::Groups;
use crate::aggregate::fold::Natives;

/// Totals of doubles.
#[derive(Clone, Default)]
pub(super) struct FloatSums(Vec<f64>);

/// How many independent totals the sum of a whole batch keeps, so that additions overlap.
const LANES: usize = 32;

impl Sums for FloatSums {
    const STATE: DataType = DataType::Float64;

    fn add(&mut self, groups: Groups<'_>, values: &Column) -> Result<Option<NullBuffer>> {
        let column = Natives::<f64>::of(values)?;
        self.0.resize(groups.count, 0.0);
        match (&mut self.0[..], &column.nulls) {
            ([only], None) => {
                let (chunks, rest) = column.values.as_chunks::<LANES>();
                let lanes = chunks.iter().fold([0.0; LANES], |lanes, chunk| {
                    std::array::from_fn(|lane| lanes[lane] + chunk[lane])
                });
                *only = lanes.iter().chain(rest).fold(*only, |total, value| total + value);
            }
            (sums, _) => column.fold(groups, |group, value| sums[group] += value),
        }
        Ok(column.nulls)
    }

    fn into_state(self, groups: usize, nulls: Option<NullBuffer>) -> Result<ArrayRef> {
        self.into_totals(groups, nulls)
    }

    fn into_totals(mut self, groups: usize, nulls: Option<NullBuffer>) -> Result<ArrayRef> {
        self.0.resize(groups, 0.0);
        Ok(Arc::new(Float64Array::new(self.0.into(), nulls)))
    }

    fn into_means(mut self, counts: &[i64]) -> Result<ArrayRef> {
        self.0.resize(counts.len(), 0.0);
        self.0.iter_mut().zip(counts).for_each(|(sum, &count)| *sum /= count as f64);
        self.into_totals(counts.len(), Some(counts.iter().map(|&count| count > 0).collect()))
    }

    fn bytes(&self) -> usize {
        size_of_val(&self.0[..])
    }
}
