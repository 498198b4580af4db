//! `SET` and `RESET`.
//!
//! A Spark script may set many things. One that only tunes Spark's engine is harmless, but one
//! that changes what a query means is refused unless it asks for what Firesteel does anyway.

use firesteel_core::{Error, Result};
use firesteel_formats::PartitionOverwriteMode;
use firesteel_text::temporal::parse_zone;
use jiff::tz::TimeZone;

use super::catalogs::{catalog_property, check_property, redacted};
use crate::{DataFrame, Session, lock};

const TIME_ZONE: &str = "spark.sql.session.timeZone";
const OVERWRITE_MODE: &str = "spark.sql.sources.partitionOverwriteMode";

/// The settings of Delta Lake that have an effect.
const DELTA_FLAGS: [&str; 2] = [
    "spark.databricks.delta.retentionDurationCheck.enabled",
    "spark.databricks.delta.schema.autoMerge.enabled",
];

/// The settings that affect results, after `spark.sql.`, and the values that Firesteel supports.
const FIXED: [(&str, &str); 16] = [
    ("ansi.enabled", "true"),
    ("ansi.doubleQuotedIdentifiers", "false"),
    ("ansi.enforceReservedKeywords", "false"),
    ("caseSensitive", "false"),
    ("crossJoin.enabled", "true"),
    ("groupByAliases", "true"),
    ("groupByOrdinal", "true"),
    ("join.asofJoin.enabled", "true"),
    ("legacy.bangEqualsNot", "true"),
    ("legacy.ctePrecedencePolicy", "CORRECTED"),
    ("legacy.timeParserPolicy", "CORRECTED"),
    ("mapKeyDedupPolicy", "EXCEPTION"),
    ("orderByOrdinal", "true"),
    ("parser.escapedStringLiterals", "false"),
    ("storeAssignmentPolicy", "ANSI"),
    ("timestampType", "TIMESTAMP_LTZ"),
];

/// How the settings begin, after `spark.sql.`, that only tune Spark's engine.
const TUNING: [&str; 14] = [
    "adaptive.",
    "analyzer.singlePassResolver",
    "autoBroadcastJoinThreshold",
    "broadcastTimeout",
    "cbo.",
    "codegen.",
    "execution.",
    "files.maxPartitionBytes",
    "inMemoryColumnarStorage.",
    "join.",
    "optimizer.",
    "shuffle.",
    "statistics.",
    "windowExec.",
];

impl Session {
    /// Changes a setting if there is a value, and shows it, or with no key shows them all.
    pub(super) fn set(&self, key: Option<String>, value: Option<String>) -> Result<DataFrame> {
        if let (Some(key), Some(value)) = (&key, value) {
            self.apply(key, &value)?;
            lock(&self.sql_state().settings).insert(key.clone(), value);
            catalog_property(key).inspect(|(name, _)| self.configure_catalog(name));
        }
        let mut settings = lock(&self.sql_state().settings).clone();
        settings.iter_mut().for_each(|(key, value)| *value = redacted(key, std::mem::take(value)));
        if let Some(name) = self.time_zone().iana_name() {
            settings.insert(TIME_ZONE.to_owned(), name.to_owned());
        }
        let rows: Vec<_> = match key {
            Some(key) => {
                let default =
                    if key == OVERWRITE_MODE { Some("STATIC") } else { fixed_value(&key) };
                let value = settings.remove(&key).or(default.map(str::to_owned));
                vec![[key, value.unwrap_or_else(|| "<undefined>".to_owned())]]
            }
            None => settings.into_iter().map(Into::into).collect(),
        };
        Ok(self.listing(["key", "value"], rows))
    }

    pub(super) fn set_zone(&self, zone: Option<String>) -> Result<DataFrame> {
        if zone.is_none() {
            self.change_zone(TimeZone::system());
            lock(&self.sql_state().settings).remove(TIME_ZONE);
        }
        self.set(Some(TIME_ZONE.to_owned()), zone)
    }

    /// Takes back one setting, or all.
    pub(super) fn reset(&self, key: Option<&str>) {
        let is_reset = |own: &str| key.is_none_or(|key| key == own);
        let removed =
            Vec::from_iter(lock(&self.sql_state().settings).extract_if(.., |own, _| is_reset(own)));
        for (name, _) in removed.iter().filter_map(|(key, _)| catalog_property(key)) {
            self.configure_catalog(name);
        }
        if is_reset(TIME_ZONE)
            && let Some(zone) = lock(&self.sql_state().zone_before_set).take()
        {
            self.set_time_zone(zone);
        }
    }

    pub(crate) fn setting(&self, key: &str) -> Option<String> {
        lock(&self.sql_state().settings).get(key).cloned()
    }

    pub(crate) fn partition_overwrite_mode(&self) -> PartitionOverwriteMode {
        self.setting(OVERWRITE_MODE).and_then(|mode| mode.parse().ok()).unwrap_or_default()
    }

    fn change_zone(&self, zone: TimeZone) {
        lock(&self.sql_state().zone_before_set).get_or_insert(self.time_zone());
        self.set_time_zone(zone);
    }

    fn apply(&self, key: &str, value: &str) -> Result<()> {
        if key == TIME_ZONE {
            let unknown = || {
                Error::analysis(format_args!(
                    "'{value}' is not a time zone, such as UTC or Europe/Oslo"
                ))
            };
            self.change_zone(parse_zone(value).ok_or_else(unknown)?);
            return Ok(());
        }
        if let Some((_, property)) = catalog_property(key) {
            return check_property(property, value);
        }
        if key == OVERWRITE_MODE {
            return value.parse::<PartitionOverwriteMode>().map(drop);
        }
        let is_tuning = |name: &str| TUNING.iter().any(|start| name.starts_with(start));
        match (fixed_value(key), key.strip_prefix("spark.sql.")) {
            (Some(fixed), _) if fixed.eq_ignore_ascii_case(value) => {}
            (_, Some(name)) if !is_tuning(name) || name.contains("Legacy") && value != "false" => {
                let value = redacted(key, value.to_owned());
                return Err(Error::unsupported(format_args!("setting {key} to {value}")));
            }
            _ if DELTA_FLAGS.contains(&key) => {}
            _ if key.starts_with("spark.") => {
                self.notify(format!("{key} tunes Spark, and has no effect here"))
            }
            _ => {}
        }
        Ok(())
    }
}

fn fixed_value(key: &str) -> Option<&'static str> {
    let name = key.strip_prefix("spark.sql.")?;
    let listed = FIXED.iter().find(|(own, _)| *own == name).map(|(_, value)| *value);
    listed.or(name.starts_with("legacy.").then_some("false"))
}
