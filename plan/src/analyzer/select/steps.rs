//! Stacks the steps of a `SELECT` whose clauses are resolved.

use std::mem::take;
use std::sync::Arc;

use ahash::AHashSet;
use firesteel_core::{Error, Result};

use super::grouping::{Keys, refuse_groupings};
use super::matching::Computed;
use crate::analyzer::expression::{Calls, Selection, WindowUse};
use crate::analyzer::rows::passed_on;
use crate::analyzer::scope::Entry;
use crate::analyzer::{Analyzer, Rows};
use crate::expr::MAX_LINK_NODES;
use crate::{Attribute, Expr, Named, Plan, Sort, SortKey, Substitution, Window};

/// The clauses of a `SELECT`, in terms of its input and of the calls that were set aside.
pub(super) struct Steps {
    pub keys: Option<Keys>,
    pub calls: Calls,
    pub having: Option<Expr>,
    pub qualify: Option<Expr>,
    pub selection: Selection,
    pub distinct: bool,
    pub sort_keys: Vec<SortKey>,
}

impl Steps {
    pub fn stack(
        mut self,
        analyzer: Analyzer<'_>,
        rows: Rows,
        within_partitions: bool,
    ) -> Result<Rows> {
        let (input, has_sets) = (rows.clone(), self.keys.as_ref().is_some_and(Keys::has_sets));
        let mut rows = self.group(analyzer, rows)?;
        if !self.sort_keys.is_empty() {
            let items = Computed::new(&self.selection.items);
            for key in &mut self.sort_keys {
                key.expr = items.reuse(&key.expr)?;
            }
            if let Some(having) = self.having.as_ref().filter(|_| !has_sets) {
                self.check_order_after(&items.reuse(having)?, &input, &rows)?;
            }
        }
        if let Some(having) = self.having.take() {
            rows = self.compute_aliases(rows, having.columns()).filter(having);
        }
        rows = self.generators_and_windows(rows);
        if let Some(qualify) = self.qualify.take() {
            rows = self.compute_aliases(rows, qualify.columns()).filter(qualify);
        }
        let used = self.selection.items.iter().flat_map(|item| item.value.columns()).collect();
        rows = self.compute_aliases(rows, used);
        self.finish(rows, within_partitions)
    }

    fn group(&mut self, analyzer: Analyzer<'_>, rows: Rows) -> Result<Rows> {
        let Calls { aggregates, groupings, uses, .. } = &mut self.calls;
        let Some(keys) = self.keys.take() else {
            return refuse_groupings(groupings).map(|()| rows);
        };
        let (rows, regrouper) =
            keys.group(analyzer, rows, take(aggregates), take(groupings), take(uses))?;
        self.expressions().try_for_each(|expr| regrouper.regroup(expr))?;
        let mut subqueries = self.selection.items.iter().flat_map(|item| item.value.subqueries());
        if subqueries.any(Expr::is_correlated_value) {
            return Err(Error::analysis(
                "a correlated subquery in a grouped select list must be a key, or in an aggregate",
            ));
        }
        Ok(rows)
    }

    /// Once `HAVING` has used something of the `groups` that is not selected, Spark orders only by
    /// what is selected and by grouping columns.
    fn check_order_after(&self, having: &Expr, input: &Rows, groups: &Rows) -> Result<()> {
        let mut unselected: AHashSet<_> = groups.attributes().into_iter().collect();
        self.selection.items.iter().for_each(|item| _ = unselected.remove(&item.output));
        if !having.columns().iter().any(|column| unselected.contains(column)) {
            return Ok(());
        }
        input.attributes().iter().for_each(|column| _ = unselected.remove(column));
        let mut ordered = self.sort_keys.iter().flat_map(|key| key.expr.columns());
        if ordered.any(|column| unselected.contains(&column)) {
            return Err(Error::analysis(
                "HAVING and ORDER BY cannot both compute what is not selected; select it",
            ));
        }
        Ok(())
    }

    /// The expressions that are computed after grouping.
    fn expressions(&mut self) -> impl Iterator<Item = &mut Expr> {
        let generators = self.calls.generators.iter_mut();
        (self.selection.items.iter_mut().map(|item| &mut item.value))
            .chain(
                generators.flat_map(|generator| &mut Arc::make_mut(&mut generator.call).arguments),
            )
            .chain(self.calls.windows.iter_mut().flat_map(|window| window.value.expressions()))
            .chain(&mut self.having)
            .chain(&mut self.qualify)
            .chain(self.sort_keys.iter_mut().map(|key| &mut key.expr))
    }

