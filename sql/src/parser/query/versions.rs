//! Time travel and the change feed, which are both a table with options.

use firesteel_core::{DataType, Result};
use firesteel_plan::unresolved::{Expression, ExpressionBuilder, Name, Relation, RelationKind};

use crate::parser::Parser;

const CLAUSES: &[(&str, &str)] = &[
    ("VERSION AS OF", "versionAsOf"),
    ("FOR VERSION AS OF", "versionAsOf"),
    ("FOR SYSTEM_VERSION AS OF", "versionAsOf"),
    ("TIMESTAMP AS OF", "timestampAsOf"),
    ("FOR TIMESTAMP AS OF", "timestampAsOf"),
    ("FOR SYSTEM_TIME AS OF", "timestampAsOf"),
];

impl Parser<'_> {
    /// `table`, with any version and any `WITH (options)` that come next.
    pub(super) fn with_read_options(&mut self, table: Relation, start: usize) -> Result<Relation> {
        let mut options = Vec::from_iter(self.time_travel()?);
        if self.sees("WITH (") && self.eat("WITH") {
            options.extend(self.list_in_parentheses(|parser| {
                let (start, name, value) =
                    (parser.position, parser.option_name()?, parser.setting()?);
                Ok((name.into(), ExpressionBuilder(&parser.since(start)).text(&value)))
            })?);
        }
        Ok(match options.is_empty() {
            true => table,
            false => self.relation(RelationKind::WithOptions(table, options), start),
        })
    }

    /// The option that `VERSION AS OF` or `TIMESTAMP AS OF` stands for, if one comes next.
    pub(in crate::parser) fn time_travel(&mut self) -> Result<Option<(Name, Expression)>> {
        self.choose(CLAUSES).map(|option| Ok((option.into(), self.value()?))).transpose()
    }

    /// `table_changes('t', start[, end])`.
    pub(super) fn table_changes(&mut self) -> Result<Relation> {
        let start = self.position;
        self.expect("TABLE_CHANGES (")?;
        let name = self.path_in_string()?;
        self.tables.push(name.clone());
        let table = self.relation(RelationKind::Named(name), start);
        let yes = ExpressionBuilder(&table.origin).literal(true, DataType::Boolean);
        self.expect(",")?;
        let mut options = vec![("readChangeFeed".into(), yes), ("start".into(), self.value()?)];
        options.extend(self.after(",", Self::value)?.map(|end| ("end".into(), end)));
        self.expect(")")?;
        Ok(self.relation(RelationKind::WithOptions(table, options), start))
    }
}
