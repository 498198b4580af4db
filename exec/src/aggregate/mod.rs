//! Two-phase hash aggregation, with an exchange between the partial and the final phase.
//!
//! Each worker folds its rows into partial states. The exchange brings the states of a key
//! together, and then each partition is merged by itself.

mod groups;
mod merge;
mod partial;
mod pre_aggregator;
mod pruning;
mod states;

use std::sync::Arc;

use firesteel_core::{DataType, Error, Result};
use firesteel_functions::{AggregateKernel, Kernel};
use firesteel_plan::{AggregateCall, Attribute, CallExpr, Expr};

pub(crate) use self::merge::FinalAggregate;
pub(crate) use self::partial::PartialAggregate;
use crate::physical::GroupPruning;

/// What a partial aggregate computes, and from which columns.
#[derive(Clone, Copy)]
pub(crate) struct Aggregation<'a> {
    pub keys: &'a [Expr],
    pub calls: &'a [AggregateCall],
    pub pruning: Option<&'a GroupPruning>,
    pub input: &'a [Attribute],
    /// The projections that make the input, if it repeats each row for several grouping sets.
    pub sets: &'a [Vec<Expr>],
}

impl Aggregation<'_> {
    fn key_types(&self) -> Vec<DataType> {
        self.keys.iter().map(|key| key.data_type().clone()).collect()
    }
}

pub(crate) fn kernel_of(call: &CallExpr) -> Result<Arc<dyn AggregateKernel>> {
    match &call.kernel {
        Kernel::Aggregate(kernel) => Ok(kernel.clone()),
        _ => Err(Error::internal(format_args!("{call} is not an aggregate"))),
    }
}
