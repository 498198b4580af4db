//! `char(n)` columns in files, and in the other interfaces.

use firesteel::prelude::*;

use super::answer;

#[test]
fn files_that_others_wrote_are_padded_as_they_are_read() -> firesteel::Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("t").display().to_string();
    let rows = "select concat('c', id % 100) code, concat('p', id % 3) part from range(30000)";
    crate::session().sql(rows).write().partition_by("part").parquet(path.as_str())?;

    for master in ["local", "local-cluster"] {
        let session = crate::builder().master(master).threads(3).build()?;
        session.execute(&format!(
            "create table t (code char(4), part char(3)) using parquet partitioned by (part)
             location '{path}';
             create temp view v (code char(6)) using parquet options (path '{path}')"
        ))?;
        let count = "select count(*), min(code || part) from t where code = 'c7' and part = 'p1'";
        assert_eq!(answer(&session, count), ["100 | c7  p1 "]);
        let join = "select count(*) from t join (select distinct code from v) using (code)";
        assert_eq!(answer(&session, join), ["30000"]);

        let cached = session.table("t").rename("code", "name").cache()?;
        assert_eq!(cached.filter_by(col("name").eq(lit("c7"))).count()?, 300);
    }
    Ok(())
}

#[test]
fn a_partition_is_named_with_or_without_its_spaces() -> firesteel::Result<()> {
    let (folder, session) = (tempfile::tempdir().unwrap(), crate::session());
    let path = folder.path().join("t").display().to_string();
    let unpadded = session.sql("select * from values (1, 'a'), (2, 'b'), (3, 'c') as t(n, part)");
    unpadded.write().partition_by("part").parquet(path.as_str())?;
    session.execute(&format!(
        "create table t (n int, part char(3)) using parquet partitioned by (part) location '{path}';
         insert into t values (4, 'a ');
         insert overwrite t partition (part = 'a') values (5);
         set spark.sql.sources.partitionOverwriteMode = dynamic;
         insert overwrite t values (6, 'b')"
    ))?;
    // The filter still keeps the scan from other partitions.
    std::fs::create_dir(format!("{path}/part=d")).unwrap();
    std::fs::write(format!("{path}/part=d/damaged.parquet"), "not Parquet").unwrap();
    let rows = answer(&session, "select n from t where part in ('a', 'b', 'c') order by n");
    assert_eq!(rows, ["3", "5", "6"]);
    Ok(())
}
