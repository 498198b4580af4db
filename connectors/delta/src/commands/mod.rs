//! The commands on a table. Each that changes it builds queries, and commits one transaction.

mod alter;
mod describe;
mod expressions;
mod merge;
mod optimize;
mod restore;
mod rewrite;
mod save;
mod vacuum;

use firesteel_catalog::Engine;
use firesteel_core::{DataType, Origin, Result};
use firesteel_plan::unresolved::{
    Expression, ExpressionBuilder, ExpressionKind, Relation, RelationKind,
};

pub(crate) use self::alter::alter;
pub(crate) use self::describe::{detail, history};
pub(crate) use self::merge::merge;
pub(crate) use self::optimize::optimize;
pub(crate) use self::restore::restore;
pub(crate) use self::save::save;
pub(crate) use self::vacuum::vacuum;

/// Builds the expressions that stand for no text of the user's.
const BUILD: ExpressionBuilder<'static> = ExpressionBuilder(&Origin::Unknown);

fn step(kind: RelationKind) -> Relation {
    Relation::new(kind, Origin::Unknown)
}

fn filter(rows: Relation, condition: Option<Expression>) -> Relation {
    condition.into_iter().fold(rows, |rows, condition| step(RelationKind::Filter(rows, condition)))
}

fn at(position: usize) -> Expression {
    BUILD.node(ExpressionKind::Position(position))
}

fn column(name: &str) -> Expression {
    BUILD.node(ExpressionKind::Column(vec![name.into()]))
}

fn named(value: Expression, name: &str) -> Expression {
    BUILD.node(ExpressionKind::Alias(value, vec![name.into()]))
}

fn has_rows(rows: Relation, engine: &dyn Engine) -> Result<bool> {
    let one = BUILD.literal(1, DataType::Int32);
    let input = step(RelationKind::Project(rows, vec![one.clone()]));
    let first =
        engine.collect(step(RelationKind::Limit { input, offset: None, count: Some(one) }))?;
    Ok(first.iter().any(|column| !column.is_empty()))
}

/// An expression as the user wrote it, if that was in SQL.
fn text_of(expression: &Expression) -> String {
    let Origin::Sql { text, span } = &expression.origin else { return String::new() };
    text.get(span.start as usize..span.end as usize).unwrap_or_default().to_owned()
}
