//! Spark SQL text to statements and unresolved plans.
//!
//! ```
//! use firesteel_sql::{Parameters, StatementKind, parse};
//!
//! let script = parse("drop view v; select 1 + 1", &Parameters::default())?;
//! assert!(matches!(script[1].kind, StatementKind::Query(_)));
//! # Ok::<(), firesteel_core::Error>(())
//! ```

mod lexer;
mod parser;
mod statement;

use firesteel_core::{DataType, Result, Schema};
use firesteel_plan::unresolved::{Expression, Name, Relation};

pub use self::lexer::{Lexeme, LexemeKind, lexemes};
use self::parser::Parser;
pub use self::statement::*;

/// What the markers in a text stand for. They take the place of values, and are never read as SQL.
#[derive(Clone, Debug, Default)]
pub struct Parameters {
    /// For each `:name`.
    pub named: Vec<(Name, Expression)>,
    /// For each `?` in turn.
    pub positional: Vec<Expression>,
}

/// Parses any number of statements, with semicolons between them.
pub fn parse(text: &str, parameters: &Parameters) -> Result<Vec<Statement>> {
    Parser::whole(text, parameters, |parser| parser.script())
}

/// Parses one query, such as the text of a view.
pub fn parse_query(text: &str) -> Result<Relation> {
    Parser::whole(text, &Parameters::default(), |parser| parser.query())
}

/// Parses an expression, which may have an alias.
pub fn parse_expression(text: &str) -> Result<Expression> {
    Parser::whole(text, &Parameters::default(), |parser| parser.named_expression())
}

/// Parses a type such as `array<int>`. Columns such as `a int, b string` make a struct.
pub fn parse_type(text: &str) -> Result<DataType> {
    Parser::whole(text, &Parameters::default(), |parser| parser.input_type())
}

/// As [`parse_type`], for a cast. That could not enforce `NOT NULL`, so it is refused.
pub fn parse_cast_type(text: &str) -> Result<DataType> {
    Parser::whole(text, &Parameters::default(), |parser| parser.cast_type())
}

/// Parses columns such as `a int, b string`, or a struct type.
pub fn parse_schema(text: &str) -> Result<Schema> {
    Parser::whole(text, &Parameters::default(), |parser| parser.input_schema())
}

/// Parses a type as `CREATE TABLE` takes it, and says how each of its strings is declared.
pub fn parse_column_type(text: &str) -> Result<(DataType, Vec<TextType>)> {
    Parser::whole(text, &Parameters::default(), |parser| parser.column_type())
}

/// Parses an item of `PARTITIONED BY` such as `days(ts)`.
pub fn parse_partition_transform(text: &str) -> Result<PartitionTransform> {
    Parser::whole(text, &Parameters::default(), |parser| parser.partition_transform())
}

/// Parses a default, a constraint or the rule of a generated column.
pub fn parse_stored_expression(text: &str) -> Result<SqlExpression> {
    Parser::whole(text, &Parameters::default(), |parser| parser.stored(Parser::expression))
}
