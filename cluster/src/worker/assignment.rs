//! The file in which the driver describes a job to its workers.

use std::path::Path;
use std::sync::Arc;

use firesteel_core::{Error, ErrorKind, Result};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub(crate) struct Assignment {
    /// The budget of each worker.
    pub memory_bytes: usize,
    /// One for each stage.
    pub routes: Vec<Route>,
    pub plan: Arc<[u8]>,
}

/// Where a stage's blocks come from and go to.
#[derive(Serialize, Deserialize)]
pub(crate) struct Route {
    /// One for each side.
    pub senders: Vec<Senders>,
    /// How many tasks the next stage has, if there is one.
    pub receivers: Option<usize>,
}

/// The upstream tasks that send to one task.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) enum Senders {
    /// All of this many.
    All(usize),
    /// The one with its own number.
    Same,
    /// Spark itself, with rows of one of its tables.
    Table,
}

impl Assignment {
    /// The content of the file, for the program with this hash alone.
    pub fn to_bytes(&self, program: &str) -> Result<Vec<u8>> {
        postcard::to_extend(self, program.as_bytes().to_vec()).map_err(Error::internal)
    }

    /// Reads the file, unless it was made for another program: a plan holds addresses of code.
    pub(super) fn read(path: &Path, program: &str) -> Result<Self> {
        let bytes = std::fs::read(path)
            .map_err(|cause| Error::io(format_args!("read {}", path.display()), cause))?;
        let content = bytes.strip_prefix(program.as_bytes()).ok_or_else(|| {
            Error::new(ErrorKind::Io, "the job was made by another program, or another build")
        })?;
        postcard::from_bytes(content).map_err(Error::internal)
    }

    pub(super) fn route(&self, stage: &str) -> Result<(usize, &Route)> {
        let found = stage.parse().ok().and_then(|index| Some((index, self.routes.get(index)?)));
        found.ok_or_else(|| Error::internal(format_args!("the job has no stage {stage}")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_job_is_only_for_the_program_that_made_it() {
        let assignment =
            Assignment { memory_bytes: 1, routes: Vec::new(), plan: Arc::new([1, 2, 3]) };
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, assignment.to_bytes("abc").unwrap()).unwrap();

        assert_eq!(Assignment::read(file.path(), "abc").unwrap().plan, assignment.plan);
        let refusal = Assignment::read(file.path(), "abd").err().unwrap();
        assert!(refusal.message().contains("another program"), "{refusal}");
    }
}
