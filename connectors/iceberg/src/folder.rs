//! A table at a path.
//!
//! As in Iceberg's Hadoop catalog, version N is `metadata/vN.metadata.json`, and a commit creates
//! the next one unless it exists. Other catalogs name their files `0000N-uuid.metadata.json`, and
//! write them before they commit, so such a folder does not tell which one is current.

use std::borrow::Cow;
use std::fmt;
use std::io::{Read, Write};
use std::sync::Arc;

use firesteel_core::{Error, ErrorKind, Result};
use firesteel_formats::table_format::{SessionContext, Storage, join};
use serde_json::{Value as Json, json};

use crate::corrupt;
use crate::io::{Move, normalized};
use crate::metadata::{MAIN_BRANCH, Metadata, Snapshot};
use crate::operations::{Commit, LastState, Source, TableOperations, TableState};
use crate::write::NewTable;

const HINT: &str = "version-hint.text";
const ENDINGS: [&str; 3] = [".metadata.json", ".gz.metadata.json", ".metadata.json.gz"];
const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];
/// How many earlier metadata files the newest one names, unless a property says.
const PREVIOUS_VERSIONS: usize = 100;

pub(crate) struct Folder {
    /// The folder, or one metadata file.
    path: String,
    storage: Storage,
    session: SessionContext,
    last: LastState,
}

impl Folder {
    pub fn new(path: String, storage: Storage, session: SessionContext) -> Self {
        Self { path, storage, session, last: LastState::default() }
    }

    fn is_file(&self) -> bool {
        self.path.ends_with(".json") || self.path.ends_with(".json.gz")
    }

    fn metadata_path(&self, name: &str) -> String {
        join(&join(&self.path, "metadata"), name)
    }

    fn read(&self, path: String) -> Result<Option<Source>> {
        Ok(self.storage.read(&path)?.map(|bytes| Source { path: Some(path), bytes }))
    }

    fn latest(&self) -> Result<Option<Source>> {
        if self.is_file() {
            return self.read(self.path.clone());
        }
        let hint = self.storage.read(&self.metadata_path(HINT))?.unwrap_or_default();
        // The hint is written after a commit, so it may be behind.
        if let Ok(hinted) = String::from_utf8_lossy(&hint).trim().parse::<u64>() {
            let mut latest = None;
            for version in hinted..u64::MAX {
                let Some(path) = self.path_of_version(version)? else { break };
                latest = Some(path);
            }
            if let Some(path) = latest {
                return self.read(path);
            }
        }
        self.latest_listed()?.map_or(Ok(None), |name| self.read(self.metadata_path(&name)))
    }

    fn path_of_version(&self, version: u64) -> Result<Option<String>> {
        for ending in &ENDINGS[..2] {
            let path = self.metadata_path(&format!("v{version}{ending}"));
            if self.storage.exists(&path)? {
                return Ok(Some(path));
            }
        }
        Ok(None)
    }

    /// The name with the highest number, if each file's existence is its commit.
    fn latest_listed(&self) -> Result<Option<String>> {
        let files = self.storage.list(&join(&self.path, "metadata"), "")?;
        let numbered = files.into_iter().filter_map(|it| Some((number_of(&it.name)?, it.name)));
        let mut numbered = Vec::from_iter(numbered);
        numbered.sort_unstable();
        let Some((highest, name)) = numbered.pop() else { return Ok(None) };
        let is_tied = numbered.last().is_some_and(|(number, _)| *number == highest);
        if is_tied || !name.starts_with('v') || numbered.iter().any(|it| !it.1.starts_with('v')) {
            return Err(Error::analysis(format_args!(
                "only its catalog knows which metadata file of {self} is current; use the catalog, \
                 or name the metadata file"
            )));
        }
        Ok(Some(name))
    }

    fn state(&self, source: Source) -> Result<Arc<TableState>> {
        self.last.update(source, &self.storage, &self.session, |source| {
            let metadata = decompressed(&source.bytes).and_then(|json| Metadata::parse(&json));
            let place = source.path.as_ref().unwrap_or(&self.path);
            let metadata = metadata.map_err(|error| error.within(place))?;
            let moved = self.find_move(place, &metadata)?;
            Ok((metadata, moved))
        })
    }

    /// Whether the table was moved or copied to the folder of the metadata `file`.
    fn find_move(&self, file: &str, metadata: &Metadata) -> Result<Option<Move>> {
        let folder = file.rsplit_once('/').and_then(|(it, _)| it.strip_suffix("/metadata"));
        let Some(folder) = folder else { return Ok(None) };
        let mut location = normalized(&metadata.location);
        if location.starts_with('/') {
            location = self.storage.resolve(&location)?;
        }
        if location == normalized(folder) {
            return Ok(None);
        }
        let moved = Move { from: metadata.location.clone(), to: folder.to_owned() };
        let Some(snapshot) = metadata.current_snapshot() else { return Ok(Some(moved)) };
        // The metadata file may have been copied alone, or be where `write.metadata.path` says.
        let named = snapshot.manifest_list.iter().chain(snapshot.manifests.iter().flatten()).next();
        let Some(path) = named.and_then(|path| moved.apply(path)) else { return Ok(None) };
        Ok(self.storage.exists(&path)?.then_some(moved))
    }
}

impl TableOperations for Folder {
    fn current(&self) -> Result<Option<Arc<TableState>>> {
        self.latest()?.map(|source| self.state(source)).transpose()
    }

