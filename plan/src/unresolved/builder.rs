use firesteel_core::{DataType, Origin, Value};

use super::{Expression, ExpressionKind};

/// Builds the expressions that a user's step expands to, whose errors point at that step.
#[derive(Clone, Copy)]
pub struct ExpressionBuilder<'a>(pub &'a Origin);

impl ExpressionBuilder<'_> {
    /// Any expression.
    pub fn node(self, kind: ExpressionKind) -> Expression {
        Expression::new(kind, self.0.clone())
    }

    /// A constant.
    pub fn literal(self, value: impl Into<Value>, data_type: DataType) -> Expression {
        self.node(ExpressionKind::Literal(value.into(), data_type))
    }

    /// A constant string.
    pub fn text(self, text: &str) -> Expression {
        self.literal(text, DataType::String)
    }

    /// A bare `NULL`.
    pub fn null(self) -> Expression {
        self.literal(Value::Null, DataType::Null)
    }

    /// A conversion, which fails on a value that does not convert.
    pub fn cast(self, value: &Expression, data_type: DataType) -> Expression {
        self.node(ExpressionKind::Cast(value.clone(), data_type))
    }

    /// A call of the function or operator `name`.
    pub fn call<const N: usize>(self, name: &str, arguments: [&Expression; N]) -> Expression {
        Expression::call(name, arguments.map(Expression::clone).into(), self.0.clone())
    }

    /// `value`, but for the error `problem` in a row that `is_wrong`.
    pub fn checked(
        self,
        value: &Expression,
        is_wrong: &Expression,
        problem: &Expression,
    ) -> Expression {
        self.call("if", [is_wrong, &self.call("raise_error", [problem]), value])
    }

    /// Whether `condition` is false or null.
    pub fn is_not_true(self, condition: &Expression) -> Expression {
        self.call("not", [&self.call("<=>", [condition, &self.literal(true, DataType::Boolean)])])
    }
}
