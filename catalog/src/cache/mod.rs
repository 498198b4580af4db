//! Cached queries, whose rows are dropped when a write changes what they were read from.

mod source;

use std::fmt;
use std::sync::{Arc, Mutex, Weak};

use crate::lock;
use firesteel_core::{Error, Origin, Result};
use firesteel_plan::Table;
use firesteel_plan::unresolved::{Relation, deferred, failed};

use self::source::Source;
use crate::{Engine, is_from_inferred_json};

/// A query keeps the caches that it reads alive. So a cache keeps its lineage for later steps only
/// if that has fewer than this many nested caches. Otherwise a loop that caches in each round would
/// free nothing.
const MAX_KEPT_DEPTH: usize = 2;

/// The caches of all sessions, which share the file system.
static CACHES: Mutex<Vec<Weak<Shared>>> = Mutex::new(Vec::new());

/// A query's cached rows, and its lineage for recomputing them.
pub struct Cache {
    shared: Arc<Shared>,
    _lineage: Arc<Relation>,
}

/// The cache's state, shared with the queries that read it.
struct Shared {
    sources: Vec<Source>,
    /// How many caches lie between it and its sources.
    depth: usize,
    has_inferred_json: bool,
    lineage: Weak<Relation>,
    /// Keeps the lineage after the [`Cache`] is gone, if a write could still invalidate the rows.
    _kept_lineage: Option<Arc<Relation>>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// What a query reads: the rows, or once they are dropped the lineage.
    current: Option<Relation>,
    /// The cached table, which identifies the plans that read this cache.
    table: Option<Weak<dyn Table>>,
    is_dropped: bool,
}

impl Cache {
    /// Runs `lineage` and keeps its rows.
    pub fn fill(engine: &dyn Engine, lineage: Relation, origin: Origin) -> Result<Self> {
        let (plan, tables) = engine.analyze_with_tables(&lineage)?;
        let (sources, depth) = dependencies(&tables);
        let lineage = Arc::new(lineage);
        let is_kept = !sources.is_empty() && depth < MAX_KEPT_DEPTH;
        let shared = Arc::new(Shared {
            sources,
            depth,
            has_inferred_json: is_from_inferred_json(&plan, &plan.output()),
            lineage: Arc::downgrade(&lineage),
            _kept_lineage: is_kept.then(|| lineage.clone()),
            state: Mutex::default(),
        });
        // It is registered first, so that a write while the query runs drops it too.
        lock(&CACHES).retain(|cache| cache.strong_count() > 0);
        lock(&CACHES).push(Arc::downgrade(&shared));

        let rows = engine.cache_rows(&lineage, origin)?;
        let table = engine.analyze_with_tables(&rows)?.1.first().map(Arc::downgrade);
        let rows = engine.stored(rows, &lineage)?;
        let mut state = lock(&shared.state);
        state.table = table;
        state.current.get_or_insert(rows);
        drop(state);
        Ok(Self { shared, _lineage: lineage })
    }

    /// The cached rows while there are any, and after that the query.
    pub fn relation(&self) -> Relation {
        let shared = self.shared.clone();
        deferred(vec![], Origin::Unknown, move |_, _| {
            let current = lock(&shared.state).current.clone();
            current.ok_or_else(|| Error::internal("a cache is read before it is filled"))
        })
    }

    /// Whether no write has dropped the rows.
    pub fn has_rows(&self) -> bool {
        !lock(&self.shared.state).is_dropped
    }

    /// Frees the rows. Readers of the cache recompute them from the lineage.
    pub fn drop_rows(&self) {
        self.shared.drop_rows();
    }
}

/// Drops the rows of each cache that was read from any of these `locations`.
pub fn invalidate(locations: &[String]) {
    let written = Vec::from_iter(locations.iter().map(|location| Source::of(location)));
    for cache in live_caches() {
        if cache.sources.iter().any(|source| written.iter().any(|it| source.overlaps(it))) {
            cache.drop_rows();
        }
    }
}

/// Whether `table` has the rows of a cache, with a column that was inferred from JSON.
pub(crate) fn caches_inferred_json(table: &Arc<dyn Table>) -> bool {
    live_caches().iter().any(|cache| cache.has_inferred_json && cache.has_table(table))
}

fn live_caches() -> Vec<Arc<Shared>> {
    lock(&CACHES).iter().filter_map(Weak::upgrade).collect()
}

/// What a query of `tables` reads, also through other caches, and how deep those are stacked.
fn dependencies(tables: &[Arc<dyn Table>]) -> (Vec<Source>, usize) {
    let mut found: Vec<_> =
        tables.iter().flat_map(|table| table.locations()).map(|it| Source::of(&it)).collect();
    let mut depth = 0;
    for cache in live_caches() {
        if tables.iter().any(|table| cache.has_table(table)) {
            found.extend(cache.sources.iter().cloned());
            depth = depth.max(cache.depth + 1);
        }
    }
    found.sort_unstable();
    found.dedup();
    (found, depth)
}

impl Shared {
    fn has_table(&self, table: &Arc<dyn Table>) -> bool {
        lock(&self.state).table.as_ref().is_some_and(|own| own.ptr_eq(&Arc::downgrade(table)))
    }

    fn drop_rows(&self) {
        let lost = || {
            let message = "a write changed the input of a cached dataset, whose query is no longer \
                           known; cache it anew, or use `local_checkpoint` to keep the old rows";
            failed(Error::analysis(message), Origin::Unknown)
        };
        let lineage = self.lineage.upgrade().map_or_else(lost, Arc::unwrap_or_clone);
        let mut state = lock(&self.state);
        if !std::mem::replace(&mut state.is_dropped, true) {
            state.current = Some(lineage);
        }
    }
}

impl fmt::Debug for Cache {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Cache").field(&self.shared.sources).finish()
    }
}