    fn check_writable(&self, state: &TableState) -> Result<()> {
        let problem = match &state.io.moved {
            _ if self.is_file() => {
                "it is one version of a table; give its folder or its name".into()
            }
            Some(moved) => format!("its metadata says that it is at {}", moved.from),
            None => return Ok(()),
        };
        Err(Error::analysis(format_args!("cannot write to {self}: {problem}")))
    }

    fn stage(&self, table: &NewTable) -> Result<Option<Arc<TableState>>> {
        let bytes = table.metadata(&self.path).to_string().into_bytes();
        let state = self.state(Source { path: None, bytes })?;
        self.check_writable(&state).map(|()| Some(state))
    }

    fn create(&self, table: &NewTable) -> Result<bool> {
        let Some(staged) = self.stage(table)? else { return Ok(false) };
        Ok(matches!(self.commit(&staged, None)?, Commit::Done))
    }

    fn commit(&self, base: &TableState, snapshot: Option<&Snapshot>) -> Result<Commit> {
        let mut json =
            serde_json::from_slice(&decompressed(&base.source.bytes)?).map_err(corrupt)?;
        snapshot.inspect(|snapshot| add_snapshot(&mut json, base, snapshot));
        let codec = base.metadata.property("write.metadata.compression-codec");
        let is_gzip = codec.is_some_and(|codec| codec.eq_ignore_ascii_case("gzip"));
        let mut bytes = json.to_string().into_bytes();
        if is_gzip {
            let mut gzip = flate2::write::GzEncoder::new(Vec::new(), Default::default());
            bytes = gzip.write_all(&bytes).and_then(|()| gzip.finish()).map_err(Error::internal)?;
        }
        let last = base.source.path.as_deref().and_then(|path| number_of(file_name(path)));
        let version = last.unwrap_or(0).saturating_add(1);
        let path = self.metadata_path(&format!("v{version}{}", ENDINGS[usize::from(is_gzip)]));
        if !self.storage.create(&path, &bytes)? {
            let message = format_args!("another writer made {path} first");
            return Ok(Commit::Rejected(Error::new(ErrorKind::Conflict, message)));
        }
        // The commit stands without the hint. Hadoop's checksum of the old hint would not fit the new.
        _ = self.storage.delete(&[self.metadata_path(&format!(".{HINT}.crc"))]);
        _ = self.storage.replace(&self.metadata_path(HINT), version.to_string().as_bytes());
        Ok(Commit::Done)
    }

    fn locations(&self) -> Vec<String> {
        vec![self.path.clone()]
    }
}

impl fmt::Display for Folder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.path)
    }
}

/// Changes the JSON of `base` in place, so that the fields which are unknown here are kept.
fn add_snapshot(json: &mut Json, base: &TableState, snapshot: &Snapshot) {
    let (id, time, metadata) = (snapshot.snapshot_id, snapshot.timestamp_ms, &base.metadata);
    let mut push = |key: &str, item: Json, most: usize| {
        let mut items = json[key].as_array_mut().map(std::mem::take).unwrap_or_default();
        items.push(item);
        json[key] = items.split_off(items.len().saturating_sub(most)).into();
    };
    push("snapshots", json!(snapshot), usize::MAX);
    push("snapshot-log", json!({"snapshot-id": id, "timestamp-ms": time}), usize::MAX);
    if let Some(path) = &base.source.path {
        let most = metadata.property("write.metadata.previous-versions-max");
        let most = most.and_then(|most| most.parse().ok()).unwrap_or(PREVIOUS_VERSIONS).max(1);
        let entry = json!({"metadata-file": path, "timestamp-ms": metadata.last_updated_ms});
        push("metadata-log", entry, most);
    }
    json["last-updated-ms"] = time.into();
    json["current-snapshot-id"] = id.into();
    // A branch keeps its policy of retention.
    let mut main = json["refs"][MAIN_BRANCH].as_object().cloned().unwrap_or_default();
    main.extend([("snapshot-id".into(), id.into()), ("type".into(), "branch".into())]);
    let mut refs = json["refs"].as_object().cloned().unwrap_or_default();
    refs.insert(MAIN_BRANCH.into(), main.into());
    json["refs"] = refs.into();
    if let Some(number) = snapshot.sequence_number {
        json["last-sequence-number"] = number.into();
    }
    if let Some((first, added)) = snapshot.first_row_id.zip(snapshot.added_rows) {
        json["next-row-id"] = first.saturating_add(added).into();
    }
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// The version in the name of a metadata file.
fn number_of(name: &str) -> Option<u64> {
    let stem = ENDINGS.iter().rev().find_map(|ending| name.strip_suffix(ending))?;
    // Hadoop's catalog names a draft by a UUID alone, whose first part may be all digits.
    let numbered = || stem.split_once('-').filter(|(_, uuid)| uuid.len() == 36).map(|it| it.0);
    stem.strip_prefix('v').or_else(numbered)?.parse().ok()
}

fn decompressed(bytes: &[u8]) -> Result<Cow<'_, [u8]>> {
    if !bytes.starts_with(&GZIP_MAGIC) {
        return Ok(bytes.into());
    }
    let mut json = Vec::new();
    flate2::bufread::GzDecoder::new(bytes).read_to_end(&mut json).map_err(corrupt)?;
    Ok(json.into())
}
