//! Queries: set operations, and the clauses that order and limit rows.

mod from;
mod pipe;
mod reshape;
mod select;
mod versions;
mod with;

use firesteel_core::{Result, Value};
use firesteel_plan::unresolved::{
    Expression, ExpressionKind, Ordering, Relation, RelationKind, SetOperator,
};

use super::{Parser, syntax};
use crate::lexer::TokenKind;

/// How many partitions `DISTRIBUTE BY` and `CLUSTER BY` make.
const DISTRIBUTED_PARTITIONS: usize = 16;

const UNIONS: &[(&str, SetOperator)] = &[
    ("UNION ALL", SetOperator::UnionAll),
    ("UNION DISTINCT", SetOperator::Union),
    ("UNION", SetOperator::Union),
    ("EXCEPT ALL", SetOperator::ExceptAll),
    ("EXCEPT DISTINCT", SetOperator::Except),
    ("EXCEPT", SetOperator::Except),
    ("MINUS ALL", SetOperator::ExceptAll),
    ("MINUS DISTINCT", SetOperator::Except),
    ("MINUS", SetOperator::Except),
];
const INTERSECTIONS: &[(&str, SetOperator)] = &[
    ("INTERSECT ALL", SetOperator::IntersectAll),
    ("INTERSECT DISTINCT", SetOperator::Intersect),
    ("INTERSECT", SetOperator::Intersect),
];

/// What may follow a whole `SELECT` within a query.
const QUERY_CLAUSES: &[&str] = &[
    "UNION",
    "EXCEPT",
    "MINUS",
    "INTERSECT",
    "ORDER BY",
    "SORT BY",
    "CLUSTER BY",
    "DISTRIBUTE BY",
    "LIMIT",
    "OFFSET",
    "|>",
];
const SELECT_CLAUSES: &[&str] =
    &["WHERE", "GROUP BY", "HAVING", "WINDOW", "QUALIFY", "LATERAL VIEW"];

