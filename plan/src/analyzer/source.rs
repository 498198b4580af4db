//! The leaves of a query: scans, table functions and `VALUES`.

use std::sync::Arc;

use firesteel_core::{DataType, Error, Result, same_name};

use super::expression::Clause;
use super::scope::{Entry, Scope, Visibility};
use super::{Analyzer, Rows, mistake, strict_common_type, try_map};
use crate::table::RangeTable;
use crate::unresolved::{Expression, ExpressionKind};
use crate::{Attribute, Expr, Named, Plan, Scan, Table, Values};

impl Analyzer<'_> {
    pub(super) fn table(self, table: &Arc<dyn Table>) -> Result<Rows> {
        let snapshot = self.context.snapshot(table)?;
        snapshot.query().map_or_else(|| scan(&snapshot), |query| self.relation(&query))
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
        let bounds @ [start, end, step] = match try_map(arguments, number)?[..] {
            [end] => [0, end, 1],
            [start, end] => [start, end, 1],
            [start, end, step] | [start, end, step, 1..=i64::MAX] => [start, end, step],
            _ => {
                return Err(Error::analysis(
                    "call range as range([start, ]end[, step[, partitions]])",
                ));
            }
        };
        let range = Arc::new(RangeTable::new(start, end, step)?);
        scan(self.work.ranges.borrow_mut().entry(bounds).or_insert(range))
    }

    pub(super) fn values(self, rows: &[Vec<Expression>]) -> Result<Rows> {
        let no_columns = Scope::default();
        let resolver = self.resolver(&no_columns, Clause::Other("VALUES"));
        let width = rows.first().map_or(0, Vec::len);
        let cell = |cell: &Expression| match resolver.resolve(cell)? {
            expr if expr.is_constant() => Ok(expr),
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
        Ok(Rows::new(Plan::Values(Values { rows, output })))
    }
}

fn values_column(rows: &[Vec<Expr>], index: usize) -> Result<Attribute> {
    let mut types = rows.iter().map(|row| row[index].data_type());
    let mut common =
        strict_common_type(types.clone(), format_args!("column {} of VALUES", index + 1))?;
    // Spark keeps its older rule here, by which integers and floats meet in float.
    let fits_float =
        |own: &DataType| own.is_integer() || matches!(own, DataType::Float32 | DataType::Null);
    if common == DataType::Float64 && types.all(fits_float) {
        common = DataType::Float32;
    }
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
