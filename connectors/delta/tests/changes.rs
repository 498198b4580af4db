//! `DELETE`, `UPDATE`, `MERGE`, and the feed of what they did.

use super::*;

#[test]
fn only_the_touched_files_are_rewritten() {
    let lake = Lake::new(
        "create table $t as from range(10); insert into $t from range(10, 20); insert into $t from range(20, 30)",
    );
    lake.run("delete from $t where id = 99; update $t set id = -id where id = 15; delete from $t where id >= 20");
    let metrics = |version| {
        let commit = lake.commit(version);
        (commit.matches(r#"{"add""#).count(), commit.matches(r#"{"remove""#).count())
    };
    assert_eq!([metrics(3), metrics(4)], [(1, 1), (0, 1)]);
    assert_eq!(lake.rows("select count(*), sum(id) from $t"), ["20 160"]);
}

#[test]
fn a_null_condition_keeps_the_row() {
    let lake = Lake::new(
        "create table t using delta as from values (1), (2), (null) v(a); delete from t where a != 1",
    );
    assert_eq!(lake.rows("from t"), ["1", "NULL"]);
}

#[test]
fn update_sees_old_values_members_and_subqueries() {
    let lake = Lake::new(
        "create table t using delta partitioned by (b) as select id a, id + 10 b, named_struct('x', 1, 'y', 2) s from range(3);
         update t set a = b, default.t.b = a, s.y = s.x + 4 where default.t.a = 1;
         with top as (select max(a) a from t) delete from t u where u.a + 9 in (from top)",
    );
    assert_eq!(lake.rows("select a, b, s.x, s.y from t"), ["0 10 1 2", "11 1 1 5"]);
    lake.refuses("update t set a = 1, A = 2", "twice");
    lake.refuses("update t set a = 'text'", "add a cast");
    lake.refuses("update t set c = 1", "no column `c`");
}

#[test]
fn the_first_clause_that_applies_decides() {
    let lake = Lake::new(
        "create table t using delta as select id k, id v from range(6);
         merge into t using values (0, 0), (1, 5), (2, null), (3, 99), (7, 7), (8, 0), (9, 9) s(k, v) on t.k = s.k
         when matched and s.v = 0 then delete
         when matched and 10 div s.v = 2 then update set v = t.v + s.v
         when matched and s.v is null then update set *
         when not matched and v > 7 then insert (k) values (k)
         when not matched and v > 0 then insert *
         when not matched by source and k = 4 then delete
         when not matched by source then update set v = -v",
    );
    assert_eq!(lake.rows("from t"), ["1 6", "2 NULL", "3 3", "5 -5", "7 7", "9 NULL"]);
}

#[test]
fn two_matches_for_one_row_are_an_error_unless_they_delete_it() {
    let lake = Lake::new("create table t using delta as select id k from range(3)");
    let merge = "merge into t using values (1, 5), (1, 6) s(k, v) on t.k = s.k";
    lake.refuses(&format!("{merge} when matched then update set k = v"), "several rows");
    lake.refuses(
        &format!("{merge} when matched and v = 5 then delete when matched then update set k = v"),
        "several rows",
    );
    lake.run(&format!("{merge} when matched then delete"));
    assert_eq!(lake.rows("from t"), ["0", "2"]);
}

#[test]
fn a_merge_adds_columns_only_with_schema_evolution() {
    let lake = Lake::new("create table t using delta as select 1 k, 'old' a");
    let rest = "into t using values (1, 10), (2, 20) s(k, b) on t.k = s.k when matched then update set * when not matched then insert *";
    lake.refuses(&format!("merge {rest}"), "no column `a`");
    lake.run(&format!("merge with schema evolution {rest}"));
    assert_eq!(lake.rows("from t"), ["1 old 10", "2 NULL 20"]);
}

#[test]
fn a_large_merge_spills_and_runs_as_a_clusters_tasks() {
    for master in ["local", "local-cluster"] {
        let lake = Lake::new("");
        let builder =
            Session::builder().master(master).task_bytes(1 << 18).threads(3).memory(8 << 20);
        let script = "create table $t partitioned by (p) as select id k, id % 3 p, repeat('x', 40) || id text from range(150000);
            merge into $t t using (select id * 2 k, id % 4 p, 'new' || uuid() text from range(100000)) s on t.k = s.k
            when matched and s.k % 10 = 0 then delete when matched then update set * when not matched then insert *";
        builder.build().unwrap().execute(&lake.sql(script)).unwrap();
        let counts = "select count(*), count(distinct k), count_if(text like 'new%') from $t";
        assert_eq!(lake.rows(counts), ["160000 160000 85000"]);
    }
}

#[test]
fn the_feed_has_each_change_once() {
    let lake = Lake::new(
        "create table t (k int, v int, p int) using delta partitioned by (p)
           tblproperties (delta.enableChangeDataFeed = true, delta.columnMapping.mode = 'name');
         insert into t values (1, 1, 0), (2, 2, 0), (3, 3, 1);
         merge into t using values (1, 9, 0), (4, 4, 0) s(k, v, p) on t.k = s.k
           when matched then update set * when not matched then insert *;
         delete from t where p = 1;
         insert into t values (6, 6, 0); optimize t;
         insert into t replace where k in (2, 5) values (5, 5, 0)",
    );
    let feed = |span| {
        lake.rows(&format!(
            "select _commit_version, _change_type, k, v, p from table_changes('t', {span})"
        ))
    };
    assert_eq!(feed("1, 1").len(), 3);
    assert_eq!(
        feed("2"),
        [
            "2 insert 4 4 0",
            "2 update_postimage 1 9 0",
            "2 update_preimage 1 1 0",
            "3 delete 3 3 1",
            "4 insert 6 6 0",
            "6 delete 2 2 0",
            "6 insert 5 5 0",
        ]
    );
    assert_eq!(feed("'2000-01-01'").len(), 10);
    let reader = lake.session.read().option("readChangeFeed", true).option("startingVersion", 6);
    assert_eq!(reader.table("t").count().unwrap(), 2);
    lake.refuses(
        "create table u using delta as select 1 a; from table_changes('u', 0)",
        "recorded no changes",
    );
}

#[test]
fn a_change_drops_the_rows_cached_from_the_table() {
    let lake = Lake::new("create table $t as from range(3)");
    let cached = lake.session.read().delta(lake.path()).cache().unwrap();
    assert_eq!(cached.count().unwrap(), 3);
    lake.run("delete from $t where id = 0");
    assert_eq!(cached.count().unwrap(), 2);
}

#[test]
fn schema_evolution_keeps_the_members_that_the_source_lacks() {
    let lake = Lake::new(
        "create table t using delta as select id, named_struct('a', 1, 'own', nullif(id, 2)) s from range(3);
         merge with schema evolution into t
           using (select id, if(id = 0, named_struct('a', 5, 'new', 6), null) s from range(3)) u on t.id = u.id
           when matched then update set *",
    );
    assert_eq!(
        lake.rows("select id, s is null, s.a, s.own, s.new from t"),
        ["0 false 5 0 6", "1 false NULL 1 NULL", "2 true NULL NULL NULL"]
    );
}

#[test]
fn the_clauses_of_an_evolving_merge_see_the_old_target() {
    let lake = Lake::new(
        "create table t using delta as select id, named_struct('a', 1) s from range(2);
         merge with schema evolution into t
           using (select 1 id, 7 extra, named_struct('b', 8, 'c', 9) s) u on t.id = u.id
           when matched and extra > 0 then update set extra = extra, t.s.b = u.s.b",
    );
    assert_eq!(lake.rows("select id, s.*, extra from t"), ["0 1 NULL NULL", "1 1 8 7"]);
}

#[test]
fn the_feed_does_not_read_old_rows_as_a_replaced_column() {
    for replacement in ["select 2 other", "select 'x' a"] {
        let table = "table t using delta tblproperties (delta.enableChangeDataFeed = true) as";
        let lake = Lake::new(&format!("create {table} select 1 a; replace {table} {replacement}"));
        for first in [0, 1] {
            lake.refuses(&format!("cache table c as from table_changes('t', {first})"), "replaced");
        }
    }
}
