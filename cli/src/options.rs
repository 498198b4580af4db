//! The options that `sql` and `shell` share.

use std::path::PathBuf;

use clap::Args;
use firesteel::io::FileFormat;
use firesteel::{Result, Session};

use crate::format::Format;

/// The path that stands for standard input.
pub const STDIN: &str = "-";

#[derive(Args)]
#[command(next_help_heading = "Tables")]
pub struct TableOptions {
    /// Name a file, folder, glob or URL as a table, or with - standard input (repeatable)
    #[arg(long = "table", value_name = "NAME=PATH", value_parser = parse_table)]
    pub tables: Vec<(String, String)>,
    /// The format of standard input: csv, tsv, json, text, parquet or ipc
    #[arg(long, value_name = "FORMAT", default_value = "csv", value_parser = FileFormat::named)]
    pub stdin_format: FileFormat,
}

#[derive(Args, Clone, Copy)]
#[command(next_help_heading = "Results")]
pub struct PrintOptions {
    /// How to print results
    #[arg(long, default_value = "table")]
    pub format: Format,
    /// How many rows a table shows [default: 1000, or 40 at the shell's prompt]
    #[arg(long, value_name = "N")]
    pub rows: Option<usize>,
    /// After each statement, print its time on standard error
    #[arg(long)]
    pub timing: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Running")]
pub struct SessionOptions {
    /// Where to run: local, or sc://HOST:PORT for a Spark cluster [default: $FIRESTEEL_MASTER]
    #[arg(long, value_name = "MASTER")]
    master: Option<String>,
    /// Where tables last, or memory [default: $FIRESTEEL_WAREHOUSE, or ./firesteel-warehouse]
    #[arg(long, value_name = "PATH")]
    warehouse: Option<PathBuf>,
    /// How many threads to use [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    threads: Option<u16>,
    /// How much memory a query may take, such as 256MB or 8GB
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    memory: Option<usize>,
    /// Write a page that shows each query's plan, its costs and a timeline
    #[arg(long, value_name = "FILE.html", value_parser = parse_page)]
    pub profile: Option<PathBuf>,
}

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    pub input: TableOptions,
    #[command(flatten)]
    pub print: PrintOptions,
    #[command(flatten)]
    pub session: SessionOptions,
}

impl TableOptions {
    pub fn reads_stdin(&self) -> bool {
        self.tables.iter().any(|(_, path)| path == STDIN)
    }
}

impl SessionOptions {
    pub fn start(&self) -> Result<Session> {
        let mut builder = Session::builder();
        if let Some(master) = &self.master {
            builder = builder.master(master);
        }
        if let Some(warehouse) = &self.warehouse {
            builder = builder.warehouse(warehouse);
        }
        if let Some(threads) = self.threads {
            builder = builder.threads(threads.into());
        }
        if let Some(bytes) = self.memory {
            builder = builder.memory(bytes);
        }
        builder.build()
    }

    pub fn names_spark(&self) -> bool {
        let master = self.master.clone().or_else(|| std::env::var("FIRESTEEL_MASTER").ok());
        master.is_some_and(|master| master.starts_with("sc://"))
    }
}

fn parse_table(text: &str) -> Result<(String, String), &'static str> {
    let parts = text.split_once('=').filter(|(name, path)| !name.is_empty() && !path.is_empty());
    parts.map(|(name, path)| (name.into(), path.into())).ok_or("write it as in `orders=orders.csv`")
}

/// The page replaces any file of its name, so a typo must not overwrite a data file.
fn parse_page(text: &str) -> Result<PathBuf, &'static str> {
    let is_page = text.to_lowercase().ends_with(".html");
    is_page.then(|| text.into()).ok_or("the name must end in .html")
}

/// Reads a size such as `256MB` or `1.5g`. As in Spark, each unit is 1024 times the one before.
fn parse_size(text: &str) -> Result<usize, &'static str> {
    const HINT: &str = "write a number and a unit, as in 256MB or 8GB";
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).ok_or(HINT)?);
    let power = match &*unit.to_lowercase() {
        "b" => 0,
        "k" | "kb" | "kib" => 1,
        "m" | "mb" | "mib" => 2,
        "g" | "gb" | "gib" => 3,
        "t" | "tb" | "tib" => 4,
        _ => return Err(HINT),
    };
    let bytes = number.trim().parse::<f64>().map_err(|_| HINT)? * 1024f64.powi(power);
    if bytes >= 1.0 { Ok(bytes as usize) } else { Err(HINT) }
}

#[test]
fn sizes() {
    assert_eq!(parse_size("256MB"), Ok(256 << 20));
    assert_eq!(parse_size("1.5 g"), Ok(3 << 29));
    for wrong in ["256", "MB", "0GB", "-1GB", "2 parsecs"] {
        assert!(parse_size(wrong).is_err(), "{wrong}");
    }
}
