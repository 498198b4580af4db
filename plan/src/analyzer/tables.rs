//! What a table's name means: a `WITH` table, or what the catalog has or had under it.

use std::cell::Cell;
use std::iter::successors;
use std::slice;
use std::sync::Arc;

use ahash::AHashSet;
use firesteel_core::{Error, Origin, Result, same_name};

use super::scope::{same_path, unknown_name};
use super::{Analyzer, Rows};
use crate::unresolved::{CommonTable, Name, Relation, RelationKind};
use crate::{Plan, Table};

/// Tables that a query defines, which hide those of the queries around it and of the catalog.
pub(super) struct Definitions<'a> {
    tables: Tables<'a>,
    /// What can be seen from just outside the query.
    around: Analyzer<'a>,
}

enum Tables<'a> {
    With(&'a [Defined<'a>]),
    Bound(&'a [(Vec<Name>, Relation)]),
}

/// A `WITH` table that has been checked.
struct Defined<'a> {
    table: &'a CommonTable,
    /// The first use takes the rows from the check. Later ones analyze the query afresh, to get
    /// columns of their own.
    unused: Cell<Option<Rows>>,
}

/// The relation whose address it is known by, and the scan of a table that runs as a plan of its own.
pub(super) type Computed = (Relation, Relation);

impl<'a> Analyzer<'a> {
    pub(super) fn named(self, name: &[Name]) -> Result<Rows> {
        let rows = match self.defined(name)? {
            Some(rows) => rows,
            None => self.view(&self.in_catalog(name)?)?,
        };
        Ok(rows.rename(self.full_name(name), &[]))
    }

    /// `name` after whatever it leaves out of the current catalog and database.
    pub(super) fn full_name(self, name: &[Name]) -> Arc<[Name]> {
        let mut parts = self.context.namespace();
        parts.truncate((parts.len() + 1).saturating_sub(name.len()));
        parts.into_iter().chain(name.iter().cloned()).collect()
    }

    /// What `name` stands for, unless that is a `WITH` table.
    pub(super) fn definition(self, name: &[Name]) -> Result<Option<Relation>> {
        for level in self.levels() {
            match level.tables {
                Tables::Bound(tables) => {
                    if let Some((_, view)) = tables.iter().find(|(own, _)| same_path(own, name)) {
                        return Ok(Some(view.clone()));
                    }
                }
                Tables::With(defined) => {
                    if defined.iter().any(|it| same_path(slice::from_ref(&it.table.name), name)) {
                        return Ok(None);
                    }
                }
            }
        }
        self.in_catalog(name).map(Some)
    }

    fn in_catalog(self, name: &[Name]) -> Result<Relation> {
        if let Some(known) = self.work.names.borrow().get(name) {
            return Ok(known.clone());
        }
        let found = self.context.relation(name)?.ok_or_else(|| self.unknown_table(name))?;
        self.work.names.borrow_mut().insert(name.into(), found.clone());
        Ok(found)
    }

    pub(super) fn bound(self, query: &Relation, tables: &[(Vec<Name>, Relation)]) -> Result<Rows> {
        self.seeing(Tables::Bound(tables), query)
    }

    /// Even a table that is never used must make sense.
    pub(super) fn with(self, query: &Relation, tables: &[CommonTable]) -> Result<Rows> {
        let mut defined = vec![];
        for table in tables {
            let rows = self.seeing(Tables::With(&defined), &table.query)?;
            defined.push(Defined { table, unused: Cell::new(Some(rows)) });
        }
        self.seeing(Tables::With(&defined), query)
    }

    fn seeing(self, tables: Tables<'_>, query: &Relation) -> Result<Rows> {
        let definitions = Definitions { tables, around: self };
        Analyzer { definitions: Some(&definitions), ..self }.relation(query)
    }

    /// A view sees nothing of the query that uses it.
    fn view(self, view: &Relation) -> Result<Rows> {
        let apart = Analyzer { definitions: None, outer: None, is_in_level: false, ..self };
        apart.use_of(view, || apart.relation(view))
    }

