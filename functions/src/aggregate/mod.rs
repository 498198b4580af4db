//! The aggregate functions.

use crate::Family;

pub(crate) const FAMILY: Family = Family { title: "Aggregate", define: Vec::new };
