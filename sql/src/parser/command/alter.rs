//! `ALTER` and `COMMENT ON`.

use firesteel_core::Result;

use super::DATABASE_WORDS;
use crate::parser::Parser;
use crate::{Alteration, ColumnChange, ColumnPosition, IfExists, NewColumn, StatementKind};

impl Parser<'_> {
    /// What follows `ALTER`.
    pub(super) fn alter(&mut self) -> Result<StatementKind> {
        if self.eat_any(DATABASE_WORDS) {
            let name = self.path()?;
            self.refuse(&["SET LOCATION", "SET OWNER", "UNSET"])?;
            _ = self.eat("SET DBPROPERTIES") || self.expect("SET PROPERTIES").map(|()| true)?;
            return Ok(StatementKind::AlterDatabase(name, self.properties()?));
        }
        let is_view = self.choose(&[("VIEW", true), ("TABLE", false)]);
        let (is_view, name) = (is_view.ok_or_else(|| self.unknown("ALTER"))?, self.path()?);
        if is_view && self.sees("AS") {
            return self.view(name, IfExists::Alter, false);
        } else if self.eat("RECOVER PARTITIONS") {
            return Ok(StatementKind::Refresh(name));
        } else if self.sees_any_at(0, &["ADD PARTITION", "ADD IF NOT EXISTS PARTITION"]) {
            // Each query finds the folders itself, as long as they are below the table.
            _ = self.eat("ADD") && self.eat("IF NOT EXISTS");
            while self.eat("PARTITION") {
                self.list_in_parentheses(Self::expression)?;
                self.refuse(&["LOCATION"])?;
            }
            return Ok(StatementKind::Refresh(name));
        }
        Ok(StatementKind::Alter(name, self.alteration()?))
    }

    /// What follows `COMMENT ON TABLE`.
    pub(super) fn comment_on_table(&mut self) -> Result<StatementKind> {
        let name = self.path()?;
        self.expect("IS")?;
        let comment = (!self.eat("NULL")).then(|| self.string()).transpose()?;
        Ok(StatementKind::Alter(name, Alteration::SetComment(comment)))
    }

    fn alteration(&mut self) -> Result<Alteration> {
        Ok(if self.eat("RENAME TO") {
            Alteration::Rename(self.path()?)
        } else if self.eat("SET LOCATION") {
            Alteration::SetLocation(self.string()?)
        } else if self.eat("SET TBLPROPERTIES") {
            Alteration::SetProperties(self.properties()?)
        } else if self.eat_any(&["UNSET TBLPROPERTIES IF EXISTS", "UNSET TBLPROPERTIES"]) {
            Alteration::UnsetProperties(self.list_in_parentheses(Self::option_name)?)
        } else if self.eat_any(&["ADD COLUMNS", "ADD COLUMN"]) {
            Alteration::AddColumns(self.items(Self::new_column)?)
        } else if self.eat_any(&["DROP COLUMNS", "DROP COLUMN"]) {
            let if_exists = self.eat("IF EXISTS");
            Alteration::DropColumns(self.items(Self::path)?, if_exists)
        } else if self.eat("RENAME COLUMN") {
            let path = self.path()?;
            self.expect("TO")?;
            Alteration::ChangeColumn(path, ColumnChange::Name(self.name()?))
        } else if self.eat_any(&["ALTER COLUMN", "CHANGE COLUMN", "ALTER", "CHANGE"]) {
            Alteration::ChangeColumn(self.path()?, self.column_change()?)
        } else if self.eat("ADD CONSTRAINT") {
            Alteration::AddConstraint(self.constraint()?)
        } else if self.eat("DROP CONSTRAINT") {
            let if_exists = self.eat("IF EXISTS");
            Alteration::DropConstraint(self.name()?, if_exists)
        } else {
            self.refuse(&[
                "DROP PARTITION",
                "DROP IF EXISTS PARTITION",
                "REPLACE COLUMNS",
                "DROP FEATURE",
            ])?;
            return Err(self.unknown("ALTER TABLE .."));
        })
    }

    /// A list, which may be in parentheses.
    pub(super) fn items<T>(&mut self, item: fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        if self.sees("(") { self.list_in_parentheses(item) } else { self.list(item) }
    }

    fn new_column(&mut self) -> Result<NewColumn> {
        let mut parent = self.path()?;
        let column = self.column_definition(parent.pop().unwrap_or_default())?;
        Ok(NewColumn { parent, column, position: self.column_position()? })
    }

    fn column_position(&mut self) -> Result<Option<ColumnPosition>> {
        match self.eat("FIRST") {
            true => Ok(Some(ColumnPosition::First)),
            false => Ok(self.after("AFTER", Self::name)?.map(ColumnPosition::After)),
        }
    }

    fn column_change(&mut self) -> Result<ColumnChange> {
        Ok(if self.eat("TYPE") {
            ColumnChange::Type(self.column_definition("".into())?)
        } else if self.eat("COMMENT") {
            ColumnChange::Comment(self.string()?)
        } else if let Some(is_set) =
            self.choose(&[("SET NOT NULL", true), ("DROP NOT NULL", false)])
        {
            ColumnChange::NotNull(is_set)
        } else if self.eat("SET DEFAULT") {
            ColumnChange::Default(Some(self.stored(Self::value)?))
        } else if self.eat("DROP DEFAULT") {
            ColumnChange::Default(None)
        } else {
            let expected = "`TYPE`, `COMMENT`, `SET`, `DROP`, `FIRST` or `AFTER`";
            ColumnChange::Position(self.column_position()?.ok_or_else(|| self.expected(expected))?)
        })
    }
}
