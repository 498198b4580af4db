//! The cluster gives the answers that one machine gives.

use std::collections::HashSet;
use std::fs;
use std::time::Duration;

use firesteel::prelude::*;
use firesteel::{ErrorKind, TextStyle};

use crate::errors::assert_mentions;
use crate::processes::{self, Register, sign};
use crate::{eventually, local, output, program, spark, variable};

pub fn examples() {
    for call in [
        "word_count LICENSE --style dataframe",
        "word_count LICENSE --style rdd",
        "word_count LICENSE --style dataset --top 5",
        "word_count LICENSE --style sql --top 5",
        "word_rows LICENSE",
        "letter_count LICENSE 2",
        "longest_line LICENSE",
        "ip_count examples/data/access.log",
        "sales_report examples/data/sales",
        "kmeans examples/data/points.csv 3",
        "pagerank examples/data/links.txt --iterations 3",
    ] {
        let (name, arguments) = call.split_once(' ').unwrap();
        let mut example = program(&format!("examples/{name}"));
        example.args(arguments.split(' ')).env("FIRESTEEL_TASK_BYTES", "1");
        let on_spark = output(&mut example).unwrap_or_else(|error| panic!("{call}: {error}"));
        let here = output(example.env("FIRESTEEL_MASTER", "local")).unwrap();
        assert_eq!(rounded(&on_spark), rounded(&here), "{call}");
    }
}

/// The words of `text`. The last digits of a sum of floats depend on the order of its terms.
fn rounded(text: &str) -> Vec<String> {
    let words =
        text.split(['|', ' ', '\n']).filter(|word| !word.is_empty() && !word.starts_with("+-"));
    words.map(|word| word.parse().map_or(word.to_owned(), |x: f64| format!("{x:.9}"))).collect()
}

pub fn tpch() {
    let folder = tempfile::tempdir().unwrap();
    let mut generator = program("tpch");
    output(generator.args(["0.05", "--write"]).arg(folder.path()).env("FIRESTEEL_MASTER", "local"))
        .unwrap();
    let sessions = [spark(), local()];
    for name in
        ["region", "nation", "supplier", "customer", "part", "partsupp", "orders", "lineitem"]
    {
        for session in &sessions {
            let table = session.read().parquet(folder.path().join(format!("{name}.parquet")));
            table.create_or_replace_temp_view(name).unwrap();
        }
    }
    for number in 1..=22 {
        let query = fs::read_to_string(folder.path().join(format!("q{number:02}.sql"))).unwrap();
        let [on_spark, here] = sessions.each_ref().map(|session| {
            let rows = session.sql(&query).text_rows(TextStyle::Cast).unwrap();
            rows.collect::<Result<Vec<_>, _>>().unwrap()
        });
        assert_eq!(on_spark, here, "query {number}");
    }
}

pub fn rows_keep_their_order_and_a_limit_stops_early() {
    let numbers = spark().range(0..2_000_000).map(|n| {
        if n % 100_000 == 0 {
            println!("0\t0\t0\tend\tthis is not a row");
        }
        n.wrapping_mul(0x1234_5678_9abc_def1)
    });
    let mut expected: Vec<_> =
        (0..2_000_000i64).map(|n| n.wrapping_mul(0x1234_5678_9abc_def1)).collect();
    assert!(numbers.collect().unwrap() == expected);
    assert_eq!(numbers.take(3).unwrap(), expected[..3]);
    expected.sort_unstable();
    assert!(numbers.to_df().sort("value").typed::<i64>().collect().unwrap() == expected);
}

pub fn a_cache_is_read_again_and_released() {
    let register = Register::new();
    let numbers = spark().range(0..100_000).with(register.path(), |numbers, register| {
        numbers.map(move |n| {
            if n % 1000 == 0 {
                sign(&register);
            }
            *n
        })
    });
    let cached = numbers.cache().unwrap();
    let makers = register.workers().len();
    for _ in 0..2 {
        assert_eq!(cached.reduce(|a, b| a + b).unwrap(), Some(4_999_950_000));
    }
    assert!(makers > 0 && register.workers().len() == makers);

    let log = processes::folder().join("connect/log");
    let removals = || fs::read_to_string(&log).unwrap().matches("from persistence list").count();
    let before = removals();
    drop(cached);
    eventually(|| removals() > before);
}

/// Each round reads the one before twice, so a plan that held them all would double each time.
pub fn caches_build_on_caches() {
    let mut pairs = spark().range(0..1000).map(|n| (*n, 1i64)).cache().unwrap();
    for _ in 0..12 {
        pairs = pairs.union(&pairs).reduce_by_key(|a, b| a + b).cache().unwrap();
    }
    assert_eq!(pairs.filter(|(_, count)| *count == 1 << 12).count().unwrap(), 1000);
    let log = fs::read_to_string(processes::folder().join("connect/log")).unwrap();
    assert!(log.contains("checkpoint_command"), "the plans were never cut off");
}

