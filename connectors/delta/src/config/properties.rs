//! The table properties that start with `delta.`.

use firesteel_core::{Error, Result, near_matches};
use firesteel_sql::Properties;

use super::Config;
use super::schema::ColumnMapping;

pub(crate) const APPEND_ONLY: &str = "delta.appendOnly";
pub(crate) const CHANGE_FEED: &str = "delta.enableChangeDataFeed";
pub(crate) const CHECKPOINT_INTERVAL: &str = "delta.checkpointInterval";
pub(crate) const CLEANS_LOG: &str = "delta.enableExpiredLogCleanup";
pub(crate) const COLUMN_MAPPING: &str = "delta.columnMapping.mode";
pub(crate) const COMMIT_TIMESTAMPS: &str = "delta.enableInCommitTimestamps";
pub(crate) const FILE_RETENTION: &str = "delta.deletedFileRetentionDuration";
pub(crate) const INDEXED_COLUMNS: &str = "delta.dataSkippingNumIndexedCols";
pub(crate) const LOG_RETENTION: &str = "delta.logRetentionDuration";
pub(crate) const MAX_COLUMN_ID: &str = "delta.columnMapping.maxColumnId";
pub(crate) const TYPE_WIDENING: &str = "delta.enableTypeWidening";
const READER_VERSION: &str = "delta.minReaderVersion";
const WRITER_VERSION: &str = "delta.minWriterVersion";

pub(crate) const HOUR: i64 = 3_600_000;
const DAY: i64 = 24 * HOUR;

#[derive(Clone, Copy)]
enum Kind {
    /// True or false, with any feature that it turns on.
    Flag(Option<&'static str>),
    Number,
    Duration,
    Mapping,
    /// It only tunes other engines.
    Hint,
}

const KNOWN: [(&str, Kind); 21] = [
    (APPEND_ONLY, Kind::Flag(Some("appendOnly"))),
    (CHANGE_FEED, Kind::Flag(Some("changeDataFeed"))),
    (CHECKPOINT_INTERVAL, Kind::Number),
    (CLEANS_LOG, Kind::Flag(None)),
    (COLUMN_MAPPING, Kind::Mapping),
    (FILE_RETENTION, Kind::Duration),
    (INDEXED_COLUMNS, Kind::Number),
    (LOG_RETENTION, Kind::Duration),
    (MAX_COLUMN_ID, Kind::Number),
    (READER_VERSION, Kind::Number),
    (TYPE_WIDENING, Kind::Flag(Some("typeWidening"))),
    (WRITER_VERSION, Kind::Number),
    ("delta.enableDeletionVectors", Kind::Flag(Some("deletionVectors"))),
    ("delta.autoOptimize.autoCompact", Kind::Hint),
    ("delta.autoOptimize.optimizeWrite", Kind::Hint),
    ("delta.checkpoint.writeStatsAsJson", Kind::Hint),
    ("delta.checkpoint.writeStatsAsStruct", Kind::Hint),
    ("delta.dataSkippingStatsColumns", Kind::Hint),
    ("delta.isolationLevel", Kind::Hint),
    ("delta.targetFileSize", Kind::Hint),
    ("delta.tuneFileSizesForRewrites", Kind::Hint),
];

impl Config {
    pub(crate) fn property(&self, key: &str) -> Option<&str> {
        self.metadata.configuration.get(key)?.as_deref()
    }

    pub(crate) fn flag(&self, key: &str) -> Option<bool> {
        self.property(key)?.to_ascii_lowercase().parse().ok()
    }

    pub(crate) fn is_on(&self, key: &str) -> bool {
        self.flag(key) == Some(true)
    }

    pub(crate) fn number(&self, key: &str) -> Option<i64> {
        self.property(key)?.parse().ok()
    }

    pub(crate) fn column_mapping(&self) -> ColumnMapping {
        // The property means nothing under a protocol without the feature.
        let is_supported = |_: &ColumnMapping| {
            self.protocol.min_reader_version == 2 || self.protocol.has("columnMapping")
        };
        let mode = self.property(COLUMN_MAPPING).and_then(mapping);
        mode.filter(is_supported).unwrap_or(ColumnMapping::None)
    }

    /// How long a file that no longer counts is kept, in milliseconds. The same holds for the log.
    pub(crate) fn retention(&self, key: &str) -> Result<i64> {
        let default = if key == LOG_RETENTION { 30 * DAY } else { 7 * DAY };
        self.property(key)
            .map_or(Ok(default), |text| duration(text).ok_or_else(|| invalid(key, text, DURATION)))
    }

