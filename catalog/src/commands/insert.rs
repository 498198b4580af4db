//! `INSERT` and `TRUNCATE`.

use std::sync::Arc;

use arrow::array::ArrayRef;
use firesteel_core::{Error, ErrorKind, Origin, Result, Schema, Value, same_name};
use firesteel_formats::PartitionOverwriteMode;
use firesteel_functions::coercion::is_assignable;
use firesteel_plan::table::{RangeTable, WriteMode};
use firesteel_plan::unresolved::{
    Expression, ExpressionBuilder, ExpressionKind, Name, Relation, RelationKind, unknown_column,
};
use firesteel_sql::{ColumnDefinition, Insert, InsertColumns, TableName};

use super::{Commands, no_rows};
use crate::Entry;
use crate::entry::StoredTable;
use crate::text_length::fitted;
use crate::transactional::{Policy, Write, WriteKind};

impl Commands<'_> {
    /// `INSERT`. Its query names `tables`.
    pub fn insert(&self, insert: &Insert, tables: &[TableName]) -> Result<()> {
        let is_dynamic = self.engine.partition_overwrite_mode() == PartitionOverwriteMode::Dynamic;
        self.insert_into_entry(&self.entry(&insert.table)?, insert, tables, is_dynamic)
    }

    pub(super) fn insert_into_entry(
        &self,
        entry: &Entry,
        insert: &Insert,
        tables: &[TableName],
        is_dynamic: bool,
    ) -> Result<()> {
        let table = writable(entry)?;
        let build = ExpressionBuilder(&insert.query.origin);
        let step = |kind| Relation::new(kind, insert.query.origin.clone());
        let definition = table.definition()?;
        let (definitions, schema) = (&definition.columns, definition.schema());
        let mut query = insert.query.clone();
        if let RelationKind::Values(rows) = &*insert.query.kind {
            let targets = targets(insert, &schema, &Schema::default())?;
            let columns: Vec<_> = targets.into_iter().map(|index| &definitions[index]).collect();
            if table.transactional.as_ref().is_some_and(|it| it.hides_defaults())
                && rows.iter().flatten().any(is_default)
            {
                let message =
                    "only the database knows DEFAULT; leave the column out of a list of columns";
                return Err(Error::new(ErrorKind::Unsupported, message));
            }
            query = step(RelationKind::Values(
                rows.iter().map(|row| with_defaults(row, &columns, build)).collect(),
            ));
        }
        let query = self.bind(query, tables);
        let mut values = values(insert, &schema, &self.analyze(&query)?.schema())?;
        let static_partition = |(name, value): &(Name, Expression)| {
            let column = &definitions[position(&schema, name)?];
            Ok((column.field.name.to_string(), stored(column, Some(value.clone()), build)))
        };
        let static_partition = insert.partition.iter().map(static_partition);
        let static_partition = self.evaluate(static_partition.collect::<Result<_>>()?)?;
        let mut in_partition = None;
        // A value such as `current_date()` is computed once, so the rows go where the old ones were.
        for (name, value) in &static_partition {
            let index = position(&schema, name)?;
            let data_type = &schema[index].data_type;
            let value = build.literal(Value::read(value, data_type, 0), data_type.clone());
            let column = build.node(ExpressionKind::Column(vec![name.as_str().into()]));
            let test = build.call("<=>", [&column, &value]);
            in_partition =
                Some(in_partition.map_or(test.clone(), |it| build.call("and", [&it, &test])));
            values[index] = Some(value);
        }
        // A transactional table fills the columns that have no value itself.
        let items = definitions.iter().zip(values);
        let items = items.filter(|(_, value)| value.is_some() || table.transactional.is_none());
        let items = items.map(|(column, value)| stored(column, value, build));
        let rows = step(RelationKind::Project(query, items.collect()));
        let is_partitioned = !definition.partition_by.is_empty();
        if table.transactional.is_some() || insert.replace_where.is_some() {
            let mode = match &insert.replace_where {
                Some(condition) => WriteKind::Overwrite(Some(condition.clone())),
                None if !insert.overwrite => WriteKind::Append,
                None if is_dynamic && insert.partition.len() < definition.partition_by.len() => {
                    WriteKind::OverwritePartitions
                }
                None => WriteKind::Overwrite(in_partition),
            };
            return self.save_rows(entry, "REPLACE WHERE", Some(rows), mode);
        }
        let mode = match insert.overwrite {
            false => WriteMode::Append,
            true if insert.partition.is_empty() && !is_partitioned => WriteMode::Overwrite,
            true => WriteMode::OverwritePartitions {
                values: static_partition,
                // As in Spark, the overwrite of a Hive table is dynamic whatever the session says.
                is_dynamic: is_dynamic
                    || table.declared.as_ref().is_some_and(|it| it.storage.is_hive),
            },
        };
        self.write_table(&table, &rows, &mode)?;
        self.catalog.uncache_readers(&entry.key());
        Ok(())
    }

    /// `TRUNCATE TABLE`.
    pub fn truncate(&self, name: &[Name]) -> Result<()> {
        let (entry, table) = self.stored_table(name)?;
        let schema = table.definition()?.schema();
        if table.transactional.is_some() {
            return self.save_rows(&entry, "TRUNCATE", None, WriteKind::Overwrite(None));
        }
        self.write_table(&table, &no_rows(&schema), &WriteMode::Overwrite)?;
        self.catalog.uncache_readers(&entry.key());
        Ok(())
    }

    fn save_rows(
        &self,
        entry: &Entry,
        operation: &str,
        rows: Option<Relation>,
        mode: WriteKind,
    ) -> Result<()> {
        let (definition, options) = Default::default();
        let write =
            Write { rows, mode, definition, merges_schema: false, policy: Policy::Sql, options };
        self.change(entry, operation, |table| table.save(write, self.engine))
    }

    pub(super) fn write_table(
        &self,
        to: &StoredTable,
        rows: &Relation,
        mode: &WriteMode,
    ) -> Result<()> {
        self.engine.write_rows(rows, &to.table.locations(), &|rows| to.table.write(mode, rows))
    }

    /// The values of a `PARTITION` clause, each as an array of one.
    fn evaluate(&self, clause: Vec<(String, Expression)>) -> Result<Vec<(String, ArrayRef)>> {
        if clause.is_empty() {
            return Ok(Vec::new());
        }
        let (names, values): (Vec<_>, Vec<_>) = clause.into_iter().unzip();
        let step = |kind| Relation::new(kind, Origin::Unknown);
        let one_row = step(RelationKind::Table(Arc::new(RangeTable::new(0, 1, 1)?)));
        let row = self.engine.collect(step(RelationKind::Project(one_row, values)))?;
        Ok(names.into_iter().zip(row).collect())
    }

    pub(super) fn stored_table(&self, name: &[Name]) -> Result<(Entry, Arc<StoredTable>)> {
        let entry = self.entry(name)?;
        writable(&entry).map(|table| (entry, table))
    }
}

