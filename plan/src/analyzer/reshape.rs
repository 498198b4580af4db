//! `PIVOT` and `UNPIVOT`.

use std::sync::Arc;

use ahash::AHashSet;
use firesteel_encoders::{DataType, Error, Origin, Result, Value};

use super::expression::{Clause, Hoisted, Selected};
use super::{Analyzer, Rows, fold, mistake, strict_common_type, try_map};
use crate::unresolved::{
    Expression, ExpressionKind, Grouping, Name, Pivot, Relation, RelationKind, Unpivot,
};
use crate::{Aggregate, AggregateCall, Attribute, CallExpr, Expand, Expr, Named, Plan};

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
        let kind = RelationKind::Aggregate(
            rows.into_relation(),
            Grouping::Keys(keys),
            pivot.aggregates.clone(),
        );
        let cells = self.relation(&Relation::new(kind, Origin::Unknown))?;

        let mut keys = cells.attributes();
        let measures = keys.split_off(keys.len() - pivot.aggregates.len());
        let column = keys.pop().ok_or_else(|| Error::analysis("a pivot needs a column"))?;
        let mut aggregates = vec![];
        for value in &pivot.values {
            let (label, filter) =
                self.pivot_value(value, &column).map_err(|e| e.at(&value.origin))?;
            for measure in &measures {
                let name = match measures.len() {
                    1 => label.clone(),
                    _ => format!("{label}_{}", measure.name).into(),
                };
                let call = Arc::new(CallExpr::builtin(
                    "first",
                    vec![measure.into()],
                    self.catalog.settings(),
                    &value.origin,
                )?);
                let value = AggregateCall { call, distinct: false, filter: Some(filter.clone()) };
                aggregates
                    .push(Named { value, output: Attribute::new(name, measure.data_type.clone()) });
            }
        }
        let keys = keys.iter().map(Named::from).collect();
        Ok(Rows::new(Plan::Aggregate(Aggregate { input: cells.plan, keys, aggregates })))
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
        const PLACE: &str = "a pivot value";
        let constant = self.constant(value, PLACE)?;
        let label = match &*value.kind {
            ExpressionKind::Alias(_, names) => names.concat().into(),
            _ => {
                let text = fold(&self.cast(constant.clone(), &DataType::String)?, PLACE)?;
                text.as_literal().and_then(Value::as_str).unwrap_or("null").into()
            }
        };
        let constant = self.cast(constant, &column.data_type)?;
        Ok((label, self.call("<=>", vec![column.into(), constant])?))
    }

    pub(super) fn unpivot(self, rows: Rows, unpivot: &Unpivot) -> Result<Rows> {
        let resolver = self.resolver(&rows.scope, Clause::Other("UNPIVOT"));
        let keys = unpivot.keys.as_ref().map(|keys| resolver.select_all(keys)).transpose()?;
        let mut groups = try_map(&unpivot.rows, |(label, columns)| {
            Ok((label.clone(), resolver.select_all(columns)?))
        })?;
        let listed = keys.iter().chain(groups.iter().map(|(_, columns)| columns)).flatten();
        let listed: AHashSet<_> = listed.flat_map(|column| column.value.columns()).collect();
        let unlisted = rows.scope.visible().filter(|entry| !listed.contains(&entry.attribute));
        let mut unlisted = unlisted.map(Selected::from);
        let keys = keys.unwrap_or_else(|| unlisted.by_ref().collect());
        if groups.is_empty() {
            groups = unlisted.map(|column| (None, vec![column])).collect();
        }

        let values = value_columns(&groups, &unpivot.value_names)?;
        let projections = try_map(groups, |(label, columns)| {
            let names: Vec<_> = columns.iter().map(|column| column.name.clone()).collect();
            let label = label.map_or_else(|| names.join("_"), |label| label.to_string());
            let mut row: Vec<_> = keys.iter().map(|key| key.value.clone()).collect();
            row.push(Expr::literal(label, DataType::String));
            for (column, output) in columns.into_iter().zip(&values) {
                row.push(self.cast(column.value, &output.data_type)?);
            }
            Ok(row)
        })?;
        let mut output: Vec<_> =
            keys.into_iter().map(|key| Named::new(key.name, key.value).output).collect();
        output.push(Attribute::new(unpivot.label_name.clone(), DataType::String));
        output.extend(values.iter().cloned());
        let rows = Rows::new(Plan::Expand(Expand { input: rows.plan, projections, output }));
        if unpivot.keep_nulls {
            return Ok(rows);
        }
        let present = try_map(&values, |value| self.call("isnotnull", vec![value.into()]))?;
        Ok(Expr::or(present).into_iter().fold(rows, Rows::filter))
    }
}

fn value_columns(
    groups: &[(Option<Name>, Vec<Selected>)],
    names: &[Name],
) -> Result<Vec<Attribute>> {
    if groups.is_empty() || groups.iter().any(|(_, columns)| columns.len() != names.len()) {
        let message =
            format_args!("UNPIVOT needs sets of {} columns to turn into rows", names.len());
        return Err(Error::analysis(message));
    }
    try_map(names.iter().enumerate(), |(index, name)| {
        let types = groups.iter().map(|(_, columns)| columns[index].value.data_type());
        let common = strict_common_type(types, format_args!("column `{name}`"))?;
        Ok(Attribute::new(name.clone(), common))
    })
}
