//! `PIVOT`, which turns the values of a column into columns.

use std::sync::Arc;

use ahash::AHashSet;
use firesteel_core::{DataType, Origin, Result, Value};

use super::constant::fold;
use super::expression::{Clause, Hoisted, Stage};
use super::scope::{Entry, Scope};
use super::select::refuse_groupings;
use super::{Analyzer, Rows, mistake, try_map};
use crate::unresolved::{Expression, ExpressionKind, Name, Pivot};
use crate::{
    Aggregate, AggregateCall, Attribute, CallExpr, Expr, Join, JoinKind, Named, Plan, Substitution,
    Values,
};

const VALUE: &str = "a pivot value";

/// What a pivot computes for each cell.
struct Measures {
    aggregates: Vec<Named<AggregateCall>>,
    /// Expressions of the aggregates' results.
    results: Vec<Named<Expr>>,
}

/// Up to this many filtered aggregates cost less than grouping by the pivot column too.
const FEW_CELLS: usize = 16;

impl Measures {
    /// Whether a cell with no rows is null. Otherwise Spark gives it what the aggregates make of no
    /// rows, such as an empty array.
    fn are_plain(&self) -> bool {
        let is_plain = |own: &DataType| own.is_numeric() || *own == DataType::Boolean;
        self.results.iter().all(|result| is_plain(result.value.data_type()))
    }

    /// Whether `result` is just an aggregate that makes null of no rows.
    fn is_null_without_rows(&self, result: &Expr) -> Result<bool> {
        let own = self.aggregates.iter().find(|call| Some(&call.output) == result.as_column());
        own.map_or(Ok(false), |own| Ok(own.value.call.of_no_rows()?.is_null()))
    }

    /// The name of the column of a `result` for the value with this `label`.
    fn name(&self, label: &Name, result: &Attribute) -> Name {
        match self.results.len() {
            1 => label.clone(),
            _ => format!("{label}_{}", result.name).into(),
        }
    }
}

/// The columns that `keys` become.
fn results_of(keys: &[Named<Expr>]) -> Vec<Named<Expr>> {
    keys.iter().map(|key| Named::from(&key.output)).collect()
}

