//! A Delta table as the engine and the catalog see it.

use std::fmt;
use std::sync::Arc;

use firesteel_catalog::Engine;
use firesteel_catalog::transactional::{TransactionalTable, Write};
use firesteel_core::{Error, Result, Schema, Value};
use firesteel_formats::Options;
use firesteel_plan::Scan;
use firesteel_plan::table::{Table, TableScan};
use firesteel_plan::unresolved::{Name, Relation};
use firesteel_sql::{Alteration, Maintenance, Merge, TableDefinition};

use crate::change_feed::{self, Span};
use crate::commands;
use crate::log::{Log, Moment, Root};

/// Which place in the history each option gives, and whether as a time if it says.
const MOMENTS: [(&str, Place, Option<bool>); 8] = [
    ("versionAsOf", Place::AsOf, Some(false)),
    ("timestampAsOf", Place::AsOf, Some(true)),
    ("startingVersion", Place::Start, Some(false)),
    ("startingTimestamp", Place::Start, Some(true)),
    ("start", Place::Start, None),
    ("endingVersion", Place::End, Some(false)),
    ("endingTimestamp", Place::End, Some(true)),
    ("end", Place::End, None),
];

#[derive(Clone, Copy)]
enum Place {
    AsOf,
    Start,
    End,
}

/// The latest version of a table, or the feed of its changes.
#[derive(Debug)]
pub(crate) struct DeltaTable {
    log: Arc<Log>,
    changes: Option<Span>,
}

impl DeltaTable {
    pub(crate) fn new(root: Root) -> Self {
        Self { log: Arc::new(Log::new(root)), changes: None }
    }

    fn pinned(&self) -> Result<Arc<dyn Table>> {
        match self.changes {
            Some(span) => Ok(Arc::new(change_feed::read(&self.log, span)?)),
            None => self.log.existing()?.table(),
        }
    }
}

impl Table for DeltaTable {
    fn schema(&self) -> Result<Schema> {
        self.pinned()?.schema()
    }

    fn scan(&self, scan: &Scan) -> Result<Arc<dyn TableScan>> {
        self.pinned()?.scan(scan)
    }

    fn snapshot(&self) -> Result<Option<Arc<dyn Table>>> {
        self.pinned().map(Some)
    }

    fn with_options(&self, given: &[(Name, Value)]) -> Result<Arc<dyn Table>> {
        let (mut moments, mut others) = ([None::<Moment>; 3], Options::default());
        for (name, value) in given {
            match (MOMENTS.iter().find(|(known, ..)| known.eq_ignore_ascii_case(name)), value) {
                (Some(&(_, place, is_time)), _) => {
                    if moments[place as usize].replace(self.log.moment(value, is_time)?).is_some() {
                        return Err(Error::analysis("give a version or a timestamp, not both"));
                    }
                }
                (None, Value::Boolean(flag)) => others.set(&**name, flag.to_string()),
                (None, _) => others.set(&**name, value.as_str().unwrap_or_default()),
            }
        }
        let reads_changes = others.flag(&["readChangeFeed", "readChangeData"])? == Some(true);
        // This makes them known, for the hint about a wrong name.
        others.text(&MOMENTS.map(|(name, ..)| name));
        others.finish("reading delta")?;
        let changes = match (moments, reads_changes) {
            ([Some(moment), None, None], false) => {
                return self.log.at(self.log.version_at(moment)?)?.table();
            }
            ([None, None, None], false) => None,
            ([None, Some(start), end], true) => Some(Span { start, end }),
            _ => {
                return Err(Error::analysis(
                    "`readChangeFeed` goes with `startingVersion` or `startingTimestamp`, and with no version to travel to",
                ));
            }
        };
        Ok(Arc::new(Self { log: self.log.clone(), changes }))
    }

    fn locations(&self) -> Vec<String> {
        vec![self.log.root.path.clone()]
    }
}

impl TransactionalTable for DeltaTable {
    fn definition(&self) -> Result<TableDefinition> {
        self.log.existing()?.config.definition()
    }

    fn save(&self, write: Write, engine: &dyn Engine) -> Result<()> {
        commands::save(&self.log, &write, engine)
    }

    fn merge(&self, merge: &Merge, engine: &dyn Engine) -> Result<()> {
        commands::merge(&self.log, merge, engine)
    }

    fn alter(&self, alteration: &Alteration, engine: &dyn Engine) -> Result<()> {
        commands::alter(&self.log, alteration, engine)
    }

    fn maintain(&self, command: &Maintenance, engine: &dyn Engine) -> Result<Option<Relation>> {
        let log = &self.log;
        match command {
            Maintenance::Optimize { condition, z_order } => {
                commands::optimize(log, condition.as_ref(), z_order, engine).map(|()| None)
            }
            Maintenance::Restore(option, moment) => {
                commands::restore(log, option, moment, engine).map(|()| None)
            }
            Maintenance::Vacuum { retained_hours, is_dry_run } => {
                commands::vacuum(log, *retained_hours, *is_dry_run, engine)
            }
            Maintenance::History(limit) => commands::history(log, *limit).map(Some),
            Maintenance::Detail => commands::detail(log).map(Some),
        }
    }
}

impl fmt::Display for DeltaTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "delta {}", self.log.root.path)
    }
}
