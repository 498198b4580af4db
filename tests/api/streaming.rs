//! Rows that come from iterators and go to them, with errors.

use std::pin::{Pin, pin};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use firesteel::{BoxError, ErrorKind};
use futures_core::Stream;

use super::*;

fn large_session() -> Session {
    Session::builder().threads(2).master("local").build().unwrap()
}

fn message<T>(result: firesteel::Result<T>) -> String {
    result.err().unwrap().to_string()
}

#[test]
fn an_iterator_larger_than_the_budget_spills() {
    let session = Session::builder().threads(2).memory(4 << 20).build().unwrap();
    let rows = session.try_dataset((0..1_000_000i64).map(Ok::<_, BoxError>));
    assert!(session.memory_in_use() <= 4 << 20);
    assert!(rows.stream().unwrap().map(Result::unwrap).eq(0..1_000_000));
    let damaged = (0..200_000).map(|n| if n < 199_999 { "1" } else { "x" }.parse::<i32>());
    assert!(message(session.try_dataset(damaged).count()).contains("invalid digit"));
}

#[test]
fn large_rows_are_taken_from_an_iterator_a_few_at_a_time() {
    let session = Session::builder().threads(2).master("local").build().unwrap();
    let rows = session.dataset((0..3000).map(|n| {
        assert!(n < 2000 || session.memory_in_use() > 0, "no row has been stored yet");
        vec![n as u8; 20_000]
    }));
    assert!(rows.map(|row| row[0]).collect().unwrap().into_iter().eq((0..3000).map(|n| n as u8)));
}

#[test]
fn large_rows_after_small_ones_are_taken_a_few_at_a_time() {
    let session = large_session();
    let rows = session.dataset((0..8000).map(|n| {
        assert!(n < 7500 || session.memory_in_use() > 0, "no row has been stored yet");
        vec![n as u8; if n < 5000 { 1 } else { 20_000 }]
    }));
    assert!(rows.map(|row| row[0]).collect().unwrap().into_iter().eq((0..8000).map(|n| n as u8)));
}

#[test]
fn a_function_opens_each_partition() {
    let endless = session().dataset_from_fn(3, |_| Ok((0i64..).map(Ok::<_, BoxError>)));
    assert_eq!(endless.take(3).unwrap(), [0, 1, 2]);
    let pages = session().dataset_from_fn(3, |page| Ok([["1", "2", "x"][page].parse::<i32>()]));
    assert!(message(pages.collect()).contains("`dataset_from_fn` failed: invalid digit"));
}

#[test]
fn a_partition_streams_through_its_closure() {
    let made = Arc::new(AtomicUsize::new(0));
    let (maker, taker) = (made.clone(), made.clone());
    let rows = large_session().dataset_from_fn(1, move |_| {
        let made = maker.clone();
        Ok(std::iter::repeat_with(move || Ok::<_, BoxError>(made.fetch_add(1, SeqCst)))
            .take(100_000))
    });
    let doubled = rows.map_partitions(move |rows| {
        let made = taker.clone();
        rows.inspect(move |n| assert!(made.load(SeqCst) < n + 40_000)).flat_map(|n| [n, n])
    });
    assert!(doubled.collect().unwrap().into_iter().eq((0..100_000).flat_map(|n| [n, n])));

    let long = large_session().range(0..50_000).coalesce(1);
    assert_eq!(long.map_partitions(|rows| rows.take(2)).collect().unwrap(), [0, 1]);
    assert_eq!(long.map_partitions(|_| 0i64..).take(2).unwrap(), [0, 1]);
    let failing = long.try_map_partitions(|rows| Ok(rows.map(i16::try_from)));
    assert!(message(failing.count()).contains("out of range"));
    let panic = long.for_each_partition(|rows| assert_eq!(rows.count(), 1)).unwrap_err();
    assert_eq!(panic.kind(), ErrorKind::Closure);
}

