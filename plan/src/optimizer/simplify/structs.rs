//! Rules that see through structs which the query itself makes, as typed joins do.

use super::Simpler;
use crate::Expr;

/// `struct(a, b).b` is `b`, and `if(c, struct(a, b), null).b` is `if(c, b, null)`.
pub(super) fn take_member(expr: &Expr) -> Simpler {
    let Some([whole, ordinal]) = expr.as_call("get_field") else { return Ok(None) };
    let Some(ordinal) = ordinal.as_literal().and_then(|ordinal| ordinal.as_i64()) else {
        return Ok(None);
    };
    let whole = if let Some([_, row]) = whole.as_call("matched_row") { row } else { whole };
    let (condition, whole) = as_optional(whole);
    let member = members(whole).and_then(|mut members| members.nth(ordinal as usize));
    match (condition, member.cloned()) {
        (Some(condition), Some(member)) => {
            Expr::operator("if", [condition.clone(), member, Expr::null(expr.data_type())])
                .map(Some)
        }
        (_, member) => Ok(member),
    }
}

/// A struct that is made is never null, whatever its members are.
pub(super) fn test_made_struct(expr: &Expr) -> Simpler {
    let Some([whole]) = expr.as_call("isnull").or_else(|| expr.as_call("isnotnull")) else {
        return Ok(None);
    };
    if let Some([marker, _]) = whole.as_call("matched_row") {
        let test = if expr.as_call("isnull").is_some() { "isnull" } else { "isnotnull" };
        return Expr::operator(test, [marker.clone()]).map(Some);
    }
    let (condition, whole) = as_optional(whole);
    if members(whole).is_none() {
        return Ok(None);
    }
    let condition = condition.cloned().unwrap_or(Expr::boolean(true));
    let is_made = Expr::operator("<=>", [condition, Expr::boolean(true)])?;
    if expr.as_call("isnull").is_some() {
        Expr::operator("not", [is_made]).map(Some)
    } else {
        Ok(Some(is_made))
    }
}

/// The parts of `if(condition, value, null)`, or else no condition and the whole.
fn as_optional(expr: &Expr) -> (Option<&Expr>, &Expr) {
    match expr.as_call("if") {
        Some([condition, value, Expr::Literal(otherwise)]) if otherwise.value.is_null() => {
            (Some(condition), value)
        }
        _ => (None, expr),
    }
}

fn members(expr: &Expr) -> Option<impl Iterator<Item = &Expr>> {
    let unnamed = expr.as_call("struct").map(|arguments| (arguments, 0));
    let (arguments, names) = unnamed.or_else(|| Some((expr.as_call("named_struct")?, 1)))?;
    Some(arguments.iter().skip(names).step_by(names + 1))
}
