//! A session on Spark that has the program.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use firesteel_core::{Error, Result};

use super::address::Address;
use super::artifacts::Artifacts;
use super::client::Client;
use super::executors;
use super::sql::Program;
use crate::worker::{self, Assignment, Route, Senders};
use crate::{Input, Job};

/// Spark sees a few rows of a megabyte each, and a plan that is final.
const SETTINGS: &[(&str, &str)] = &[
    // For so few rows, planning again and compiling code cost more than they save.
    ("spark.sql.adaptive.enabled", "false"),
    ("spark.sql.codegen.wholeStage", "false"),
    ("spark.sql.codegen.factoryMode", "NO_CODEGEN"),
    ("spark.sql.constraintPropagation.enabled", "false"),
    ("spark.sql.exchange.reuse", "false"),
    ("spark.sql.subexpressionElimination.enabled", "false"),
    ("spark.sql.ui.explainMode", "simple"),
    ("spark.connect.session.planCache.enabled", "false"),
    // Another attempt at a task sends the same rows in other bytes, for which Spark would fail the
    // job. Workers compare checksums of the rows instead.
    ("spark.sql.shuffle.orderIndependentChecksum.enabled", "false"),
    ("spark.sql.shuffle.orderIndependentChecksum.enableFullRetryOnMismatch", "false"),
    // Shuffle blocks are large and compressed.
    ("spark.sql.inMemoryColumnarStorage.batchSize", "4"),
    ("spark.sql.inMemoryColumnarStorage.compressed", "false"),
    // With either of these on, each cache would get a clone of the session, with all its files.
    ("spark.sql.adaptive.applyFinalStageShuffleOptimizations", "false"),
    ("spark.sql.sources.bucketing.autoBucketedScan.enabled", "false"),
    // A view must outlive those that it was made from.
    ("spark.sql.legacy.storeAnalyzedPlanForView", "true"),
    // A server's own defaults must not change what the queries mean, or the form of their results.
    ("spark.sql.variable.substitute", "false"),
    ("spark.sql.execution.arrow.useLargeVarTypes", "false"),
    ("spark.connect.progress.reportInterval", "250ms"),
];

/// How long the slot count is cached. Executors come and go.
const SLOTS_LIFETIME: Duration = Duration::from_secs(60);

pub(super) struct Session {
    pub client: Client,
    artifacts: Artifacts,
    pub program: Program,
    /// The budget of each worker.
    memory_bytes: usize,
    /// The cores of each task.
    pub task_threads: usize,
    /// How many slots there were, and when.
    slots: Mutex<(usize, Instant)>,
}

impl Session {
    pub fn open(address: &Address, memory_bytes: Option<usize>) -> Result<Self> {
        if !worker::can_serve() {
            return Err(Error::analysis(
                "a program that runs on a cluster must call firesteel::serve_if_worker() as the \
                 first line of main",
            ));
        }
        let client = Client::open(address, SETTINGS)?;
        let artifacts = Artifacts::default();
        let hash = artifacts.add(&client, worker::program::read_own()?)?;
        let program = Program { folder: client.server_id, hash };
        let capacity = executors::survey(&client, &program)?;
        let memory_bytes = memory_bytes.unwrap_or(capacity.memory_bytes);
        tracing::debug!(%address, capacity.slots, memory_bytes, "opened a session on Spark");
        let slots = Mutex::new((capacity.slots, Instant::now()));
        Ok(Self {
            client,
            artifacts,
            program,
            memory_bytes,
            task_threads: capacity.task_threads,
            slots,
        })
    }

    pub fn slots(&self) -> Result<usize> {
        let known = || self.slots.lock().unwrap_or_else(PoisonError::into_inner);
        if known().1.elapsed() > SLOTS_LIFETIME {
            let slots = executors::survey(&self.client, &self.program)?.slots;
            *known() = (slots, Instant::now());
        }
        Ok(known().0)
    }

    /// Uploads what the workers of `job` need to know, and returns the name of that file.
    pub fn assign(&self, job: &Job) -> Result<String> {
        let mut routes: Vec<Route> = Vec::new();
        for stage in &job.stages {
            let senders = stage.inputs.iter().map(|input| match *input {
                Input::Stage(earlier) => {
                    routes[earlier].receivers = Some(stage.tasks);
                    Senders::All(job.stages[earlier].tasks)
                }
                Input::Cached(_) => Senders::Same,
                Input::Table(_) => Senders::Table,
            });
            let senders = senders.collect();
            routes.push(Route { senders, receivers: None });
        }
        let assignment =
            Assignment { memory_bytes: self.memory_bytes, routes, plan: job.plan.clone() };
        self.artifacts.add(&self.client, assignment.to_bytes(&self.program.hash)?)
    }
}
