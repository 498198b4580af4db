//! Mutated input gives rows or an error. It never panics, even where that would be caught, and never
//! hangs or allocates what it merely claims to hold.
//!
//! `FIRESTEEL_FUZZ_CASES` makes the run longer, and `FIRESTEEL_FUZZ_SEED` makes it another.

use std::collections::BTreeMap;
use std::panic;

use fastrand::Rng;
use firesteel::ErrorKind;

use super::seeds::{self, Seed};
use super::*;

/// Arrow reserves up to 64 MiB for a buffer before it has seen the bytes.
const LARGEST_ALLOCATION: usize = 80 << 20;

/// Lengths and counts at their edges, as fixed-width and variable-width numbers, and punctuation.
const SPLICES: [&[u8]; 18] = [
    b"\0",
    b"\0\0\0\0",
    b"\xff\xff\xff\x7f",
    b"\xff\xff\xff\xff",
    b"\xff\xff\xff\xff\xff\xff\xff\x7f",
    b"\0\0\0\x40",
    b"\xfe\xff\xff\xff\x07",
    b"\xfe\xff\xff\x7f",
    b"\x01",
    b"\x7e",
    b"\"",
    b"\n",
    b",",
    b"[",
    b"{",
    b"\\u",
    b"1e999",
    b"-99999999999999999999999999999999999999999",
];

const TOKENS: [&str; 16] = [
    "(",
    ")",
    ",",
    "*",
    "null",
    "-1",
    "0",
    "2147483647",
    "-9223372036854775808",
    "1e308",
    "''",
    "'",
    "not",
    "distinct",
    "over ()",
    "array()",
];

#[test]
fn csv() {
    let lab = Lab::new();
    mutate_files(&lab, &seeds::written(&lab, "csv", &[("none", "a.csv"), ("gzip", "a.csv.gz")]));
}

#[test]
fn json() {
    let lab = Lab::new();
    mutate_files(
        &lab,
        &seeds::written(&lab, "json", &[("none", "a.json"), ("zstd", "a.json.zst")]),
    );
}

#[test]
fn parquet() {
    let lab = Lab::new();
    let codecs = ["none", "none", "none", "none", "snappy", "gzip", "zstd", "lz4", "brotli"];
    let mut seeds = seeds::written(&lab, "parquet", &codecs.map(|codec| (codec, "a.parquet")));
    seeds.append(&mut seeds::other_encodings(&lab));
    mutate_files(&lab, &seeds);
}

#[test]
fn files_of_other_writers() {
    match seeds::public_files() {
        seeds if seeds.is_empty() => eprintln!("skipped: FIRESTEEL_DATA has no Parquet files"),
        seeds => mutate_files(&Lab::new(), &seeds),
    }
}

#[test]
fn ipc() {
    let lab = Lab::new();
    let mut seeds = seeds::written(&lab, "ipc", &["none", "lz4", "zstd"].map(|it| (it, "a.arrow")));
    seeds.push(("stream.arrow".into(), seeds::as_stream(&seeds[0].1)));
    mutate_files(&lab, &seeds);
}

#[test]
fn sql() {
    let lab = Lab::new();
    seeds::create_table(&lab);
    seeds::STATEMENTS.iter().for_each(|statement| lab.session.sql(statement).run().unwrap());
    let statements = seeds::STATEMENTS.map(tokens);
    fuzz(|random| {
        let mut tokens = random.choice(&statements).unwrap().clone();
        for _ in 0..random.usize(1..3) {
            let other = *random.choice(random.clone().choice(&statements).unwrap()).unwrap();
            let new = [None, random.choice(TOKENS), Some(other)][random.usize(..3)];
            let at = random.usize(..tokens.len());
            tokens.splice(at..at + usize::from(new.is_none() || random.u8(..4) > 0), new);
        }
        let (session, text) = (lab.session.clone(), tokens.join(" "));
        (text.clone(), in_time(move || rows(&session.sql(&text)).map(drop)))
    });
}

/// The words, literals and marks of a statement.
fn tokens(mut text: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    while !text.is_empty() {
        let end = text.find(|character| " (),[]".contains(character)).unwrap_or(text.len());
        let (token, rest) = text.split_at(end.max(1));
        tokens.push(token);
        text = rest.trim_start();
    }
    tokens
}

fn mutate_files(lab: &Lab, seeds: &[Seed]) {
    fuzz(|random| {
        let (name, mut bytes) = random.choice(seeds).unwrap().clone();
        for _ in 0..random.usize(1..3) {
            mutate(&mut bytes, random);
        }
        let path = lab.path(&name);
        fs::write(&path, bytes).unwrap();
        let (table, action) = (lab.session.read().load(path), random.u8(..8));
        let outcome = in_time(move || match action {
            0 => table.count().map(drop),
            1 => match table.columns()?.first() {
                Some(first) => table.filter_by(col(&format!("`{first}`")).is_not_null()).run(),
                None => Ok(()),
            },
            _ => table.run(),
        });
        (name, outcome)
    });
}

/// Most changes keep the length, or else little but a binary file's footer would be reached.
fn mutate(bytes: &mut Vec<u8>, random: &mut Rng) {
    let at = random.usize(..bytes.len());
    let splice = random.choice(SPLICES).unwrap();
    match random.u8(..16) {
        0 => bytes.truncate(at + 1),
        1 => drop(bytes.splice(at..=at, splice.iter().copied())),
        2..6 => bytes[at] ^= 1 << random.u8(..8),
        6..10 => bytes[at] = random.u8(..),
        _ => bytes[at..].iter_mut().zip(splice).for_each(|(byte, new)| *byte = *new),
    }
}

/// Runs many cases, each of which says what it was and how it ended.
fn fuzz(case: impl Fn(&mut Rng) -> (String, Result<()>)) {
    static PANICS: Mutex<Vec<String>> = Mutex::new(Vec::new());
    let setting = |name, default| std::env::var(name).map_or(default, |it| it.parse().unwrap());
    let (cases, first) = (setting("FIRESTEEL_FUZZ_CASES", 300), setting("FIRESTEEL_FUZZ_SEED", 0));
    let usual_hook = panic::take_hook();
    panic::set_hook(Box::new(|panic| {
        PANICS.lock().unwrap().push(format!("a panic at {}", panic.location().unwrap()));
    }));
    let (mut faults, mut refusals) = (BTreeMap::new(), 0);
    for seed in first..first + cases {
        heap::take_largest();
        let outcome =
            panic::catch_unwind(panic::AssertUnwindSafe(|| case(&mut Rng::with_seed(seed))));
        let Ok((input, outcome)) = outcome else {
            faults.insert("a hang or a panic".into(), format!("seed {seed}: {PANICS:?}"));
            break;
        };
        let mut found = std::mem::take(&mut *PANICS.lock().unwrap());
        if heap::take_largest() > LARGEST_ALLOCATION {
            found.push(format!("a vast allocation for {input}"));
        }
        if outcome.as_ref().is_err_and(|error| error.kind() == ErrorKind::Internal) {
            found.push(format!("an internal error for {input}"));
        }
        refusals += u64::from(outcome.is_err());
        for fault in found {
            faults.entry(fault).or_insert(format!("seed {seed}, {input}: {outcome:?}"));
        }
    }
    panic::set_hook(usual_hook);
    assert!(faults.is_empty(), "{faults:#?}");
    assert!(cases < 100 || (0 < refusals && refusals < cases), "{refusals} of {cases} refused");
}
