use std::ops::Bound::{self, Excluded, Unbounded};
use std::ops::RangeBounds;
use std::sync::Arc;

use firesteel_core::{DataType, Error, Result, Value};
use firesteel_functions::{Settings, typed_literal};
use firesteel_text::temporal::parse_zone;
use glob::Pattern;

use super::Input;
use super::listings;
use super::partitions::Partitions;
use crate::storage::{self, File, Listed, Store};
use crate::{Context, FileFormat, Options, PartitionOverwriteMode};

/// Finds a table's files.
#[derive(Debug)]
pub(super) struct Finder {
    paths: Vec<(Arc<dyn Store>, String)>,
    /// The paths and options as text, by which a query knows a table that it has listed.
    key: String,
    /// Which names count.
    name_filter: Option<Pattern>,
    /// Which times of modification count, in microseconds since 1970.
    modified: (Bound<i64>, Bound<i64>),
    /// The folder below which names are partitions, in place of each path.
    base: Option<String>,
    has_partitions: bool,
    /// Whether a file of no bytes is a row, as it is with `wholeText`.
    keeps_empty_files: bool,
}

impl Finder {
    pub(super) fn new(
        Input { paths, format, .. }: &Input,
        options: &mut Options,
        settings: &Settings,
    ) -> Result<Self> {
        if paths.is_empty() {
            return Err(Error::analysis("there are no paths to read"));
        }
        let key = serde_json::to_string(&(paths, &*options)).map_err(Error::internal)?;
        // A SQL table has one list of options for reading and writing.
        PartitionOverwriteMode::take(options)?;
        let is_whole = matches!(&format.typed, Some(FileFormat::Text(text)) if text.whole_text);
        let mut locator = storage::Locator::new(options);
        let paths = paths.iter().map(|path| locator.locate(path)).collect::<Result<_>>()?;
        let base = options.text(&["basePath"]).map(|base| locator.locate(&base)).transpose()?;
        Ok(Self {
            paths,
            key,
            name_filter: options
                .parse(&["pathGlobFilter"], "a glob", |it| Pattern::new(it).ok())?,
            modified: (
                time_bound("modifiedAfter", options, settings)?,
                time_bound("modifiedBefore", options, settings)?,
            ),
            base: base.map(|(_, path)| path),
            has_partitions: options.flag(&["recursiveFileLookup"])? != Some(true),
            keeps_empty_files: options.clone().flag(&["wholeText"])?.unwrap_or(is_whole),
        })
    }

    /// The files that the current query sees, and what their folders' names say of each.
    pub(super) fn find(&self, context: &Context) -> Result<(Vec<File>, Partitions)> {
        let mut listed = listings::list_once(&self.key, &self.paths, &context.runtime)?;
        listed.iter_mut().for_each(|it| it.files.retain(|file| self.accepts(file)));
        let has_data = listed.iter().flat_map(|it| &it.files).any(|file| file.size() > 0);
        let (mut found, mut partitions) = (Vec::new(), Partitions::default());
        for Listed { root, mut files } in listed {
            files.retain(|file| file.size() > 0 || self.keeps_empty(file, &root, has_data));
            let root = self.base.as_ref().unwrap_or(&root);
            for file in files.iter().filter(|_| self.has_partitions) {
                let below = file.path().strip_prefix(root).ok_or_else(|| {
                    Error::analysis(format!("{file} does not start with the `basePath` {root}"))
                })?;
                partitions.push(file, below)?;
            }
            found.append(&mut files);
        }
        Ok((found, partitions))
    }

    /// Where the links among the files and folders lead.
    pub(super) fn link_targets(&self, context: &Context) -> Result<Vec<String>> {
        storage::link_targets(&self.paths, &context.runtime)
    }

    fn accepts(&self, file: &File) -> bool {
        self.name_filter.as_ref().is_none_or(|filter| filter.matches(file.name()))
            && self.modified.contains(&file.modified())
    }

    /// As in Spark, a folder's empty files are skipped. But one that is named is read, and an empty
    /// result in a text format must still tell its format.
    fn keeps_empty(&self, file: &File, root: &str, has_data: bool) -> bool {
        let is_text = || {
            let format = FileFormat::of_file(file.name());
            matches!(format, Some(FileFormat::Text(_) | FileFormat::Csv(_) | FileFormat::Json(_)))
        };
        self.keeps_empty_files || file.path() == root || (!has_data && is_text())
    }
}

/// Takes the option `name`. A time with no zone of its own is in that of the option `timeZone`, or
/// else in the session's.
fn time_bound(
    name: &'static str,
    options: &mut Options,
    settings: &Settings,
) -> Result<Bound<i64>> {
    let mut settings = settings.clone();
    if let Some(zone) = options.clone().parse(&["timeZone"], "a time zone", parse_zone)? {
        settings.time_zone = zone;
    }
    let parse = |text: &str| match typed_literal(&DataType::TIMESTAMP, text, &settings) {
        Ok((Value::Timestamp(micros, _), _)) => Some(micros),
        _ => None,
    };
    let micros = options.parse(&[name], "a time such as 2026-03-01T08:30:00", parse)?;
    Ok(micros.map_or(Unbounded, Excluded))
}
