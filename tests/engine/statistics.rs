//! The aggregates with larger states, whose partial states must merge to what one loop gives.

use firesteel::Value;
use firesteel::prelude::*;

use super::{collect, sessions};

const ROWS: i64 = 2000;
const GROUPS: i64 = 23;

/// Each group's `id` and `x`, in order. The values are large and close, which sums of powers lose.
fn groups() -> impl Iterator<Item = Vec<(i64, i64)>> {
    let rows = |group| (0..ROWS).filter(move |id| id % GROUPS == group && id % 5 != 0);
    (0..GROUPS).map(move |group| rows(group).map(|id| (id, 1_000_000 + id * id % 101)).collect())
}

fn run(session: &Session, calls: &str) -> Vec<Vec<Value>> {
    let rows =
        format!("SELECT id, if(id % 5 = 0, NULL, 1000000 + id * id % 101) AS x FROM range({ROWS})");
    collect(&session.sql(&format!(
        "SELECT {calls} FROM ({rows}) GROUP BY id % {GROUPS} ORDER BY id % {GROUPS}"
    )))
}

#[test]
fn moments_match_two_passes() {
    for session in sessions() {
        let found =
            run(&session, "var_pop(x), skewness(x), kurtosis(x), corr(id, x), regr_slope(id, x)");
        for (found, rows) in found.iter().zip(groups()) {
            let mean = |f: &dyn Fn(f64, f64) -> f64| {
                rows.iter().map(|&(id, x)| f(id as f64, x as f64)).sum::<f64>() / rows.len() as f64
            };
            let (id_mean, x_mean) = (mean(&|id, _| id), mean(&|_, x| x));
            let moment = |a, b| mean(&|id, x| (id - id_mean).powi(a) * (x - x_mean).powi(b));
            let expected = [
                moment(0, 2),
                moment(0, 3) / moment(0, 2).powf(1.5),
                moment(0, 4) / moment(0, 2).powi(2) - 3.0,
                moment(1, 1) / (moment(2, 0) * moment(0, 2)).sqrt(),
                moment(1, 1) / moment(0, 2),
            ];
            for (found, expected) in found.iter().zip(expected) {
                let is_close = matches!(found, Value::Float64(x) if (x - expected).abs() < 1e-6);
                assert!(is_close, "{found:?} is not {expected}");
            }
        }
    }
}

#[test]
fn kept_values_match_plain_vectors() {
    let calls = "collect_list(x), collect_set(x), median(x), percentile(x, 0.5, 2), mode(x), \
                 first(x, true), last(x, true), max_by(repeat('a', int(id)), if(x > 0, id, NULL)), \
                 listagg(x, ' ') WITHIN GROUP (ORDER BY id DESC)";
    let array = |values: &[i64]| Value::Array(values.iter().copied().map(Value::from).collect());
    let expected = groups().map(|rows| {
        let values: Vec<_> = rows.iter().map(|(_, x)| *x).collect();
        let mut sorted = values.clone();
        sorted.sort_unstable();
        let runs = || sorted.chunk_by(i64::eq);
        let median = (sorted[(sorted.len() - 1) / 2] + sorted[sorted.len() / 2]) as f64 / 2.0;
        vec![
            array(&values),
            array(&runs().map(|run| run[0]).collect::<Vec<_>>()),
            median.into(),
            median.into(),
            runs().rev().max_by_key(|run| run.len()).map(|run| run[0]).into(),
            values[0].into(),
            values[values.len() - 1].into(),
            "a".repeat(rows[rows.len() - 1].0 as usize).into(),
            values.iter().rev().map(i64::to_string).collect::<Vec<_>>().join(" ").into(),
        ]
    });
    let expected: Vec<_> = expected.collect();
    for session in sessions().take(2) {
        assert_eq!(run(&session, calls), expected);
    }
}

#[test]
fn approximate_counts_are_within_three_standard_errors() {
    let session = sessions().nth(1).unwrap();
    for distinct in [1, 40, 450, 1500, 8000] {
        let query = format!("SELECT approx_count_distinct(id % {distinct}) FROM range(8000)");
        let found = collect(&session.sql(&query))[0][0].as_i64().unwrap();
        assert!((found - distinct).abs() * 100 <= distinct * 15, "{found} for {distinct}");
    }
}
