//! Aggregates whose state is a few numbers.

use arrow::array::ArrayRef;
use arrow::buffer::NullBuffer;
use firesteel_encoders::{Column, DataType, Result};

use super::fold::{Natives, Prototype};
use crate::rows::{Native, native_array};
use crate::{Accumulator, Bound, Groups};

/// An aggregate of one or two arguments that keeps `N` numbers for each group.
pub(super) trait Summary<const N: usize>: Clone + Send + Sync + 'static {
    type Number: Native;
    const NUMBER: DataType;

    /// The values of an argument.
    fn read(column: &Column) -> Result<Natives<Self::Number>> {
        Natives::of(column)
    }

    /// Takes in a row that has no null. Both values are the same if there is one argument.
    fn add(&self, state: &mut [Self::Number; N], first: Self::Number, last: Self::Number);

    fn merge(&self, state: &mut [Self::Number; N], other: [Self::Number; N]);

    fn finish(&self, states: &[[Self::Number; N]]) -> Result<ArrayRef>;

    /// Binds the aggregate. Each state starts as zeros.
    fn bind(self, arguments: Vec<DataType>, returns: DataType) -> Bound {
        let empty = Cells { summary: self, states: Vec::new() };
        let kernel = Prototype { empty, state_types: vec![Self::NUMBER; N] };
        Bound::aggregate(arguments, returns, kernel).infallible()
    }
}

#[derive(Clone)]
struct Cells<S: Summary<N>, const N: usize> {
    summary: S,
    states: Vec<[S::Number; N]>,
}

impl<S: Summary<N>, const N: usize> Cells<S, N> {
    fn grow(&mut self, groups: usize) {
        self.states.resize(groups, [S::Number::default(); N]);
    }
}

impl<S: Summary<N>, const N: usize> Accumulator for Cells<S, N> {
    fn update(&mut self, groups: Groups<'_>, arguments: &[Column]) -> Result<()> {
        self.grow(groups.count);
        let first = S::read(&arguments[0])?;
        let second = arguments.get(1).map(S::read).transpose()?;
        let last = second.as_ref().unwrap_or(&first);
        let rows = groups.ids.iter().zip(first.values.iter().zip(&last.values[..]));
        let (summary, states) = (&self.summary, &mut self.states[..]);
        let mut add = |(group, (first, last)): (&u32, (&_, &_))| {
            summary.add(&mut states[*group as usize], *first, *last);
        };
        match NullBuffer::union(first.nulls.as_ref(), last.nulls.as_ref()) {
            None => rows.for_each(add),
            Some(nulls) => {
                rows.zip(&nulls).filter(|(_, valid)| *valid).for_each(|(row, _)| add(row))
            }
        }
        Ok(())
    }

    fn merge(&mut self, groups: Groups<'_>, states: &[Column]) -> Result<()> {
        self.grow(groups.count);
        let columns = states.iter().map(Natives::of).collect::<Result<Vec<_>>>()?;
        for (row, &group) in groups.ids.iter().enumerate() {
            let other = std::array::from_fn(|cell| columns[cell].values[row]);
            self.summary.merge(&mut self.states[group as usize], other);
        }
        Ok(())
    }

    fn into_states(mut self: Box<Self>, groups: usize) -> Result<Vec<ArrayRef>> {
        self.grow(groups);
        let column = |cell: usize| self.states.iter().map(|state| state[cell]).collect();
        Ok((0..N).map(|cell| native_array(column(cell), None, &S::NUMBER)).collect())
    }

    fn finish(mut self: Box<Self>, groups: usize) -> Result<ArrayRef> {
        self.grow(groups);
        self.summary.finish(&self.states)
    }

    fn bytes(&self) -> usize {
        size_of_val(&self.states[..])
    }
}
