//! The processes and files of the cluster that `.ci/cluster` started. No others are touched.

use std::fs;
use std::path::{Path, PathBuf};

use rustix::process::{Pid, Signal, kill_process};

use crate::{files, variable};

/// The folder that all its processes work in.
pub fn folder() -> PathBuf {
    fs::canonicalize(variable("TEST_CLUSTER")).unwrap()
}

pub fn parent(process: u32) -> u32 {
    let status = fs::read_to_string(format!("/proc/{process}/status")).unwrap();
    status.lines().find_map(|line| line.strip_prefix("PPid:")).unwrap().trim().parse().unwrap()
}

/// Whether `process` is running, and belongs to the cluster.
pub fn is_alive(process: u32) -> bool {
    fs::read_link(format!("/proc/{process}/cwd")).is_ok_and(|path| path.starts_with(folder()))
}

pub fn kill(process: u32) {
    assert!(is_alive(process), "process {process} is not the test cluster's");
    kill_process(Pid::from_raw(process as i32).unwrap(), Signal::KILL).unwrap();
}

pub fn delete_shuffle_files() {
    let is_shuffle =
        |path: &PathBuf| path.file_name().unwrap().to_string_lossy().starts_with("shuffle_");
    let found = files(&folder()).into_iter().filter(is_shuffle);
    assert!(found.filter(|path| fs::remove_file(path).is_ok()).count() > 0);
}

/// A folder in which workers sign, with their process ids, that they have been somewhere.
pub struct Register(tempfile::TempDir);

impl Register {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// What to give to [`sign`].
    pub fn path(&self) -> String {
        self.0.path().to_str().unwrap().to_owned()
    }

    pub fn workers(&self) -> Vec<u32> {
        workers(self.0.path())
    }
}

/// Those that have signed the [`Register`] at `path`.
pub fn workers(path: &Path) -> Vec<u32> {
    let id = |path: &PathBuf| path.file_name()?.to_str()?.parse().ok();
    files(path).iter().filter_map(id).collect()
}

/// Signs a [`Register`], and says whether this is the first time that anybody has.
pub fn sign(register: &str) -> bool {
    let register = Path::new(register);
    fs::write(register.join(std::process::id().to_string()), "").unwrap();
    fs::File::create_new(register.join("first")).is_ok()
}
