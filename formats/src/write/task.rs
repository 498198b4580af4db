//! A write that is split among several processes.
//!
//! Each task attempt stages its files in a folder of its own. The driver then commits the files of
//! the successful attempts, and drops the others.

use std::sync::Arc;

use firesteel_core::Result;
use firesteel_core::serialization::Packed;
use firesteel_exec::{Runtime, io_step};
use firesteel_functions::Settings;
use firesteel_plan::table::{CommitMessage, PushRows, Resources, WriteInput, WriteTask};
use serde::{Deserialize, Serialize};

use super::output::Output;
use super::parts::StagedPart;
use super::{Written, write_error};
use crate::storage::{Locator, Move, Stage, base_name, join, unique_id};
use crate::{Context, Options};

/// What another process needs in order to write a part of some rows.
#[derive(Serialize, Deserialize)]
struct FileTask {
    output: Output,
    /// The folder of all attempts, and the options for reaching it.
    place: String,
    storage: Options,
    settings: Settings,
}

/// Has the tasks that make `rows` stage them, and lists what they wrote in order.
pub(super) fn write_in_tasks(
    storage: &Options,
    output: &Output,
    stage: &mut dyn Stage,
    rows: &dyn WriteInput,
    context: &Context,
) -> Result<Vec<Written>> {
    let task = FileTask {
        output: output.clone(),
        place: stage.share().map_err(|cause| write_error(&output.path, cause))?,
        storage: storage.clone(),
        settings: context.settings.clone(),
    };
    rows.run_tasks(Arc::new(task))?.iter().map(CommitMessage::read).collect()
}

impl WriteTask for FileTask {
    fn needs_all_rows(&self) -> bool {
        self.output.is_file
    }

    fn pack(&self) -> Result<Packed<dyn WriteTask>> {
        Packed::<dyn WriteTask>::new(self, |task| Ok(Arc::new(task)))
    }

    fn write(&self, run: &PushRows<'_>, resources: Resources) -> Result<CommitMessage> {
        let failed = |cause| write_error(&self.output.path, cause);
        let (store, place) = Locator::new(&mut self.storage.clone()).locate(&self.place)?;
        let place = join(&place, &format!("try-{}", unique_id()));
        let stage = io_step("stage", || store.stage_task(&place)).map_err(failed)?;
        let context = Context {
            runtime: Runtime::with_resources(resources)?,
            settings: self.settings.clone(),
            dropped: Default::default(),
            notices: Default::default(),
        };
        let mut written = self.output.write(stage.folder(), &context, run)?;
        let relocate = |StagedPart { path, size, .. }: &mut StagedPart| {
            let to = join(&place, base_name(path));
            Move { from: std::mem::replace(path, to.clone()), to, size: *size }
        };
        stage.upload(&Vec::from_iter(written.parts.iter_mut().map(relocate))).map_err(failed)?;
        CommitMessage::new(&written)
    }
}
