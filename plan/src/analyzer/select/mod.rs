//! A select list with the clauses around it, which see each other's names.
//!
//! Every clause is first resolved against the input, which sets aggregates, windows and generators
//! aside. The steps are then stacked in SQL's order: grouping, `HAVING`, generators and windows,
//! `QUALIFY`, the select list, `DISTINCT` and `ORDER BY`.

mod grouping;
mod matching;
mod session;
mod steps;
mod time_window;

use firesteel_core::{Error, Origin, Result, same_name};

use self::grouping::Keys;
pub(super) use self::grouping::refuse_groupings;
use self::steps::Steps;
use super::expression::{Clause, Hoisted, Resolver, Selection, sort_key};
use super::scope::Scope;
use super::{Analyzer, Rows, mistake, try_map};
use crate::unresolved::{
    Expression, ExpressionKind, GroupBy, Grouping, GroupingSets, Ordering, Relation, RelationKind,
    Select,
};
use crate::{Expr, Named, SortKey};

/// A `SELECT` whose clauses are being resolved.
struct Block<'a> {
    analyzer: Analyzer<'a>,
    input: &'a Scope,
    select: &'a Select,
    selection: Selection,
    hoisted: Hoisted,
}

impl Analyzer<'_> {
    /// Analyzes `relation` with the `ORDER BY` that follows it, which may use what it leaves out.
    pub(super) fn select(
        self,
        relation: &Relation,
        order_by: &[Ordering],
        within_partitions: bool,
    ) -> Result<Rows> {
        let of = |items: &[Expression]| Select { items: items.to_vec(), ..Select::default() };
        let block = |rows, select: &Select, grouping| {
            let rows = self.offering_file_name(rows, |rows| {
                let analyzer = Self { sorted: Some(relation.address()), ..self };
                analyzer.block(rows, select, grouping, order_by, within_partitions)
            });
            rows.map_err(|error| error.at(&relation.origin))
        };
        // A relation that is analyzed along with its order has no rows of its own.
        let note = |rows: &Rows| {
            if !order_by.is_empty() {
                self.note_occurrence(relation, rows);
            }
        };
        match &*relation.kind {
            RelationKind::Select(input, select) => {
                block(self.relation(input)?, select, None).inspect(note)
            }
            RelationKind::Aggregate(input, grouping, items) => {
                block(self.relation(input)?, &of(items), Some(grouping)).inspect(note)
            }
            RelationKind::Project(input, items) if order_by.is_empty() => {
                let input = self.relation(input)?;
                Ok(block(input.clone(), &of(items), None)?.remembering(Some(input.scope)))
            }
            _ => {
                let all = of(&[Expression::new(ExpressionKind::Star(vec![]), Origin::Unknown)]);
                self.relation(relation)?.reaching_back(|rows| block(rows, &all, None))
            }
        }
    }

    fn block(
        self,
        rows: Rows,
        select: &Select,
        grouping: Option<&Grouping>,
        order_by: &[Ordering],
        within_partitions: bool,
    ) -> Result<Rows> {
        let (selection, hoisted) = Default::default();
        let keys = match (&select.group_by, grouping) {
            (Some(GroupBy::Keys(keys)), _) | (_, Some(Grouping::Keys(keys))) => &keys[..],
            _ => &[],
        };
        let rows = self.add_session_window(rows, select, keys, &hoisted)?;
        let rows = self.add_time_window(rows, select, keys, &hoisted)?;
        let block = Block { analyzer: self, input: &rows.scope, select, selection, hoisted };
        block.resolve(grouping, order_by)?.stack(self, rows, within_partitions)
    }
}

