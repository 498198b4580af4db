use std::sync::Barrier;
use std::sync::atomic::AtomicUsize;

use proptest::prelude::*;

use super::*;
use crate::scheduler::Turn;

#[track_caller]
fn wait_until(is_done: impl Fn() -> bool) {
    let start = Instant::now();
    while !is_done() {
        assert!(start.elapsed() < Duration::from_secs(120), "it never happened");
        thread::sleep(Duration::from_millis(1));
    }
}

/// Runs a loop that lasts until `stop` is set, and counts the threads that are in it.
fn occupy(pool: &Pool, threads: usize, inside: &AtomicUsize, stop: &AtomicBool) {
    let outcome = pool.run_loop(threads, usize::MAX / 2, &|tasks| {
        inside.fetch_add(1, Relaxed);
        while !stop.load(Relaxed) && tasks.take().is_some() {
            thread::sleep(Duration::from_millis(1));
        }
        inside.fetch_sub(1, Relaxed);
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn queries_get_equal_shares_and_take_back_what_is_freed() {
    let pool = Pool::new(6);
    let (inside, stop) = <([AtomicUsize; 3], [AtomicBool; 3])>::default();
    let shares_are = |shares| wait_until(|| inside.each_ref().map(|it| it.load(Relaxed)) == shares);
    thread::scope(|scope| {
        for (query, shares) in [[7, 0, 0], [4, 4, 0], [3, 3, 3]].into_iter().enumerate() {
            let (pool, inside, stop) = (&pool, &inside[query], &stop[query]);
            scope.spawn(move || occupy(pool, 7, inside, stop));
            shares_are(shares);
        }
        for (query, shares) in [[0, 4, 4], [0, 0, 7], [0, 0, 0]].into_iter().enumerate() {
            stop[query].store(true, Relaxed);
            shares_are(shares);
        }
    });
}

#[test]
fn a_blocked_helper_has_a_stand_in() {
    let (pool, stop, inside) = (Pool::new(1), AtomicBool::new(false), AtomicUsize::new(0));
    let blocked = AtomicUsize::new(0);
    let stall = |_: &Slot<'_>| {
        blocking(|| {
            blocked.fetch_add(1, Relaxed);
            wait_until(|| stop.load(Relaxed));
        });
    };
    thread::scope(|scope| {
        scope.spawn(|| pool.run(Kind::Loop, 1, &stall));
        wait_until(|| blocked.load(Relaxed) == 2);
        scope.spawn(|| occupy(&pool, 2, &inside, &stop));
        wait_until(|| inside.load(Relaxed) == 2);
        stop.store(true, Relaxed);
    });
}

#[test]
fn independent_nodes_overlap() {
    let (all_three, met) = (Barrier::new(3), AtomicUsize::new(0));
    Pool::new(2).run_graph(
        3,
        &[vec![], vec![0], vec![0], vec![0], vec![1, 2, 3]],
        &|| false,
        &|Turn { node, .. }| {
            if (1..=3).contains(&node) {
                all_three.wait();
                met.fetch_add(1, Relaxed);
            }
        },
    );
    assert_eq!(met.into_inner(), 3);
}

proptest! {
    #[test]
    fn each_node_runs_all_its_tasks_once_and_after_its_dependencies(
        threads in 1..6usize,
        nodes in prop::collection::vec((0..9usize, prop::collection::vec(any::<usize>(), 0..3)), 0..12),
    ) {
        let earlier = |node: usize| nodes[node].1.iter().filter_map(move |it| it.checked_rem(node));
        let dependencies = Vec::from_iter((0..nodes.len()).map(|node| earlier(node).collect()));
        let done = Vec::from_iter(nodes.iter().map(|_| AtomicUsize::new(0)));
        let is_done = |node: usize| done[node].load(Relaxed) == nodes[node].0;
        let (pool, was_early) = (Pool::new(threads - 1), AtomicBool::new(false));
        let asked = AtomicU64::new(0);
        let is_memory_short = || !asked.fetch_add(1, Relaxed).is_multiple_of(3);
        pool.run_graph(threads, &dependencies, &is_memory_short, &|Turn { node, .. }| {
            was_early.fetch_or(!earlier(node).all(is_done), Relaxed);
            let _ = pool.run_loop(threads, nodes[node].0, &|tasks| {
                done[node].fetch_add(std::iter::from_fn(|| tasks.take()).count(), Relaxed);
                Ok(())
            });
        });
        prop_assert!((0..nodes.len()).all(is_done) && !was_early.into_inner());
    }
}
