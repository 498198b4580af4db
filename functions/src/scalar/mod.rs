//! The scalar functions, a module for each family.

mod conversion;

use crate::Family;

pub(crate) const FAMILIES: &[Family] = &[conversion::FAMILY];
