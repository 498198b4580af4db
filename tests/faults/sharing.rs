//! One session, used from many threads and from within other work.

use rayon::prelude::*;

use super::*;

/// A query of several partitions and pipelines, whose answer is `count`.
fn distinct(session: &Session, count: i64) -> i64 {
    let numbers = session.range(0..2 * count).repartition(4).map(move |n| n % count);
    numbers.distinct().count().unwrap() as i64
}

#[test]
fn many_threads_share_a_session_and_its_budget() {
    let lab = Lab::with_memory(8 << 20);
    lab.session
        .read()
        .load(lab.save("a.csv", "select id from range(100)"))
        .create_or_replace_temp_view("t")
        .unwrap();
    thread::scope(|scope| {
        for own in 1..=8 {
            let (session, path) = (&lab.session, lab.path(&format!("out{own}")));
            scope.spawn(move || {
                assert_eq!(distinct(session, 3000 * own), 3000 * own);
                let view = format!("create temp view v{own} as select * from t where id < {own}");
                session.execute(&view).unwrap();
                session.sql(&format!("table v{own}")).write().save(&path).unwrap();
                assert_eq!(session.read().load(&path).count().unwrap(), own as u64);
            });
        }
    });
}

#[test]
fn a_closure_can_run_actions() {
    let lab = Lab::new();
    let (outer, inner) = (lab.session.range(1..7).repartition(6), lab.session.clone());
    let sums = outer.map(move |&count| {
        distinct(&inner, count)
            + inner.range(10..i64::MAX).stream().unwrap().next().unwrap().unwrap()
    });
    assert_eq!(in_time(move || rows(&sums)).unwrap(), ["11", "12", "13", "14", "15", "16"]);
}

#[test]
fn a_closure_can_use_rayon() {
    let lab = Lab::new();
    let outer = lab.session.range(0..200).repartition(200);
    let sums = outer.map(|_| (0..100i64).into_par_iter().sum::<i64>());
    assert_eq!(in_time(move || rows(&sums)).unwrap(), ["4950"; 200]);
}

#[test]
fn a_rayon_task_can_run_actions_even_under_a_lock() {
    let lab = Lab::new();
    for threads in [1, 3] {
        let session = Mutex::new(lab.session.clone());
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let each = move |count| distinct(&session.lock().unwrap(), count);
        let total = move || pool.install(|| (1..17i64).into_par_iter().map(&each).sum::<i64>());
        assert_eq!(in_time(total), 136);
    }
}

/// On the only thread of its runtime, so nothing else can drive it.
#[test]
fn a_tokio_task_can_run_actions() {
    let lab = Lab::new();
    let session = lab.session.clone();
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    let task = runtime.spawn(async move { distinct(&session, 9) });
    assert_eq!(in_time(move || runtime.block_on(task).unwrap()), 9);
}
