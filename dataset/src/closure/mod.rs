//! Users' closures as steps of a query.
//!
//! Each method of the API makes an [`Operation`], and erases its types into a [`ClosureStep`]. The
//! optimizer fuses neighbouring steps into one chain. A worker then decodes rows for the first,
//! hands Rust values from each to the next, and encodes only what the last one emits.

mod chain;
mod decoder;
mod emitter;
mod filter;
mod methods;
mod null_check;
mod operation;
mod partition_rows;
mod partitions;
mod reduce;
mod serialization;
mod state;
mod worker;

use std::panic::{AssertUnwindSafe, catch_unwind};

use firesteel_core::{BoxError, Error, ErrorKind, Origin, Result};
use serde::{Deserialize, Serialize};

pub(crate) use self::chain::{ClosureStep, Columns, keyed_schema};
pub use self::emitter::Emitter;
pub use self::methods::{OwnedRow, RowTest};
pub(crate) use self::operation::{InputRow, Operation, Selected};
pub use self::partition_rows::PartitionRows;
pub(crate) use self::partitions::emit_until_error;
pub(crate) use self::reduce::{Combine, add_to};
pub(crate) use self::serialization::{
    CapturedValue, Erased, Handle, attach, attached, before_accumulator, before_query,
    remembered_schema,
};

/// Where the user gave a closure, and to what.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Site {
    /// The method or function, as in `map`.
    pub name: std::borrow::Cow<'static, str>,
    pub origin: Origin,
}

impl Site {
    #[track_caller]
    pub fn new(name: impl Into<std::borrow::Cow<'static, str>>) -> Self {
        Self { name: name.into(), origin: Origin::caller() }
    }

    /// Runs the user's code, and turns a panic into an error that points here.
    #[inline(always)]
    pub fn guard<R>(&self, work: impl FnOnce() -> Result<R>) -> Result<R> {
        // The query stops at the first error, so no state that a panic broke is seen again.
        catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| Err(self.panicked(&*panic)))
    }

    #[cold]
    fn panicked(&self, panic: &(dyn std::any::Any + Send)) -> Error {
        let who = format!("the closure of `{}`", self.name);
        Error::from_panic(ErrorKind::Closure, &who, panic).at(&self.origin)
    }
}

/// The error for the closure of `name`, which returned `cause`.
#[cold]
pub(crate) fn failed(name: &str, cause: BoxError) -> Error {
    Error::new(ErrorKind::Closure, format_args!("the closure of `{name}` failed: {cause}"))
        .caused_by(cause)
}
