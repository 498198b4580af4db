//! Runs the stages of a physical plan on Apache Spark.

// A worker is a copy of the driver's program, and needs Unix's pipes and processes.
#![cfg(unix)]

mod checksum;
mod cut;
mod driver;
mod in_process;
mod job;
mod program;
mod registry;
mod row_text;
mod shuffle_block;
mod spark;
mod task;
mod worker;

pub use driver::Cluster;
pub use in_process::InProcess;
pub use job::{CachedBlocks, Input, Job, Scheduler, ShuffleBlock, Stage, TableRead, Task, Work};
pub use spark::Spark;
pub use task::work;
pub use worker::serve;
