//! Checkpoints, each of which has all the actions that count at one version.

use firesteel_core::{Error, Result};
use firesteel_formats::table_format::{ListedFile, decode_rows, encode_rows};
use serde_json::{Value as Json, json};

use super::segment::{Segment, prefix, split_name};
use super::{Log, Root};
use crate::actions::{Action, CheckpointMetadata};
use crate::config::properties::{CLEANS_LOG, FILE_RETENTION, LOG_RETENTION};
use crate::snapshot::Snapshot;

/// A hint at the version of the last checkpoint, which spares listing the log before it.
const HINT: &str = "_last_checkpoint";

impl Log {
    pub(super) fn list_from_last_checkpoint(&self) -> Result<Segment> {
        let hint = self.root.storage.read(&self.root.in_log(HINT))?;
        let hint =
            hint.and_then(|json| serde_json::from_slice::<Json>(&json).ok()?["version"].as_u64());
        let segment = hint.map(|version| self.list(version)).transpose()?;
        segment.filter(|segment| !segment.checkpoints.is_empty()).map_or_else(|| self.list(0), Ok)
    }

    /// The actions of the checkpoint of `version`, and the version of the next commit. If it cannot be
    /// read, an earlier checkpoint or the start of the log takes its place.
    pub(super) fn read_usable_checkpoint(
        &self,
        version: u64,
        files: &[ListedFile],
    ) -> Result<(Vec<Action>, u64)> {
        let read = |(at, files): (u64, &[ListedFile])| Ok((self.read_checkpoint(files)?, at + 1));
        read((version, files)).or_else(|error: Error| {
            let log = self.list(0)?;
            let mut earlier = log.checkpoints.range(..version).rev();
            let start = log.commits.contains_key(&0).then(|| (Vec::new(), 0));
            earlier.find_map(|(at, files)| read((*at, files)).ok()).or(start).ok_or(error)
        })
    }

    fn read_checkpoint(&self, files: &[ListedFile]) -> Result<Vec<Action>> {
        let (root, context) = (&self.root, self.root.session.now());
        let mut actions = match files {
            [only] if only.name.ends_with(".json") => self.read_json(&root.in_log(&only.name))?,
            _ => {
                let open =
                    |file: &ListedFile| root.storage.file(&root.in_log(&file.name), file.size(), 0);
                decode_rows(files.iter().map(open).collect::<Result<_>>()?, &context)?
            }
        };
        let sidecars = actions.iter().filter_map(|action| action.sidecar.as_ref()).map(|sidecar| {
            let path = Root::resolve(&root.in_log("_sidecars"), &sidecar.path);
            root.storage.file(&path, sidecar.size_in_bytes as u64, 0)
        });
        let sidecars = sidecars.collect::<Result<_>>()?;
        actions.append(&mut decode_rows(sidecars, &context)?);
        Ok(actions)
    }

    /// Writes the checkpoint of `snapshot`, and deletes the part of the log that has expired.
    pub(crate) fn write_checkpoint(&self, snapshot: &Snapshot) -> Result<()> {
        let Snapshot { root, version, state, config, .. } = snapshot;
        let oldest = crate::now().saturating_sub(config.retention(FILE_RETENTION)?);
        let is_v2 = config.protocol.has("v2Checkpoint");
        let own = is_v2.then_some(CheckpointMetadata { version: *version as i64 });
        let own = own.map(|own| Action { checkpoint_metadata: Some(own), ..Action::default() });
        let mut count = 0;
        let actions = own.into_iter().chain(state.actions(oldest)).inspect(|_| count += 1);
        let is_wanted =
            |column: &str| is_v2 || !["checkpointMetadata", "sidecar"].contains(&column);
        let parquet = encode_rows(actions, is_wanted, &root.session.now())?;
        // A reader may have noted the size of one that is there.
        if root
            .storage
            .create(&root.in_log(&format!("{}.checkpoint.parquet", prefix(*version))), &parquet)?
        {
            let hint = json!({"version": version, "size": count});
            root.storage.replace(&root.in_log(HINT), hint.to_string().as_bytes())?;
        }
        match config.flag(CLEANS_LOG) {
            Some(false) => Ok(()),
            _ => self.delete_before(crate::now().saturating_sub(config.retention(LOG_RETENTION)?)),
        }
    }

    /// Deletes the versions before the last checkpoint that is older than `time`.
    fn delete_before(&self, time: i64) -> Result<()> {
        let files = self.root.storage.list(&self.root.log_folder(), &prefix(0))?;
        let expired = files.iter().filter(|it| split_name(&it.name).is_some());
        let expired = Vec::from_iter(expired.take_while(|file| file.modified() < time).cloned());
        let Some(&kept) = Segment::new(expired.clone()).checkpoints.keys().last() else {
            return Ok(());
        };
        let before = expired.iter().filter(|file| file.name < prefix(kept));
        self.root.storage.delete(&Vec::from_iter(before.map(|file| self.root.in_log(&file.name))))
    }
}
