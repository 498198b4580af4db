//! Rules for expressions. Each looks at one call whose arguments are as simple as they get.

mod comparison;
mod logic;
mod strings;
mod structs;
mod switch;

use std::sync::Arc;

use firesteel_core::{Result, Value};
use recursive::recursive;

pub(super) use self::switch::{is_key, ranked, switch_by_range};
use super::Rewrite;
use crate::{Attribute, Expr, Plan, Substitution};

/// What a rule answers: an expression with the same type and values, or `None`.
type Simpler = Result<Option<Expr>>;

const RULES: &[fn(&Expr) -> Simpler] = &[
    fold_constants,
    logic::trim_connective,
    logic::remove_negation,
    logic::take_constant_branch,
    logic::factor_common_conjuncts,
    comparison::split_between,
    comparison::put_constant_right,
    comparison::unwrap_cast,
    comparison::gather_equalities,
    strings::gather_searches,
    switch::look_up_branch,
    structs::take_member,
    structs::test_made_struct,
];

/// How many nodes inlining may add to an expression. It keeps a chain of steps that each use the
/// last one's column twice from doubling the expression each time.
const MOST_GROWTH: usize = 256;

/// Simplifies each expression of a step.
pub(super) fn simplify_expressions(plan: &Arc<Plan>) -> Rewrite {
    plan.map_expressions(simplify).map(Some)
}

/// Puts definitions in the place of columns, and simplifies what that changes. It gives `None` if
/// the expression would grow too much, or a lambda would compute a definition for each element.
pub(super) fn inline(expr: &Expr, definitions: &Substitution) -> Option<Expr> {
    let is_computed =
        |column: &Attribute| matches!(definitions.get(&column.id), Some(Expr::Call(_)));
    let mut lambdas = expr.walk().filter(|inner| matches!(inner, Expr::Lambda(_)));
    if lambdas.any(|lambda| lambda.columns().iter().any(is_computed)) {
        return None;
    }
    let inlined = substitute(expr, definitions).ok()?;
    (!inlined.is_larger_than(expr.walk().count() + MOST_GROWTH)).then_some(inlined)
}

#[recursive]
fn substitute(expr: &Expr, definitions: &Substitution) -> Result<Expr> {
    if let Expr::Column(column) = expr {
        return Ok(definitions.get(&column.id).unwrap_or(expr).clone());
    }
    let new = expr.map_children(|child| substitute(child, definitions))?;
    if new.is_same(expr) { Ok(new) } else { apply_rules(new) }
}

#[recursive]
fn simplify(expr: &Expr) -> Result<Expr> {
    // From the top, a long chain of `a or b` is flattened once and not at each link.
    let flat = logic::flatten(expr)?;
    apply_rules(flat.as_ref().unwrap_or(expr).map_children(simplify)?)
}

fn apply_rules(expr: Expr) -> Result<Expr> {
    if let Expr::Call(_) = expr {
        for rule in RULES {
            if let Some(simpler) = rule(&expr)? {
                return simplify(&simpler);
            }
        }
    }
    Ok(expr)
}

/// A call on constants is a constant, unless it fails: `if(a, 1 / 0, 2)` fails only where `a`.
fn fold_constants(expr: &Expr) -> Simpler {
    let has_null = expr.children().iter().any(|child| child.as_literal() == Some(&Value::Null));
    if matches!(expr, Expr::Call(call) if call.traits.strict && has_null) {
        return Ok(Some(Expr::null(expr.data_type())));
    }
    Ok(Some(expr.clone().folded()).filter(|folded| folded.as_literal().is_some()))
}
