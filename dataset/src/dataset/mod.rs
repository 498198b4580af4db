//! [`Dataset`], and what can be done with one whatever its rows are.

mod actions;
#[cfg(feature = "async")]
mod asynchronous;
mod cache;
mod grid;
mod relational;
mod show;

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use firesteel_catalog::{Cache, Entry};
use firesteel_core::{Error, Origin, Result, Schema};
use firesteel_plan::Plan;
use firesteel_plan::unresolved::{Relation, RelationKind, deferred, failed};

pub use self::actions::Rows;
#[cfg(feature = "async")]
pub use self::asynchronous::RowStream;
use crate::{DataFrame, Session};

/// Rows of type `T`, and the steps that make them.
///
/// A transformation such as [`map`](Self::map) or [`sort`](Self::sort) only describes a new
/// dataset. The work is done by an action such as [`collect`](Self::collect), which is also where
/// errors arrive. Each error names the line that built the step at fault.
#[must_use = "a dataset does nothing until an action such as `collect` or `show` runs"]
pub struct Dataset<T> {
    session: Session,
    /// Its columns are those of `T`, by position and by exact type.
    relation: Relation,
    /// What `unpersist` needs, if this is what `cache` returned.
    cache: Option<Arc<Cache>>,
    row: PhantomData<fn() -> T>,
}

impl<T> Dataset<T> {
    /// The session that runs this dataset's queries.
    pub fn session(&self) -> &Session {
        &self.session
    }

    /// The names and types of the columns. It checks the query, but does not run it.
    pub fn schema(&self) -> Result<Schema> {
        crate::closure::remembered_schema(|| Ok(self.session.analyze(&self.relation)?.schema()))
    }

    /// The names of the columns.
    pub fn columns(&self) -> Result<Vec<String>> {
        Ok(self.schema()?.iter().map(|field| field.name.to_string()).collect())
    }

    /// The analyzed, the optimized and the physical plan, as text.
    pub fn explain(&self) -> Result<String> {
        self.session.explain(&self.relation)
    }

    /// The same rows as a [`DataFrame`], whose columns go by name. It costs nothing.
    pub fn to_df(&self) -> DataFrame {
        self.retype()
    }

    /// Checks the query, and lets SQL and [`Session::table`] know it as `name`.
    pub fn create_or_replace_temp_view(&self, name: &str) -> Result<()> {
        self.schema()?;
        self.session.catalog().insert(Entry::view(name.into(), self.relation()));
        Ok(())
    }

    pub(crate) fn new(session: &Session, relation: Relation) -> Self {
        Self { session: session.clone(), relation, cache: None, row: PhantomData }
    }

    /// A dataset whose every action reports `error`.
    #[track_caller]
    pub(crate) fn failed(session: &Session, error: Error) -> Self {
        Self::new(session, failed(error, Origin::caller()))
    }

    pub(crate) fn relation(&self) -> Relation {
        self.relation.clone()
    }

    /// The same columns, as rows of a type that has just those.
    pub(crate) fn retype<U>(&self) -> Dataset<U> {
        Dataset { cache: self.cache.clone(), ..Dataset::new(&self.session, self.relation()) }
    }

    /// The dataset that a step makes.
    #[track_caller]
    pub(crate) fn then<U>(&self, step: RelationKind) -> Dataset<U> {
        Dataset::new(&self.session, Relation::new(step, Origin::caller()))
    }

    /// The dataset that a step makes, where the step depends on this one's columns.
    #[track_caller]
    pub(crate) fn then_with<U>(
        &self,
        step: impl Fn(Relation, &Schema, &Origin) -> Result<RelationKind> + Send + Sync + 'static,
    ) -> Dataset<U> {
        let origin = Origin::caller();
        let relation =
            deferred(vec![self.relation()], origin.clone(), move |mut inputs, schemas| {
                Ok(Relation::new(step(inputs.remove(0), &schemas[0], &origin)?, origin.clone()))
            });
        Dataset::new(&self.session, relation)
    }

    /// The dataset that a step makes, where the step depends on this one's plan, and on that of a
    /// `probe` of its rows, which is analyzed but never run.
    #[track_caller]
    pub(crate) fn then_with_probe<U>(
        &self,
        probe: impl Fn(Relation) -> RelationKind + Send + Sync + 'static,
        step: impl Fn(Relation, [&Plan; 2]) -> Result<RelationKind> + Send + Sync + 'static,
    ) -> Dataset<U> {
        let step = Arc::new(step);
        self.then_with(move |input, _, origin| {
            let (step, at) = (step.clone(), origin.clone());
            let inputs = vec![input.clone(), Relation::new(probe(input), origin.clone())];
            let relation = deferred(inputs, origin.clone(), move |inputs, _| {
                let [own, probe] = [0, 1].map(|at| match &*inputs[at].kind {
                    RelationKind::Analyzed(rows) => Ok(rows.clone().into_plan()),
                    _ => Err(Error::internal("the input of a deferred step is not analyzed")),
                });
                Ok(Relation::new(step(inputs[0].clone(), [&*own?, &*probe?])?, at.clone()))
            });
            Ok(RelationKind::clone(&relation.kind))
        })
    }
}

impl<T> Clone for Dataset<T> {
    fn clone(&self) -> Self {
        self.retype()
    }
}

impl<T> fmt::Debug for Dataset<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Dataset<{}>", std::any::type_name::<T>())
    }
}
