//! Aggregates of the rows that pass a step, as Spark's `observe` has them.

mod step;

use std::any::Any;
use std::fmt;
use std::marker::PhantomData;
use std::sync::{Arc, Mutex};

use firesteel_core::{Error, Result};
use firesteel_encoders::{BatchReader, Encoder};
use firesteel_plan::Plan;
use firesteel_plan::unresolved::{Name, RelationKind};

use self::step::{Metrics, Observe};
use crate::{DataFrame, Dataset, IntoColumns, Row, lock};

/// The aggregates of an `observe`, as a `T`.
pub struct Observation<T> {
    latest: Arc<Latest>,
    row: PhantomData<fn() -> T>,
}

/// The metrics of the latest query that had the step.
type Latest = Mutex<Option<Arc<Metrics>>>;

impl<T: Encoder> Observation<T> {
    /// The aggregates of the rows that the latest action sent through the step. Those are not all of
    /// them if it needed fewer, as under a `limit`, or if it failed or is still running.
    pub fn get(&self) -> Result<T> {
        let metrics = lock(&self.latest).clone();
        let metrics =
            metrics.ok_or_else(|| Error::analysis("no action has used the rows of `observe`"))?;
        let ((schema, batch), mut rows) = (metrics.finish()?, Vec::new());
        BatchReader::new(&schema)?.read_all(&batch, &mut rows)?;
        rows.pop().ok_or_else(|| Error::internal("an observation has no row"))
    }
}

impl DataFrame {
    /// The same rows, and `aggregates` of those that an action sends through this step. They cost
    /// no pass of their own.
    ///
    /// ```
    /// # use firesteel::prelude::*;
    /// let (numbers, seen) = Session::new().range(0..4).to_df().observe((count(), sum("id")));
    /// numbers.run()?;
    /// assert_eq!(seen.get()?, row![4i64, 6i64]);
    /// # Ok::<(), firesteel::Error>(())
    /// ```
    #[track_caller]
    pub fn observe(&self, aggregates: impl IntoColumns) -> (Self, Observation<Row>) {
        self.observe_with(|rows| rows.agg(aggregates))
    }
}

impl<T> Dataset<T> {
    /// Observes the one row that `aggregate` makes of these, which must have the columns of `M`.
    #[track_caller]
    pub(crate) fn observe_with<M>(
        &self,
        aggregate: impl FnOnce(&DataFrame) -> DataFrame,
    ) -> (Self, Observation<M>) {
        let observation = Observation { latest: Arc::default(), row: PhantomData };
        let (name, latest) = (vec![Name::from("observed")], Arc::downgrade(&observation.latest));
        let stand_in: DataFrame = self.then(RelationKind::Named(name.clone()));
        let totals = aggregate(&stand_in.select("*")).relation();
        let rows = self.then_with_probe(
            move |input| RelationKind::Bound(totals.clone(), vec![(name.clone(), input)]),
            move |input, [own, totals]| {
                let step = Observe::new(Metrics::new(totals, &own.output())?, latest.clone());
                Ok(RelationKind::Map(input, Arc::new(step)))
            },
        );
        (rows, observation)
    }
}

/// Points each observation in `plan`, which is about to run, at that run's metrics.
pub(crate) fn start_observations(plan: &Plan) {
    for step in plan.walk() {
        if let Plan::Map(map) = step
            && let Some(step) = (&*map.closures as &dyn Any).downcast_ref::<Observe>()
        {
            step.publish();
        }
    }
}

impl<T> Clone for Observation<T> {
    fn clone(&self) -> Self {
        Self { latest: self.latest.clone(), row: PhantomData }
    }
}

impl<T> fmt::Debug for Observation<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Observation<{}>", std::any::type_name::<T>())
    }
}
