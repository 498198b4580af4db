//! What a query means: expressions and their evaluator, the logical plan, the analyzer and the
//! optimizer.
//!
//! The APIs and the SQL parser build an [`unresolved::Relation`]. The analyzer turns that into a
//! typed [`Plan`], which the optimizer rewrites.

mod analyzer;
mod closure;
mod evaluator;
mod expr;
mod logical;
mod optimizer;
pub mod table;
pub mod unresolved;

pub use analyzer::{AnalysisContext, Recursion, SPECIAL_FORMS, analyze, lineage, unknown_name};
pub use closure::{Closures, Mapper};
pub use evaluator::{Evaluator, Predicate};
pub use expr::{
    Attribute, CallExpr, CharLengths, ColumnId, Expr, Lambda, Literal, Named, PAD_CHARS, Subquery,
    SubqueryKind, Substitution,
};
pub use logical::*;
pub use optimizer::{optimize, prepare};
pub use table::Table;
