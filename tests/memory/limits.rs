//! What must be in memory at once, and cannot.

use firesteel::prelude::*;
use firesteel::{ErrorKind, Result};

/// Runs `query` on a view `big` of 24 MB under a budget of 1 MB.
fn on_big_rows<T>(query: impl Fn(&Session) -> Result<T>) -> Result<T> {
    let session = Session::builder().threads(2).batch_rows(16).memory(1 << 20).build().unwrap();
    let rows =
        session.sql("SELECT id, repeat(concat('row ', id + 1000), 2000) AS s FROM range(1500)");
    rows.create_or_replace_temp_view("big").unwrap();
    let result = query(&session);
    assert_eq!(session.memory_in_use(), 0);
    result
}

#[track_caller]
fn assert_refused<T>(operator: &str, query: impl Fn(&Session) -> Result<T>) {
    let error = on_big_rows(query).err().expect("it cannot fit");
    let message = error.to_string();
    assert_eq!(error.kind(), ErrorKind::Limit, "{message}");
    assert!(message.contains(operator) && message.contains("`memory` setting"), "{message}");
}

#[test]
fn many_long_keys_fit() {
    let query = "SELECT s, id, count(*) FROM big GROUP BY s, id";
    let on_one_worker = |session: &Session| session.sql(query).coalesce(1).collect();
    assert_eq!(on_big_rows(on_one_worker).unwrap().len(), 1500);
}

#[test]
fn one_giant_list() {
    assert_refused("collect_list", |s| s.sql("SELECT collect_list(s) FROM big").collect());
}

#[test]
fn one_giant_group_for_a_closure() {
    assert_refused("map_groups", |session| {
        let texts = session.sql("SELECT s FROM big").typed::<String>();
        texts.group_by_key(|_| 0).map_groups(|_, texts| texts.len() as u64).collect()
    });
}

#[test]
fn one_giant_state_of_a_closure_but_not_many_small_ones() {
    let concatenate = |session: &Session, groups: i64| {
        let pairs = session.sql(&format!("SELECT id % {groups}, s FROM big"));
        let joined = pairs.typed::<(i64, String)>().rdd().reduce_by_key(|a, b| a + &b);
        Ok(joined.map(|(_, text)| text.len()).collect()?.into_iter().sum::<usize>())
    };
    assert_refused("reduce_by_key", |session| concatenate(session, 1));
    assert_eq!(on_big_rows(|session| concatenate(session, 500)).unwrap(), 24_000_000);
}

#[test]
fn a_frame_that_needs_a_giant_partition_but_not_one_that_streams() {
    let over = |frame: &str| {
        let query = format!("SELECT s, count(*) OVER (ORDER BY id {frame}) FROM big");
        move |session: &Session| session.sql(&query).collect()
    };
    assert_refused("window", over("RANGE 1 PRECEDING"));
    assert_eq!(on_big_rows(over("ROWS 1 PRECEDING")).unwrap().len(), 1500);
}
