//! The phases of every query: analyze, optimize, lower, run.

use std::cell::RefCell;
use std::sync::Arc;

use ahash::AHashMap;
use firesteel_catalog::Entry;
use firesteel_core::{Origin, Result, Schema};
use firesteel_exec::{MemoryTable, PhysicalPlan, Runtime};
use firesteel_functions::{Function, Settings};
use firesteel_plan::table::PushRows;
use firesteel_plan::unresolved::{Name, Relation, RelationKind};
use firesteel_plan::{
    AnalysisContext, Filter, Generate, Map, Plan, Project, Recursion, Sample, Sort, Table, analyze,
    lineage, optimize, prepare,
};

use super::Session;
use super::subplan::{ComputedOnce, Runner};
use crate::observe::start_observations;

/// A query that is ready to run.
pub(crate) struct Compiled {
    pub schema: Schema,
    pub physical: PhysicalPlan,
    /// What to run it on, so that a profile takes its planning and its run for one query.
    pub runtime: Runtime,
    pub has_chosen_partitions: bool,
}

impl Session {
    /// Resolves the names of a query, and checks its types.
    pub(crate) fn analyze(&self, relation: &Relation) -> Result<Plan> {
        self.runtime.supervise(|| analyze(relation, &Scope::new(self)))
    }

    /// As [`analyze`](Self::analyze), with the tables that it names, also through views and subqueries.
    pub(crate) fn analyze_with_tables(
        &self,
        relation: &Relation,
    ) -> Result<(Plan, Vec<Arc<dyn Table>>)> {
        let scope = Scope::new(self);
        let plan = self.runtime.supervise(|| analyze(relation, &scope))?;
        Ok((plan, scope.snapshots.take().into_values().map(|pinned| pinned.table).collect()))
    }

    /// Marks `rows` as the stored result of `query`, whose datasets `col` must not overlook.
    pub(crate) fn stored(&self, rows: Relation, query: &Relation) -> Result<Relation> {
        let lineage = self.runtime.supervise(|| Ok(lineage(query, &Scope::new(self))))?;
        Ok(Relation::new(RelationKind::Stored(rows, lineage), Origin::Unknown))
    }

    /// Makes a query ready to run.
    pub(crate) fn compile(&self, relation: &Relation) -> Result<Compiled> {
        self.compile_for(relation, &self.runtime.for_query(&relation.origin))
    }

    /// As [`compile`](Self::compile), for a query that has its runtime already.
    pub(crate) fn compile_for(&self, relation: &Relation, runtime: &Runtime) -> Result<Compiled> {
        crate::closure::before_query()?;
        self.sql_state().unseen.check()?;
        self.master().check()?;
        runtime.supervise(|| {
            let scope = Scope { is_action: true, ..Scope::new(self) };
            let analyzed = analyze(relation, &scope)?;
            let (schema, has_chosen_partitions) =
                (analyzed.schema(), has_chosen_partitions(&analyzed));
            let physical = PhysicalPlan::lower(&scope.rewrite(analyzed)?)?;
            Ok(Compiled { schema, physical, runtime: runtime.clone(), has_chosen_partitions })
        })
    }

