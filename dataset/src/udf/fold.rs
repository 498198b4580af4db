//! Aggregate functions whose state is a Rust value.

use std::sync::Arc;

use arrow::array::ArrayRef;
use arrow::buffer::NullBuffer;
use firesteel_core::serialization::Packed;
use firesteel_core::{Column, DataType, Result};
use firesteel_encoders::{Encoder, Layout, decode_column, encode_column};
use firesteel_exec::prefetch;
use firesteel_functions::{Accumulator, AggregateKernel, Bound, Function, Groups, Kind};

use super::argument::Arguments;
use super::heap::Heap;
use super::{Udf, check_arguments};
use crate::closure::{Erased, InputRow, Site};
use crate::precision::layout_from;

/// How many rows ahead a group's state is prefetched, once the states outgrow `CACHED_BYTES`.
const PREFETCH_ROWS: usize = 32;
const CACHED_BYTES: usize = 256 << 10;

/// How the values of a group become one. A group has no state until it gets a value.
pub(crate) trait Fold: Send + Sync + 'static {
    type In: Encoder;
    type State: Encoder;
    type Out: Encoder;

    /// Whether it takes its values by value.
    const OWNS: bool;
    /// Whether it skips the nulls that `In` cannot hold. If not, they are an error.
    const SKIPS_NULLS: bool;
    /// Whether its timestamps are in microseconds where those of its input are.
    const KEEPS_PRECISION: bool = false;

    fn add(&self, state: &mut Option<Self::State>, value: InputRow<'_, Self::In>);

    fn merge(&self, first: Self::State, second: Self::State) -> Self::State;

    fn finish(&self, state: Option<Self::State>) -> Self::Out;
}

/// The aggregate function of one argument that runs `fold`.
#[track_caller]
pub(super) fn fold_function(name: &str, fold: impl Fold) -> Udf {
    Udf(define(Erased::new(Site::new(name.to_owned()), move || Arc::new(fold) as Arc<dyn Start>)))
}

/// The same for a fold that starts from `seed`, which `make` must not capture.
#[track_caller]
pub(crate) fn seeded_fold_function<Z: Encoder, F: Fold>(
    name: &'static str,
    seed: Z,
    make: impl FnOnce(Z) -> F,
) -> Udf {
    let make = move |seed| Arc::new(make(seed)) as Arc<dyn Start>;
    Udf(define(Erased::seeded(Site::new(name), seed, make)))
}

fn define(erased: Erased<dyn Start>) -> Arc<Function> {
    let Erased { code: fold, site, .. } = erased.clone();
    let function = Function::new(Kind::Aggregate, site.name.clone(), move |call| {
        call.expect_count(1..=1)?;
        let [input, state, output] = fold.layouts(call.data_type(0))?;
        let parameters = [input.data_type().clone()];
        check_arguments(call, &parameters)?;
        let returns = output.data_type().clone();
        let kernel = Kernel { fold: fold.clone(), site: site.clone(), input, state, output };
        Ok(Bound::aggregate(parameters, returns, kernel))
    });
    Arc::new(
        function.by_user().packed_by(move || Packed::new(&erased, |erased| Ok(define(erased)))),
    )
}

/// A type-erased [`Fold`].
trait Start: Send + Sync {
    /// The layouts of its input, its partial state and its result. A `Row` in any of them has the
    /// columns of the argument.
    fn layouts(&self, argument: &DataType) -> Result<[Layout; 3]>;

    fn start(self: Arc<Self>, kernel: &Kernel) -> Box<dyn Accumulator>;
}

impl<F: Fold> Start for F {
    fn layouts(&self, argument: &DataType) -> Result<[Layout; 3]> {
        let state = computed::<F, F::State>(argument)?.optional();
        let result = computed::<F, F::Out>(argument)?;
        Ok([F::In::layout_in(argument)?, state, result])
    }

    fn start(self: Arc<Self>, kernel: &Kernel) -> Box<dyn Accumulator> {
        Box::new(States {
            fold: self,
            kernel: kernel.clone(),
            states: vec![],
            heap: Heap::default(),
        })
    }
}

