//! Finds the files that a path or a glob stands for.

use std::io;
use std::sync::Arc;

use firesteel_encoders::{Error, Result};
use firesteel_exec::{Runtime, io_step};
use glob::Pattern;

use super::{Entry, File, Store, base_name, join};

const WILDCARDS: [char; 4] = ['*', '?', '[', '{'];
const MAX_ALTERNATIVES: usize = 10_000;

/// The data files under a path.
pub(crate) struct Listed {
    /// The start of each file's path, which the user spelled out.
    pub root: String,
    /// The files, in order of their paths.
    pub files: Vec<File>,
}

/// Lists a file, a folder with all below it, or whatever a glob matches.
pub(crate) fn list(store: &Arc<dyn Store>, path: &str, runtime: &Runtime) -> Result<Listed> {
    // A real name such as `data[1].csv` comes before its meaning as a glob.
    let (root, starts) = match (entry(&**store, path)?, path.find(WILDCARDS)) {
        (Some(entry), _) => (path, vec![(path.to_owned(), entry)]),
        (None, Some(wildcard)) => {
            let root = &path[..path[..wildcard].rfind('/').map_or(0, |slash| slash + 1)];
            (root, glob(&**store, root, &path[root.len()..], runtime)?)
        }
        (None, None) => (path, Vec::new()),
    };
    if starts.is_empty() {
        let cause = io::Error::new(io::ErrorKind::NotFound, "no such file or folder");
        return Err(Error::io(format_args!("read {path}"), cause));
    }
    let mut found = walk(&**store, starts, runtime, |name| !is_hidden(name))?;
    found.sort_unstable_by(|(a, _), (b, _)| a.split('/').cmp(b.split('/')));
    found.dedup_by(|(a, _), (b, _)| a == b);
    let files = found.into_iter().filter_map(|(path, entry)| match entry {
        Entry::File(version) => Some(Ok(File::new(store.clone(), path, version))),
        Entry::Folder => None,
        Entry::Other => Some(Err(Error::io(format!("read {path}"), "it is not a regular file"))),
    });
    Ok(Listed { root: root.to_owned(), files: files.collect::<Result<_>>()? })
}

/// Whether a name is that of a marker or of work in progress. `_id=7` is a partition folder.
pub(crate) fn is_hidden(name: &str) -> bool {
    name.starts_with('.') || (name.starts_with('_') && !name.contains('='))
}

/// The paths and entries of `starts` and of all below them whose names are wanted.
pub(crate) fn walk(
    store: &dyn Store,
    starts: Vec<(String, Entry)>,
    runtime: &Runtime,
    is_wanted: impl Fn(&str) -> bool,
) -> Result<Vec<(String, Entry)>> {
    let (mut found, mut level) = (Vec::new(), starts);
    while !level.is_empty() {
        let mut next = children(store, &level, runtime)?;
        next.retain(|(path, _)| is_wanted(base_name(path)));
        found.append(&mut level);
        level = next;
    }
    Ok(found)
}

fn entry(store: &dyn Store, path: &str) -> Result<Option<Entry>> {
    io_step("look up", || store.entry(path))
        .map_err(|cause| Error::io(format_args!("read {path}"), cause))
}

/// What is directly in the folders among `parents`.
fn children(
    store: &dyn Store,
    parents: &[(String, Entry)],
    runtime: &Runtime,
) -> Result<Vec<(String, Entry)>> {
    let folders: Vec<_> = parents.iter().filter(|(_, it)| matches!(it, Entry::Folder)).collect();
    let listed = runtime.map(folders.len(), |at| {
        let folder = &folders[at].0;
        let names =
            io_step("list", || store.children(if folder.is_empty() { "." } else { folder }));
        let names = names.map_err(|cause| Error::io(format_args!("list {folder}"), cause))?;
        Ok(names.into_iter().map(|(name, entry)| (join(folder, &name), entry)))
    })?;
    Ok(listed.into_iter().flatten().collect())
}

/// What `pattern` matches below `root`. Wildcards pass over hidden names.
fn glob(
    store: &dyn Store,
    root: &str,
    pattern: &str,
    runtime: &Runtime,
) -> Result<Vec<(String, Entry)>> {
    if !root.is_empty() && entry(store, root)?.is_none() {
        return Ok(Vec::new());
    }
    let mut matches = Vec::new();
    for pattern in expand_braces(pattern)? {
        let mut level = vec![(root.to_owned(), Entry::Folder)];
        for part in pattern.split('/').filter(|part| !part.is_empty()) {
            if part == "**" {
                level = walk(store, level, runtime, |name| !is_hidden(name))?;
                continue;
            }
            let matcher = Pattern::new(part)
                .map_err(|error| Error::analysis(format!("`{part}` is no glob: {}", error.msg)))?;
            level = children(store, &level, runtime)?;
            level.retain(|(path, _)| {
                let name = base_name(path);
                matcher.matches(name) && (is_hidden(part) || !is_hidden(name))
            });
        }
        matches.append(&mut level);
    }
    Ok(matches)
}

/// Spells out each `{a,b}` of a glob.
fn expand_braces(pattern: &str) -> Result<Vec<String>> {
    let (mut done, mut pending) = (Vec::new(), vec![pattern.to_owned()]);
    while let Some(pattern) = pending.pop() {
        let innermost = pattern.split_once('}').and_then(|(head, after)| {
            let (before, choices) = head.rsplit_once('{')?;
            Some(choices.split(',').map(move |choice| format!("{before}{choice}{after}")))
        });
        match innermost {
            Some(alternatives) => pending.extend(alternatives),
            None => done.push(pattern),
        }
        if done.len() + pending.len() > MAX_ALTERNATIVES {
            let message = format!("a glob may have at most {MAX_ALTERNATIVES} alternatives");
            return Err(Error::new(firesteel_encoders::ErrorKind::Limit, message));
        }
    }
    Ok(done)
}
