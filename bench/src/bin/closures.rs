//! Filters, maps and groups structs: by closures of `&T`, by closures of views, by typed columns, and
//! with rayon from a `Vec`. It prints the best seconds of each, a job to a line.
//!
//! Usage: `closures REPEATS narrow`, or `closures REPEATS LINEITEM.parquet`

use std::hash::Hash;
use std::time::Instant;

use ahash::AHashMap;
use firesteel::Result;
use firesteel::prelude::*;
use firesteel_bench::random;
use rayon::prelude::*;

const ORDERS: u64 = 10_000_000;

#[derive(Encoder)]
struct Order {
    id: i64,
    customer: i64,
    city: String,
    price: f64,
    quantity: i32,
}

#[derive(Encoder)]
struct LineItem {
    orderkey: i64,
    partkey: i64,
    suppkey: i64,
    quantity: f64,
    price: f64,
    discount: f64,
    tax: f64,
    flag: String,
    status: String,
    instructions: String,
    mode: String,
    comment: String,
}

/// The number of groups and their grand total.
type Answer = (usize, f64);

fn main() -> Result<(), firesteel::BoxError> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [repeats, input] = &arguments[..] else { return Err("expected REPEATS INPUT".into()) };
    let folder = std::env::temp_dir().join(format!("closures-{}", std::process::id()));
    let bench = Bench { repeats: repeats.parse()?, file: folder.join("rows.parquet") };
    let outcome = if input == "narrow" { orders(&bench) } else { line_items(&bench, input) };
    std::fs::remove_dir_all(folder)?;
    Ok(outcome?)
}

fn orders(bench: &Bench) -> Result<()> {
    let order = |id| Order {
        id: id as i64,
        customer: random(id, 0, 1_000_000) as i64,
        city: format!("city{}", random(id, 1, 100)),
        price: random(id, 2, 10_000) as f64 / 100.0,
        quantity: random(id, 3, 50) as i32,
    };
    let rows: Vec<_> = (0..ORDERS).map(order).collect();
    let is_large = |o: &Order| o.price > 50.0;
    let amount = |o: &Order| o.price * f64::from(o.quantity);

    for (source, all) in bench.sources(&rows)? {
        let (plain, views) = (all.filter(is_large), all.filter_view(view!(|o| o.price > 50.0)));
        let typed = all.filter_by(|o| o.price.gt(50.0));
        macro_rules! race_by {
            ($key:ident, $groups:literal, $by_hand:expr) => {
                bench.race(
                    &format!("5 fields {source}, by {}", $groups),
                    plain.flat_map_into(move |o, out| out.push((&o.$key, amount(o)))),
                    views.map_view(view!(|o| (o.$key, o.price * f64::from(o.quantity)))),
                    typed.group_by(|o| o.$key).agg(|o| sum(o.price * o.quantity.cast::<f64>())),
                    || by_hand(&rows, is_large, |o| ($by_hand(&o.$key), amount(o))),
                )?
            };
        }
        race_by!(city, "100 strings", String::as_str);
        race_by!(quantity, "50 ints", i32::clone);
        race_by!(customer, "1M ints", i64::clone);
    }
    Ok(())
}

fn line_items(bench: &Bench, path: &str) -> Result<()> {
    let columns = [
        "l_orderkey as orderkey",
        "l_partkey as partkey",
        "l_suppkey as suppkey",
        "double(l_quantity) as quantity",
        "double(l_extendedprice) as price",
        "double(l_discount) as discount",
        "double(l_tax) as tax",
        "l_returnflag as flag",
        "l_linestatus as status",
        "l_shipinstruct as instructions",
        "l_shipmode as mode",
        "l_comment as comment",
    ];
    let table = Session::new().read().parquet(path).select(columns.map(expr));
    let rows = table.typed::<LineItem>().collect()?;
    let is_large = |l: &LineItem| l.quantity > 25.0;

    for (source, all) in bench.sources(&rows)? {
        bench.race(
            &format!("12 fields {source}, by 7 strings"),
            all.filter(is_large).flat_map_into(|l, out| out.push((&l.mode, l.price * l.quantity))),
            (all.filter_view(view!(|l| l.quantity > 25.0)))
                .map_view(view!(|l| (l.mode, l.price * l.quantity))),
            (all.filter_by(|l| l.quantity.gt(25.0)).group_by(|l| l.mode))
                .agg(|l| sum(l.price * l.quantity)),
            || by_hand(&rows, is_large, |l| (l.mode.as_str(), l.price * l.quantity)),
        )?;
    }
    Ok(())
}

/// The totals from one hash map for each thread.
fn by_hand<'a, T: Sync, K: Hash + Eq + Send>(
    rows: &'a [T],
    keep: impl Fn(&T) -> bool + Sync,
    pair: impl Fn(&'a T) -> (K, f64) + Sync,
) -> Answer {
    let add = |mut sums: AHashMap<K, f64>, (key, amount)| {
        *sums.entry(key).or_default() += amount;
        sums
    };
    let shares = rows.par_chunks(rows.len().div_ceil(rayon::current_num_threads()));
    let sums = shares
        .map(|share| share.iter().filter(|row| keep(row)).map(&pair).fold(AHashMap::new(), add));
    let sums = sums.reduce_with(|all, more| more.into_iter().fold(all, add)).unwrap_or_default();
    (sums.len(), sums.values().sum())
}

struct Bench {
    repeats: u32,
    file: std::path::PathBuf,
}

impl Bench {
    /// The rows in a cache, and in a Parquet file.
    fn sources<T: RowType>(&self, rows: &[T]) -> Result<[(&'static str, Dataset<T>); 2]> {
        let session = Session::new();
        let cached = session.dataset(rows).cache()?;
        cached.write().save(&self.file)?;
        Ok([("cached", cached), ("from Parquet", session.read().parquet(&self.file).typed())])
    }

    /// Times the totals of the pairs that two kinds of closure make, those of `typed`, and `by_hand`.
    fn race<K: Encoder>(
        &self,
        job: &str,
        plain: Dataset<(K, f64)>,
        views: Dataset<(K, f64)>,
        typed: Dataset<(K, f64)>,
        by_hand: impl Fn() -> Answer,
    ) -> Result<()> {
        let [plain, views] = [plain, views].map(|pairs| pairs.reduce_by_key(|a, b| a + b));
        let mut best = [f64::MAX; 4];
        let mut time =
            |at: usize, start: Instant| best[at] = best[at].min(start.elapsed().as_secs_f64());
        for _ in 0..=self.repeats {
            let start = Instant::now();
            let (groups, total) = by_hand();
            time(3, start);
            for (at, sums) in [&plain, &views, &typed].into_iter().enumerate() {
                let start = Instant::now();
                let sums = sums.collect()?;
                let found: f64 = sums.iter().map(|sum| sum.1).sum();
                time(at, start);
                assert!(sums.len() == groups && (found / total - 1.0).abs() < 1e-9, "{job}");
            }
        }
        println!("{job}\t{}", best.map(|seconds| seconds.to_string()).join("\t"));
        Ok(())
    }
}
