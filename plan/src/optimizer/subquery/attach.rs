//! The joins that answer each kind of subquery.

use std::sync::Arc;

use ahash::AHashMap;
use firesteel_core::{DataType, Error, Result};
use recursive::recursive;

use super::decorrelate;
use super::lateral::{Outer, has_one_row};
use crate::optimizer::conditions::Columns;
use crate::optimizer::copy::copy;
use crate::optimizer::projections::definitions;
use crate::optimizer::simplify::inline;
use crate::optimizer::steps;
use crate::{Attribute, Expr, JoinKind, Named, Plan, Subquery, SubqueryKind};

/// Joins subqueries to the rows that ask them.
pub(super) struct Attacher {
    /// Those rows, with the answers so far in added columns.
    pub plan: Arc<Plan>,
    outer: Outer,
    answers: AHashMap<Expr, Expr>,
}

/// A subquery that is ready to join.
struct Question {
    plan: Arc<Plan>,
    /// What some row must equal. `EXISTS` has no such values.
    values: Vec<Expr>,
}

impl Attacher {
    pub fn new(input: &Arc<Plan>) -> Self {
        Self { plan: input.clone(), outer: Outer::new(input), answers: AHashMap::new() }
    }

    /// Keeps the rows where `condition` is true. A bare `IN` or `EXISTS` needs no column for that.
    pub fn require(&mut self, condition: &Expr) -> Result<()> {
        let (test, kind) = match condition.as_call("not") {
            Some([operand]) => (operand, JoinKind::Anti),
            _ => (condition, JoinKind::Semi),
        };
        let Some(subquery) = as_membership(test) else {
            let condition = self.replace_in_condition(condition)?;
            self.plan = steps::filter(self.plan.clone(), vec![condition]);
            return Ok(());
        };
        self.ask(subquery, |this, question| {
            let must_be_known = kind == JoinKind::Anti && !question.values.is_empty();
            if must_be_known && subquery.plan.is_too_nested_to_copy() {
                // One join that takes null for a match needs no second copy, but has no key.
                let plan = copy(&question.plan)?;
                let conditions = possible_equalities(&question.values, &plan)?;
                return this.join(plan, kind, conditions);
            }
            this.join_on_equality(question, kind)?;
            if must_be_known {
                let is_known = Expr::operator("not", [this.may_match(question)?])?;
                this.plan = steps::filter(this.plan.clone(), vec![is_known]);
            }
            Ok(())
        })
    }

    /// As [`replace`](Self::replace), where null counts as false, so `IN` has just two answers.
    #[recursive]
    fn replace_in_condition(&mut self, condition: &Expr) -> Result<Expr> {
        if condition.as_call("and").or(condition.as_call("or")).is_some() {
            return condition.map_children(|part| self.replace_in_condition(part));
        }
        match as_membership(condition) {
            Some(subquery) => self.ask(subquery, Self::matches),
            None => self.replace(condition),
        }
    }

    /// Puts answers in the place of the subqueries in `expr`.
    pub fn replace(&mut self, expr: &Expr) -> Result<Expr> {
        expr.replace(&mut |inner| {
            let Expr::Subquery(subquery) = inner else { return refuse_in_lambda(inner) };
            if !self.answers.contains_key(inner) {
                let answer = self.ask(subquery, |this, question| match subquery.kind {
                    SubqueryKind::Scalar(_) => this.only_value(&question.plan),
                    SubqueryKind::Exists => this.matches(question),
                    SubqueryKind::In(_) if subquery.plan.is_too_nested_to_copy() => {
                        this.is_member_by_aggregate(question)
                    }
                    SubqueryKind::In(_) => this.is_member(question),
                })?;
                self.answers.insert(inner.clone(), answer);
            }
            Ok(self.answers.get(inner).cloned())
        })
    }

