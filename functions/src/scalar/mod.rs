//! The scalar functions, a module for each family.

mod arithmetic;
mod branch;
mod conditional;
mod conversion;
mod predicate;

use crate::Family;

pub(crate) const FAMILIES: &[Family] =
    &[arithmetic::FAMILY, predicate::FAMILY, conditional::FAMILY, conversion::FAMILY];
