//! Checks the fields inside columns: those that are required, and those that have defaults.

use firesteel_core::{DataType, Error, Result};
use firesteel_plan::unresolved::{Expression, ExpressionBuilder, ExpressionKind};

use crate::types::{Field, Type};

/// `value`, which fails if a required field inside it is null.
pub(super) fn checked(
    value: Expression,
    column: &Field,
    build: ExpressionBuilder<'_>,
) -> Expression {
    let Some(has_null) = has_null_inside(&value, &column.kind, build) else { return value };
    let problem =
        format!("a field inside column `{}` is required, but a value is null", column.name);
    build.checked(&value, &has_null, &build.text(&problem))
}

/// Whether a required field in `value` is null, unless `kind` has none. It is null or false if not.
fn has_null_inside(
    value: &Expression,
    kind: &Type,
    build: ExpressionBuilder<'_>,
) -> Option<Expression> {
    let either = |a: Expression, b: Expression| build.call("or", [&a, &b]);
    let is_wrong = |value: &Expression, field: &Field| {
        let is_null = field.required.then(|| build.call("isnull", [value]));
        is_null.into_iter().chain(has_null_inside(value, &field.kind, build)).reduce(either)
    };
    let any_is_wrong = |values: Expression, field: &Field| {
        let body = is_wrong(&build.node(ExpressionKind::Column(vec!["item".into()])), field)?;
        let test = build.node(ExpressionKind::Lambda(vec!["item".into()], body));
        Some(build.call("exists", [&values, &test]))
    };
    match kind {
        Type::Struct(members) => {
            let member = |(at, member): (usize, &Field)| {
                let ordinal = build.literal(at as i32, DataType::Int32);
                is_wrong(&build.call("get_field", [value, &ordinal]), member)
            };
            let any = members.iter().enumerate().filter_map(member).reduce(either)?;
            Some(build.call("and", [&build.call("isnotnull", [value]), &any]))
        }
        Type::List(element) => any_is_wrong(value.clone(), element),
        Type::Map(pair) => {
            // No map has a null key.
            let key = Field { required: false, ..pair[0].clone() };
            let keys = any_is_wrong(build.call("map_keys", [value]), &key);
            let values = any_is_wrong(build.call("map_values", [value]), &pair[1]);
            keys.into_iter().chain(values).reduce(either)
        }
        _ => None,
    }
}

/// Fails if a value of the type `given` lacks a member of `field` that has a default, and so must
/// not be null.
pub(super) fn check_defaults_given(field: &Field, given: &DataType) -> Result<()> {
    match (&field.kind, given) {
        (Type::List(element), DataType::Array(given)) => check_defaults_given(element, given),
        (Type::Map(pair), DataType::Map(key, value)) => {
            check_defaults_given(&pair[0], key).and_then(|()| check_defaults_given(&pair[1], value))
        }
        (Type::Struct(members), DataType::Struct(given)) => members.iter().try_for_each(|member| {
            match (given.position(&member.name), &member.write_default) {
                (Some(at), _) => check_defaults_given(member, &given[at].data_type),
                (None, None) => Ok(()),
                (None, Some(_)) => Err(Error::unsupported(format_args!(
                    "leaving out the member `{}` of `{}`, which has a default,",
                    member.name, field.name
                ))),
            }
        }),
        _ => Ok(()),
    }
}
