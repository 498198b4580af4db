//! Runs Spark's golden query files and function examples, and reports the share that pass.
//!
//! ```text
//! golden FOLDER [FILTER]
//! ```
//!
//! The folder holds `spark-sql/queries/**/*.sql.out` and `spark-sql/functions/*.json`. With a
//! filter, only the files whose path contains it run, and each case that does not pass is shown.
//! The run fails if a share is under its floor, or a wrong answer is not in `differences.txt`.

mod cases;
mod judge;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use firesteel::{BoxError, Session};

use crate::cases::{Case, Expected};
use crate::judge::{Judge, Verdict};

struct Suite {
    folder: &'static str,
    extension: &'static str,
    read: fn(&str) -> Result<Vec<Case>, BoxError>,
    /// The least percentage of the statements that Spark answers which must pass.
    floor: f64,
}

const SUITES: [Suite; 2] = [
    Suite { folder: "queries", extension: "out", read: cases::from_golden_file, floor: 96.5 },
    Suite { folder: "functions", extension: "json", read: cases::from_examples, floor: 92.0 },
];

const TIME_ZONE: &str = "America/Los_Angeles";
/// The tables that Spark's own runner provides.
const SET_UP: &str = "
    CREATE VIEW testdata AS SELECT int(id) AS key, string(id) AS value FROM range(1, 101);
    CREATE VIEW arraydata AS SELECT a AS arraycol, array(a) AS nestedarraycol
        FROM VALUES array(1, 2, 3), array(2, 3, 4) AS t(a);
    CREATE VIEW mapdata AS SELECT map_from_entries(
        transform(sequence(1, 6 - int(id)), key -> (key, chr(96 + key) || id))) AS mapcol
        FROM range(1, 6)";

fn main() -> Result<ExitCode, BoxError> {
    let mut arguments = std::env::args().skip(1);
    let root =
        PathBuf::from(arguments.next().ok_or("usage: golden FOLDER [FILTER]")?).join("spark-sql");
    let filter = arguments.next();
    if !root.is_dir() {
        println!("skipped: there is no folder {}", root.display());
        return Ok(ExitCode::SUCCESS);
    }
    let mut is_good = true;
    for suite in &SUITES {
        let mut total = Tally::default();
        for path in files(&root.join(suite.folder), suite.extension)? {
            let name = path.strip_prefix(&root)?.display().to_string();
            if filter.as_ref().is_none_or(|filter| name.contains(filter)) {
                let cases = (suite.read)(&String::from_utf8_lossy(&std::fs::read(&path)?))?;
                let tally = run(&name, &cases, filter.is_some(), &mut total)?;
                println!("{tally}  {name}");
            }
        }
        if total.answered > 0 {
            println!(
                "{total}  all {}: {:.1}% pass, floor {}%\n",
                suite.folder,
                total.share(),
                suite.floor
            );
            is_good &= total.wrong == 0 && (filter.is_some() || total.share() >= suite.floor);
        }
    }
    Ok(if is_good { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Runs one file in a session of its own, and adds its counts to `total`.
fn run(name: &str, cases: &[Case], shows_all: bool, total: &mut Tally) -> Result<Tally, BoxError> {
    let session = Session::builder().warehouse("memory").time_zone(TIME_ZONE).build()?;
    session.execute(SET_UP)?;
    let (mut judge, mut tally) = (Judge::new(session), Tally::default());
    for case in cases {
        let (verdict, got) = judge.run(case);
        tally.count(case, verdict);
        total.count(case, verdict);
        if verdict == Verdict::Wrong || (shows_all && verdict != Verdict::Passed) {
            println!(
                "{verdict:?} in {name}: {}\n  Spark: {}\n  got:   {got}",
                case.one_line(),
                case.expected
            );
        }
    }
    Ok(tally)
}

fn files(folder: &Path, extension: &str) -> std::io::Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for entry in std::fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            found.extend(files(&path, extension)?);
        } else if path.extension().is_some_and(|own| own == extension) {
            found.push(path);
        }
    }
    found.sort();
    Ok(found)
}

#[derive(Default)]
struct Tally {
    /// The statements that Spark answers, and how many of them pass.
    answered: usize,
    passed: usize,
    /// The statements that fail in Spark, and how many of them fail here too.
    errors: usize,
    raised: usize,
    refused: usize,
    different: usize,
    wrong: usize,
}

impl Tally {
    fn count(&mut self, case: &Case, verdict: Verdict) {
        let (all, passed) = match case.expected {
            Expected::Rows { .. } => (&mut self.answered, &mut self.passed),
            Expected::Error(_) => (&mut self.errors, &mut self.raised),
        };
        *all += 1;
        *match verdict {
            Verdict::Passed => passed,
            Verdict::Unsupported | Verdict::Failed => &mut self.refused,
            Verdict::Different => &mut self.different,
            Verdict::Wrong => &mut self.wrong,
        } += 1;
    }

    fn share(&self) -> f64 {
        100.0 * self.passed as f64 / self.answered as f64
    }
}

impl std::fmt::Display for Tally {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { answered, passed, errors, raised, refused, different, wrong } = self;
        write!(f, "answers {passed:4}/{answered:<4} errors {raised:3}/{errors:<3} ")?;
        write!(f, "refused {refused:3}  known differences {different:2}  wrong {wrong:2}")
    }
}
