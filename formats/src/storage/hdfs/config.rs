//! The settings in Hadoop's configuration files that the client ignores or keeps to itself.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs, io};

use firesteel_core::{Error, Result};

use crate::storage::if_present;
use crate::storage::locator::HDFS_PORT;

const UMASK: &str = "fs.permissions.umask-mode";
const ATTEMPTS: &str = "dfs.client.failover.max.attempts";
pub(super) const TIMEOUT: &str = "ipc.client.rpc-timeout.ms";
const DEFAULT_UMASK: u32 = 0o022;
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(120);
/// About seven seconds. The client's own default suits a failover, and takes minutes.
const SINGLE_NAMENODE_ATTEMPTS: &str = "3";

#[derive(Default)]
pub(super) struct Config(HashMap<String, String>);

/// `origin`, with the host of `fs.defaultFS` if it has none, as in `hdfs://`.
pub(in crate::storage) fn with_host(origin: &str) -> Result<String> {
    if !origin.ends_with('/') {
        return Ok(origin.to_owned());
    }
    let config = Config::read().map_err(|cause| Error::io(format!("reach {origin}"), cause))?;
    let host =
        config.0.get("fs.defaultFS").and_then(|it| it.strip_prefix(origin)?.split('/').next());
    host.filter(|host| !host.is_empty()).map(|host| format!("{origin}{host}")).ok_or_else(|| {
        Error::analysis(format!(
            "the path names no NameNode; write {origin}host:port/path, or set HADOOP_CONF_DIR to a \
             folder whose core-site.xml has such an fs.defaultFS"
        ))
    })
}

impl Config {
    /// Reads the files that the client reads.
    pub(super) fn read() -> io::Result<Self> {
        let in_home = || Some(Path::new(&env::var_os("HADOOP_HOME")?).join("etc/hadoop"));
        let mut config = Self::default();
        let Some(folder) = env::var_os("HADOOP_CONF_DIR").map(PathBuf::from).or_else(in_home)
        else {
            return Ok(config);
        };
        for path in ["core-site.xml", "hdfs-site.xml"].map(|name| folder.join(name)) {
            let text = if_present(fs::read_to_string(&path));
            let added = text.and_then(|text| text.map_or(Ok(()), |text| config.add(&text)));
            added.map_err(|cause| io::Error::other(format!("{}: {cause}", path.display())))?;
        }
        Ok(config)
    }

    fn add(&mut self, xml: &str) -> io::Result<()> {
        // An entity from another file is left to the client.
        let skip = |_: Option<&str>, _: &str| Ok(Some(""));
        let options = roxmltree::ParsingOptions {
            allow_dtd: true,
            entity_resolver: Some(&skip),
            ..Default::default()
        };
        let tree = roxmltree::Document::parse_with_options(xml, options);
        for property in tree.map_err(io::Error::other)?.root_element().children() {
            let text = |tag| {
                let text = property.children().find(|it| it.has_tag_name(tag))?.text()?;
                Some(text.trim().to_owned())
            };
            self.0.extend(text("name").zip(text("value")));
        }
        Ok(())
    }

    /// The URL for the client, and the settings in which its defaults differ from Hadoop's.
    pub(super) fn client_settings(&self, origin: &str) -> (String, Option<(&str, &str)>) {
        let name_service = |host| self.0.contains_key(&format!("dfs.ha.namenodes.{host}"));
        let Some(host) = origin.strip_prefix("hdfs://").filter(|host| !name_service(*host)) else {
            return (origin.to_owned(), None);
        };
        let has_port = host.contains(':') && !host.ends_with(']');
        let url = if has_port { origin.to_owned() } else { format!("{origin}{HDFS_PORT}") };
        (url, Some((ATTEMPTS, self.0.get(ATTEMPTS).map_or(SINGLE_NAMENODE_ATTEMPTS, |it| it))))
    }

    /// How long a request may take. As in Hadoop, 0 means no limit.
    pub(super) fn timeout(&self) -> io::Result<Duration> {
        let Some(text) = self.0.get(TIMEOUT) else { return Ok(DEFAULT_TIMEOUT) };
        match text.parse::<i64>() {
            Ok(..=0) => Ok(Duration::MAX),
            Ok(millis) => Ok(Duration::from_millis(millis as u64)),
            Err(_) => Err(io::Error::other(format!("{TIMEOUT} must be a number, not '{text}'"))),
        }
    }

    /// The permissions that new files and folders lack.
    pub(super) fn umask(&self) -> io::Result<u32> {
        let Some(text) = self.0.get(UMASK) else { return Ok(DEFAULT_UMASK) };
        u32::from_str_radix(text, 8).ok().or_else(|| symbolic_umask(text)).ok_or_else(|| {
            io::Error::other(format!("{UMASK} must be such as 027 or u=rwx,g=rx,o=, not '{text}'"))
        })
    }
}

/// Parses the form that lists what is allowed.
fn symbolic_umask(text: &str) -> Option<u32> {
    let mut allowed = 0;
    for clause in text.split(',') {
        let (classes, rights) = clause.trim().split_once('=')?;
        for (class, right) in classes.chars().flat_map(|it| rights.chars().map(move |r| (it, r))) {
            allowed |= [0o100, 0o010, 0o001, 0o111]["ugoa".find(class)?] << "xwr".find(right)?;
        }
    }
    Some(0o777 & !allowed)
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    pub(in crate::storage::hdfs) fn config(name: &str, value: &str) -> Config {
        let mut config = Config::default();
        let property = format!("<property><name>{name}</name><value>\n{value}</value></property>");
        config.add(&format!("<configuration><!-- a note -->{property}</configuration>")).unwrap();
        config
    }

    #[test]
    fn a_host_gets_the_default_port_and_a_name_service_gets_none() {
        let config = config("dfs.ha.namenodes.prod", "a,b");
        let url = |origin| config.client_settings(origin).0;
        assert_eq!(url("hdfs://node"), "hdfs://node:8020");
        assert_eq!(url("hdfs://[::1]"), "hdfs://[::1]:8020");
        for origin in ["hdfs://prod", "hdfs://node:9000", "viewfs://all"] {
            assert_eq!(url(origin), origin);
        }
    }

    #[test]
    fn a_umask_is_octal_or_symbolic() {
        let umask = |text| config(UMASK, text).umask().ok();
        assert_eq!(["027", "u=rwx,g=rx,o=", "a=rx,u=w"].map(umask), [0o27, 0o27, 0o22].map(Some));
        assert_eq!(umask("private"), None);
    }
}
