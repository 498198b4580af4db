use jiff::Timestamp;
use jiff::tz::TimeZone;

/// What a function may know of the query that calls it.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The session's time zone.
    pub time_zone: TimeZone,
    /// When the query started, so that `now()` is one value throughout.
    pub now: Timestamp,
}

impl Settings {
    /// The settings of a query that starts now.
    pub fn new(time_zone: TimeZone) -> Self {
        Self { time_zone, now: Timestamp::now() }
    }
}