    fn ask<T>(
        &mut self,
        subquery: &Subquery,
        answer: impl FnOnce(&mut Self, &Question) -> Result<T>,
    ) -> Result<T> {
        let mut plan = &subquery.plan;
        while let (SubqueryKind::Exists, Plan::Project(project)) = (&subquery.kind, &**plan) {
            plan = &project.input;
        }
        let values = match &subquery.kind {
            SubqueryKind::In(values) => {
                values.iter().map(|v| self.settle(v)).collect::<Result<_>>()?
            }
            SubqueryKind::Scalar(_) | SubqueryKind::Exists => Vec::new(),
        };
        let answer = decorrelate(plan).and_then(|plan| answer(self, &Question { plan, values }));
        answer.map_err(|error| error.at(&subquery.origin))
    }

    /// A form of `value` that may be used more than once.
    fn settle(&mut self, value: &Expr) -> Result<Expr> {
        let value = self.replace(value)?;
        if !value.is_volatile() {
            return Ok(value);
        }
        let column = Named::new("value", value);
        self.plan = steps::append(self.plan.clone(), [column.clone()]);
        Ok(Expr::Column(column.output))
    }

    fn only_value(&mut self, plan: &Plan) -> Result<Expr> {
        let mut plan = copy(plan)?;
        let mut value = Expr::from(&plan.output()[0]);
        // A projection lists every column so far, so one for each subquery would be quadratic.
        while has_one_row(&plan) && !self.outer.used_by(&plan).is_empty() {
            if let Plan::Aggregate(aggregate) = &*plan {
                let results;
                (self.plan, results) = self.outer.join_groups(self.plan.clone(), aggregate)?;
                let results = results.into_iter().map(|it| (it.output.id, it.value));
                return value.substitute(&results.collect());
            }
            let Plan::Project(last) = &*plan else { break };
            let inlined = definitions(&last.columns).and_then(|made| inline(&value, &made));
            let Some(inlined) = inlined else { break };
            (value, plan) = (inlined, last.input.clone());
        }
        self.join(plan, JoinKind::Single, Vec::new())?;
        Ok(value)
    }

    /// `IN` is true with a match, and otherwise null if a null hides whether there is one.
    fn is_member(&mut self, question: &Question) -> Result<Expr> {
        three_valued(self.matches(question)?, self.may_match(question)?)
    }

    /// As [`is_member`](Self::is_member), with just one copy of the subquery. The values are no key of
    /// its join, so they are compared with each of its rows.
    fn is_member_by_aggregate(&mut self, Question { plan, values }: &Question) -> Result<Expr> {
        let any = |conditions| {
            steps::aggregate_call("max", Expr::and(conditions).unwrap_or(Expr::boolean(true)))
        };
        let calls = vec![any(equalities(values, plan)?)?, any(possible_equalities(values, plan)?)?];
        let [matches, may_match] = [0, 1].map(|at| {
            Expr::operator("coalesce", [Expr::from(&calls[at].output), Expr::boolean(false)])
        });
        let answer = Named::new("member", three_valued(matches?, may_match?)?);
        if !values.iter().all(|value| self.outer.columns.cover(value)) {
            self.outer = Outer::new(&self.plan);
        }
        self.only_value(&steps::project(
            steps::aggregate(plan.clone(), vec![], calls),
            vec![answer],
        ))
    }

    /// Whether some row equals the values. It is never null.
    fn matches(&mut self, question: &Question) -> Result<Expr> {
        let mark = Attribute::new("exists", DataType::Boolean);
        self.join_on_equality(question, JoinKind::Mark(mark.clone()))?;
        Ok(Expr::Column(mark))
    }

