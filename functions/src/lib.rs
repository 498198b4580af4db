//! Every scalar, aggregate, generator and window function, each defined once.
//!
//! A [`Function`] has a name, its documentation and a type rule. The rule looks at a [`Call`] and
//! answers with a [`Bound`]: the types to cast the arguments to, the result type and the
//! [`Kernel`]. Operators such as `+`, `and` and `case` are functions too.

mod aggregate;
mod blend;
mod call;
pub mod cast;
mod clock;
pub mod coercion;
mod function;
mod generator;
mod halves;
mod kernel;
mod lists;
mod literal;
mod memo;
pub mod order;
mod quotients;
mod registry;
mod scalar;
mod settings;
mod signature;
mod window;

pub use aggregate::{ArgumentTotals, SharedTotals, Span, slide};
pub use call::{Argument, Bound, Call, Combine, Traits};
pub use function::{Example, Family, Function, Kind, LambdaRule};
pub use kernel::{
    Accumulator, AggregateKernel, FIRST_SPARE_PARTITION, Generated, GeneratorKernel, Groups,
    Kernel, LazyArguments, LazyKernel, RunningKernel, ScalarKernel, StatefulKernel, Workers,
};
pub use literal::{interval_literal, interval_range_literal, typed_literal};
pub use registry::{builtin, builtins};
pub use scalar::arithmetic::unsigned_operator;
pub use scalar::hash::murmur3;
pub use settings::Settings;
pub use signature::Signature;
pub use window::WindowFunction;
