//! Joins, and generators that run beside the rows of a table.

use std::sync::Arc;

use firesteel_core::{Error, Result, Value, same_name};

use super::expression::{Clause, Outer};
use super::rows::passed_on;
use super::scope::{Entry, Scope, Visibility};
use super::{Analyzer, Rows, try_map};
use crate::unresolved::{
    Expression, ExpressionKind, JoinCondition, LateralView, Name, Relation, RelationKind,
};
use crate::{AsOf, Attribute, Comparison, Expr, Join, JoinKind, Named, Plan};

impl Analyzer<'_> {
    pub(super) fn join(
        self,
        left: &Relation,
        right: &Relation,
        kind: &JoinKind,
        condition: &JoinCondition,
    ) -> Result<Rows> {
        let side = |side| self.relation(side).inspect(|_| self.note_side_of_join());
        let left = side(left)?;
        let (nearest, condition) = match condition {
            JoinCondition::AsOf(nearest, condition) => (Some(nearest), &**condition),
            other => (None, other),
        };
        let (right, lateral) = match &*right.kind {
            RelationKind::Lateral(_) if nearest.is_some() => {
                return Err(Error::analysis("an as-of join cannot be lateral"));
            }
            RelationKind::Lateral(query) => {
                if let Some(view) = as_lateral_view(query, kind, condition) {
                    return self.lateral_view(left, &view);
                }
                self.lateral(&left.scope, query, kind)?
            }
            _ => (side(right)?, false),
        };
        let both = left.scope.beside(&right.scope);
        let as_of = nearest.map(|nearest| {
            let comparison = self.resolver(&both, Clause::Where).condition(nearest)?;
            as_of(&comparison, [&left, &right], kind).map_err(|error| error.at(&nearest.origin))
        });
        let kind = &as_of.transpose()?.unwrap_or_else(|| kind.clone());
        if !lateral {
            self.check_optional_sides(&left, &right, kind)?;
        }
        let using = match condition {
            JoinCondition::Always | JoinCondition::On(_) | JoinCondition::AsOf(..) => vec![],
            JoinCondition::Using(names) => key_pairs(&left.scope, &right.scope, names)?,
            JoinCondition::Natural => {
                key_pairs(&left.scope, &right.scope, &shared_names(&left.scope, &right.scope))?
            }
        };
        let condition = match condition {
            JoinCondition::On(condition) => {
                let on = self.resolver(&both, Clause::Where).condition(condition);
                let on = on.map_err(|error| error.at(&condition.origin))?;
                check_condition(&on, &left, &right).map_err(|error| error.at(&condition.origin))?;
                Some(on)
            }
            _ => Expr::and(try_map(&using, |pair| {
                self.call("=", self.pad_operands(values_of(pair))?)
            })?),
        };
        let scope = match kind {
            JoinKind::Semi | JoinKind::Anti => left.scope,
            JoinKind::RightSemi | JoinKind::RightAnti => right.scope,
            JoinKind::Mark(mark) => left.scope.beside(&Scope::from_iter([mark.clone().into()])),
            _ => both,
        };
        let join =
            Join { left: left.plan, right: right.plan, kind: kind.clone(), condition, lateral };
        self.merge_keys(Rows { plan: Arc::new(Plan::Join(join)), scope }, &using, kind)
    }

    /// The right side of a lateral join, and whether it does use the left's columns.
    fn lateral(self, left: &Scope, query: &Relation, kind: &JoinKind) -> Result<(Rows, bool)> {
        if !matches!(kind, JoinKind::Inner | JoinKind::Left) {
            return Err(Error::analysis("a lateral join must be an inner, left or cross join"));
        }
        let outer = Outer::new(self.resolver(left, Clause::Where));
        let rows = Analyzer { outer: Some(&outer), ..self }.relation(query)?;
        Ok((rows, outer.is_used()))
    }

    /// In a subquery, a side whose rows are only looked up cannot use the outer query's columns.
    fn check_optional_sides(self, left: &Rows, right: &Rows, kind: &JoinKind) -> Result<()> {
        let sides: &[_] = match kind {
            JoinKind::Left | JoinKind::Semi | JoinKind::Anti | JoinKind::AsOf(_) => &[right],
            JoinKind::Right => &[left],
            JoinKind::Full => &[left, right],
            _ => &[],
        };
        let Some(outer) = self.outer else { return Ok(()) };
        match sides.iter().flat_map(|side| side.plan.outer_columns()).find(|it| outer.owns(it)) {
            Some(Attribute { name, .. }) => Err(Error::analysis(format_args!(
                "the optional side of a join cannot use the outer query's `{name}`"
            ))),
            None => Ok(()),
        }
    }

    /// Puts each pair of keys first, as one column.
    fn merge_keys(self, rows: Rows, pairs: &[[Entry; 2]], kind: &JoinKind) -> Result<Rows> {
        if pairs.is_empty() {
            return Ok(rows);
        }
        let mut columns = try_map(pairs, |pair @ [left, right]| match kind {
            JoinKind::Full => {
                let keys = self.pad_operands(values_of(pair))?;
                let [left_lengths, right_lengths] = [0, 1].map(|side| keys[side].char_lengths());
                let mut key = Named::new(left.attribute.name.clone(), self.call("coalesce", keys)?);
                if left_lengths == right_lengths {
                    key.output.char_lengths = left_lengths;
                }
                Ok((key.value, key.output.into()))
            }
            JoinKind::Right | JoinKind::RightSemi | JoinKind::RightAnti => {
                Ok(passed_on(right.clone()))
            }
            _ => Ok(passed_on(left.clone())),
        })?;
        for entry in rows.scope.entries() {
            let is_entry = |other: &Entry| other.attribute == entry.attribute;
            if !pairs.iter().flatten().any(is_entry) {
                columns.push(passed_on(entry.clone()));
            } else if !columns[..pairs.len()].iter().any(|(_, key)| is_entry(key)) {
                columns.push(passed_on(Entry { visibility: Visibility::Merged, ..entry.clone() }));
            }
        }
        Ok(rows.project(columns))
    }

    pub(super) fn lateral_view(self, rows: Rows, view: &LateralView) -> Result<Rows> {
        self.generate(rows, &view.generator, view.outer, Some(&view.table), &view.columns)
    }

    /// Adds the columns of a generator, under the given names if there are any.
    pub(super) fn generate(
        self,
        rows: Rows,
        generator: &Expression,
        outer: bool,
        table: Option<&Name>,
        names: &[Name],
    ) -> Result<Rows> {
        let resolver = self.resolver(&rows.scope, Clause::Other("a generator's argument"));
        let mut generator = resolver.generator(generator, names)?;
        generator.outer |= outer;
        let table = table.map(|table| Arc::from([table.clone()]));
        Ok(generator.add_to(rows, table))
    }
}

