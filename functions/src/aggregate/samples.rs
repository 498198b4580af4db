//! Aggregates that keep every number of a group until the end.

use std::sync::Arc;

use arrow::array::ArrayRef;
use arrow::buffer::OffsetBuffer;
use firesteel_encoders::{Column, DataType, Result};

use super::fold::{Natives, Prototype};
use super::words;
use crate::lists::Shape;
use crate::rows::{Native, native_array, natives};
use crate::{Accumulator, Bound, Groups};

/// A number as it is kept: a word, or the digits of a decimal.
pub(super) trait Sample: Native + Ord {
    const TYPE: DataType;

    fn read(column: &Column) -> Result<Natives<Self>>;
}

impl Sample for i64 {
    const TYPE: DataType = DataType::Int64;

    fn read(column: &Column) -> Result<Natives<Self>> {
        words::read(column)
    }
}

impl Sample for i128 {
    const TYPE: DataType = DataType::Decimal { precision: 38, scale: 0 };

    fn read(column: &Column) -> Result<Natives<Self>> {
        Natives::of(column)
    }
}

/// Computes the results from each group's samples, which it may reorder.
type Finish<T> = dyn Fn(&Shape, &mut [T]) -> Result<ArrayRef> + Send + Sync;

/// Binds an aggregate of the first argument's values that are not null.
pub(super) fn bind<T: Sample>(
    arguments: Vec<DataType>,
    returns: DataType,
    finish: impl Fn(&Shape, &mut [T]) -> Result<ArrayRef> + Send + Sync + 'static,
) -> Bound {
    let empty = Samples { groups: Vec::new(), values: Vec::new(), finish: Arc::new(finish) };
    let kernel = Prototype { empty, state_types: vec![DataType::array(T::TYPE)] };
    Bound::aggregate(arguments, returns, kernel)
}

/// The samples in the order in which they came, each with its group.
#[derive(Clone)]
struct Samples<T> {
    groups: Vec<u32>,
    values: Vec<T>,
    finish: Arc<Finish<T>>,
}

impl<T: Sample> Accumulator for Samples<T> {
    fn update(&mut self, groups: Groups<'_>, arguments: &[Column]) -> Result<()> {
        let column = T::read(&arguments[0])?;
        if column.nulls.is_none() {
            self.groups.extend_from_slice(groups.ids);
            self.values.extend_from_slice(&column.values);
            return Ok(());
        }
        column.fold(groups, |group, value| {
            self.groups.push(group as u32);
            self.values.push(value);
        });
        Ok(())
    }

    fn merge(&mut self, groups: Groups<'_>, states: &[Column]) -> Result<()> {
        let (shape, values) = Shape::trimmed(&states[0])?;
        shape.spread(groups.ids.iter().copied(), &mut self.groups);
        self.values.extend_from_slice(natives(&values[0]));
        Ok(())
    }

    fn into_states(self: Box<Self>, groups: usize) -> Result<Vec<ArrayRef>> {
        let (shape, values) = by_group(&self.groups, self.values.iter().copied(), groups)?;
        Ok(vec![shape.arrays(native_array(values, None, &T::TYPE))?.flatten()?])
    }

    fn finish(self: Box<Self>, groups: usize) -> Result<ArrayRef> {
        let (shape, mut values) = by_group(&self.groups, self.values.iter().copied(), groups)?;
        (self.finish)(&shape, &mut values)
    }

    fn bytes(&self) -> usize {
        size_of_val(&self.groups[..]) + size_of_val(&self.values[..])
    }
}

/// Puts the items of each of `count` groups together, and keeps their order.
pub(super) fn by_group<T: Copy + Default>(
    groups: &[u32],
    items: impl Iterator<Item = T>,
    count: usize,
) -> Result<(Shape, Vec<T>)> {
    if i32::try_from(groups.len()).is_err() {
        return Err(crate::lists::too_many_elements());
    }
    let mut lengths = vec![0u32; count];
    groups.iter().for_each(|group| lengths[*group as usize] += 1);
    let offsets = OffsetBuffer::<i32>::from_lengths(lengths.iter().map(|length| *length as usize));
    let (mut places, mut arranged) = (offsets.to_vec(), vec![T::default(); groups.len()]);
    for (group, item) in groups.iter().zip(items) {
        let place = &mut places[*group as usize];
        arranged[*place as usize] = item;
        *place += 1;
    }
    Ok((Shape { offsets, nulls: None }, arranged))
}
