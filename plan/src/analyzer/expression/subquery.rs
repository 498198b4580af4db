//! Queries inside expressions, and what they see of the query around them.

use std::cell::RefCell;
use std::sync::Arc;

use firesteel_core::{Error, Origin, Result};
use firesteel_functions::coercion::{comparison_type, is_orderable};

use super::{Clause, Resolver};
use crate::analyzer::{Analyzer, Rows, try_map};
use crate::unresolved::{Expression, Name, Relation};
use crate::{AggregateCall, Attribute, Expr, Subquery, SubqueryKind};

/// The query just around a subquery. As in Spark, those further out cannot be seen.
pub(in crate::analyzer) struct Outer<'a> {
    resolver: Resolver<'a>,
    /// The columns that the subquery has taken from it.
    used: RefCell<Vec<Attribute>>,
}

impl<'a> Outer<'a> {
    pub fn new(resolver: Resolver<'a>) -> Self {
        let sees_aliases = matches!(resolver.clause, Clause::Having(_));
        let selection = resolver.selection.filter(|_| sees_aliases);
        Self { resolver: Resolver { selection, ..resolver }, used: RefCell::default() }
    }

    pub fn is_used(&self) -> bool {
        !self.used.borrow().is_empty()
    }

    pub fn owns(&self, column: &Attribute) -> bool {
        self.used.borrow().contains(column)
    }

    pub(super) fn find<'p>(
        &self,
        path: &'p [Name],
        origin: &Origin,
    ) -> Result<Option<(Expr, &'p [Name])>> {
        Ok(self.resolver.local(path, origin)?.map(|(expr, rest)| (self.lend(expr), rest)))
    }

    pub(super) fn table_columns(&self, table: &[Name], origin: &Origin) -> Vec<Attribute> {
        let entries = self.resolver.input.table_columns(table);
        entries
            .iter()
            .for_each(|entry| _ = self.lend(self.resolver.use_column(&entry.attribute, origin)));
        entries.into_iter().map(|entry| entry.attribute.clone()).collect()
    }

    /// Has the outer query compute an aggregate that uses only its columns.
    pub(super) fn add_aggregate(&self, call: AggregateCall) -> Result<Expr> {
        let refusal =
            || self.resolver.misplaced("a subquery that aggregates the outer query's columns");
        Ok(self.lend(self.resolver.aggregates().ok_or_else(refusal)?.add_aggregate(call)))
    }

    fn lend(&self, expr: Expr) -> Expr {
        self.resolver.analyzer.work.has_correlation.set(true);
        let new: Vec<_> = expr.columns().into_iter().filter(|column| !self.owns(column)).collect();
        self.used.borrow_mut().extend(new);
        expr
    }
}

impl Analyzer<'_> {
    /// Spark lets a subquery use the outer query's columns only where it sees single rows.
    pub(in crate::analyzer) fn refuse_outer_columns<'e>(
        self,
        exprs: impl Iterator<Item = &'e Expr>,
    ) -> Result<()> {
        let Some(outer) = self.outer else { return Ok(()) };
        match exprs.flat_map(Expr::columns).find(|column| outer.owns(column)) {
            Some(Attribute { name, .. }) => Err(Error::analysis(format_args!(
                "a subquery cannot group, aggregate, order or make a window with the outer query's `{name}`"
            ))),
            None => Ok(()),
        }
    }
}

impl Resolver<'_> {
    pub(super) fn scalar_subquery(self, query: &Relation, origin: &Origin) -> Result<Expr> {
        let rows = self.subquery(query)?;
        let [column] = rows.scope.entries() else {
            let count = rows.scope.entries().len();
            let message =
                format_args!("a subquery that is a value must have one column, not {count}");
            return Err(Error::analysis(message));
        };
        Ok(subquery(SubqueryKind::Scalar(column.attribute.data_type.clone()), rows, origin))
    }

    pub(super) fn exists(self, query: &Relation, origin: &Origin) -> Result<Expr> {
        Ok(subquery(SubqueryKind::Exists, self.subquery(query)?, origin))
    }

    pub(super) fn in_subquery(
        self,
        values: &[Expression],
        query: &Relation,
        origin: &Origin,
    ) -> Result<Expr> {
        let (values, mut rows) = (self.list(values)?, self.subquery(query)?);
        if rows.plan.is_too_nested_to_copy()
            && !self.analyzer.is_in_level
            && rows.plan.outer_columns().is_empty()
        {
            rows = self.analyzer.compute_once(query, rows)?;
        }
        let columns = rows.attributes();
        if values.len() != columns.len() {
            let (values, columns) = (values.len(), columns.len());
            let message =
                format_args!("IN compares {values} values with a subquery of {columns} columns");
            return Err(Error::analysis(message));
        }
        let (values, rows) = self.analyzer.pad_lookup(values, rows)?;
        let types = try_map(values.iter().zip(&columns), |(value, column)| {
            let (left, right) = (value.data_type(), &column.data_type);
            let common = comparison_type(left, right).filter(is_orderable);
            common.ok_or_else(|| {
                Error::analysis(format_args!("IN cannot compare {left} with {right}"))
            })
        })?;
        let cast = |(value, to): (Expr, _)| value.cast(to, self.settings(), origin);
        let values = try_map(values.into_iter().zip(&types), cast)?;
        Ok(subquery(SubqueryKind::In(values), self.analyzer.cast_columns(rows, &types)?, origin))
    }

    fn subquery(self, query: &Relation) -> Result<Rows> {
        if !self.parameters.is_empty() {
            return Err(self.misplaced("a subquery"));
        }
        let outer = Outer::new(self);
        // The expression around the subquery is part of the plan's height.
        let depth = self.analyzer.depth + self.depth;
        let rows = Analyzer { outer: Some(&outer), depth, ..self.analyzer }.relation(query)?;
        // It is no input of the step, so `df.col` does not look into it.
        self.analyzer.work.occurrences.borrow_mut().inputs.pop();
        Ok(rows.visible())
    }
}

fn subquery(kind: SubqueryKind, rows: Rows, origin: &Origin) -> Expr {
    Expr::Subquery(Arc::new(Subquery { kind, plan: rows.plan, origin: origin.clone() }))
}

impl Expr {
    /// The subqueries in it, but not those within them.
    pub(in crate::analyzer) fn subqueries(&self) -> impl Iterator<Item = &Expr> {
        self.walk().filter(|part| matches!(part, Self::Subquery(_)))
    }

    /// Whether it is a subquery that gives a value, and one that depends on the row.
    pub(in crate::analyzer) fn is_correlated_value(&self) -> bool {
        self.is_scalar_subquery() && !self.columns().is_empty()
    }

    /// Whether it is a subquery that gives a value, unlike `IN` and `EXISTS`.
    pub(in crate::analyzer) fn is_scalar_subquery(&self) -> bool {
        matches!(self, Self::Subquery(subquery) if matches!(subquery.kind, SubqueryKind::Scalar(_)))
    }
}
