//! What the parser makes of a statement.

mod alter;
mod change;
mod definition;
mod text;

use firesteel_core::Origin;
use firesteel_plan::unresolved::{Name, Relation};

pub use self::alter::*;
pub use self::change::*;
pub use self::definition::*;
pub use self::text::{quoted_name, quoted_string};

/// The name of a table or a view, perhaps after that of a database.
pub type TableName = Vec<Name>;

/// A query or a command.
#[derive(Clone, Debug)]
pub struct Statement {
    /// What it does.
    pub kind: StatementKind,
    /// The tables and views that it reads, apart from those of its `WITH` clauses.
    pub tables: Vec<TableName>,
    /// Its text.
    pub origin: Origin,
}

/// What a [`Statement`] does.
#[derive(Clone, Debug)]
pub enum StatementKind {
    /// Gives rows.
    Query(Relation),
    /// `CREATE VIEW .. AS`.
    CreateView(CreateView),
    /// `CREATE VIEW .. USING`, with its columns if they are given.
    CreateFileView(TableName, IfExists, Vec<ColumnDefinition>, Storage),
    /// `CREATE TABLE`.
    CreateTable(CreateTable),
    /// `CREATE DATABASE`.
    CreateDatabase(CreateDatabase),
    /// `ALTER DATABASE .. SET`, with the properties.
    AlterDatabase(TableName, Properties),
    /// `DROP DATABASE`.
    DropDatabase {
        /// What to drop.
        name: TableName,
        /// Whether it may be missing.
        if_exists: bool,
        /// Whether its tables and views go too.
        cascades: bool,
    },
    /// `USE` of a database or a catalog.
    Use(TableName),
    /// `ALTER TABLE`, `ALTER VIEW` or `COMMENT ON TABLE`.
    Alter(TableName, Alteration),
    /// `INSERT` into a table.
    Insert(Insert),
    /// `MERGE`, `UPDATE` or `DELETE`.
    Merge(Merge),
    /// A command on the versions or the files of a table.
    Maintain(TableName, Maintenance),
    /// `INSERT OVERWRITE DIRECTORY`.
    WriteDirectory(Storage, Relation),
    /// `TRUNCATE TABLE`.
    Truncate(TableName),
    /// `DROP TABLE` or `DROP VIEW`.
    Drop {
        /// What to drop.
        name: TableName,
        /// Whether it must be a view.
        is_view: bool,
        /// Whether it may be missing.
        if_exists: bool,
    },
    /// `CACHE TABLE`, which defines a view first if it has a query.
    Cache(TableName, Option<Relation>),
    /// `UNCACHE TABLE`.
    Uncache {
        /// What to uncache.
        name: TableName,
        /// Whether it may be missing.
        if_exists: bool,
    },
    /// `REFRESH TABLE`.
    Refresh(TableName),
    /// `CLEAR CACHE`.
    ClearCache,
    /// `DESCRIBE` of a query.
    Describe(Relation),
    /// `DESCRIBE` or `SHOW` of something about a table or a view.
    DescribeTable(TableName, TableAspect),
    /// `DESCRIBE DATABASE`.
    DescribeDatabase(TableName),
    /// `DESCRIBE FUNCTION`.
    DescribeFunction(Name),
    /// `SHOW` of the names that match a pattern.
    Show(Listing, Option<String>),
    /// `SET`, which shows every setting, shows one, or changes one.
    Set(Option<String>, Option<String>),
    /// `SET TIME ZONE`. Without a zone, it is the system's.
    SetTimeZone(Option<String>),
    /// `RESET` of one setting, or of all.
    Reset(Option<String>),
    /// `EXPLAIN`.
    Explain(Relation),
    /// `EXPLAIN ANALYZE`.
    ExplainAnalyze(Relation),
}

/// What `CREATE` does when the name is taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IfExists {
    /// It fails.
    Fail,
    /// It replaces what is there: `OR REPLACE`.
    Replace,
    /// It does nothing: `IF NOT EXISTS`.
    Keep,
    /// It replaces what is there, and fails if nothing is: `ALTER VIEW .. AS`.
    Alter,
}

/// What `SHOW` lists.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Listing {
    /// The catalogs.
    Catalogs,
    /// The databases.
    Databases,
    /// The current catalog and database.
    CurrentDatabase,
    /// The tables and views of a database. With no name, it is the current one.
    Tables(TableName),
    /// The same for views.
    Views(TableName),
    /// All functions.
    Functions,
    /// The built-in functions.
    SystemFunctions,
    /// The user's functions.
    UserFunctions,
}

/// What to show of a table or a view.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TableAspect {
    /// `DESCRIBE`, of one column or of all.
    Columns(Option<Name>),
    /// `DESCRIBE EXTENDED`.
    Extended,
    /// `SHOW COLUMNS`.
    ColumnNames,
    /// `SHOW CREATE TABLE`.
    Definition,
    /// `SHOW PARTITIONS`.
    Partitions,
    /// `SHOW TBLPROPERTIES`, of one key or of all.
    Properties(Option<String>),
}
