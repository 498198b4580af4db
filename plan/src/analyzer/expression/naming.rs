//! The names that Spark gives to columns that have no alias, such as `(a + 1)` and `sum(b)`.

use std::fmt::{self, Display, Formatter};

use firesteel_core::{DataType, Value};
use firesteel_functions::Settings;
use firesteel_text::{self as text, Style};

use super::{SESSION_WINDOW, TIME_WINDOW};
use crate::analyzer::scope::Scope;
use crate::unresolved::{
    Expression, ExpressionKind, FrameEdge, FrameSpec, FunctionCall, Name, Ordering, WindowSpec,
};

/// The name of the column that `expression` makes.
pub(super) fn default_name(expression: &Expression, input: &Scope, settings: &Settings) -> Name {
    let mut inner = expression;
    while let ExpressionKind::Cast(operand, _) | ExpressionKind::TryCast(operand, _) = &*inner.kind
    {
        inner = operand;
    }
    let text = || fmt::from_fn(|f| Namer { f, input, settings }.expression(expression)).to_string();
    own_name(inner, input).unwrap_or_else(|| text().into())
}

/// The alias of `expression`, or the name of the column or member that it is.
pub(super) fn own_name(expression: &Expression, input: &Scope) -> Option<Name> {
    match &*expression.kind {
        ExpressionKind::Alias(_, path) | ExpressionKind::Column(path) => path.last().cloned(),
        ExpressionKind::Of(_, name) => own_name(name, input),
        ExpressionKind::Position(index) => Some(input.get(*index)?.attribute.name.clone()),
        _ => None,
    }
}

struct Namer<'a, 'f> {
    f: &'a mut Formatter<'f>,
    input: &'a Scope,
    settings: &'a Settings,
}

impl Namer<'_, '_> {
    #[recursive::recursive]
    fn expression(&mut self, expression: &Expression) -> fmt::Result {
        use ExpressionKind as Kind;
        match &*expression.kind {
            Kind::Column(path) => {
                let members =
                    self.input.find(path).ok().flatten().map_or(0, |(_, rest)| rest.len());
                self.text(path[path.len() - members - 1..].join("."))
            }
            Kind::Of(..) | Kind::Position(_) => {
                self.text(own_name(expression, self.input).unwrap_or_default())
            }
            Kind::Ordinal(position) => self.text(position),
            Kind::Star(_) | Kind::StarExcept(..) => self.text("*"),
            Kind::Literal(value, data_type) => self.literal(value, data_type),
            Kind::TypedLiteral(data_type, text) => write!(self.f, "{} '{text}'", upper(data_type)),
            Kind::Alias(inner, names) => {
                self.between("", inner, format_args!(" AS {}", names.join(", ")))
            }
            Kind::NamedArgument(_, value) => self.expression(value),
            Kind::Call(call) => self.call(call),
            Kind::Cast(inner, to) if to.is_nested() => self.expression(inner),
            Kind::Cast(inner, to) => {
                self.between("CAST(", inner, format_args!(" AS {})", upper(to)))
            }
            Kind::TryCast(inner, to) => {
                self.between("TRY_CAST(", inner, format_args!(" AS {})", upper(to)))
            }
            Kind::Extract(base, key) => {
                self.expression(base)?;
                self.between("[", key, "]")
            }
            Kind::Member(base, name) => self.between("", base, format_args!(".{name}")),
            Kind::Lambda(names, body) => {
                self.between("lambdafunction(", body, format_args!(", {})", names.join(", ")))
            }
            Kind::ScalarSubquery(_) => self.text("scalarsubquery()"),
            Kind::Exists(_) => self.text("exists()"),
            Kind::InSubquery(values, _) => self.list("(", values, ", ", " IN (listquery()))"),
        }
    }

    fn literal(&mut self, value: &Value, data_type: &DataType) -> fmt::Result {
        let zone = &self.settings.time_zone;
        let text = text::to_string(value, data_type, Style::Cast, zone).unwrap_or_default();
        match value {
            Value::Null => self.text("NULL"),
            Value::Binary(bytes) => {
                self.text("X'")?;
                bytes.iter().try_for_each(|byte| write!(self.f, "{byte:02X}"))?;
                self.text("'")
            }
            Value::CalendarInterval(..)
            | Value::Date(_)
            | Value::Timestamp(..)
            | Value::TimestampNtz(..) => {
                write!(self.f, "{} '{text}'", upper(data_type))
            }
            _ => self.text(text),
        }
    }

