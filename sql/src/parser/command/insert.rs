use firesteel_core::Result;

use crate::parser::Parser;
use crate::{Insert, InsertColumns, StatementKind, Storage};

impl Parser<'_> {
    /// What follows `INSERT`.
    pub(super) fn insert(&mut self) -> Result<StatementKind> {
        if self.eat_any(&["OVERWRITE DIRECTORY", "OVERWRITE LOCAL DIRECTORY"]) {
            let mut storage = Storage::default();
            if !self.is_name_at(0) {
                self.set_path(&mut storage)?;
            }
            self.refuse(&["ROW FORMAT"])?;
            while self.storage_clause(&mut storage)? {}
            return Ok(StatementKind::WriteDirectory(storage, self.query()?));
        }
        let overwrite = self.choose(&[("INTO", false), ("OVERWRITE", true)]);
        let overwrite = overwrite.ok_or_else(|| self.expected("`INTO` or `OVERWRITE`"))?;
        self.eat("TABLE");
        let table = self.path()?;
        let mut partition = vec![];
        if self.eat("PARTITION") {
            // A column with no value takes its values from the query, as any other does.
            self.list_in_parentheses(|parser| {
                let name = parser.name()?;
                partition.extend(parser.after("=", Self::value)?.map(|value| (name, value)));
                Ok(())
            })?;
        }
        self.refuse(&["IF NOT EXISTS"])?;
        let columns = if self.eat("BY NAME") {
            InsertColumns::ByName
        } else if self.sees("(") && !self.sees_subquery() {
            InsertColumns::Listed(self.column_names()?)
        } else {
            InsertColumns::All
        };
        let replace_where = self.after("REPLACE WHERE", Self::expression)?;
        Ok(StatementKind::Insert(Insert {
            table,
            overwrite,
            partition,
            replace_where,
            columns,
            query: self.query()?,
        }))
    }
}
