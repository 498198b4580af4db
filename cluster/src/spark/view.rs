//! A temporary view in a session on Spark.

use std::sync::Arc;

use firesteel_core::Result;
use uuid::Uuid;

use super::execution;
use super::messages::{Command, CreateView, Plan, Relation};
use super::session::Session;

/// Dropping it drops the view, and any rows that Spark has cached for it.
pub(super) struct TempView {
    pub session: Arc<Session>,
    pub name: String,
}

impl TempView {
    /// A name for a view that is yet to be created.
    pub fn named(session: Arc<Session>) -> Self {
        Self { session, name: format!("firesteel_{}", Uuid::new_v4().simple()) }
    }

    pub fn create(session: Arc<Session>, input: Relation) -> Result<Self> {
        let view = Self::named(session);
        let create_view = Some(CreateView { input, name: view.name.clone() });
        let plan = Plan::command(Command { create_view, ..Command::default() });
        execution::run(&view.session.client, plan, &|_, _| ()).map(|_| view)
    }

    pub fn belongs_to(&self, session: &Session) -> bool {
        std::ptr::eq(&*self.session, session)
    }
}

impl Drop for TempView {
    fn drop(&mut self) {
        let statement = Plan::sql(format!("DROP VIEW IF EXISTS {}", self.name));
        execution::clean_up(&self.session.client, statement);
    }
}
