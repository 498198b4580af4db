//! What the executors offer to workers, and whether the program runs on them at all.

use std::collections::HashMap;
use std::env::consts::{ARCH, OS};

use firesteel_core::{Error, ErrorKind, Flow, Result};

use super::client::Client;
use super::execution::{execute, strings};
use super::messages::Plan;
use super::sql::Program;
use crate::worker::FINISHED;

const MASTER: &str = "spark.master";
const TASK_CORES: &str = "spark.task.cpus";
const CORES: &str = "spark.executor.cores";
const HEAP: &str = "spark.executor.memory";
const OVERHEAD: &str = "spark.executor.memoryOverhead";
const OVERHEAD_FACTOR: &str = "spark.executor.memoryOverheadFactor";

/// Spark's defaults.
const DEFAULT_HEAP_BYTES: usize = 1 << 30;
const DEFAULT_OVERHEAD_FACTOR: f64 = 0.1;
const MIN_OVERHEAD_BYTES: usize = 384 << 20;

/// The minimum memory budget of a worker.
const MIN_SHARE_BYTES: usize = 64 << 20;

pub(super) struct Capacity {
    pub slots: usize,
    pub task_threads: usize,
    /// What one worker can safely use.
    pub memory_bytes: usize,
}

/// Starts the program on every core, and fails with the remedy if it does not run there.
pub(super) fn survey(client: &Client, program: &Program) -> Result<Capacity> {
    let mut cores = HashMap::<String, usize>::new();
    _ = execute(client, Plan::sql(program.probe()), &|_, _| (), &mut |batch| {
        let (executors, systems, printed) =
            (strings(batch, 0)?, strings(batch, 1)?, strings(batch, 2)?);
        for row in 0..batch.num_rows() {
            judge(systems.value(row), printed.value(row), &program.hash)?;
            *cores.entry(executors.value(row).to_owned()).or_default() += 1;
        }
        Ok(Flow::More)
    })?;
    let settings =
        client.settings(&[MASTER, TASK_CORES, CORES, HEAP, OVERHEAD, OVERHEAD_FACTOR])?;
    let setting =
        |name: &str| settings.iter().find(|(key, _)| key == name).map(|(_, value)| &**value);
    Ok(capacity(&Vec::from_iter(cores.into_values()), &setting))
}

/// Fails with the remedy unless the program printed just its `hash` on the executor's `system`.
fn judge(system: &str, printed: &str, hash: &str) -> Result<()> {
    let (printed, expected) = (printed.trim(), format!("{hash} exit status {FINISHED}"));
    if printed == expected {
        return Ok(());
    }
    let names = system.to_lowercase().replace("darwin", "macos").replace("arm64", "aarch64");
    let (os, arch) = names.split_once(' ').unwrap_or_default();
    let message = if let Some(early) = printed.strip_suffix(&expected) {
        format!(
            "this program prints before it becomes a worker: {early}\nMake \
             firesteel::serve_if_worker() the first line of main"
        )
    } else if (os, arch) != (OS, ARCH) {
        format!(
            "this program is built for {OS} on {ARCH}, but the executors have {os} on {arch}. Build \
             it for them and run it on such a machine, or in a container for that platform"
        )
    } else {
        format!(
            "this program does not start on the executors: {printed}\nBuild it on a system no newer \
             than theirs, or link it statically with --target {ARCH}-unknown-linux-musl"
        )
    };
    Err(Error::new(ErrorKind::Unsupported, message))
}

/// Workers live outside the executor's heap. In a container that leaves them the overhead, of which
/// the JVM needs a part. Elsewhere nothing limits them, and they leave the heap mostly unused.
fn capacity<'a>(cores: &[usize], setting: &dyn Fn(&str) -> Option<&'a str>) -> Capacity {
    let count = |name| setting(name)?.trim().parse().ok().filter(|count| *count > 0);
    let is_contained = setting(MASTER)
        .is_some_and(|name| !name.starts_with("spark") && !name.starts_with("local"));
    let heap = setting(HEAP).and_then(bytes).unwrap_or(DEFAULT_HEAP_BYTES);
    let factor = setting(OVERHEAD_FACTOR).and_then(|factor| factor.parse().ok());
    let usual_overhead = (heap as f64 * factor.unwrap_or(DEFAULT_OVERHEAD_FACTOR)) as usize;
    let room = setting(OVERHEAD).and_then(bytes).unwrap_or(match is_contained {
        true => usual_overhead.max(MIN_OVERHEAD_BYTES),
        false => heap,
    });
    let task_threads = count(TASK_CORES).unwrap_or(1);
    let slots_of = |cores: usize| (cores / task_threads).max(1);
    let most_cores = count(CORES).or(cores.iter().copied().max()).unwrap_or(1);
    Capacity {
        slots: slots_of(cores.iter().sum()),
        task_threads,
        memory_bytes: (room / 2 / slots_of(most_cores)).max(MIN_SHARE_BYTES),
    }
}

/// Reads a size as Spark writes it. Without a unit it is in mebibytes.
fn bytes(size: &str) -> Option<usize> {
    let size = size.trim().to_ascii_lowercase();
    let (number, unit) = size.split_at(size.find(char::is_alphabetic).unwrap_or(size.len()));
    let power = "bkmgtp".find(unit.chars().next().unwrap_or('m'))?;
    number.parse::<usize>().ok()?.checked_mul(1024usize.checked_pow(power as u32)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_program_that_does_not_run_there_is_refused_with_the_remedy() {
        let refusal = |system, printed| judge(system, printed, "abc").unwrap_err().to_string();
        let same = format!("{OS} {ARCH}");
        assert!(judge(&same, "abc exit status 90 ", "abc").is_ok());
        assert!(refusal("Linux s390x", "Exec format error").contains("have linux on s390x. Build"));
        assert!(refusal(&same, "GLIBC_2.39 not found").contains("GLIBC_2.39 not found\nBuild"));
        assert!(refusal(&same, "Hello abc exit status 90").contains("first line of main"));
    }

    #[test]
    fn workers_share_half_of_what_an_executor_has_to_spare() {
        let mebibytes = |settings: &[(&str, &str)]| {
            let setting = |name: &str| Some(settings.iter().find(|(key, _)| *key == name)?.1);
            capacity(&[1, 4], &setting).memory_bytes >> 20
        };
        assert_eq!(mebibytes(&[(MASTER, "spark://a:1"), (HEAP, "8g")]), 1024);
        assert_eq!(mebibytes(&[(MASTER, "yarn"), (HEAP, "20480"), (CORES, "1")]), 1024);
        assert_eq!(mebibytes(&[(MASTER, "yarn"), (CORES, "8")]), 64);
        let roomy = [(MASTER, "k8s://a"), (OVERHEAD, "16GB"), (CORES, "8"), (TASK_CORES, "2")];
        assert_eq!(mebibytes(&roomy), 2048);
    }
}