    /// Materializes a query: on the cluster if it runs there, and else as `in_memory` does.
    pub(crate) fn materialize(
        &self,
        relation: &Relation,
        in_memory: fn(Schema, &PushRows<'_>, &Runtime) -> Result<MemoryTable>,
        origin: Origin,
    ) -> Result<Relation> {
        let query = self.compile(relation)?;
        let rows =
            match self.master().materialize(&query.physical, &query.schema, &query.runtime)? {
                Some(table) => Relation::new(RelationKind::Table(table), origin),
                None => {
                    let Compiled { schema, physical, runtime, .. } = &query;
                    let table =
                        in_memory(schema.clone(), &|sink| runtime.run(physical, sink), runtime)?;
                    Relation::new(RelationKind::Table(Arc::new(table)), origin)
                }
            };
        Ok(rows.copying(&query.physical.output))
    }

    /// The plans that a query goes through, as text.
    pub(crate) fn explain(&self, relation: &Relation) -> Result<String> {
        let scope = Scope { only_explains: true, ..Scope::new(self) };
        let analyzed = self.runtime.supervise(|| analyze(relation, &scope))?;
        let optimized = self.runtime.supervise(|| scope.rewrite(analyzed.clone()))?;
        let physical = self.runtime.supervise(|| PhysicalPlan::lower(&optimized))?;
        let sections = [
            ("Analyzed", analyzed.to_string()),
            ("Optimized", optimized.to_string()),
            ("Physical", physical.to_string()),
        ];
        let section =
            |(title, plan): (_, String)| format!("== {title} plan ==\n{}\n", plan.trim_end());
        let stages = self.runtime.supervise(|| self.master().explain(&physical, &self.runtime))?;
        let sections = sections.into_iter().chain(stages.map(|stages| ("Cluster", stages)));
        Ok(Vec::from_iter(sections.map(section)).join("\n"))
    }
}

/// Whether the partitions of the result are those that `repartition` or `coalesce` asked for.
fn has_chosen_partitions(mut plan: &Plan) -> bool {
    loop {
        plan = match plan {
            Plan::Repartition(_) => return true,
            Plan::Project(Project { input, .. })
            | Plan::Filter(Filter { input, .. })
            | Plan::Map(Map { input, .. })
            | Plan::Generate(Generate { input, .. })
            | Plan::Sample(Sample { input, .. })
            | Plan::Sort(Sort { input, within_partitions: true, .. }) => input,
            _ => return false,
        }
    }
}

/// A session as one query sees it.
struct Scope<'a> {
    session: &'a Session,
    settings: Settings,
    only_explains: bool,
    /// Whether the query is about to run.
    is_action: bool,
    /// A registered catalog is asked once for a name, since each answer may be a newer version.
    from_catalogs: RefCell<AHashMap<Vec<String>, Option<Relation>>>,
    /// By the addresses of their tables.
    snapshots: RefCell<AHashMap<*const (), Pinned>>,
}

struct Pinned {
    table: Arc<dyn Table>,
    snapshot: Arc<dyn Table>,
}

impl<'a> Scope<'a> {
    fn new(session: &'a Session) -> Self {
        Self {
            session,
            settings: session.settings(),
            only_explains: false,
            is_action: false,
            from_catalogs: RefCell::default(),
            snapshots: RefCell::default(),
        }
    }

    fn rewrite(&self, plan: Plan) -> Result<Plan> {
        let rewrite = self.rewriter();
        if !self.is_action {
            return rewrite(plan);
        }
        // The optimizer may drop an `observe`, and one in a subquery is a step only after it.
        start_observations(&plan);
        rewrite(plan).inspect(start_observations)
    }

    fn rewriter(&self) -> fn(Plan) -> Result<Plan> {
        if self.session.shared.optimizes { optimize } else { prepare }
    }
}

impl AnalysisContext for Scope<'_> {
    fn relation(&self, name: &[Name]) -> Result<Option<Relation>> {
        if let Some(own) = self.session.commands().find_relation(name) {
            return Ok(Some(own));
        }
        let key = Vec::from_iter(name.iter().map(|part| part.to_lowercase()));
        if let Some(known) = self.from_catalogs.borrow().get(&key) {
            return Ok(known.clone());
        }
        let found = self.session.catalog().get_from_catalogs(name)?.map(Entry::into_rows);
        self.from_catalogs.borrow_mut().insert(key, found.clone());
        Ok(found)
    }

    fn snapshot(&self, table: &Arc<dyn Table>) -> Result<Arc<dyn Table>> {
        let (mut snapshots, address) = (self.snapshots.borrow_mut(), Arc::as_ptr(table).cast());
        if let Some(pinned) = snapshots.get(&address) {
            return Ok(pinned.snapshot.clone());
        }
        let snapshot = table.snapshot()?.unwrap_or_else(|| table.clone());
        snapshots.insert(address, Pinned { table: table.clone(), snapshot: snapshot.clone() });
        Ok(snapshot)
    }

    fn relation_names(&self) -> Vec<Name> {
        self.session.table_names().into_iter().map(Name::from).collect()
    }

    fn namespace(&self) -> Vec<Name> {
        self.session.catalog().namespace()
    }

    fn function(&self, name: &str) -> Option<Arc<Function>> {
        self.session.catalog().function(name)
    }

    fn computed_once(
        &self,
        plan: Arc<Plan>,
        mut then: Option<Recursion>,
    ) -> Result<Arc<dyn Table>> {
        if let Some(Recursion { step, .. }) = &mut then {
            *step = Arc::new(self.rewrite(Plan::clone(step))?);
        }
        if self.is_action {
            start_observations(&plan);
        }
        let runner = Runner {
            rewrite: self.rewriter(),
            runtime: (!self.only_explains).then(|| self.session.runtime().clone()),
            master: self.session.master().clone(),
        };
        Ok(Arc::new(ComputedOnce::new(plan, then, runner)))
    }

    fn settings(&self) -> &Settings {
        &self.settings
    }
}
