//! Statements, and the smaller commands.

mod alter;
mod create;
mod insert;
mod maintenance;
mod merge;
mod options;
mod show;

use firesteel_core::{Error, Result};

use super::Parser;
use crate::lexer::{Token, TokenKind};
use crate::{IfExists, Insert, Merge, Statement, StatementKind};

/// How Spark's other commands begin.
const OTHER_COMMANDS: &[&str] = &[
    "ADD",
    "ANALYZE",
    "BEGIN",
    "CALL",
    "COMMENT ON COLUMN",
    "COMMENT ON DATABASE",
    "COMMENT ON SCHEMA",
    "CONVERT",
    "DECLARE",
    "EXECUTE",
    "LIST",
    "LOAD",
    "REFRESH FUNCTION",
    "SET VAR",
    "SET VARIABLE",
];

const DATABASE_WORDS: &[&str] = &["DATABASE", "SCHEMA", "NAMESPACE"];

impl Parser<'_> {
    pub(crate) fn script(&mut self) -> Result<Vec<Statement>> {
        let mut statements = vec![];
        while !self.is_at_end() {
            if self.eat(";") {
                continue;
            }
            let (start, kind) = (self.position, self.statement()?);
            if !self.is_at_statement_end() {
                return Err(self.expected("the end of the statement"));
            }
            let mut tables = std::mem::take(&mut self.tables);
            tables.sort_unstable();
            tables.dedup();
            statements.push(Statement { kind, tables, origin: self.since(start) });
        }
        Ok(statements)
    }

    fn statement(&mut self) -> Result<StatementKind> {
        self.refuse(OTHER_COMMANDS)?;
        if self.eat("CREATE") {
            self.create()
        } else if self.eat("REPLACE TABLE") {
            let name = self.path()?;
            self.table_definition(name, IfExists::Alter, false)
        } else if self.eat("ALTER") {
            self.alter()
        } else if self.eat("COMMENT ON TABLE") {
            self.comment_on_table()
        } else if self.eat("DROP") {
            self.drop()
        } else if self.eat("USE") {
            _ = self.is_name_at(1) && (self.eat_any(DATABASE_WORDS) || self.eat("CATALOG"));
            self.path().map(StatementKind::Use)
        } else if self.eat("SET CATALOG") {
            self.path().map(StatementKind::Use)
        } else if let Some(command) = self.maintenance()? {
            Ok(command)
        } else if self.eat("TRUNCATE TABLE") {
            let name = self.path()?;
            self.refuse(&["PARTITION"]).map(|()| StatementKind::Truncate(name))
        } else if self.eat_any(&["CACHE TABLE", "CACHE LAZY TABLE"]) {
            let name = self.path()?;
            self.refuse(&["OPTIONS"])?;
            let has_query = self.eat("AS") || !self.is_at_statement_end();
            Ok(StatementKind::Cache(name, has_query.then(|| self.query()).transpose()?))
        } else if self.eat("UNCACHE TABLE") {
            Ok(StatementKind::Uncache { if_exists: self.eat("IF EXISTS"), name: self.path()? })
        } else if self.eat_any(&["REFRESH TABLE", "MSCK REPAIR TABLE", "REPAIR TABLE"]) {
            let name = self.path()?;
            self.eat_any(&["ADD PARTITIONS", "DROP PARTITIONS", "SYNC PARTITIONS"]);
            Ok(StatementKind::Refresh(name))
        } else if self.eat("CLEAR CACHE") {
            Ok(StatementKind::ClearCache)
        } else if self.eat_any(&["DESCRIBE", "DESC"]) {
            self.describe()
        } else if self.eat("SHOW") {
            self.show()
        } else if self.eat("SET TIME ZONE") {
            Ok(StatementKind::SetTimeZone((!self.eat("LOCAL")).then(|| self.string()).transpose()?))
        } else if self.eat("SET") {
            let key = self.raw_text("=");
            Ok(StatementKind::Set(
                key,
                self.eat("=").then(|| self.raw_text(";").unwrap_or_default()),
            ))
        } else if self.eat("RESET") {
            Ok(StatementKind::Reset(self.raw_text("=")))
        } else if self.eat("EXPLAIN") {
            self.refuse(&["CODEGEN", "COST"])?;
            if self.eat("ANALYZE") {
                return self.query().map(StatementKind::ExplainAnalyze);
            }
            self.eat_any(&["EXTENDED", "FORMATTED"]);
            self.query().map(StatementKind::Explain)
        } else {
            self.query_or_change()
        }
    }

    fn drop(&mut self) -> Result<StatementKind> {
        if self.eat_any(DATABASE_WORDS) {
            let (if_exists, name) = (self.eat("IF EXISTS"), self.path()?);
            let cascades = self.choose(&[("CASCADE", true), ("RESTRICT", false)]) == Some(true);
            return Ok(StatementKind::DropDatabase { name, if_exists, cascades });
        }
        let is_view = self.choose(&[("VIEW", true), ("TABLE", false)]);
        let is_view = is_view.ok_or_else(|| self.unknown("DROP"))?;
        let (if_exists, name) = (self.eat("IF EXISTS"), self.path()?);
        // There is no trash folder, so `PURGE` changes nothing.
        _ = !is_view && self.eat("PURGE");
        Ok(StatementKind::Drop { name, is_view, if_exists })
    }

    fn query_or_change(&mut self) -> Result<StatementKind> {
        let (start, tables) = (self.position, self.common_tables()?);
        if let Some(merge) = self.row_change()? {
            self.common_tables.clear();
            return Ok(StatementKind::Merge(Merge { with: tables, ..merge }));
        }
        let mut statement = if self.eat("INSERT") {
            self.insert()?
        } else if self.sees_any_at(0, &["SELECT", "VALUES", "TABLE", "FROM", "("]) {
            StatementKind::Query(self.query()?)
        } else {
            return Err(self.expected("a query or a command"));
        };
        if let StatementKind::Query(query)
        | StatementKind::WriteDirectory(_, query)
        | StatementKind::Insert(Insert { query, .. }) = &mut statement
        {
            *query = self.with(query.clone(), tables, start);
        }
        Ok(statement)
    }

    /// The text up to `stop` or the statement's end, without the quotes of a lone token.
    fn raw_text(&mut self, stop: &str) -> Option<String> {
        let start = self.position;
        while !self.is_at_statement_end() && !self.sees(stop) {
            self.position += 1;
        }
        Some(match &self.tokens[start..self.position] {
            [] => return None,
            [Token { kind: TokenKind::Quoted(text) | TokenKind::String(text), .. }] => text.clone(),
            [first, .., last] => self.text[first.span.start..last.span.end].to_owned(),
            [only] => self.text[only.span.clone()].to_owned(),
        })
    }

    /// The error for a `command` of something that it does not apply to.
    fn unknown(&self, command: &str) -> Error {
        match self.kind(0) {
            TokenKind::Word => {
                Error::unsupported(format_args!("{command} {}", self.spelling(0).to_uppercase()))
                    .at(&self.here())
            }
            _ => self.expected(format_args!("what to {command}")),
        }
    }
}
