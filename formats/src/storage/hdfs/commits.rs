//! The part of HDFS in the commit protocol.

use std::io;
use std::sync::Arc;

use super::stage::{HdfsStage, HdfsTaskStage};
use super::{Hdfs, identity};
use crate::storage::commit::{Commits, JOURNAL, Journal, STAMP, TaskStage};
use crate::storage::{Stage, join};

impl Commits for Hdfs {
    fn resolve(&self, path: &str) -> String {
        format!("{}{}", self.origin, self.path(path).trim_end_matches('/'))
    }

    fn are_folders(&self, paths: &[String]) -> Vec<bool> {
        paths.iter().map(|path| matches!(self.status(path), Ok(Some(it)) if it.isdir)).collect()
    }

    fn stamp(&self, root: &str) -> io::Result<Option<String>> {
        Ok(self.status(&join(root, STAMP))?.as_ref().map(identity))
    }

    fn journal(&self, root: &str) -> io::Result<Option<Journal>> {
        self.read(&join(root, JOURNAL))?.map_or(Ok(None), |bytes| Journal::decode(&bytes))
    }

    fn stage(self: Arc<Self>, target: &str, is_file: bool) -> io::Result<Box<dyn Stage>> {
        Ok(Box::new(HdfsStage::new(self, target, is_file)?))
    }

    fn stage_task(self: Arc<Self>, place: &str) -> io::Result<Box<dyn TaskStage>> {
        Ok(Box::new(HdfsTaskStage::new(self, place)?))
    }
}
