//! `observe` gives what `agg` would, from the pass that an action makes anyway.

use firesteel::functions::{collect_list, count_if};

use super::*;

fn numbers() -> Dataset<i64> {
    Session::builder().threads(3).batch_rows(100).build().unwrap().range(0..20_000).repartition(7)
}

#[test]
fn metrics_equal_the_aggregates_of_the_rows() {
    let rows = numbers().with_column("text", expr("if(id % 3 = 0, null, concat('n', id % 50))"));
    let metrics = || {
        let odd = sum("id").filter((col("id") % 2).eq(1));
        (count(), count_if(col("text").is_null()), max("text"), (odd / 2).alias("half"), lit(1))
    };
    let (observed, seen) = rows.observe(metrics());
    assert!(seen.get().unwrap_err().to_string().contains("no action"));
    assert_eq!(observed.columns().unwrap(), ["id", "text"]);

    let (folder, expected) = (tempfile::tempdir().unwrap(), rows.agg(metrics()).first().unwrap());
    observed.write().parquet(folder.path().join("out")).unwrap();
    assert_eq!(seen.get().ok(), expected);
    assert_eq!(observed.filter_by(col("id").lt(5)).count().unwrap(), 5);
    observed.explain().unwrap();
    assert_eq!(seen.get().ok(), expected);
    assert_eq!(seen.get().unwrap().get::<f64>("half"), 50_000_000.0);
}

#[test]
fn rows_that_a_query_reads_twice_count_once() {
    for rows in [numbers(), numbers().distinct()] {
        let (observed, seen) = rows.observe(|n| (count(), sum(n)));
        let few = observed.filter_by(|n| n.lt(3));
        let queries = [observed.union(&few), observed.semi_join(&few, |a, b| a.eq(b))];
        for (query, count) in queries.iter().zip([20_003, 3]) {
            assert_eq!(query.count().unwrap(), count);
            assert_eq!(seen.get().unwrap(), (20_000, Some(199_990_000)));
        }
    }
}

#[test]
fn each_action_starts_anew() {
    let (observed, seen) = session().range(0..9).to_df().observe(collect_list("id"));
    observed.create_or_replace_temp_view("t").unwrap();
    let folder = tempfile::tempdir().unwrap();
    let write = format!(
        "insert overwrite directory '{}/copy' using parquet table t",
        folder.path().display()
    );
    for query in [
        "select * from t",
        "select (select max(id) from t)",
        "with recursive r(n) as (table t union all select n - 9 from r where n > 0) table r",
        &write,
    ] {
        observed.session().sql(query).run().unwrap();
        assert_eq!(seen.get().unwrap()[0], Value::Array((0..9).map(Value::Int64).collect()));
        assert_eq!(observed.limit(0).count().unwrap(), 0);
        assert_eq!(seen.get().unwrap()[0], Value::Array(vec![]));
    }
}

#[test]
fn a_job_may_observe_each_of_many_steps() {
    let mut rows = session().range(0..30);
    let observations = Vec::from_iter((1..=30).map(|least| {
        let (observed, seen) = rows.observe(|_| count());
        rows = observed.filter_by(|n| n.ge(least));
        seen
    }));
    assert_eq!(rows.count().unwrap(), 0);
    assert!(observations.iter().map(|seen| seen.get().unwrap()).eq((1..=30).rev()));
}

#[test]
fn only_plain_aggregates_are_observed() {
    let rows = numbers().to_df();
    for metric in ["id", "count(distinct id)", "max(id) + (select 1)", "rank() over (order by 1)"] {
        assert!(rows.observe(expr(metric)).0.count().is_err(), "{metric}");
    }
}

#[test]
fn the_name_of_a_file_is_observed_as_a_column() {
    let folder = tempfile::tempdir().unwrap();
    let (session, path) = (session(), folder.path().join("rows.parquet"));
    session.range(0..3).write().save(&path).unwrap();
    let files = session.read().parquet(path);
    let error = files.observe(max(expr("input_file_name()"))).0.collect().unwrap_err();
    assert!(error.to_string().contains("add it as a column first"), "{error}");

    let (rows, seen) = files.with_column("file", expr("input_file_name()")).observe(max("file"));
    assert_eq!(rows.count().unwrap(), 3);
    assert!(seen.get().unwrap().get::<&str>(0).ends_with("rows.parquet"));
}
