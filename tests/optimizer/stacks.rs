//! Correlated subqueries that stand on each other, of which a tall stack is computed apart.

use firesteel::ErrorKind;
use firesteel::prelude::*;

use super::sorted_rows;

/// Turns `n` into `3 - n`.
const LEVEL: &str = "select *, (select count(*) from range(4) where id > a.m) n \
                     from (select * except (n), n m from (#)) a";

/// Enough levels to be computed apart.
const TALL: usize = 8;

/// A cluster takes long to run the many copies of a stack that stays in the plan.
fn session() -> Session {
    crate::builder().master("local").build().unwrap()
}

fn stack(levels: usize, rows: &str) -> String {
    let level = format!("select * except (m) from ({LEVEL})");
    (0..levels).fold(rows.to_owned(), |below, _| level.replace('#', &below))
}

fn is_computed_apart(session: &Session, query: &str) -> bool {
    session.sql(query).explain().unwrap().contains("computed once")
}

#[test]
fn file_names_pass_through() {
    let (session, folder) = (session(), tempfile::tempdir().unwrap());
    let path = folder.path().join("rows");
    session.sql("select id k, id n from range(2)").write().save(&path).unwrap();
    let rows = format!("select k, n from parquet.`{}`", path.display());
    let names = |rows: &str| {
        sorted_rows(&session, &format!("select k, input_file_name() from ({rows})")).unwrap()
    };
    assert!(is_computed_apart(&session, &stack(TALL, &rows)));
    for levels in [4, TALL] {
        assert_eq!(names(&stack(levels, &rows)), names(&rows));
    }
}

#[test]
fn a_low_stack_stays_in_the_plan_and_skips_unread_errors() {
    let session = session();
    let rows = stack(4, "select id k, id n, 12 div (3 - id) bad from range(5)");
    let query = format!("select bad from ({rows}) where k in (select id from range(2))");
    assert!(!is_computed_apart(&session, &query));
    assert_eq!(sorted_rows(&session, &query).unwrap(), [["4"], ["6"]]);

    let count = |n| format!("(select count(*) from range(4) where id > a.n + {n})");
    let level = format!("select {} + {} + {} n from (#) a", count(0), count(1), count(2));
    let wide = level.replace('#', &level.replace('#', "select id n from range(4)"));
    assert!(!is_computed_apart(&session, &wide));
}

#[test]
fn a_failure_is_not_computed_again_at_each_level() {
    let level = "select k, (select count(*) from range(4) where id > a.n) n from (#) a \
                 order by n limit 4";
    let first = "select id k, 12 div (3 - id) n from range(4)".to_owned();
    let query = (0..36).fold(first, |below, _| level.replace('#', &below));
    assert_eq!(sorted_rows(&session(), &query).unwrap_err().kind(), ErrorKind::Data);
}

#[test]
fn a_dataframe_under_a_stack_and_beside_it_is_in_one_plan() {
    let session = session();
    let some = session.sql("select id k, id n from range(9)").repartition(3).limit(4);
    let count = "(select count(*) from range(4) where id > n) n";
    let level = |rows: DataFrame, _| rows.select([col("k"), expr(count)]).alias("a").sort("k");
    let tall = (0..TALL).fold(some.clone(), level);
    assert!(tall.explain().unwrap().contains("computed once"));
    let both = tall.select("k").except(&some.select("k"));
    assert!(!both.explain().unwrap().contains("computed once"));
    assert_eq!(both.count().unwrap(), 0);
}
