//! Whatever is killed or lost, no row, file or count is dropped or repeated.

use std::time::Duration;

use firesteel::prelude::*;

use crate::errors::assert_mentions;
use crate::processes::{self, Register, parent, sign};
use crate::{files, spark};

const ROWS: i64 = 600_000;
const KEYS: i64 = 50_000;

const WORKER: u8 = 0;
const EXIT: u8 = 1;
const SHELL: u8 = 2;
const SHUFFLE_FILES: u8 = 3;
const EXECUTOR: u8 = 4;

pub fn a_worker_is_killed() {
    survives(WORKER);
}

pub fn a_worker_exits_as_if_all_were_well() {
    survives(EXIT);
}

pub fn a_workers_shell_is_killed() {
    survives(SHELL);
}

pub fn shuffle_files_are_deleted() {
    survives(SHUFFLE_FILES);
}

pub fn an_executor_is_killed() {
    survives(EXECUTOR);
}

pub fn a_retry_reads_sparks_table_again() {
    let table = spark().spark_sql(&format!("select id from range(0, {ROWS}, 1, 5)"));
    let register = Register::new();
    let mut ids = late_fault(&table.typed::<i64>(), &register, SHUFFLE_FILES).collect().unwrap();
    ids.sort_unstable();
    assert!(ids.into_iter().eq(0..ROWS));
    assert!(register.workers().len() > 2, "no task was tried again");
}

pub fn a_retry_that_gives_other_rows_fails_the_query() {
    let (folder, register) = (tempfile::tempdir().unwrap(), Register::new());
    let shuffled = changing().repartition_by(2, ["value"]);
    let write = late_fault(&shuffled, &register, SHUFFLE_FILES).write().format("parquet");
    let error = write.save(folder.path().join("out")).unwrap_err();
    assert_mentions(&error, &["a task of stage 1 gave other rows"]);
    assert_eq!(files(folder.path()), [] as [std::path::PathBuf; 0]);
}

pub fn a_lost_cache_that_comes_back_changed_fails_the_query() {
    let (cached, register) = (changing().cache().unwrap(), Register::new());
    // The task that strikes may run away from its block, but the other's block is then lost.
    let outcome = late_fault(&cached, &register, EXECUTOR).collect().and_then(|_| cached.collect());
    assert_mentions(&outcome.unwrap_err(), &["cached rows were lost", "Cache the dataset again"]);
}

/// Numbers that are others in every attempt.
fn changing() -> Dataset<i64> {
    spark().range(0..ROWS).map(|n| n + ROWS * i64::from(std::process::id()))
}

/// Passes on the rows of two tasks. The `fault` strikes one of them once the other has finished.
fn late_fault(rows: &Dataset<i64>, register: &Register, fault: u8) -> Dataset<i64> {
    rows.with((register.path(), fault), |rows, (register, fault)| {
        rows.map_partitions(move |rows| {
            if sign(&register) {
                let has_ended = |worker: &u32| !processes::is_alive(*worker);
                crate::eventually(|| processes::workers(register.as_ref()).iter().any(has_ended));
                // Spark must have heard of that.
                std::thread::sleep(Duration::from_secs(2));
                strike(fault);
            }
            Vec::from_iter(rows)
        })
    })
}

/// Shuffles cached rows and writes the result. The `fault` strikes once, late in a writing task.
fn survives(fault: u8) {
    let (session, register) = (spark(), Register::new());
    let (pairs, sums) = (session.accumulator(0i64), session.accumulator(0i64));
    let numbers = session.range(0..ROWS).map(|n| n + 1).cache().unwrap();
    let totals = numbers
        .with(pairs.clone(), |numbers, pairs| {
            numbers.map(move |n| {
                pairs.add(1);
                (n % KEYS, *n)
            })
        })
        .reduce_by_key(|a, b| a + b)
        .with((sums.clone(), register.path(), fault), |totals, (sums, register, fault)| {
            totals.map(move |total| {
                sums.add(1);
                if total.0 == KEYS - 1 && sign(&register) {
                    strike(fault);
                }
                *total
            })
        });
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("it's a $(folder); \"too\"");
    totals.write().format("parquet").save(&path).unwrap();

    let tries = register.workers();
    assert!(tries.len() >= 2, "the task was not tried again");
    crate::eventually(|| !tries.iter().copied().any(processes::is_alive));
    assert_eq!((pairs.value(), sums.value()), (ROWS, KEYS));

    let mut expected: Vec<_> = (0..KEYS).map(|key| (key, 0)).collect();
    (1..=ROWS).for_each(|n| expected[(n % KEYS) as usize].1 += n);
    let mut written = crate::local().read().parquet(&path).typed::<(i64, i64)>().collect().unwrap();
    written.sort_unstable();
    assert!(written == expected, "{} rows were written", written.len());
    for file in files(folder.path()) {
        let name = file.strip_prefix(&path).unwrap().to_str().unwrap();
        assert!(name == "_SUCCESS" || name.starts_with("part-"), "{name} was left behind");
    }
    assert!(numbers.collect().unwrap().into_iter().eq(1..=ROWS), "the cache has changed");
}

/// Runs in a worker.
fn strike(fault: u8) {
    let worker = std::process::id();
    match fault {
        EXIT => std::process::exit(0),
        SHELL => processes::kill(parent(worker)),
        EXECUTOR => processes::kill(parent(parent(worker))),
        SHUFFLE_FILES => {
            // The next try then finds its input gone.
            processes::delete_shuffle_files();
            processes::kill(worker);
        }
        _ => processes::kill(worker),
    }
    // It is for the worker to notice that its task is gone.
    std::thread::sleep(Duration::from_secs(300));
}
