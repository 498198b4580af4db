//! Queries that would run for days stop when they are told to.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use firesteel::{Cancellation, ErrorKind};

use super::*;

const ENDLESS: [&str; 9] = [
    "select sum(id % 7) from range(1e15)",
    "select * from range(1e15) where id % 7 = 9",
    "select id % 1000, count(*) from range(1e15) group by 1",
    "select * from range(1e15) order by -id",
    "select rank() over (order by -id) from range(1e15)",
    "select count(*) from range(1e15) a join range(100) b on a.id % 100 = b.id",
    "select * from range(1e15) a join range(50000) b on a.id % 7 + b.id % 7 = 99",
    "select * from range(1e15) a anti join range(50000) b on a.id % 7 + b.id % 7 < 99",
    "with t as (select max(id) + rand() from range(1e15)) table t union all table t",
];

/// Cancels `action` soon after it has begun, and expects it to say so.
#[track_caller]
fn assert_stops(lab: &Lab, action: impl FnOnce(Session) -> Result<()> + Send + 'static) {
    let switch = Cancellation::default();
    let session = lab.session.cancelled_by(switch.clone());
    let canceller = thread::spawn(move || {
        thread::sleep(Duration::from_millis(30));
        switch.cancel();
    });
    let error = in_time(move || action(session)).unwrap_err();
    canceller.join().unwrap();
    assert_eq!(error.kind(), ErrorKind::Cancelled, "{error}");
}

#[test]
fn every_kind_of_query_can_be_cancelled() {
    let lab = Lab::with_memory(8 << 20);
    lab.assert_no_leaks(|| {
        for query in ENDLESS {
            assert_stops(&lab, move |session| session.sql(query).run());
        }
        assert_stops(&lab, |session| {
            session.range(0..i64::MAX).filter(|_| false).cache().map(drop)
        });
    });
}

#[test]
fn a_cancelled_write_leaves_the_old_rows() {
    let lab = Lab::new();
    for name in ["out", "out.csv"] {
        let path = lab.save(name, "select 1 as id");
        let before = files(lab.folder.path());
        assert_stops(&lab, move |session| {
            session.range(0..i64::MAX).write().mode(SaveMode::Overwrite).save(path)
        });
        assert_eq!(files(lab.folder.path()), before);
    }
}

#[test]
fn inference_stops_at_the_next_read_and_is_not_spoilt() {
    let lab = Lab::new();
    for name in ["a.csv", "a.json"] {
        let path = lab.save(name, "select id, repeat('x', 1000) as s from range(3000)");
        let (switch, reads) = (Cancellation::default(), Arc::new(AtomicUsize::new(0)));
        let count = reads.clone();
        let session =
            lab.session.cancelled_by(switch.clone()).with_io_hook(Arc::new(move |step| {
                if step == "read" && count.fetch_add(1, Ordering::Relaxed) == 3 {
                    switch.cancel();
                }
                Ok(())
            }));
        let table = session.read().load(path);
        assert_eq!(table.schema().unwrap_err().kind(), ErrorKind::Cancelled);
        assert_eq!(reads.load(Ordering::Relaxed), 4);
        assert_eq!(lab.session.range(0..1).to_df().cross_join(&table).count().unwrap(), 3000);
    }
}

#[test]
fn dropping_the_rows_stops_their_query() {
    let lab = Lab::with_memory(8 << 20);
    lab.assert_no_leaks(|| {
        for query in ENDLESS[..8].iter().chain(&["select * from range(1e15)"]) {
            let rows = lab.session.sql(query).stream().unwrap();
            thread::sleep(Duration::from_millis(20));
            in_time(move || drop(rows));
        }
    });
}

#[test]
fn rows_that_were_computed_ahead_end_with_the_cancellation() {
    let (lab, switch) = (Lab::new(), Cancellation::default());
    let mut rows = lab.session.cancelled_by(switch.clone()).range(0..i64::MAX).stream().unwrap();
    assert_eq!(rows.next().unwrap().unwrap(), 0);
    switch.cancel();
    let rest: Vec<_> = rows.collect();
    assert!(rest.len() <= 4096);
    assert_eq!(rest.last().unwrap().as_ref().unwrap_err().kind(), ErrorKind::Cancelled);
}
