//! What `ALTER TABLE` changes. A column is named by its path, which may lead into structs.

use firesteel_plan::unresolved::Name;

use super::{ColumnDefinition, Constraint, Properties, SqlExpression, TableName};

/// A change to a table or a view.
#[derive(Clone, Debug)]
pub enum Alteration {
    /// `RENAME TO`.
    Rename(TableName),
    /// `SET LOCATION`.
    SetLocation(String),
    /// `COMMENT ON TABLE`.
    SetComment(Option<String>),
    /// `SET TBLPROPERTIES`.
    SetProperties(Properties),
    /// `UNSET TBLPROPERTIES`.
    UnsetProperties(Vec<String>),
    /// `ADD COLUMNS`.
    AddColumns(Vec<NewColumn>),
    /// `DROP COLUMNS`, and whether they may be missing.
    DropColumns(Vec<Vec<Name>>, bool),
    /// `ALTER COLUMN` or `RENAME COLUMN`.
    ChangeColumn(Vec<Name>, ColumnChange),
    /// `ADD CONSTRAINT`.
    AddConstraint(Constraint),
    /// `DROP CONSTRAINT`, and whether it may be missing.
    DropConstraint(Name, bool),
}

/// A column of `ADD COLUMNS`.
#[derive(Clone, Debug)]
pub struct NewColumn {
    /// The struct that gains it. For the table itself this is empty.
    pub parent: Vec<Name>,
    /// The column.
    pub column: ColumnDefinition,
    /// Where it goes, if not last.
    pub position: Option<ColumnPosition>,
}

/// A place among columns.
#[derive(Clone, Debug)]
pub enum ColumnPosition {
    /// `FIRST`.
    First,
    /// `AFTER`.
    After(Name),
}

/// A change to one column.
#[derive(Clone, Debug)]
pub enum ColumnChange {
    /// A new name.
    Name(Name),
    /// The type of this definition.
    Type(ColumnDefinition),
    /// A new comment.
    Comment(String),
    /// Whether nulls are refused.
    NotNull(bool),
    /// A new default, or none.
    Default(Option<SqlExpression>),
    /// A new place.
    Position(ColumnPosition),
}
