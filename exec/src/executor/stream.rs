use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;

use firesteel_core::{Batch, Error, Flow, Result};

use crate::cancellation::{Control, cancelled};
use crate::observe::Traced;
use crate::scheduler::{blocking, engine_thread};
use crate::{Cancellation, PhysicalPlan, Runtime, Sink, Writer, batch_bytes, compact, lock};

/// How many batches each worker may be ahead of the reader.
const BATCHES_AHEAD: usize = 32;

/// The batches of a running query, in order. Dropping it stops the query.
pub struct BatchStream {
    channel: Arc<Channel>,
    cancellation: Cancellation,
    control: Control,
    driver: Option<JoinHandle<()>>,
}

struct Channel {
    state: Mutex<State>,
    changed: Condvar,
    /// How many batches, and how many bytes, may wait for the reader.
    capacity: usize,
    room: usize,
}

#[derive(Default)]
struct State {
    /// The partition that the reader is at.
    current: usize,
    /// For each partition, its unread batches and then `None` if it has ended, with their bytes.
    queues: BTreeMap<usize, VecDeque<(Option<Batch>, usize)>>,
    queued: usize,
    queued_bytes: usize,
    /// The first partition that will never end, because its worker failed or the reader left.
    abandoned: Option<usize>,
    outcome: Option<Result<()>>,
}

impl BatchStream {
    pub(super) fn start(plan: PhysicalPlan, runtime: &Runtime) -> Result<Self> {
        let capacity = BATCHES_AHEAD * runtime.options().threads;
        let (room, (state, changed)) = (runtime.options().memory_bytes / 16, Default::default());
        let channel = Arc::new(Channel { state, changed, capacity, room });
        let cancellation = Cancellation::default();
        let (sink, runtime) = (channel.clone(), runtime.cancelled_by(cancellation.clone()));
        let (control, traced) = (runtime.control().clone(), Traced::current());
        let driver = engine_thread().spawn(move || {
            let outcome = traced.enter(|| runtime.run(&plan, &*sink));
            sink.update(|state| state.outcome = Some(outcome));
        });
        let driver = driver.map_err(|cause| Error::io("start a thread", cause))?;
        Ok(Self { channel, cancellation, control, driver: Some(driver) })
    }

    /// The next batch, or `Ok(None)` at the end of each partition.
    pub fn next_or_end(&mut self) -> Option<Result<Option<Batch>>> {
        if let Err(cancelled) = self.control.check() {
            return self.stop().then_some(Err(cancelled));
        }
        let mut state = self.channel.wait(|s| s.is_readable() || s.outcome.is_some());
        let current = state.current;
        let Some((entry, bytes)) = state.queues.get_mut(&current).and_then(VecDeque::pop_front)
        else {
            let outcome = state.outcome.take();
            drop(state);
            self.stop();
            return outcome?.err().map(Err);
        };
        (state.queued, state.queued_bytes) = (state.queued - 1, state.queued_bytes - bytes);
        if entry.is_none() {
            state.queues.remove(&current);
            state.current += 1;
        }
        self.channel.changed.notify_all();
        Some(Ok(entry))
    }

    /// Ends the query and waits for its threads. Says whether that was still to do.
    fn stop(&mut self) -> bool {
        self.cancellation.cancel();
        self.channel.abandon(0);
        // The driver catches its own panics.
        self.driver.take().map(JoinHandle::join).is_some()
    }
}

impl Iterator for BatchStream {
    type Item = Result<Batch>;

    fn next(&mut self) -> Option<Result<Batch>> {
        std::iter::from_fn(|| self.next_or_end()).find_map(Result::transpose)
    }
}

impl Drop for BatchStream {
    fn drop(&mut self) {
        self.stop();
    }
}

impl State {
    fn is_readable(&self) -> bool {
        self.queues.get(&self.current).is_some_and(|queue| !queue.is_empty())
    }
}

impl Channel {
    fn send(&self, partition: usize, entry: Option<Batch>, bytes: usize) -> Result<()> {
        let is_unwanted = |state: &State| state.abandoned.is_some_and(|first| first <= partition);
        let may_send = |state: &State| {
            let is_awaited = partition == state.current && !state.is_readable();
            let has_room = state.queued < self.capacity && state.queued_bytes <= self.room;
            is_awaited || has_room || is_unwanted(state)
        };
        let state = Some(lock(&self.state)).filter(|state| may_send(state));
        let mut state = state.unwrap_or_else(|| blocking(|| self.wait(may_send)));
        if is_unwanted(&state) {
            return Err(cancelled());
        }
        state.queues.entry(partition).or_default().push_back((entry, bytes));
        (state.queued, state.queued_bytes) = (state.queued + 1, state.queued_bytes + bytes);
        self.changed.notify_all();
        Ok(())
    }

    fn abandon(&self, partition: usize) {
        self.update(|state| state.abandoned = state.abandoned.into_iter().chain([partition]).min());
    }

    fn update(&self, change: impl FnOnce(&mut State)) {
        change(&mut lock(&self.state));
        self.changed.notify_all();
    }

    fn wait(&self, ready: impl Fn(&State) -> bool) -> MutexGuard<'_, State> {
        let waited = self.changed.wait_while(lock(&self.state), |state| !ready(state));
        waited.unwrap_or_else(PoisonError::into_inner)
    }
}

impl Sink for Channel {
    fn writer(&self) -> Box<dyn Writer + '_> {
        Box::new(Sender { channel: self, unfinished: None })
    }
}

struct Sender<'a> {
    channel: &'a Channel,
    unfinished: Option<usize>,
}

impl Writer for Sender<'_> {
    fn begin(&mut self, partition: usize) {
        self.unfinished = Some(partition);
    }

    fn write(&mut self, partition: usize, mut batch: Batch) -> Result<Flow> {
        let pinned = batch.columns().iter().map(|column| column.values().get_buffer_memory_size());
        let mut bytes = pinned.sum();
        // The bytes of neighbouring batches may be among those. That matters only if room is short.
        if bytes > self.channel.room / self.channel.capacity {
            batch = compact(batch)?;
            bytes = batch_bytes(&batch);
        }
        self.channel.send(partition, Some(batch), bytes)?;
        Ok(Flow::More)
    }

    fn end(&mut self, partition: usize) -> Result<()> {
        self.channel.send(partition, None, 0)?;
        self.unfinished = None;
        Ok(())
    }
}

impl Drop for Sender<'_> {
    fn drop(&mut self) {
        if let Some(partition) = self.unfinished {
            self.channel.abandon(partition);
        }
    }
}
