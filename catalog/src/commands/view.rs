//! `CREATE VIEW`.

use std::sync::Arc;

use firesteel_core::{Error, Result, Schema, same_name};
use firesteel_plan::unresolved::{
    CATALOG, Expression, ExpressionKind, Name, Relation, RelationKind, deferred, unknown_column,
};
use firesteel_sql::{ColumnDefinition, CreateView, IfExists, Storage, TableDefinition, TableName};

use super::lookup::{named, temporary_name};
use super::slot::Slot;
use super::table::absolute;
use super::{Commands, no_rows, refuse_equal_names};
use crate::entry::key_of;
use crate::text_length::padded_table;
use crate::transactional::is_jdbc;
use crate::warehouse::Record;
use crate::{Entry, is_from_inferred_json};

type Bindings = Vec<(TableName, TableName)>;

impl Commands<'_> {
    /// As in Spark, the view looks up the views and tables that it reads each time that it is used, in
    /// the database that is current now. Its query names `tables`.
    pub fn create_view(&self, mut view: CreateView, tables: &[TableName]) -> Result<()> {
        let slot = self.slot(&view.name, view.if_exists, true, view.is_temporary)?;
        let Some(slot) = slot else { return Ok(()) };
        view.name = slot.qualified_name();
        let altered = slot.existing.as_ref().filter(|_| view.if_exists == IfExists::Alter);
        if let Some(old) = altered.and_then(|entry| entry.view.as_ref()) {
            (view.comment, view.properties) = (old.comment.clone(), old.properties.clone());
        }
        let is_stored = slot.database.is_some() && !self.catalog.warehouse.is_in_memory();
        let bindings = tables.iter().map(|it| Ok((it.clone(), self.meaning(it, is_stored)?)));
        let bindings: Bindings = bindings.collect::<Result<_>>()?;
        let columns = match self.columns_over_known_views(&view, &bindings) {
            Some(columns) => columns,
            None => self.check_view(&view, self.bound(&view.query, &bindings))?,
        };
        let names = columns.iter().map(|field| field.name.to_string()).filter(|_| is_stored);
        let (sql, is_view) = (view.to_string(), true);
        let record =
            Record { is_view, sql, bindings, columns: names.collect(), ..Record::default() };
        let has_own_names = view.columns.is_empty();
        let entry = self.open_view(slot.name.clone(), view, &record);
        let key = key_in(&slot);
        if slot.existing.is_some() && self.catalog.leads_to(entry.reads.clone(), &key) {
            let message =
                format_args!("view `{}` would read itself; give it another name", slot.name);
            return Err(Error::analysis(message));
        }
        if self.fill(&slot, entry, record)? && has_own_names {
            self.catalog.set_view_columns(key, columns);
        }
        Ok(())
    }

    pub(super) fn open_view(&self, name: Name, view: CreateView, record: &Record) -> Entry {
        let query = with_columns(self.bound(&view.query, &record.bindings), &record.columns);
        let reads = record.bindings.iter().flat_map(|(written, meant)| {
            // A temporary entry may yet take a name, or leave it to a lasting one.
            [key_of(written), key_of(&self.catalog.full_name(meant))]
        });
        let entry = Entry::view(name, aliased(query, &view));
        Entry { reads: reads.collect(), view: Some(Arc::new(view)), ..entry }
    }

    /// The name that means the same as `name` in another database or working directory.
    fn meaning(&self, name: &[Name], is_stored: bool) -> Result<TableName> {
        if let Some((_, path)) = self.as_path(name) {
            let path = self.qualify(path)?;
            let path = if is_stored { absolute(&path)? } else { path };
            return Ok(vec![name[0].clone(), path.into()]);
        }
        let is_temporary = self.find(name)?.is_some_and(|entry| entry.record.is_none());
        if is_temporary && is_stored {
            return Err(Error::analysis(format_args!(
                "a view that lasts cannot read `{}`, which is temporary; use CREATE TEMP VIEW",
                name.join(".")
            )));
        }
        let is_bare = is_temporary && temporary_name(name).is_some();
        Ok(if is_bare { name.to_vec() } else { self.catalog.full_name(name) })
    }

    /// Files are bound themselves, so that their columns are settled once.
    fn bound(&self, query: &Relation, bindings: &Bindings) -> Relation {
        let bind = |(written, meant): &(TableName, TableName)| {
            let files = self.as_path(meant).and_then(|(format, path)| {
                // A local path that another session stored must not move to this one's default.
                let would_move =
                    path.starts_with('/') && !self.qualify(path).is_ok_and(|it| it == path);
                let path = if would_move { format!("file://{path}").into() } else { path.into() };
                self.find_relation(&[format.into(), path])
            });
            let rows = files.or_else(|| (written != meant).then(|| named(meant.clone())))?;
            Some((written.clone(), rows))
        };
        let kind = RelationKind::Bound(query.clone(), bindings.iter().filter_map(bind).collect());
        Relation::new(kind, query.origin.clone())
    }

    /// The columns of `query`, if it suits the `view`.
    fn check_view(&self, view: &CreateView, query: Relation) -> Result<Schema> {
        let plan = self.analyze(&aliased(query.clone(), view))?;
        // JSON keys may differ only in letter case, and a view of them stores nothing.
        let has_keys = is_from_inferred_json(&plan, &plan.output());
        refuse_equal_names(
            &plan.schema(),
            if has_keys { str::to_owned } else { str::to_lowercase },
        )?;
        Ok(if view.columns.is_empty() { plan } else { self.analyze(&query)? }.schema())
    }

    /// Checks the query with empty tables in place of the views that it reads, so that a view does not
    /// cost as much as all those below it.
    fn columns_over_known_views(&self, view: &CreateView, bindings: &Bindings) -> Option<Schema> {
        let stand_in = |(written, meant): &(TableName, TableName)| {
            Some((written.clone(), no_rows(&self.catalog.view_columns(&key_of(meant))?)))
        };
        let stand_ins = Some(Vec::from_iter(bindings.iter().filter_map(stand_in)));
        let kind = RelationKind::Bound(view.query.clone(), stand_ins.filter(|it| !it.is_empty())?);
        self.check_view(view, Relation::new(kind, view.query.origin.clone())).ok()
    }

    /// `CREATE VIEW .. USING`, which is always temporary.
    pub fn create_file_view(
        &self,
        name: &[Name],
        if_exists: IfExists,
        columns: Vec<ColumnDefinition>,
        storage: &Storage,
    ) -> Result<()> {
        let Some(slot) = self.slot(name, if_exists, true, true)? else { return Ok(()) };
        if is_jdbc(storage.format.as_deref()) {
            if !columns.is_empty() {
                return Err(Error::analysis("jdbc has its own columns; use `customSchema`"));
            }
            self.catalog.insert(self.jdbc_view(slot.name, storage)?);
            return Ok(());
        }
        let definition = TableDefinition { columns, ..TableDefinition::default() };
        let files = self.files(&self.qualify_storage(storage)?, &definition)?;
        let files = padded_table(files, &definition.columns);
        self.analyze(&files)?;
        self.catalog.insert(Entry::view(slot.name, files));
        Ok(())
    }
}

