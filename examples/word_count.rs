//! Counts the words of text files, in any of Firesteel's four styles.
//!
//!     cargo run --release --example word_count -- README.md --top 10

use std::path::PathBuf;

use clap::{Parser, ValueEnum};
use firesteel::Result;
use firesteel::functions::{concat_ws, explode, split};
use firesteel::prelude::*;

/// Counts words, which are runs of ASCII letters and digits.
#[derive(Parser)]
struct Args {
    /// Files, folders or globs.
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    /// Which API does the counting.
    #[arg(long, default_value = "dataframe")]
    style: Style,
    /// Give only the N most frequent words.
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// Write the counts to this folder, and not to standard output.
    #[arg(long, value_name = "DIR")]
    output: Option<PathBuf>,
}

#[derive(Clone, ValueEnum)]
enum Style {
    Rdd,
    Dataset,
    Dataframe,
    Sql,
}

fn main() -> Result<()> {
    firesteel::serve_if_worker();
    let args = Args::parse();
    let lines = Session::new().read().text(args.paths);
    let counts = match args.style {
        Style::Rdd => with_rdd(&lines.rdd()).to_df(),
        Style::Dataset => with_dataset(&lines).to_df(),
        Style::Dataframe => with_dataframe(&lines.to_df()),
        Style::Sql => with_sql(&lines.to_df())?,
    };

    let mut ranked =
        counts.with_column_names(["word", "count"]).sort((col("count").desc(), "word"));
    if let Some(top) = args.top {
        ranked = ranked.limit(top);
    }
    let report = ranked.select(concat_ws("\t", ["word", "count"])).write().format("text");
    match args.output {
        Some(folder) => report.save(folder),
        None => report.print(),
    }
}

/// A view of each line is split, and from there closures pass owned values along.
fn with_rdd(lines: &Rdd<String>) -> Rdd<(String, i64)> {
    lines.flat_map_view(view!(|line| words(line))).map(|word| (word, 1)).reduce_by_key(|a, b| a + b)
}

/// A closure borrows each line and emits borrowed words, so nothing is allocated for either.
fn with_dataset(lines: &Dataset<String>) -> Dataset<(String, i64)> {
    lines
        .flat_map_into(|line, out| out.extend(words(line).map(|word| (word, 1i64))))
        .reduce_by_key(|a, b| a + b)
}

/// Built-in functions work on whole columns, which is fastest.
fn with_dataframe(lines: &DataFrame) -> DataFrame {
    lines
        .select(explode(split("value", "[^a-zA-Z0-9]")).alias("word"))
        .filter_by(col("word").ne(""))
        .group_by("word")
        .count()
}

/// SQL builds the same plan as the DataFrame.
fn with_sql(lines: &DataFrame) -> Result<DataFrame> {
    lines.create_or_replace_temp_view("lines")?;
    Ok(lines.session().sql(
        "select word, count(*)
         from (select explode(split(value, '[^a-zA-Z0-9]')) as word from lines)
         where word != ''
         group by word",
    ))
}

fn words(line: &str) -> impl Iterator<Item = &str> {
    firesteel::tokens(line, |c| !c.is_ascii_alphanumeric())
}
