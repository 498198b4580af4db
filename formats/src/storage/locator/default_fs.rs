//! Hadoop's `fs.defaultFS`, on which a cluster looks for the paths that name no store.

use std::env;

use firesteel_core::{Error, Result};

use super::uri::{Uri, is_url};
use crate::storage::join;

/// Gives the URL of a default file system, or `None` if that is the local one.
type Lookup<'a> = dyn Fn() -> Result<Option<String>> + 'a;

/// A session's default file system, which is looked up only for a path that needs it.
pub struct DefaultFs<'a>(Box<Lookup<'a>>);

impl<'a> DefaultFs<'a> {
    /// The one whose URL `look_up` gives. `None` is the local one.
    pub fn new(look_up: impl Fn() -> Result<Option<String>> + 'a) -> Self {
        Self(Box::new(look_up))
    }

    /// A user's `path` with its store. Below this point, a path with no scheme is always local.
    pub fn qualify(&self, path: &str) -> Result<String> {
        let scheme = match Uri::parse(path) {
            Ok(Uri { origin: None, .. }) if !is_url(path) => None,
            Ok(Uri { origin: Some(origin), .. }) if origin.ends_with('/') => Some(origin),
            // One that is wrong fails where it is used.
            _ => return Ok(path.to_owned()),
        };
        let Some(url) = self.0()? else { return Ok(path.to_owned()) };
        let within =
            |error: Error| error.within(format_args!("{path} is on the cluster's fs.defaultFS"));
        let Some(origin) = Uri::parse(&url).map_err(within)?.origin else {
            return Ok(path.to_owned());
        };
        Ok(match scheme {
            Some(scheme) if !origin.starts_with(&scheme) => path.to_owned(),
            Some(_) => {
                let rest = path.split_once(':').map_or("", |(_, rest)| rest);
                join(&origin, rest.trim_start_matches('/'))
            }
            None if path.starts_with('/') => format!("{origin}{path}"),
            None => format!(
                "{origin}/user/{}/{}",
                user().map_err(within)?,
                path.trim_start_matches("./")
            ),
        })
    }
}

/// Whose home folder a relative path starts in.
fn user() -> Result<String> {
    let variable = |name| env::var(name).ok().filter(|user| !user.is_empty());
    ["HADOOP_USER_NAME", "USER"].into_iter().find_map(variable).ok_or_else(|| {
        Error::analysis("a relative path starts at /user/NAME there; set HADOOP_USER_NAME")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn qualify(url: &str, path: &str) -> Result<String> {
        DefaultFs::new(|| Ok(Some(url.to_owned()))).qualify(path)
    }

    #[test]
    fn a_path_gets_the_store_or_the_host_that_it_lacks() {
        for path in ["/data/out/", "hdfs:/data/out/", "HDFS:///data/out/"] {
            assert_eq!(qualify("hdfs://node:8020/", path).unwrap(), "hdfs://node:8020/data/out/");
            assert_eq!(qualify("file:///", path).unwrap(), path);
        }
        assert_eq!(qualify("s3a://bucket", "/a").unwrap(), "s3a://bucket/a");
        assert_eq!(qualify("s3a://bucket", "hdfs:/a").unwrap(), "hdfs:/a");
    }

    #[test]
    fn a_whole_url_needs_no_lookup() {
        let default_fs = DefaultFs::new(|| Err(Error::analysis("the server is down")));
        for path in ["file:/a", "file:///a", "s3://bucket/a", "hdfs://other/a"] {
            assert_eq!(default_fs.qualify(path).unwrap(), path);
        }
        assert!(default_fs.qualify("/a").is_err());
    }

    #[test]
    fn an_unsupported_default_is_not_taken_for_the_local_disk() {
        let refusal = qualify("dbfs:///", "/a").unwrap_err().to_string();
        assert!(refusal.contains("fs.defaultFS") && refusal.contains("dbfs"), "{refusal}");
    }
}
