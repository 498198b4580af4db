//! `firesteel sql`.

use std::path::PathBuf;
use std::time::Instant;
use std::{fs, io};

use clap::{ArgGroup, Args};
use firesteel::io::SaveMode;
use firesteel::{Cancellation, DataFrame, Error, Result};

use crate::format::Format;
use crate::note;
use crate::session::SessionOptions;

#[derive(Args)]
#[command(group = ArgGroup::new("script").required(true))]
pub struct Arguments {
    /// The statements, with semicolons between them
    #[arg(group = "script")]
    statements: Option<String>,
    /// Read the statements from a file, or with - from standard input
    #[arg(short, long, group = "script")]
    file: Option<PathBuf>,
    #[command(flatten)]
    session: SessionOptions,
    /// How to print results
    #[arg(long, default_value = "table")]
    format: Format,
    /// Write the last result here, in the format of the extension
    #[arg(long, value_name = "PATH")]
    output: Option<PathBuf>,
    /// What to do if the output exists: overwrite, append or ignore [default: fail]
    #[arg(long, requires = "output")]
    mode: Option<SaveMode>,
    /// After each statement, print its time on standard error
    #[arg(long)]
    timing: bool,
}

/// Runs the statements in order, and stops at the first that fails.
pub fn run(arguments: &Arguments, cancellation: Cancellation) -> Result<()> {
    let text = arguments.script()?;
    let session = arguments.session.start(cancellation)?;
    let mut results = session.sql_script(&text)?;
    loop {
        let (start, dropped_before) = (Instant::now(), session.dropped_records());
        let Some(result) = results.next() else { return Ok(()) };
        arguments.deliver(&result?, results.len() == 0)?;
        session.take_notices().iter().for_each(note);
        if let dropped @ 1.. = session.dropped_records() - dropped_before {
            note(format_args!("malformed records dropped: {dropped}"));
        }
        if arguments.timing {
            note(format_args!("time: {:.6} s", start.elapsed().as_secs_f64()));
        }
    }
}

impl Arguments {
    fn script(&self) -> Result<String> {
        let Some(path) = &self.file else { return Ok(self.statements.clone().unwrap_or_default()) };
        let text =
            if path == "-" { io::read_to_string(io::stdin()) } else { fs::read_to_string(path) };
        let text =
            text.map_err(|cause| Error::io(format_args!("read {}", path.display()), cause))?;
        Ok(text.trim_start_matches('\u{feff}').to_owned())
    }

    fn deliver(&self, result: &DataFrame, is_last: bool) -> Result<()> {
        let is_command = result.schema()?.is_empty();
        match self.output.as_ref().filter(|_| is_last) {
            Some(_) if is_command => {
                Err(Error::analysis("--output needs the last statement to be a query"))
            }
            Some(path) => result.write().mode(self.mode.unwrap_or_default()).save(path),
            None if is_command => Ok(()),
            None => self.format.print(result),
        }
    }
}
