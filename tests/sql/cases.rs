//! Runs the files in `cases/`, each in a session of its own and under several settings.
//!
//! A file is blocks with blank lines between them. A block is a statement, and then one of:
//!
//! - nothing, if it must just succeed;
//! - `----` and its rows, sorted as text, or `---- ordered` and its rows in their order;
//! - `---- typed`, its columns with their types, and its rows;
//! - `---- error` and a part of the message.

use firesteel::{DataFrame, ErrorKind, Field, Result, Session};

use super::lines;

macro_rules! files {
    ($($name:ident),* $(,)?) => {$(
        #[test]
        fn $name() {
            let file = include_str!(concat!("cases/", stringify!($name), ".test"));
            run(file);
            run_damaged(file);
        }
    )*};
}

files! {
    arithmetic, math, strings, chars, nanoseconds, unsigned, zone_names,
    aggregates, as_of_joins, collections, commands, dates, generators, grouping, hard_cases, joins, json, literals, names, operators, ordering, pipes,
    recursion, refusals, reshaping, set_operations, subqueries, time_windows, windows,
}

fn run(file: &str) {
    let session = || crate::builder().time_zone("UTC");
    let settings = [
        ("the defaults", session()),
        ("the optimizer off", session().optimizer(false)),
        ("tiny batches", session().batch_rows(2).threads(3)),
    ];
    for (title, builder) in settings {
        let session = builder.build().unwrap();
        let failures: Vec<_> =
            file.split("\n\n").filter_map(|block| check(&session, block)).collect();
        assert!(failures.is_empty(), "with {title}:\n\n{}", failures.join("\n\n"));
    }
}

/// Leaves out each word of each query in turn. That may fail, but only with a proper error.
fn run_damaged(file: &str) {
    let session = crate::builder().threads(1).build().unwrap();
    for block in file.split("\n\n") {
        let statement = parts(block).0;
        let words: Vec<_> = statement.split_inclusive([' ', '(', ')', ',']).collect();
        for gap in 0..words.len() {
            let damaged = [&words[..gap], &words[gap + 1..]].concat().concat();
            if statement.starts_with("select")
                && let Err(error) = session.sql(&damaged).run()
            {
                assert_ne!(error.kind(), ErrorKind::Internal, "{damaged}\n{error}");
            }
        }
        _ = session.sql(&statement);
    }
}

/// The statement of a block, and what follows its `----`.
fn parts(block: &str) -> (String, &str) {
    let (statement, expectation) = block.split_once("\n----").unwrap_or((block, ""));
    let lines: Vec<_> = statement.lines().filter(|line| !line.starts_with('#')).collect();
    (lines.join("\n"), expectation)
}

/// What is wrong with the result of a block, if anything is.
fn check(session: &Session, block: &str) -> Option<String> {
    let (statement, expectation) = parts(block);
    let (kind, expected) = expectation.split_once('\n').unwrap_or((expectation, ""));
    let actual = result(&session.sql(&statement), kind == " typed", kind == " ordered");
    let is_right = match (&actual, kind) {
        (Err(error), " error") => error.message().contains(expected.trim_end()),
        (Ok(_), " error") | (Err(_), _) => false,
        (Ok(actual), _) => actual.iter().eq(expected.lines()),
    };
    let actual = actual.map_or_else(|error| error.to_string(), |rows| rows.join("\n"));
    (!is_right).then(|| format!("{block}\n---- but gave\n{actual}"))
}

fn result(frame: &DataFrame, is_typed: bool, is_ordered: bool) -> Result<Vec<String>> {
    let mut rows = lines(frame)?;
    if !is_ordered {
        rows.sort();
    }
    if is_typed {
        let column = |field: &Field| format!("{}: {}", field.name, field.data_type);
        rows.insert(0, frame.schema()?.iter().map(column).collect::<Vec<_>>().join(" | "));
    }
    Ok(rows)
}
