use std::time::{Duration, SystemTime};

use super::*;

const NO_CHECK: &str = "set spark.databricks.delta.retentionDurationCheck.enabled = false";

fn detail(lake: &Lake, column: &str) -> String {
    lines(&lake.session.sql(&lake.sql("describe detail $t")).select(column)).unwrap().concat()
}

#[test]
fn optimize_keeps_the_rows_in_fewer_files() {
    let lake = Lake::new("create table $t (a bigint, b bigint, k bigint) partitioned by (k)");
    (0..3).for_each(|_| lake.run("insert into $t select id % 7, id div 7, id % 2 from range(49)"));
    let rows = lake.rows("from $t");
    lake.run("optimize $t where k = 1");
    assert_eq!(detail(&lake, "numFiles"), "4");
    lake.run("optimize $t; optimize $t");
    assert!(!lake.commit_path(6).exists());
    lake.run("optimize $t zorder by (a, b)");
    assert_eq!((detail(&lake, "numFiles"), lake.rows("from $t")), ("2".to_owned(), rows));
    assert_eq!(lake.rows("select max(a) < 4 and max(b) < 4 from (from $t limit 12)"), ["true"]);
}

#[test]
fn vacuum_deletes_only_old_files_that_no_version_needs() {
    let lake = Lake::new("create table $t as select 1 a; update $t set a = 2");
    fs::write(lake.path().join("notes.txt"), "mine").unwrap();
    fs::write(lake.path().join("orphan.parquet"), "").unwrap();
    lake.writer("select 3 a", SaveMode::Append).delta(lake.path().join("inner")).unwrap();
    lake.run("vacuum $t");
    assert_eq!(lake.files().len(), 3);
    for name in lake.files() {
        let last_year = SystemTime::now() - Duration::from_secs(365 * 86_400);
        fs::File::open(lake.path().join(name)).unwrap().set_modified(last_year).unwrap();
    }
    assert!(lake.rows("vacuum $t dry run").concat().ends_with("orphan.parquet"));
    lake.run("vacuum $t");
    assert_eq!(lake.rows("from $t version as of 0"), ["1"]);

    lake.refuses("vacuum $t retain 1 hours", "168 hours");
    lake.run(&format!("{NO_CHECK}; vacuum $t retain 0 hours"));
    assert_eq!((lake.files().len(), lake.rows("from $t").concat()), (1, "2".to_owned()));
    assert!(lake.path().join("notes.txt").exists());
    assert_eq!(lake.session.read().delta(lake.path().join("inner")).count().unwrap(), 1);
    lake.refuses("restore $t to version as of 0", "has been deleted");
}

#[test]
fn restore_brings_back_rows_and_columns_as_a_new_version() {
    let lake = Lake::new(
        "create table $t as select 1 a; alter table $t add column b int; insert overwrite $t values (2, 3);
         restore table $t to version as of 0",
    );
    assert_eq!(lake.rows("from $t, $t version as of 2 later"), ["1 2 3"]);
    let history =
        lake.session.sql(&lake.sql("describe history $t limit 3")).select(["version", "operation"]);
    assert_eq!(lines(&history).unwrap(), ["1 ADD COLUMNS", "2 WRITE", "3 RESTORE"]);
}

#[test]
fn a_checkpoint_stands_in_for_the_commits_that_expire() {
    for feature in ["appendOnly", "v2Checkpoint"] {
        let properties = format!(
            "delta.logRetentionDuration = '1 day', 'delta.feature.{feature}' = 'supported'"
        );
        let lake = Lake::new(&format!("create table $t (a int) tblproperties ({properties})"));
        let insert = |a| lake.run(&format!("insert into $t values ({a})"));
        (1..=12).for_each(insert);
        for file in lake.path().join("_delta_log").read_dir().unwrap() {
            fs::File::open(file.unwrap().path())
                .unwrap()
                .set_modified(SystemTime::UNIX_EPOCH)
                .unwrap();
        }
        lake.run("delete from $t where a = 1");
        (14..=21).for_each(insert);
        assert!(!lake.commit_path(9).exists() && lake.commit_path(10).exists());
        assert_eq!(lake.rows("select count(*), sum(a) from $t"), ["19 217"]);
        assert_eq!(lake.rows("select sum(a) from $t version as of 11"), ["66"]);
        lake.refuses("from $t version as of 9", "there are 10 to 21");
    }
}
