//! The scalar functions, a module for each family.

use crate::Family;

pub(crate) const FAMILIES: &[Family] = &[];
