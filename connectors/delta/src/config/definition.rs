//! A table's metadata in the terms of SQL: defaults, generated columns, constraints and `char(n)`.

use firesteel_core::{Error, Result};
use firesteel_sql::{
    ColumnDefinition, Constraint, SqlExpression, TableDefinition, TextType, parse_column_type,
    parse_stored_expression, quoted_name,
};
use serde_json::Value as Json;

use super::Config;
use super::schema::{StructField, Type};

pub(crate) const COMMENT: &str = "comment";
pub(crate) const DEFAULT: &str = "CURRENT_DEFAULT";
pub(crate) const GENERATED: &str = "delta.generationExpression";
pub(crate) const CHAR_TYPE: &str = "__CHAR_VARCHAR_TYPE_STRING";
const INVARIANT: &str = "delta.invariants";
/// How the properties start that hold constraints.
pub(crate) const CONSTRAINT: &str = "delta.constraints.";

impl Config {
    /// Invariants, and `NOT NULL` inside a column, are among its constraints.
    pub(crate) fn definition(&self) -> Result<TableDefinition> {
        let (mut conditions, mut table) = (Vec::new(), TableDefinition::default());
        for (key, value) in &self.metadata.configuration {
            let value = value.clone().unwrap_or_default();
            match key.strip_prefix(CONSTRAINT) {
                Some(name) => conditions.push((name.to_owned(), value)),
                None => _ = table.properties.insert(key.clone(), value),
            }
        }
        for field in &self.fields {
            let inner = inner_not_null(&quoted_name(&field.name), &field.kind);
            conditions.extend(inner.map(|it| (format!("{}_not_null", field.name), it)));
            invariants(field, &mut conditions);
            let stored = |key| field.text(key).map(expression).transpose();
            let (default, generated) = (stored(DEFAULT)?, stored(GENERATED)?);
            table.columns.push(ColumnDefinition { default, generated, ..field.column()? });
        }
        let constraint = |(name, text): (String, String)| {
            Ok(Constraint { name: name.into(), condition: expression(&text)? })
        };
        table.constraints = conditions.into_iter().map(constraint).collect::<Result<_>>()?;
        table.partition_by =
            self.metadata.partition_columns.iter().map(|it| it.as_str().into()).collect();
        table.comment.clone_from(&self.metadata.description);
        Ok(table)
    }
}

impl StructField {
    pub(crate) fn of_column(column: &ColumnDefinition) -> Result<Self> {
        let mut field = Self { nullable: !column.not_null, ..Self::new(&column.field)? };
        let has_lengths = column.text_types.iter().any(|text| *text != TextType::String);
        let declared =
            ColumnDefinition { field: field.logical()?, ..column.clone() }.declared_type();
        field.set_text(CHAR_TYPE, has_lengths.then_some(&declared));
        field.set_text(COMMENT, column.comment.as_deref());
        field.set_text(DEFAULT, column.default.as_ref().map(|it| &*it.text));
        field.set_text(GENERATED, column.generated.as_ref().map(|it| &*it.text));
        Ok(field)
    }

    /// The column, without the expressions that only writers need.
    pub(crate) fn column(&self) -> Result<ColumnDefinition> {
        let field = self.logical()?;
        let declared = self.text(CHAR_TYPE).and_then(|text| parse_column_type(text).ok());
        let declared = declared.filter(|(data_type, _)| *data_type == field.data_type);
        Ok(ColumnDefinition {
            text_types: declared.map(|(_, text_types)| text_types).unwrap_or_default(),
            not_null: !self.nullable,
            comment: self.text(COMMENT).map(str::to_owned),
            ..field.into()
        })
    }
}

fn expression(text: &str) -> Result<SqlExpression> {
    let unreadable = |error: Error| error.within(format_args!("the table's expression `{text}`"));
    parse_stored_expression(text).map_err(unreadable)
}

fn invariants(field: &StructField, conditions: &mut Vec<(String, String)>) {
    if let Some(stored) = field.text(INVARIANT) {
        let json: Json = serde_json::from_str(stored).unwrap_or_default();
        let text = json["expression"]["expression"].as_str().unwrap_or(stored);
        conditions.push((format!("{}_invariant", field.name), text.to_owned()));
    }
    if let Type::Struct { fields } = &field.kind {
        fields.iter().for_each(|member| invariants(member, conditions));
    }
}

/// The condition that nothing inside `value` is null that may not be, if there is such a thing.
fn inner_not_null(value: &str, kind: &Type) -> Option<String> {
    let part = |value: &str, kind: &Type, may_be_null: bool| {
        let own = (!may_be_null).then(|| format!("{value} IS NOT NULL"));
        all(own.into_iter().chain(inner_not_null(value, kind)))
    };
    let each = |array: String, kind: &Type, may_be_null: bool| {
        part("element", kind, may_be_null).map(|it| format!("forall({array}, element -> {it})"))
    };
    let condition = match kind {
        Type::Primitive(_) => None,
        Type::Struct { fields } => all(fields.iter().filter_map(|member| {
            part(&format!("{value}.{}", quoted_name(&member.name)), &member.kind, member.nullable)
        })),
        Type::Array { element_type, contains_null } => {
            each(value.to_owned(), element_type, *contains_null)
        }
        Type::Map { key_type, value_type, value_contains_null } => {
            let keys = each(format!("map_keys({value})"), key_type, true);
            all(keys.into_iter().chain(each(
                format!("map_values({value})"),
                value_type,
                *value_contains_null,
            )))
        }
    };
    condition.map(|condition| format!("({value} IS NULL OR {condition})"))
}

fn all(conditions: impl Iterator<Item = String>) -> Option<String> {
    conditions.reduce(|a, b| format!("{a} AND {b}"))
}
