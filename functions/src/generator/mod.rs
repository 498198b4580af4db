//! The generator functions.

use crate::Family;

pub(crate) const FAMILY: Family = Family { title: "Generator", define: Vec::new };
