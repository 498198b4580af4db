//! Whether two paths, however they are spelled, may have files in common.

use std::io;
use std::path::{Component, Path, PathBuf};

use firesteel_core::{Error, Result};
use glob::Pattern;

use super::HDFS_PORT;
use super::uri::Uri;

/// A path or a glob, in a form that does not depend on its spelling.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Location {
    /// A local path has none.
    origin: Option<String>,
    names: Vec<String>,
}

impl Location {
    /// Makes a local path absolute, and follows its links as far as it exists.
    pub fn of(path: &str) -> Result<Self> {
        let Uri { origin, path } = Uri::parse(path)?;
        let resolved = match origin {
            Some(_) => PathBuf::from(path),
            None => resolve(&path).map_err(|cause| Error::io(format!("look up {path}"), cause))?,
        };
        let mut names = Vec::new();
        for component in resolved.components() {
            match component {
                Component::ParentDir => _ = names.pop(),
                Component::RootDir | Component::CurDir => {}
                name => names.push(name.as_os_str().to_string_lossy().into_owned()),
            }
        }
        Ok(Self { origin: origin.map(canonical_origin), names })
    }

    /// Whether a write to `written` may change what is read from here: one lies within the other.
    pub fn overlaps(&self, written: &Self) -> bool {
        // What follows `**` or `{` may match at any depth.
        let names = self.names.iter().take_while(|name| *name != "**" && !name.contains('{'));
        let matches = |(name, written): (&String, &String)| {
            name == written || Pattern::new(name).is_ok_and(|glob| glob.matches(written))
        };
        self.shares_store(written) && names.zip(&written.names).all(matches)
    }

    fn shares_store(&self, other: &Self) -> bool {
        match (&self.origin, &other.origin) {
            // The default file system, `hdfs://`, may be any of its scheme.
            (Some(a), Some(b)) if a.ends_with('/') || b.ends_with('/') => {
                a.starts_with(b) || b.starts_with(a)
            }
            (a, b) => a == b,
        }
    }
}

/// One spelling for each store.
fn canonical_origin(origin: String) -> String {
    #[cfg(feature = "hdfs")]
    let origin = crate::storage::hdfs::with_host(&origin).unwrap_or(origin);
    match origin.starts_with("hdfs:") {
        true => origin.trim_end_matches(HDFS_PORT).to_ascii_lowercase(),
        false => origin.replace("s3a://", "s3://"),
    }
}

fn resolve(path: &str) -> io::Result<PathBuf> {
    let path = std::path::absolute(path)?;
    let real = |start: &Path| Some(start.canonicalize().ok()?.join(path.strip_prefix(start).ok()?));
    let resolved = path.ancestors().find_map(real);
    Ok(resolved.unwrap_or(path))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_namenode_is_the_same_with_its_default_port_or_without() {
        let of = |path| Location::of(path).unwrap();
        assert_eq!(of("hdfs://Node/t"), of("hdfs://node:8020/t"));
        assert!(!of("hdfs://node/t").overlaps(&of("hdfs://node:18020/t")));
    }
}
