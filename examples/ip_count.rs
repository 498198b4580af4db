//! Counts the requests from each address in Apache access logs.
//!
//!     cargo run --release --example ip_count -- examples/data/access.log --top 10

use std::path::PathBuf;

use clap::Parser;
use firesteel::functions::{concat_ws, substring_index};
use firesteel::prelude::*;

/// Counts the lines of access logs by their first field.
#[derive(Parser)]
struct Args {
    /// Files, folders or globs.
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    /// Give only the N busiest addresses.
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// Write the counts to this folder, and not to standard output.
    #[arg(long, value_name = "DIR")]
    output: Option<PathBuf>,
}

fn main() -> firesteel::Result<()> {
    firesteel::serve_if_worker();
    let args = Args::parse();
    let requests = Session::new().read().text(args.paths).to_df();

    let mut ranked = requests
        .group_by(substring_index("value", " ", 1).alias("address"))
        .count()
        .filter_by(col("address").ne(""))
        .sort((col("count").desc(), "address"));
    if let Some(top) = args.top {
        ranked = ranked.limit(top);
    }
    let report = ranked.select(concat_ws("\t", ["address", "count"])).write().format("text");
    match args.output {
        Some(folder) => report.save(folder),
        None => report.print(),
    }
}
