//! The aggregate functions.

mod count;
mod extreme;
mod fold;
mod sum;

use crate::{Family, Function};

pub(crate) const FAMILY: Family = Family { title: "Aggregate", define };

fn define() -> Vec<Function> {
    [count::functions(), sum::functions(), extreme::functions()].into_iter().flatten().collect()
}
