//! Datasets, DataFrames and RDDs, judged by plain collections.

mod cache;
mod chains;
mod closures;
mod errors;
mod frames;
mod observe;
mod ported;
mod rdds;
mod self_joins;
mod skipped;
mod streaming;
mod udfs;

use firesteel::SessionBuilder;
use firesteel::prelude::*;

/// A session that cuts even a few rows into several batches and partitions.
fn session() -> Session {
    builder().build().unwrap()
}

/// The same for closures that capture freely, whatever `FIRESTEEL_MASTER` says.
fn local_session() -> Session {
    builder().master("local").build().unwrap()
}

fn builder() -> SessionBuilder {
    Session::builder().threads(3).batch_rows(2).time_zone("UTC")
}

fn sorted<T: PartialOrd>(rows: firesteel::Result<Vec<T>>) -> Vec<T> {
    let mut rows = rows.unwrap();
    rows.sort_by(|a, b| a.partial_cmp(b).unwrap());
    rows
}
