//! Giving a name to an entry, and taking it away.

use std::sync::Arc;

use firesteel_core::{Error, ErrorKind, Result, same_name};
use firesteel_formats::Location;
use firesteel_formats::table_format::unique_id;
use firesteel_plan::unresolved::{CATALOG, DATABASE, Name};
use firesteel_sql::IfExists;

use super::Commands;
use super::lookup::{parse_definition, temporary_name};
use crate::entry::key_of;
use crate::warehouse::{Change, Database, Record};
use crate::{Entry, invalidate};

/// A name that a command may give.
pub(super) struct Slot {
    pub name: Name,
    /// Its database, unless it is temporary.
    pub database: Option<Database>,
    pub if_exists: IfExists,
    /// What has the name now.
    pub existing: Option<Entry>,
}

impl Commands<'_> {
    /// The slot for a new view or table, unless there is nothing to do.
    pub(super) fn slot(
        &self,
        name: &[Name],
        if_exists: IfExists,
        is_view: bool,
        is_temporary: bool,
    ) -> Result<Option<Slot>> {
        let altered = (if_exists == IfExists::Alter).then(|| self.entry(name)).transpose()?;
        let place = self.in_warehouse(name).filter(|_| self.as_path(name).is_none());
        let is_in_default =
            place.as_ref().is_some_and(|(database, _)| same_name(database, DATABASE));
        let is_shared = is_in_default && self.has_one_namespace();
        let is_temporary =
            altered.map_or(is_temporary || is_shared && is_view, |it| it.record.is_none());
        let in_default = place.as_ref().filter(|_| is_in_default).map(|(_, name)| name.clone());
        let (own_name, database) = match (temporary_name(name).or(in_default), place) {
            (Some(name), _) if is_temporary => (name, None),
            (_, Some((database, name))) if !is_temporary => {
                (name, Some(self.catalog.warehouse.read(|it| it.database(&database).cloned())?))
            }
            _ => {
                let (kind, name) = (if is_temporary { "temporary" } else { "new" }, name.join("."));
                return Err(Error::unsupported(format_args!("the {kind} name `{name}`")));
            }
        };
        let existing = match &database {
            _ if is_shared => self.find(name)?,
            Some(database) => self.find_lasting(&database.name.as_str().into(), &own_name)?,
            None => self.catalog.temporary(&own_name),
        };
        let slot = Slot { name: own_name, database, if_exists, existing };
        let is_table = slot.existing.as_ref().map(|existing| existing.table.is_some());
        let is_free = is_table.map_or(Ok(true), |is_table| slot.may_replace(is_table, is_view))?;
        Ok(is_free.then_some(slot))
    }

    /// Gives `entry` its name, and says whether it did: with `IF NOT EXISTS`, another process may have
    /// been first. Of `record` it takes the definition.
    pub(super) fn fill(&self, slot: &Slot, mut entry: Entry, record: Record) -> Result<bool> {
        let Some(database) = &slot.database else {
            self.catalog.insert(entry);
            return Ok(true);
        };
        let record = self.new_record(&database.name, &slot.name, record)?;
        let replaced = self.catalog.warehouse.change(|state| {
            state.database(&record.database)?;
            let existing = state.record(&record.database, &record.name).cloned();
            Ok(match &existing {
                Some(it) if !slot.may_replace(!it.is_view, record.is_view)? => (vec![], None),
                _ => (vec![Change::Put(record.clone())], Some(existing)),
            })
        })?;
        let Some(replaced) = replaced else { return Ok(false) };
        if let Some(temporary) = slot.existing.as_ref().filter(|it| it.record.is_none()) {
            self.catalog.remove(&temporary.key());
        }
        let locations = entry.table.as_ref().map(|it| it.table.locations()).unwrap_or_default();
        entry.record = Some(record);
        self.catalog.insert(entry);
        if let Some(replaced) = replaced.filter(|old| !self.may_hold(old, &locations)) {
            self.delete_files(&replaced)
                .unwrap_or_else(|error| self.notify(error.message().into()));
        }
        Ok(true)
    }

    /// Puts `new` in the place of `old`, unless another process has changed that since.
    pub(super) fn replace(
        &self,
        old: &Entry,
        mut new: Entry,
        to: &Slot,
        record: Record,
    ) -> Result<()> {
        if let Some((old, database)) = old.record.as_ref().zip(to.database.as_ref()) {
            let record = self.new_record(&database.name, &to.name, record)?;
            self.catalog.warehouse.change(|state| {
                state.database(&record.database)?;
                let is_old = |it: &Arc<Record>| it.id == old.id;
                if !state.record(&old.database, &old.name).is_some_and(is_old)
                    || !state.record(&record.database, &record.name).is_none_or(is_old)
                {
                    let message =
                        format_args!("another command changed `{}` first; try again", old.name);
                    return Err(Error::new(ErrorKind::Conflict, message));
                }
                Ok((vec![old.removal(), Change::Put(record.clone())], ()))
            })?;
            new.record = Some(record);
        }
        self.catalog.remove(&old.key());
        self.catalog.insert(new);
        Ok(())
    }

    /// `DROP TABLE` or `DROP VIEW`. Files go only if the warehouse owns them.
    pub fn drop_entry(&self, name: &[Name], is_view: bool, if_exists: bool) -> Result<()> {
        let refuse_table = |is_table: bool, name: &str| match is_table && is_view {
            true => Err(Error::analysis(format_args!("`{name}` is a table; use DROP TABLE"))),
            false => Ok(()),
        };
        let place = self.in_warehouse(name).filter(|_| self.find_temporary(name).is_none());
        if let Some((database, name)) = place.filter(|_| self.as_path(name).is_none()) {
            // It is not opened, so that a table which cannot be is still dropped.
            let dropped = self.catalog.warehouse.change(|state| {
                let record = state.record(&database, &name).cloned();
                refuse_table(record.as_ref().is_some_and(|it| !it.is_view), &name)?;
                Ok((record.iter().map(|it| it.removal()).collect(), record))
            })?;
            if let Some(record) = dropped {
                return self.forget(&record);
            }
        }
        let entry = match self.find_anywhere(name)? {
            None if if_exists => return Ok(()),
            found => found.map_or_else(|| self.entry(name), Ok)?,
        };
        refuse_table(entry.table.is_some(), &entry.name)?;
        match self.catalog.remove_temporary(&entry.name) {
            true => Ok(()),
            false => Err(Error::unsupported(format_args!("dropping `{}`", entry.name))),
        }
    }

    /// Closes the entry of a record that was dropped, and deletes any files that it owns.
    pub(super) fn forget(&self, record: &Record) -> Result<()> {
        self.catalog.remove(&key_of(&[CATALOG, &record.database, &record.name].map(Name::from)));
        self.delete_files(record)
    }

    /// Whether the folder of `record` may have files of a table at any of `locations`.
    fn may_hold(&self, record: &Record, locations: &[String]) -> bool {
        let overlaps = |folder: &String, location: &String| -> Result<bool> {
            Ok(Location::of(location)?
                .overlaps(&Location::of(&self.catalog.warehouse.path_of(folder)?)?))
        };
        record
            .folder
            .iter()
            .any(|folder| locations.iter().any(|it| overlaps(folder, it).unwrap_or(true)))
    }

    fn delete_files(&self, record: &Record) -> Result<()> {
        let Some(folder) = &record.folder else { return Ok(()) };
        invalidate(&[self.catalog.warehouse.path_of(folder)?]);
        let outcome = self.catalog.warehouse.delete_folder(folder);
        outcome
            .map_err(|it| it.within(format_args!("`{}` is gone, but not its files", record.name)))
    }

    /// Refuses a definition that a later session could not read.
    fn new_record(&self, database: &str, name: &str, record: Record) -> Result<Arc<Record>> {
        if !self.catalog.warehouse.is_in_memory() {
            parse_definition(&record.sql).map_err(|error| {
                let (why, advice) =
                    (error.message(), "write out any parameter, or make it temporary");
                Error::analysis(format_args!(
                    "the definition of `{name}` cannot be stored ({why}); {advice}"
                ))
            })?;
        }
        Ok(Arc::new(Record {
            id: unique_id(),
            database: database.into(),
            name: name.into(),
            ..record
        }))
    }

    pub(super) fn notify(&self, notice: String) {
        self.engine.session_context().context.notices.push(notice);
    }
}

impl Slot {
    /// Whether a new view or table takes the place of one that is there. If not, it is not made.
    fn may_replace(&self, finds_table: bool, is_view: bool) -> Result<bool> {
        let advice = match self.if_exists {
            IfExists::Keep => return Ok(false),
            IfExists::Fail => "add OR REPLACE or IF NOT EXISTS",
            _ if is_view && finds_table => "it is a table, so drop it first",
            _ => return Ok(true),
        };
        Err(Error::analysis(format_args!("`{}` exists already; {advice}", self.name)))
    }

    /// The name with that of its database.
    pub(super) fn qualified_name(&self) -> Vec<Name> {
        let database = self.database.iter().map(|database| database.name.as_str().into());
        database.chain([self.name.clone()]).collect()
    }
}