impl Parser<'_> {
    pub(crate) fn query(&mut self) -> Result<Relation> {
        self.nested(|parser| {
            let start = parser.position;
            let tables = parser.common_tables()?;
            let query = parser.set_operations(UNIONS, |parser| {
                parser.set_operations(INTERSECTIONS, Self::simple_query)
            })?;
            let mut query = parser.organization(query)?;
            while parser.eat("|>") {
                query = parser.pipe_operator(query)?;
            }
            Ok(parser.with(query, tables, start))
        })
    }

    /// A run of one operator becomes one flat operation, however long it is.
    fn set_operations(
        &mut self,
        operators: &[(&str, SetOperator)],
        operand: fn(&mut Self) -> Result<Relation>,
    ) -> Result<Relation> {
        let start = self.position;
        let mut query = operand(self)?;
        let mut next = self.choose(operators);
        while let Some(operator) = next {
            let mut inputs = vec![query];
            let mut origin = self.since(start);
            while next == Some(operator) {
                inputs.push(operand(self)?);
                origin = self.since(start);
                next = self.choose(operators);
            }
            query = Relation::new(RelationKind::SetOperation(operator, inputs), origin);
        }
        Ok(query)
    }

    fn simple_query(&mut self) -> Result<Relation> {
        if self.sees("SELECT") {
            self.select(None)
        } else if self.eat("FROM") {
            let input = self.tables_clause()?;
            self.refuse(&["INSERT"])?;
            if self.sees("SELECT") { self.select(Some(input)) } else { Ok(input) }
        } else if self.eat("TABLE") {
            self.named_table()
        } else if self.sees("VALUES") {
            self.table()
        } else if self.sees("(") {
            self.in_parentheses(Self::query)
        } else {
            Err(self.expected("a query"))
        }
    }

    /// `ORDER BY` and its relatives, `LIMIT` and `OFFSET`.
    fn organization(&mut self, mut query: Relation) -> Result<Relation> {
        let start = self.position;
        let sort_keys = |parser: &mut Self, phrase| {
            parser.list_after(phrase, |parser| parser.ordering(Self::key))
        };
        if self.sees("ORDER BY") {
            let keys = sort_keys(self, "ORDER BY")?;
            query = self.relation(RelationKind::Sort(query, keys), start);
        } else {
            let is_clustered = self.sees("CLUSTER BY");
            let keys = self.list_after(
                if is_clustered { "CLUSTER BY" } else { "DISTRIBUTE BY" },
                Self::expression,
            )?;
            let ascending = |key: &Expression| Ordering {
                expression: key.clone(),
                descending: false,
                nulls_first: true,
            };
            let order: Vec<_> = if is_clustered {
                keys.iter().map(ascending).collect()
            } else {
                sort_keys(self, "SORT BY")?
            };
            if !keys.is_empty() {
                query = self.relation(
                    RelationKind::Repartition(query, DISTRIBUTED_PARTITIONS, keys),
                    start,
                );
            }
            if !order.is_empty() {
                query = self.relation(RelationKind::SortWithinPartitions(query, order), start);
            }
        }
        if self.eat("WINDOW") {
            query = select::with_windows(&query, self.named_windows()?).ok_or_else(|| {
                syntax("this WINDOW clause belongs to no SELECT", &self.since(start))
            })?;
        }
        let count =
            if self.eat("LIMIT ALL") { None } else { self.after("LIMIT", Self::expression)? };
        let offset = self.after("OFFSET", Self::expression)?;
        if count.is_some() || offset.is_some() {
            query = self.relation(RelationKind::Limit { input: query, offset, count }, start);
        }
        Ok(query)
    }

    /// A key of `GROUP BY` or `ORDER BY`, where a written number is a column's position.
    fn key(&mut self) -> Result<Expression> {
        let start = self.position;
        let key = self.expression()?;
        let is_written = || {
            self.tokens[start..self.position].iter().any(|token| token.kind == TokenKind::Number)
        };
        Ok(match *key.kind {
            ExpressionKind::Literal(Value::Int32(position), _) if is_written() => {
                self.node(ExpressionKind::Ordinal(position.into()), start)
            }
            _ => key,
        })
    }

    pub(super) fn sees_subquery(&self) -> bool {
        self.sees("(") && self.sees_query_at(1)
    }

    /// Whether a query starts at `ahead`, and not just an expression or a join that starts with one.
    pub(super) fn sees_query_at(&self, mut ahead: usize) -> bool {
        while let Some(past) = self.past_parentheses(ahead) {
            if !matches!(self.spelling(past), ")" | ";" | "")
                && !self.sees_any_at(past, QUERY_CLAUSES)
            {
                return false;
            }
            ahead += 1;
        }
        let is_column = self.sees_any_at(ahead + 1, &[")", ",", "."]);
        !is_column && self.sees_any_at(ahead, &["SELECT", "WITH", "VALUES", "TABLE", "FROM"])
    }

    /// Whether the next token is an alias with no `AS`, and not a clause or one of `keywords`.
    pub(super) fn sees_alias(&self, keywords: &[&str]) -> bool {
        // No clause is a keyword alone, so `SELECT 1 offset, ..` has an alias.
        let stands_alone = self.sees_at(1, ",")
            || self.sees_any_at(0, &["LIMIT FROM", "OFFSET FROM", "WINDOW FROM"]);
        let starts_clause = [QUERY_CLAUSES, SELECT_CLAUSES, keywords, &["FROM"]]
            .iter()
            .any(|words| self.sees_any_at(0, words));
        self.is_name_at(0) && (stands_alone || !starts_clause)
    }

    /// A relation whose text runs from the token at `start` to the last one taken.
    pub(super) fn relation(&self, kind: RelationKind, start: usize) -> Relation {
        Relation::new(kind, self.since(start))
    }
}
