//! One thread's copy of a step.

use std::any::Any;
use std::sync::Arc;

use firesteel_encoders::{Batch, BatchReader, Encoder, Flow, Output, Result, Schema};
use firesteel_plan::Mapper;

use super::chain::{Code, Next};
use super::emitter::Outlet;
use super::operation::{Decoder, SLOTS};
use super::{Handed, Operation, Site};

/// A step that takes Rust values from the one before it.
pub(super) trait Stage<T: Encoder> {
    fn begin(&mut self, partition: usize);

    fn take(&mut self, row: Handed<'_, T>, output: &mut dyn Output) -> Result<Flow>;

    fn end(&mut self, output: &mut dyn Output) -> Result<Flow>;
}

impl<O: Operation> Code for O {
    fn start_first(
        self: Arc<Self>,
        site: &Site,
        input: &Schema,
        next: Next<'_>,
    ) -> Result<Box<dyn Mapper>> {
        let slots = std::iter::repeat_with(|| None).take(SLOTS).collect();
        let decoder = Decoder { batches: BatchReader::new(input)?, slots };
        Ok(Box::new(Decoding { worker: Worker::new(self, site, next)?, decoder }))
    }

    fn start_fused(self: Arc<Self>, site: &Site, next: Next<'_>) -> Result<Box<dyn Any>> {
        let stage: Box<dyn Stage<O::In>> = Box::new(Worker::new(self, site, next)?);
        Ok(Box::new(stage))
    }
}

struct Worker<O: Operation> {
    operation: Arc<O>,
    site: Site,
    partition: usize,
    state: O::State,
    outlet: Outlet<O::Out>,
}

impl<O: Operation> Worker<O> {
    fn new(operation: Arc<O>, site: &Site, next: Next<'_>) -> Result<Self> {
        let outlet = Outlet::new(next, &site.origin)?;
        Ok(Self { operation, site: site.clone(), partition: 0, state: O::State::default(), outlet })
    }
}

impl<O: Operation> Stage<O::In> for Worker<O> {
    fn begin(&mut self, partition: usize) {
        self.partition = partition;
        self.outlet.begin(partition);
    }

    fn take(&mut self, row: Handed<'_, O::In>, output: &mut dyn Output) -> Result<Flow> {
        let Self { operation, site, state, outlet, .. } = self;
        site.guard(|| {
            let mut out = outlet.emitter(output);
            operation.apply(state, row, &mut out).map_err(|error| error.at(&site.origin))?;
            out.status()
        })
    }

    fn end(&mut self, output: &mut dyn Output) -> Result<Flow> {
        let Self { operation, site, partition, state, outlet } = self;
        site.guard(|| {
            let (state, mut out) = (std::mem::take(state), outlet.emitter(output));
            if !out.is_done() {
                operation.end(state, *partition, &mut out);
            }
            out.end()
        })
    }
}

/// The first step of a chain.
struct Decoding<O: Operation> {
    worker: Worker<O>,
    decoder: Decoder<O::In>,
}

impl<O: Operation> Mapper for Decoding<O> {
    fn begin(&mut self, partition: usize) {
        self.worker.begin(partition);
    }

    fn push(&mut self, batch: Batch, output: &mut dyn Output) -> Result<Flow> {
        let Worker { operation, site, state, outlet, .. } = &mut self.worker;
        site.guard(|| {
            let mut out = outlet.emitter(output);
            let applied = operation.apply_to_batch(state, &batch, &mut self.decoder, &mut out);
            applied.map_err(|error| error.at(&site.origin))?;
            out.status()
        })
    }

    fn end(&mut self, output: &mut dyn Output) -> Result<Flow> {
        self.worker.end(output)
    }
}
