use std::borrow::Cow;

use firesteel_core::{Error, Result};
use firesteel_formats::table_format::{ListedFile, SessionContext, Storage, join};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use crate::transaction::CHANGE_FOLDER;

const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'=').remove(b'-').remove(b'_').remove(b'.');

/// The folder of a table, and the means to reach it.
#[derive(Debug)]
pub(crate) struct Root {
    pub path: String,
    pub storage: Storage,
    pub session: SessionContext,
}

impl Root {
    pub(crate) fn log_folder(&self) -> String {
        join(&self.path, "_delta_log")
    }

    pub(crate) fn in_log(&self, name: &str) -> String {
        join(&self.log_folder(), name)
    }

    /// The path of the file that an action names by `uri`.
    pub(crate) fn path_of(&self, uri: &str) -> String {
        Self::resolve(&self.path, uri)
    }

    /// The same for a `uri` that is relative to `folder`, if it is relative.
    pub(crate) fn resolve(folder: &str, uri: &str) -> String {
        let path = percent_decode_str(uri).decode_utf8_lossy();
        match folder.split_once("://") {
            // A path from the root is on the table's own store.
            Some((scheme, rest)) if uri.starts_with('/') => {
                format!("{scheme}://{}{path}", rest.split('/').next().unwrap_or(rest))
            }
            _ => join(if is_absolute(uri) { "" } else { folder }, &path),
        }
    }

    /// What all the ways to spell `uri` have in common.
    pub(crate) fn key<'u>(&self, uri: &'u str) -> Cow<'u, str> {
        let local =
            uri.strip_prefix("file://").or(uri.strip_prefix("file:")).filter(|_| is_absolute(uri));
        let path = match local.unwrap_or(uri) {
            plain if !plain.contains('%') => Cow::Borrowed(plain),
            escaped => percent_decode_str(escaped).decode_utf8_lossy(),
        };
        match path.strip_prefix(&self.path).and_then(|rest| rest.strip_prefix('/')) {
            Some(relative) => relative.to_owned().into(),
            None => path,
        }
    }

    /// The URI of a path below the table.
    pub(crate) fn uri_of(relative: &str) -> String {
        utf8_percent_encode(relative, ESCAPED).to_string()
    }

    /// Gives `visit` each folder that is not hidden, its files that are not, and all its folders.
    /// That says whether to go on into those.
    pub(crate) fn walk(
        &self,
        mut visit: impl FnMut(&str, &[ListedFile], &[String]) -> Result<bool>,
    ) -> Result<()> {
        let (runtime, mut level) = (&self.session.context.runtime, vec![self.path.clone()]);
        let is_hidden = |name: &str| name.starts_with(['.', '_']);
        let holds_data =
            |name: &&String| !is_hidden(name) || name.contains('=') || *name == CHANGE_FOLDER;
        while !level.is_empty() {
            let listed =
                runtime.map(level.len(), |at| self.storage.list_with_folders(&level[at]))?;
            let mut next = Vec::new();
            for (folder, (mut files, folders)) in level.iter().zip(listed) {
                files.retain(|file| !is_hidden(&file.name));
                if visit(folder, &files, &folders)? {
                    next.extend(folders.iter().filter(holds_data).map(|name| join(folder, name)));
                }
            }
            level = next;
        }
        Ok(())
    }

    /// Names the table in an error about its log.
    pub(crate) fn within(&self, error: Error) -> Error {
        error.within(format_args!("the Delta table {}", self.path))
    }
}

fn is_absolute(uri: &str) -> bool {
    uri.split_once('/')
        .is_some_and(|(first, _)| first.is_empty() || first.ends_with(':') && !first.contains('='))
}

#[test]
fn a_path_from_the_root_stays_on_the_store_of_its_table() {
    assert_eq!(Root::resolve("hdfs://node:8020/t", "/t/a%20b"), "hdfs://node:8020/t/a b");
    assert_eq!(Root::resolve("s3://bucket/t", "s3://other/a"), "s3://other/a");
    assert_eq!(Root::resolve("s3://bucket/t", "a"), "s3://bucket/t/a");
    assert_eq!(Root::resolve("/t", "/u/a"), "/u/a");
}
