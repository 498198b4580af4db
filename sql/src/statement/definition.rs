//! What `CREATE` says of a table, a view or a database.

use std::collections::BTreeMap;

use firesteel_core::{Error, Field, Result, Schema};
use firesteel_plan::unresolved::{Expression, Name, Relation};

use super::{IfExists, TableName};

/// The keys and values of `TBLPROPERTIES`.
pub type Properties = BTreeMap<String, String>;

/// `CREATE TABLE`.
#[derive(Clone, Debug)]
pub struct CreateTable {
    /// The table.
    pub name: TableName,
    /// What to do if there is one already.
    pub if_exists: IfExists,
    /// Whether it ends with the session.
    pub is_temporary: bool,
    /// Its columns are missing if the query, the files or `like` give them.
    pub definition: TableDefinition,
    /// The table whose definition it copies.
    pub like: Option<TableName>,
    /// Its files.
    pub storage: Storage,
    /// Its first rows.
    pub query: Option<Relation>,
}

/// What there is to say of a table, apart from its name and its place.
#[derive(Clone, Debug, Default)]
pub struct TableDefinition {
    /// The columns.
    pub columns: Vec<ColumnDefinition>,
    /// The columns whose values name folders, and the text of any [`PartitionTransform`]s.
    pub partition_by: Vec<Name>,
    /// What each row must meet.
    pub constraints: Vec<Constraint>,
    /// What `DESCRIBE` says of it.
    pub comment: Option<String>,
    /// Its properties.
    pub properties: Properties,
}

/// An item of `PARTITIONED BY` such as `days(ts)` or `bucket(8, id)`. Equal ones display alike.
#[derive(Clone, Debug)]
pub struct PartitionTransform {
    /// The function, in lower case. Those of time are in the plural.
    pub name: Name,
    /// The number of buckets, or the width to truncate to.
    pub width: Option<u32>,
    /// The column, and perhaps the members within it.
    pub column: Vec<Name>,
}

/// `CONSTRAINT name CHECK (condition)`.
#[derive(Clone, Debug)]
pub struct Constraint {
    /// Its name.
    pub name: Name,
    /// What must be true.
    pub condition: SqlExpression,
}

/// An expression with its text, which is how it is stored.
#[derive(Clone, Debug)]
pub struct SqlExpression {
    /// The text.
    pub text: String,
    /// What it computes. Its random values are drawn anew in each query.
    pub expression: Expression,
}

/// `CREATE VIEW .. AS`.
#[derive(Clone, Debug)]
pub struct CreateView {
    /// The view.
    pub name: TableName,
    /// What to do if there is one already.
    pub if_exists: IfExists,
    /// Whether it ends with the session.
    pub is_temporary: bool,
    /// Names for the columns, or none.
    pub columns: Vec<Name>,
    /// What `DESCRIBE` says of it.
    pub comment: Option<String>,
    /// Its properties.
    pub properties: Properties,
    /// The query.
    pub query: Relation,
    /// The query's text.
    pub text: String,
}

/// `CREATE DATABASE`.
#[derive(Clone, Debug)]
pub struct CreateDatabase {
    /// The database, perhaps after its catalog.
    pub name: TableName,
    /// What to do if there is one already.
    pub if_exists: IfExists,
    /// What `DESCRIBE` says of it.
    pub comment: Option<String>,
    /// The folder for its tables.
    pub location: Option<String>,
    /// Its properties.
    pub properties: Properties,
}

/// A column of `CREATE TABLE`.
#[derive(Clone, Debug)]
pub struct ColumnDefinition {
    /// Its name and type.
    pub field: Field,
    /// How each string in its type is declared, in the order in which they are written. It may be
    /// empty if all are plain strings.
    pub text_types: Vec<TextType>,
    /// Whether nulls are refused.
    pub not_null: bool,
    /// The value that `INSERT` gives it when it has none.
    pub default: Option<SqlExpression>,
    /// How it follows from the other columns.
    pub generated: Option<SqlExpression>,
    /// What `DESCRIBE` says of it.
    pub comment: Option<String>,
}

/// How a string is declared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextType {
    /// It may have any length.
    String,
    /// It is padded with spaces to this length, also in comparisons.
    Char(i32),
    /// It has at most so many characters.
    Varchar(i32),
}

impl TextType {
    /// The most characters that it holds.
    pub fn max_length(self) -> Option<i32> {
        match self {
            Self::String => None,
            Self::Char(length) | Self::Varchar(length) => Some(length),
        }
    }
}

/// Where rows are kept, and how.
#[derive(Clone, Debug, Default)]
pub struct Storage {
    /// What follows `USING`.
    pub format: Option<Name>,
    /// Whether the format was given by Hive's `STORED AS`.
    pub is_hive: bool,
    /// The `LOCATION`, or the option `path`.
    pub path: Option<String>,
    /// The other options.
    pub options: Vec<(String, String)>,
}

impl ColumnDefinition {
    /// Fails if the rows that a table has already, in which it would be null, could not meet it.
    pub fn check_can_be_added(&self) -> Result<()> {
        if !self.not_null && self.default.is_none() && self.generated.is_none() {
            return Ok(());
        }
        Err(Error::analysis(format_args!(
            "`{}` would be null in the rows that are there; add it with just a type, and alter it then",
            self.field.name
        )))
    }
}

impl TableDefinition {
    /// The names and types of the columns.
    pub fn schema(&self) -> Schema {
        self.columns.iter().map(|column| column.field.clone()).collect()
    }
}

impl From<&Schema> for TableDefinition {
    fn from(schema: &Schema) -> Self {
        Self { columns: schema.iter().cloned().map(Into::into).collect(), ..Self::default() }
    }
}

impl From<Field> for ColumnDefinition {
    fn from(field: Field) -> Self {
        Self {
            field,
            text_types: vec![],
            not_null: false,
            default: None,
            generated: None,
            comment: None,
        }
    }
}
