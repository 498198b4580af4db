//! Turns unresolved expressions into typed ones.

mod arguments;
mod call;
mod column;
mod generator;
mod hoisted;
mod naming;
mod of_dataset;
mod selected;
mod special;
mod subquery;
mod window;

use firesteel_core::{DataType, Error, ErrorKind, Result};
use firesteel_functions::{Settings, coercion, typed_literal};

pub(super) use self::call::SESSION_WINDOW;
pub(super) use self::generator::{Generator, TIME_WINDOW};
pub(super) use self::hoisted::{Calls, GroupingCall, Hoisted, Stage, WindowUse};
pub(super) use self::selected::{Selected, Selection};
pub use self::special::SPECIAL_FORMS;
pub(super) use self::subquery::Outer;
use super::scope::Scope;
use super::{Analyzer, mistake, try_map};
use crate::unresolved::{Expression, ExpressionKind, Name, Ordering, WindowSpec};
use crate::{Attribute, Expr, SortKey};

/// How deeply expressions may nest.
const MAX_DEPTH: usize = 1_000;
/// How deeply the type of a result may nest. Arrow's kernels recurse that far.
const MAX_TYPE_DEPTH: usize = 128;
/// The stack that unoptimized code may need to bind and fold one call of such a type.
pub(super) const CALL_STACK_BYTES: usize = 6 << 20;
/// How many expressions a query may have, counting a shared one each time that it is used.
const MAX_EXPRESSIONS: usize = 5_000_000;

/// What an expression can see from its place in a query.
#[derive(Clone, Copy)]
pub(super) struct Resolver<'a> {
    analyzer: Analyzer<'a>,
    input: &'a Scope,
    clause: Clause<'a>,
    /// The select list, or as much of it as comes before this expression.
    selection: Option<&'a Selection>,
    /// Where aggregates and the like go, in clauses that may have them.
    hoisted: Option<&'a Hoisted>,
    windows: &'a [(Name, WindowSpec)],
    /// The parameters of the enclosing lambdas, the innermost last.
    parameters: &'a [Attribute],
    /// The innermost enclosing call that is not scalar.
    inside: Option<Stage>,
    depth: usize,
}

/// The part of a query that an expression stands in.
#[derive(Clone, Copy)]
pub(super) enum Clause<'a> {
    Select,
    /// `WHERE` or `ON`.
    Where,
    GroupBy,
    /// `HAVING`, and the input's columns that the grouping keys use.
    Having(&'a [Attribute]),
    Qualify,
    OrderBy,
    /// A place that sees only the input's columns, and what to call it.
    Other(&'static str),
}

impl<'a> Analyzer<'a> {
    pub(super) fn resolver(self, input: &'a Scope, clause: Clause<'a>) -> Resolver<'a> {
        Resolver {
            analyzer: self,
            input,
            clause,
            selection: None,
            hoisted: None,
            windows: &[],
            parameters: &[],
            inside: None,
            depth: 0,
        }
    }
}

impl<'a> Resolver<'a> {
    /// Allows aggregates, windows and generators, which go to `hoisted`.
    pub fn hoisting(self, hoisted: &'a Hoisted) -> Self {
        Self { hoisted: Some(hoisted), ..self }
    }

    /// Makes known the aliases of a select list, and the entries of its `WINDOW` clause.
    pub fn seeing(self, selection: &'a Selection, windows: &'a [(Name, WindowSpec)]) -> Self {
        Self { selection: Some(selection), windows, ..self }
    }

    pub fn resolve(self, expression: &Expression) -> Result<Expr> {
        let resolve = || self.descend().and_then(|resolver| resolver.node(expression));
        let expr = stacker::maybe_grow(CALL_STACK_BYTES, 2 * CALL_STACK_BYTES, resolve);
        expr.map_err(|error| error.at(&expression.origin))
    }

    fn descend(self) -> Result<Self> {
        let count = &self.analyzer.work.expressions;
        count.update(|count| count + 1);
        let message = if self.depth >= MAX_DEPTH {
            format!("the expression is nested more than {MAX_DEPTH} deep")
        } else if count.get() > MAX_EXPRESSIONS {
            format!("the query has more than {MAX_EXPRESSIONS} expressions")
        } else {
            return Ok(Self { depth: self.depth + 1, ..self });
        };
        Err(Error::new(ErrorKind::Limit, message))
    }