/// The layout of a `T` that the fold `F` computes from `argument`.
fn computed<F: Fold, T: Encoder>(argument: &DataType) -> Result<Layout> {
    match T::layout() {
        Ok(usual) if !F::KEEPS_PRECISION => Ok(usual),
        _ => layout_from::<T>(argument),
    }
}

#[derive(Clone)]
struct Kernel {
    fold: Arc<dyn Start>,
    site: Site,
    input: Layout,
    state: Layout,
    output: Layout,
}

impl AggregateKernel for Kernel {
    fn state_types(&self) -> Vec<DataType> {
        vec![self.state.data_type().clone()]
    }

    fn accumulator(&self) -> Box<dyn Accumulator> {
        self.fold.clone().start(self)
    }
}

struct States<F: Fold> {
    fold: Arc<F>,
    kernel: Kernel,
    states: Vec<Option<F::State>>,
    heap: Heap,
}

impl<F: Fold> Accumulator for States<F> {
    fn update(&mut self, groups: Groups<'_>, arguments: &[Column]) -> Result<()> {
        self.states.resize_with(groups.count, || None);
        self.heap.feed::<F::State>(arguments);
        let input = std::slice::from_ref(&self.kernel.input);
        let mut values = Arguments::new(vec![arguments[0].flatten()?], input, groups.ids.len());
        values.callable.take_if(|_| !F::SKIPS_NULLS);
        let reader =
            values.reader::<F::In>(0).map_err(|error| error.at(&self.kernel.site.origin))?;
        let (fold, states, callable) = (&*self.fold, &mut self.states, values.callable.as_ref());
        self.kernel.site.guard(|| add_rows(fold, &reader, callable, groups.ids, states))
    }

    fn merge(&mut self, groups: Groups<'_>, states: &[Column]) -> Result<()> {
        self.states.resize_with(groups.count, || None);
        self.heap.feed::<F::State>(states);
        let partials =
            decode_column::<Option<F::State>>(&states[0].flatten()?, &self.kernel.state, "state")?;
        self.kernel.site.guard(|| {
            for (partial, &group) in partials.into_iter().zip(groups.ids) {
                let state = &mut self.states[group as usize];
                *state = match (state.take(), partial) {
                    (Some(first), Some(second)) => Some(self.fold.merge(first, second)),
                    (first, second) => first.or(second),
                };
            }
            Ok(())
        })
    }

    fn into_states(mut self: Box<Self>, groups: usize) -> Result<Vec<ArrayRef>> {
        self.states.resize_with(groups, || None);
        Ok(vec![encode_column(&self.states, &self.kernel.state)?])
    }

    fn finish(self: Box<Self>, groups: usize) -> Result<ArrayRef> {
        let Self { fold, kernel, mut states, .. } = *self;
        states.resize_with(groups, || None);
        let results = states.into_iter().map(|state| fold.finish(state));
        kernel.site.guard(|| encode_column(&Vec::from_iter(results), &kernel.output))
    }

    fn bytes(&self) -> usize {
        let encode = |groups| encode_column(&self.states[groups], &self.kernel.state);
        self.states.capacity() * size_of::<Option<F::State>>()
            + self.heap.bytes(self.states.len(), &encode)
    }
}

/// Adds each row that is `callable` to the state of its group.
fn add_rows<F: Fold>(
    fold: &F,
    reader: &<F::In as Encoder>::Reader,
    callable: Option<&NullBuffer>,
    groups: &[u32],
    states: &mut [Option<F::State>],
) -> Result<()> {
    let (mut slot, is_large) = (None, size_of_val(states) > CACHED_BYTES);
    for (row, &group) in groups.iter().enumerate() {
        if is_large && let Some(&ahead) = groups.get(row + PREFETCH_ROWS) {
            prefetch(states, ahead as usize);
        }
        if callable.is_none_or(|callable| callable.is_valid(row)) {
            fold.add(&mut states[group as usize], InputRow::read(F::OWNS, reader, row, &mut slot)?);
        }
    }
    Ok(())
}
