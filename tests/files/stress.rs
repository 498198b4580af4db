//! A seeded test of concurrent writers and readers with kills, for any store.
//!
//! The table is partitioned by `a` and `b`. A write has a number, and gives each `a` that it touches
//! `ROWS` rows of that number, in several files of two folders. So a reader must find, for each `a`,
//! all the rows of exactly one overwrite, and all or none of each append.

use std::collections::BTreeMap;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicI64, AtomicU64, Ordering::SeqCst};
use std::{env, thread};

use firesteel::Result;
use firesteel::prelude::*;

const WRITERS: i64 = 3;
const PARTITIONS: [i64; 3] = [0, 1, 2];
const ROWS: i64 = 400;
const KILLED: i32 = 9;

pub struct Stress {
    pub table: String,
    /// The name of an ignored test that calls [`serve`].
    pub child: &'static str,
    /// How readers and writers reach the store.
    pub options: Vec<(&'static str, String)>,
    pub environment: Vec<(&'static str, String)>,
    /// How many writes each writer makes.
    pub writes: i64,
    pub kill_one_in: i64,
}

/// A write as its parent saw it. Appends have negative numbers.
#[derive(Debug)]
struct Write {
    number: i64,
    partitions: Vec<i64>,
    /// Ticks of one counter, before its process started and after it ended.
    began: u64,
    ended: u64,
    was_killed: bool,
}

/// By `a`, the numbers of the writes whose rows are there.
type Contents = BTreeMap<i64, Vec<i64>>;

impl Stress {
    pub fn run(&self) {
        let (clock, is_done) = (AtomicU64::new(0), AtomicBool::new(false));
        let first = format!("insert overwrite t {}", rows(0, &PARTITIONS));
        let mut history = vec![self.write(0, PARTITIONS.to_vec(), &first, None, &clock)];
        thread::scope(|scope| {
            let clock = &clock;
            let writers: Vec<_> = (0..WRITERS)
                .map(|writer| scope.spawn(move || self.writer(writer, clock)))
                .collect();
            scope.spawn(|| {
                let mut successes = 0;
                while !is_done.load(SeqCst) {
                    successes += self.read_every_way();
                }
                assert!(successes > 0, "every read beside the writers failed");
            });
            let ends: Vec<_> = writers.into_iter().map(|writer| writer.join()).collect();
            is_done.store(true, SeqCst);
            history.extend(ends.into_iter().flat_map(|end| end.unwrap()));
        });
        assert!(history.iter().any(|write| write.was_killed));

        let contents = self.contents("", "true").unwrap();
        PARTITIONS.iter().for_each(|a| check_history(*a, &contents[a], &history));
        // The next write clears up after the killed ones, and changes nothing else.
        let last = "insert overwrite t partition (a = 9) values (1, 0)";
        self.write(1, vec![], last, None, &clock);
        assert_eq!(self.contents("", "a < 9").unwrap(), contents);
    }

    fn writer(&self, writer: i64, clock: &AtomicU64) -> Vec<Write> {
        let mut random = fastrand::Rng::with_seed(writer as u64);
        let write = |round: i64| {
            let (number, a) = (1 + round * WRITERS + writer, random.i64(0..3));
            let two = vec![a, (a + 1) % 3];
            let dynamic = "set spark.sql.sources.partitionOverwriteMode = dynamic";
            let (number, partitions, start) = match random.u8(0..8) {
                0 => (number, PARTITIONS.to_vec(), "insert overwrite t".to_owned()),
                1 | 2 => (number, two, format!("{dynamic}; insert overwrite t")),
                3 | 4 => (number, vec![a], format!("insert overwrite t partition (a = {a})")),
                _ => (-number, two, "insert into t".to_owned()),
            };
            let columns = if start.ends_with(')') { "n, b" } else { "*" };
            let rows = rows(number, &partitions);
            let script = format!("{start} select /*+ repartition(2) */ {columns} from ({rows})");
            let steps = (number % self.kill_one_in == 0).then(|| random.i64(0..8));
            self.write(number, partitions, &script, steps, clock)
        };
        (0..self.writes).map(write).collect()
    }

    /// Runs `script` in a process that dies after so many `steps` of its commit.
    fn write(
        &self,
        number: i64,
        partitions: Vec<i64>,
        script: &str,
        steps: Option<i64>,
        clock: &AtomicU64,
    ) -> Write {
        let create = "create table t (n bigint, a bigint, b bigint) using parquet";
        let script = format!("{create} partitioned by (a, b) location '{}'; {script}", self.table);
        let mut command = Command::new(env::current_exe().unwrap());
        command.args(["--exact", self.child, "--ignored"]).envs(self.environment.clone());
        command.env("STRESS_SCRIPT", &script).env("STRESS_STEPS", steps.unwrap_or(-1).to_string());
        command.env("FIRESTEEL_MASTER", if number % 4 == 1 { "local-cluster" } else { "local" });

        let began = clock.fetch_add(1, SeqCst);
        let output = command.output().unwrap();
        let was_killed = output.status.code() == Some(KILLED);
        let printed = String::from_utf8_lossy(&output.stdout);
        assert!(was_killed || output.status.success(), "{script}: {printed}");
        Write { number, partitions, began, ended: clock.fetch_add(1, SeqCst), was_killed }
    }

    /// A reader may fail, as when a file is deleted under it, but may see no half of a write.
    /// Gives the number of reads that succeeded.
    fn read_every_way(&self) -> usize {
        let mut successes = 0;
        for (path, filter, partitions) in
            [("", "true", 3), ("", "a > 0", 2), ("/a=1", "true", 1), ("/*/*/*.parquet", "true", 3)]
        {
            if let Ok(contents) = self.contents(path, filter) {
                assert_eq!(contents.len(), partitions, "{path} {filter}: {contents:?}");
                successes += 1;
            }
        }
        successes
    }

    fn contents(&self, path: &str, filter: &str) -> Result<Contents> {
        let session = Session::builder().warehouse("memory").threads(2).build()?;
        let reader =
            session.read().options_from(self.options.clone()).option("basePath", &self.table);
        let table = reader.schema("n bigint, a bigint").parquet(format!("{}{path}", self.table));
        table.filter_by(expr(filter)).create_or_replace_temp_view("t")?;
        let mut contents = Contents::new();
        for row in
            session.sql("select a, n, count(*) c from t group by all order by all").collect()?
        {
            assert_eq!(row.get::<i64>("c"), ROWS, "{path}: {row:?}");
            contents.entry(row.get("a")).or_default().push(row.get("n"));
        }
        for numbers in contents.values() {
            assert_eq!(numbers.iter().filter(|it| **it >= 0).count(), 1, "{path}: {contents:?}");
        }
        Ok(contents)
    }
}

fn rows(number: i64, partitions: &[i64]) -> String {
    let array = format!("{partitions:?}").replace('[', "array(").replace(']', ")");
    format!("select {number} n, explode({array}) a, id div 7 % 2 b from range({ROWS})")
}

/// Checks that some order of the commits, within the times of their processes, leaves `numbers`.
fn check_history(a: i64, numbers: &[i64], history: &[Write]) {
    let writes = || history.iter().filter(|write| write.partitions.contains(&a));
    let base = writes().find(|write| numbers.last() == Some(&write.number)).unwrap();
    for write in writes().filter(|write| write.number != base.number) {
        if numbers.contains(&write.number) {
            assert!(base.began < write.ended, "{write:?} outlived {base:?}");
        } else if !write.was_killed {
            assert!(write.began < base.ended, "{write:?} is lost, though it followed {base:?}");
        }
    }
}

/// The child's side. It exits with no destructor run, as a killed process does.
pub fn serve() {
    let Ok(script) = env::var("STRESS_SCRIPT") else { return };
    let steps = AtomicI64::new(env::var("STRESS_STEPS").unwrap().parse().unwrap());
    let session = Session::builder().warehouse("memory").threads(2).build().unwrap();
    let session = session.with_io_hook(Arc::new(move |step| {
        let is_in_commit = ["lock", "journal", "rename", "remove", "stamp"].contains(&step);
        if is_in_commit && steps.fetch_sub(1, SeqCst) == 0 {
            std::process::exit(KILLED);
        }
        Ok(())
    }));
    session.execute(&script).unwrap();
}
