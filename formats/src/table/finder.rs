use std::sync::Arc;

use firesteel_encoders::{Error, Result};
use glob::Pattern;

use super::partitions::Partitions;
use crate::storage::{self, File, Listed, Store};
use crate::{Context, Options};

/// Finds a table's files.
#[derive(Debug)]
pub(super) struct Finder {
    paths: Vec<(Arc<dyn Store>, String)>,
    /// Which names count.
    name_filter: Option<Pattern>,
    /// The folder below which names are partitions, in place of each path.
    base: Option<String>,
    has_partitions: bool,
}

impl Finder {
    pub(super) fn new(paths: &[String], options: &mut Options) -> Result<Self> {
        if paths.is_empty() {
            return Err(Error::analysis("there are no paths to read"));
        }
        let mut locator = storage::Locator::new(options);
        let paths = paths.iter().map(|path| locator.locate(path)).collect::<Result<_>>()?;
        let base = options.text(&["basePath"]).map(|base| locator.locate(&base)).transpose()?;
        Ok(Self {
            paths,
            name_filter: options
                .parse(&["pathGlobFilter"], "a glob", |it| Pattern::new(it).ok())?,
            base: base.map(|(_, path)| path),
            has_partitions: options.flag(&["recursiveFileLookup"])? != Some(true),
        })
    }

    /// The files that are there now, and what their folders' names say of each.
    pub(super) fn find(&self, context: &Context) -> Result<(Vec<File>, Partitions)> {
        let (mut found, mut partitions) = (Vec::new(), Partitions::default());
        for (store, path) in &self.paths {
            let Listed { root, mut files } = storage::list(store, path, &context.runtime)?;
            if let Some(filter) = &self.name_filter {
                files.retain(|file| filter.matches(file.name()));
            }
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
}
