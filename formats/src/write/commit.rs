//! Commits staged files, looking at the target again once no other writer can change it.

use std::io;

use firesteel_core::{Error, Result};
use firesteel_exec::check_cancelled;

use super::Written;
use super::mode::Operation;
use super::parts::name_parts;
use super::replace::Replaced;
use super::target::{EXISTS, Plan, Target};
use crate::storage::{Change, Move, Stage, Transaction, table_root};

impl Target<'_> {
    pub(super) fn commit(
        &self,
        stage: &dyn Stage,
        operation: &Operation,
        plan: &Plan,
        written: Vec<Written>,
    ) -> Result<()> {
        if plan.is_file {
            return self.commit_file(stage, operation, &written);
        }
        let (schema, extension) = (self.folders.stored(), self.format.extension());
        let mut added = name_parts(written, &self.resolved, plan.first_part, schema, &extension);
        let prepared = stage.prepare(&mut added);
        prepared.map_err(|cause| check_cancelled().err().unwrap_or(self.refuse(cause)))?;
        let root = table_root(&self.resolved);
        if !plan.exists && root == self.resolved {
            match stage.create_folder(&mut added) {
                Ok(true) => return Ok(()),
                Ok(false) => {}
                Err(cause) if cause.kind() != io::ErrorKind::AlreadyExists => {
                    return Err(self.refuse(cause));
                }
                // Another writer was first. An append or an overwrite now follows its commit.
                Err(_) if !matches!(operation, Operation::Create { .. }) => {}
                Err(_) => return self.found_taken(operation),
            }
        }

        let transaction = Transaction::begin(&*self.store, stage, root);
        check_cancelled()?;
        let transaction = transaction.map_err(|cause| self.refuse(cause))?;
        let Replaced { folders, files } = match operation {
            Operation::Create { .. } if self.is_taken()? => return self.found_taken(operation),
            Operation::Append if plan.exists && plan.stamp == self.stamp()? => Replaced::default(),
            _ => self.check_again(operation, &added)?,
        };
        let change =
            Change { target: self.resolved.clone(), added, replaced: folders, removed: files };
        transaction.commit(change).map_err(|cause| self.refuse(cause))
    }

    fn commit_file(
        &self,
        stage: &dyn Stage,
        operation: &Operation,
        written: &[Written],
    ) -> Result<()> {
        let [part] = Vec::from_iter(written.iter().flat_map(|task| &task.parts))[..] else {
            return Err(Error::internal("a write of one file did not make one"));
        };
        let file = Move { from: part.path.clone(), to: self.resolved.clone(), size: part.size };
        match stage.commit_file(&file, matches!(operation, Operation::Overwrite)) {
            Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => {
                self.found_taken(operation)
            }
            outcome => {
                outcome.map_err(|cause| check_cancelled().err().unwrap_or(self.refuse(cause)))
            }
        }
    }

    /// What is replaced now, and whether the new files suit those that stay.
    fn check_again(&self, operation: &Operation, added: &[Move]) -> Result<Replaced> {
        if self.entry()?.is_none() {
            return Ok(Replaced::default());
        }
        self.inspect(|snapshot| {
            let replaced = self.replaced_by(operation, added, snapshot)?;
            if !matches!(operation, Operation::Overwrite) {
                self.check_types(self.check_sample(&replaced.folders, snapshot)?.as_ref())?;
            }
            Ok(replaced)
        })
    }

    fn found_taken(&self, operation: &Operation) -> Result<()> {
        match operation {
            Operation::Create { ignores_existing: true } => Ok(()),
            Operation::Append => Err(self.refuse("it is a file by now; append to a folder")),
            _ => Err(self.refuse(EXISTS)),
        }
    }
}
