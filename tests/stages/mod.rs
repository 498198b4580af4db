//! Plans cut into stages, on a scheduler in this process that tries tasks twice. A local session is
//! the oracle.

mod answers;
mod effects;
mod plans;
mod reads;
mod retries;
mod writes;

use firesteel::prelude::*;
use firesteel::{SessionBuilder, TextStyle};

/// Ranges have a partition for every 16 batches.
fn builder(master: &str) -> SessionBuilder {
    Session::builder().master(master).threads(2).batch_rows(16).time_zone("UTC")
}

fn local() -> Session {
    builder("local").build().unwrap()
}

/// It shares out any work, however small.
fn cluster() -> Session {
    builder("local-cluster").task_bytes(1).build().unwrap()
}

/// Each row as text, with `|` between its values.
fn rows<T>(dataset: &Dataset<T>) -> Vec<String> {
    dataset.text_rows(TextStyle::Hive).unwrap().map(|row| row.unwrap().join("|")).collect()
}

fn sorted<T: Ord>(mut rows: Vec<T>) -> Vec<T> {
    rows.sort();
    rows
}
