//! `DESCRIBE` and `SHOW` of databases, tables and views.

use firesteel_core::{DataType, Error, Origin, Result, Value, same_name};
use firesteel_plan::unresolved::{
    CATALOG, GLOBAL_DATABASE, Name, Ordering, Relation, RelationKind, unknown_column,
};
use firesteel_sql::{
    ColumnDefinition, CreateTable, Properties, TableAspect, TableDefinition, parse_expression,
    quoted_name, quoted_string,
};

use super::lookup::named;
use super::table::without_credentials;
use super::{Commands, table_of};
use crate::Entry;
use crate::transactional::is_jdbc;

const COLUMN_TITLES: [&str; 3] = ["col_name", "data_type", "comment"];
const INFO_TITLES: [&str; 2] = ["info_name", "info_value"];

impl Commands<'_> {
    /// `DESCRIBE` of a query.
    pub fn describe(&self, query: &Relation) -> Result<Relation> {
        let columns = TableDefinition::from(&self.analyze(query)?.schema()).columns;
        strings(COLUMN_TITLES, columns.iter().map(column_row))
    }

    /// `DESCRIBE` or `SHOW` of something about a table, a view or some files.
    pub fn describe_table(&self, name: &[Name], aspect: &TableAspect) -> Result<Relation> {
        let entry = self.find_anywhere(name)?;
        let mut definition = match entry.as_ref().and_then(|entry| entry.table.as_ref()) {
            Some(table) => table.definition()?,
            None => (&self.analyze(&named(name.to_vec()))?.schema()).into(),
        };
        if let Some(view) = entry.as_ref().and_then(|entry| entry.view.as_ref()) {
            (definition.comment, definition.properties) =
                (view.comment.clone(), view.properties.clone());
        }
        let columns = definition.columns.iter();
        match aspect {
            TableAspect::Columns(None) => strings(COLUMN_TITLES, columns.map(column_row)),
            TableAspect::Columns(Some(name)) => {
                let schema = definition.schema();
                let position =
                    schema.position(name).ok_or_else(|| unknown_column(&schema, name))?;
                let values = column_row(&definition.columns[position]);
                strings(
                    INFO_TITLES,
                    COLUMN_TITLES.into_iter().zip(values).map(|(it, value)| [it.into(), value]),
                )
            }
            TableAspect::ColumnNames => {
                strings(["col_name"], columns.map(|it| [(*it.field.name).into()]))
            }
            TableAspect::Extended => {
                strings(COLUMN_TITLES, self.extended(&self.entry(name)?, &definition)?)
            }
            TableAspect::Definition => strings(
                ["createtab_stmt"],
                [[statement_of(&self.entry(name)?, definition)?.into()]],
            ),
            TableAspect::Partitions => partitions(name, &definition),
            TableAspect::Properties(None) => strings(
                ["key", "value"],
                definition.properties.into_iter().map(|it| [it.0.into(), it.1.into()]),
            ),
            TableAspect::Properties(Some(key)) => {
                let value = definition.properties.remove(key);
                strings(["key", "value"], [[key.as_str().into(), value.into()]])
            }
        }
    }

    fn extended(&self, entry: &Entry, definition: &TableDefinition) -> Result<Vec<[Value; 3]>> {
        let heading = |text: &str| [text.into(), "".into(), "".into()];
        let mut rows = Vec::from_iter(definition.columns.iter().map(column_row));
        if !definition.partition_by.is_empty() {
            rows.push(heading("# Partition Information"));
            let column =
                |name: &Name| definition.columns.iter().find(|it| same_name(&it.field.name, name));
            let row = |name: &Name| column(name).map_or_else(|| heading(name), column_row);
            rows.extend(definition.partition_by.iter().map(row));
        }
        let (record, declared) =
            (entry.record.as_deref(), entry.table.as_ref().and_then(|it| it.declared.as_ref()));
        let folder = record.and_then(|record| record.folder.as_deref());
        let storage = declared
            .map(|it| self.with_folder(&it.storage, folder))
            .transpose()?
            .unwrap_or_default();
        let kind = match &entry.table {
            None => "VIEW",
            Some(_) if is_jdbc(storage.format.as_deref()) => "EXTERNAL",
            Some(_) if folder.is_some() || declared.is_some() && storage.path.is_none() => {
                "MANAGED"
            }
            Some(_) => "EXTERNAL",
        };
        let details = [
            ("Catalog", record.map(|_| CATALOG.to_owned())),
            ("Database", record.map(|record| record.database.clone())),
            ("Table", Some(entry.name.to_string())),
            ("Type", Some(kind.to_owned())),
            ("Provider", storage.format.as_deref().map(str::to_lowercase)),
            ("Comment", definition.comment.clone()),
            ("View Text", entry.view.as_ref().map(|view| view.text.clone())),
            ("Location", storage.path),
            ("Table Properties", format_properties(&definition.properties)),
        ];
        rows.extend([heading(""), heading("# Detailed Table Information")]);
        rows.extend(
            details
                .into_iter()
                .filter_map(|(name, value)| Some([name.into(), value?.into(), "".into()])),
        );
        Ok(rows)
    }

    /// `DESCRIBE DATABASE`.
    pub fn describe_database(&self, name: &[Name]) -> Result<Relation> {
        let database = self.database(name)?;
        let details = [
            ("Catalog Name", Some(CATALOG.to_owned())),
            ("Namespace Name", Some(database.name.clone())),
            ("Comment", database.comment.clone()),
            ("Location", self.catalog.warehouse.location_of(&database)?),
            ("Properties", format_properties(&database.properties)),
        ];
        strings(
            INFO_TITLES,
            details.map(|(name, value)| [name.into(), value.unwrap_or_default().into()]),
        )
    }

    /// `SHOW CATALOGS`.
    pub fn show_catalogs(&self) -> Result<Relation> {
        let names = [CATALOG.to_owned()].into_iter().chain(self.catalog.catalog_names());
        strings(["catalog"], names.map(|name| [name.into()]))
    }

    /// `SHOW DATABASES`.
    pub fn show_databases(&self) -> Result<Relation> {
        let namespace = self.catalog.namespace();
        let mut names = match self.catalog.catalog(&namespace[0]) {
            _ if let Some((catalog, _)) = self.catalog.transactional_catalog(&namespace) => {
                catalog.databases()?
            }
            None => self.catalog.database_names()?,
            Some(catalog) => {
                let names = catalog.names();
                names.iter().filter_map(|name| Some(name.rsplit_once('.')?.0.to_owned())).collect()
            }
        };
        names.sort_by_key(|name| name.to_lowercase());
        names.dedup();
        strings(["namespace"], names.into_iter().map(|name| [name.to_lowercase().into()]))
    }

    /// `SHOW CURRENT DATABASE`.
    pub fn show_current_database(&self) -> Result<Relation> {
        let namespace = self.catalog.namespace();
        strings(
            ["catalog", "namespace"],
            [[(*namespace[0]).into(), namespace[1..].join(".").into()]],
        )
    }

    /// `SHOW TABLES`, or `SHOW VIEWS`. Both list the temporary ones too.
    pub fn show_tables(&self, database: &[Name], only_views: bool) -> Result<Relation> {
        // Each has a namespace, a name, and whether it is temporary.
        let mut found = Vec::new();
        let full_name = self.catalog.full_database_name(database);
        if let Some((catalog, database)) = self.catalog.transactional_catalog(&full_name) {
            let names = if only_views { Vec::new() } else { catalog.tables(&database)? };
            found.extend(names.into_iter().map(|name| (database.join("."), name, false)));
        } else if let Some(catalog) = self.catalog.catalog(&full_name[0]) {
            let (names, wanted) = (catalog.names(), full_name[1..].join("."));
            let parts = names.iter().map(|name| name.rsplit_once('.').unwrap_or(("", name)));
            let parts = parts.filter(|(own, _)| !only_views && same_name(own, &wanted));
            found.extend(parts.map(|(own, name)| (own.to_owned(), name.to_owned(), false)));
        } else if !matches!(database, [only] if same_name(only, GLOBAL_DATABASE)) {
            let records = self.catalog.warehouse.records(Some(&self.database(database)?.name))?;
            let records = records.iter().filter(|record| record.is_view || !only_views);
            found.extend(records.map(|it| (it.database.clone(), it.name.clone(), false)));
        }
        let is_listed = |it: &Entry| it.record.is_none() && (it.table.is_none() || !only_views);
        let temporary = self.catalog.entries().into_iter().filter(is_listed);
        found.extend(temporary.map(|entry| (String::new(), entry.name.to_string(), true)));
        found.sort_by_key(|(_, name, _)| name.to_lowercase());
        let row = |(namespace, name, is_temporary): (String, String, bool)| {
            vec![namespace.to_lowercase().into(), name.to_lowercase().into(), is_temporary.into()]
        };
        let title = if only_views { "viewName" } else { "tableName" };
        let titles = [
            ("namespace", DataType::String),
            (title, DataType::String),
            ("isTemporary", DataType::Boolean),
        ];
        table_of(titles, &Vec::from_iter(found.into_iter().map(row)))
    }
}

