//! Writes the manifest and the manifest list of a fast append, which rewrites no other manifest.

use std::collections::BTreeMap;
use std::time::{SystemTime, UNIX_EPOCH};

use firesteel_core::Result;
use firesteel_formats::table_format::join;
use uuid::Uuid;

use super::data::DataWrite;
use super::metrics::summarize;
use crate::manifest::{ManifestFile, NewFile, encode_list, encode_manifest, read_list};
use crate::metadata::Snapshot;
use crate::operations::TableState;

/// The snapshot `id`, which adds `files` to `base`. The paths of what it writes go into `written`.
pub(super) fn write_snapshot(
    id: i64,
    files: &[NewFile],
    data: &DataWrite<'_>,
    base: &TableState,
    written: &mut Vec<String>,
) -> Result<Snapshot> {
    let (metadata, attempt) = (&base.metadata, Uuid::new_v4());
    let (version, parent) = (metadata.format_version, metadata.current_snapshot());
    let folder = metadata.property("write.metadata.path").map(str::to_owned);
    let folder = folder.unwrap_or_else(|| join(&metadata.location, "metadata"));
    let [path, list_path] = [format!("{attempt}-m0.avro"), format!("snap-{id}-{attempt}.avro")]
        .map(|it| join(&folder, &it));

    let manifest = encode_manifest(files, id, data.schema, (data.spec, &data.results), version)?;
    let sequence_number = (version > 1).then(|| metadata.last_sequence_number.saturating_add(1));
    let (count, rows) = (files.len() as i64, files.iter().map(|file| file.rows).sum());
    let summary =
        |(at, result): (usize, _)| summarize(files.iter().map(|file| &file.partition[at]), result);
    let mut manifests = vec![ManifestFile {
        path: path.clone(),
        length: manifest.len() as i64,
        spec_id: data.spec.spec_id,
        has_deletes: false,
        sequence_number: sequence_number.unwrap_or(0),
        min_sequence_number: sequence_number.unwrap_or(0),
        added_snapshot_id: id,
        files: Some([count, 0, 0]),
        rows: Some([rows, 0, 0]),
        partitions: data.results.iter().enumerate().map(summary).collect(),
        first_row_id: None,
    }];
    manifests.extend(parent.map(|it| read_list(it, &base.io)).transpose()?.unwrap_or_default());

    let first_row_id = (version >= 3).then(|| metadata.next_row_id.unwrap_or(0));
    let snapshot = Snapshot {
        snapshot_id: id,
        parent_snapshot_id: parent.map(|parent| parent.snapshot_id),
        sequence_number,
        // The log must be in order, even if another writer's clock is ahead.
        timestamp_ms: now().max(metadata.last_updated_ms),
        manifest_list: Some(list_path.clone()),
        manifests: None,
        summary: totals(parent, count, rows, files.iter().map(|file| file.size).sum()),
        schema_id: Some(metadata.schema(None)?.schema_id),
        first_row_id,
        added_rows: first_row_id.map(|first| assign_row_ids(&mut manifests, first)),
    };
    let list = encode_list(&manifests, &snapshot, version)?;
    for (path, bytes) in [(path, manifest), (list_path, list)] {
        written.push(path.clone());
        base.io.storage.replace(&path, &bytes)?;
    }
    Ok(snapshot)
}

/// Row lineage: gives ids from `first` on to the manifests of data that have none, and says how many.
fn assign_row_ids(manifests: &mut [ManifestFile], first: i64) -> i64 {
    let unassigned = manifests.iter_mut().filter(|it| !it.has_deletes && it.first_row_id.is_none());
    unassigned.fold(0, |assigned, manifest| {
        manifest.first_row_id = Some(first.saturating_add(assigned));
        assigned.saturating_add(manifest.live_rows().unwrap_or(0))
    })
}

/// The summary of an append. It has a total only if `parent` has.
fn totals(
    parent: Option<&Snapshot>,
    files: i64,
    rows: i64,
    bytes: i64,
) -> BTreeMap<String, String> {
    let about = [
        ("operation", "append"),
        ("engine-name", "firesteel"),
        ("engine-version", env!("CARGO_PKG_VERSION")),
    ];
    let mut summary = BTreeMap::from(about.map(|(key, value)| (key.to_owned(), value.to_owned())));
    let added = [("data-files", files), ("records", rows), ("files-size", bytes)];
    summary.extend(added.map(|(name, count)| (format!("added-{name}"), count.to_string())));
    let unchanged = ["delete-files", "position-deletes", "equality-deletes"].map(|name| (name, 0));
    for (name, count) in added.into_iter().chain(unchanged) {
        let key = format!("total-{name}");
        let before = parent.map_or(Some(0i64), |it| it.summary.get(&key)?.parse().ok());
        summary.extend(before.map(|before| (key, before.saturating_add(count).to_string())));
    }
    summary
}

/// Milliseconds since 1970.
pub(super) fn now() -> i64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_millis() as i64)
}
