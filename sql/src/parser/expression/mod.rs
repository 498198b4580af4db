//! Parses operators by precedence climbing.

mod call;
mod literal;
mod primary;
mod window;

use firesteel_core::{DataType, Result, Value};
use firesteel_plan::unresolved::{Expression, ExpressionKind};

use super::{Parser, syntax};

/// Each binary operator, its function, and how tightly it binds.
const BINARY_OPERATORS: &[(&str, &str, u8)] = &[
    ("*", "*", 7),
    ("/", "/", 7),
    ("%", "%", 7),
    ("DIV", "div", 7),
    ("+", "+", 6),
    ("-", "-", 6),
    ("||", "concat", 6),
    ("<<", "shiftleft", 5),
    ("> > >", "shiftrightunsigned", 5),
    ("> >", "shiftright", 5),
    ("&", "&", 4),
    ("^", "^", 3),
    ("|", "|", 2),
    ("=", "=", 1),
    ("==", "=", 1),
    ("<=>", "<=>", 1),
    ("<>", "!=", 1),
    ("!=", "!=", 1),
    ("<", "<", 1),
    ("<=", "<=", 1),
    ("!>", "<=", 1),
    (">", ">", 1),
    (">=", ">=", 1),
    ("!<", ">=", 1),
];

const NOT: &[&str] = &["NOT", "!"];
const MATCHERS: &[(&str, &str)] =
    &[("LIKE", "like"), ("ILIKE", "ilike"), ("RLIKE", "rlike"), ("REGEXP", "rlike")];