pub fn a_job_is_deeper_than_one_statement() {
    let mut pairs = spark().range(0..1000).map(|n| (*n, 1i64));
    for _ in 0..15 {
        pairs = pairs.map(|(key, count)| (key + 1, count + 1)).reduce_by_key(|a, b| a + b);
    }
    let mut pairs = pairs.collect().unwrap();
    pairs.sort_unstable();
    assert!(pairs.into_iter().eq((15..1015).map(|key| (key, 16))));
}

pub fn workers_keep_to_the_budget() {
    let builder = Session::builder().master(variable("FIRESTEEL_MASTER")).task_bytes(1);
    let session = builder.memory(16 << 20).build().unwrap();
    let spilled = session.sql("select count(*) from (select distinct id * 7 from range(3000000))");
    assert_eq!(spilled.typed::<i64>().collect().unwrap(), [3_000_000]);
    let whole =
        session.sql("select size(collect_list(id)) from range(3000000) group by id div 100000000");
    let error = whole.collect().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Limit);
    assert_mentions(&error, &["memory budget"]);
}

pub fn a_query_runs_in_a_tokio_task() {
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    // The session is opened and released in there too.
    let query = async {
        crate::session(&variable("FIRESTEEL_MASTER")).range(0..10).map(|n| n * 2).collect()
    };
    let doubled = runtime.block_on(runtime.spawn(query)).unwrap().unwrap();
    assert_eq!(doubled, Vec::from_iter((0..20).step_by(2)));
}

pub fn a_keyless_full_join_and_a_row_index_are_spread() {
    let query = "select count(*), count(a.id), count(b.id), sum(a.id), sum(b.id)
                 from range(1000000) a full join range(200000) b
                 on a.id between b.id * 7 and b.id * 7 + 2";
    let plan = spark().sql(query).explain().unwrap();
    assert_mentions(&plan, &["Stage 2, 2 tasks", "by row id"]);
    assert_eq!(spark().sql(query).collect().unwrap(), local().sql(query).collect().unwrap());

    let indexed = spark().range(0..1_000_000).filter(|n| n % 3 == 0).rdd().zip_with_index();
    assert_mentions(&indexed.to_dataset().explain().unwrap(), &["Stage 2, 2 tasks"]);
    assert!(indexed.collect().unwrap().into_iter().eq((0..1_000_000).step_by(3).zip(0..)));
}

pub fn a_task_has_a_thread_for_each_of_its_cores() {
    let places = spark().range(0..1_000_000).filter(|n| n % 50_000 == 0).map(|_| {
        std::thread::sleep(Duration::from_millis(100));
        format!("{} {:?}", std::process::id(), std::thread::current().id())
    });
    let threads = HashSet::<String>::from_iter(places.collect().unwrap());
    assert_eq!(threads.len(), 2 * variable("TASK_CPUS").parse::<usize>().unwrap());
}

/// The workers have the server and its keys in their environment, from `.ci/s3`.
#[cfg(feature = "s3")]
pub fn s3() {
    let endpoint = std::env::var("TEST_S3_ENDPOINT").expect("run these tests through .ci/s3");
    assert_eq!(variable("AWS_ENDPOINT"), endpoint);
    assert_eq!(variable("AWS_ACCESS_KEY_ID"), variable("TEST_S3_ACCESS_KEY"));

    let url = format!("s3://test/cluster-{}", std::process::id());
    spark().range(0..300_000).write().format("parquet").save(&url).unwrap();
    let ids = spark().read().parquet(&url).typed::<i64>().map(|id| *id).collect().unwrap();
    assert!(ids.into_iter().eq(0..300_000));
}

#[cfg(feature = "delta")]
pub fn delta() {
    let folder = tempfile::tempdir().unwrap();
    let table = format!("delta.`{}/t`", folder.path().display());
    let script = format!(
        "create table {table} partitioned by (k) as select id, id % 2 k, 0 v from range(9000);
         merge into {table} t using (select id * 3 id, 0L k, 1 v from range(4000)) s on t.id = s.id
         when matched then update set * when not matched then insert *"
    );
    spark().execute(&script).unwrap();
    for session in [spark(), local()] {
        let totals = session.sql(&format!("select count(*), sum(v) from {table}"));
        assert_eq!(totals.typed::<(i64, i64)>().collect().unwrap(), [(10_000, 4000)]);
    }
}