    fn defined(self, name: &[Name]) -> Result<Option<Rows>> {
        for level in self.levels() {
            match (&level.tables, name) {
                (Tables::Bound(tables), _) => {
                    if let Some((_, view)) = tables.iter().find(|(own, _)| same_path(own, name)) {
                        return self.view(view).map(Some);
                    }
                }
                (Tables::With(defined), [name]) => {
                    if let Some(index) =
                        defined.iter().position(|it| same_name(&it.table.name, name))
                    {
                        let around = Analyzer { depth: self.depth, ..level.around };
                        return around.reuse(&defined[index], &defined[..index]).map(Some);
                    }
                }
                (Tables::With(_), _) => {}
            }
        }
        Ok(None)
    }

    fn reuse(self, defined: &Defined<'_>, earlier: &[Defined<'_>]) -> Result<Rows> {
        let afresh = || self.seeing(Tables::With(earlier), &defined.table.query);
        self.use_of(&defined.table.query, || defined.unused.take().map_or_else(afresh, Ok))
    }

    /// The rows of a view or a `WITH` table, which are usually a copy of its plan.
    ///
    /// Where tables each read the one before twice, the copies double at each level. So a table that
    /// is mostly such copies is computed once. The optimizer makes the copies of a subplan agree only
    /// within one plan, so beside a table that is computed, nondeterministic ones are computed too.
    fn use_of(self, table: &Relation, analyze: impl FnOnce() -> Result<Rows>) -> Result<Rows> {
        let (work, address) = (self.work, table.address());
        if self.is_in_level {
            return analyze();
        }
        let is_shared = work.shared.borrow().contains(&address);
        let earlier = work.uses.borrow().len();
        work.uses.borrow_mut().push(address);
        if is_shared && work.computed.borrow().contains_key(&address) {
            return self.computed(table, || Err(Error::internal("a shared table is missing")));
        }
        let rows = analyze()?;
        let is_shared =
            is_shared || is_mostly_copies(&work.uses.borrow(), earlier) && !is_union(&rows.plan);
        if !(is_shared || work.has_computed && !rows.plan.is_deterministic())
            || !rows.plan.outer_columns().is_empty()
        {
            return Ok(rows);
        }
        if is_shared {
            work.shared.borrow_mut().insert(address);
            work.uses.borrow_mut().truncate(earlier + 1);
        }
        self.compute_once(table, rows)
    }

    /// Scans a table of `rows`, which are those of `relation`, in place of their plan.
    pub(super) fn compute_once(self, relation: &Relation, rows: Rows) -> Result<Rows> {
        let rows = rows.visible();
        self.computed(relation, || {
            Ok(copy_of(&rows, self.context.computed_once(rows.plan.clone(), None)?))
        })
    }

    /// Scans the table of `relation`, which its first use makes.
    pub(super) fn computed(
        self,
        relation: &Relation,
        make: impl FnOnce() -> Result<Relation>,
    ) -> Result<Rows> {
        let known = self.work.computed.borrow().get(&relation.address()).map(|it| it.1.clone());
        let table = known.map_or_else(make, Ok)?;
        let entry = (relation.clone(), table.clone());
        self.work.computed.borrow_mut().insert(relation.address(), entry);
        self.relation(&table)
    }

    fn unknown_table(self, name: &[Name]) -> Error {
        let mut known = self.context.relation_names();
        for level in self.levels() {
            if let Tables::With(defined) = level.tables {
                known.extend(defined.iter().map(|it| it.table.name.clone()));
            }
        }
        unknown_name("table", &name.join("."), &known)
    }

    /// The definitions that can be seen, the innermost first.
    fn levels(self) -> impl Iterator<Item = &'a Definitions<'a>> {
        successors(self.definitions, |level| level.around.definitions)
    }
}

/// Whether use `at` is not the first of its table, and the uses within it repeat a few tables.
fn is_mostly_copies(uses: &[usize], at: usize) -> bool {
    const COPIES: usize = 8;
    let inner = &uses[at + 1..];
    inner.len() > 4 * COPIES
        && uses[..at].contains(&uses[at])
        && inner.len() > COPIES * inner.iter().collect::<AHashSet<_>>().len().max(4)
}

/// The rows of a union double along with its plan, so computing it once would not keep it small.
fn is_union(plan: &Plan) -> bool {
    let last = plan.walk().find(|step| !matches!(step, Plan::Project(_) | Plan::Filter(_)));
    matches!(last, Some(Plan::Union(_)))
}

/// The scan of a `table` that has the columns of `rows`.
pub(super) fn copy_of(rows: &Rows, table: Arc<dyn Table>) -> Relation {
    Relation::new(RelationKind::Table(table), Origin::Unknown).copying(&rows.attributes())
}
