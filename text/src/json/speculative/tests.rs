//! Runs against reading each line by itself.

use arrow::array::ArrayRef;
use firesteel_core::views::Text;
use firesteel_core::{DataType, Schema};
use jiff::tz::TimeZone;
use proptest::prelude::*;

use super::*;
use crate::cells::FormatOptions;
use crate::json::{Parser, Scanner, Shape};

/// All that comes of reading `text`, and how many lines were in runs.
fn read(text: &str, takes_runs: bool) -> ((ArrayRef, String), usize) {
    let fields = [("A", DataType::Float64), ("b", DataType::String), ("c", DataType::Boolean)];
    let format = FormatOptions::new(TimeZone::UTC);
    let mut parser = Parser::projecting(&Schema::new(fields), &[0, 1, 2], &format).unwrap();
    let (mut speculative, mut shape) = (SpeculativeScanner::default(), Shape::default());
    let (mut at, mut in_runs, mut faults) = (0, 0, Vec::new());
    while at < text.len() {
        if takes_runs && let Some(run) = speculative.run(text, at, 50) {
            if shape.add_run(&run) && parser.push_run(&run) {
                (at, in_runs) = (run.end(), in_runs + run.lines().len());
                continue;
            }
            speculative.back_off();
        }
        let (mut scanner, start) = (Scanner::new(text, at, false), Scanner::new(text, at, false));
        if scanner.skip().is_ok() && matches!(scanner.peek(), Some(b'\r' | b'\n')) {
            shape.add(&mut { start }).unwrap();
            parser.push(&mut { start }).unwrap();
        } else {
            faults.push(at);
        }
        at += text[at..].find('\n').unwrap() + 1;
    }
    let (rows, mismatches) = parser.finish(&Text::from(text.to_owned())).unwrap();
    ((rows, format!("{mismatches:?} {faults:?} {:?}", shape.fields(false))), in_runs)
}

fn line() -> impl Strategy<Value = [String; 4]> {
    let odd =
        r#"-?[0-9]{0,3}\.?[0-9]{0,2}([eE]-?1?)?|[0-9]{28,36}|NaN|nul|fals|truee|\[1\]|"\\?"| 1"#;
    let value = |usual: &'static str| prop_oneof![60 => usual, 6 => "null|", 1 => odd];
    let text = r#""[a,é:\}]{0,9}(x{50,70})?(\\n|\\")?""#;
    [value(r"-?[1-9][0-9]{0,9}(\.[0-9]{1,9})?|0"), value(text), value("true|false"), value("[1-9]")]
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(16))]

    #[test]
    fn runs_give_the_same_rows_types_and_faults(
        lines in prop::collection::vec(line(), 100..300),
        (space, ending) in (" ?", " ?\r?\n"),
        last_key in r"d|a key that is rather long|\\u00e9",
    ) {
        let mut text = String::new();
        for values in &lines {
            let members = ["a", "b", "c", &last_key].into_iter().zip(values);
            let members = members.filter(|(_, value)| !value.is_empty());
            let members: Vec<_> = members.map(|(key, it)| format!("\"{key}\":{space}{it}")).collect();
            text += &format!("{{{}}}{ending}", members.join(&format!(",{space}")));
        }
        prop_assert_eq!(read(&text, true).0, read(&text, false).0);
    }
}

#[test]
fn lines_that_lack_keys_are_regular_once_a_full_one_has_come() {
    let text = "{\"a\":1}\n".to_owned() + &"{\"a\":2,\"b\":\"x\"}\n{\"a\":3}\n".repeat(500);
    let (rows, in_runs) = read(&text, true);
    assert_eq!(rows, read(&text, false).0);
    assert!(in_runs > 900, "{in_runs}");
}

#[test]
fn the_last_of_two_keys_for_a_field_counts() {
    let text = "{\"b\":\"x\",\"b\":\"y\",\"a\":1,\"A\":2}\n".repeat(200);
    assert_eq!(read(&text, true), read(&text, false));
}
