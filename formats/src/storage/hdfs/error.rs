//! The client's errors, by kind and without Java's stack traces.

use std::io::{self, ErrorKind};
use std::time::Duration;

use hdfs_native::HdfsError;

use super::config::TIMEOUT;

pub(super) fn explain(error: HdfsError) -> io::Error {
    match error {
        HdfsError::FileNotFound(_) => io::Error::new(ErrorKind::NotFound, "no such file or folder"),
        HdfsError::AlreadyExists(_) => ErrorKind::AlreadyExists.into(),
        HdfsError::RPCError(class, trace) | HdfsError::FatalRPCError(class, trace) => {
            exception(&class, trace.lines().next().unwrap_or_default())
        }
        // Its own kind is dropped, so that a broken connection never passes for a missing file.
        HdfsError::IOError(cause) => io::Error::other(format!(
            "no answer from HDFS ({cause}); check the address, and for a name service set \
             HADOOP_CONF_DIR"
        )),
        error => io::Error::other(error),
    }
}

pub(super) fn timed_out(timeout: Duration) -> io::Error {
    let why = format!("no answer from HDFS in {timeout:?}; check its servers, or raise {TIMEOUT}");
    io::Error::new(ErrorKind::TimedOut, why)
}

fn exception(class: &str, message: &str) -> io::Error {
    match class.rsplit('.').next().unwrap_or_default() {
        "FileNotFoundException" => io::Error::new(ErrorKind::NotFound, message),
        "ParentNotDirectoryException" => io::Error::new(ErrorKind::NotADirectory, message),
        // The NameNode says this to a request that only reads.
        "AccessControlException" if message.ends_with("(is not a directory)") => {
            io::Error::new(ErrorKind::NotADirectory, message)
        }
        "AccessControlException" => io::Error::new(
            ErrorKind::PermissionDenied,
            format!(
                "{message}; without Kerberos the user is HADOOP_USER_NAME, which a cluster's \
                 workers get from spark.executorEnv.HADOOP_USER_NAME"
            ),
        ),
        name => io::Error::other(format!("{name}: {message}")),
    }
}
