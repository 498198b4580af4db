//! `df.col` names a column by the dataset that it comes from.

use super::*;

fn staff() -> DataFrame {
    session().sql("values (1, 'Ada', null), (2, 'Bo', 1), (3, 'Cy', 2) as t(id, name, boss)")
}

fn message(rows: DataFrame) -> String {
    rows.count().unwrap_err().to_string()
}

#[test]
fn the_sides_of_a_join_are_told_apart() {
    let all = staff();
    for (staff, bosses) in [
        (all.clone(), all.filter_by(col("id").lt(3))),
        (all.with_column("x", 1), all.clone()),
        (all.alias("a"), all.alias("b")),
        (all.clone(), staff()),
    ] {
        let pairs = staff.join(&bosses, staff.col("boss").eq(bosses.col("ID")));
        let names = pairs.select((staff.col("name"), bosses.col("name").alias("boss")));
        assert_eq!(names.columns().unwrap(), ["name", "boss"]);
        let ordered = names.sort(bosses.col("id").desc());
        assert_eq!(ordered.collect().unwrap(), [row!["Cy", "Bo"], row!["Bo", "Ada"]]);
        assert_eq!(ordered.union(&ordered).count().unwrap(), 4);

        let last = pairs.filter_by(staff.col("id").eq(3));
        assert_eq!(last.select(bosses.col("*")).collect().unwrap(), [row![2, "Bo", 1]]);
        assert_eq!(last.drop_columns(staff.col("*")).collect().unwrap(), [row![2, "Bo", 1]]);
    }
}

#[test]
fn a_dataset_joins_its_own_aggregate() {
    let all = staff();
    let teams = all.group_by(all.col("boss")).count();
    let largest = teams.sort((teams.col("count").desc(), teams.col("boss").desc())).limit(1);
    assert_eq!(largest.select(teams.col("boss")).collect().unwrap(), [row![2]]);

    let sized = all.left_join(&teams, all.col("id").eq(teams.col("boss")));
    let sized = sized.drop_columns([teams.col("BOSS"), all.col("name")]).sort("id");
    assert_eq!(sized.columns().unwrap(), ["id", "boss", "count"]);
    assert_eq!(sized.tail(1).unwrap(), [row![3, 2, None::<i64>]]);
    let keys = all.full_join(&teams, "boss").filter_by(teams.col("boss").eq(1));
    assert_eq!(keys.select(all.col("name")).collect().unwrap(), [row!["Bo"]]);
}

#[test]
fn members_of_structs_are_reached() {
    let rows = session().sql("select named_struct('a', 1) s");
    let other = rows.limit(1);
    let sum = rows.cross_join(&other).select((rows.col("s.a"), other.col("s.a") + 1));
    assert_eq!(sum.collect().unwrap(), [row![1, 2]]);
    assert_eq!(sum.columns().unwrap(), ["a", "(a + 1)"]);
}

#[test]
fn a_column_that_could_be_either_or_is_neither_is_an_error() {
    let all = staff();
    let (early, late) = (all.limit(2), all.offset(1));
    assert!(message(all.join(&all, all.col("id").eq(all.col("boss")))).contains("ambiguous"));
    assert!(message(early.join(&late, all.col("id").eq(1))).contains("ambiguous"));
    assert!(message(all.select(staff().col("id"))).contains("not among these"));
    assert!(message(all.with_column("id", 0).select(all.col("id"))).contains("not among these"));
    assert!(message(all.select(all.col("nme"))).contains("did you mean `name`"));
    assert!(message(all.drop_columns(all.col("id") + 1)).contains("not a column"));
}

#[test]
fn a_dropped_column_is_not_taken_from_the_other_side() {
    let staff = session().sql("values (1, 'Cy', 2), (2, 'Bo', 3), (3, 'Ada', 1) t(id, name, boss)");
    let bosses = staff.filter_by(col("id").gt(0));
    let pairs = staff.join(&bosses, staff.col("boss").eq(bosses.col("id")));
    let by_staff = pairs.select(bosses.col("name")).sort(staff.col("name"));
    assert_eq!(by_staff.collect().unwrap(), [row!["Cy"], row!["Ada"], row!["Bo"]]);
    let ids = pairs.select(bosses.col("id"));
    let of_later = ids.filter_by(staff.col("id").gt(1)).sort("id");
    assert_eq!(of_later.collect().unwrap(), [row![1], row![3]]);
    assert!(message(ids.select(staff.col("id"))).contains("dropped or replaced"));
}

#[test]
fn a_replaced_column_is_not_taken_from_the_other_side() {
    let staff = staff();
    let bosses = staff.filter_by(col("id").lt(3));
    for left in [
        staff.fill_nulls(0),
        staff.with_column("boss", 1),
        staff.union(&staff),
        staff.cache().unwrap(),
        staff.limit(9).cache().unwrap().local_checkpoint().unwrap(),
        staff.observe(count()).0,
    ] {
        let on = || staff.col("boss").eq(bosses.col("id"));
        for on in [on(), on() & left.col("id").gt(0)] {
            assert!(message(left.join(&bosses, on)).contains("ambiguous"));
        }
        let pairs = left.join(&bosses, left.col("boss").eq(bosses.col("id")));
        assert!(pairs.count().unwrap() >= 2);
        assert!(message(pairs.select(staff.col("name"))).contains("ambiguous"));
    }
}

#[test]
fn the_outermost_join_says_which_side_is_meant() {
    let (a, b) = (staff(), session().sql("values (1, 3), (2, 1) t(k, x)"));
    let ab = a.join(&b, a.col("id").eq(b.col("k")));
    let aba = ab.join(&a, ab.col("x").eq(a.col("id")));
    let names = aba.select((ab.col("name"), a.col("name"))).sort(b.col("k"));
    assert_eq!(names.collect().unwrap(), [row!["Ada", "Cy"], row!["Bo", "Ada"]]);

    let later = a.filter_by(col("id").gt(1));
    let on = b.col("x").eq(a.col("id")) & a.col("id").gt(2);
    assert_eq!(b.join(&later, on).select(a.col("name")).collect().unwrap(), [row!["Cy"]]);
}

#[test]
fn a_side_of_a_nested_join_does_not_win_over_the_other_input() {
    let (staff, teams) = (staff(), session().sql("values (1), (2) t(lead)"));
    let bosses = staff.join(&teams, col("id").eq(col("lead")));
    let later = staff.filter_by(col("id").gt(1));
    for left in [later.cache().unwrap(), later] {
        let pairs = left.join(&bosses, staff.col("boss").eq(bosses.col("id")));
        assert!(message(pairs).contains("ambiguous"));
    }
}

#[test]
fn a_cached_view_does_not_hide_its_dataset() {
    let session = Session::new();
    let staff = session.sql("values (1, null), (2, 1), (3, 2) as t(id, boss)");
    staff.limit(9).create_or_replace_temp_view("staff").unwrap();
    session.sql("cache table staff").collect().unwrap();
    let bosses = staff.filter_by(col("id").lt(3));
    let pairs = session.table("staff").join(&bosses, staff.col("boss").eq(bosses.col("id")));
    assert!(message(pairs).contains("ambiguous"));
}
