//! The loop that most accumulators share: each value that is not null, with its group.

use arrow::array::{Array, ArrayData, ArrayRef, make_array};
use arrow::buffer::{NullBuffer, ScalarBuffer};
use arrow::datatypes::ArrowNativeType;
use firesteel_encoders::{Column, DataType, Result};

use crate::{Accumulator, AggregateKernel, Groups};

/// With no more groups than this, neighbouring rows often share one, and must not wait for each other.
pub(crate) const FEW_GROUPS: usize = 8;

/// The values of a fixed-width column, whatever they mean.
pub(crate) struct Natives<T: ArrowNativeType> {
    pub values: ScalarBuffer<T>,
    /// Absent if no row is null.
    pub nulls: Option<NullBuffer>,
}

impl<T: ArrowNativeType> Natives<T> {
    /// Reads a column whose Arrow type stores `T`s.
    pub fn of(column: &Column) -> Result<Self> {
        let data = column.flatten()?.into_data();
        let values = ScalarBuffer::new(data.buffers()[0].clone(), data.offset(), data.len());
        Ok(Self { values, nulls: data.nulls().filter(|nulls| nulls.null_count() > 0).cloned() })
    }

    /// Calls `step` with the group and the value of each row that is not null.
    #[inline(always)]
    pub fn fold(&self, groups: Groups<'_>, mut step: impl FnMut(usize, T)) {
        match &self.nulls {
            None => (groups.ids.iter().zip(&self.values[..]))
                .for_each(|(&group, &value)| step(group as usize, value)),
            Some(nulls) => (nulls.valid_indices())
                .for_each(|row| step(groups.ids[row] as usize, self.values[row])),
        }
    }
}

/// Calls `step` with the group of each row that `nulls` leaves valid.
#[inline(always)]
pub(crate) fn for_valid_groups(
    groups: Groups<'_>,
    nulls: Option<&NullBuffer>,
    mut step: impl FnMut(usize),
) {
    match nulls {
        None => groups.ids.iter().for_each(|&group| step(group as usize)),
        Some(nulls) => nulls.valid_indices().for_each(|row| step(groups.ids[row] as usize)),
    }
}

/// An array of `data_type`, whose Arrow type stores `T`s.
pub(crate) fn native_array<T: ArrowNativeType>(
    values: Vec<T>,
    nulls: Option<NullBuffer>,
    data_type: &DataType,
) -> Result<ArrayRef> {
    let data = ArrayData::builder(data_type.to_arrow()).len(values.len());
    Ok(make_array(data.add_buffer(values.into()).nulls(nulls).build()?))
}

/// The kernel whose accumulators are clones of an empty one.
pub(crate) struct Prototype<A> {
    pub empty: A,
    pub state_types: Vec<DataType>,
}

impl<A: Accumulator + Clone + Sync + 'static> AggregateKernel for Prototype<A> {
    fn state_types(&self) -> Vec<DataType> {
        self.state_types.clone()
    }

    fn accumulator(&self) -> Box<dyn Accumulator> {
        Box::new(self.empty.clone())
    }
}

/// Which groups have had a value. It costs nothing once all have.
#[derive(Clone, Default)]
pub(crate) struct Seen {
    flags: Vec<bool>,
    count: usize,
}

impl Seen {
    /// Marks the groups of the rows that `nulls` leaves valid.
    pub fn mark(&mut self, groups: Groups<'_>, nulls: Option<&NullBuffer>) {
        if self.count == groups.count {
            return;
        }
        self.flags.resize(groups.count, false);
        let (flags, mut count) = (&mut self.flags[..], self.count);
        for_valid_groups(groups, nulls, |group| {
            count += usize::from(!std::mem::replace(&mut flags[group], true));
        });
        self.count = count;
    }

    /// The validity of `groups` results.
    pub fn into_nulls(mut self, groups: usize) -> Option<NullBuffer> {
        self.flags.resize(groups, false);
        (self.count < groups).then(|| self.flags.into())
    }
}
