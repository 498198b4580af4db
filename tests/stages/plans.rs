use firesteel::prelude::*;

use super::{builder, cluster};

/// The first line of each stage.
pub(super) fn stages(session: &Session, query: &str) -> Vec<String> {
    let text = session.sql(query).explain().unwrap();
    let (_, stages) = text.split_once("== Cluster plan ==\n").unwrap();
    stages.lines().filter(|line| !line.starts_with(' ')).map(str::to_owned).collect()
}

fn sized_for_spark() -> Session {
    builder("local-cluster").task_bytes(128 << 20).build().unwrap()
}

#[test]
fn small_work_is_one_task_and_large_work_is_many() {
    let query = |rows: u64| format!("select id % 1000, count(*) from range({rows}) group by 1");
    let session = sized_for_spark();
    assert_eq!(stages(&session, &query(1_000_000)), ["Stage 1, 1 task, to the driver"]);
    assert_eq!(
        stages(&session, &query(10_000_000_000)),
        ["Stage 1, 75 tasks, to #1 by hash", "Stage 2, 60 tasks, to the driver"]
    );
}

#[test]
fn a_joins_small_side_is_made_by_each_task_or_broadcast_and_a_large_one_shuffled() {
    let routes = |rows: u64| {
        let query = format!("select * from range(2000000000) join range({rows}) using (id)");
        let stages = stages(&sized_for_spark(), &query);
        Vec::from_iter(stages.iter().map(|line| line.rsplit(' ').next().unwrap().to_owned()))
    };
    assert_eq!(routes(1000), ["driver"]);
    assert_eq!(routes(20_000_000), ["broadcast", "driver"]);
    assert_eq!(routes(1_000_000_000), ["hash", "hash", "driver"]);
}

#[test]
fn a_small_side_that_picks_rows_by_their_order_is_made_once() {
    for side in [
        "select id from range(1000) where id % 7 = 0 limit 5",
        "select id from range(1000) order by id % 7 limit 5",
        "select first(id) id from range(1000) group by id % 7",
        "select lag(id) over (order by id % 7) id from range(1000)",
    ] {
        let query = format!("select * from range(2000000000) left join ({side}) s using (id)");
        let stages = stages(&sized_for_spark(), &query);
        assert!(stages[0].ends_with("by broadcast"), "{side}: {stages:?}");
    }
}

#[test]
fn a_keyless_full_join_and_a_row_index_use_every_slot() {
    let join = "select * from range(9000) a full join range(90) b on a.id < b.id";
    let join = stages(&cluster(), join);
    assert_eq!(join[1..], ["Stage 2, 3 tasks, to #2 by row id", "Stage 3, 3 tasks, to the driver"]);

    let indexed = cluster().range(0..9000).rdd().zip_with_index().to_dataset().explain().unwrap();
    assert!(indexed.contains("Stage 2, 3 tasks, to the driver"), "{indexed}");
}

#[test]
fn the_small_inputs_of_a_union_share_tasks() {
    let query = ["select id from range(2)"; 30].join(" union all ");
    assert_eq!(stages(&cluster(), &query), ["Stage 1, 3 tasks, to the driver"]);
}

#[test]
fn explain_analyze_has_the_rows_of_each_stage() {
    let text = cluster()
        .sql("select id % 5, count(*) from range(3000) group by 1")
        .explain_analyze()
        .unwrap();
    assert!(
        ["Stage 2: tasks 3", "15 rows, shuffled", "3,000"].iter().all(|part| text.contains(part)),
        "{text}"
    );
}

#[test]
fn a_plan_that_stays_on_the_driver_says_so() {
    assert!(stages(&cluster(), "select 1")[0].contains("the driver gives the rows"));
}

#[test]
fn a_wrong_master_is_refused_without_being_shown() {
    let builder = builder("spark://host;token=secret");
    let shown = format!("{builder:?} {}", builder.clone().build().unwrap_err());
    assert!(shown.contains("sc://host:15002") && !shown.contains("secret"), "{shown}");
}

#[test]
fn an_empty_build_side_spares_the_probe_side() {
    let query = "select count(*) from (select id, count(raise_error(string(id))) n from range(100000000000) group by id) a \
                 join (select id from range(1000) where id % 7 = 8) b on a.id + n = b.id";
    assert_eq!(super::rows(&sized_for_spark().sql(query)), ["0"]);
}
