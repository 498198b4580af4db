//! Attempts that differ are noticed, and threads never make them differ where that matters.

use std::collections::HashSet;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

use firesteel::prelude::*;
use firesteel::{ErrorKind, Result};

use super::plans::stages;
use super::{builder, cluster};

/// Numbers that are others in every attempt.
fn changing(session: &Session) -> Dataset<i64> {
    static NEXT: AtomicI64 = AtomicI64::new(0);
    session.range(0..3000).map(|_| NEXT.fetch_add(1, Relaxed))
}

#[test]
fn a_closure_that_changes_never_drops_or_repeats_rows() {
    type Count = fn(&Dataset<i64>) -> Result<u64>;
    let counts: [Count; 7] = [
        |rows| Ok(rows.distinct().collect()?.len() as u64),
        |rows| Ok(rows.distinct().map(|n| n + 1).distinct().collect()?.len() as u64),
        |rows| rows.distinct().count(),
        |rows| rows.distinct().cache()?.count(),
        |rows| Ok(rows.to_df().sort("value").collect()?.len() as u64),
        |rows| Ok(rows.repartition_by(6, ["value"]).collect()?.len() as u64),
        |rows| {
            let home = tempfile::tempdir().unwrap();
            let path = home.path().join("out");
            let outcome = rows.distinct().write().format("parquet").save(&path);
            assert!(outcome.is_ok() || !path.join("_SUCCESS").exists());
            outcome.and_then(|()| cluster().read().parquet(&path).count())
        },
    ];
    // Which tasks are tried twice depends on the shape of the job.
    for (number, count) in counts.iter().enumerate() {
        let (mut rows, mut refusals) = (changing(&cluster()), 0);
        for _ in 0..4 {
            match count(&rows) {
                Ok(count) => assert_eq!(count, 3000, "action {number}"),
                Err(error) => {
                    assert_eq!(error.kind(), ErrorKind::Data, "{error}");
                    assert!(error.message().contains("when it was run again"), "{error}");
                    refusals += 1;
                }
            }
            rows = rows.distinct().map(|n| n + 1);
        }
        assert!(refusals > 0, "action {number}");
    }
}

#[test]
fn the_same_rows_in_another_order_may_be_shuffled_by_key() -> Result<()> {
    let mut rows = cluster().range(0..3000).map_partitions(HashSet::<i64>::from_iter);
    for _ in 0..4 {
        assert_eq!(rows.repartition_by(6, ["value"]).collect()?.len(), 3000);
        rows = rows.repartition_by(5, ["value"]).map_partitions(HashSet::<i64>::from_iter);
    }
    Ok(())
}

#[test]
fn a_stage_has_threads_unless_a_retry_must_repeat_its_order() {
    let session = builder("local-cluster[2]").task_bytes(1).build().unwrap();
    let threaded = |query: &str| {
        Vec::from_iter(stages(&session, query).iter().map(|line| line.contains("of 2 threads")))
    };
    let sums = |value| format!("select id % 900 k, sum({value}) v from range(9000) group by 1");
    let regrouped = |value| format!("select v, count(*) from ({}) group by v", sums(value));
    assert_eq!(threaded(&sums("sqrt(id)")), [true, true]);
    assert_eq!(threaded(&regrouped("id")), [true, true, true]);
    assert_eq!(threaded(&regrouped("sqrt(id)")), [false, false, true]);
    assert_eq!(threaded(&format!("{} order by v limit 5", sums("id"))), [true, true, true]);
    assert_eq!(threaded(&format!("{} order by v", sums("id"))), [false, false, false, true]);
}

#[test]
fn a_shuffle_by_a_random_key_has_one_thread() -> Result<()> {
    let session = builder("local-cluster[2]").task_bytes(1).build()?;
    let groups = session.sql("select id % 2900 k, count(*) n from range(9000) group by 1");
    let threaded = |key| {
        let plan = groups.repartition_by(6, [expr(key)]).explain();
        plan.map(|plan| plan.matches("of 2 threads").count())
    };
    assert_eq!([threaded("k")?, threaded("rand(1)")?], [3, 1]);
    assert_eq!(groups.repartition_by(6, [expr("rand(1)")]).collect()?.len(), 2900);
    Ok(())
}
