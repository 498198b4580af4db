//! What follows `FROM`: tables and joins.

use std::hash::{BuildHasher, RandomState};

use firesteel_core::{Result, same_name};
use firesteel_plan::JoinKind;
use firesteel_plan::unresolved::{Expression, JoinCondition, LateralView, Relation, RelationKind};

use crate::lexer::TokenKind;
use crate::parser::expression::row_values;
use crate::parser::{Parser, syntax};

/// The table name of a subquery that has no alias. It hides the names of the tables inside.
const UNNAMED_SUBQUERY: &str = "__auto_generated_subquery_name";

const JOINS: &[(&str, JoinKind)] = &[
    ("JOIN", JoinKind::Inner),
    ("INNER JOIN", JoinKind::Inner),
    ("CROSS JOIN", JoinKind::Inner),
    ("LEFT JOIN", JoinKind::Left),
    ("LEFT OUTER JOIN", JoinKind::Left),
    ("RIGHT JOIN", JoinKind::Right),
    ("RIGHT OUTER JOIN", JoinKind::Right),
    ("FULL JOIN", JoinKind::Full),
    ("FULL OUTER JOIN", JoinKind::Full),
    ("SEMI JOIN", JoinKind::Semi),
    ("LEFT SEMI JOIN", JoinKind::Semi),
    ("ANTI JOIN", JoinKind::Anti),
    ("LEFT ANTI JOIN", JoinKind::Anti),
];

const AS_OF_JOINS: &[(&str, JoinKind)] = &[
    ("ASOF JOIN", JoinKind::Inner),
    ("INNER ASOF JOIN", JoinKind::Inner),
    ("LEFT ASOF JOIN", JoinKind::Left),
    ("LEFT OUTER ASOF JOIN", JoinKind::Left),
];

/// What may follow a table, and so is not its alias.
const AFTER_TABLE: &[&str] = &[
    "JOIN",
    "INNER",
    "CROSS",
    "LEFT",
    "RIGHT",
    "FULL",
    "SEMI",
    "ANTI",
    "NATURAL",
    "OUTER JOIN",
    "ASOF JOIN",
    "MATCH_CONDITION (",
    "ON",
    "USING",
    "PIVOT (",
    "UNPIVOT",
    "TABLESAMPLE",
    "SELECT",
    "INSERT INTO",
    "INSERT OVERWRITE",
];

