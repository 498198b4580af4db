//! The `firesteel` command.

mod format;
mod interrupt;
mod session;
mod sql;

use std::error::Error;
use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

use clap::Parser;

#[cfg(feature = "mimalloc")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Spark SQL on your files
#[derive(Parser)]
#[command(name = "firesteel", version)]
enum Command {
    /// Run SQL statements and print their results
    Sql(sql::Arguments),
}

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Sql(arguments) => interrupt::watch(|switch| sql::run(&arguments, switch)),
    };
    match outcome {
        Err(error) if !is_closed_pipe(&error) => {
            note(format_args!("error: {error}"));
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}

/// Whether the reader of the results has had enough, as `head` does.
fn is_closed_pipe(error: &firesteel::Error) -> bool {
    let causes = std::iter::successors(error.source(), |&cause| cause.source());
    causes
        .filter_map(|cause| cause.downcast_ref::<io::Error>())
        .any(|cause| cause.kind() == io::ErrorKind::BrokenPipe)
}

/// Writes a line to standard error. If that is closed too, there is nobody left to tell.
fn note(line: impl Display) {
    let _ = writeln!(io::stderr(), "{line}");
}
