use std::sync::Arc;

use firesteel_core::{DataType, Origin, Value};
use firesteel_functions::{Function, Settings, builtin};

use super::{Name, Relation, drop_nested};

/// An expression whose names are not resolved. It is cheap to clone.
#[derive(Clone, Debug)]
pub struct Expression {
    /// What it computes.
    pub kind: Arc<ExpressionKind>,
    /// Where it was written.
    pub origin: Origin,
}

/// What an [`Expression`] computes.
#[derive(Clone, Debug)]
#[expect(clippy::large_enum_variant, reason = "it is always behind an `Arc`, and most are calls")]
pub enum ExpressionKind {
    /// A column, perhaps after its table's name and before the names of struct members.
    Column(Vec<Name>),
    /// A `Column` or a `Star` as it is known in a relation that the input is built on.
    Of(Relation, Expression),
    /// The input's column at this position, from zero.
    Position(usize),
    /// In `GROUP BY` and `ORDER BY`, the selected column at this position, from one.
    Ordinal(i64),
    /// All columns, or all those of the table or struct with this name.
    Star(Vec<Name>),
    /// As `Star`, without these columns and struct members.
    StarExcept(Vec<Name>, Vec<Vec<Name>>),
    /// A constant.
    Literal(Value, DataType),
    /// A date, time or timestamp that is written as text, and read in the time zone of the query.
    TypedLiteral(DataType, Name),
    /// An expression under another name. A generator takes a name for each of its columns.
    Alias(Expression, Vec<Name>),
    /// A function or an operator.
    Call(FunctionCall),
    /// An argument that says which parameter it is for, as in `f(name => value)`.
    NamedArgument(Name, Expression),
    /// A conversion, which fails on a value that does not convert.
    Cast(Expression, DataType),
    /// A conversion, which gives null for a value that does not convert.
    TryCast(Expression, DataType),
    /// A struct's member, an array's element or a map's value, as in `base[key]`.
    Extract(Expression, Expression),
    /// As `Extract`, where the key is a name, as in `base.name`.
    Member(Expression, Name),
    /// Parameters and a body.
    Lambda(Vec<Name>, Expression),
    /// The only value of a query.
    ScalarSubquery(Relation),
    /// Whether a query has rows.
    Exists(Relation),
    /// Whether a query has a row with these values.
    InSubquery(Vec<Expression>, Relation),
}

/// A use of a function of any kind.
#[derive(Clone, Debug)]
pub struct FunctionCall {
    /// The function.
    pub callee: Callee,
    /// Its arguments.
    pub arguments: Vec<Expression>,
    /// Whether an aggregate counts equal arguments once.
    pub distinct: bool,
    /// Which rows count for an aggregate.
    pub filter: Option<Expression>,
    /// Whether nulls are skipped, as in `lag(x) IGNORE NULLS`.
    pub ignore_nulls: bool,
    /// The order in which an aggregate sees its rows, as in `WITHIN GROUP (ORDER BY x)`.
    pub within_group: Vec<Ordering>,
    /// The window that it runs over.
    pub over: Option<WindowSpec>,
    /// The entry of the `WINDOW` clause that it runs over, in place of `over`.
    pub over_named: Option<Name>,
    /// What a random function draws from, so that every action on a DataFrame sees the same values.
    /// Without one, each query draws anew.
    pub seed: Option<[u64; 2]>,
}

/// How a call names its function.
#[derive(Clone, Debug)]
pub enum Callee {
    /// A name to look up, in any letter case.
    Named(Name),
    /// The function itself, such as one made from a user's closure.
    Given(Arc<Function>),
}

/// What follows `OVER`.
#[derive(Clone, Debug, Default)]
pub struct WindowSpec {
    /// What the rows that see each other have in common.
    pub partition_by: Vec<Expression>,
    /// Their order.
    pub order_by: Vec<Ordering>,
    /// Which of them an aggregate sees, if not the default.
    pub frame: Option<FrameSpec>,
}

/// A window frame, as in `ROWS BETWEEN 2 PRECEDING AND CURRENT ROW`.
#[derive(Clone, Debug)]
pub struct FrameSpec {
    /// Whether offsets are differences of the sort key (`RANGE`), and not counts of rows.
    pub by_range: bool,
    /// The first row.
    pub start: FrameEdge,
    /// The last row.
    pub end: FrameEdge,
}

/// One end of a [`FrameSpec`].
#[derive(Clone, Debug)]
pub enum FrameEdge {
    /// That end of the partition.
    Unbounded,
    /// So far before the current row.
    Preceding(Expression),
    /// The current row.
    Current,
    /// So far after the current row.
    Following(Expression),
}

/// Something to order by.
#[derive(Clone, Debug)]
pub struct Ordering {
    /// The value.
    pub expression: Expression,
    /// Whether greater values come first.
    pub descending: bool,
    /// Whether nulls come before all values.
    pub nulls_first: bool,
}

impl Expression {
    /// Makes an expression.
    pub fn new(kind: ExpressionKind, origin: Origin) -> Self {
        Self { kind: Arc::new(kind), origin }
    }

    /// A plain call of the function or operator `name`, which may be an internal one.
    pub fn call(name: &str, arguments: Vec<Expression>, origin: Origin) -> Self {
        let internal = builtin(name).filter(|function| function.is_internal()).cloned();
        let callee = internal.map_or_else(|| Callee::Named(name.into()), Callee::Given);
        let call = FunctionCall::new(callee, arguments);
        Self::new(ExpressionKind::Call(call), origin)
    }
}

impl FunctionCall {
    /// A call with nothing but arguments.
    pub fn new(callee: Callee, arguments: Vec<Expression>) -> Self {
        Self {
            callee,
            arguments,
            distinct: false,
            filter: None,
            ignore_nulls: false,
            within_group: vec![],
            over: None,
            over_named: None,
            seed: Some(Settings::random_seed()),
        }
    }

    /// Whether it runs over a window.
    pub(crate) fn is_windowed(&self) -> bool {
        self.over.is_some() || self.over_named.is_some()
    }
}

impl Callee {
    /// The name, as it was written.
    pub fn name(&self) -> &str {
        match self {
            Self::Named(name) => name,
            Self::Given(function) => &function.name,
        }
    }
}

/// An expression may be nested too deeply to analyze, and must still drop without an overflow.
impl Drop for Expression {
    fn drop(&mut self) {
        if let Some(kind) = Arc::get_mut(&mut self.kind) {
            drop_nested(std::mem::replace(kind, ExpressionKind::Position(0)));
        }
    }
}
