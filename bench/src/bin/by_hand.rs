//! The text jobs as one would write them with rayon and a hash map. They are the baselines, and
//! the judges of Firesteel's answers.
//!
//! Usage: `by_hand borrowed|owned|tokens|addresses PATH TOP`

use std::hash::Hash;
use std::io::{BufWriter, Write};

use ahash::AHashMap;
use rayon::prelude::*;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [job, path, top] = &arguments[..] else { return Err("expected JOB PATH TOP".into()) };
    let (text, top) = (std::fs::read_to_string(path)?, top.parse()?);
    match job.as_str() {
        "borrowed" => print(count(&text, words), top),
        "owned" => print(count(&text, |line| words(line).map(str::to_owned)), top),
        "tokens" => print(count(&text, |line| firesteel::tokens(line, is_separator)), top),
        "addresses" => print(count(&text, |line| line.split(' ').take(1)), top),
        other => Err(format!("no job is called {other}").into()),
    }
}

fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split(is_separator).filter(|word| !word.is_empty())
}

fn is_separator(character: char) -> bool {
    !character.is_ascii_alphanumeric()
}

/// One map for each thread, merged at the end.
fn count<'a, K, I>(text: &'a str, keys: impl Fn(&'a str) -> I + Sync) -> AHashMap<K, u64>
where
    K: Hash + Eq + Send,
    I: Iterator<Item = K>,
{
    let threads = rayon::current_num_threads();
    let line_start = |part: usize| {
        let before = &text.as_bytes()[..part * text.len() / threads];
        before.iter().rposition(|&byte| byte == b'\n').map_or(0, |at| at + 1)
    };
    let count_part = |part| {
        let end = if part + 1 == threads { text.len() } else { line_start(part + 1) };
        let mut counts = AHashMap::new();
        for key in text[line_start(part)..end].lines().flat_map(&keys) {
            *counts.entry(key).or_insert(0) += 1;
        }
        counts
    };
    let merge = |mut all: AHashMap<K, u64>, more: AHashMap<K, u64>| {
        more.into_iter().for_each(|(key, count)| *all.entry(key).or_insert(0) += count);
        all
    };
    (0..threads).into_par_iter().map(count_part).reduce_with(merge).unwrap_or_default()
}

fn print<K>(counts: AHashMap<K, u64>, top: usize) -> Result<(), Box<dyn std::error::Error>>
where
    K: Ord + std::fmt::Display,
{
    let mut counts: Vec<_> =
        counts.into_iter().map(|(key, n)| (std::cmp::Reverse(n), key)).collect();
    if top < counts.len() {
        counts.select_nth_unstable(top);
        counts.truncate(top);
    }
    counts.sort_unstable();
    let mut out = BufWriter::new(std::io::stdout().lock());
    for (count, key) in counts {
        writeln!(out, "{key}\t{}", count.0)?;
    }
    Ok(out.flush()?)
}
