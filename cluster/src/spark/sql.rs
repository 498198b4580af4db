//! A job as Spark SQL, in which each stage is a `TRANSFORM` that starts workers.
//!
//! Nothing of a user's gets into this text. It is made of numbers, hashes and UUIDs.

use std::ops::Range;

use firesteel_functions::murmur3;
use uuid::Uuid;

use crate::worker::rows::{INPUT_COLUMNS, OUTPUT_COLUMNS, kind};
use crate::worker::{FINISHED, FLAG, FOLDER_VARIABLE};

/// The default depends on whether Hive is installed.
const TABS: &str = "ROW FORMAT DELIMITED FIELDS TERMINATED BY '\t'";
const HASH_SEED: u32 = 42;

/// The user's program, as it lies on the executors.
pub(super) struct Program {
    /// The server's id of the session.
    pub folder: Uuid,
    /// Its name in the folder.
    pub hash: String,
}

/// The rows for one side of a stage.
pub(super) struct Feed {
    /// A query or a view that has [`OUTPUT_COLUMNS`].
    pub rows: String,
    /// Whether each task's rows are a partition already, and in order.
    pub is_arranged: bool,
}

impl Program {
    /// A query for the rows that the tasks of a stage write, given the worker's `arguments`.
    pub fn stage(&self, arguments: &str, tasks: usize, feeds: &[Feed]) -> String {
        // The shell outlives the worker and holds its pipe open. Otherwise Spark could see the end of
        // the output before the exit status, and would take that for success.
        let command = format!(
            "{} {arguments}; s=$?; exit $((s == {FINISHED} ? 0 : s ? s : 1))",
            self.command()
        );
        // A task that is cancelled goes on reading for as long as rows come, and then leaves its
        // process running. So it checks at each heartbeat, signals to the worker, and fails.
        format!(
            "(SELECT * FROM (SELECT TRANSFORM({INPUT_COLUMNS}) {TABS} USING '{command}' \
             AS ({OUTPUT_COLUMNS}) {TABS} FROM {input}) \
             WHERE CASE WHEN kind != '{heartbeat}' THEN true \
             WHEN java_method('java.lang.Thread', 'interrupted') = 'true' THEN raise_error(\
             'cancelled ' || java_method('org.apache.hadoop.fs.FileUtil', 'symLink', 'stop', body)\
             ) END)",
            input = input(tasks, feeds),
            heartbeat = kind::HEARTBEAT,
        )
    }

    /// A query that starts the program once in every slot. Each row has a name for the executor,
    /// its system, and what the program printed.
    pub fn probe(&self) -> String {
        let start = format!("{} 2>&1 || echo \"exit status $?\"", self.command());
        let printed = format!(r#""$( ({start}) | tr "\t\r\n" " ")""#);
        let report = format!(r#"printf "%s\t%s\t%s\n" "$HOSTNAME $PPID" "$(uname -sm)" {printed}"#);
        // A range has a partition for each slot, and ids count from a multiple of 2^33 in each.
        format!(
            "SELECT TRANSFORM(id) {TABS} USING r'cat >/dev/null; {report}' \
             AS (executor string, system string, printed string) {TABS} \
             FROM range(16384) WHERE monotonically_increasing_id() % 8589934592 = 0"
        )
    }

    fn command(&self) -> String {
        let Self { folder, hash } = self;
        format!("{FOLDER_VARIABLE}={folder} ./{folder}/{hash} {FLAG}")
    }
}

/// The rows of the view of a table, as the expression `text`, for the `receivers` among so many
/// `tasks`. Each of Spark's partitions goes whole to one task, which thus sees one attempt at it.
pub(super) fn table_rows(view: &str, text: &str, receivers: &Range<usize>, tasks: usize) -> Feed {
    let rows = format!(
        "(SELECT {first} + spark_partition_id() % {count} AS receiver, 0 AS sender, \
         monotonically_increasing_id() AS place, '{row}' AS kind, {text} AS body FROM {view} \
         UNION ALL SELECT int(id), 0, {last}, '{end}', '' FROM range(0, {tasks}, 1, 1))",
        first = receivers.start,
        count = receivers.len(),
        row = kind::ROW,
        last = i64::MAX,
        end = kind::END,
    );
    Feed { rows, is_arranged: false }
}

/// A query whose partitions are the input of each task.
fn input(tasks: usize, feeds: &[Feed]) -> String {
    let side = |(side, Feed { rows, .. }): (usize, &Feed)| {
        format!("SELECT receiver, {side} AS side, sender, place, kind, body FROM {rows}")
    };
    let mut parts: Vec<_> = feeds.iter().enumerate().map(side).collect();
    if feeds.is_empty() {
        parts.push(format!(
            "SELECT int(id) AS receiver, 0 AS side, 0 AS sender, 0 AS place, '{}' AS kind, \
             '' AS body FROM range(0, {tasks}, 1, {tasks})",
            kind::START
        ));
    }
    let all = parts.join(" UNION ALL ");
    if parts.len() == 1 && feeds.iter().all(|feed| feed.is_arranged) {
        return format!("({all})");
    }
    // Spark merges the partitions of a plain DISTRIBUTE BY, but keeps those of this hint.
    let keys = partition_keys(tasks).iter().map(u32::to_string).collect::<Vec<_>>().join(",");
    format!(
        "(SELECT /*+ REPARTITION({tasks}, key) */ * \
         FROM (SELECT *, array({keys})[receiver] AS key FROM ({all})) SORT BY side, sender, place)"
    )
}

/// For each partition, an `int` that Spark's hash sends there.
fn partition_keys(partitions: usize) -> Vec<u32> {
    let mut keys = vec![None; partitions];
    let mut missing = partitions;
    let mut key = 0u32;
    while missing > 0 {
        let hash = murmur3(HASH_SEED, &key.to_le_bytes()) as i32;
        let found = &mut keys[i64::from(hash).rem_euclid(partitions as i64) as usize];
        missing -= usize::from(found.is_none());
        found.get_or_insert(key);
        key += 1;
    }
    keys.into_iter().flatten().collect()
}
