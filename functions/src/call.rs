use std::cmp::Ordering;
use std::ops::{Bound::Included, Bound::Unbounded, RangeBounds};
use std::sync::Arc;

use firesteel_core::{Column, DataType, Error, Result, Value};
use serde::{Deserialize, Serialize};

use crate::{AggregateKernel, Function, Kernel, LazyKernel, RunningKernel, Settings};

/// A use of a function, as its type rule sees it.
#[derive(Clone, Copy, Debug)]
pub struct Call<'a> {
    /// The function that is called.
    pub function: &'a Function,
    /// The arguments, in order.
    pub arguments: &'a [Argument],
    /// The time zone and the like.
    pub settings: &'a Settings,
}

/// What is known of an argument before the query runs.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Argument {
    /// Its type. A lambda has the type of its body.
    pub data_type: DataType,
    /// Its value, if that is the same in every row.
    pub constant: Option<Value>,
    /// Its column name or alias, which `struct(..)` gives to the member.
    pub name: Option<Arc<str>>,
}

/// A type rule's answer to a [`Call`].
#[derive(Clone)]
pub struct Bound {
    /// The type that each argument must be cast to.
    pub arguments: Vec<DataType>,
    /// The type of the result. A generator gives a struct with a member for each of its columns.
    pub returns: DataType,
    /// The code that computes it.
    pub kernel: Kernel,
    /// What the optimizer may assume.
    pub traits: Traits,
}

/// What the optimizer may assume of a call. The default assumes only that it is repeatable.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Traits {
    /// It fails on no input, so it may run on rows that the query would not have given it.
    pub infallible: bool,
    /// It is null whenever an argument is.
    pub strict: bool,
    /// It may give another value each time, so it is never folded, copied or moved.
    pub volatile: bool,
    /// It is an aggregate whose result depends on the order of the rows, so it gets them in order.
    pub ordered: bool,
    /// It is an aggregate whose partial states merge by this operation, column by column.
    pub combine: Option<Combine>,
}

/// A way to merge partial states that is simple enough for the engine to make use of.
/// A null state is that of no rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Combine {
    /// Add them. A `bigint` counts the rows in which no argument is null, and a `double` or a
    /// `decimal(38, 0)` is the total of the one argument.
    Add,
    /// Keep the one that compares so with the others.
    Best(Ordering),
    /// Keep the first or the last. The result is the first argument in one of the rows.
    Pick {
        /// Whether it is the last.
        last: bool,
        /// Whether a row with a null does not count.
        ignores_nulls: bool,
    },
}

impl Call<'_> {
    /// Refuses the call unless the number of arguments is in `allowed`.
    pub fn expect_count(&self, allowed: impl RangeBounds<usize>) -> Result<()> {
        let given = self.arguments.len();
        if allowed.contains(&given) {
            return Ok(());
        }
        let wanted = match (allowed.start_bound(), allowed.end_bound()) {
            (Included(least), Included(most)) if least == most => least.to_string(),
            (Included(least), Included(most)) => format!("{least} to {most}"),
            (Included(least), Unbounded) => format!("at least {least}"),
            _ => "another number of".to_owned(),
        };
        let usage = &self.function.usage;
        Err(Error::analysis(format_args!("{usage} takes {wanted} arguments, not {given}")))
    }

    /// The type of argument `index`.
    pub fn data_type(&self, index: usize) -> &DataType {
        &self.arguments[index].data_type
    }

    /// The types of the arguments as they are.
    pub fn data_types(&self) -> Vec<DataType> {
        self.arguments.iter().map(|argument| argument.data_type.clone()).collect()
    }

    /// The value of argument `index`, if there is such an argument and it is constant.
    pub fn constant(&self, index: usize) -> Option<&Value> {
        self.arguments.get(index)?.constant.as_ref()
    }

    /// The error for an argument that is not `wanted`, such as "a number".
    pub fn mismatch(&self, index: usize, wanted: impl std::fmt::Display) -> Error {
        Error::analysis(format_args!(
            "argument {} of {} must be {wanted}, but is {}",
            index + 1,
            self.function.usage,
            self.data_type(index),
        ))
    }
}

impl Bound {
    /// Binds any kind of kernel.
    pub fn new(arguments: impl Into<Vec<DataType>>, returns: DataType, kernel: Kernel) -> Self {
        Self { arguments: arguments.into(), returns, kernel, traits: Traits::default() }
    }

    /// Binds a [`ScalarKernel`](crate::ScalarKernel).
    pub fn scalar(
        arguments: impl Into<Vec<DataType>>,
        returns: DataType,
        kernel: impl Fn(&[Column], usize) -> Result<Column> + Send + Sync + 'static,
    ) -> Self {
        Self::new(arguments, returns, Kernel::Scalar(Arc::new(kernel)))
    }

    /// Binds a [`LazyKernel`].
    pub fn lazy(
        arguments: impl Into<Vec<DataType>>,
        returns: DataType,
        kernel: impl LazyKernel + 'static,
    ) -> Self {
        Self::new(arguments, returns, Kernel::Lazy(Arc::new(kernel)))
    }

    /// Binds a [`StatefulKernel`](crate::StatefulKernel), which is volatile.
    pub fn stateful(
        arguments: impl Into<Vec<DataType>>,
        returns: DataType,
        start: impl Fn(usize) -> RunningKernel + Send + Sync + 'static,
    ) -> Self {
        Self::new(arguments, returns, Kernel::Stateful(Arc::new(start))).volatile()
    }

    /// Binds an [`AggregateKernel`].
    pub fn aggregate(
        arguments: impl Into<Vec<DataType>>,
        returns: DataType,
        kernel: impl AggregateKernel + 'static,
    ) -> Self {
        Self::new(arguments, returns, Kernel::Aggregate(Arc::new(kernel)))
    }

    /// Runs a scalar kernel from within another.
    pub(crate) fn run(&self, arguments: &[Column], rows: usize) -> Result<Column> {
        let Kernel::Scalar(kernel) = &self.kernel else { unreachable!("the kernel is scalar") };
        kernel(arguments, rows)
    }

    /// Promises [`Traits::infallible`].
    #[must_use]
    pub fn infallible(mut self) -> Self {
        self.traits.infallible = true;
        self
    }

    /// Promises [`Traits::strict`].
    #[must_use]
    pub fn strict(mut self) -> Self {
        self.traits.strict = true;
        self
    }

    /// Declares [`Traits::volatile`].
    #[must_use]
    pub fn volatile(mut self) -> Self {
        self.traits.volatile = true;
        self
    }

    /// Promises [`Traits::combine`].
    #[must_use]
    pub fn combines(mut self, combine: Combine) -> Self {
        self.traits.combine = Some(combine);
        self
    }

    /// Declares [`Traits::ordered`].
    #[must_use]
    pub fn ordered(mut self) -> Self {
        self.traits.ordered = true;
        self
    }
}
