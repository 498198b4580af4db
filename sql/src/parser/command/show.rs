//! `DESCRIBE` and `SHOW`.

use firesteel_core::Result;

use super::DATABASE_WORDS;
use crate::lexer::TokenKind;
use crate::parser::Parser;
use crate::{Listing, Maintenance, StatementKind, TableAspect, TableName};

const LISTINGS: &[(&str, Listing)] = &[
    ("CATALOGS", Listing::Catalogs),
    ("DATABASES", Listing::Databases),
    ("SCHEMAS", Listing::Databases),
    ("NAMESPACES", Listing::Databases),
    ("CURRENT DATABASE", Listing::CurrentDatabase),
    ("CURRENT SCHEMA", Listing::CurrentDatabase),
    ("CURRENT NAMESPACE", Listing::CurrentDatabase),
    ("TABLES", Listing::Tables(Vec::new())),
    ("VIEWS", Listing::Views(Vec::new())),
    ("FUNCTIONS", Listing::Functions),
    ("ALL FUNCTIONS", Listing::Functions),
    ("SYSTEM FUNCTIONS", Listing::SystemFunctions),
    ("USER FUNCTIONS", Listing::UserFunctions),
];

impl Parser<'_> {
    pub(super) fn describe(&mut self) -> Result<StatementKind> {
        if self.eat_any(&["FUNCTION EXTENDED", "FUNCTION"]) {
            let name = match self.kind(0) {
                TokenKind::String(_) => Some(self.string()?),
                _ => self.raw_text(";"),
            };
            return Ok(StatementKind::DescribeFunction(
                name.ok_or_else(|| self.expected("a name"))?.into(),
            ));
        }
        if self.eat("QUERY") || !self.sees("TABLE") && self.sees_query_at(0) {
            return self.query().map(StatementKind::Describe);
        }
        if self.eat_before_name(&["HISTORY"]) {
            let (name, limit) = (self.table_or_path()?, self.after("LIMIT", Self::whole_number)?);
            return Ok(StatementKind::Maintain(name, Maintenance::History(limit)));
        } else if self.eat_before_name(&["DETAIL"]) {
            return Ok(StatementKind::Maintain(self.table_or_path()?, Maintenance::Detail));
        }
        let is_database = !self.eat("TABLE") && self.eat_before_name(DATABASE_WORDS);
        let (is_extended, name) = (self.eat_before_name(&["EXTENDED", "FORMATTED"]), self.path()?);
        if is_database {
            return Ok(StatementKind::DescribeDatabase(name));
        }
        self.refuse(&["PARTITION (", "AS JSON"])?;
        let aspect = match self.is_name_at(0).then(|| self.name()).transpose()? {
            None if is_extended => TableAspect::Extended,
            column => TableAspect::Columns(column),
        };
        Ok(StatementKind::DescribeTable(name, aspect))
    }

    /// Takes one of `words`, unless it is itself the name of a table.
    fn eat_before_name(&mut self, words: &[&str]) -> bool {
        (self.is_name_at(1) || matches!(self.kind(1), TokenKind::String(_))) && self.eat_any(words)
    }

    pub(super) fn show(&mut self) -> Result<StatementKind> {
        let (name, aspect) = if self.eat_any(&["COLUMNS IN", "COLUMNS FROM"]) {
            let table = self.path()?;
            ([self.in_database()?, table].concat(), TableAspect::ColumnNames)
        } else if self.eat("CREATE TABLE") {
            (self.path()?, TableAspect::Definition)
        } else if self.eat("PARTITIONS") {
            let table = self.path()?;
            self.refuse(&["PARTITION"]).map(|()| (table, TableAspect::Partitions))?
        } else if self.eat("TBLPROPERTIES") {
            let table = self.path()?;
            let key = self.sees("(").then(|| self.in_parentheses(Self::option_name)).transpose()?;
            (table, TableAspect::Properties(key))
        } else {
            return self.listing();
        };
        Ok(StatementKind::DescribeTable(name, aspect))
    }

    fn listing(&mut self) -> Result<StatementKind> {
        let mut listing = self.choose(LISTINGS).ok_or_else(|| self.unknown("SHOW"))?;
        match &mut listing {
            Listing::Tables(database) | Listing::Views(database) => {
                *database = self.in_database()?
            }
            _ => _ = self.eat_any(&["IN default", "FROM default", "IN spark_catalog"]),
        }
        let has_pattern = self.eat("LIKE") || !self.is_at_statement_end();
        Ok(StatementKind::Show(listing, has_pattern.then(|| self.string()).transpose()?))
    }

    fn in_database(&mut self) -> Result<TableName> {
        if self.eat_any(&["IN", "FROM"]) { self.path() } else { Ok(Vec::new()) }
    }
}
