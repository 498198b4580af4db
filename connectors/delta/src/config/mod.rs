//! A table's protocol and metadata, and the rules for changing them.

pub(crate) mod definition;
pub(crate) mod properties;
mod protocol;
pub(crate) mod schema;

use std::collections::HashSet;

use firesteel_core::{DataType, Error, Field, Result, Schema};
use firesteel_formats::table_format::FieldMapping;
use firesteel_plan::unresolved::unknown_column;
use firesteel_sql::{Constraint, TableDefinition};
use uuid::Uuid;

use self::definition::{CHAR_TYPE, CONSTRAINT, DEFAULT, GENERATED};
use self::properties::{CHANGE_FEED, MAX_COLUMN_ID};
use self::schema::{ColumnMapping, ID, PHYSICAL_NAME, StructField, Type};
use crate::actions::{FileFormat, Metadata, Protocol};
use crate::change_feed::FEED_COLUMNS;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Config {
    pub protocol: Protocol,
    pub metadata: Metadata,
    /// The schema. A change to it reaches `metadata` once it is [settled](Self::settle).
    pub fields: Vec<StructField>,
}

impl Config {
    pub(crate) fn new(protocol: Protocol, metadata: Metadata) -> Result<Self> {
        protocol.check_readable()?;
        if !metadata.format.provider.eq_ignore_ascii_case("parquet") {
            return Err(Error::unsupported(format_args!(
                "the file format `{}`",
                metadata.format.provider
            )));
        }
        Ok(Self { fields: schema::parse(&metadata.schema_string)?, protocol, metadata })
    }

    /// That of a table that is yet to be defined.
    pub(crate) fn empty() -> Self {
        let metadata = Metadata {
            id: Uuid::new_v4().to_string(),
            format: FileFormat { provider: "parquet".to_owned(), ..FileFormat::default() },
            created_time: Some(crate::now()),
            ..Metadata::default()
        };
        Self { protocol: Protocol::initial(), metadata, fields: Vec::new() }
    }

    /// Takes the columns and the partitioning of `table`, and adds whatever else it says.
    pub(crate) fn define(&mut self, table: &TableDefinition) -> Result<()> {
        self.fields = table.columns.iter().map(StructField::of_column).collect::<Result<_>>()?;
        let schema = table.schema();
        let own_name = |name: &str| match schema.position(name) {
            Some(at) => Ok(schema[at].name.to_string()),
            None => Err(unknown_column(&schema, name)),
        };
        self.metadata.partition_columns =
            table.partition_by.iter().map(|it| own_name(it)).collect::<Result<_>>()?;
        self.metadata.description = table.comment.clone().or(self.metadata.description.take());
        table.constraints.iter().try_for_each(|constraint| self.add_constraint(constraint))?;
        self.set_properties(&table.properties)
    }

    pub(crate) fn add_constraint(
        &mut self,
        Constraint { name, condition }: &Constraint,
    ) -> Result<()> {
        self.protocol.require("checkConstraints");
        let key = format!("{CONSTRAINT}{}", name.to_lowercase());
        match self.metadata.configuration.insert(key, Some(condition.text.clone())) {
            Some(_) => Err(Error::analysis(format_args!(
                "constraint `{name}` exists already; drop it first"
            ))),
            None => Ok(()),
        }
    }

    /// Checks what has changed since `old`, maps the new columns, and upgrades the protocol to suit.
    pub(crate) fn settle(&mut self, old: Option<&Self>) -> Result<()> {
        if old.is_some_and(|old| old == self) {
            return Ok(());
        }
        self.map_columns(old)?;
        self.check_columns()?;
        let schema = self.schema()?;
        let has_text = |key| self.fields.iter().any(|field| field.text(key).is_some());
        let has_local_times =
            DataType::Struct(schema).contains(&|it| matches!(it, DataType::TimestampNtz(_)));
        let needs = [
            ("columnMapping", self.column_mapping() != ColumnMapping::None),
            ("generatedColumns", has_text(GENERATED)),
            ("invariants", self.fields.iter().any(|field| !field.nullable)),
            ("allowColumnDefaults", has_text(DEFAULT)),
            ("timestampNtz", has_local_times),
        ];
        needs
            .iter()
            .filter(|(_, is_needed)| *is_needed)
            .for_each(|(it, _)| self.protocol.require(it));
        if old.is_none_or(|old| old.fields != self.fields) {
            let root = Type::Struct { fields: self.fields.clone() };
            self.metadata.schema_string = serde_json::to_string(&root).map_err(Error::internal)?;
        }
        // A schema that nests too deeply could not be read back.
        Self::new(self.protocol.clone(), self.metadata.clone())?.check_writable()
    }

