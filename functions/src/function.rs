use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use firesteel_core::serialization::{Pack, Packed};
use firesteel_core::{DataType, Error, Result};

use crate::{Bound, Call, builtin};

/// The one definition of a function, from which SQL, the DataFrame API and the reference draw.
pub struct Function {
    /// The name in lower case, or an operator's symbol.
    pub name: Cow<'static, str>,
    /// Other names for it.
    pub aliases: Vec<&'static str>,
    /// How it is called, as in `substring(str, pos[, len])` or `concat(value, ...)`.
    pub usage: Cow<'static, str>,
    /// What it gives, in a sentence or two. A function without one is the engine's own.
    pub summary: &'static str,
    /// A use of it, which the tests run.
    pub example: Option<Example>,
    /// Where in a query it may stand.
    pub kind: Kind,
    /// The types of its lambdas' parameters, if it takes lambdas.
    pub lambdas: Option<LambdaRule>,
    /// Whether it runs a user's code, in which case its name does not identify it.
    pub is_users: bool,
    rule: Box<TypeRule>,
    packer: Option<Box<Packer>>,
}

type TypeRule = dyn Fn(&Call<'_>) -> Result<Bound> + Send + Sync;

type Packer = dyn Fn() -> Result<Packed<Function>> + Send + Sync;

/// Gives the parameter types of the lambda that follows `call`'s arguments, which are all those
/// before that lambda. The lambda may leave out trailing parameters.
pub type LambdaRule = fn(call: &Call<'_>) -> Result<Vec<DataType>>;

/// Where in a query a function may stand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// One value from each row.
    Scalar,
    /// One value from each group or window frame.
    Aggregate,
    /// Any number of rows from each row.
    Generator,
    /// One value from each row's place in its window.
    Window,
}

/// Some SQL, and its rows as text.
#[derive(Clone, Copy, Debug)]
pub struct Example {
    /// What follows `SELECT`.
    pub select: &'static str,
    /// The result, with `, ` between columns and `; ` between rows.
    pub result: &'static str,
}

/// Functions that share a section of the reference.
#[derive(Clone, Copy, Debug)]
pub struct Family {
    /// The heading of the section.
    pub title: &'static str,
    /// Makes the definitions.
    pub define: fn() -> Vec<Function>,
}

impl Function {
    /// Defines a function whose name is the part of `usage` before the parenthesis.
    pub fn new(
        kind: Kind,
        usage: impl Into<Cow<'static, str>>,
        rule: impl Fn(&Call<'_>) -> Result<Bound> + Send + Sync + 'static,
    ) -> Self {
        Self::boxed(kind, usage.into(), Box::new(rule))
    }

    fn boxed(kind: Kind, usage: Cow<'static, str>, rule: Box<TypeRule>) -> Self {
        let name_end = usage.find('(').unwrap_or(usage.len());
        let name = match &usage {
            Cow::Borrowed(usage) => Cow::Borrowed(&usage[..name_end]),
            Cow::Owned(usage) => Cow::Owned(usage[..name_end].to_owned()),
        };
        Self {
            name,
            aliases: vec![],
            usage,
            summary: "",
            example: None,
            kind,
            lambdas: None,
            is_users: false,
            rule,
            packer: None,
        }
    }

    /// Defines a scalar function.
    pub fn scalar(
        usage: &'static str,
        rule: impl Fn(&Call<'_>) -> Result<Bound> + Send + Sync + 'static,
    ) -> Self {
        Self::new(Kind::Scalar, usage, rule)
    }

    /// Defines an aggregate function.
    pub fn aggregate(
        usage: &'static str,
        rule: impl Fn(&Call<'_>) -> Result<Bound> + Send + Sync + 'static,
    ) -> Self {
        Self::new(Kind::Aggregate, usage, rule)
    }

    /// Adds another name.
    #[must_use]
    pub fn alias(mut self, name: &'static str) -> Self {
        self.aliases.push(name);
        self
    }

    /// Says what the function gives.
    #[must_use]
    pub fn summary(self, summary: &'static str) -> Self {
        Self { summary, ..self }
    }

    /// Shows a use of the function.
    #[must_use]
    pub fn example(self, select: &'static str, result: &'static str) -> Self {
        Self { example: Some(Example { select, result }), ..self }
    }

    /// Lets the function take lambdas.
    #[must_use]
    pub fn lambdas(self, rule: LambdaRule) -> Self {
        Self { lambdas: Some(rule), ..self }
    }

    /// Notes that the function runs a user's code.
    #[must_use]
    pub fn by_user(self) -> Self {
        Self { is_users: true, ..self }
    }

    /// Says how another process makes this function, which is not built in.
    #[must_use]
    pub fn packed_by(
        self,
        pack: impl Fn() -> Result<Packed<Self>> + Send + Sync + 'static,
    ) -> Self {
        Self { packer: Some(Box::new(pack)), ..self }
    }

    /// Whether only the engine may call it, so that a query cannot name it.
    pub fn is_internal(&self) -> bool {
        self.summary.is_empty() && !self.is_users
    }

    /// Applies the type rule.
    ///
    /// The caller casts the arguments to [`Bound::arguments`] and, if that changed any, binds again.
    /// So the kernel that runs was made for its arguments' exact types and constants.
    pub fn bind(&self, call: &Call<'_>) -> Result<Bound> {
        (self.rule)(call)
    }
}

impl Pack for Function {
    fn pack(this: &Arc<Self>) -> Result<Packed<Self>> {
        fn find(name: String) -> Result<Arc<Function>> {
            let missing = || Error::internal(format_args!("`{name}` is not built in"));
            builtin(&name).cloned().ok_or_else(missing)
        }
        match &this.packer {
            Some(pack) => pack(),
            None if builtin(&this.name).is_some_and(|found| Arc::ptr_eq(found, this)) => {
                Packed::new(&this.name.to_string(), find)
            }
            None => Err(Error::unsupported(format_args!("`{}` on a cluster", this.name))),
        }
    }
}

impl fmt::Debug for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}
