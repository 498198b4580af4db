//! A job that is ready to run on Spark.

use std::sync::Arc;

use firesteel_core::{Error, Flow, Result};
use firesteel_exec::{Reporter, Runtime};
use uuid::Uuid;

use super::cache::View;
use super::execution::{execute, numbers, strings};
use super::messages::Plan;
use super::session::Session;
use super::sql::Feed;
use super::table::SparkScan;
use super::view::TempView;
use crate::worker::Senders;
use crate::worker::rows::{Arrival, Awaited, Row, kind};
use crate::{Input, Job, ShuffleBlock};

/// How many stages deep one statement may be. Spark's parser runs out of stack before 40.
const MAX_NESTING: usize = 12;
/// How many stages of earlier jobs the plan of a cache may hold. In a loop whose rounds read the last
/// cache twice, they double each round until the Connect server is out of memory.
const MAX_INHERITED_STAGES: usize = 16;

pub(super) struct Query<'a> {
    session: Arc<Session>,
    reporter: Reporter,
    job: &'a Job,
    /// How many tasks the last stage has.
    tasks: usize,
    /// The SQL for the rows of the last stage.
    rows: String,
    /// How many stages the plans of the caches that it reads have.
    inherited_stages: usize,
    /// The earlier parts of a job that is too deep for one statement.
    _parts: Vec<View>,
    /// The scans of Spark's own tables.
    _scans: Vec<TempView>,
}

impl<'a> Query<'a> {
    pub fn new(session: Arc<Session>, job: &'a Job, runtime: &Runtime) -> Result<Self> {
        let (file, run) = (session.assign(job)?, Uuid::new_v4());
        let (reporter, mut parts, mut inherited_stages) = (runtime.reporter(), Vec::new(), 0);
        let mut scans = Vec::new();
        // The SQL of each stage, and how deep it is.
        let mut queries: Vec<(String, usize)> = Vec::new();
        for (number, stage) in job.stages.iter().enumerate() {
            let (mut feeds, mut nesting) = (Vec::new(), 0);
            for input in &stage.inputs {
                feeds.push(match input {
                    Input::Cached(cached) => {
                        let view = View::of(cached, &session)?;
                        inherited_stages += view.stages;
                        view.feed()
                    }
                    Input::Table(read) => {
                        let (feed, view) = SparkScan::feed(read, stage.tasks, &session)?;
                        scans.push(view);
                        feed
                    }
                    Input::Stage(earlier) => {
                        let (mut rows, depth) = std::mem::take(&mut queries[*earlier]);
                        if depth < MAX_NESTING {
                            nesting = nesting.max(depth);
                        } else {
                            let part =
                                View::checkpoint(session.clone(), &rows, &progress(&reporter))?;
                            rows = part.feed().rows;
                            parts.push(part);
                        }
                        Feed { rows, is_arranged: false }
                    }
                });
            }
            let arguments = format!("{file} {number} {run}");
            queries.push((session.program.stage(&arguments, stage.tasks, &feeds), nesting + 1));
        }
        let last = queries.pop().zip(job.stages.last());
        let ((rows, _), last) = last.ok_or_else(|| Error::internal("a job has no stages"))?;
        Ok(Self {
            session,
            reporter,
            job,
            tasks: last.tasks,
            rows,
            inherited_stages,
            _parts: parts,
            _scans: scans,
        })
    }

    pub fn run(self, receive: &mut dyn FnMut(ShuffleBlock) -> Result<Flow>) -> Result<()> {
        let mut awaited = Awaited::new(&[Senders::All(self.tasks)], 0);
        let flow = self.read(&self.rows, &mut |row| match awaited.accept(&row)? {
            Arrival::Block(block) => receive(block),
            Arrival::End => Ok(Flow::More),
            Arrival::Failure(error) => Err(error),
        })?;
        if flow == Flow::Enough { Ok(()) } else { awaited.check_complete() }
    }

    pub fn materialize(self) -> Result<View> {
        let session = self.session.clone();
        let view = if self.inherited_stages > MAX_INHERITED_STAGES {
            View::checkpoint(session, &self.rows, &progress(&self.reporter))?
        } else {
            View::cache(session, &self.rows, self.inherited_stages + self.job.stages.len())?
        };

        // The tasks that read the blocks will count them. Here it is enough that all ended well.
        let ends = format!("{} WHERE kind != '{}'", view.feed().rows, kind::BLOCK);
        let mut awaited = Awaited::new(&[Senders::All(self.tasks)], 0);
        let mut check = |row: Row<'_>| match awaited.accept(&Row { place: 0, ..row })? {
            Arrival::Failure(error) => Err(error),
            _ => Ok(Flow::More),
        };
        _ = self.read(&ends, &mut check)?;
        awaited.check_complete().map(|()| view)
    }

    /// Brings workers' `rows` to the driver, task after task.
    fn read(&self, rows: &str, receive: &mut dyn FnMut(Row<'_>) -> Result<Flow>) -> Result<Flow> {
        let sql = format!("SELECT sender, place, kind, body FROM {rows}");
        execute(&self.session.client, Plan::sql(sql), &progress(&self.reporter), &mut |batch| {
            let (senders, places) = (numbers(batch, 0)?, numbers(batch, 1)?);
            let (kinds, bodies) = (strings(batch, 2)?, strings(batch, 3)?);
            for index in 0..batch.num_rows() {
                let (sender, place) = (senders[index] as usize, places[index] as usize);
                let (kind, body) = (kinds.value(index), bodies.value(index).as_bytes());
                if receive(Row { side: 0, sender, place, kind, body })? == Flow::Enough {
                    return Ok(Flow::Enough);
                }
            }
            Ok(Flow::More)
        })
    }
}

fn progress(reporter: &Reporter) -> impl Fn(usize, usize) {
    move |done, total| reporter.tasks("Spark", done, total)
}