    fn node(self, expression: &Expression) -> Result<Expr> {
        use ExpressionKind as Kind;
        let (origin, settings) = (&expression.origin, self.settings());
        match &*expression.kind {
            Kind::Column(path) => self.column(path, origin),
            Kind::Of(dataset, name) => self.column_of(dataset, name, origin),
            Kind::Position(index) => self.column_at(*index, origin),
            Kind::Literal(value, data_type) => Ok(Expr::literal(value.clone(), data_type.clone())),
            Kind::TypedLiteral(data_type, text) => {
                let (value, data_type) = typed_literal(data_type, text, settings)?;
                Ok(Expr::literal(value, data_type))
            }
            Kind::Alias(inner, _) => self.resolve(inner),
            Kind::Call(call) => self.call(call, origin).and_then(within_type_depth),
            Kind::Cast(inner, to) => self.resolve(inner)?.cast(to, settings, origin),
            Kind::TryCast(inner, to) => self.resolve(inner)?.try_cast(to, settings, origin),
            Kind::Extract(base, key) => {
                self.extract(self.resolve(base)?, self.resolve(key)?, origin)
            }
            Kind::Member(base, name) => self.member(self.resolve(base)?, name, origin),
            Kind::ScalarSubquery(query) => self.scalar_subquery(query, origin),
            Kind::Exists(query) => self.exists(query, origin),
            Kind::InSubquery(values, query) => self.in_subquery(values, query, origin),
            Kind::NamedArgument(..) => Err(self.misplaced("a named argument")),
            Kind::Ordinal(_) => Err(self.misplaced("a column's position")),
            Kind::Star(_) | Kind::StarExcept(..) => Err(self.misplaced("`*`")),
            Kind::Lambda(..) => {
                Err(Error::analysis("a lambda must be the argument of a function that takes one"))
            }
        }
    }

    /// Resolves expressions, of which stars stand for several.
    pub fn list(self, expressions: &[Expression]) -> Result<Vec<Expr>> {
        Ok(self.arguments(expressions)?.0)
    }

    pub fn condition(self, condition: &Expression) -> Result<Expr> {
        let expr = self.resolve(condition)?;
        match expr.data_type() {
            DataType::Boolean | DataType::Null => self.analyzer.cast(expr, &DataType::Boolean),
            other => {
                let message = format_args!("a condition must be boolean, but this is {other}");
                Err(mistake(&condition.origin, message))
            }
        }
    }

    fn sort_keys(self, orderings: &[Ordering]) -> Result<Vec<SortKey>> {
        try_map(orderings, |ordering| sort_key(self.resolve(&ordering.expression)?, ordering))
    }

    fn settings(self) -> &'a Settings {
        self.analyzer.context.settings()
    }

    /// The error for `what`, which may not stand here.
    fn misplaced(self, what: &str) -> Error {
        let place = match (self.inside, self.clause) {
            _ if !self.parameters.is_empty() => "a lambda",
            (Some(Stage::Aggregate), _) => "an aggregate",
            (Some(Stage::Window), _) => "a window function",
            (Some(Stage::Generator), _) => "a generator",
            (_, Clause::Select) => "this expression",
            (_, Clause::Where) => "a condition on rows",
            (_, Clause::GroupBy) => "GROUP BY",
            (_, Clause::Having(_)) => "HAVING",
            (_, Clause::Qualify) => "QUALIFY",
            (_, Clause::OrderBy) => "ORDER BY",
            (_, Clause::Other(place)) => place,
        };
        Error::analysis(format_args!("{what} is not allowed in {place}"))
    }
}

fn within_type_depth(expr: Expr) -> Result<Expr> {
    if expr.data_type().nests_deeper_than(MAX_TYPE_DEPTH, &|_| 1) {
        let message =
            format!("arrays, maps and structs are nested more than {MAX_TYPE_DEPTH} deep");
        return Err(Error::new(ErrorKind::Limit, message));
    }
    Ok(expr)
}

/// Orders by `expr` in the direction of `ordering`.
pub(super) fn sort_key(expr: Expr, ordering: &Ordering) -> Result<SortKey> {
    if !coercion::is_orderable(expr.data_type()) {
        let message = format_args!("values of type {} have no order", expr.data_type());
        return Err(mistake(&ordering.expression.origin, message));
    }
    Ok(SortKey { expr, descending: ordering.descending, nulls_first: ordering.nulls_first })
}
