//! The leaves of a query: tables, views, `WITH` tables, table functions and `VALUES`.

use std::cell::Cell;
use std::iter::successors;
use std::sync::Arc;

use firesteel_encoders::{DataType, Error, Result, same_name};

use super::expression::Clause;
use super::scope::{Entry, Scope, Visibility, same_path, unknown_name};
use super::set_operation::union;
use super::{Analyzer, Rows, mistake, strict_common_type, try_map};
use crate::unresolved::{CommonTable, Expression, ExpressionKind, Name, Relation};
use crate::{Attribute, Expr, Named, Plan, RangeTable, Scan, Table, Values};

/// Tables that a query defines, which hide those of the queries around it and of the catalog.
pub(super) struct CommonTables<'a> {
    tables: Tables<'a>,
    /// What can be seen from just outside the query.
    around: Analyzer<'a>,
}

enum Tables<'a> {
    /// Those of a `WITH` clause, and the rows of each that were analyzed but not yet used.
    With(&'a [CommonTable], &'a [Cell<Option<Rows>>]),
    Bound(&'a [(Vec<Name>, Relation)]),
}

impl Analyzer<'_> {
    pub(super) fn named(self, name: &[Name]) -> Result<Rows> {
        let rows = match self.common_table(name)? {
            Some(rows) => rows,
            None => match self.catalog.relation(name)? {
                Some(view) => self.view(&view)?,
                None => return Err(self.unknown_table(name)),
            },
        };
        Ok(rows.rename(name.into(), &[]))
    }

    /// A view sees nothing of the query that uses it.
    fn view(self, view: &Relation) -> Result<Rows> {
        Analyzer { common_tables: None, outer: None, ..self }.relation(view)
    }

    fn common_table(self, name: &[Name]) -> Result<Option<Rows>> {
        for level in successors(self.common_tables, |level| level.around.common_tables) {
            match level.tables {
                Tables::Bound(tables) => {
                    if let Some((_, view)) = tables.iter().find(|(own, _)| same_path(own, name)) {
                        return self.view(view).map(Some);
                    }
                }
                Tables::With(tables, unused) => {
                    let is_named =
                        |table: &CommonTable| matches!(name, [n] if same_name(n, &table.name));
                    let Some(index) = tables.iter().position(is_named) else { continue };
                    // Each use needs columns of its own, so every later one is analyzed afresh.
                    let around = Analyzer { depth: self.depth, ..level.around };
                    let afresh = || around.after(&tables[..index], unused, &tables[index].query);
                    return unused[index].take().map_or_else(afresh, Ok).map(Some);
                }
            }
        }
        Ok(None)
    }

    fn unknown_table(self, name: &[Name]) -> Error {
        let mut known = self.catalog.relation_names();
        for level in successors(self.common_tables, |level| level.around.common_tables) {
            if let Tables::With(tables, _) = level.tables {
                known.extend(tables.iter().map(|table| table.name.clone()));
            }
        }
        unknown_name("table", &name.join("."), &known)
    }

    pub(super) fn bound(self, query: &Relation, tables: &[(Vec<Name>, Relation)]) -> Result<Rows> {
        let level = CommonTables { tables: Tables::Bound(tables), around: self };
        Analyzer { common_tables: Some(&level), ..self }.relation(query)
    }

    pub(super) fn with(self, query: &Relation, tables: &[CommonTable]) -> Result<Rows> {
        // Even a table that is never used must make sense.
        let mut unused = vec![];
        for (index, table) in tables.iter().enumerate() {
            let rows = self.after(&tables[..index], &unused, &table.query)?;
            unused.push(Cell::new(Some(rows)));
        }
        self.after(tables, &unused, query)
    }

    fn after(
        self,
        tables: &[CommonTable],
        unused: &[Cell<Option<Rows>>],
        query: &Relation,
    ) -> Result<Rows> {
        let level = CommonTables { tables: Tables::With(tables, unused), around: self };
        Analyzer { common_tables: Some(&level), ..self }.relation(query)
    }

    pub(super) fn table_function(self, function: &Expression) -> Result<Rows> {
        match &*function.kind {
            ExpressionKind::Call(call) if same_name(call.callee.name(), "range") => {
                self.range(&call.arguments)
            }
            _ => self.generate(Rows::unit(), function, false, None, &[]),
        }
    }

    fn range(self, arguments: &[Expression]) -> Result<Rows> {
        let number = |argument: &Expression| {
            let cast = ExpressionKind::Cast(argument.clone(), DataType::Int64);
            self.integer(&Expression::new(cast, argument.origin.clone()), "an argument of range")
        };
        let range = match try_map(arguments, number)?[..] {
            [end] => RangeTable::new(0, end, 1),
            [start, end] => RangeTable::new(start, end, 1),
            [start, end, step] | [start, end, step, 1..=i64::MAX] => {
                RangeTable::new(start, end, step)
            }
            _ => Err(Error::analysis("call range as range([start, ]end[, step[, partitions]])")),
        };
        scan(&(Arc::new(range?) as Arc<dyn Table>))
    }

    pub(super) fn values(self, rows: &[Vec<Expression>]) -> Result<Rows> {
        let no_columns = Scope::default();
        let resolver = self.resolver(&no_columns, Clause::Other("VALUES"));
        let width = rows.first().map_or(0, Vec::len);
        let cell = |cell: &Expression| match resolver.resolve(cell)? {
            expr if expr.is_constant() || matches!(expr, Expr::Subquery(_)) => Ok(expr),
            _ => Err(mistake(&cell.origin, "VALUES takes only constants")),
        };
        let rows = try_map(rows, |row| match row.first() {
            Some(first) if row.len() != width => {
                let length = row.len();
                let message =
                    format_args!("this row has {length} values, but the first has {width}");
                Err(mistake(&first.origin, message))
            }
            _ => try_map(row, cell),
        })?;
        let output = try_map(0..width, |index| values_column(&rows, index))?;
        let cast = |(cell, column): (Expr, &Attribute)| self.cast(cell, &column.data_type);
        let rows = try_map(rows, |row| try_map(row.into_iter().zip(&output), cast))?;
        if rows.iter().flatten().all(Expr::is_constant) {
            return Ok(Rows::new(Plan::Values(Values { rows, output })));
        }
        // Only a projection can hold a subquery.
        let project = |row: Vec<Expr>| {
            let columns = row.into_iter().zip(&output);
            Rows::unit()
                .extend(columns.map(|(value, column)| Named::new(column.name.clone(), value)))
        };
        Ok(union(rows.into_iter().map(project).collect()))
    }
}

fn values_column(rows: &[Vec<Expr>], index: usize) -> Result<Attribute> {
    let types = rows.iter().map(|row| row[index].data_type());
    let common = strict_common_type(types, format_args!("column {} of VALUES", index + 1))?;
    Ok(Attribute::new(format!("col{}", index + 1), common))
}

pub(super) fn scan(table: &Arc<dyn Table>) -> Result<Rows> {
    let (schema, metadata) = (table.schema()?, table.metadata_columns());
    let hidden =
        |field| Entry { visibility: Visibility::Metadata, ..Attribute::from(field).into() };
    let visible = schema.iter().map(|field| Attribute::from(field).into());
    let scope: Scope = visible.chain(metadata.iter().map(hidden)).collect();
    let column = |(value, entry): (usize, &Entry)| Named { value, output: entry.attribute.clone() };
    let columns = scope.entries().iter().enumerate().map(column).collect();
    let scan = Scan { table: table.clone(), columns, filters: vec![], limit: None };
    Ok(Rows { plan: Arc::new(Plan::Scan(scan)), scope })
}
