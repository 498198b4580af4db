//! When each version was committed, and which version a time stands for.

use firesteel_core::rows::Mode;
use firesteel_core::{DataType, Error, Result, Value};
use firesteel_functions::{cast, typed_literal};
use serde_json::Value as Json;

use super::Log;
use crate::config::properties::COMMIT_TIMESTAMPS;

/// A place in a table's history, as a user gives it.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Moment {
    Version(u64),
    Time(i64),
}

impl Log {
    /// A version, or with `is_time` a time. If that is not known, a whole number is a version.
    pub(crate) fn moment(&self, value: &Value, is_time: Option<bool>) -> Result<Moment> {
        let number = value.as_i64().or_else(|| value.as_str()?.parse().ok());
        if !is_time.unwrap_or(number.is_none()) {
            let version = number.and_then(|number| u64::try_from(number).ok());
            return version
                .map(Moment::Version)
                .ok_or_else(|| Error::analysis("a version is a whole number from 0 on"));
        }
        let settings = self.root.session.now().settings;
        let cast = |from: DataType| {
            let cast = cast::bind(&from, &DataType::TIMESTAMP, Mode::Ansi, &settings)?;
            Ok(Value::read(&cast::apply(&cast, value.to_array(&from)?)?, &DataType::TIMESTAMP, 0))
        };
        let time: Result<Value> = match value {
            Value::String(text) => {
                typed_literal(&DataType::TIMESTAMP, text, &settings).map(|it| it.0)
            }
            Value::Date(_) => cast(DataType::Date),
            Value::Timestamp(_, unit) => cast(DataType::Timestamp(*unit)),
            Value::TimestampNtz(_, unit) => cast(DataType::TimestampNtz(*unit)),
            _ => Ok(Value::Null),
        };
        match time? {
            Value::Timestamp(micros, _) => Ok(Moment::Time(micros.div_euclid(1000))),
            _ => Err(Error::analysis(
                "a table's time is a timestamp, a date or such as '2026-03-01 08:30'",
            )),
        }
    }

    /// The version that was current at `moment`.
    pub(crate) fn version_at(&self, moment: Moment) -> Result<u64> {
        let time = match moment {
            Moment::Version(version) => return Ok(version),
            Moment::Time(time) => time,
        };
        let times = self.commit_times()?;
        let last = times.iter().rfind(|(_, committed)| *committed <= time);
        let problem = match (last, times.last()) {
            (_, Some((_, latest))) if time > crate::now().max(*latest) => {
                "that time is yet to come".to_owned()
            }
            (Some((version, _)), _) => return Ok(*version),
            (None, _) => {
                let first =
                    times.first().and_then(|it| jiff::Timestamp::from_millisecond(it.1).ok());
                format!("its history starts at {}", first.unwrap_or_default())
            }
        };
        Err(self.root.within(Error::analysis(problem)))
    }

    /// The versions whose commits are still there, and the rising time of each. That is the time of
    /// its file, unless the table keeps its own.
    pub(crate) fn commit_times(&self) -> Result<Vec<(u64, i64)>> {
        let keeps_times = self.existing()?.config.is_on(COMMIT_TIMESTAMPS);
        let commits = Vec::from_iter(self.list(0)?.commits);
        let mut times = self.root.session.context.runtime.map(commits.len(), |at| {
            let (version, file) = &commits[at];
            let own = keeps_times.then(|| self.own_time(*version)).transpose()?.flatten();
            Ok((*version, own.unwrap_or(file.modified())))
        })?;
        for at in 1..times.len() {
            times[at].1 = times[at].1.max(times[at - 1].1.saturating_add(1));
        }
        Ok(times)
    }

    /// The in-commit timestamp of `version`, if it has one.
    pub(crate) fn own_time(&self, version: u64) -> Result<Option<i64>> {
        Ok(self.commit_info(version)?["inCommitTimestamp"].as_i64())
    }

    pub(crate) fn commit_info(&self, version: u64) -> Result<Json> {
        Ok(self
            .commit(version)?
            .into_iter()
            .find_map(|action| action.commit_info)
            .unwrap_or_default())
    }
}
