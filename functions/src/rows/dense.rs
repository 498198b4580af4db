//! Loops without branches, which the compiler turns into the widest vector instructions at hand.

use arrow::buffer::{BooleanBuffer, NullBuffer};
use fearless_simd::{Level, dispatch};
use firesteel_encoders::{Column, Error, Result};

use super::{Builder, Mode, Native, Plain, Rows, natives};

/// A constant is repeated this often, so that one loop over slices serves every mix of forms.
const BLOCK: usize = 256;

/// One [`Native`], or a pair of them.
pub trait Lanes: Copy {
    /// The values of the columns.
    type Source<'a>;

    /// Opens the leading `columns`.
    fn open(columns: &[Column]) -> Self::Source<'_>;

    /// The values of the block of rows that begins at `start`, and perhaps more.
    fn block(source: &Self::Source<'_>, start: usize) -> impl Iterator<Item = Self>;
}

impl Rows<'_> {
    /// Computes each row with `f`, which also runs on whatever lies under a null.
    pub fn dense<A: Lanes, R: Plain + Copy>(self, f: impl Fn(A) -> R) -> Result<Column> {
        let (values, _) = self.run(&|inputs| (f(inputs), false));
        values.into_array(self.nulls(), self.returns).map(Column::Flat)
    }

    /// Like [`dense`](Self::dense), but `f` also says whether the row failed.
    pub fn checked<A: Lanes, R: Plain + Copy>(
        self,
        f: impl Fn(A) -> (R, bool),
        error: impl Fn(A) -> Error,
    ) -> Result<Column> {
        let (values, any_failed) = self.run(&f);
        let mut nulls = self.nulls();
        if any_failed {
            let source = A::open(self.columns);
            let inputs = |row| A::block(&source, row).next().expect("every row starts a block");
            nulls = self.settle(nulls, &|row| f(inputs(row)).1, &|row| error(inputs(row)))?;
        }
        values.into_array(nulls, self.returns).map(Column::Flat)
    }

    /// Like [`dense`](Self::dense), but gives up if `f` says of any row that it needs more care.
    pub fn attempt<A: Lanes, R: Plain + Copy>(
        self,
        f: impl Fn(A) -> (R, bool),
    ) -> Result<Option<Column>> {
        let (values, gave_up) = self.run(&f);
        let finish = || values.into_array(self.nulls(), self.returns).map(Column::Flat);
        (!gave_up).then(finish).transpose()
    }

    fn run<A: Lanes, R: Plain + Copy>(self, f: &impl Fn(A) -> (R, bool)) -> (Vec<R>, bool) {
        let source = A::open(self.columns);
        let mut values = vec![R::default(); self.count];
        let any_failed = dispatch!(Level::new(), _ => fill(&mut values, &source, f));
        (values, any_failed)
    }

    /// Reports the first row that failed and is not null, or makes all such rows null.
    fn settle(
        self,
        nulls: Option<NullBuffer>,
        failed: &dyn Fn(usize) -> bool,
        error: &dyn Fn(usize) -> Error,
    ) -> Result<Option<NullBuffer>> {
        let is_valid = |row| nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row));
        if self.mode == Mode::Try {
            let kept = BooleanBuffer::collect_bool(self.count, |row| is_valid(row) && !failed(row));
            return Ok(Some(kept.into()));
        }
        match (0..self.count).find(|&row| is_valid(row) && failed(row)) {
            Some(row) => Err(error(row)),
            None => Ok(nulls),
        }
    }
}

#[inline(always)]
fn fill<A: Lanes, R>(
    values: &mut [R],
    source: &A::Source<'_>,
    f: &impl Fn(A) -> (R, bool),
) -> bool {
    let mut any_failed = false;
    for (index, block) in values.chunks_mut(BLOCK).enumerate() {
        for (slot, inputs) in block.iter_mut().zip(A::block(source, index * BLOCK)) {
            let (value, failed) = f(inputs);
            *slot = value;
            any_failed |= failed;
        }
    }
    any_failed
}

/// The values of one column.
pub enum Lane<'a, T> {
    Flat(&'a [T]),
    Repeated(Vec<T>),
}

impl<T: Native> Lanes for T {
    type Source<'a> = Lane<'a, T>;

    fn open(columns: &[Column]) -> Lane<'_, T> {
        let values = natives(columns[0].values());
        match columns[0] {
            Column::Constant { rows, .. } => Lane::Repeated(vec![values[0]; rows.min(BLOCK)]),
            _ => Lane::Flat(values),
        }
    }

    #[inline(always)]
    fn block(source: &Self::Source<'_>, start: usize) -> impl Iterator<Item = T> {
        let values = match source {
            Lane::Flat(values) => &values[start..],
            Lane::Repeated(values) => values,
        };
        values.iter().copied()
    }
}

impl<A: Native, B: Native> Lanes for (A, B) {
    type Source<'a> = (Lane<'a, A>, Lane<'a, B>);

    fn open(columns: &[Column]) -> Self::Source<'_> {
        (A::open(columns), B::open(&columns[1..]))
    }

    #[inline(always)]
    fn block((left, right): &Self::Source<'_>, start: usize) -> impl Iterator<Item = (A, B)> {
        A::block(left, start).zip(B::block(right, start))
    }
}
