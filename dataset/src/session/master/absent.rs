//! A build that can have no cluster: it lacks the feature, or is not for Unix.

use std::sync::Arc;

use firesteel_core::{Error, ErrorKind, Result, Schema};
use firesteel_exec::{Delegate, PhysicalPlan, Runtime, Sink};
use firesteel_plan::table::{Catalog, CatalogEntry, CommitMessage, Table, WriteTask};

use super::Kind;

pub(super) enum Cluster {}

#[derive(Clone)]
pub(super) enum Spark {}

pub(super) fn serve() {}

pub(super) fn start(
    _: Kind,
    _: &str,
    _: Option<usize>,
    _: Option<usize>,
) -> Result<(Cluster, Option<Spark>)> {
    Err(Error::new(
        ErrorKind::Unsupported,
        "a master (or FIRESTEEL_MASTER) other than `local` needs Firesteel to be built with the \
         `cluster` feature, on Unix",
    ))
}

impl Cluster {
    pub fn takes(&self, _: &PhysicalPlan) -> bool {
        match *self {}
    }

    pub fn default_fs(&self) -> Result<Option<String>> {
        match *self {}
    }

    pub fn explain(&self, _: &PhysicalPlan, _: &Runtime) -> Result<String> {
        match *self {}
    }

    pub fn materialize(&self, _: &PhysicalPlan, _: Schema, _: &Runtime) -> Result<Arc<dyn Table>> {
        match *self {}
    }

    pub fn write(
        &self,
        _: &PhysicalPlan,
        _: Arc<dyn WriteTask>,
        _: &Runtime,
    ) -> Result<Vec<CommitMessage>> {
        match *self {}
    }
}

impl Spark {
    pub fn sql(&self, _: &str) -> Result<Arc<dyn Table>> {
        match *self {}
    }
}

impl Catalog for Spark {
    fn get(&self, _: &[&str]) -> Result<Option<CatalogEntry>> {
        match *self {}
    }
}

impl Delegate for Cluster {
    fn run(&self, _: &PhysicalPlan, _: &dyn Sink, _: &Runtime) -> Option<Result<()>> {
        match *self {}
    }
}
