use std::borrow::Cow;

use firesteel_core::Error;
use firesteel_formats::table_format::{SessionContext, Storage, join};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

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
        join(
            if is_absolute(uri) { "" } else { folder },
            &percent_decode_str(uri).decode_utf8_lossy(),
        )
    }

    /// What all the ways to spell `uri` have in common.
    pub(crate) fn key<'u>(&self, uri: &'u str) -> Cow<'u, str> {
        let local =
            uri.strip_prefix("file://").or(uri.strip_prefix("file:")).filter(|_| is_absolute(uri));
        let path = percent_decode_str(local.unwrap_or(uri)).decode_utf8_lossy();
        match path.strip_prefix(&self.path).and_then(|rest| rest.strip_prefix('/')) {
            Some(relative) => relative.to_owned().into(),
            None => path,
        }
    }

    /// The URI of a path below the table.
    pub(crate) fn uri_of(relative: &str) -> String {
        utf8_percent_encode(relative, ESCAPED).to_string()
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
