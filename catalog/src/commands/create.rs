//! `CREATE TABLE`.

use firesteel_core::{Error, ErrorKind, Field, Origin, Result, Schema, same_name};
use firesteel_formats::{Options, SaveMode, table_format};
use firesteel_plan::table::{Table, WriteMode};
use firesteel_plan::unresolved::{
    Expression, ExpressionBuilder, ExpressionKind, Name, Relation, RelationKind, unknown_column,
};
use firesteel_sql::{ColumnDefinition, CreateTable, IfExists, Storage, TableDefinition, TableName};

use super::slot::Slot;
use super::table::{absolute, record_of};
use super::{Commands, no_rows, refuse_equal_names};
use crate::Entry;
use crate::text_length::definition_of;
use crate::transactional::{Policy, Write, WriteKind, is_jdbc};

/// The format of a table in the warehouse that names none.
const DEFAULT_FORMAT: &str = "parquet";

impl Commands<'_> {
    /// `CREATE TABLE`. Its query names `tables`.
    pub fn create_table(&self, mut table: CreateTable, tables: &[TableName]) -> Result<()> {
        let rows = table.query.take().map(|query| self.bind(query, tables));
        if rows.is_some() && !table.definition.columns.is_empty() {
            return Err(Error::analysis(
                "a table takes its columns from a list or a query, not both",
            ));
        }
        table.storage = self.qualify_storage(&table.storage)?;
        if let Some(model) = table.like.take() {
            self.copy_definition(&self.entry(&model)?, &mut table)?;
        }
        let Storage { format, path, .. } = &table.storage;
        let target = || self.registered_target(&table.name, format.as_deref(), path.as_deref());
        match (!table.is_temporary).then(target).transpose()?.flatten() {
            Some(target) => self.create_registered(&target, table, rows),
            None => self.create(table, rows).map(drop),
        }
    }

    /// Says whether it made the table.
    pub(super) fn create(&self, mut table: CreateTable, rows: Option<Relation>) -> Result<bool> {
        if let Some((format, path)) = self.as_path(&table.name)
            && self.is_table_format(format)
        {
            let path = Some(self.qualify(path)?);
            let storage = Storage { format: Some(format.into()), path, ..table.storage };
            let table = CreateTable { storage, ..table };
            return self
                .create_transactional(table.name[1].clone(), table, None, rows)
                .map(|_| true);
        }
        let slot = self.slot(&table.name, table.if_exists, false, table.is_temporary)?;
        let Some(slot) = slot else { return Ok(false) };
        table.name = slot.qualified_name();
        if is_jdbc(table.storage.format.as_deref()) {
            let record = CreateTable { definition: TableDefinition::default(), ..table.clone() };
            let entry = self.create_jdbc(slot.name.clone(), table, rows)?;
            return self.fill(&slot, entry, record_of(&record, None));
        }
        if slot.database.is_some() && !self.catalog.warehouse.is_in_memory() {
            table.storage.path = table.storage.path.as_deref().map(absolute).transpose()?;
        }
        let is_transactional =
            table.storage.format.as_deref().is_some_and(|it| self.is_table_format(it));
        let kept = folder_with_history(&slot, &table.storage).filter(|_| is_transactional);
        let database =
            slot.database.as_ref().filter(|_| kept.is_none() && table.storage.path.is_none());
        let new = database.and_then(|it| self.catalog.warehouse.new_folder(it, &slot.name));
        let folder = kept.or(new.clone());
        let entry = match is_transactional {
            true => self.create_transactional(slot.name.clone(), table, folder.as_deref(), rows),
            false => self.create_plain(&slot, table, folder.as_deref(), rows),
        };
        let is_written = entry.is_ok();
        let outcome = entry.and_then(|entry| {
            let declared = entry.table.as_ref().and_then(|table| table.declared.as_ref());
            let record = declared.map(|declared| record_of(declared, folder)).unwrap_or_default();
            self.fill(&slot, entry, record)
        });
        // A commit that failed in storage may have taken effect.
        let is_unused = match &outcome {
            Ok(is_named) => !is_named,
            Err(error) => !is_written || error.kind() == ErrorKind::Analysis,
        };
        if let Some(folder) = new.filter(|_| is_unused) {
            _ = self.catalog.warehouse.delete_folder(&folder);
        }
        outcome
    }

    fn copy_definition(&self, model: &Entry, table: &mut CreateTable) -> Result<()> {
        let definition = match &model.table {
            Some(stored) => stored.definition()?,
            None => (&self.analyze(&model.relation)?.schema()).into(),
        };
        let TableDefinition { columns, partition_by, constraints, .. } = definition;
        let own = Some(table.definition.partition_by.clone()).filter(|own| !own.is_empty());
        let partition_by = own.unwrap_or(partition_by);
        table.definition =
            TableDefinition { columns, partition_by, constraints, ..table.definition.clone() };
        let declared = model.table.as_ref().and_then(|stored| stored.declared.as_ref());
        // The options of `jdbc` would name the model's own rows.
        let declared = declared.filter(|it| !is_jdbc(it.storage.format.as_deref()));
        if let Some(declared) = declared.filter(|_| table.storage.format.is_none()) {
            table.storage = Storage { path: table.storage.path.take(), ..declared.storage.clone() };
        }
        Ok(())
    }

    /// Such a table keeps its definition itself, so its entry has only its place.
    fn create_transactional(
        &self,
        name: Name,
        mut table: CreateTable,
        folder: Option<&str>,
        rows: Option<Relation>,
    ) -> Result<Entry> {
        let mut options = Options::from_iter(table.storage.options.clone());
        table.storage.options = table_format::Storage::new(&mut options).options().pairs().to_vec();
        let mut definition = std::mem::take(&mut table.definition);
        let is_path = self.as_path(&table.name).is_some();
        let mode = match (table.if_exists, &rows) {
            (_, None) if definition.columns.is_empty() => WriteKind::CreateIfMissing,
            (IfExists::Replace | IfExists::Alter, _) => WriteKind::Replace,
            (IfExists::Keep, _) if is_path => WriteKind::CreateIfMissing,
            (_, None) if !is_path => WriteKind::CreateIfMissing,
            _ => WriteKind::Create,
        };
        if let Some(rows) = &rows {
            definition.columns = self.analyze(rows)?.output().iter().map(definition_of).collect();
        }
        let (declared, checks_columns) = (definition.clone(), rows.is_none() && !is_path);
        let entry = self.open_table(name, table, folder)?;
        let write =
            Write { rows, mode, definition, merges_schema: false, policy: Policy::Exact, options };
        self.change(&entry, "CREATE TABLE", |table| {
            table.save(write.with_policy_of_options()?, self.engine)?;
            if checks_columns { check_agrees(&declared, &table.definition()?) } else { Ok(()) }
        })?;
        Ok(entry)
    }

    fn create_plain(
        &self,
        slot: &Slot,
        mut table: CreateTable,
        folder: Option<&str>,
        rows: Option<Relation>,
    ) -> Result<Entry> {
        if folder.is_some() {
            table.storage.format.get_or_insert(DEFAULT_FORMAT.into());
        }
        let adopts_files = rows.is_none() && table.definition.columns.is_empty();
        self.complete(&mut table, rows.as_ref())?;
        let (storage, schema) =
            (self.with_folder(&table.storage, folder)?, table.definition.schema());
        let by_name = |field: &Field| {
            Expression::new(ExpressionKind::Column(vec![field.name.clone()]), Origin::Unknown)
        };
        let mode = match (&rows, slot.if_exists) {
            (None, _) => SaveMode::Ignore,
            (_, IfExists::Replace | IfExists::Alter) => SaveMode::Overwrite,
            _ => SaveMode::ErrorIfExists,
        };
        let rows = rows.map_or_else(
            || no_rows(&schema),
            |rows| {
                let (origin, columns) = (rows.origin.clone(), schema.iter().map(by_name).collect());
                Relation::new(RelationKind::Project(rows, columns), origin)
            },
        );
        let entry = self.open_table(slot.name.clone(), table.clone(), folder)?;
        match &entry.table {
            Some(stored) if storage.path.is_none() => {
                self.check_fits_memory(&storage)?;
                self.engine.write_rows(&rows, &[], &|rows| {
                    stored.table.write(&WriteMode::Overwrite, rows)
                })?;
                self.notify(format!(
                    "table `{}` has no LOCATION, so it is in memory and ends with this session",
                    slot.name
                ));
            }
            _ if adopts_files => {}
            _ => {
                let files = self.declared_files(&storage, &table.definition)?;
                self.engine
                    .write_rows(&rows, &files.locations(), &|rows| files.save(mode, rows))?;
            }
        }
        self.analyze(&entry.relation).map(|_| entry)
    }

    pub(super) fn check_defaults(&self, columns: &[ColumnDefinition]) -> Result<()> {
        let cast = |column: &ColumnDefinition| {
            let default = &column.default.as_ref()?.expression;
            Some(ExpressionBuilder(&default.origin).cast(default, column.field.data_type.clone()))
        };
        let defaults = RelationKind::Project(
            no_rows(&Schema::default()),
            columns.iter().filter_map(cast).collect(),
        );
        self.analyze(&Relation::new(defaults, Origin::Unknown)).map(drop)
    }

    fn check_fits_memory(&self, storage: &Storage) -> Result<()> {
        storage
            .format
            .as_deref()
            .map(|name| self.catalog.format_choice().named(name))
            .transpose()?;
        match storage.options.is_empty() {
            true => Ok(()),
            false => Err(Error::analysis("OPTIONS are for files; give the table a LOCATION")),
        }
    }

    /// Takes the columns from the `rows` or the files if there are none, checks them, and orders them
    /// as a reader of the folders finds them.
    fn complete(&self, table: &mut CreateTable, rows: Option<&Relation>) -> Result<()> {
        let TableDefinition { columns, partition_by, constraints, .. } = &mut table.definition;
        if !constraints.is_empty() || columns.iter().any(|column| column.generated.is_some()) {
            return Err(Error::analysis("constraints and generated columns need USING delta"));
        } else if let Some(rows) = rows {
            *columns = self.analyze(rows)?.output().iter().map(definition_of).collect();
        } else if columns.is_empty() {
            let files = self.undeclared_files(&table.storage)?;
            let schema =
                self.engine.session_context().context.runtime.supervise(|| files.schema())?;
            *columns = TableDefinition::from(&schema).columns;
            if partition_by.is_empty() {
                partition_by.extend(files.partition_columns()?.iter().map(|it| it.name.clone()));
            }
        }
        let schema = columns.iter().map(|column| column.field.clone()).collect();
        refuse_equal_names(&schema, str::to_lowercase)?;
        if let Some(unknown) = partition_by.iter().find(|name| schema.position(name).is_none()) {
            return Err(unknown_column(&schema, unknown));
        }
        let is_twice =
            |at: usize| partition_by[..at].iter().any(|it| same_name(it, &partition_by[at]));
        if let Some(at) = (0..partition_by.len()).find(|&at| is_twice(at)) {
            return Err(Error::analysis(format_args!(
                "cannot partition by `{}` twice",
                partition_by[at]
            )));
        }
        self.check_defaults(columns)?;
        columns
            .sort_by_key(|it| partition_by.iter().position(|name| same_name(name, &it.field.name)));
        Ok(())
    }
}

