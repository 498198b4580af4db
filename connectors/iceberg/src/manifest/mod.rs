//! Manifests, which name files, and the lists that name a snapshot's manifests.
//!
//! The numbers in these modules are the field ids of the specification. `schemas` gives their names.

mod entry;
mod list;
mod schemas;

pub(crate) use self::entry::{Content, Entries, Entry, Metrics, NewFile, encode_manifest};
pub(crate) use self::list::{FieldSummary, ManifestFile, encode_list, read_list};

fn required<T>(value: Option<T>, name: &str) -> firesteel_core::Result<T> {
    value.ok_or_else(|| crate::corrupt(format_args!("`{name}` is missing or wrong")))
}
