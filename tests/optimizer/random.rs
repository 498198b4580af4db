//! Seeded random queries, each run in two ways that must agree.

use std::ops::Range;

use firesteel::ErrorKind;

use super::generator::Generator;
use super::{session, sorted_rows};

/// The seeds to try. `FIRESTEEL_SEEDS` asks for more.
fn seeds(usual: u64) -> Range<u64> {
    0..std::env::var("FIRESTEEL_SEEDS").map_or(usual, |count| count.parse().unwrap())
}

#[test]
fn the_optimizer_changes_no_result_and_adds_no_error() {
    let (plain, optimizing) = (session(false), session(true));
    for seed in seeds(200) {
        let query = Generator::new(seed, true).query(2 + (seed % 4 == 0) as u32, &[]);
        let expected = match sorted_rows(&plain, &query) {
            // A subquery is computed for rows that no outer row asks for, and may divide by zero.
            Err(error) if error.kind() == ErrorKind::Data => continue,
            rows => rows.unwrap_or_else(|error| panic!("seed {seed}: {query}\n{error}")),
        };
        let found = sorted_rows(&optimizing, &query).map_err(|error| error.to_string());
        assert_eq!(found, Ok(expected), "seed {seed}: {query}");
    }
}

#[test]
fn a_correlated_subquery_equals_a_run_for_each_outer_row() {
    let session = session(true);
    let outer_rows = sorted_rows(&session, "select * from t").unwrap();
    for seed in seeds(40) {
        let (mut generator, scope) = (Generator::new(seed, false), ["o".to_owned()]);
        let depth = 1 + (seed % 3 == 0) as u32;
        let asked = match seed % 2 {
            0 => generator.scalar(depth, &scope),
            _ => generator.membership(depth, &scope),
        };
        let run = |query: String| {
            sorted_rows(&session, &query).unwrap_or_else(|e| panic!("{query}\n{e}"))
        };
        let for_row = |row: &Vec<String>| {
            let columns = ["o.a", "o.b", "o.c"].into_iter().zip(row);
            let select = columns
                .fold(format!("select o.a, o.b, o.c, {asked}"), |text, (name, value)| {
                    text.replace(name, &format!("cast({value} as int)"))
                });
            run(select).remove(0)
        };
        let expected: Vec<_> = outer_rows.iter().map(for_row).collect();
        assert_eq!(run(format!("select *, {asked} from t o")), expected, "seed {seed}: {asked}");
    }
}
