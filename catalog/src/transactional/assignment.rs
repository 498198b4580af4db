//! Store assignment: gives a value the type of its column, with the members of structs matched by name.

use firesteel_core::{DataType, Error, Field, Result, Schema, TimeUnit};
use firesteel_functions::cast::is_lossless;
use firesteel_functions::coercion::is_assignable;
use firesteel_plan::unresolved::{Expression, ExpressionBuilder, ExpressionKind, Name};

/// Which conversions a write makes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Policy {
    /// Those of `INSERT`, which may round. A struct must have all the members.
    Sql,
    /// The same, but a missing member is null.
    SqlWithMissingMembers,
    /// Those that change no value. A missing member is null.
    Exact,
    /// As `Exact`, but nanoseconds are dropped.
    TruncatingNanoseconds,
}

#[derive(Clone, Copy)]
pub(super) struct Assignment<'a> {
    pub policy: Policy,
    pub build: ExpressionBuilder<'a>,
}

impl Assignment<'_> {
    /// `value`, which is cheap to repeat, in the type `to`. Errors call it `name`.
    pub(super) fn convert(
        self,
        value: &Expression,
        from: &DataType,
        to: &DataType,
        name: &str,
    ) -> Result<Expression> {
        use DataType::{Array, Map, Null, Struct, Timestamp, TimestampNtz};
        let build = self.build;
        let variable = |name: &str| build.node(ExpressionKind::Column(vec![name.into()]));
        let lambda = |names: &[&str], body| {
            build.node(ExpressionKind::Lambda(names.iter().map(|&it| it.into()).collect(), body))
        };
        Ok(match (from, to) {
            _ if from == to => value.clone(),
            (Struct(from), Struct(to)) => self.members(value, from, to, name)?,
            (Array(from), Array(to)) => {
                let element = self.convert(&variable("element"), from, to, name)?;
                build.call("transform", [value, &lambda(&["element"], element)])
            }
            (Map(from_key, from), Map(to_key, to)) => {
                let key = self.convert(&variable("key"), from_key, to_key, name)?;
                let keys = build.call("transform_keys", [value, &lambda(&["key", "value"], key)]);
                let value = self.convert(&variable("value"), from, to, name)?;
                build.call("transform_values", [&keys, &lambda(&["key", "value"], value)])
            }
            (Timestamp(TimeUnit::Nanos), Timestamp(_))
            | (TimestampNtz(TimeUnit::Nanos), TimestampNtz(_)) => {
                self.microseconds(value, from, to, name)
            }
            _ if *from == Null || self.allows(from, to) => build.cast(value, to.clone()),
            _ => {
                let message = format_args!("column `{name}` holds {to}, not {from}; add a cast");
                return Err(Error::analysis(message));
            }
        })
    }

    fn allows(self, from: &DataType, to: &DataType) -> bool {
        // An integer that does not fit fails the cast.
        let is_checked =
            from.is_integer() && (to.is_integer() || matches!(to, DataType::Decimal { .. }));
        match self.policy {
            Policy::Sql | Policy::SqlWithMissingMembers => is_assignable(from, to),
            _ => is_checked || is_lossless(from, to) && is_assignable(from, to),
        }
    }

    fn microseconds(
        self,
        value: &Expression,
        from: &DataType,
        to: &DataType,
        name: &str,
    ) -> Expression {
        let (build, micros) = (self.build, self.build.cast(value, to.clone()));
        if self.policy == Policy::TruncatingNanoseconds {
            return micros;
        }
        let problem = format!(
            "column `{name}` holds microseconds, but a timestamp is finer; cast it to {to}, or set \
             the writer's option `nanoseconds` to `truncate`"
        );
        let is_finer = build.call("!=", [&build.cast(&micros, from.clone()), value]);
        build.checked(&micros, &is_finer, &build.text(&problem))
    }

    fn members(
        self,
        value: &Expression,
        from: &Schema,
        to: &Schema,
        name: &str,
    ) -> Result<Expression> {
        let build = self.build;
        let extra = from.iter().find(|member| to.position(&member.name).is_none());
        // `struct(1, 2)` has no names of its own.
        let is_unnamed = from.iter().all(|member| to.position(&member.name).is_none());
        let is_positional = self.policy == Policy::Sql && is_unnamed && from.len() == to.len();
        if let Some(extra) = extra.filter(|_| !is_positional) {
            return Err(unknown_column(&format!("{name}.{}", extra.name)));
        }
        let mut arguments = Vec::new();
        for (at, Field { name: member, data_type }) in to.iter().enumerate() {
            let path = format!("{name}.{member}");
            let converted = match if is_positional { Some(at) } else { from.position(member) } {
                Some(at) => {
                    let ordinal = build.literal(at as i32, DataType::Int32);
                    let own = build.call("get_field", [value, &ordinal]);
                    self.convert(&own, &from[at].data_type, data_type, &path)?
                }
                None if self.policy == Policy::Sql => {
                    return Err(Error::analysis(format_args!("there is no value for `{path}`")));
                }
                None => build.cast(&build.null(), data_type.clone()),
            };
            arguments.extend([build.text(member), converted]);
        }
        let members = Expression::call("named_struct", arguments, build.0.clone());
        Ok(build.call("if", [&build.call("isnull", [value]), &build.null(), &members]))
    }
}

/// The error for a column that the rows have and the table lacks.
pub(super) fn unknown_column(name: &str) -> Error {
    Error::analysis(format_args!(
        "the table has no column `{name}`; drop it from the rows, or let the table gain it by the \
         option `mergeSchema` or by MERGE WITH SCHEMA EVOLUTION"
    ))
}

pub(super) fn named(value: Expression, name: &Name, build: ExpressionBuilder<'_>) -> Expression {
    build.node(ExpressionKind::Alias(value, vec![name.clone()]))
}
