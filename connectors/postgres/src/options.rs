//! The options of Spark's `jdbc` format.

use std::fmt;

use firesteel_core::{Error, Result, Schema, redact};
use firesteel_formats::Options;
use firesteel_sql::{ColumnDefinition, Parameters, Statement, StatementKind, parse, parse_schema};

use crate::connection::Server;
use crate::name::TableName;

/// These tune Spark's or the JDBC driver's own ways, and no result depends on them.
const IGNORED: [&str; 7] = [
    "driver",
    "fetchsize",
    "batchsize",
    "isolationLevel",
    "pushDownAggregate",
    "pushDownOffset",
    "pushDownTableSample",
];

pub const LOCATION_SCHEME: &str = "jdbc://";

pub struct JdbcOptions {
    pub server: Server,
    pub source: Source,
    pub read: ReadOptions,
    pub write: WriteOptions,
}

#[derive(PartialEq)]
pub enum Source {
    Table(TableName),
    /// The user's own SQL, as an item of `FROM`.
    Subquery(String),
}

pub struct ReadOptions {
    pub partitions: Option<u64>,
    pub stride: Option<Stride>,
    pub custom_schema: Schema,
    pub clamps_infinity: bool,
    pub pushes_filters: bool,
    pub pushes_limit: bool,
}

/// A column whose values are cut into even ranges.
pub struct Stride {
    pub column: String,
    pub bounds: [String; 2],
}

pub struct WriteOptions {
    pub truncate: Option<bool>,
    pub cascades: bool,
    pub column_types: Vec<ColumnDefinition>,
    /// The user's own SQL, which follows the columns of `CREATE TABLE`.
    pub table_options: Option<String>,
    pub upsert_keys: Vec<String>,
    pub truncates_nanoseconds: bool,
}

impl JdbcOptions {
    pub fn new(mut options: Options) -> Result<Self> {
        let parsed = Self {
            server: Server::take(&mut options)?,
            source: Source::take(&mut options)?,
            read: ReadOptions::take(&mut options)?,
            write: WriteOptions::take(&mut options)?,
        };
        options.text(&IGNORED);
        options.finish("jdbc").map(|()| parsed)
    }

    /// What tells a cache whether a write concerns it. A table may be named with or without its schema.
    pub fn location(&self) -> String {
        match &self.source {
            Source::Table(name) => format!("{LOCATION_SCHEME}{}/{}", self.server, name.last()),
            Source::Subquery(_) => self.location_of_queries(),
        }
    }

    /// A query may read any table of its database, so each write concerns this location too.
    pub fn location_of_queries(&self) -> String {
        format!("{LOCATION_SCHEME}{}", self.server)
    }
}

/// For plans and errors.
impl fmt::Display for JdbcOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "postgres {} ", self.server)?;
        match &self.source {
            Source::Table(name) => name.fmt(f),
            Source::Subquery(sql) => {
                f.write_str(&redact(&Vec::from_iter(sql.split_whitespace()).join(" ")))
            }
        }
    }
}

impl Source {
    fn take(options: &mut Options) -> Result<Self> {
        // A line break ends any comment that the user's SQL ends in.
        match (options.text(&["dbtable"]), options.text(&["query"])) {
            (Some(text), None) if text.trim_start().starts_with('(') => {
                Ok(Self::Subquery(format!("(SELECT * FROM {text}\n) AS query")))
            }
            (Some(name), None) => TableName::parse(&name).map(Self::Table),
            (None, Some(query)) => {
                let query = query.trim_end().trim_end_matches(';');
                Ok(Self::Subquery(format!("({query}\n) AS query")))
            }
            _ => Err(Error::analysis("jdbc needs either the option `dbtable` or `query`")),
        }
    }

    /// What follows `FROM`.
    pub fn to_sql(&self) -> String {
        match self {
            Self::Table(name) => name.to_string(),
            Self::Subquery(sql) => sql.clone(),
        }
    }
}

impl ReadOptions {
    fn take(options: &mut Options) -> Result<Self> {
        let partitions = options.count(&["numPartitions"])?;
        let stride = ["partitionColumn", "lowerBound", "upperBound"].map(|it| options.text(&[it]));
        let stride = match (stride, partitions) {
            ([None, None, None], _) => None,
            ([Some(column), Some(lower), Some(upper)], Some(_)) => {
                Some(Stride { column, bounds: [lower, upper] })
            }
            _ => {
                return Err(Error::analysis(
                    "`partitionColumn`, `lowerBound` and `upperBound` need each other and \
                     `numPartitions`; a table is read in parallel without them too",
                ));
            }
        };
        if options.flag(&["preferTimestampNTZ"])? == Some(false) {
            return Err(Error::analysis(
                "a timestamp without a time zone is always read as timestamp_ntz; leave out \
                 `preferTimestampNTZ`, and cast the column",
            ));
        }
        let custom_schema = options.text(&["customSchema"]).as_deref().map(parse_schema);
        let custom_schema = custom_schema.transpose().map_err(|it| it.within("`customSchema`"))?;
        let is_clamp = |text: &str| choice(text, "clamp");
        Ok(Self {
            partitions,
            stride,
            custom_schema: custom_schema.unwrap_or_default(),
            clamps_infinity: options.parse(&["infinity"], "error or clamp", is_clamp)?
                == Some(true),
            pushes_filters: options.flag(&["pushDownPredicate"])? != Some(false),
            pushes_limit: options.flag(&["pushDownLimit"])? != Some(false),
        })
    }
}

impl WriteOptions {
    fn take(options: &mut Options) -> Result<Self> {
        let column_types = options.text(&["createTableColumnTypes"]).as_deref().map(parse_columns);
        let keys = options.parse(&["upsertKeys"], "names with commas between them", |text| {
            let keys = Vec::from_iter(text.split(',').map(|key| key.trim().to_owned()));
            keys.iter().all(|key| !key.is_empty()).then_some(keys)
        })?;
        let is_truncate = |text: &str| choice(text, "truncate");
        let nanoseconds = options.parse(&["nanoseconds"], "error or truncate", is_truncate)?;
        Ok(Self {
            truncate: options.flag(&["truncate"])?,
            cascades: options.flag(&["cascadeTruncate"])? == Some(true),
            column_types: column_types.transpose()?.unwrap_or_default(),
            table_options: options.text(&["createTableOptions"]),
            upsert_keys: keys.unwrap_or_default(),
            truncates_nanoseconds: nanoseconds == Some(true),
        })
    }
}

/// Whether `text` is `other` and not `error`, if it is either.
fn choice(text: &str, other: &str) -> Option<bool> {
    let is_other = text.eq_ignore_ascii_case(other);
    (is_other || text.eq_ignore_ascii_case("error")).then_some(is_other)
}

/// Unlike a schema, these keep the lengths of `varchar(n)`, and `NOT NULL`.
fn parse_columns(text: &str) -> Result<Vec<ColumnDefinition>> {
    let statements = parse(&format!("CREATE TABLE t ({text})"), &Parameters::default());
    match &statements.map_err(|it| it.within("`createTableColumnTypes`"))?[..] {
        [Statement { kind: StatementKind::CreateTable(table), .. }]
            if table.definition.constraints.is_empty() =>
        {
            Ok(table.definition.columns.clone())
        }
        _ => Err(Error::analysis(
            "`createTableColumnTypes` must be columns such as `name varchar(64), n smallint`",
        )),
    }
}