fn strings<const N: usize>(
    titles: [&str; N],
    rows: impl IntoIterator<Item = [Value; N]>,
) -> Result<Relation> {
    table_of(
        titles.map(|title| (title, DataType::String)),
        &Vec::from_iter(rows.into_iter().map(Vec::from)),
    )
}

fn column_row(column: &ColumnDefinition) -> [Value; 3] {
    [(*column.field.name).into(), column.declared_type().into(), column.comment.clone().into()]
}

fn format_properties(properties: &Properties) -> Option<String> {
    let pairs = Vec::from_iter(properties.iter().map(|(key, value)| format!("{key}={value}")));
    (!pairs.is_empty()).then(|| format!("[{}]", pairs.join(", ")))
}

fn statement_of(entry: &Entry, definition: TableDefinition) -> Result<String> {
    let declared = entry.table.as_ref().and_then(|table| table.declared.as_ref());
    match (declared, entry.view.as_ref().filter(|view| !view.text.is_empty())) {
        (Some(table), _) => {
            Ok(CreateTable { definition, ..without_credentials(table) }.to_string())
        }
        (_, Some(view)) => Ok(view.to_string()),
        _ => Err(Error::analysis(format_args!("no CREATE statement defined `{}`", entry.name))),
    }
}

/// The partitions that have rows.
fn partitions(name: &[Name], definition: &TableDefinition) -> Result<Relation> {
    if definition.partition_by.is_empty() {
        return Err(Error::analysis(format_args!("`{}` has no partitions", name.join("."))));
    }
    let schema = definition.schema();
    if let Some(transform) = definition.partition_by.iter().find(|it| schema.position(it).is_none())
    {
        return Err(Error::unsupported(format_args!("SHOW PARTITIONS by {transform}")));
    }
    let step = |kind| Relation::new(kind, Origin::Unknown);
    let columns = Vec::from_iter(definition.partition_by.iter().map(|name| quoted_name(name)));
    let keys = columns.iter().map(|name| parse_expression(name)).collect::<Result<_>>()?;
    let rows =
        step(RelationKind::Distinct(step(RelationKind::Project(named(name.to_vec()), keys))));
    let folders = definition.partition_by.iter().zip(&columns).map(|(name, column)| {
        let start = quoted_string(&format!("{name}="));
        format!("{start} || coalesce(cast({column} as string), '__HIVE_DEFAULT_PARTITION__')")
    });
    let path =
        parse_expression(&format!("{} as partition", Vec::from_iter(folders).join(" || '/' || ")))?;
    let order = Ordering {
        expression: parse_expression("partition")?,
        descending: false,
        nulls_first: true,
    };
    Ok(step(RelationKind::Sort(step(RelationKind::Project(rows, vec![path])), vec![order])))
}
