//! `ALTER TABLE` and `ALTER VIEW`.

use std::sync::Arc;

use firesteel_core::{Error, ErrorKind, Origin, Result, same_name};
use firesteel_plan::table::WriteMode;
use firesteel_plan::unresolved::{
    ExpressionBuilder, ExpressionKind, Name, Relation, RelationKind, unknown_column,
};
use firesteel_sql::{
    Alteration, ColumnChange, CreateTable, IfExists, NewColumn, Properties, TableDefinition,
};

use super::slot::Slot;
use super::table::{absolute, entry_of, record_of};
use super::{Commands, refuse_equal_names};
use crate::Entry;
use crate::entry::StoredTable;
use crate::warehouse::Record;

/// The formats whose files name their columns, so that an added one is null in the old files.
const SELF_DESCRIBING: [&str; 3] = ["parquet", "ipc", "json"];

impl Commands<'_> {
    /// Changes a table or a view.
    pub fn alter(&self, name: &[Name], alteration: &Alteration) -> Result<()> {
        let entry = self.entry(name)?;
        let is_of_name = matches!(alteration, Alteration::Rename(_) | Alteration::SetLocation(_));
        if entry.transactional().is_some() && !is_of_name {
            return self
                .change(&entry, "ALTER TABLE", |table| table.alter(alteration, self.engine));
        } else if self.catalog.get(&entry.key()).is_none() {
            return Err(Error::unsupported(format_args!("this change to `{}`", entry.name)));
        }
        let slot = self.slot_after(&entry, alteration)?;
        let record = entry.record.as_deref().cloned().unwrap_or_default();
        let renamed = Entry { name: slot.name.clone(), cached: None, ..entry.clone() };
        let (new, record) = match (entry.table.as_deref(), entry.view.as_deref()) {
            (Some(table @ StoredTable { declared: Some(declared), .. }), _) => {
                let declared = CreateTable { name: slot.qualified_name(), ..declared.clone() };
                self.altered_table(&renamed, table, declared, alteration)?
            }
            (None, Some(view)) => {
                let mut view = view.clone();
                view.name = slot.qualified_name();
                if !is_of_name && !alter_notes(&mut view.comment, &mut view.properties, alteration)
                {
                    return Err(Error::analysis(format_args!("`{}` is a view", entry.name)));
                }
                let record = Record { sql: view.to_string(), ..record };
                (Entry { view: Some(Arc::new(view)), ..renamed }, record)
            }
            _ if matches!(alteration, Alteration::Rename(_)) => (renamed, record),
            _ => return Err(Error::analysis(format_args!("SQL did not define `{}`", entry.name))),
        };
        self.replace(&entry, new, &slot, record)
    }

    /// A new name of one part stays in the entry's database.
    fn slot_after(&self, entry: &Entry, alteration: &Alteration) -> Result<Slot> {
        let (mut name, mut if_exists) = (entry.full_name(), IfExists::Replace);
        if let Alteration::Rename(new) = alteration {
            name.truncate(name.len().saturating_sub(new.len()));
            name.extend(new.iter().cloned());
            if self.find(&name)?.is_some_and(|taken| taken.key() != entry.key()) {
                return Err(Error::analysis(format_args!("`{}` exists already", new.join("."))));
            }
        } else if entry.record.is_none() {
            if_exists = IfExists::Alter;
        }
        let slot = self.slot(&name, if_exists, false, entry.record.is_none())?;
        slot.ok_or_else(|| Error::internal("a slot that replaces is never kept"))
    }

    fn altered_table(
        &self,
        entry: &Entry,
        old: &StoredTable,
        mut declared: CreateTable,
        alteration: &Alteration,
    ) -> Result<(Entry, Record)> {
        let mut folder = entry.record.as_ref().and_then(|record| record.folder.clone());
        let CreateTable { definition, storage, .. } = &mut declared;
        let is_in_memory =
            folder.is_none() && storage.path.is_none() && old.transactional.is_none();
        let names_columns = storage
            .format
            .as_ref()
            .is_some_and(|format| SELF_DESCRIBING.iter().any(|known| same_name(known, format)));
        match alteration {
            _ if alter_notes(&mut definition.comment, &mut definition.properties, alteration) => {}
            Alteration::Rename(_) => {}
            Alteration::SetLocation(path) if !is_in_memory => {
                if let Some(old) = folder.take() {
                    let old = self.catalog.warehouse.path_of(&old)?;
                    self.notify(format!("the old files of `{}` stay in {old}", entry.name));
                }
                storage.path = Some(absolute(&self.qualify(path)?)?);
            }
            Alteration::AddColumns(columns) if names_columns || is_in_memory => {
                columns.iter().try_for_each(|column| add_column(definition, column))?;
            }
            Alteration::ChangeColumn(path, change) => change_column(definition, path, change)?,
            _ => return Err(needs_delta()),
        }
        self.check_defaults(&declared.definition.columns)?;
        let record = record_of(&declared, folder.clone());
        let name = entry.name.clone();
        if is_in_memory && !matches!(alteration, Alteration::AddColumns(_)) {
            return Ok((entry_of(name, declared, old.table.clone()), record));
        }
        let new = self.open_table(name, declared, folder.as_deref())?;
        match &new.table {
            Some(table) if is_in_memory => self.copy_rows(entry, table)?,
            _ => _ = self.analyze(&new.relation)?,
        }
        Ok((new, record))
    }

    /// Fills a table in memory with the rows of one that has fewer columns.
    fn copy_rows(&self, old: &Entry, new: &StoredTable) -> Result<()> {
        let (known, build) =
            (self.analyze(&old.relation)?.schema(), ExpressionBuilder(&Origin::Unknown));
        let schema = new.table.schema()?;
        let columns = schema.iter().map(|field| {
            let value =
                known.position(&field.name).map(|at| build.node(ExpressionKind::Position(at)));
            let value = value.unwrap_or_else(|| build.cast(&build.null(), field.data_type.clone()));
            build.node(ExpressionKind::Alias(value, vec![field.name.clone()]))
        });
        let rows = RelationKind::Project(old.relation.clone(), columns.collect());
        self.write_table(new, &Relation::new(rows, Origin::Unknown), &WriteMode::Overwrite)
    }
}

