//! `OPTIMIZE`, `VACUUM` and `RESTORE`.

use firesteel_core::Result;

use crate::lexer::TokenKind;
use crate::parser::Parser;
use crate::{Maintenance, StatementKind, TableName};

impl Parser<'_> {
    /// One of the three, if it comes next.
    pub(super) fn maintenance(&mut self) -> Result<Option<StatementKind>> {
        let rule = if self.eat("OPTIMIZE") {
            Self::optimize
        } else if self.eat("VACUUM") {
            Self::vacuum
        } else if self.eat_any(&["RESTORE TABLE", "RESTORE"]) {
            Self::restore
        } else {
            return Ok(None);
        };
        Ok(Some(StatementKind::Maintain(self.table_or_path()?, rule(self)?)))
    }

    /// A table's name, or a string with the path of a Delta table.
    pub(super) fn table_or_path(&mut self) -> Result<TableName> {
        match self.kind(0) {
            TokenKind::String(_) => Ok(vec!["delta".into(), self.string()?.into()]),
            _ => self.path(),
        }
    }

    fn optimize(&mut self) -> Result<Maintenance> {
        let condition = self.after("WHERE", Self::expression)?;
        let z_order = self.after("ZORDER BY", |parser| parser.items(Self::path))?;
        Ok(Maintenance::Optimize { condition, z_order: z_order.unwrap_or_default() })
    }

    fn vacuum(&mut self) -> Result<Maintenance> {
        self.refuse(&["LITE", "USING INVENTORY"])?;
        self.eat("FULL");
        let retained_hours = self.after("RETAIN", |parser| {
            let hours = parser.whole_number()?;
            parser.expect("HOURS").map(|()| hours)
        })?;
        Ok(Maintenance::Vacuum { retained_hours, is_dry_run: self.eat("DRY RUN") })
    }

    fn restore(&mut self) -> Result<Maintenance> {
        self.eat("TO");
        let expected = self.expected("`VERSION AS OF` or `TIMESTAMP AS OF`");
        let (option, value) = self.time_travel()?.ok_or(expected)?;
        Ok(Maintenance::Restore(option, value))
    }
}
