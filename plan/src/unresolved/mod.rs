//! A query as the APIs and the SQL parser build it: by name, and not yet checked.

mod builder;
mod clauses;
mod deferred;
mod expression;
mod grouping;
mod relation;

pub use builder::ExpressionBuilder;
pub use clauses::*;
pub use deferred::{deferred, failed, unknown_column};
pub use expression::*;
pub use grouping::GroupingSets;
pub use relation::*;

/// The name of a column, table, alias or function.
pub type Name = std::sync::Arc<str>;

/// What Spark calls the catalog that every session has.
pub const CATALOG: &str = "spark_catalog";
/// The database that a session starts in.
pub const DATABASE: &str = "default";
/// The database in which Spark keeps global temporary views.
pub const GLOBAL_DATABASE: &str = "global_temp";

/// Drops one level of a tree, on a stack that grows as needed.
#[recursive::recursive]
fn drop_nested<T>(level: T) {
    drop(level);
}