impl Analyzer<'_> {
    pub(super) fn pivot(self, rows: Rows, pivot: &Pivot) -> Result<Rows> {
        let measures = self.measures(&rows.scope, pivot)?;
        let (keys, column) = self.pivot_keys(&rows, pivot, &measures.aggregates)?;
        let values = try_map(&pivot.values, |value| {
            self.pivot_value(value, &column.output).map_err(|error| error.at(&value.origin))
        })?;
        let calls = || measures.aggregates.iter().map(|call| &call.value);
        if values.len() * calls().len() <= FEW_CELLS && !calls().any(|call| call.distinct) {
            let input = rows.extend(vec![column]).plan;
            return self.filter_for_cells(input, keys, &values, &measures);
        }
        self.spread_groups(rows, pivot, [keys, vec![column]].concat(), values, measures)
    }

    /// One aggregate, with a filtered call for each cell.
    fn filter_for_cells(
        self,
        input: Arc<Plan>,
        keys: Vec<Named<Expr>>,
        values: &[(Name, Expr)],
        measures: &Measures,
    ) -> Result<Rows> {
        let (mut columns, mut aggregates) = (results_of(&keys), vec![]);
        for (label, filter) in values {
            let mut add = |call: &AggregateCall| {
                let filter = Expr::and([filter.clone()].into_iter().chain(call.filter.clone()));
                let output = Attribute::new("cell", call.call.returns.clone());
                aggregates.push(Named {
                    value: AggregateCall { filter, ..call.clone() },
                    output: output.clone(),
                });
                Expr::from(&output)
            };
            let cells = measures.aggregates.iter().map(|call| (call.output.id, add(&call.value)));
            let cells: Substitution = cells.collect();
            let count = CallExpr::operator("count", vec![])?.into();
            let count = add(&AggregateCall { call: count, distinct: false, filter: None });
            let has_rows = Expr::operator(">", [count, Expr::literal(0i64, DataType::Int64)])?;
            for result in &measures.results {
                let mut value = result.value.substitute(&cells)?;
                if measures.are_plain() && !measures.is_null_without_rows(&result.value)? {
                    value = self.call("case", vec![has_rows.clone(), value])?;
                }
                columns.push(Named::new(measures.name(label, &result.output), value));
            }
        }
        let cells = Rows::new(Plan::Aggregate(Aggregate { input, keys, aggregates }));
        Ok(cells.project(columns.into_iter().map(|it| (it.value, it.output.into()))))
    }

    /// Aggregates by the `keys`, of which the pivot column is the last, and then spreads each group's
    /// few rows out. So the cost for each input row does not grow with the number of values.
    fn spread_groups(
        self,
        rows: Rows,
        pivot: &Pivot,
        keys: Vec<Named<Expr>>,
        values: Vec<(Name, Expr)>,
        measures: Measures,
    ) -> Result<Rows> {
        let (aggregates, results) = (measures.aggregates.clone(), measures.results.clone());
        let kept = results_of(&keys[..keys.len() - 1]);
        let mut spread: Vec<_> = aggregates.iter().map(|call| call.output.clone()).collect();
        let mut cells =
            Rows::new(Plan::Aggregate(Aggregate { input: rows.plan, keys, aggregates }));

        let (results, fills) = if measures.are_plain() {
            spread = results.iter().map(|result| result.output.clone()).collect();
            cells = cells.extend(results);
            (spread.iter().map(Named::from).collect(), None)
        } else {
            (results, Some(self.aggregates_of_no_rows(&rows.scope, pivot)?))
        };

        let (mut columns, mut aggregates) = (kept.clone(), vec![]);
        let fill_columns = fills.as_ref().map_or(vec![], Rows::attributes);
        for (label, filter) in values {
            let mut picked = Substitution::default();
            for (index, column) in spread.iter().enumerate() {
                let value = AggregateCall::of_only_row(column, filter.clone())?;
                let pick = Named { value, output: Attribute::from(&column.to_field()) };
                let cell = Expr::from(&pick.output);
                picked.insert(
                    column.id,
                    match fill_columns.get(index) {
                        Some(fill) => self.call("coalesce", vec![cell, fill.into()])?,
                        None => cell,
                    },
                );
                aggregates.push(pick);
            }
            for Named { value, output } in &results {
                columns.push(Named::new(measures.name(&label, output), value.substitute(&picked)?));
            }
        }
        let mut plan = Plan::Aggregate(Aggregate { input: cells.plan, keys: kept, aggregates });
        if let Some(Rows { plan: right, .. }) = fills {
            let (left, kind) = (Arc::new(plan), JoinKind::Inner);
            plan = Plan::Join(Join { left, right, kind, condition: None, lateral: false });
        }
        Ok(Rows::new(plan).project(columns.into_iter().map(|it| (it.value, it.output.into()))))
    }

    fn measures(self, input: &Scope, pivot: &Pivot) -> Result<Measures> {
        let hoisted = Hoisted::default();
        let resolver = self.resolver(input, Clause::Other("a pivot")).hoisting(&hoisted);
        let mut results = vec![];
        for aggregate in &pivot.aggregates {
            for result in resolver.select(aggregate)? {
                let is_aggregate = |column| hoisted.stage_of(column) == Some(Stage::Aggregate);
                if !result.value.columns().iter().all(is_aggregate) {
                    return Err(mistake(&aggregate.origin, "a pivot's columns must be aggregates"));
                }
                results.push(Named::new(result.name, result.value));
            }
        }
        let calls = hoisted.into_inner();
        refuse_groupings(&calls.groupings)?;
        Ok(Measures { aggregates: calls.aggregates, results })
    }

    /// The keys, which unless they are given are the columns with no other use, and the pivot column.
    fn pivot_keys(
        self,
        rows: &Rows,
        pivot: &Pivot,
        aggregates: &[Named<AggregateCall>],
    ) -> Result<(Vec<Named<Expr>>, Named<Expr>)> {
        let resolver = self.resolver(&rows.scope, Clause::GroupBy);
        let column = match &pivot.columns[..] {
            [column] => resolver.resolve(column)?,
            all => resolver.resolve(&Expression::call("struct", all.to_vec(), Origin::Unknown))?,
        };
        let keys = match &pivot.keys {
            Some(keys) => {
                let keys = resolver.select_all(keys)?.into_iter();
                keys.map(|key| Named::new(key.name, key.value)).collect()
            }
            None => {
                let used = aggregates.iter().flat_map(|call| call.value.columns());
                let used: AHashSet<_> = used.chain(column.columns()).collect();
                rows.attributes()
                    .iter()
                    .filter(|own| !used.contains(own))
                    .map(Named::from)
                    .collect()
            }
        };
        Ok((keys, Named::new("pivot", column)))
    }

    /// One row, with what each of the pivot's aggregates makes of no rows.
    fn aggregates_of_no_rows(self, input: &Scope, pivot: &Pivot) -> Result<Rows> {
        let renewed = |entry: &Entry| Entry {
            attribute: entry.attribute.renamed(entry.attribute.name.clone()),
            ..entry.clone()
        };
        let scope: Scope = input.entries().iter().map(renewed).collect();
        let output = scope.entries().iter().map(|entry| entry.attribute.clone()).collect();
        let input = Arc::new(Plan::Values(Values { rows: vec![], output }));
        let aggregates = self.measures(&scope, pivot)?.aggregates;
        Ok(Rows::new(Plan::Aggregate(Aggregate { input, keys: vec![], aggregates })))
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
        Ok((label, self.call("<=>", self.pad_operands(vec![column.into(), constant])?)?))
    }
}