#[test]
fn a_closure_never_takes_a_failed_partition_for_a_whole_one() {
    static COMMITS: AtomicUsize = AtomicUsize::new(0);
    let rows = large_session().range(0..50_000).coalesce(1).try_map(|n| Ok(i16::try_from(*n)?));
    let outcome = rows.for_each_partition(|rows| _ = COMMITS.fetch_add(rows.count(), SeqCst));
    assert!(message(outcome).contains("out of range"));
    assert_eq!(COMMITS.load(SeqCst), 0);
}

#[test]
fn closures_fail_with_their_errors() {
    let lines = session().dataset(["1", "x"]);
    assert!(message(lines.try_flat_map(|it| Ok([it.parse::<i32>()?])).count()).contains("digit"));
    assert!(message(lines.try_for_each(|it| Ok(it.parse::<i32>().map(drop)?))).contains("digit"));
    assert!(message(lines.try_for_each_partition(|_| Err("no room".into()))).contains("no room"));
}

#[test]
fn state_is_made_once_for_each_thread() {
    static STARTS: AtomicUsize = AtomicUsize::new(0);
    let rows = local_session().range(0..500).repartition(50);
    let same = rows.map_with_state(|| Ok(STARTS.fetch_add(1, SeqCst)), |_, n| Ok(*n));
    assert_eq!(sorted(same.collect()), Vec::from_iter(0..500));
    assert!((1..=3).contains(&STARTS.load(SeqCst)));
}

#[test]
fn actions_can_be_awaited_and_dropped() {
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    let rows = local_session().range(0..5);
    assert_eq!(runtime.block_on(rows.collect_async()).unwrap(), [0, 1, 2, 3, 4]);
    let streamed = |most: i64| {
        let mut stream = rows.try_map(move |n| Ok(u8::try_from(most - n)?)).stream_async().unwrap();
        let next =
            || runtime.block_on(std::future::poll_fn(|cx| Pin::new(&mut stream).poll_next(cx)));
        std::iter::from_fn(next).collect::<firesteel::Result<Vec<_>>>()
    };
    assert_eq!(streamed(4).unwrap(), [4, 3, 2, 1, 0]);
    assert!(streamed(3).is_err());

    let (sender, outcome) = std::sync::mpsc::channel();
    let endless = large_session().range(0..i64::MAX);
    let future = endless.run_async(move |rows| Ok(sender.send(rows.run())));
    assert!(
        pin!(future)
            .poll(&mut std::task::Context::from_waker(std::task::Waker::noop()))
            .is_pending()
    );
    let outcome = outcome.recv_timeout(Duration::from_secs(60)).unwrap();
    assert_eq!(outcome.unwrap_err().kind(), ErrorKind::Cancelled);
}

#[test]
fn a_failed_command_is_never_lost() {
    let session = session();
    drop(session.sql("insert into missing values (1)"));
    assert!(message(session.range(0..1).count()).contains("earlier statement failed"));
    for command in ["-- select new rows\ndrop table missing", "select 1; drop table missing"] {
        drop(session.sql(command));
        drop(session.sql("select 1"));
        assert!(message(session.range(0..1).count()).contains("earlier statement failed"));
    }
    assert!(session.sql("drop table missing").run().is_err());
    assert_eq!(session.range(0..1).count().unwrap(), 1);
}

#[test]
fn lists_bind_to_in_and_may_name_no_files() {
    #[derive(Encoder)]
    struct Line {
        id: i32,
    }

    let count = |ids: Vec<i32>| {
        session().sql_with("select * from range(9) where id not in (:ids)", [("ids", ids)]).count()
    };
    assert_eq!([vec![1, 2, 70], vec![]].map(|ids| count(ids).unwrap()), [7, 9]);
    let none = || session().read().csv(Vec::<&str>::new());
    assert_eq!(none().typed::<Line>().select(|line| line.id).collect().unwrap(), [0; 0]);
    assert!(message(none().count()).contains("no paths"));
}
