//! Aggregate functions whose state is a Rust value.

use std::sync::Arc;

use arrow::array::ArrayRef;
use firesteel_encoders::{Column, DataType, Encoder, Layout, Result, decode_column, encode_column};
use firesteel_exec::prefetch;
use firesteel_functions::{Accumulator, AggregateKernel, Bound, Groups, Kind, Provenance};

use super::argument::Arguments;
use super::{Udf, check_arguments};
use crate::closure::{Handed, Site};

/// How many rows ahead a group's state is asked for, in case it is not in the cache.
const PREFETCH_ROWS: usize = 32;

/// How the values of a group become one. A group has no state until it gets a value.
pub(crate) trait Fold: Send + Sync + 'static {
    type In: Encoder;
    type State: Encoder;
    type Out: Encoder;

    /// Whether it takes its values by value.
    const OWNS: bool;

    fn add(&self, state: &mut Option<Self::State>, value: Handed<'_, Self::In>);

    fn merge(&self, first: Self::State, second: Self::State) -> Self::State;

    fn finish(&self, state: Option<Self::State>) -> Self::Out;
}

/// The aggregate function of one argument that runs `fold`. It skips the nulls that `In` cannot hold.
#[track_caller]
pub(crate) fn fold_function<F: Fold>(name: &str, fold: F) -> Udf {
    let erase: fn(F) -> Arc<dyn Start> = |fold| Arc::new(fold);
    let site = Site::new(name.to_owned());
    let provenance = Provenance::new(erase, site.origin.clone());
    define(site, provenance, erase(fold))
}

fn define(site: Site, provenance: Provenance, fold: Arc<dyn Start>) -> Udf {
    Udf::new(Kind::Aggregate, &site.name.clone(), Some(provenance), move |call| {
        let [input, state, output] = fold.layouts()?;
        let parameters = [input.data_type().clone()];
        check_arguments(call, &parameters)?;
        let kernel = Kernel { fold: fold.clone(), site: site.clone(), input, state };
        Ok(Bound::aggregate(parameters, output.data_type().clone(), kernel))
    })
}

/// A [`Fold`] of any types.
trait Start: Send + Sync {
    /// The layouts of its input, its partial state and its result.
    fn layouts(&self) -> Result<[Layout; 3]>;

    fn start(self: Arc<Self>, kernel: &Kernel) -> Box<dyn Accumulator>;
}

impl<F: Fold> Start for F {
    fn layouts(&self) -> Result<[Layout; 3]> {
        Ok([F::In::layout()?, Option::<F::State>::layout()?, F::Out::layout()?])
    }

    fn start(self: Arc<Self>, Kernel { site, input, .. }: &Kernel) -> Box<dyn Accumulator> {
        Box::new(States { fold: self, site: site.clone(), input: [input.clone()], states: vec![] })
    }
}

struct Kernel {
    fold: Arc<dyn Start>,
    site: Site,
    input: Layout,
    state: Layout,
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
    site: Site,
    input: [Layout; 1],
    states: Vec<Option<F::State>>,
}

impl<F: Fold> Accumulator for States<F> {
    fn update(&mut self, groups: Groups<'_>, arguments: &[Column]) -> Result<()> {
        self.states.resize_with(groups.count, || None);
        let values = Arguments::new(vec![arguments[0].flatten()?], &self.input, groups.ids.len());
        let (reader, mut slot) = (values.reader::<F::In>(0)?, None);
        let (fold, states) = (&*self.fold, &mut self.states[..]);
        self.site.guard(|| {
            for (row, &group) in groups.ids.iter().enumerate() {
                if let Some(&ahead) = groups.ids.get(row + PREFETCH_ROWS) {
                    prefetch(states, ahead as usize);
                }
                if values.is_callable(row) {
                    let value = Handed::read(F::OWNS, &reader, row, &mut slot)?;
                    fold.add(&mut states[group as usize], value);
                }
            }
            Ok(())
        })
    }

    fn merge(&mut self, groups: Groups<'_>, states: &[Column]) -> Result<()> {
        self.states.resize_with(groups.count, || None);
        let partials = decode_column::<Option<F::State>>(&states[0].flatten()?, "state")?;
        self.site.guard(|| {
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
        Ok(vec![encode_column(&self.states)?])
    }

    fn finish(self: Box<Self>, groups: usize) -> Result<ArrayRef> {
        let Self { fold, site, mut states, .. } = *self;
        states.resize_with(groups, || None);
        site.guard(|| encode_column(&Vec::from_iter(states.into_iter().map(|s| fold.finish(s)))))
    }

    fn bytes(&self) -> usize {
        self.states.capacity() * size_of::<Option<F::State>>()
    }
}
