//! Reads what Spark wrote.

use firesteel::prelude::*;
use serde_json::json;

use crate::Fixture;

#[test]
fn position_deletes_apply_by_file_and_by_partition() {
    let table = Fixture::sample("positions");
    let live = Vec::from_iter((0..10_100).filter(|id| id % 101 != 0 && !(9000..9100).contains(id)));
    assert_eq!(table.ids("select id from $t"), live);
    assert_eq!(table.ids("select count(*) from $t"), [live.len() as i64]);
    assert_eq!(table.rows("select min(id), max(id) from $t"), [row![1, 10_099]]);
    assert_eq!(table.ids("select id from $t order by id limit 2"), [1, 2]);
    assert_eq!(
        table.ids("select id from $t where part = 'p1' and id between 99 and 103"),
        [99, 103]
    );
}

#[test]
fn deletion_vectors_replace_position_deletes() {
    let table = Fixture::sample("vectors");
    let live = Vec::from_iter((0..10_000).filter(|id| id % 101 != 0 && *id != 5));
    assert_eq!(table.ids("select id from $t"), live);
    assert_eq!(table.ids("select id from $t where id in (4, 5, 202, 9998)"), [4, 9998]);
}

/// Row 3 is in another partition than its delete, and 102 and the last 4 are later than theirs.
fn left_by_equality_deletes() -> Vec<i64> {
    let is_live = |id: &i64| *id != 2 && id % 10 != 5 && id % 5 != 4 && *id != 7;
    let mut live = Vec::from_iter((0..110).filter(is_live).chain(0..5));
    live.sort_unstable();
    live
}

#[test]
fn equality_deletes_apply_to_earlier_rows_of_their_partition() {
    let table = Fixture::sample("equality");
    assert_eq!(table.ids("select id from $t"), left_by_equality_deletes());
    assert_eq!(table.ids("select t.id from $t t where part = 'p0' and id < 5"), [0, 0, 2, 4]);
    assert_eq!(table.ids("select count(*) from $t a join $t b using (id) where id = 3"), [4]);
    assert_eq!(table.rows("select * from $t limit 1")[0].values().len(), 4);
}

#[test]
fn equality_deletes_outlive_their_columns() {
    let table = Fixture::sample("equality");
    table.edit_metadata(|json| {
        let mut schema = json["schemas"][0].clone();
        schema["fields"][3]["type"]["fields"].as_array_mut().unwrap().remove(0);
        schema["fields"].as_array_mut().unwrap().remove(2);
        (schema["schema-id"], json["current-schema-id"]) = (json!(9), json!(9));
        json["schemas"].as_array_mut().unwrap().push(schema);
    });
    assert_eq!(table.ids("select id from $t where inner.b = 'x'"), left_by_equality_deletes());
}

#[test]
fn columns_go_by_id_and_old_files_get_defaults() {
    let table = Fixture::sample("evolved");
    let query = "select id, region, inner.z, inner.c, note, key from $t where id = 3 or id > 9";
    let null = None::<&str>;
    let expected = [
        row![3i64, "p1", 3, "seven", "seven", None::<i32>],
        row![5_000_000_000i64, "p2", 1, null, null, 1],
    ];
    assert_eq!(table.rows(&format!("{query} order by id")), expected);
    assert_eq!(table.ids("select count(*) from $t where note = 'seven'"), [10]);
    assert_eq!(table.ids("select count(inner.c) from $t"), [10]);
}

#[test]
fn a_tag_has_its_own_columns_and_a_branch_the_current_ones() {
    let table = Fixture::sample("evolved");
    assert_eq!(table.ids("select count(key) from $t version as of 'first'"), [8]);
    assert_eq!(table.ids("select count(note) from $t version as of 'side'"), [10]);
    for option in ["tag", "versionAsOf"] {
        let tagged = table.session.read().option(option, "first").iceberg(table.path());
        assert_eq!(tagged.select(["part"]).count().unwrap(), 10);
    }
    table.assert_fails("select * from $t version as of 'none'", "no branch or tag `none`");
}

#[test]
fn a_copy_is_not_appended_to() {
    Fixture::sample("vectors").assert_fails("insert into $t (id) values (1)", "says that it is at");
}