    /// Computes those of the `used` columns that are items of the select list, and the items that
    /// they use in turn. Each is computed once, so a random number stays the same number.
    fn compute_aliases(&mut self, mut rows: Rows, used: Vec<Attribute>) -> Rows {
        let mut used: AHashSet<_> = used.into_iter().collect();
        let mut wanted = vec![];
        for item in self.selection.items.iter_mut().rev() {
            if !item.is_passed_on() && used.contains(&item.output) {
                used.extend(item.value.columns());
                wanted.push(std::mem::replace(item, Named::from(&item.output)));
            }
        }
        // Each step lists all columns, so a chain of small items is written out and not stacked.
        let (mut layer, mut definitions) = (vec![], Substitution::new());
        for mut item in wanted.into_iter().rev() {
            if item.value.columns().iter().any(|column| definitions.contains_key(&column.id)) {
                match item.value.substitute(&definitions).ok().filter(may_be_repeated) {
                    Some(value) => item.value = value,
                    None => {
                        rows = rows.extend(take(&mut layer));
                        definitions.clear();
                    }
                }
            }
            definitions.insert(item.output.id, item.value.clone());
            layer.push(item);
        }
        if layer.is_empty() { rows } else { rows.extend(layer) }
    }

    /// Windows see the generated rows, unless a generator needs a window's result.
    fn generators_and_windows(&mut self, mut rows: Rows) -> Rows {
        let (generators, mut windows) =
            (take(&mut self.calls.generators), take(&mut self.calls.windows));
        let mut used = generators
            .iter()
            .flat_map(|generator| &generator.call.arguments)
            .flat_map(Expr::columns);
        if used.any(|column| windows.iter().any(|window| window.output == column)) {
            rows = add_windows(rows, take(&mut windows));
        }
        rows = generators.into_iter().fold(rows, |rows, generator| generator.add_to(rows, None));
        add_windows(rows, windows)
    }

    /// The select list, `DISTINCT` and `ORDER BY`.
    fn finish(self, rows: Rows, within_partitions: bool) -> Result<Rows> {
        let Self { selection: Selection { items, tables, .. }, sort_keys: keys, distinct, .. } =
            self;
        let entry =
            |(item, table): (&Named<Expr>, _)| Entry { table, ..item.output.clone().into() };
        let entries: Vec<_> = items.iter().zip(tables).map(entry).collect();
        let mut columns: Vec<_> =
            items.into_iter().map(|item| item.value).zip(entries.clone()).collect();
        for column in keys.iter().flat_map(|key| key.expr.columns()) {
            if columns.iter().any(|(_, entry)| entry.attribute == column) {
                continue;
            }
            if distinct {
                let message = format_args!(
                    "with DISTINCT, ORDER BY may use only what is selected, not `{}`",
                    column.name
                );
                return Err(Error::analysis(message));
            }
            columns.push(passed_on(column.into()));
        }
        let mut rows = rows.project(columns);
        if distinct {
            rows = rows.comparable()?.distinct();
        }
        if keys.is_empty() {
            return Ok(rows);
        }
        Ok(rows
            .then(|input| Plan::Sort(Sort { input, keys, limit: None, within_partitions }))
            .keep(entries))
    }
}

fn may_be_repeated(value: &Expr) -> bool {
    !value.is_larger_than(MAX_LINK_NODES)
        && !value.is_volatile()
        && !value.walk().any(|part| matches!(part, Expr::Lambda(_) | Expr::Subquery(_)))
}

/// Adds a step for each distinct window. A call that uses another comes after it.
pub(super) fn add_windows(rows: Rows, mut uses: Vec<Named<WindowUse>>) -> Rows {
    let mut pending: AHashSet<_> = uses.iter().map(|other| other.output.id).collect();
    let mut plan = rows.plan.clone();
    while let Some(first) = uses.first() {
        let (partition_by, order_by) =
            (first.value.partition_by.clone(), first.value.order_by.clone());
        let shares_window = |Named { value: other, .. }: &mut Named<WindowUse>| {
            other.partition_by == partition_by
                && other.order_by == order_by
                && (other.expressions().flat_map(|expr| expr.columns()))
                    .all(|column| !pending.contains(&column.id))
        };
        let call = |Named { value, output }: Named<WindowUse>| Named { value: value.call, output };
        let calls: Vec<_> = uses.extract_if(.., shares_window).map(call).collect();
        calls.iter().for_each(|call| _ = pending.remove(&call.output.id));
        let window = Plan::Window(Window { input: plan, partition_by, order_by, calls });
        if uses.is_empty() {
            return Rows::new(window);
        }
        plan = Arc::new(window);
    }
    rows
}
