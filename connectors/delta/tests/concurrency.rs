use std::sync::{Arc, Mutex};
use std::thread;

use super::*;

/// Runs `own`, with `other` committed just before it tries to commit. Gives the outcome and the rows.
fn overtaken(own: &str, other: &str) -> (Result<(), ErrorKind>, String) {
    let lake =
        Lake::new("create table $t as select 1 k, 0 v; insert into $t values (2, 0), (3, 0)");
    let rival = Mutex::new(Some((lake.another(), lake.sql(other))));
    let commit = lake.commit_path(2);
    let files = lake.path();
    let session = lake.session.with_io_hook(Arc::new(move |step| {
        let has_written = || files.read_dir().unwrap().count() > 3 && !commit.exists();
        if step == "create"
            && has_written()
            && let Some((session, script)) = rival.lock().unwrap().take()
        {
            thread::spawn(move || session.execute(&script).unwrap()).join().unwrap();
        }
        Ok(())
    }));
    let outcome = session.execute(&lake.sql(own)).map_err(|error| error.kind());
    (outcome, lake.rows("select k * 10 + v from $t").join(" "))
}

#[test]
fn a_change_follows_another_unless_it_would_have_done_otherwise() {
    let upsert = "merge into $t t using values (4, 1) s(k, v) on t.k = s.k when matched then update set * when not matched then insert *";
    let conflict = Err(ErrorKind::Conflict);
    for (own, other, outcome, rows) in [
        ("insert into $t values (4, 0)", "delete from $t", Ok(()), "40"),
        ("update $t set v = 1 where k = 1", "update $t set v = 2 where k = 2", Ok(()), "11 22 30"),
        (
            "update $t set v = 1 where k = 3",
            "update $t set v = 2 where k = 2",
            conflict,
            "10 22 30",
        ),
        (
            "update $t set v = 1 where k = 1",
            "insert into $t values (1, 5)",
            conflict,
            "10 15 20 30",
        ),
        (upsert, "insert into $t values (5, 0)", Ok(()), "10 20 30 41 50"),
        (upsert, "insert into $t values (4, 0)", conflict, "10 20 30 40"),
        (upsert, "optimize $t", Ok(()), "10 20 30 41"),
        ("optimize $t", "insert into $t values (4, 0)", Ok(()), "10 20 30 40"),
        ("optimize $t", "delete from $t where k = 2", conflict, "10 30"),
        (
            "insert overwrite $t values (9, 9)",
            "insert into $t values (4, 0)",
            conflict,
            "10 20 30 40",
        ),
        (
            "insert into $t select max(k) + 1, 1 from $t",
            "insert into $t values (4, 0)",
            conflict,
            "10 20 30 40",
        ),
        (
            "insert into $t values (9, 9)",
            "alter table $t add constraint c check (k < 5)",
            conflict,
            "10 20 30",
        ),
    ] {
        assert_eq!(overtaken(own, other), (outcome, rows.to_owned()), "{own} after {other}");
    }
}

#[test]
fn concurrent_appends_all_land_even_as_they_create_the_table() {
    let lake = Lake::new("");
    thread::scope(|scope| {
        for writer in 0..4 {
            let (session, path) = (lake.another(), lake.path());
            scope.spawn(move || {
                for id in (0..8).map(|round| round * 4 + writer) {
                    session.range(id..id + 1).write().mode(SaveMode::Append).delta(&path).unwrap();
                }
            });
        }
    });
    assert_eq!(lake.rows("select count(*), count(distinct id) from $t"), ["32 32"]);
    assert_eq!(lake.files().len(), 32);
}
