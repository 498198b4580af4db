use std::any::Any;
use std::fmt;
use std::sync::Arc;

use arrow::error::ArrowError;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{Origin, printable};

/// The result of anything in Firesteel that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Any error of a user's own code.
pub type BoxError = Box<dyn std::error::Error + Send + Sync>;

/// What went wrong, where, and what to do about it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Error(Box<Details>);

#[derive(Clone, Serialize, Deserialize)]
struct Details {
    kind: ErrorKind,
    message: String,
    origin: Option<Origin>,
    #[serde(serialize_with = "write_cause", deserialize_with = "read_cause")]
    cause: Cause,
}

type Cause = Option<Arc<dyn std::error::Error + Send + Sync>>;

/// The broad reason for an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum ErrorKind {
    /// SQL text that does not parse.
    Syntax,
    /// A query that makes no sense, such as one with an unknown column or a wrong type.
    Analysis,
    /// Something valid that Firesteel cannot do.
    Unsupported,
    /// A value or record that cannot be computed or read, such as an overflow or a malformed line.
    Data,
    /// Storage failed or refused.
    Io,
    /// Another writer changed a table first. Nothing was written, and the command can be run again.
    Conflict,
    /// A user's closure failed or panicked.
    Closure,
    /// A limit on size, nesting or memory was passed.
    Limit,
    /// The query was cancelled.
    Cancelled,
    /// A fault in Firesteel itself.
    Internal,
}

impl Error {
    /// Makes an error. The message starts in lower case and has no full stop.
    #[cold]
    pub fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self(Box::new(Details { kind, message: message.to_string(), origin: None, cause: None }))
    }

    /// Makes an [`ErrorKind::Analysis`] error.
    pub fn analysis(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Analysis, message)
    }

    /// Makes an [`ErrorKind::Unsupported`] error that reads "`what` is not supported".
    pub fn unsupported(what: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Unsupported, format_args!("{what} is not supported"))
    }

    /// Makes an [`ErrorKind::Data`] error.
    pub fn data(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Data, message)
    }

    /// Makes an [`ErrorKind::Internal`] error.
    pub fn internal(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Internal, format_args!("internal error: {message}"))
    }

    /// Makes an [`ErrorKind::Io`] error that reads "cannot `action`: `cause`".
    pub fn io(action: impl fmt::Display, cause: impl Into<BoxError>) -> Self {
        let cause = cause.into();
        Self::new(ErrorKind::Io, format_args!("cannot {action}: {cause}")).caused_by(cause)
    }

    /// Makes an error that reads "`who` panicked: ..." from the payload of a caught panic.
    pub fn from_panic(kind: ErrorKind, who: &str, payload: &(dyn Any + Send)) -> Self {
        let owned = payload.downcast_ref::<String>().map(String::as_str);
        let message = owned.or(payload.downcast_ref::<&str>().copied()).unwrap_or("no message");
        Self::new(kind, format_args!("{who} panicked: {message}"))
    }

    /// Says which step failed, unless a step closer to the fault has said so already.
    #[must_use]
    pub fn at(mut self, origin: &Origin) -> Self {
        if self.0.origin.is_none() && origin.is_known() {
            self.0.origin = Some(origin.clone());
        }
        self
    }

    /// Puts a place in the data, such as a file or a column, before the message.
    #[must_use]
    pub fn within(mut self, place: impl fmt::Display) -> Self {
        self.0.message = format!("{place}: {}", self.0.message);
        self
    }

    /// Puts the column that has the fault before the message.
    #[must_use]
    pub fn in_column(self, name: &str) -> Self {
        self.within(format_args!("column `{name}`"))
    }

    /// Keeps the underlying error for [`source`](std::error::Error::source).
    #[must_use]
    pub fn caused_by(mut self, cause: impl Into<BoxError>) -> Self {
        self.0.cause = Some(Arc::from(cause.into()));
        self
    }

    /// The broad reason.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The message, without the step that failed. Unlike `Display`, it escapes no control characters.
    pub fn message(&self) -> &str {
        &self.0.message
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // A message may quote data, and its next stop is often a terminal.
        f.write_str(&self.0.message.split('\n').map(printable).collect::<Vec<_>>().join("\n"))?;
        self.0.origin.iter().try_for_each(|origin| write!(f, "\n{origin}"))
    }
}

// `fn main() -> Result<()>` and `unwrap` print this form, so it is the readable one too.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.0.cause.as_deref().map(|cause| cause as _)
    }
}

impl serde::ser::Error for Error {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::data(message)
    }
}

impl serde::de::Error for Error {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::data(message)
    }

    fn missing_field(field: &'static str) -> Self {
        Self::data(format_args!("`{field}` is null or missing, and is not an Option"))
    }
}

impl From<ArrowError> for Error {
    fn from(error: ArrowError) -> Self {
        Self::data(error)
    }
}

/// Only the text of a cause reaches another process.
fn write_cause<S: Serializer>(cause: &Cause, serializer: S) -> Result<S::Ok, S::Error> {
    cause.as_ref().map(ToString::to_string).serialize(serializer)
}

fn read_cause<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Cause, D::Error> {
    Ok(Option::<String>::deserialize(deserializer)?.map(|text| BoxError::from(text).into()))
}

/// Up to three of `known` that `name` may be a misspelling of, the closest first.
pub fn near_matches<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    let name = name.to_lowercase();
    let most_edits = name.chars().count().div_ceil(3);
    let mut scored: Vec<_> = known
        .into_iter()
        .map(|candidate| (strsim::osa_distance(&name, &candidate.to_lowercase()), candidate))
        .filter(|(edits, _)| *edits <= most_edits)
        .collect();
    scored.sort_unstable();
    scored.dedup();
    scored.into_iter().take(3).map(|(_, candidate)| candidate).collect()
}
