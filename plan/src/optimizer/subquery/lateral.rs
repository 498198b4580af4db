//! Joins whose right side uses the columns of the left.

use std::sync::Arc;

use ahash::AHashSet;
use firesteel_core::{DataType, Result};
use recursive::recursive;

use super::lift::Lifted;
use crate::optimizer::conditions::Columns;
use crate::optimizer::copy::copy;
use crate::optimizer::steps;
use crate::{Aggregate, Attribute, Expr, Generate, JoinKind, Named, Plan, Substitution};

/// The rows that a correlated plan is run for.
pub(super) struct Outer {
    source: Arc<Plan>,
    pub columns: Columns,
}

/// A plan that has columns of its own for some outer columns.
pub(super) struct Domain {
    pub plan: Arc<Plan>,
    pub outer: Vec<Attribute>,
    pub own: Vec<Attribute>,
}

impl Outer {
    pub fn new(source: &Arc<Plan>) -> Self {
        Self { source: source.clone(), columns: Columns::of(source) }
    }

    /// Joins each row of `left` with the rows that `right` gives for it. `left` has some of the outer
    /// rows, perhaps with more columns. The result may have more columns as well.
    pub fn join(
        &self,
        left: Arc<Plan>,
        right: Arc<Plan>,
        kind: JoinKind,
        conditions: Vec<Expr>,
    ) -> Result<Arc<Plan>> {
        let always_matches = conditions.is_empty() && has_one_row(&right);
        if kind == JoinKind::Inner && is_extension(&right) {
            return Ok(steps::filter(self.extend(left, &right)?, conditions));
        }
        if matches!(kind, JoinKind::Left | JoinKind::Single) && always_matches {
            return self.extend(left, &right);
        }
        // An uncorrelated side stays as it is, with any sort that it has.
        let lifted = match self.used_by(&right).is_empty() {
            true => Lifted::unordered(right, Vec::new()),
            false => self.lift(&right)?,
        };
        Ok(steps::join(left, lifted.plan, kind, [lifted.conditions, conditions].concat()))
    }

    /// Runs the steps of `right`, which [`is_extension`], on the rows of `left` themselves.
    #[recursive]
    pub fn extend(&self, left: Arc<Plan>, right: &Arc<Plan>) -> Result<Arc<Plan>> {
        Ok(match &**right {
            _ if self.used_by(right).is_empty() => {
                if right.output().is_empty() && has_one_row(right) {
                    return Ok(left);
                }
                steps::join(left, right.clone(), JoinKind::Inner, Vec::new())
            }
            Plan::Values(values) => {
                steps::append(left, steps::named(values.rows[0].clone(), &values.output))
            }
            Plan::Project(project) => {
                let columns = [steps::passed_on(&left.output()), project.columns.clone()].concat();
                steps::project(self.extend(left, &project.input)?, columns)
            }
            Plan::Generate(generate) => {
                let kept = [left.output(), generate.kept.clone()].concat();
                let input = self.extend(left, &generate.input)?;
                Arc::new(Plan::Generate(Generate { input, kept, ..generate.clone() }))
            }
            Plan::Aggregate(aggregate) => {
                let (joined, results) = self.join_groups(left.clone(), aggregate)?;
                steps::project(joined, [steps::passed_on(&left.output()), results].concat())
            }
            _ => right.with_inputs([self.extend(left, right.inputs()[0])?]),
        })
    }

    /// Joins each row of `left` with its group, and gives the columns of `aggregate` in terms of that
    /// join. A row without a group gets what the aggregates give for no rows, such as a count of 0.
    pub fn join_groups(
        &self,
        left: Arc<Plan>,
        aggregate: &Aggregate,
    ) -> Result<(Arc<Plan>, Vec<Named<Expr>>)> {
        let has_rows = Named::new("has_rows", Expr::boolean(true));
        let mut columns = Vec::new();
        let mut grouped = aggregate.clone();
        for Named { value, output } in &mut grouped.aggregates {
            let inner = Attribute::new(output.name.clone(), output.data_type.clone());
            let value = steps::or_empty(&value.call, (&inner).into(), &(&has_rows.output).into())?;
            columns.push(Named { value, output: std::mem::replace(output, inner) });
        }
        let Lifted { plan, conditions, .. } =
            self.lift_step(&Arc::new(Plan::Aggregate(grouped)))?;
        let groups = steps::append(plan, [has_rows]);
        Ok((steps::join(left, groups, JoinKind::Left, conditions), columns))
    }

    /// The distinct values that the `outer` columns take.
    pub fn domain(&self, outer: Vec<Attribute>) -> Result<Domain> {
        let keys =
            outer.iter().map(|column| Ok(Named::new(column.name.clone(), comparable(column)?)));
        let distinct =
            steps::aggregate(self.source.clone(), keys.collect::<Result<_>>()?, Vec::new());
        let values = distinct.output().into_iter().zip(&outer).map(|(key, column)| {
            if key.data_type == column.data_type {
                return Ok(Expr::Column(key));
            }
            Expr::operator("map_from_entries", [Expr::Column(key)])
        });
        let values = steps::named(values.collect::<Result<Vec<_>>>()?, &outer);
        let plan = copy(&steps::project(distinct, values))?;
        Ok(Domain { own: plan.output(), plan, outer })
    }

    /// The outer columns that `plan` uses.
    pub fn used_by(&self, plan: &Plan) -> Vec<Attribute> {
        plan.outer_columns().into_iter().filter(|column| self.columns.has(column)).collect()
    }

    /// The outer columns that `exprs` use, each once.
    pub fn used_in<'a>(&self, exprs: impl IntoIterator<Item = &'a Expr>) -> Vec<Attribute> {
        let mut seen = AHashSet::new();
        let columns = exprs.into_iter().flat_map(Expr::columns);
        columns.filter(|column| self.columns.has(column) && seen.insert(column.id)).collect()
    }
}

impl Domain {
    /// Puts its own columns in the place of the outer ones.
    pub fn substitution(&self) -> Substitution {
        self.outer.iter().zip(&self.own).map(|(outer, own)| (outer.id, own.into())).collect()
    }

    /// Its rows, each tied to the outer rows with the same values.
    pub fn into_lifted(self) -> Result<Lifted> {
        Ok(Lifted::unordered(self.plan, same_values(&self.own, &self.outer)?))
    }
}

/// The conditions that two lists of columns are equal, where null equals null.
pub(super) fn same_values(left: &[Attribute], right: &[Attribute]) -> Result<Vec<Expr>> {
    let pairs = left.iter().zip(right);
    pairs.map(|(a, b)| Expr::operator("<=>", [comparable(a)?, comparable(b)?])).collect()
}

/// Maps cannot be compared, but their lists of entries can.
fn comparable(column: &Attribute) -> Result<Expr> {
    match column.data_type {
        DataType::Map(..) => Expr::operator("map_entries", [column.into()]),
        _ => Ok(column.into()),
    }
}

pub(super) fn has_one_row(mut plan: &Plan) -> bool {
    loop {
        match plan {
            Plan::Project(project) => plan = &project.input,
            Plan::Values(values) => return values.rows.len() == 1,
            Plan::Aggregate(aggregate) => return aggregate.keys.is_empty(),
            _ => return false,
        }
    }
}

/// Whether the plan starts from exactly one row, and then looks at one row at a time.
fn is_extension(plan: &Plan) -> bool {
    let is_by_row =
        |step: &&Plan| matches!(step, Plan::Project(_) | Plan::Filter(_) | Plan::Generate(_));
    plan.walk().find(|step| !is_by_row(step)).is_some_and(has_one_row)
}
