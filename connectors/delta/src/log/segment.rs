//! The names of the files in `_delta_log`.

use std::collections::BTreeMap;

use firesteel_formats::table_format::ListedFile;

/// The commits and the complete checkpoints that a listing found, by their versions.
#[derive(Default)]
pub(crate) struct Segment {
    pub commits: BTreeMap<u64, ListedFile>,
    pub checkpoints: BTreeMap<u64, Vec<ListedFile>>,
}

impl Segment {
    pub(super) fn new(files: Vec<ListedFile>) -> Self {
        let (mut segment, mut parts) = (Self::default(), BTreeMap::<_, Vec<_>>::new());
        for file in files {
            let Some((version, kind)) = split_name(&file.name) else { continue };
            match Vec::from_iter(kind.split('.'))[..] {
                ["json"] => _ = segment.commits.insert(version, file),
                // A writer that has no atomic step may have just begun.
                _ if file.size() == 0 => {}
                ["checkpoint", "parquet"] | ["checkpoint", _, "json" | "parquet"] => {
                    segment.checkpoints.insert(version, vec![file]);
                }
                ["checkpoint", _, count, "parquet"] => {
                    let count = count.parse::<usize>().ok();
                    parts.entry((version, count)).or_default().push(file);
                }
                _ => {}
            }
        }
        let complete = parts.into_iter().filter(|((_, count), files)| *count == Some(files.len()));
        segment.checkpoints.extend(complete.map(|((version, _), files)| (version, files)));
        segment
    }

    pub(crate) fn latest(&self) -> Option<u64> {
        self.commits.keys().last().max(self.checkpoints.keys().last()).copied()
    }

    /// A file that stays as it is for as long as the table has `version`.
    pub(super) fn witness(&self, version: u64) -> Option<&ListedFile> {
        self.commits.get(&version).or_else(|| self.checkpoints.get(&version)?.first())
    }
}

/// The version in a name, and what follows it.
pub(super) fn split_name(name: &str) -> Option<(u64, &str)> {
    let (digits, kind) = name.split_once('.').filter(|(digits, _)| digits.len() == 20)?;
    Some((digits.parse().ok().filter(|&version| version < 1 << 62)?, kind))
}

/// How the names of the files of `version` start.
pub(super) fn prefix(version: u64) -> String {
    format!("{version:020}")
}
