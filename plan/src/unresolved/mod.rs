//! A query as the APIs and the SQL parser build it: by name, and not yet checked.

mod clauses;
mod expression;
mod grouping;
mod relation;

pub use clauses::*;
pub use expression::*;
pub use grouping::GroupingSets;
pub use relation::*;

/// The name of a column, table, alias or function.
pub type Name = std::sync::Arc<str>;

/// Drops one level of a tree, on a stack that grows as needed.
#[recursive::recursive]
fn drop_nested<T>(level: T) {
    drop(level);
}
