//! `PIVOT`, which turns the values of a column into columns.

use std::sync::Arc;

use ahash::AHashSet;
use firesteel_encoders::{DataType, Error, Origin, Result, Value};

use super::expression::{Clause, Hoisted};
use super::rows::passed_on;
use super::scope::{Entry, Scope};
use super::{Analyzer, Rows, fold, mistake};
use crate::unresolved::{
    Expression, ExpressionKind, Grouping, Name, Pivot, Relation, RelationKind,
};
use crate::{
    Aggregate, AggregateCall, Attribute, CallExpr, Expr, Join, JoinKind, Named, Plan, Values,
};

const VALUE: &str = "a pivot value";

impl Analyzer<'_> {
    /// Aggregates by the keys and the pivot column, and then spreads each group's few rows out.
    /// So the cost for each input row does not grow with the number of values.
    pub(super) fn pivot(self, rows: Rows, pivot: &Pivot) -> Result<Rows> {
        let column = match &pivot.columns[..] {
            [column] => column.clone(),
            several => Expression::call("struct", several.to_vec(), Origin::Unknown),
        };
        let unused = self.unused_by_pivot(&rows, &column, &pivot.aggregates)?;
        let mut keys = pivot.keys.clone().unwrap_or(unused);
        keys.push(column);
        let cells = self.aggregate(rows.clone(), keys, pivot.aggregates.clone())?;

        let mut keys = cells.attributes();
        let measures = keys.split_off(keys.len() - pivot.aggregates.len());
        let column = keys.pop().ok_or_else(|| Error::analysis("a pivot needs a column"))?;
        let mut aggregates = vec![];
        for value in &pivot.values {
            let (label, filter) =
                self.pivot_value(value, &column).map_err(|e| e.at(&value.origin))?;
            for measure in &measures {
                let name = if measures.len() == 1 {
                    label.clone()
                } else {
                    format!("{label}_{}", measure.name).into()
                };
                let first = CallExpr::builtin(
                    "first",
                    vec![measure.into()],
                    self.catalog.settings(),
                    &value.origin,
                )?;
                let value = AggregateCall {
                    call: Arc::new(first),
                    distinct: false,
                    filter: Some(filter.clone()),
                };
                aggregates
                    .push(Named { value, output: Attribute::new(name, measure.data_type.clone()) });
            }
        }
        let keys = keys.iter().map(Named::from).collect();
        let spread = Rows::new(Plan::Aggregate(Aggregate { input: cells.plan, keys, aggregates }));
        // Spark leaves the cells that have no rows null only if all are of these types.
        if measures.iter().all(|it| it.data_type.is_numeric() || it.data_type == DataType::Boolean)
        {
            return Ok(spread);
        }
        self.fill_empty_cells(spread, &rows, pivot)
    }

    /// Gives each null cell what its aggregate makes of no rows, such as an empty array.
    fn fill_empty_cells(self, spread: Rows, input: &Rows, pivot: &Pivot) -> Result<Rows> {
        let renewed = |entry: &Entry| Entry {
            attribute: Attribute::from(&entry.attribute.to_field()),
            ..entry.clone()
        };
        let scope: Scope = input.scope.entries().iter().map(renewed).collect();
        let output = scope.entries().iter().map(|entry| entry.attribute.clone()).collect();
        let no_rows = Rows { plan: Arc::new(Plan::Values(Values { rows: vec![], output })), scope };
        let mut keys = spread.attributes();
        let cells = keys.split_off(keys.len() - pivot.values.len() * pivot.aggregates.len());
        let mut columns: Vec<_> = keys.into_iter().map(|key| passed_on(key.into())).collect();
        let fills = self.aggregate(no_rows, vec![], pivot.aggregates.clone())?;
        for (cell, fill) in cells.iter().zip(fills.attributes().iter().cycle()) {
            let filled = Named::new(
                cell.name.clone(),
                self.call("coalesce", vec![cell.into(), fill.into()])?,
            );
            columns.push((filled.value, filled.output.into()));
        }
        let (left, right) = (spread.plan, fills.plan);
        let beside = Join { left, right, kind: JoinKind::Inner, condition: None, lateral: false };
        Ok(Rows::new(Plan::Join(beside)).project(columns))
    }

    fn aggregate(
        self,
        rows: Rows,
        keys: Vec<Expression>,
        aggregates: Vec<Expression>,
    ) -> Result<Rows> {
        let step = RelationKind::Aggregate(rows.into_relation(), Grouping::Keys(keys), aggregates);
        self.relation(&Relation::new(step, Origin::Unknown))
    }

    /// Checks a pivot's aggregates, and gives the columns that neither they nor `column` use.
    fn unused_by_pivot(
        self,
        rows: &Rows,
        column: &Expression,
        aggregates: &[Expression],
    ) -> Result<Vec<Expression>> {
        let hoisted = Hoisted::default();
        let resolver = self.resolver(&rows.scope, Clause::Select).hoisting(&hoisted);
        let mut used = resolver.resolve(column)?.columns();
        for aggregate in aggregates {
            let columns = resolver.resolve(aggregate)?.columns();
            if columns.iter().any(|column| hoisted.stage_of(column).is_none()) {
                return Err(mistake(&aggregate.origin, "a pivot's columns must be aggregates"));
            }
        }
        used.extend(hoisted.into_inner().aggregates.iter().flat_map(|call| call.value.columns()));
        let used: AHashSet<_> = used.into_iter().collect();
        let unused = rows.attributes().into_iter().enumerate().filter(|(_, c)| !used.contains(c));
        let by_position =
            |(index, _)| Expression::new(ExpressionKind::Position(index), Origin::Unknown);
        Ok(unused.map(by_position).collect())
    }

    /// The name that a pivot value gives to its columns, and the condition that picks its rows.
    fn pivot_value(self, value: &Expression, column: &Attribute) -> Result<(Name, Expr)> {
        let constant = self.constant(value, VALUE)?;
        let label = match &*value.kind {
            ExpressionKind::Alias(_, names) => names.concat().into(),
            _ => {
                let text = fold(&self.cast(constant.clone(), &DataType::String)?, VALUE)?;
                text.as_literal().and_then(Value::as_str).unwrap_or("null").into()
            }
        };
        let constant = self.cast(constant, &column.data_type)?;
        Ok((label, self.call("<=>", vec![column.into(), constant])?))
    }
}
