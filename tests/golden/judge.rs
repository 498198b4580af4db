//! Decides whether a statement does what it did in Spark.

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};

use firesteel::{Error, ErrorKind, Result, Session, TextStyle};

use crate::cases::{Case, Expected};

/// Each line that is not a comment is a piece of the statements whose answers may differ.
const DIFFERENCES: &str = include_str!("differences.txt");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// The same rows and types, or an error where Spark has one.
    Passed,
    /// An error that says "not supported", for the statement or for a setting that it runs under.
    Unsupported,
    /// Another clear error, where Spark answers.
    Failed,
    /// An answer that differs in a documented way, or is not deterministic.
    Different,
    /// Any other answer, or an internal error.
    Wrong,
}

/// Runs the statements of one file in turn.
pub struct Judge {
    session: Session,
    /// The settings whose latest value the session refused.
    refused_settings: BTreeSet<String>,
}

struct Answer {
    types: Vec<String>,
    rows: Vec<String>,
}

impl Judge {
    pub fn new(session: Session) -> Self {
        Self { session, refused_settings: BTreeSet::new() }
    }

    /// The verdict, and what came out.
    pub fn run(&mut self, case: &Case) -> (Verdict, String) {
        let outcome =
            catch_unwind(AssertUnwindSafe(|| self.answer(&case.sql))).unwrap_or_else(|panic| {
                Err(Error::from_panic(ErrorKind::Internal, "the query", &*panic))
            });
        let verdict = match (&outcome, &case.expected) {
            (Err(error), _) if error.kind() == ErrorKind::Internal => Verdict::Wrong,
            (Err(_), Expected::Error(_)) => Verdict::Passed,
            (Ok(answer), Expected::Rows { columns, lines })
                if answer.has_types(columns) && answer.has_rows(lines, case.is_ordered()) =>
            {
                Verdict::Passed
            }
            _ if !self.refused_settings.is_empty() => Verdict::Unsupported,
            (Err(error), _) if error.kind() == ErrorKind::Unsupported => Verdict::Unsupported,
            (Err(_), _) => Verdict::Failed,
            _ if is_known_difference(case) => Verdict::Different,
            _ => Verdict::Wrong,
        };
        self.note_setting(case, outcome.is_ok());
        let got = match outcome {
            Ok(Answer { types, rows }) => format!("<{}> {}", types.join(","), rows.join(" | ")),
            Err(error) => error.message().to_owned(),
        };
        (verdict, got)
    }

    fn answer(&self, sql: &str) -> Result<Answer> {
        let frame = self.session.sql(sql);
        let types = frame.schema()?.iter().map(|field| field.data_type.to_string()).collect();
        let rows = frame.text_rows(TextStyle::Hive)?.map(|row| Ok(row?.join("\t")));
        Ok(Answer { types, rows: rows.collect::<Result<_>>()? })
    }

    fn note_setting(&mut self, case: &Case, is_accepted: bool) {
        let sql = case.one_line().to_lowercase();
        match sql.split([' ', '=']).collect::<Vec<_>>()[..] {
            ["set", key, _, ..] if !is_accepted => self.refused_settings.insert(key.to_owned()),
            ["set", key, _, ..] | ["reset", key] => self.refused_settings.remove(key),
            _ => false,
        };
    }
}

impl Answer {
    /// Names are not compared, and may hold any character, so the types are looked for in turn.
    fn has_types(&self, columns: &str) -> bool {
        // There is one type of time, which holds every precision.
        let columns = (0..=9).fold(format!("{columns},"), |text, digits| {
            text.replace(&format!(":time({digits})"), ":time")
        });
        let Some((last, others)) = self.types.split_last() else { return columns == "," };
        let rest = others
            .iter()
            .try_fold(&columns[..], |rest, own| Some(rest.split_once(&format!(":{own},"))?.1));
        rest.is_some_and(|rest| rest.ends_with(&format!(":{last},")))
    }

    /// The files keep neither blank lines nor all the spaces at the ends of a line.
    fn has_rows(&self, expected: &[String], is_ordered: bool) -> bool {
        let [own, expected] = [&self.rows, expected].map(|rows| {
            let lines = rows.iter().flat_map(|row| row.lines()).map(str::trim);
            let mut lines: Vec<_> = lines.filter(|line| !line.is_empty()).collect();
            if !is_ordered {
                lines.sort_unstable();
            }
            lines
        });
        own == expected
    }
}

fn is_known_difference(case: &Case) -> bool {
    let sql = case.one_line();
    DIFFERENCES.lines().any(|line| !line.is_empty() && !line.starts_with('#') && sql.contains(line))
}
