//! Typed expressions, whose names are resolved.

mod attribute;
mod binding;
mod build;
mod call;
mod char_lengths;
mod display;
mod phase;
mod walk;

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use firesteel_core::serialization::shared;
use firesteel_core::{DataType, Origin, Value};
use serde::{Deserialize, Serialize};

pub use self::attribute::{Attribute, ColumnId, Named};
pub(crate) use self::build::PLAIN_SETTINGS;
pub use self::call::CallExpr;
pub(crate) use self::char_lengths::count_strings;
pub use self::char_lengths::{CharLengths, PAD_CHARS};
pub(crate) use self::display::{WriteName, list};
pub use self::walk::Substitution;
pub(crate) use self::walk::{COSTLY_CALL, MAX_LINK_NODES};
use crate::Plan;

/// A value computed for each row. It is cheap to clone.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Expr {
    /// A column of the input or of an enclosing query, or a lambda's parameter.
    Column(Attribute),
    /// A constant.
    Literal(#[serde(with = "shared")] Arc<Literal>),
    /// A scalar function, an operator or a cast.
    Call(#[serde(with = "shared")] Arc<CallExpr>),
    /// An argument of a function that takes lambdas.
    Lambda(#[serde(with = "shared")] Arc<Lambda>),
    /// A query inside an expression. The optimizer turns each into a join.
    #[serde(skip)]
    Subquery(Arc<Subquery>),
}

/// A constant and its type.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Literal {
    /// The constant.
    pub value: Value,
    /// Its type.
    pub data_type: DataType,
}

/// A function that is written in place.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Lambda {
    /// What the body may use beside the input's columns.
    pub parameters: Vec<Attribute>,
    /// The result.
    pub body: Expr,
}

/// A query inside an expression. It is correlated if it uses columns that it does not make.
#[derive(Clone, Debug)]
pub struct Subquery {
    /// What is asked of its rows.
    pub kind: SubqueryKind,
    /// The query.
    pub plan: Arc<Plan>,
    /// Where it was written.
    pub origin: Origin,
}

/// What an expression asks of a subquery's rows.
#[derive(Clone, Debug)]
pub enum SubqueryKind {
    /// Its only column, of this type, in its only row. No row gives null, and several are an error.
    Scalar(DataType),
    /// Whether there are any.
    Exists,
    /// Whether one equals these values, which have the types of its columns. It may be null.
    In(Vec<Expr>),
}

impl Expr {
    /// A constant.
    pub fn literal(value: impl Into<Value>, data_type: DataType) -> Self {
        Self::Literal(Arc::new(Literal { value: value.into(), data_type }))
    }

    /// The type of the values.
    pub fn data_type(&self) -> &DataType {
        match self {
            Self::Column(attribute) => &attribute.data_type,
            Self::Literal(literal) => &literal.data_type,
            Self::Call(call) => &call.returns,
            Self::Lambda(lambda) => lambda.body.data_type(),
            Self::Subquery(subquery) => match &subquery.kind {
                SubqueryKind::Scalar(data_type) => data_type,
                SubqueryKind::Exists | SubqueryKind::In(_) => &DataType::Boolean,
            },
        }
    }

    /// The expressions directly inside this one, apart from those in a subquery's plan.
    pub fn children(&self) -> &[Expr] {
        match self {
            Self::Column(_) | Self::Literal(_) => &[],
            Self::Call(call) => &call.arguments,
            Self::Lambda(lambda) => std::slice::from_ref(&lambda.body),
            Self::Subquery(subquery) => match &subquery.kind {
                SubqueryKind::In(values) => values,
                SubqueryKind::Scalar(_) | SubqueryKind::Exists => &[],
            },
        }
    }

    /// The value, if this is a constant.
    pub fn as_literal(&self) -> Option<&Value> {
        match self {
            Self::Literal(literal) => Some(&literal.value),
            _ => None,
        }
    }

    /// The column, if this is just a column.
    pub fn as_column(&self) -> Option<&Attribute> {
        match self {
            Self::Column(attribute) => Some(attribute),
            _ => None,
        }
    }

    /// The arguments, if this is a call of the built-in function `name`.
    pub fn as_call(&self, name: &str) -> Option<&[Expr]> {
        match self {
            Self::Call(call) if call.is(name) => Some(&call.arguments),
            _ => None,
        }
    }
}

impl From<&Attribute> for Expr {
    fn from(attribute: &Attribute) -> Self {
        Self::Column(attribute.clone())
    }
}

impl Named<Expr> {
    /// Makes a new column of `value`.
    pub fn new(name: impl Into<Arc<str>>, value: Expr) -> Self {
        let output = Attribute::new(name, value.data_type().clone());
        Self { output: Attribute { char_lengths: value.char_lengths(), ..output }, value }
    }

    /// Whether this passes a column on as it is.
    pub(crate) fn is_passed_on(&self) -> bool {
        self.value.as_column() == Some(&self.output)
    }
}

/// Passes a column on as it is.
impl From<&Attribute> for Named<Expr> {
    fn from(attribute: &Attribute) -> Self {
        Self { value: attribute.into(), output: attribute.clone() }
    }
}

/// A subquery equals only itself.
impl PartialEq for Subquery {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Subquery {}

impl Hash for Subquery {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self, state);
    }
}
