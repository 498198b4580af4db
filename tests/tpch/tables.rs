//! The eight tables, as DataFrames that generate their rows when they are run.

use firesteel::{DataFrame, Session, expr};
use tpchgen::generators::*;

/// How many pieces of a large table are generated side by side.
const PARTS: i32 = 16;

const MONEY: &str = "decimal(15,2)";

pub fn generate(session: &Session, scale: f64) -> [(&'static str, DataFrame); 8] {
    macro_rules! table {
        ($name:literal, $generator:ident, $parts:expr, $prefix:literal, $columns:literal) => {{
            let parts = session.dataset(1..=$parts).repartition($parts as usize);
            let rows = move |part: &i32| $generator::new(scale, *part, $parts).into_iter();
            let lines = parts.flat_map(move |part| rows(part).map(|row| row.to_string()));
            ($name, parse(&lines.to_df(), $prefix, &format!($columns)))
        }};
    }
    [
        table!("region", RegionGenerator, 1, "r", "regionkey:bigint name comment"),
        table!("nation", NationGenerator, 1, "n", "nationkey:bigint name regionkey:bigint comment"),
        table!(
            "supplier",
            SupplierGenerator,
            1,
            "s",
            "suppkey:bigint name address nationkey:bigint phone acctbal:{MONEY} comment"
        ),
        table!(
            "customer",
            CustomerGenerator,
            PARTS,
            "c",
            "custkey:bigint name address nationkey:bigint phone acctbal:{MONEY} mktsegment comment"
        ),
        table!(
            "part",
            PartGenerator,
            PARTS,
            "p",
            "partkey:bigint name mfgr brand type size:int container retailprice:{MONEY} comment"
        ),
        table!(
            "partsupp",
            PartSuppGenerator,
            PARTS,
            "ps",
            "partkey:bigint suppkey:bigint availqty:int supplycost:{MONEY} comment"
        ),
        table!(
            "orders",
            OrderGenerator,
            PARTS,
            "o",
            "orderkey:bigint custkey:bigint orderstatus totalprice:{MONEY} orderdate:date \
             orderpriority clerk shippriority:int comment"
        ),
        table!(
            "lineitem",
            LineItemGenerator,
            PARTS,
            "l",
            "orderkey:bigint partkey:bigint suppkey:bigint linenumber:int quantity:{MONEY} \
             extendedprice:{MONEY} discount:{MONEY} tax:{MONEY} returnflag linestatus \
             shipdate:date commitdate:date receiptdate:date shipinstruct shipmode comment"
        ),
    ]
}

/// Splits lines at `|` into `columns`, each written as `name:type`, or just `name` for text.
fn parse(lines: &DataFrame, prefix: &str, columns: &str) -> DataFrame {
    let columns = columns.split(' ').enumerate().map(|(at, column)| {
        let (name, data_type) = column.split_once(':').unwrap_or((column, "string"));
        expr(&format!("cast(split(value, '[|]')[{at}] as {data_type}) as {prefix}_{name}"))
    });
    lines.select(columns.collect::<Vec<_>>())
}