    /// Checks and sets `properties`, and upgrades the protocol for them.
    pub(crate) fn set_properties(&mut self, properties: &Properties) -> Result<()> {
        properties.iter().try_for_each(|(key, value)| self.set_property(key, value))
    }

    /// The usual spelling of `key`.
    pub(crate) fn canonical_key(key: &str) -> &str {
        KNOWN.iter().map(|(known, _)| *known).find(|it| it.eq_ignore_ascii_case(key)).unwrap_or(key)
    }

    fn set_property(&mut self, key: &str, value: &str) -> Result<()> {
        let key = Self::canonical_key(key);
        if let Some(feature) = key.strip_prefix("delta.feature.") {
            self.protocol.require(feature);
            return self.protocol.check_writable();
        }
        let mut value = value.to_owned();
        match KNOWN.iter().find(|(known, _)| *known == key).map(|(_, kind)| *kind) {
            None if key.to_ascii_lowercase().starts_with("delta.") => return Err(unknown(key)),
            None | Some(Kind::Hint) => {}
            Some(Kind::Flag(feature)) => {
                value.make_ascii_lowercase();
                let is_on: bool =
                    value.parse().map_err(|_| invalid(key, &value, "true or false"))?;
                feature.filter(|_| is_on).into_iter().for_each(|it| self.protocol.require(it));
            }
            Some(Kind::Duration) => {
                _ = duration(&value).ok_or_else(|| invalid(key, &value, DURATION))?
            }
            Some(Kind::Mapping) => {
                value.make_ascii_lowercase();
                let mode =
                    mapping(&value).ok_or_else(|| invalid(key, &value, "none, name or id"))?;
                if mode != ColumnMapping::None {
                    self.protocol.require("columnMapping");
                }
            }
            Some(Kind::Number) => {
                let least = if key == CHECKPOINT_INTERVAL { 1 } else { -1 };
                let number = value.parse().ok().filter(|number| *number >= least);
                let number: i32 =
                    number.ok_or_else(|| invalid(key, &value, "a whole number in range"))?;
                match key {
                    READER_VERSION => self.protocol.raise_to(number, 1),
                    WRITER_VERSION => self.protocol.raise_to(1, number),
                    _ => {}
                }
            }
        }
        if ![READER_VERSION, WRITER_VERSION, MAX_COLUMN_ID].contains(&key) {
            self.metadata.configuration.insert(key.to_owned(), Some(value));
        }
        Ok(())
    }
}

/// Whether `key` turns in-commit timestamps on, or says since when they have been.
pub(crate) fn is_of_commit_timestamps(key: &str) -> bool {
    key == COMMIT_TIMESTAMPS || key.starts_with("delta.inCommitTimestampEnablement")
}

const DURATION: &str = "such as 'interval 7 days'";

fn duration(text: &str) -> Option<i64> {
    const UNITS: [(&str, i64); 6] = [
        ("week", 7 * DAY),
        ("day", DAY),
        ("hour", HOUR),
        ("minute", 60_000),
        ("second", 1000),
        ("millisecond", 1),
    ];
    let text = text.to_ascii_lowercase();
    let words = Vec::from_iter(text.split_whitespace().skip_while(|word| *word == "interval"));
    let (parts @ [_, ..], []) = words.as_chunks() else { return None };
    parts.iter().try_fold(0i64, |sum, [count, unit]| {
        let (_, length) = UNITS.iter().find(|(name, _)| *name == unit.trim_end_matches('s'))?;
        sum.checked_add(i64::from(count.parse::<u32>().ok()?).checked_mul(*length)?)
    })
}

fn mapping(text: &str) -> Option<ColumnMapping> {
    match &*text.to_ascii_lowercase() {
        "none" => Some(ColumnMapping::None),
        "name" => Some(ColumnMapping::Name),
        "id" => Some(ColumnMapping::Id),
        _ => None,
    }
}

fn invalid(key: &str, value: &str, expected: &str) -> Error {
    Error::analysis(format_args!("the property `{key}` must be {expected}, not '{value}'"))
}

fn unknown(key: &str) -> Error {
    match near_matches(key, KNOWN.iter().map(|(known, _)| *known)).first() {
        Some(near) => Error::analysis(format_args!(
            "there is no property `{key}` that can be set; did you mean `{near}`?"
        )),
        None => Error::unsupported(format_args!("setting the property `{key}`")),
    }
}