/// Applies `alteration` if it concerns the comment or the properties, and says whether it did.
fn alter_notes(
    comment: &mut Option<String>,
    properties: &mut Properties,
    alteration: &Alteration,
) -> bool {
    match alteration {
        Alteration::SetComment(new) => comment.clone_from(new),
        Alteration::SetProperties(new) => properties.extend(new.clone()),
        Alteration::UnsetProperties(keys) => properties.retain(|key, _| !keys.contains(key)),
        _ => return false,
    }
    true
}

/// The partition columns stay last.
fn add_column(table: &mut TableDefinition, new: &NewColumn) -> Result<()> {
    let NewColumn { parent, column, position } = new;
    if !parent.is_empty() || position.is_some() || column.generated.is_some() {
        return Err(needs_delta());
    }
    column.check_can_be_added()?;
    table.columns.insert(table.columns.len() - table.partition_by.len(), column.clone());
    refuse_equal_names(&table.schema(), str::to_lowercase)
}

fn change_column(table: &mut TableDefinition, path: &[Name], change: &ColumnChange) -> Result<()> {
    let ([name], schema) = (path, table.schema()) else { return Err(needs_delta()) };
    let position = schema.position(name).ok_or_else(|| unknown_column(&schema, name))?;
    let column = &mut table.columns[position];
    match change {
        ColumnChange::Comment(comment) => column.comment = Some(comment.clone()),
        ColumnChange::Default(default) => column.default.clone_from(default),
        ColumnChange::NotNull(false) => column.not_null = false,
        _ => return Err(needs_delta()),
    }
    Ok(())
}

fn needs_delta() -> Error {
    let message = "the table's files cannot follow this change; it needs a table USING delta";
    Error::new(ErrorKind::Unsupported, message)
}
