//! Several processes change one table at random, and are killed at random. Every version must be what
//! the committed operations make of a plain list, in the order of their commits.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, thread};

use fastrand::Rng;

use super::*;

const WRITERS: u64 = 3;
const LIVES: u64 = 5;
/// An operation's id has its process's number before this many places.
const OPERATIONS: u64 = 1000;

/// What an operation does follows from its id, which is also the value that it writes.
enum Operation {
    Append(Vec<i64>),
    Upsert(Vec<i64>),
    Delete(i64),
    Compact,
}

impl Operation {
    fn of(id: u64) -> Self {
        let mut random = Rng::with_seed(id);
        let keys = random.choose_multiple(0..30, 3);
        match random.u8(..10) {
            0..4 => Self::Append(keys),
            4..7 => Self::Upsert(keys),
            7..9 => Self::Delete(keys[0]),
            _ => Self::Compact,
        }
    }

    /// The history shows the id, in the user's metadata or at the end of the predicate.
    fn run(id: u64, session: &Session, path: &str) -> Result<()> {
        let rows = |keys: &[i64]| {
            format!(
                "select explode(array({})) k, {id}L v",
                format!("{keys:?}").trim_matches(['[', ']'])
            )
        };
        session.execute(&match &Self::of(id) {
            Self::Append(keys) => {
                return session
                    .sql(&rows(keys))
                    .write()
                    .mode(SaveMode::Append)
                    .option("userMetadata", id)
                    .delta(path);
            }
            Self::Upsert(keys) => format!(
                "merge into delta.`{path}` t using ({}) s on t.k = s.k and 0 < {id}
                 when matched then update set * when not matched then insert *",
                rows(keys)
            ),
            Self::Delete(key) => format!("delete from delta.`{path}` where k = {key} and 0 < {id}"),
            Self::Compact => format!("optimize delta.`{path}`"),
        })
    }

    fn apply(id: u64, rows: &mut Vec<(i64, i64)>) {
        let value = id as i64;
        match Self::of(id) {
            Self::Append(keys) => rows.extend(keys.into_iter().map(|key| (key, value))),
            Self::Upsert(keys) => {
                rows.iter_mut().filter(|(key, _)| keys.contains(key)).for_each(|row| row.1 = value);
                let new = Vec::from_iter(
                    keys.into_iter().map(|key| (key, value)).filter(|row| !rows.contains(row)),
                );
                rows.extend(new);
            }
            Self::Delete(deleted) => rows.retain(|(key, _)| *key != deleted),
            Self::Compact => {}
        }
        rows.sort_unstable();
    }
}

#[test]
#[ignore = "the test below runs it as a child process"]
fn writer() {
    let Ok((path, number)) =
        env::var("TEST_TABLE").and_then(|it| Ok((it, env::var("TEST_WRITER")?)))
    else {
        return;
    };
    let (session, first) = (Session::new(), number.parse::<u64>().unwrap() * OPERATIONS);
    for id in first..first + OPERATIONS {
        match Operation::run(id, &session, &path) {
            Ok(()) => println!("\nlanded {id}"),
            Err(error)
                if error.kind() == ErrorKind::Conflict
                    && !matches!(Operation::of(id), Operation::Append(_)) =>
            {
                println!("\nrefused {id}");
            }
            Err(error) => panic!("{error}"),
        }
    }
}

/// Kills a writer during one of its first operations, and gives what it has said.
fn live(lake: &Lake, number: u64) -> Vec<(String, u64)> {
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(["crashes::writer", "--exact", "--ignored", "--nocapture"]).stdout(Stdio::piped());
    let mut child = command
        .env("TEST_TABLE", lake.path())
        .env("TEST_WRITER", number.to_string())
        .spawn()
        .unwrap();
    let mut said = BufReader::new(child.stdout.take().unwrap()).lines().filter_map(|line| {
        line.ok()?.split_once(' ').and_then(|(word, id)| Some((word.to_owned(), id.parse().ok()?)))
    });
    let mut random = Rng::with_seed(number);
    let mut outcomes = Vec::from_iter(said.by_ref().take(random.usize(3..10)));
    thread::sleep(Duration::from_micros(random.u64(..40_000)));
    assert!(child.try_wait().unwrap().is_none(), "writer {number} failed");
    child.kill().and_then(|()| child.wait()).unwrap();
    outcomes.extend(said);
    outcomes
}

#[test]
fn every_version_agrees_with_a_model() {
    let lake = &Lake::new(
        "create table $t (k bigint, v bigint) tblproperties (delta.checkpointInterval = 4)",
    );
    let outcomes: Vec<_> = thread::scope(|scope| {
        let lives = |writer| {
            move || Vec::from_iter((1..=LIVES).flat_map(|life| live(lake, writer * LIVES + life)))
        };
        let writers = Vec::from_iter((0..WRITERS).map(|writer| scope.spawn(lives(writer))));
        writers.into_iter().flat_map(|writer| writer.join().unwrap()).collect()
    });
    let id = "try_cast(coalesce(userMetadata, regexp_extract(operationParameters['predicate'], '< ([0-9]+)')) as bigint)";
    let history = lake
        .session
        .sql(&lake.sql("describe history $t"))
        .select([firesteel::col("version"), firesteel::expr(id)]);
    let (mut model, mut committed) = (Vec::new(), BTreeSet::new());
    for (version, id) in history.sort("version").typed::<(i64, Option<i64>)>().collect().unwrap() {
        if let Some(id) = id {
            assert!(committed.insert(id as u64));
            Operation::apply(id as u64, &mut model);
        }
        let rows =
            lake.session.sql(&lake.sql(&format!("from $t version as of {version} order by k, v")));
        assert_eq!(rows.typed::<(i64, i64)>().collect().unwrap(), model, "version {version}");
    }
    assert!(committed.len() > 20);
    for (outcome, id) in outcomes {
        let may_do_nothing = matches!(Operation::of(id), Operation::Delete(_) | Operation::Compact);
        match outcome.as_str() {
            "landed" => assert!(committed.contains(&id) || may_do_nothing, "{id} is lost"),
            _ => assert!(!committed.contains(&id), "{id} was refused"),
        }
    }
}

#[test]
fn an_empty_commit_is_damage_and_a_damaged_checkpoint_is_passed_over() {
    let lake = Lake::new(
        "create table $t tblproperties (delta.checkpointInterval = 2) as select 0 a;
         insert into $t values (1); insert into $t values (2); insert into $t values (3); insert into $t values (4)",
    );
    for version in [4, 2] {
        fs::write(lake.commit_path(version).with_extension("checkpoint.parquet"), "torn").unwrap();
        assert_eq!(lake.rows("from $t"), ["0", "1", "2", "3", "4"]);
    }
    fs::write(lake.commit_path(3), "").unwrap();
    let error = lines(&lake.another().sql(&lake.sql("from $t"))).unwrap_err();
    assert!(error.message().contains("3.json is damaged"), "{error}");
}

#[test]
fn a_failed_first_write_excuses_only_its_own_files() {
    let lake = Lake::new("select 1");
    lake.refuses("create table $t as select 1 / id a from range(3)", "zero");
    for folder in ["a", "b"] {
        fs::create_dir_all(lake.path().join(folder)).unwrap();
    }
    fs::write(lake.path().join("b/mine.parquet"), "rows").unwrap();
    lake.refuses("create table $t as select 1 a", "mine.parquet");
    fs::remove_file(lake.path().join("b/mine.parquet")).unwrap();
    lake.run("create table $t as select 1 a");
    assert_eq!(lake.rows("from $t"), ["1"]);
}