/// The folder of a table that is replaced by one of its own format, and so keeps its history.
fn folder_with_history(slot: &Slot, new: &Storage) -> Option<String> {
    let existing = slot.existing.as_ref()?;
    let old = existing.table.as_ref()?.declared.as_ref()?.storage.format.as_ref()?;
    let is_same = new.path.is_none() && same_name(old, new.format.as_ref()?);
    existing.record.as_ref()?.folder.clone().filter(|_| is_same)
}

/// Fails if a statement says something of a table at a location that is not so.
pub(super) fn check_agrees(declared: &TableDefinition, found: &TableDefinition) -> Result<()> {
    let names = |it: &TableDefinition| {
        let columns = it.columns.iter().map(|column| column.field.name.to_lowercase());
        Vec::from_iter(columns.chain(it.partition_by.iter().map(|name| name.to_lowercase())))
    };
    let has_property = |(key, value): (&String, &String)| {
        let mut own = found.properties.iter();
        own.any(|own| own.0.eq_ignore_ascii_case(key) && own.1.eq_ignore_ascii_case(value))
            || key.to_ascii_lowercase().ends_with("version")
    };
    let has_columns = declared.columns.is_empty() || names(declared) == names(found);
    if has_columns && declared.properties.iter().all(has_property) {
        return Ok(());
    }
    Err(Error::analysis(
        "the table at that location has other columns, partitions or properties; leave them out to \
         use it as it is",
    ))
}