    /// Whether a null in the values or in some row may stand for a match. It is never null.
    fn may_match(&mut self, question: &Question) -> Result<Expr> {
        let [value] = &question.values[..] else { return self.may_match_row(question) };
        let is_null = Expr::operator("isnull", [Expr::from(&question.plan.output()[0])])?;
        let any_null = vec![steps::aggregate_call("max", is_null)?];
        let any_null =
            self.only_value(&steps::aggregate(question.plan.clone(), vec![], any_null))?;
        let has_rows = Expr::operator("isnotnull", [any_null.clone()])?;
        let sees_null =
            Expr::operator("or", [any_null, Expr::operator("isnull", [value.clone()])?])?;
        Expr::operator("and", [has_rows, sees_null])
    }

    /// With several values, rows must be compared pair by pair. One join takes just the subquery's
    /// rows that have a null, and the other has a key that only outer rows with a null match.
    fn may_match_row(&mut self, Question { plan, values }: &Question) -> Result<Expr> {
        let any_null = |values: &[Expr]| {
            let tests = values.iter().map(|value| Expr::operator("isnull", [value.clone()]));
            Expr::operator("or", tests.collect::<Result<Vec<_>>>()?)
        };
        let mut marks = Vec::new();
        for is_null_outside in [false, true] {
            let flag = Named::new("flag", Expr::boolean(true));
            let plan = steps::append(copy(plan)?, [flag.clone()]);
            let row: Vec<_> = plan.output()[..values.len()].iter().map(Expr::from).collect();
            let mut conditions = vec![match is_null_outside {
                true => Expr::operator("=", [any_null(values)?, Expr::Column(flag.output)])?,
                false => any_null(&row)?,
            }];
            conditions.extend(possible_equalities(values, &plan)?);
            let mark = Attribute::new("unknown", DataType::Boolean);
            self.join(plan, JoinKind::Mark(mark.clone()), conditions)?;
            marks.push(Expr::Column(mark));
        }
        Expr::operator("or", marks)
    }

    fn join_on_equality(&mut self, question: &Question, kind: JoinKind) -> Result<()> {
        let plan = copy(&question.plan)?;
        let conditions = equalities(&question.values, &plan)?;
        self.join(plan, kind, conditions)
    }

    fn join(&mut self, plan: Arc<Plan>, kind: JoinKind, conditions: Vec<Expr>) -> Result<()> {
        self.plan = self.outer.join(self.plan.clone(), plan, kind, conditions)?;
        Ok(())
    }
}

fn as_membership(expr: &Expr) -> Option<&Subquery> {
    match expr {
        Expr::Subquery(subquery) if !matches!(subquery.kind, SubqueryKind::Scalar(_)) => {
            Some(subquery)
        }
        _ => None,
    }
}

/// True if there is a match, null if there only may be one, and otherwise false.
fn three_valued(matches: Expr, may_match: Expr) -> Result<Expr> {
    let unknown = Expr::operator("and", [may_match, Expr::null(&DataType::Boolean)])?;
    Expr::operator("or", [matches, unknown])
}

fn equalities(values: &[Expr], plan: &Plan) -> Result<Vec<Expr>> {
    let pairs = values.iter().zip(plan.output());
    pairs
        .map(|(value, column)| Expr::operator("=", [value.clone(), Expr::Column(column)]))
        .collect()
}

/// As [`equalities`], but true where a null hides the answer.
fn possible_equalities(values: &[Expr], plan: &Plan) -> Result<Vec<Expr>> {
    let or_unknown = |equality| Expr::operator("coalesce", [equality, Expr::boolean(true)]);
    equalities(values, plan)?.into_iter().map(or_unknown).collect()
}

/// A join gives an answer for each row, but a lambda would need one for each element.
fn refuse_in_lambda(expr: &Expr) -> Result<Option<Expr>> {
    let Expr::Lambda(lambda) = expr else { return Ok(None) };
    let parameters: Columns = lambda.parameters.iter().collect();
    lambda.body.walk().try_fold(None, |_, inner| match inner {
        Expr::Subquery(subquery) if parameters.touch(inner) => {
            Err(Error::unsupported("a subquery on a lambda's parameter").at(&subquery.origin))
        }
        _ => Ok(None),
    })
}