/// The as-of form of an inner or left join, whose match condition is `comparison`.
fn as_of(comparison: &Expr, sides: [&Rows; 2], kind: &JoinKind) -> Result<JoinKind> {
    let refusal = |why| Error::analysis(format_args!("the match condition of an as-of join {why}"));
    if comparison.is_volatile() || comparison.subqueries().next().is_some() {
        return Err(refusal("cannot hold a random value or a subquery"));
    }
    let sides = sides.map(Rows::attributes);
    let side_of = |operand: &Expr| operand.side_among([&sides[0], &sides[1]]);
    let (operands, comparison) = match Comparison::of(comparison) {
        Some((a, it, b)) if (side_of(a), side_of(b)) == (Some(0), Some(1)) => ([a, b], it),
        Some((a, it, b)) if (side_of(a), side_of(b)) == (Some(1), Some(0)) => {
            ([b, a], it.mirrored())
        }
        _ => return Err(refusal("must compare a value of each side by `>=`, `>`, `<=` or `<`")),
    };
    let (operands, is_outer) = (operands.map(Expr::clone), *kind == JoinKind::Left);
    Ok(JoinKind::AsOf(Box::new(AsOf { operands, comparison, is_outer })))
}

/// Refuses what Spark does not allow in `ON`.
fn check_condition(condition: &Expr, left: &Rows, right: &Rows) -> Result<()> {
    let uses_both = |subquery: &Expr| {
        let used = subquery.columns();
        [left, right].iter().all(|side| side.attributes().iter().any(|own| used.contains(own)))
    };
    let what = if condition.is_volatile() {
        "a random value"
    } else if condition.subqueries().any(Expr::is_correlated_value) {
        "a correlated subquery that is a value"
    } else if condition.subqueries().any(uses_both) {
        "a subquery that uses both sides"
    } else {
        return Ok(());
    };
    Err(Error::analysis(format_args!("ON cannot hold {what}; move it to WHERE or to a side")))
}

/// A lateral join with a generator as the lateral view that it amounts to, which needs no join.
fn as_lateral_view(
    query: &Relation,
    kind: &JoinKind,
    condition: &JoinCondition,
) -> Option<LateralView> {
    let is_always = match condition {
        JoinCondition::Always => true,
        JoinCondition::On(on) => {
            matches!(*on.kind, ExpressionKind::Literal(Value::Boolean(true), _))
        }
        _ => false,
    };
    let (query, table, columns) = match &*query.kind {
        RelationKind::Alias(query, table, columns) => (query, table.clone(), columns.clone()),
        _ => (query, Name::default(), vec![]),
    };
    let RelationKind::Function(generator) = &*query.kind else { return None };
    let ExpressionKind::Call(call) = &*generator.kind else { return None };
    let outer = *kind == JoinKind::Left;
    (is_always && (outer || *kind == JoinKind::Inner) && !same_name(call.callee.name(), "range"))
        .then(|| LateralView { generator: generator.clone(), outer, table, columns })
}

fn shared_names(left: &Scope, right: &Scope) -> Vec<Name> {
    let right = right.schema();
    let names = left.visible().map(|entry| entry.attribute.name.clone());
    names.filter(|name| right.position(name).is_some()).collect()
}

fn key_pairs(left: &Scope, right: &Scope, names: &[Name]) -> Result<Vec<[Entry; 2]>> {
    let mut pairs: Vec<[Entry; 2]> = vec![];
    for name in names {
        let path = std::slice::from_ref(name);
        let key = |scope: &Scope, side: &str| match scope.find(path)? {
            Some((entry, _)) => Ok(entry.clone()),
            None => Err(scope.unknown(path).within(format_args!("the {side} side of the join"))),
        };
        let pair = [key(left, "left")?, key(right, "right")?];
        if !pairs.iter().any(|[earlier, _]| earlier.attribute == pair[0].attribute) {
            pairs.push(pair);
        }
    }
    Ok(pairs)
}

fn values_of(pair: &[Entry; 2]) -> Vec<Expr> {
    pair.iter().map(|entry| Expr::from(&entry.attribute)).collect()
}
