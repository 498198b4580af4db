//! Runs plans: lowering to pipelines, operators, scheduling and memory.
//!
//! A pipeline pushes batches from a [`Source`] through operators into a [`Sink`], one partition
//! at a time on each worker.

mod pipeline;

pub use pipeline::{Reader, Sink, Source, Writer};
