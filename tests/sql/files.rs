//! Views and tables whose rows are in files.

use std::fs;

use tempfile::tempdir;

use super::{answer, failure};

#[test]
fn a_view_reads_files_with_options() {
    let (folder, session) = (tempdir().unwrap(), crate::session());
    let path = folder.path().join("pairs.txt");
    fs::write(&path, "1;one\n2;two\n").unwrap();
    let path = path.display();
    let options = format!("path '{path}', sep = ';', 'header' false");
    session
        .execute(&format!(
            "create temp view pairs (n int, word string) using csv options ({options})"
        ))
        .unwrap();
    assert_eq!(answer(&session, "select word from pairs where n = 2"), ["two"]);
    let sources = format!("select distinct input_file_name() like '%pairs.txt' from text.`{path}`");
    assert_eq!(answer(&session, &sources), ["true"]);
    let missing = format!("create temp view gone using csv options (path '{path}.gone')");
    assert!(failure(&session, &missing).message().contains("pairs.txt.gone"));
}

#[test]
fn a_table_with_a_location_outlives_its_session() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("visits");
    let path = path.display();
    let session = crate::session();
    let create = format!(
        "create table visits (year int, page string) using parquet partitioned by (year) location '{path}'"
    );
    session.execute(&create).unwrap();
    assert!(answer(&session, "table visits").is_empty());
    let script = "insert into visits values ('home', 1), ('shop', 2);
                  insert into visits partition (year = 1) values ('help');
                  insert overwrite visits partition (year = 2) select upper(page) from visits where year = 2;
                  drop table visits";
    session.execute(script).unwrap();
    assert!(session.take_notices().is_empty());

    let later = crate::session();
    later.execute(&format!("create table visits using parquet location '{path}'")).unwrap();
    assert_eq!(answer(&later, "table visits order by all"), ["SHOP | 2", "help | 1", "home | 1"]);
    later.execute("insert into visits values ('exit', 3)").unwrap();
    assert!(folder.path().join("visits/year=3").is_dir());
    later.execute("truncate table visits").unwrap();
    assert!(answer(&later, "table visits").is_empty());
}

#[test]
fn create_table_as_does_not_overwrite_files() {
    let (folder, session) = (tempdir().unwrap(), crate::session());
    let path = folder.path().join("out");
    let create = |name, n| {
        format!("create table {name} using json location '{}' as select {n} as n", path.display())
    };
    session.execute(&create("first", 1)).unwrap();
    assert!(failure(&session, &create("second", 2)).message().contains("exists"));
    assert_eq!(answer(&session, "table first"), ["1"]);
}

#[test]
fn insert_overwrite_directory_replaces_the_rows() {
    let (folder, session) = (tempdir().unwrap(), crate::session());
    let path = folder.path().join("out");
    let path = path.display();
    for end in [5, 2] {
        session
            .execute(&format!(
                "insert overwrite directory '{path}' using csv select * from range({end})"
            ))
            .unwrap();
    }
    assert_eq!(answer(&session, &format!("select id from csv.`{path}`")), ["0", "1"]);
}

/// Two sums of doubles may differ in their last digits, and then no row would equal the greatest.
#[test]
fn two_uses_of_a_table_with_a_location_share_their_work() {
    let (folder, session) = (tempdir().unwrap(), crate::session());
    let path = folder.path().join("sales");
    let path = path.display();
    let rows = "select id % 7 k, id / 10 x from range(1000)";
    session
        .execute(&format!("create table sales using parquet location '{path}' as {rows}"))
        .unwrap();
    let best = "with totals as (select k, sum(x) total from sales group by k)
                select k from totals where total = (select max(total) from totals)";
    let plan = session.sql(best).explain().unwrap();
    assert!(plan.contains("Reuse #1"), "{plan}");
    assert_eq!(answer(&session, best), ["5"]);
}