fn key_in(slot: &Slot) -> Name {
    let catalog = slot.database.iter().map(|_| CATALOG.into());
    key_of(&Vec::from_iter(catalog.chain(slot.qualified_name())))
}

fn aliased(query: Relation, view: &CreateView) -> Relation {
    let (name, origin) = (view.name.last().cloned().unwrap_or_default(), query.origin.clone());
    Relation::new(RelationKind::Alias(query, name, view.columns.clone()), origin)
}

/// `query` with just the columns that it once had, if those are known: a `*` does not grow.
fn with_columns(query: Relation, names: &[String]) -> Relation {
    if names.is_empty() {
        return query;
    }
    let (names, origin) = (names.to_vec(), query.origin.clone());
    deferred(vec![query], origin.clone(), move |mut inputs, schemas| {
        let input = inputs.remove(0);
        if schemas[0].iter().map(|field| &*field.name).eq(&names) {
            return Ok(input);
        }
        let (schema, mut taken) = (&schemas[0], vec![false; schemas[0].len()]);
        // Columns of one name keep their order.
        let mut column = |name: &String| {
            let now = schema.iter().filter(|field| same_name(&field.name, name)).count();
            if now > names.iter().filter(|other| same_name(other, name)).count() {
                return Err(Error::analysis(format_args!(
                    "the view's query has gained another column `{name}`; create the view again"
                )));
            }
            let at = (0..schema.len()).find(|&at| !taken[at] && same_name(&schema[at].name, name));
            let at = at.ok_or_else(|| unknown_column(schema, name))?;
            taken[at] = true;
            Ok(Expression::new(ExpressionKind::Position(at), origin.clone()))
        };
        let columns = names.iter().map(&mut column).collect::<Result<_>>()?;
        Ok(Relation::new(RelationKind::Project(input, columns), origin.clone()))
    })
}
