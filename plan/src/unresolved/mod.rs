//! A query as the APIs and the SQL parser build it: by name, and not yet checked.

mod expression;
mod relation;

pub use expression::*;
pub use relation::*;

/// The name of a column, table, alias or function.
pub type Name = std::sync::Arc<str>;
