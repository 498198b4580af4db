//! Aggregates that keep every number of a group until the end.

use std::mem::take;
use std::sync::Arc;

use arrow::array::ArrayRef;
use arrow::buffer::{NullBuffer, OffsetBuffer, ScalarBuffer};
use firesteel_encoders::{Column, DataType, Result};

use super::fold::{Natives, Prototype};
use super::words;
use crate::lists::{Shape, too_many_elements};
use crate::rows::{Native, native_array};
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

type Finish<T> = dyn Fn(&Runs<T>) -> Result<ArrayRef> + Send + Sync;

/// Binds an aggregate of the first argument's values that are not null.
pub(super) fn bind<T: Sample>(
    arguments: Vec<DataType>,
    returns: DataType,
    finish: impl Fn(&Runs<T>) -> Result<ArrayRef> + Send + Sync + 'static,
) -> Bound {
    let (groups, values, runs) = Default::default();
    let empty = Samples { groups, values, runs, finish: Arc::new(finish) };
    let kernel = Prototype { empty, state_types: vec![DataType::array(T::TYPE)] };
    Bound::aggregate(arguments, returns, kernel)
}

#[derive(Clone)]
struct Samples<T: Sample> {
    /// The newest samples in the order in which they came, and the group of each.
    groups: Vec<u32>,
    values: Vec<T>,
    runs: Runs<T>,
    finish: Arc<Finish<T>>,
}

impl<T: Sample> Samples<T> {
    /// Sorts the newest samples into runs.
    fn settle(&mut self, groups: usize) -> Result<()> {
        self.runs.group_count = groups;
        if !self.values.is_empty() {
            let (shape, values) =
                by_group(&take(&mut self.groups), take(&mut self.values), groups)?;
            self.runs.add(values.into(), &shape, 0..);
        }
        Ok(())
    }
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
        self.settle(groups.count)?;
        let (shape, mut values) = Shape::trimmed(&states[0])?;
        let values = Natives::of(&Column::Flat(values.remove(0)))?.values;
        self.runs.add(values, &shape, groups.ids.iter().copied());
        Ok(())
    }

    fn into_states(mut self: Box<Self>, groups: usize) -> Result<Vec<ArrayRef>> {
        let (shape, values) = if self.runs.runs.is_empty() {
            by_group(&self.groups, self.values, groups)?
        } else {
            self.settle(groups)?;
            self.runs.to_lists()?
        };
        Ok(vec![shape.arrays(native_array(values, None, &T::TYPE))?.flatten()?])
    }

    fn finish(mut self: Box<Self>, groups: usize) -> Result<ArrayRef> {
        self.settle(groups)?;
        (self.finish)(&self.runs)
    }

    fn bytes(&self) -> usize {
        let runs = size_of_val(&self.runs.runs[..]) + size_of_val(&self.runs.groups[..]);
        runs + size_of_val(&self.groups[..])
            + (self.values.len() + self.runs.total) * size_of::<T>()
    }
}

/// Stretches of samples that each belong to one group. They stay in the states that they came in.
#[derive(Clone, Default)]
pub(super) struct Runs<T: Sample> {
    chunks: Vec<ScalarBuffer<T>>,
    /// The chunk, the start and the end of each run.
    runs: Vec<[u32; 3]>,
    groups: Vec<u32>,
    group_count: usize,
    total: usize,
}

impl<T: Sample> Runs<T> {
    fn add(&mut self, chunk: ScalarBuffer<T>, shape: &Shape, groups: impl Iterator<Item = u32>) {
        for (range, group) in shape.ranges().zip(groups).filter(|(range, _)| !range.is_empty()) {
            self.runs.push([self.chunks.len(), range.start, range.end].map(|n| n as u32));
            self.groups.push(group);
        }
        self.total += chunk.len();
        self.chunks.push(chunk);
    }

    /// Lends `visit` a copy of each group's samples, in order, and says which groups have any.
    pub fn for_each_group(&self, mut visit: impl FnMut(&mut [T])) -> Result<NullBuffer> {
        let (shape, runs) = by_group(&self.groups, self.runs.iter().copied(), self.group_count)?;
        let mut samples = Vec::new();
        for range in shape.ranges() {
            samples.clear();
            for &[chunk, start, end] in &runs[range] {
                samples
                    .extend_from_slice(&self.chunks[chunk as usize][start as usize..end as usize]);
            }
            visit(&mut samples);
        }
        Ok(shape.ranges().map(|range| !range.is_empty()).collect())
    }

    /// All the samples, group by group.
    pub fn to_lists(&self) -> Result<(Shape, Vec<T>)> {
        check_count(self.total)?;
        let (mut lengths, mut values) = (Vec::new(), Vec::with_capacity(self.total));
        self.for_each_group(|samples| {
            lengths.push(samples.len());
            values.extend_from_slice(samples);
        })?;
        Ok((Shape { offsets: OffsetBuffer::from_lengths(lengths), nulls: None }, values))
    }
}

fn check_count(elements: usize) -> Result<()> {
    i32::try_from(elements).map(drop).map_err(|_| too_many_elements())
}

/// Puts the items of each of `count` groups together, and keeps their order.
pub(super) fn by_group<T: Copy + Default>(
    groups: &[u32],
    items: impl IntoIterator<Item = T>,
    count: usize,
) -> Result<(Shape, Vec<T>)> {
    check_count(groups.len())?;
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
