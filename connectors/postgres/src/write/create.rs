//! The columns of a new table.

use firesteel_core::{Error, ErrorKind, Result, Schema};
use firesteel_plan::unresolved::unknown_column;
use firesteel_sql::{ColumnDefinition, TableDefinition, TextType};

use crate::name::{check_length, comma_separated, quoted};
use crate::options::WriteOptions;
use crate::types::sql_type;

/// Refuses all but columns.
pub fn check_is_plain(definition: &TableDefinition) -> Result<()> {
    let TableDefinition { partition_by, constraints, comment, properties, .. } = definition;
    if partition_by.is_empty()
        && constraints.is_empty()
        && comment.is_none()
        && properties.is_empty()
    {
        return Ok(());
    }
    Err(only_on_server("partitions, constraints, a comment or properties"))
}

/// What stands between the parentheses of `CREATE TABLE`, for the columns of `definition`.
pub fn column_list(definition: &TableDefinition, options: &WriteOptions) -> Result<String> {
    let (schema, mut columns) = (definition.schema(), definition.columns.clone());
    if columns.is_empty() {
        return Err(Error::analysis(
            "it does not exist, and there are no columns to create it with",
        ));
    }
    for custom in &options.column_types {
        let at = position(&schema, &custom.field.name, "createTableColumnTypes")?;
        columns[at] = custom.clone();
        columns[at].field.name = schema[at].name.clone();
    }
    let items = columns.iter().map(|it| column_sql(it).map_err(|e| e.in_column(&it.field.name)));
    let (mut items, keys) = (items.collect::<Result<Vec<_>>>()?, key_list(&schema, options)?);
    items.extend((!keys.is_empty()).then(|| format!("PRIMARY KEY ({})", comma_separated(keys))));
    Ok(comma_separated(items))
}

/// The quoted names of the upsert's keys.
pub fn key_list(schema: &Schema, options: &WriteOptions) -> Result<Vec<String>> {
    let name = |key: &String| Ok(quoted(&schema[position(schema, key, "upsertKeys")?].name));
    options.upsert_keys.iter().map(name).collect()
}

fn position(schema: &Schema, name: &str, option: &str) -> Result<usize> {
    let unknown = || unknown_column(schema, name).within(format_args!("`{option}`"));
    schema.position(name).ok_or_else(unknown)
}

fn column_sql(column: &ColumnDefinition) -> Result<String> {
    if column.default.is_some() || column.generated.is_some() || column.comment.is_some() {
        return Err(only_on_server("a default, a generated value or a comment"));
    }
    check_length(&column.field.name)?;
    let text = column.text_types.first().copied().unwrap_or(TextType::String);
    let (name, type_) = (quoted(&column.field.name), sql_type(&column.field.data_type, text)?);
    Ok(format!("{name} {type_}{}", if column.not_null { " NOT NULL" } else { "" }))
}

fn only_on_server(what: &str) -> Error {
    let message = format_args!("jdbc cannot declare {what}; create the table in PostgreSQL itself");
    Error::new(ErrorKind::Unsupported, message)
}
