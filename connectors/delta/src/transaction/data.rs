//! Writes a transaction's data files and change files.

use std::cell::Cell;

use firesteel_core::{DataType, Field, Result};
use firesteel_formats::table_format::{DataFileWriter, WrittenFile, join};
use firesteel_plan::unresolved::{ExpressionBuilder, ExpressionKind, Relation, RelationKind};

use super::Transaction;
use crate::actions::{Action, Add};
use crate::change_feed::CHANGE_TYPE;
use crate::config::properties::INDEXED_COLUMNS;
use crate::config::schema::ColumnMapping;
use crate::files::statistics;
use crate::log::Root;

pub(crate) const CHANGE_FOLDER: &str = "_change_data";
const DEFAULT_INDEXED_COLUMNS: i64 = 32;

impl Transaction<'_> {
    /// Writes `rows`, which start with the table's columns, and adds the files. Gives them, and how
    /// many rows they have.
    pub(crate) fn write(&mut self, rows: Relation, data_change: bool) -> Result<(Vec<Add>, u64)> {
        let (files, count) = self.write_files(rows, "", None)?;
        let files = Vec::from_iter(files.into_iter().map(|file| Add { data_change, ..file }));
        files.iter().for_each(|file| self.add(file.clone()));
        Ok((files, count))
    }

    /// Writes rows of the change feed: the table's columns, and then the kind of change.
    pub(crate) fn write_changes(&mut self, rows: Relation) -> Result<()> {
        let kind = Field::new(CHANGE_TYPE, DataType::String);
        for file in self.write_files(rows, CHANGE_FOLDER, Some(kind))?.0 {
            let file = Add { modification_time: None, stats: None, ..file };
            self.actions.push(Action { cdc: Some(Box::new(file)), ..Action::default() });
        }
        Ok(())
    }

    fn write_files(
        &mut self,
        rows: Relation,
        folder: &str,
        last: Option<Field>,
    ) -> Result<(Vec<Add>, u64)> {
        let (root, config) = (&self.log.root, self.config.clone());
        let (mapping, partitions) = (config.column_mapping(), config.partition_positions()?);
        let fields = config.fields.iter().map(|field| field.physical(mapping)).chain(last.map(Ok));
        let fields = fields.collect::<Result<Vec<_>>>()?;
        let stored = Vec::from_iter((0..config.fields.len()).filter(|at| !partitions.contains(at)));
        let mapped = stored.iter().filter(|_| mapping != ColumnMapping::None);
        let path = root.storage.resolve(&join(&root.path, folder))?;
        let writer = DataFileWriter {
            storage: &root.storage,
            folder: &path,
            partition_by: partitions.iter().map(|&at| fields[at].name.to_string()).collect(),
            mappings: mapped.map(|&at| config.fields[at].mapping(mapping, true)).collect(),
            options: self.options.clone(),
        };
        let written = Cell::new(Vec::new());
        self.engine.write_rows(&as_stored(rows, &fields), &[], &|rows| {
            writer.write(rows, &root.session.now()).map(|files| written.set(files))
        })?;
        let written = written.into_inner();
        self.written.extend(written.iter().map(|file| join(&path, &file.path)));

        let indexed = config.number(INDEXED_COLUMNS).unwrap_or(DEFAULT_INDEXED_COLUMNS);
        let indexed = stored.iter().take(usize::try_from(indexed).unwrap_or(usize::MAX));
        let describe = |file: &WrittenFile| {
            let values = partitions.iter().zip(&file.partition).map(|(&at, text)| {
                let is_instant = matches!(fields[at].data_type, DataType::Timestamp(_));
                let text = text
                    .as_ref()
                    .map(|text| if is_instant { iso_instant(text) } else { text.clone() });
                (fields[at].name.to_string(), text)
            });
            let zones = indexed.clone().map(|&at| &*fields[at].name).zip(&file.zones);
            Add {
                path: Root::uri_of(&join(folder, &file.path)),
                partition_values: values.collect(),
                size: file.size as i64,
                modification_time: Some(crate::now()),
                stats: Some(statistics::format(file.rows, zones)),
                ..Add::default()
            }
        };
        Ok((written.iter().map(describe).collect(), written.iter().map(|file| file.rows).sum()))
    }
}

/// The first columns of `rows`, with the names and types of `fields`.
fn as_stored(rows: Relation, fields: &[Field]) -> Relation {
    let origin = rows.origin.clone();
    let build = ExpressionBuilder(&origin);
    let column = |(at, Field { name, data_type }): (usize, &Field)| {
        let value = build.cast(&build.node(ExpressionKind::Position(at)), data_type.clone());
        build.node(ExpressionKind::Alias(value, vec![name.clone()]))
    };
    Relation::new(
        RelationKind::Project(rows, fields.iter().enumerate().map(column).collect()),
        origin.clone(),
    )
}

/// `2026-03-01 08:30:00.5Z` as the protocol spells it: `2026-03-01T08:30:00.500000Z`.
fn iso_instant(text: &str) -> String {
    let text = text.trim_end_matches('Z').replacen(' ', "T", 1);
    let (seconds, fraction) = text.split_once('.').unwrap_or((&text, ""));
    format!("{seconds}.{fraction:0<6}Z")
}
