//! Finds the partition that each of a task's rows goes to.

use firesteel_core::{Batch, Flow, Result};
use firesteel_exec::{Router, Sink, Writer, batch_bytes, compact, concat};
use firesteel_plan::Attribute;

use super::outbox::{Outbox, Post};
use super::row_ids::{by_owner, first_id, with_ids};
use super::statistics::{MapOutputStatistics, Sampler};
use crate::checksum::OutputChecksum;
use crate::program::{Outlet, Route};

/// Rows are buffered until each partition would get about this many.
const PIECE_ROWS: usize = 1024;

/// The sink of a task whose rows leave in blocks. It has just one writer.
pub(super) struct Sender<'a> {
    pub outlet: &'a Outlet,
    pub task: usize,
    /// How many tasks the stage has.
    pub tasks: usize,
    pub columns: &'a [Attribute],
    pub statistics: &'a MapOutputStatistics,
    pub post: Post<'a>,
    pub checksum: &'a OutputChecksum,
    /// How many bytes may wait to be partitioned, and as many to be packed.
    pub room: usize,
}

struct Sending<'a> {
    sender: &'a Sender<'a>,
    outbox: Outbox<'a>,
    /// It is made for the first batch.
    routing: Option<Routing>,
}

enum Routing {
    /// Partitions stay as they are, from this number on.
    Unchanged(usize),
    AllTo(usize, Option<Box<Sampler>>),
    /// The next row gets this id.
    WithIds(u64),
    ByOwner,
    /// The next row is at `position` of `total`.
    Even {
        position: u64,
        total: u64,
        partitions: usize,
    },
    ByKey(Box<Partitioner>),
}

struct Partitioner {
    router: Router,
    waiting: Vec<Batch>,
    rows: usize,
    bytes: usize,
    wanted_rows: usize,
}

impl Sink for Sender<'_> {
    fn writer(&self) -> Box<dyn Writer + '_> {
        let outbox = Outbox::new(self.outlet, self.post, self.checksum, self.room);
        Box::new(Sending { sender: self, outbox, routing: None })
    }
}

impl Sender<'_> {
    fn start(&self) -> Result<Routing> {
        let Outlet::Exchange { receivers, route, .. } = self.outlet else {
            return Ok(Routing::Unchanged(0));
        };
        let partitions = receivers.total_partitions();
        let by_key = |router| {
            let wanted_rows = PIECE_ROWS * partitions;
            Routing::ByKey(
                Partitioner { router, waiting: vec![], rows: 0, bytes: 0, wanted_rows }.into(),
            )
        };
        Ok(match route {
            Route::Partitions => Routing::Unchanged(receivers.partitions[self.task].start),
            Route::Merge | Route::Broadcast => {
                Routing::AllTo(self.task * partitions / self.tasks, None)
            }
            Route::BroadcastWithIds => Routing::WithIds(first_id(self.task)),
            Route::Copies => Routing::ByOwner,
            Route::Statistics { keys, samples } => {
                Routing::AllTo(self.task, Some(Sampler::new(keys, *samples, self.columns)?.into()))
            }
            Route::Even { min_rows } => {
                let (position, total) = self.statistics.place_of(self.task);
                let total = total.max((partitions * min_rows) as u64);
                Routing::Even { position, total, partitions }
            }
            Route::Hash { keys, seed } => {
                by_key(Router::by_hash(keys, *seed, partitions, self.columns)?)
            }
            Route::Range(keys) => by_key(Router::by_range(
                keys,
                &self.statistics.sample()?,
                partitions,
                self.columns,
            )?),
        })
    }
}

impl Writer for Sending<'_> {
    fn write(&mut self, partition: usize, mut batch: Batch) -> Result<Flow> {
        let routing = match &mut self.routing {
            Some(routing) => routing,
            None => self.routing.insert(self.sender.start()?),
        };
        match routing {
            Routing::Unchanged(first) => self.outbox.push(*first + partition, &batch)?,
            Routing::AllTo(partition, sampler) => {
                sampler.iter_mut().try_for_each(|sampler| sampler.push(&batch))?;
                self.outbox.push(*partition, &batch)?;
            }
            Routing::WithIds(next) => {
                let batch = with_ids(batch, *next);
                *next += batch.rows() as u64;
                self.outbox.push(0, &batch)?;
            }
            Routing::ByOwner => {
                let Sender { task, tasks, .. } = *self.sender;
                by_owner(&batch, task, tasks, |owner, rows| self.outbox.push(owner, rows))?;
            }
            Routing::Even { position, total, partitions } => {
                let (total, partitions) = (u128::from(*total), *partitions as u128);
                while batch.rows() > 0 {
                    let partition = u128::from(*position) * partitions / total;
                    let end = ((partition + 1) * total).div_ceil(partitions) as u64;
                    let rows = batch.rows().min((end - *position) as usize);
                    self.outbox.push(partition as usize, &batch.slice(0, rows))?;
                    batch = batch.slice(rows, batch.rows() - rows);
                    *position += rows as u64;
                }
            }
            Routing::ByKey(partitioner) => {
                partitioner.push(batch)?;
                if partitioner.rows >= partitioner.wanted_rows
                    || partitioner.bytes >= self.sender.room
                {
                    partitioner.partition(&mut self.outbox)?;
                }
            }
        }
        Ok(Flow::More)
    }

    fn end(&mut self, _: usize) -> Result<()> {
        if matches!(self.routing, Some(Routing::Unchanged(_))) {
            self.outbox.flush_all()
        } else {
            Ok(())
        }
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        // A task without rows is counted too.
        if let (None, Outlet::Exchange { route: Route::Statistics { .. }, .. }) =
            (&self.routing, self.sender.outlet)
        {
            self.routing = Some(self.sender.start()?);
        }
        match &mut self.routing {
            Some(Routing::ByKey(partitioner)) => partitioner.partition(&mut self.outbox)?,
            Some(Routing::AllTo(_, Some(sampler))) => {
                // A receiver that numbers rows takes each count for that of the rows before it.
                self.outbox.flush_all()?;
                self.outbox.tell_all(&sampler.to_block()?)?;
            }
            _ => {}
        }
        self.outbox.flush_all()
    }
}

impl Partitioner {
    fn push(&mut self, batch: Batch) -> Result<()> {
        let batch = compact(batch)?;
        self.rows += batch.rows();
        self.bytes += batch_bytes(&batch);
        self.waiting.push(batch);
        Ok(())
    }

    fn partition(&mut self, outbox: &mut Outbox<'_>) -> Result<()> {
        (self.rows, self.bytes) = (0, 0);
        match &std::mem::take(&mut self.waiting)[..] {
            [] => Ok(()),
            all => self
                .router
                .partition(&concat(all)?, |partition, rows| outbox.push(partition, &rows)),
        }
    }
}