impl Parser<'_> {
    /// Tables with commas and joins between them, which have equal precedence and are
    /// left-associative.
    pub(super) fn tables_clause(&mut self) -> Result<Relation> {
        let start = self.position;
        let mut left = self.table()?;
        loop {
            left = if self.eat(",") {
                let join =
                    RelationKind::Join(left, self.table()?, JoinKind::Inner, JoinCondition::Always);
                self.relation(join, start)
            } else if self.sees("LATERAL VIEW") {
                self.lateral_view(left)?
            } else {
                match self.extension(&left)? {
                    Some(extended) => extended,
                    None => return Ok(left),
                }
            };
        }
    }

    /// A join, `PIVOT` or `UNPIVOT` of `left`, if one comes next.
    pub(super) fn extension(&mut self, left: &Relation) -> Result<Option<Relation>> {
        let start = self.position;
        let kind = if self.eat("PIVOT") {
            RelationKind::Pivot(left.clone(), self.in_parentheses(Self::pivot)?)
        } else if self.eat("UNPIVOT") {
            RelationKind::Unpivot(left.clone(), self.unpivot()?)
        } else {
            return self.join(left);
        };
        self.aliased(self.relation(kind, start)).map(Some)
    }

    fn join(&mut self, left: &Relation) -> Result<Option<Relation>> {
        let start = self.position;
        if let Some(kind) = self.choose(AS_OF_JOINS) {
            let right = self.table()?;
            self.expect("MATCH_CONDITION")?;
            let nearest = self.in_parentheses(Self::expression)?;
            let condition = JoinCondition::AsOf(nearest, Box::new(self.join_condition()?));
            let join = RelationKind::Join(left.clone(), right, kind, condition);
            return Ok(Some(self.relation(join, start)));
        }
        let is_natural = self.eat("NATURAL");
        if is_natural && self.sees_any_at(0, &["CROSS", "SEMI", "ANTI", "LEFT SEMI", "LEFT ANTI"]) {
            return Err(syntax("this kind of join cannot be natural", &self.here()));
        }
        let Some(kind) = self.choose(JOINS) else {
            return if is_natural { Err(self.expected("`JOIN`")) } else { Ok(None) };
        };
        let right = self.table()?;
        let condition = if is_natural { JoinCondition::Natural } else { self.join_condition()? };
        if matches!(*right.kind, RelationKind::Lateral(_))
            && matches!(condition, JoinCondition::Natural | JoinCondition::Using(_))
        {
            return Err(syntax("a lateral join takes its condition after ON", &self.since(start)));
        }
        Ok(Some(self.relation(RelationKind::Join(left.clone(), right, kind, condition), start)))
    }

    fn join_condition(&mut self) -> Result<JoinCondition> {
        Ok(if self.eat("ON") {
            JoinCondition::On(self.expression()?)
        } else if self.eat("USING") {
            JoinCondition::Using(self.list_in_parentheses(Self::name)?)
        } else {
            JoinCondition::Always
        })
    }

    /// One table, with its sample and its alias.
    pub(in crate::parser) fn table(&mut self) -> Result<Relation> {
        let start = self.position;
        let is_lateral = self.eat("LATERAL");
        let table = if self.sees_subquery() {
            let query = self.in_parentheses(Self::query)?;
            self.relation(RelationKind::Alias(query, UNNAMED_SUBQUERY.into(), vec![]), start)
        } else if self.sees("(") {
            self.in_parentheses(|parser| parser.nested(Self::tables_clause))?
        } else if self.eat("VALUES") {
            let rows = self.rows()?;
            self.relation(RelationKind::Values(rows), start)
        } else if self.sees("TABLE_CHANGES (") {
            self.table_changes()?
        } else if self.sees_at(1, "(") && !self.sees("IDENTIFIER") {
            let call = self.nested(Self::value)?;
            self.relation(RelationKind::Function(call), start)
        } else if matches!(self.kind(0), TokenKind::String(_)) {
            let advice = "a name goes in backticks, and a file after its format: csv.`path`";
            return Err(syntax(
                format_args!("expected a table, but found a string; {advice}"),
                &self.here(),
            ));
        } else {
            let table = self.named_table()?;
            self.with_read_options(table, start)?
        };
        self.refuse(&["WITH ORDINALITY"])?;
        let table = self.sampled(table)?;
        let table = self.aliased(table)?;
        Ok(if is_lateral { self.relation(RelationKind::Lateral(table), start) } else { table })
    }

    pub(in crate::parser) fn named_table(&mut self) -> Result<Relation> {
        let (start, name) = (self.position, self.path()?);
        match self
            .common_tables
            .iter_mut()
            .rfind(|(own, _)| name.len() == 1 && same_name(own, &name[0]))
        {
            Some((_, uses)) => *uses += 1,
            None => self.tables.push(name.clone()),
        }
        Ok(self.relation(RelationKind::Named(name), start))
    }

    fn rows(&mut self) -> Result<Vec<Vec<Expression>>> {
        self.list(|parser| parser.expression().map(row_values))
    }

    pub(super) fn aliased(&mut self, table: Relation) -> Result<Relation> {
        let start = self.position;
        if !self.eat("AS") && !self.sees_alias(AFTER_TABLE) {
            return Ok(table);
        }
        let (name, columns) = (self.name()?, self.column_names()?);
        Ok(self.relation(RelationKind::Alias(table, name, columns), start))
    }

    pub(super) fn sampled(&mut self, input: Relation) -> Result<Relation> {
        let start = self.position;
        if !self.eat("TABLESAMPLE (") {
            return Ok(input);
        }
        let fraction = if self.eat("BUCKET") {
            let part: u32 = self.whole_number()?;
            self.expect("OUT OF")?;
            f64::from(part) / f64::from(self.whole_number::<u32>()?)
        } else if self.sees_number() && self.sees_at(1, "PERCENT") {
            let percent = self.signed_number().parse().unwrap_or(f64::NAN);
            self.expect("PERCENT").map(|()| percent / 100.0)?
        } else {
            let count = Some(self.expression()?);
            self.expect("ROWS )")?;
            return Ok(self.relation(RelationKind::Limit { input, offset: None, count }, start));
        };
        self.expect(")")?;
        let seed = self.after("REPEATABLE", |parser| parser.in_parentheses(Self::whole_number))?;
        let seed = seed.unwrap_or_else(|| RandomState::new().hash_one(()));
        Ok(self.relation(
            RelationKind::Sample { input, fraction, with_replacement: false, seed },
            start,
        ))
    }

    pub(super) fn lateral_view(&mut self, input: Relation) -> Result<Relation> {
        let start = self.position;
        self.expect("LATERAL VIEW")?;
        let (outer, generator) = (self.eat("OUTER"), self.nested(Self::value)?);
        let table = if self.sees("AS") { Default::default() } else { self.name()? };
        let has_names = self.eat("AS") || self.sees_alias(AFTER_TABLE);
        let columns = if has_names { self.list(Self::name)? } else { vec![] };
        let view = LateralView { generator, outer, table, columns };
        Ok(self.relation(RelationKind::LateralView(input, view), start))
    }
}
