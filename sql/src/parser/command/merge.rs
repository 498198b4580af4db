//! `MERGE`, `UPDATE` and `DELETE`.

use firesteel_core::Result;
use firesteel_plan::unresolved::{Expression, Name};

use crate::parser::{Parser, syntax};
use crate::{Merge, MergeAction, MergeCase, MergeClause, TableName};

const CASES: &[(&str, MergeCase)] = &[
    ("WHEN MATCHED", MergeCase::Matched),
    ("WHEN NOT MATCHED BY SOURCE", MergeCase::NotMatchedBySource),
    ("WHEN NOT MATCHED BY TARGET", MergeCase::NotMatched),
    ("WHEN NOT MATCHED", MergeCase::NotMatched),
];

impl Parser<'_> {
    /// One of the three, if it comes next.
    pub(super) fn row_change(&mut self) -> Result<Option<Merge>> {
        if self.eat("MERGE") {
            return self.merge().map(Some);
        }
        let Some(is_update) = self.choose(&[("UPDATE", true), ("DELETE FROM", false)]) else {
            return Ok(None);
        };
        let (table, alias) = self.target()?;
        let action = if is_update { self.set_clause()? } else { MergeAction::Delete };
        let condition = self.after("WHERE", Self::expression)?;
        Ok(Some(Merge { alias, ..Merge::without_source(table, condition, action) }))
    }

    fn target(&mut self) -> Result<(TableName, Option<Name>)> {
        let table = self.path()?;
        let has_alias = self.eat("AS") || self.sees_alias(&["SET", "USING"]);
        Ok((table, has_alias.then(|| self.name()).transpose()?))
    }

    fn merge(&mut self) -> Result<Merge> {
        let evolves_schema = self.eat("WITH SCHEMA EVOLUTION");
        self.expect("INTO")?;
        let (table, alias) = self.target()?;
        self.expect("USING")?;
        let rows = self.table()?;
        self.expect("ON")?;
        let (source, mut clauses) = (Some((rows, self.expression()?)), Vec::<MergeClause>::new());
        while let (origin, Some(case)) = (self.here(), self.choose(CASES)) {
            if clauses.iter().any(|earlier| earlier.case == case && earlier.condition.is_none()) {
                let message = "no row is left for this clause; give the one before it a condition";
                return Err(syntax(message, &origin));
            }
            let condition = self.after("AND", Self::expression)?;
            self.expect("THEN")?;
            clauses.push(MergeClause { case, condition, action: self.merge_action(case)? });
        }
        if clauses.is_empty() {
            return Err(self.expected("`WHEN MATCHED` or `WHEN NOT MATCHED`"));
        }
        Ok(Merge { table, alias, source, clauses, evolves_schema, with: vec![] })
    }

    fn merge_action(&mut self, case: MergeCase) -> Result<MergeAction> {
        if case == MergeCase::NotMatched {
            return self.insertion();
        } else if self.eat("DELETE") {
            return Ok(MergeAction::Delete);
        } else if case == MergeCase::Matched && self.eat("UPDATE SET *") {
            return Ok(MergeAction::AssignAll);
        }
        self.expect("UPDATE")?;
        self.set_clause()
    }

    fn set_clause(&mut self) -> Result<MergeAction> {
        self.expect("SET")?;
        let assignment = |parser: &mut Self| -> Result<(Vec<Name>, Expression)> {
            let path = parser.path()?;
            parser.expect("=")?;
            Ok((path, parser.expression()?))
        };
        self.list(assignment).map(MergeAction::Assign)
    }

    fn insertion(&mut self) -> Result<MergeAction> {
        self.expect("INSERT")?;
        if self.eat("*") {
            return Ok(MergeAction::AssignAll);
        }
        let start = self.position;
        let columns = self.sees("(").then(|| self.list_in_parentheses(Self::path)).transpose()?;
        self.expect("VALUES")?;
        let values = self.list_in_parentheses(Self::expression)?;
        match columns {
            None => Ok(MergeAction::AssignInOrder(values)),
            Some(columns) if columns.len() == values.len() => {
                Ok(MergeAction::Assign(columns.into_iter().zip(values).collect()))
            }
            Some(_) => Err(syntax("INSERT needs one value for each column", &self.since(start))),
        }
    }
}
