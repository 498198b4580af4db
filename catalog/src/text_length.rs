//! Columns that hold `char(n)` or `varchar(n)`, at any depth of their types.

use firesteel_plan::unresolved::{
    Expression, ExpressionBuilder, ExpressionKind, Relation, RelationKind,
};
use firesteel_plan::{Attribute, CharLengths, PAD_CHARS};
use firesteel_sql::{ColumnDefinition, TextType};

/// The rows of a table with these `columns`. Other programs may have written its files unpadded.
pub(super) fn padded_table(rows: Relation, columns: &[ColumnDefinition]) -> Relation {
    if !columns.iter().any(is_padded) {
        return rows;
    }
    let origin = rows.origin.clone();
    let build = ExpressionBuilder(&origin);
    let column = |(position, column): (usize, &ColumnDefinition)| {
        let value = pad(build.node(ExpressionKind::Position(position)), column, build);
        build.node(ExpressionKind::Alias(value, vec![column.field.name.clone()]))
    };
    let columns = columns.iter().enumerate().map(column).collect();
    Relation::new(RelationKind::Project(rows, columns), origin)
}

/// `value` as `column` stores it. Spaces beyond a length are dropped, and anything else there fails.
pub(super) fn fitted(
    mut value: Expression,
    column: &ColumnDefinition,
    build: ExpressionBuilder<'_>,
) -> Expression {
    let limits: CharLengths = column.text_types.iter().map(|text| text.max_length()).collect();
    if !limits.is_empty() {
        let (limits, name) = (literal(&limits, build), build.text(&column.field.name));
        value = build.call("limit_chars", [&value, &limits, &name]);
    }
    pad(value, column, build)
}

/// The column that `CREATE TABLE .. AS` makes for one of its query.
pub(super) fn definition_of(column: &Attribute) -> ColumnDefinition {
    let lengths = column.char_lengths.as_slice().iter();
    let text_types = lengths.map(|it| it.map_or(TextType::String, TextType::Char)).collect();
    ColumnDefinition { text_types, ..column.to_field().into() }
}

/// Whether `column` holds any `char(n)`.
pub(super) fn is_padded(column: &ColumnDefinition) -> bool {
    !char_lengths(column).is_empty()
}

/// The length of each `char(n)` among the strings of `column`.
pub fn char_lengths(column: &ColumnDefinition) -> CharLengths {
    let length = |text: &TextType| text.max_length().filter(|_| matches!(text, TextType::Char(_)));
    column.text_types.iter().map(length).collect()
}

fn pad(value: Expression, column: &ColumnDefinition, build: ExpressionBuilder<'_>) -> Expression {
    match char_lengths(column) {
        lengths if lengths.is_empty() => value,
        lengths => build.call(PAD_CHARS, [&value, &literal(&lengths, build)]),
    }
}

fn literal(lengths: &CharLengths, build: ExpressionBuilder<'_>) -> Expression {
    let (value, data_type) = lengths.to_literal();
    build.literal(value, data_type)
}
