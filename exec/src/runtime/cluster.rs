//! A runtime's part in a cluster.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use firesteel_core::{Error, Result};

use crate::cancellation::Control;
use crate::{PhysicalPlan, Runtime, Sink, SpillableBatch};

/// Runs a [`Runtime`]'s plans in its place.
pub trait Delegate: Send + Sync {
    /// Pushes the rows of `plan` into `sink`, or gives `None` to leave the plan to `runtime`.
    fn run(&self, plan: &PhysicalPlan, sink: &dyn Sink, runtime: &Runtime) -> Option<Result<()>>;
}

/// What sets a task apart from the others that run the same plan.
pub struct TaskInput {
    /// Its number among them.
    pub number: usize,
    /// Seeds its hash tables, so that every attempt gives its rows in the same order.
    pub seed: u64,
    /// The partitions of each [`Step::Receive`](crate::Step::Receive).
    pub received: Mutex<HashMap<usize, Vec<Vec<SpillableBatch>>>>,
}

#[derive(Clone)]
pub(crate) enum Role {
    Local,
    Driver(Arc<dyn Delegate>),
    Task(Arc<TaskInput>),
}

impl Runtime {
    /// A clone that offers each plan to `delegate` first.
    #[must_use]
    pub fn delegating_to(&self, delegate: Arc<dyn Delegate>) -> Self {
        Self { role: Role::Driver(delegate), ..self.clone() }
    }

    /// A clone that runs the plan of one task, with replayed seeds on the calling thread. A sink hears
    /// of no partitions from a plan that ends with a partial aggregate.
    #[must_use]
    pub fn for_task(&self, input: TaskInput) -> Self {
        // A task that runs in its driver's process stops with the query.
        let control = Control::current();
        Self { role: Role::Task(Arc::new(input)), control, ..self.clone() }
    }

    pub(crate) fn task(&self) -> Result<&TaskInput> {
        match &self.role {
            Role::Task(input) => Ok(input),
            _ => Err(Error::internal("a task's step is run outside any task")),
        }
    }

    pub(crate) fn role(&self) -> &Role {
        &self.role
    }
}
