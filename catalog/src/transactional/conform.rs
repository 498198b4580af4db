//! Makes rows fit a table: its columns in order, defaults, generated values and constraints.

use firesteel_core::{Result, Schema};
use firesteel_plan::unresolved::{
    Expression, ExpressionBuilder, ExpressionKind, Relation, RelationKind,
};
use firesteel_sql::{ColumnDefinition, TableDefinition};

use super::Policy;
use super::assignment::{Assignment, named, unknown_column};
use crate::commands::{not_null, refuse_equal_names};
use crate::text_length::fitted;

/// How the names start of the columns that a command adds for its own use.
pub const HIDDEN_PREFIX: &str = "_firesteel_";

/// `rows`, which have the columns `given`, as `table` stores them. Their hidden columns come last.
pub fn conform(
    rows: Relation,
    given: &Schema,
    table: &TableDefinition,
    policy: Policy,
) -> Result<Relation> {
    refuse_equal_names(given, str::to_lowercase)?;
    let (origin, schema) = (rows.origin.clone(), table.schema());
    let build = ExpressionBuilder(&origin);
    let at = |position| build.node(ExpressionKind::Position(position));
    let hidden =
        Vec::from_iter((0..given.len()).filter(|&at| schema.position(&given[at].name).is_none()));
    if let Some(&unknown) = hidden.iter().find(|&&at| !given[at].name.starts_with(HIDDEN_PREFIX)) {
        return Err(unknown_column(&given[unknown].name));
    }
    let project = |input, values: Vec<Expression>, hidden: &[usize]| {
        let values = values.into_iter().zip(schema.iter());
        let values = values.map(|(value, field)| named(value, &field.name, build));
        let values = values.chain(hidden.iter().map(|&position| at(position)));
        Relation::new(RelationKind::Project(input, values.collect()), origin.clone())
    };

    let assigned = |column: &ColumnDefinition| {
        let (name, to) = (&column.field.name, &column.field.data_type);
        let value = match (given.position(name), &column.default) {
            (Some(found), _) => Assignment { policy, build }.convert(
                &at(found),
                &given[found].data_type,
                to,
                name,
            )?,
            (None, Some(default)) => build.cast(&default.expression, to.clone()),
            (None, None) => build.cast(&build.null(), to.clone()),
        };
        Ok(fitted(value, column, build))
    };
    let rows = project(rows, table.columns.iter().map(assigned).collect::<Result<_>>()?, &hidden);
    let hidden = Vec::from_iter(schema.len()..schema.len() + hidden.len());

    let completed = table.columns.iter().enumerate().map(|(position, column)| {
        let is_given = given.position(&column.field.name).is_some();
        not_null(generated(at(position), column, is_given, build), column, build)
    });
    let rows = project(rows, completed.collect(), &hidden);

    // A check is part of a value, where no rule can move it to rows that are not written.
    let mut values = Vec::from_iter((0..schema.len()).map(at));
    for constraint in &table.constraints {
        let problem = build.text(&format!("a row breaks {constraint}"));
        // As in Delta Lake, a condition that is null breaks its constraint.
        let is_broken = build.is_not_true(&constraint.condition.expression);
        for first in values.iter_mut().take(1) {
            *first = build.checked(first, &is_broken, &problem);
        }
    }
    Ok(project(rows, values, &hidden))
}

fn generated(
    value: Expression,
    column: &ColumnDefinition,
    is_given: bool,
    build: ExpressionBuilder<'_>,
) -> Expression {
    let Some(rule) = &column.generated else { return value };
    let wanted =
        fitted(build.cast(&rule.expression, column.field.data_type.clone()), column, build);
    if !is_given {
        return wanted;
    }
    let problem = format!("column `{}` must equal {}; leave it out", column.field.name, rule.text);
    let differs = build.call("not", [&build.call("<=>", [&value, &wanted])]);
    build.checked(&value, &differs, &build.text(&problem))
}