impl Block<'_> {
    /// `leading` is the grouping of a DataFrame, whose keys are selected before the items.
    fn resolve(mut self, leading: Option<&Grouping>, order_by: &[Ordering]) -> Result<Steps> {
        let select = self.select;
        self.selection.renews_columns = matches!(select.group_by, Some(GroupBy::Sets(_)))
            || leading.is_some_and(|grouping| !matches!(grouping, Grouping::Keys(_)));
        let leading = leading.map(|grouping| self.select_keys(grouping)).transpose()?;
        for item in &select.items {
            let columns = self.resolver(Clause::Select).select(item)?;
            columns.into_iter().for_each(|column| self.selection.push(column));
        }
        let mut keys =
            select.group_by.as_ref().map(|keys| self.group_by(keys)).transpose()?.or(leading);

        let key_columns: Vec<_> =
            keys.iter().flat_map(|keys| &keys.values).flat_map(Expr::columns).collect();
        let condition = |clause, condition: &Option<_>| {
            condition
                .as_ref()
                .map(|condition| self.resolver(clause).condition(condition))
                .transpose()
        };
        let having = condition(Clause::Having(&key_columns), &select.having)?;
        let qualify = condition(Clause::Qualify, &select.qualify)?;
        if having.is_some() || self.hoisted.has_aggregates() {
            keys.get_or_insert_default();
        }
        let sort_keys = self.order_by(order_by)?;
        if keys.is_none() && self.hoisted.has_aggregates() {
            return Err(Error::analysis("ORDER BY has an aggregate, but the query does not group"));
        }
        let items = self.selection.items.iter().map(|item| &item.value);
        let grouped =
            keys.as_ref().map(|keys| keys.values.iter().chain(items)).into_iter().flatten();
        self.analyzer.refuse_outer_columns(grouped.chain(sort_keys.iter().map(|key| &key.expr)))?;
        let Self { selection, hoisted, .. } = self;
        Ok(Steps {
            keys,
            calls: hoisted.into_inner(),
            having,
            qualify,
            selection,
            distinct: select.distinct,
            sort_keys,
        })
    }

    fn resolver<'r>(&'r self, clause: Clause<'r>) -> Resolver<'r> {
        let resolver = self.analyzer.resolver(self.input, clause);
        resolver.hoisting(&self.hoisted).seeing(&self.selection, &self.select.windows)
    }

    fn select_keys(&mut self, grouping: &Grouping) -> Result<Keys> {
        let singly = |keys: &[Expression]| keys.iter().map(|key| vec![key.clone()]).collect();
        let sets = match grouping {
            Grouping::Keys(keys) => {
                let columns = self.resolver(Clause::GroupBy).select_all(keys)?;
                let keys = Keys::plain(columns.iter().map(|column| column.value.clone()));
                columns.into_iter().for_each(|column| self.selection.push(column));
                return Ok(keys);
            }
            Grouping::Rollup(keys) => GroupingSets::rollup(singly(keys))?,
            Grouping::Cube(keys) => GroupingSets::cube(singly(keys))?,
            Grouping::Sets(sets) => {
                let mut sets = sets.iter().map(|keys| GroupingSets::single(keys.clone()));
                sets.try_fold(GroupingSets::default(), GroupingSets::plus)?
            }
        };
        Keys::in_sets(&sets, |key| {
            let columns = self.resolver(Clause::GroupBy).select(key)?;
            let values = columns.iter().map(|column| column.value.clone()).collect();
            for column in columns {
                if self.selection.items.iter().all(|item| item.value != column.value) {
                    self.selection.push(column);
                }
            }
            Ok(values)
        })
    }

    fn group_by(&self, group_by: &GroupBy) -> Result<Keys> {
        match group_by {
            GroupBy::All => {
                let name =
                    Expression::new(ExpressionKind::Column(vec!["all".into()]), Origin::Unknown);
                let items = self.selection.items.iter().map(|item| item.value.clone());
                // A column called `all` hides the keyword.
                Ok(match self.key(&name) {
                    Ok(column) => Keys::plain([column]),
                    Err(_) => {
                        Keys::plain(items.filter(|item| self.hoisted.latest_stage(item).is_none()))
                    }
                })
            }
            GroupBy::Keys(keys) => Ok(Keys::plain(try_map(keys, |key| self.key(key))?)),
            GroupBy::Sets(sets) => Keys::in_sets(sets, |key| Ok(vec![self.key(key)?])),
        }
    }

    fn key(&self, key: &Expression) -> Result<Expr> {
        let ExpressionKind::Ordinal(position) = *key.kind else {
            return self.resolver(Clause::GroupBy).resolve(key);
        };
        if self.select.items.iter().any(|item| matches!(*item.kind, ExpressionKind::Star(_))) {
            return Err(mistake(&key.origin, "with `*` in the select list, GROUP BY needs names"));
        }
        let value = &self.item_at(position, &key.origin)?.value;
        match self.hoisted.latest_stage(value) {
            None => Ok(value.clone()),
            Some(_) => {
                Err(mistake(&key.origin, "a key must be computed from the input's columns alone"))
            }
        }
    }

    fn order_by(&self, order_by: &[Ordering]) -> Result<Vec<SortKey>> {
        let output = |item: &Named<Expr>| Expr::from(&item.output);
        if let [ordering] = order_by
            && self.is_keyword_all(&ordering.expression)
        {
            return try_map(&self.selection.items, |item| sort_key(output(item), ordering));
        }
        try_map(order_by, |ordering| {
            let key = &ordering.expression;
            let value = match *key.kind {
                ExpressionKind::Ordinal(position) => output(self.item_at(position, &key.origin)?),
                _ => self.resolver(Clause::OrderBy).resolve(key)?,
            };
            if value.subqueries().any(|it| !it.is_scalar_subquery() || it.is_correlated_value()) {
                let advice =
                    "ORDER BY cannot hold this subquery; select it, and order by its alias";
                return Err(mistake(&key.origin, advice));
            }
            sort_key(value, ordering)
        })
    }

    fn is_keyword_all(&self, key: &Expression) -> bool {
        let is_all = |name: &str| same_name(name, "all");
        matches!(&*key.kind, ExpressionKind::Column(path) if path.len() == 1 && is_all(&path[0]))
            && !self.selection.items.iter().any(|item| is_all(&item.output.name))
    }

    fn item_at(&self, position: i64, origin: &Origin) -> Result<&Named<Expr>> {
        let items = &self.selection.items;
        let index = usize::try_from(position).ok().and_then(|position| position.checked_sub(1));
        index.and_then(|index| items.get(index)).ok_or_else(|| {
            let count = items.len();
            mistake(
                origin,
                format_args!("there is no column {position}: the select list has {count}"),
            )
        })
    }
}
