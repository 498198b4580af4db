use firesteel_encoders::{DataType, Error, Result};
use jiff::Timestamp;
use jiff::tz::TimeZone;

/// What a function may know of the query that calls it.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The session's time zone.
    pub time_zone: TimeZone,
    /// When the query started, so that `now()` is one value throughout.
    pub now: Timestamp,
    /// Reads a type, or a list of columns as a struct, for functions that take one as a string.
    /// The session supplies it, since functions know nothing of SQL's syntax.
    pub parse_type: fn(&str) -> Result<DataType>,
}

impl Settings {
    /// The settings of a query that starts now.
    pub fn new(time_zone: TimeZone) -> Self {
        let parse_type =
            |_: &str| Err(Error::unsupported("a type in a string, outside a session,"));
        Self { time_zone, now: Timestamp::now(), parse_type }
    }
}