fn writable(entry: &Entry) -> Result<Arc<StoredTable>> {
    entry.table.clone().or(entry.base_table.clone()).ok_or_else(|| {
        Error::analysis(format_args!("`{}` is a view, so its rows cannot change", entry.name))
    })
}

/// For each column of the `table`, the value that `insert` gives it from the `query`, if any.
fn values(insert: &Insert, table: &Schema, query: &Schema) -> Result<Vec<Option<Expression>>> {
    let mut values = vec![None; table.len()];
    let mut assign = |index: usize, value| match values[index].replace(value) {
        Some(_) => {
            Err(Error::analysis(format_args!("column `{}` is given twice", table[index].name)))
        }
        None => Ok(()),
    };
    for (name, value) in &insert.partition {
        assign(position(table, name)?, value.clone())?;
    }
    let targets = targets(insert, table, query)?;
    if targets.len() != query.len() {
        let (wanted, given) = (targets.len(), query.len());
        return Err(Error::analysis(format_args!(
            "INSERT fills {wanted} columns, but has {given} values a row"
        )));
    }
    for (source, (field, target)) in query.iter().zip(targets).enumerate() {
        let (from, name, to) = (&field.data_type, &table[target].name, &table[target].data_type);
        if !is_assignable(from, to) {
            return Err(Error::analysis(format_args!(
                "column `{name}` holds {to}, not {from}; add a cast"
            )));
        }
        assign(
            target,
            Expression::new(ExpressionKind::Position(source), insert.query.origin.clone()),
        )?;
    }
    Ok(values)
}

/// A row of `VALUES`, with what the keyword `DEFAULT` stands for in each of `columns`.
fn with_defaults(
    row: &[Expression],
    columns: &[&ColumnDefinition],
    build: ExpressionBuilder<'_>,
) -> Vec<Expression> {
    let cell = |(index, cell): (usize, &Expression)| match columns.get(index) {
        Some(column) if is_default(cell) => default_of(column, build),
        _ => cell.clone(),
    };
    row.iter().enumerate().map(cell).collect()
}

fn is_default(cell: &Expression) -> bool {
    matches!(&*cell.kind, ExpressionKind::Column(path) if same_name(&path.join("."), "default"))
}

/// `value` in the type of `column`, checked against its constraints.
fn stored(
    column: &ColumnDefinition,
    value: Option<Expression>,
    build: ExpressionBuilder<'_>,
) -> Expression {
    let value = value.unwrap_or_else(|| default_of(column, build));
    let value = fitted(build.cast(&value, column.field.data_type.clone()), column, build);
    build.node(ExpressionKind::Alias(
        not_null(value, column, build),
        vec![column.field.name.clone()],
    ))
}

fn default_of(column: &ColumnDefinition, build: ExpressionBuilder<'_>) -> Expression {
    column.default.as_ref().map_or_else(|| build.null(), |default| default.expression.clone())
}

/// `value`, which fails on a null if `column` is `NOT NULL`.
pub(crate) fn not_null(
    value: Expression,
    column: &ColumnDefinition,
    build: ExpressionBuilder<'_>,
) -> Expression {
    if !column.not_null {
        return value;
    }
    let problem = format!("column `{}` is NOT NULL, but a value is null", column.field.name);
    build.checked(&value, &build.call("isnull", [&value]), &build.text(&problem))
}

/// The position in the `table` that each column of the `query` goes to.
fn targets(insert: &Insert, table: &Schema, query: &Schema) -> Result<Vec<usize>> {
    let is_fixed =
        |index: usize| insert.partition.iter().any(|(name, _)| same_name(name, &table[index].name));
    match &insert.columns {
        InsertColumns::All => Ok((0..table.len()).filter(|&index| !is_fixed(index)).collect()),
        InsertColumns::Listed(names) => names.iter().map(|name| position(table, name)).collect(),
        InsertColumns::ByName => query.iter().map(|field| position(table, &field.name)).collect(),
    }
}

fn position(table: &Schema, name: &str) -> Result<usize> {
    table.position(name).ok_or_else(|| unknown_column(table, name))
}
