//! [`Column`]: an expression whose names and types are checked when its query runs.

mod fields;
mod lists;
mod name;
mod operators;
mod order;
mod types;
mod window;

use std::sync::Arc;

use firesteel_core::{DataType, Error, Origin, Result, Value};
use firesteel_encoders::Encode;
use firesteel_functions::{Function, Kind};
use firesteel_plan::unresolved::{Callee, Expression, ExpressionKind, FunctionCall, Name};

pub use self::lists::{
    IntoColumn, IntoColumns, IntoName, IntoNames, IntoSortOrder, IntoSortOrders,
};
pub(crate) use self::lists::{expressions, orderings, positions};
pub(crate) use self::name::name_parts;
pub use self::order::SortOrder;
pub use self::types::{IntoDataType, IntoSchema};
pub use self::window::Window;
use crate::precision::encode_value;

/// A value for each row of a [`DataFrame`](crate::DataFrame). It is cheap to clone.
///
/// Start from [`col`], [`lit`], [`expr`] or one of the [`functions`](crate::functions), and go on
/// with methods and Rust's operators. Any Rust value that has an encoder is a constant there.
///
/// ```
/// # use firesteel::prelude::*;
/// let is_bargain = (col("price") * 1.25).lt(10) & col("city").eq("Oslo");
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Column {
    pub(crate) expression: Expression,
}

/// The column called `name`, in any letter case.
///
/// A dot leads from a dataset's alias to a column, or from a struct to a member. A name that has
/// dots of its own goes in backticks. `*` stands for all columns.
#[track_caller]
pub fn col(name: &str) -> Column {
    Column::from_result(name::parse(name))
}

/// A constant.
#[track_caller]
pub fn lit(value: impl Encode) -> Column {
    value.into()
}

/// A SQL expression, such as `price * 2 AS doubled`. Never splice outside text into one: [`lit`]
/// makes a constant of it.
#[track_caller]
pub fn expr(sql: &str) -> Column {
    match firesteel_sql::parse_expression(sql) {
        Ok(expression) => Column::new(expression),
        Err(error) => Column::failed(error),
    }
}

/// A call of the built-in or registered function `name`.
#[track_caller]
pub fn call(name: &str, arguments: impl IntoColumns) -> Column {
    let call = FunctionCall::new(Callee::Named(name.into()), expressions(arguments.into_columns()));
    Column::of(ExpressionKind::Call(call))
}

/// `value` where `condition` is true. [`Column::when`] and [`Column::otherwise`] say what the other
/// rows get, which is null by default.
#[track_caller]
pub fn when(condition: impl IntoColumn, value: impl Into<Column>) -> Column {
    Column::call("case", vec![condition.into_column(), value.into()])
}

impl Column {
    /// The same values under another name.
    #[track_caller]
    pub fn alias(&self, name: &str) -> Self {
        self.aliases(name)
    }

    /// Names each column of a generator such as `posexplode`.
    #[track_caller]
    pub fn aliases(&self, names: impl IntoNames) -> Self {
        let names = names.into_names().into_iter().map(Name::from).collect();
        Self::of(ExpressionKind::Alias(self.expression.clone(), names))
    }

    /// The values as another type. One that does not convert is an error.
    #[track_caller]
    pub fn cast(&self, to: impl IntoDataType) -> Self {
        let cast = |to| ExpressionKind::Cast(self.expression.clone(), to);
        Self::from_result(to.into_data_type().map(cast))
    }

    /// The values as another type. One that does not convert is null.
    #[track_caller]
    pub fn try_cast(&self, to: impl IntoDataType) -> Self {
        let cast = |to| ExpressionKind::TryCast(self.expression.clone(), to);
        Self::from_result(to.into_data_type().map(cast))
    }

    /// A struct's member by name, an array's element by position from zero, or a map's value.
    #[track_caller]
    pub fn get(&self, key: impl Into<Column>) -> Self {
        Self::of(ExpressionKind::Extract(self.expression.clone(), key.into().expression))
    }

    /// Adds a case to a [`when`], for the rows that no earlier case took.
    #[track_caller]
    pub fn when(&self, condition: impl IntoColumn, value: impl Into<Column>) -> Self {
        self.add_cases(&[condition.into_column().expression, value.into().expression])
    }

    /// Ends a [`when`] with the value of the rows that no case took.
    #[track_caller]
    pub fn otherwise(&self, value: impl Into<Column>) -> Self {
        self.add_cases(&[value.into().expression])
    }

    /// Makes this aggregate count equal values once.
    #[track_caller]
    pub fn distinct(&self) -> Self {
        self.change_call("distinct", &|call| call.distinct = true)
    }

