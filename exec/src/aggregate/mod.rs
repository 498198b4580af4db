//! Hash aggregation, in two steps with an exchange between them.
//!
//! Each worker folds its rows into partial states. The exchange brings the states of a key
//! together, and then each partition is merged by itself.

mod groups;
mod merge;
mod partial;

pub(crate) use merge::FinalAggregate;
pub(crate) use partial::PartialAggregate;