impl Parser<'_> {
    /// An expression with the alias that follows it, if any.
    pub(crate) fn named_expression(&mut self) -> Result<Expression> {
        self.expression_with_alias(&[])
    }

    /// As [`named_expression`](Self::named_expression), where one of `keywords` may follow.
    pub(super) fn expression_with_alias(&mut self, keywords: &[&str]) -> Result<Expression> {
        let start = self.position;
        let expression = self.expression()?;
        if !self.eat("AS") && !self.sees_alias(keywords) {
            return Ok(expression);
        }
        let names = self.one_or_list(Self::name)?;
        Ok(self.node(ExpressionKind::Alias(expression, names), start))
    }

    pub(crate) fn expression(&mut self) -> Result<Expression> {
        self.nested(|parser| parser.chain("or", |parser| parser.chain("and", Self::negation)))
    }

    /// Operands with `connective` between them, as one flat call however many they are.
    fn chain(
        &mut self,
        connective: &str,
        operand: fn(&mut Self) -> Result<Expression>,
    ) -> Result<Expression> {
        let start = self.position;
        let mut operands = self.separated(connective, operand)?;
        Ok(if operands.len() == 1 {
            operands.remove(0)
        } else {
            self.call(connective, operands, start)
        })
    }

    fn negation(&mut self) -> Result<Expression> {
        let start = self.position;
        if self.eat_any(NOT) {
            let operand = self.nested(Self::negation)?;
            return Ok(self.negated(true, operand, start));
        }
        let value = self.value()?;
        self.predicate(value, start)
    }

    /// `IS`, `IN`, `BETWEEN` or `LIKE`, if one follows `value`.
    fn predicate(&mut self, value: Expression, start: usize) -> Result<Expression> {
        if self.eat("IS") {
            return self.is_predicate(value, start);
        }
        let is_negated = self.eat_any(NOT);
        let test = if self.eat("BETWEEN") {
            let low = self.value()?;
            self.expect("AND")?;
            let high = self.value()?;
            self.call("between", vec![value, low, high], start)
        } else if self.eat("IN") {
            self.in_predicate(value, start)?
        } else if let Some(matcher) = self.choose(MATCHERS) {
            return self.like(matcher, value, is_negated, start);
        } else if is_negated {
            return Err(self.expected("`IN`, `BETWEEN` or `LIKE`"));
        } else {
            value
        };
        Ok(self.negated(is_negated, test, start))
    }

    fn is_predicate(&mut self, value: Expression, start: usize) -> Result<Expression> {
        let mut is_negated = self.eat_any(NOT);
        if self.eat("NULL") {
            return Ok(self.call(
                if is_negated { "isnotnull" } else { "isnull" },
                vec![value],
                start,
            ));
        }
        let truths = [("TRUE", true.into()), ("FALSE", false.into()), ("UNKNOWN", Value::Null)];
        let other = if let Some(truth) = self.choose(&truths) {
            self.node(ExpressionKind::Literal(truth, DataType::Boolean), start)
        } else if self.eat("DISTINCT FROM") {
            is_negated = !is_negated;
            self.value()?
        } else {
            return Err(self.expected("`NULL`, `TRUE`, `FALSE`, `UNKNOWN` or `DISTINCT FROM`"));
        };
        Ok(self.negated(is_negated, self.call("<=>", vec![value, other], start), start))
    }

    fn in_predicate(&mut self, value: Expression, start: usize) -> Result<Expression> {
        if self.sees_subquery() {
            let query = self.in_parentheses(Self::query)?;
            return Ok(self.node(ExpressionKind::InSubquery(row_values(value), query), start));
        }
        let is_parameter = self.sees_any_at(1, &["?", ":"]);
        let mut items = self.list_in_parentheses(Self::expression)?;
        if let ([list], true) = (&items[..], is_parameter)
            && let ExpressionKind::Literal(Value::Array(values), DataType::Array(of)) = &*list.kind
        {
            let item = |value: &Value| ExpressionKind::Literal(value.clone(), DataType::clone(of));
            items =
                values.iter().map(|it| Expression::new(item(it), list.origin.clone())).collect();
        }
        Ok(self.call("in", [vec![value], items].concat(), start))
    }

    fn like(
        &mut self,
        matcher: &str,
        value: Expression,
        is_negated: bool,
        start: usize,
    ) -> Result<Expression> {
        let quantifiers = [("ANY (", "or"), ("SOME (", "or"), ("ALL (", "and")];
        if let Some(connective) = self.choose(&quantifiers) {
            let tests = self.list(|parser| {
                let arguments = vec![value.clone(), parser.expression()?];
                Ok(parser.negated(is_negated, parser.call(matcher, arguments, start), start))
            })?;
            self.expect(")")?;
            return Ok(match &tests[..] {
                [only] => only.clone(),
                _ => self.call(connective, tests, start),
            });
        }
        let mut arguments = vec![value, self.value()?];
        if self.eat("ESCAPE") {
            let (at, escape) = (self.position, self.string()?);
            if escape.chars().count() != 1 {
                return Err(syntax("the escape must be one character", &self.since(at)));
            }
            arguments.push(self.string_literal(escape, at));
        }
        Ok(self.negated(is_negated, self.call(matcher, arguments, start), start))
    }

    /// An expression with no logical operator or predicate outside parentheses.
    pub(super) fn value(&mut self) -> Result<Expression> {
        self.binary(0)
    }

    /// Operands joined by operators that bind more tightly than `floor`.
    fn binary(&mut self, floor: u8) -> Result<Expression> {
        let start = self.position;
        let mut left = self.unary()?;
        while let Some(&(symbol, function, tightness)) =
            BINARY_OPERATORS.iter().find(|(symbol, ..)| self.sees(symbol))
            && tightness > floor
        {
            self.expect(symbol)?;
            let mut operands = vec![left, self.binary(tightness)?];
            while symbol == "||" && self.eat(symbol) {
                operands.push(self.binary(tightness)?);
            }
            left = self.call(function, operands, start);
        }
        Ok(left)
    }

    fn unary(&mut self) -> Result<Expression> {
        let start = self.position;
        if !self.sees_number()
            && let Some(function) = self.choose(&[("-", "negative"), ("+", "positive"), ("~", "~")])
        {
            let operand = self.nested(Self::unary)?;
            return Ok(self.call(function, vec![operand], start));
        }
        let mut operand = self.primary()?;
        loop {
            self.refuse(&["COLLATE"])?;
            let kind = if self.eat("::") {
                ExpressionKind::Cast(operand, self.data_type()?)
            } else if self.eat("[") {
                let key = self.expression()?;
                self.expect("]")?;
                ExpressionKind::Extract(operand, key)
            } else if self.eat(".") {
                ExpressionKind::Member(operand, self.name()?)
            } else {
                return Ok(operand);
            };
            operand = self.node(kind, start);
        }
    }

    /// An expression whose text runs from the token at `start` to the last one taken.
    pub(super) fn node(&self, kind: ExpressionKind, start: usize) -> Expression {
        Expression::new(kind, self.since(start))
    }

    fn call(&self, function: &str, arguments: Vec<Expression>, start: usize) -> Expression {
        Expression::call(function, arguments, self.since(start))
    }

    fn negated(&self, is_negated: bool, test: Expression, start: usize) -> Expression {
        if is_negated { self.call("not", vec![test], start) } else { test }
    }
}

/// The members of a row such as `(a, b)`, or else the one value.
pub(super) fn row_values(row: Expression) -> Vec<Expression> {
    match &*row.kind {
        ExpressionKind::Call(call) if call.callee.name().eq_ignore_ascii_case("struct") => {
            call.arguments.clone()
        }
        _ => vec![row],
    }
}