    /// Makes this aggregate see only the rows where `condition` is true.
    #[track_caller]
    pub fn filter(&self, condition: impl IntoColumn) -> Self {
        let condition = condition.into_column().expression;
        self.change_call("filter", &|call| call.filter = Some(condition.clone()))
    }

    /// Makes a function such as `first` or `lag` skip null values.
    #[track_caller]
    pub fn ignore_nulls(&self) -> Self {
        self.change_call("ignore_nulls", &|call| call.ignore_nulls = true)
    }

    /// Makes an aggregate such as `listagg` see its rows in this order.
    #[track_caller]
    pub fn within_group(&self, keys: impl IntoSortOrders) -> Self {
        let keys = orderings(keys);
        self.change_call("within_group", &|call| call.within_group = keys.clone())
    }

    pub(crate) fn new(expression: Expression) -> Self {
        Self { expression }
    }

    #[track_caller]
    pub(crate) fn of(kind: ExpressionKind) -> Self {
        Self::new(Expression::new(kind, Origin::caller()))
    }

    /// The input's column at `position`.
    pub(crate) fn at(position: usize) -> Self {
        Self::new(Expression::new(ExpressionKind::Position(position), Origin::Unknown))
    }

    #[track_caller]
    pub(crate) fn literal(value: Value, data_type: DataType) -> Self {
        Self::of(ExpressionKind::Literal(value, data_type))
    }

    pub(crate) fn null() -> Self {
        Self::literal(Value::Null, DataType::Null)
    }

    /// A struct of these members, or `void` if there are none.
    pub(crate) fn structure(members: impl IntoIterator<Item = (impl Into<Self>, Self)>) -> Self {
        let members = members.into_iter().flat_map(|(name, member)| [name.into(), member]);
        let arguments: Vec<_> = members.collect();
        if arguments.is_empty() { Self::null() } else { Self::implied("named_struct", arguments) }
    }

    /// A struct that is laid out as a Rust tuple is.
    pub(crate) fn tuple(members: impl IntoIterator<Item = Self>) -> Self {
        Self::structure((1..).map(|number| format!("_{number}")).zip(members))
    }

    #[track_caller]
    pub(crate) fn call(name: &str, arguments: Vec<Self>) -> Self {
        Self::new(Expression::call(name, expressions(arguments), Origin::caller()))
    }

    /// A call that the user did not write, whose errors therefore name the step that it is in.
    pub(crate) fn implied(name: &str, arguments: Vec<Self>) -> Self {
        Self::call(name, arguments).written_at(&Origin::Unknown)
    }

    #[track_caller]
    pub(crate) fn call_given(function: Arc<Function>, arguments: Vec<Self>) -> Self {
        let call = FunctionCall::new(Callee::Given(function), expressions(arguments));
        Self::of(ExpressionKind::Call(call))
    }

    /// Makes errors name `origin`, for a column that is built on the user's behalf.
    pub(crate) fn written_at(mut self, origin: &Origin) -> Self {
        self.expression.origin = origin.clone();
        self
    }

    /// A column that reports `error` when it is analyzed.
    #[track_caller]
    pub(crate) fn failed(error: Error) -> Self {
        let function = Function::new(Kind::Scalar, "invalid", move |_| Err(error.clone()));
        Self::call_given(Arc::new(function), vec![])
    }

    #[track_caller]
    fn from_result(kind: Result<ExpressionKind>) -> Self {
        match kind {
            Ok(kind) => Self::of(kind),
            Err(error) => Self::failed(error),
        }
    }

    #[track_caller]
    fn add_cases(&self, arguments: &[Expression]) -> Self {
        let is_open = |call: &FunctionCall| {
            call.callee.name() == "case" && call.arguments.len().is_multiple_of(2)
        };
        if matches!(&*self.expression.kind, ExpressionKind::Call(call) if is_open(call)) {
            return self.change_call("when", &|call| call.arguments.extend_from_slice(arguments));
        }
        Self::failed(Error::analysis("`when` and `otherwise` must come straight after a `when`"))
    }

    #[track_caller]
    fn change_call(&self, method: &str, change: &dyn Fn(&mut FunctionCall)) -> Self {
        let ExpressionKind::Call(mut call) = (*self.expression.kind).clone() else {
            let message = format!("`{method}` must come straight after a function, such as `sum`");
            return Self::failed(Error::analysis(message));
        };
        change(&mut call);
        Self::of(ExpressionKind::Call(call))
    }
}

impl From<&Column> for Column {
    fn from(column: &Self) -> Self {
        column.clone()
    }
}

impl<T: Encode> From<T> for Column {
    #[track_caller]
    fn from(value: T) -> Self {
        Self::from_result(encode_value(&value).map(|(array, layout)| {
            ExpressionKind::Literal(
                Value::read(&array, layout.data_type(), 0),
                layout.data_type().clone(),
            )
        }))
    }
}