    /// Gives an id and a physical name to each column that lacks them.
    fn map_columns(&mut self, old: Option<&Self>) -> Result<()> {
        let (before, now) = (old.map(Self::column_mapping), self.column_mapping());
        let is_upgrade = before == Some(ColumnMapping::None) && now == ColumnMapping::Name;
        if before.is_some_and(|before| before != now) && !is_upgrade {
            return Err(Error::unsupported(
                "any change of a table's column mapping but from `none` to `name`",
            ));
        } else if now == ColumnMapping::None {
            return Ok(());
        }
        let mut last_id = old.and_then(|old| old.number(MAX_COLUMN_ID)).unwrap_or(0);
        schema::visit(&mut self.fields, &mut |field| {
            last_id = last_id.max(field.metadata.get(ID).and_then(|id| id.as_i64()).unwrap_or(0));
        });
        schema::visit(&mut self.fields, &mut |field| {
            if !field.metadata.contains_key(ID) {
                last_id += 1;
                // The files that are there have the columns under their present names.
                let name =
                    if is_upgrade { field.name.clone() } else { format!("col-{}", Uuid::new_v4()) };
                field.metadata.insert(ID.to_owned(), last_id.into());
                field.set_text(PHYSICAL_NAME, Some(&name));
            }
        });
        self.metadata.configuration.insert(MAX_COLUMN_ID.to_owned(), Some(last_id.to_string()));
        Ok(())
    }

    fn check_columns(&mut self) -> Result<()> {
        let mut twice = equal_name(&self.fields);
        schema::visit(&mut self.fields, &mut |field| {
            twice = twice.take().or(field.kind.structs().into_iter().find_map(|it| equal_name(it)));
        });
        let reserved =
            FEED_COLUMNS.iter().find(|it| schema::position(&self.fields, it.0).is_some());
        let partitions = self.partition_positions()?;
        let is_unfit =
            |at: &&usize| !matches!(&self.fields[**at].kind, Type::Primitive(it) if it != "binary");
        let loses_lengths = |field: &&StructField| {
            field.text(CHAR_TYPE).is_some()
                && field.column().is_ok_and(|it| it.text_types.is_empty())
        };
        let problem = if let Some(name) = twice {
            format!("two columns are called `{name}`; give one an alias")
        } else if let Some((name, _)) = reserved.filter(|_| self.is_on(CHANGE_FEED)) {
            format!("the change feed needs the name `{name}`; rename that column")
        } else if let Some(at) = partitions.iter().find(is_unfit) {
            format!("cannot partition by `{}`, which is binary or nested", self.fields[*at].name)
        } else if let Some(field) = self.fields.iter().find(loses_lengths) {
            format!("the members of `{}` cannot change, as it holds char or varchar", field.name)
        } else if HashSet::<&usize>::from_iter(&partitions).len() < partitions.len() {
            "cannot partition by a column twice".to_owned()
        } else if partitions.len() == self.fields.len() {
            "there is no column left to store in the files".to_owned()
        } else {
            return Ok(());
        };
        Err(Error::analysis(problem))
    }

    pub(crate) fn check_writable(&self) -> Result<()> {
        self.protocol.check_writable()?;
        let is_identity = |it: &&StructField| it.metadata.contains_key("delta.identity.start");
        match self.fields.iter().find(is_identity) {
            Some(field) => Err(Error::unsupported(format_args!(
                "writing the identity column `{}`",
                field.name
            ))),
            None => Ok(()),
        }
    }

    pub(crate) fn schema(&self) -> Result<Schema> {
        self.fields.iter().map(StructField::logical).collect()
    }

    /// The columns, and how a reader finds each in a file.
    pub(crate) fn columns(&self) -> Result<Vec<(Field, FieldMapping)>> {
        let mapping = self.column_mapping();
        let column = |it: &StructField| {
            Ok((it.logical()?, it.mapping(mapping, mapping == ColumnMapping::Id)))
        };
        self.fields.iter().map(column).collect()
    }

    pub(crate) fn partition_positions(&self) -> Result<Vec<usize>> {
        let position = |name: &String| {
            let missing = || {
                Error::analysis(format_args!(
                    "the table is partitioned by `{name}`, so it needs that column"
                ))
            };
            schema::position(&self.fields, name).ok_or_else(missing)
        };
        self.metadata.partition_columns.iter().map(position).collect()
    }
}

fn equal_name(fields: &[StructField]) -> Option<String> {
    let mut names = HashSet::new();
    fields.iter().find(|field| !names.insert(field.name.to_lowercase())).map(|it| it.name.clone())
}
