//! A DataFrame's writes to a named table, and to the path of a table format.

use firesteel_core::{Error, Result};
use firesteel_formats::{Destination, Location, Options, PartitionOverwriteMode, SaveMode};
use firesteel_plan::unresolved::{Expression, Name, Relation};
use firesteel_sql::{
    CreateTable, IfExists, Insert, InsertColumns, Storage, TableDefinition, parse_expression,
};

use super::Commands;
use crate::Entry;
use crate::transactional::{Policy, Write, WriteKind};

/// Rows, and what their writer was told.
#[derive(Clone)]
pub struct Save {
    /// The rows.
    pub rows: Relation,
    /// The mode, the format, its options and the partition columns.
    pub destination: Destination,
}

impl Commands<'_> {
    /// Writes to the destination's path, in a table `format`.
    pub fn save_to_path(&self, format: &str, mut save: Save) -> Result<()> {
        let Destination { path, format: choice, .. } = &mut save.destination;
        let table = self.open_path(format, path, &mut choice.options)?;
        self.save_transactional(&Entry::of_transactional(path.as_str().into(), None, table), save)
    }

    /// Writes to the table `name` by the names of the columns, and creates it if it is missing.
    pub fn save_as_table(&self, name: &[Name], mut save: Save) -> Result<()> {
        let Destination { mode, format, .. } = &mut save.destination;
        let (mode, path) = (*mode, format.options.text(&["path"]));
        let path = path.map(|path| self.qualify(&path)).transpose()?;
        if let Some(target) =
            self.registered_target(name, format.name.as_deref(), path.as_deref())?
        {
            return self.save_transactional(&target, save);
        }
        let changes = matches!(mode, SaveMode::Append | SaveMode::Overwrite);
        let existing =
            self.target_of_save(name)?.filter(|_| changes || self.as_path(name).is_some());
        let Some(entry) = existing else { return self.save_as_new(name, path, None, save) };
        let declared = entry.table.as_ref().and_then(|table| table.declared.as_ref());
        let storage = declared.map(|declared| declared.storage.clone()).unwrap_or_default();
        let folder = entry.record.as_ref().and_then(|record| record.folder.as_deref());
        let own_path = self.with_folder(&storage, folder)?.path;
        let [given, own] = [&path, &own_path].map(|it| it.as_deref().map(Location::of).transpose());
        let (given, own) = (given?, own?);
        let is_other = given.is_some() && given != own
            || (save.destination.format.name.as_ref().zip(storage.format.as_ref()))
                .is_some_and(|(given, own)| !given.eq_ignore_ascii_case(own));
        let mut options = save.destination.format.options.clone();
        let is_partitioned = || {
            let definition = entry.table.as_ref().map(|table| table.definition()).transpose();
            definition.map(|it| it.is_some_and(|it| !it.partition_by.is_empty()))
        };
        let keeps_rows = mode == SaveMode::Append
            || is_dynamic(&save.destination, &mut options)? && (!is_other || is_partitioned()?)
            || replace_where(&mut options)?.is_some();
        // A new table would take the place of a lasting one that the temporary one hides.
        let is_temporary = entry.record.is_none() && !self.has_one_namespace();
        match (is_other, keeps_rows) {
            (true, _) if keeps_rows || is_temporary => {
                let message =
                    format_args!("`{}` has another format or path; leave those out", entry.name);
                Err(Error::analysis(message))
            }
            (true, _) => self.save_as_new(name, path, None, save),
            _ if entry.transactional().is_some() => self.save_transactional(&entry, save),
            (_, false) if entry.record.is_some() => {
                self.save_as_new(name, None, Some(storage), save)
            }
            _ => self.insert_rows(&entry, InsertColumns::ByName, save),
        }
    }

    /// As in Spark, a temporary view is passed over.
    fn target_of_save(&self, name: &[Name]) -> Result<Option<Entry>> {
        match (self.find_anywhere(name)?, self.in_warehouse(name)) {
            (Some(entry), Some((database, name)))
                if entry.table.is_none() && !self.has_one_namespace() =>
            {
                self.find_lasting(&database, &name)
            }
            (found, _) => Ok(found),
        }
    }

    /// Writes to the table `name`, which exists. Columns go by position, unless the rows have just the
    /// table's names.
    pub fn insert_into(&self, name: &[Name], save: Save) -> Result<()> {
        let (entry, table) = self.stored_table(name)?;
        let (given, wanted) = (self.analyze(&save.rows)?.schema(), table.definition()?.schema());
        let has_names = given.len() == wanted.len()
            && wanted.iter().all(|it| given.position(&it.name).is_some());
        let columns = if has_names { InsertColumns::ByName } else { InsertColumns::All };
        self.insert_rows(&entry, columns, save)
    }

    fn insert_rows(&self, entry: &Entry, columns: InsertColumns, save: Save) -> Result<()> {
        let mut options = save.destination.format.options.clone();
        let is_dynamic = is_dynamic(&save.destination, &mut options)?;
        let replace_where = replace_where(&mut options)?;
        let own = entry.table.as_ref().and_then(|table| table.declared.as_ref());
        let own = own.map_or(&[][..], |declared| &declared.storage.options);
        Options::from_iter(options.pairs().iter().filter(|it| !own.contains(it)).cloned())
            .finish("inserting into a table, which has its own")?;
        let overwrite = save.destination.mode == SaveMode::Overwrite;
        let (table, query) = (entry.full_name(), save.rows);
        let insert = Insert { table, overwrite, partition: vec![], replace_where, columns, query };
        self.insert_into_entry(entry, &insert, &[], is_dynamic)
    }

    /// `inherited` is the storage of the table that is replaced, for whatever the writer leaves out.
    fn save_as_new(
        &self,
        name: &[Name],
        path: Option<String>,
        inherited: Option<Storage>,
        save: Save,
    ) -> Result<()> {
        let Destination { mode, format, partition_by, .. } = &save.destination;
        if format.typed.is_some() {
            return Err(Error::analysis(
                "a table stores its options by name; use `format` and `option`",
            ));
        }
        let (inherited, mut options) = (inherited.unwrap_or_default(), format.options.clone());
        is_dynamic(&save.destination, &mut options)?;
        // None of these means anything to a table with no rows yet.
        options.text(&["mergeSchema", "overwriteSchema", "replaceWhere"]);
        let storage = Storage {
            format: format.name.as_deref().map(Into::into).or(inherited.format),
            path: path.clone().or(inherited.path),
            options: [inherited.options, options.pairs().to_vec()].concat(),
            is_hive: false,
        };
        let if_exists = match mode {
            SaveMode::ErrorIfExists => IfExists::Fail,
            SaveMode::Overwrite => IfExists::Replace,
            _ => IfExists::Keep,
        };
        let definition = partitioned(partition_by);
        let (name, is_temporary) = (name.to_vec(), false);
        let table = CreateTable {
            name: name.clone(),
            if_exists,
            is_temporary,
            definition,
            like: None,
            storage,
            query: None,
        };
        let is_created = self.create(table, Some(save.rows.clone()))?;
        if is_created || *mode != SaveMode::Append {
            return Ok(());
        }
        // Another writer was first.
        self.save_as_table(&name, save)
    }

    pub(super) fn save_transactional(
        &self,
        entry: &Entry,
        Save { rows, destination }: Save,
    ) -> Result<()> {
        let mut options = destination.format.options.clone();
        let replace_where = replace_where(&mut options)?;
        let merges_schema = options.flag(&["mergeSchema"])?.unwrap_or(self.merges_schemas());
        let overwrites_schema = options.flag(&["overwriteSchema"])? == Some(true);
        let is_dynamic = is_dynamic(&destination, &mut options)?;
        let mode = match (destination.mode, replace_where) {
            (SaveMode::Overwrite, condition) if overwrites_schema => match is_dynamic
                || condition.is_some()
            {
                true => {
                    return Err(Error::analysis("`overwriteSchema` needs all rows to be replaced"));
                }
                false => WriteKind::OverwriteSchema,
            },
            (SaveMode::Overwrite, None) if is_dynamic => WriteKind::OverwritePartitions,
            (SaveMode::Overwrite, condition) => WriteKind::Overwrite(condition),
            (_, Some(_)) => return Err(Error::analysis("`replaceWhere` needs the mode overwrite")),
            (SaveMode::Append, None) => WriteKind::Append,
            (SaveMode::Ignore, None) => WriteKind::CreateIfMissing,
            (SaveMode::ErrorIfExists, None) => WriteKind::Create,
        };
        if destination.format.typed.is_some() {
            return Err(Error::analysis("a table format takes its options by name; use `option`"));
        }
        let (rows, definition) = (Some(rows), partitioned(&destination.partition_by));
        let write = Write { rows, mode, definition, merges_schema, policy: Policy::Exact, options };
        self.change(entry, "a write", |table| {
            table.save(write.with_policy_of_options()?, self.engine)
        })
    }
}

fn partitioned(partition_by: &[String]) -> TableDefinition {
    let partition_by = partition_by.iter().map(|name| name.as_str().into()).collect();
    TableDefinition { partition_by, ..TableDefinition::default() }
}

/// Takes the option that says whether an overwrite replaces only the partitions that get rows.
fn is_dynamic(destination: &Destination, options: &mut Options) -> Result<bool> {
    let mode =
        PartitionOverwriteMode::take(options)?.unwrap_or(destination.partition_overwrite_mode);
    Ok(mode == PartitionOverwriteMode::Dynamic)
}

fn replace_where(options: &mut Options) -> Result<Option<Expression>> {
    options.text(&["replaceWhere"]).as_deref().map(parse_expression).transpose()
}
