//! Shuffle blocks that Spark keeps for later jobs.

use std::sync::Arc;

use firesteel_core::{Error, ErrorKind, Result};

use super::execution::{self, Progress};
use super::messages::{Checkpoint, Command, Plan, Relation, RemoveRelation, StorageLevel};
use super::session::Session;
use super::sql::Feed;
use super::view::TempView;
use crate::CachedBlocks;

/// A stage's output as a Spark view. Dropping this frees them.
pub(super) struct View {
    view: TempView,
    /// How many stages Spark's plan of it has.
    pub stages: usize,
}

impl View {
    /// Caches the `rows` of a query with `stages` stages when they are first read. Spark recomputes
    /// lost partitions.
    pub fn cache(session: Arc<Session>, rows: &str, stages: usize) -> Result<Self> {
        let view = TempView::named(session);
        let statement = format!("CACHE LAZY TABLE {} AS {}", view.name, stored(rows));
        execution::run(&view.session.client, Plan::sql(statement), &|_, _| ())?;
        Ok(Self { view, stages })
    }

    /// Runs the query `rows`, and truncates its lineage. Each row is replicated on two executors
    /// instead.
    pub fn checkpoint(session: Arc<Session>, rows: &str, progress: Progress<'_>) -> Result<Self> {
        let run = |command| execution::run(&session.client, Plan::command(command), progress);
        let storage_level = StorageLevel { use_disk: true, use_memory: true, replication: 2 };
        let relation = Relation::sql(stored(rows));
        let checkpoint = Some(Checkpoint { relation, local: true, eager: true, storage_level });
        let relation = run(Command { checkpoint, ..Command::default() })?
            .and_then(|made| made.remote)
            .ok_or_else(|| Error::internal("Spark did not name a checkpoint"))?;

        let input = Relation { remote: Some(relation.clone()), ..Relation::default() };
        let view = TempView::create(session.clone(), input)?;
        run(Command { remove_relation: Some(RemoveRelation { relation }), ..Command::default() })?;
        Ok(Self { view, stages: 0 })
    }

    pub fn of<'a>(cached: &'a CachedBlocks, session: &Session) -> Result<&'a Self> {
        let view = cached.downcast_ref::<Self>().filter(|it| it.view.belongs_to(session));
        view.ok_or_else(|| {
            let message = "the cached rows belong to another session on Spark: cache them again";
            Error::new(ErrorKind::Io, message)
        })
    }

    pub fn feed(&self) -> Feed {
        let columns = "receiver, sender, place, kind, string(body) AS body";
        Feed { rows: format!("(SELECT {columns} FROM {})", self.view.name), is_arranged: true }
    }
}

/// Of strings, the cache would keep two more copies as statistics.
fn stored(rows: &str) -> String {
    format!("SELECT receiver, sender, place, kind, binary(body) AS body FROM {rows}")
}