    fn call(&mut self, call: &FunctionCall) -> fmt::Result {
        let name = call.callee.name().to_lowercase();
        let is_star = |argument: &Expression| matches!(*argument.kind, ExpressionKind::Star(_));
        let is_symbol = name.starts_with(|c: char| c.is_ascii_punctuation() && c != '_');
        match (&*name, &call.arguments[..]) {
            ("count", all) if all.iter().all(is_star) && !call.distinct => self.text("count(1)"),
            (TIME_WINDOW | SESSION_WINDOW, _) => self.text(&name),
            ("not", [operand]) => self.between("(NOT ", operand, ")"),
            ("negative", [operand]) => self.between("(- ", operand, ")"),
            ("positive", [operand]) => self.between("(+ ", operand, ")"),
            ("~", [operand]) => self.between("~", operand, ""),
            ("isnull", [operand]) => self.between("(", operand, " IS NULL)"),
            ("isnotnull", [operand]) => self.between("(", operand, " IS NOT NULL)"),
            ("!=", operands) => self.list("(NOT (", operands, " = ", "))"),
            ("like", operands @ [_, _]) => self.list("", operands, " LIKE ", ""),
            ("if", operands) => self.list("(IF(", operands, ", ", "))"),
            ("and" | "or", operands) => self.connective(&name.to_uppercase(), operands),
            ("case", parts) => self.case(parts),
            ("in", [value, items @ ..]) => {
                self.between("(", value, " IN ")?;
                self.list("(", items, ", ", "))")
            }
            (_, operands) if is_symbol || name == "div" => {
                self.list("(", operands, &format!(" {name} "), ")")
            }
            (_, arguments) => {
                self.text(&name)?;
                self.list(if call.distinct { "(DISTINCT " } else { "(" }, arguments, ", ", ")")
            }
        }?;
        self.aggregate_clauses(call)
    }

    fn connective(&mut self, word: &str, operands: &[Expression]) -> fmt::Result {
        let [first, rest @ ..] = operands else { return Ok(()) };
        self.between(&"(".repeat(rest.len()), first, "")?;
        rest.iter().try_for_each(|operand| self.between(&format!(" {word} "), operand, ")"))
    }

    fn case(&mut self, parts: &[Expression]) -> fmt::Result {
        self.text("CASE")?;
        for branch in parts.chunks(2) {
            self.list(if branch.len() == 2 { " WHEN " } else { " ELSE " }, branch, " THEN ", "")?;
        }
        self.text(" END")
    }

    fn aggregate_clauses(&mut self, call: &FunctionCall) -> fmt::Result {
        if !call.within_group.is_empty() {
            self.text(" WITHIN GROUP (")?;
            self.orderings(&call.within_group)?;
            self.text(")")?;
        }
        call.filter.iter().try_for_each(|filter| self.between(" FILTER (WHERE ", filter, ")"))?;
        call.over_named.iter().try_for_each(|name| write!(self.f, " OVER {name}"))?;
        call.over.iter().try_for_each(|window| self.window(window))
    }

    fn window(&mut self, WindowSpec { partition_by, order_by, frame }: &WindowSpec) -> fmt::Result {
        self.text(" OVER (")?;
        if !partition_by.is_empty() {
            self.list("PARTITION BY ", partition_by, ", ", " ")?;
        }
        let by_range = !order_by.is_empty();
        if by_range {
            self.orderings(order_by)?;
            self.text(" ")?;
        }
        let end = if by_range { FrameEdge::Current } else { FrameEdge::Unbounded };
        let default = FrameSpec { by_range, start: FrameEdge::Unbounded, end };
        let frame = frame.as_ref().unwrap_or(&default);
        self.text(if frame.by_range { "RANGE BETWEEN " } else { "ROWS BETWEEN " })?;
        self.edge(&frame.start, "UNBOUNDED PRECEDING")?;
        self.text(" AND ")?;
        self.edge(&frame.end, "UNBOUNDED FOLLOWING")?;
        self.text(")")
    }

    fn edge(&mut self, edge: &FrameEdge, unbounded: &str) -> fmt::Result {
        match edge {
            FrameEdge::Unbounded => self.text(unbounded),
            FrameEdge::Current => self.text("CURRENT ROW"),
            FrameEdge::Preceding(offset) => self.between("", offset, " PRECEDING"),
            FrameEdge::Following(offset) => self.between("", offset, " FOLLOWING"),
        }
    }

    fn orderings(&mut self, keys: &[Ordering]) -> fmt::Result {
        keys.iter().enumerate().try_for_each(|(index, key)| {
            let direction = if key.descending { "DESC" } else { "ASC" };
            let nulls = if key.nulls_first { "FIRST" } else { "LAST" };
            let before = if index == 0 { "ORDER BY " } else { ", " };
            self.between(before, &key.expression, format_args!(" {direction} NULLS {nulls}"))
        })
    }

    fn list(
        &mut self,
        open: &str,
        items: &[Expression],
        separator: &str,
        close: &str,
    ) -> fmt::Result {
        self.text(open)?;
        for (index, item) in items.iter().enumerate() {
            self.between(if index == 0 { "" } else { separator }, item, "")?;
        }
        self.text(close)
    }

    fn between(
        &mut self,
        before: &str,
        expression: &Expression,
        after: impl Display,
    ) -> fmt::Result {
        self.text(before)?;
        self.expression(expression)?;
        self.text(after)
    }

    fn text(&mut self, text: impl Display) -> fmt::Result {
        text.fmt(self.f)
    }
}

fn upper(data_type: &DataType) -> String {
    data_type.to_string().to_uppercase()
}
