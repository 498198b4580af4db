//! The ways to print a result.

use std::io::{self, BufWriter, Write};

use clap::ValueEnum;
use firesteel::{DataFrame, Error, Result, TextStyle};

/// How many rows a table shows. It must hold them all to size its columns.
const TABLE_ROWS: usize = 1000;

#[derive(Clone, Copy, ValueEnum)]
pub enum Format {
    /// Aligned columns, for reading; shows the first 1,000 rows
    Table,
    /// Comma-separated values with a header
    Csv,
    /// One JSON object a line
    Json,
    /// As spark-sql prints: tabs, no header, NULL for null
    Tsv,
    /// Compute every row and print nothing
    Null,
}

impl Format {
    /// Writes the rows to standard output as they come.
    pub fn print(self, result: &DataFrame) -> Result<()> {
        let mut output = BufWriter::with_capacity(1 << 16, io::stdout().lock());
        match self {
            Self::Table => {
                output.write_all(result.to_table(TABLE_ROWS)?.as_bytes()).map_err(failed)?
            }
            Self::Csv => result.write().format("csv").to_writer(&mut output)?,
            Self::Json => result.write().format("json").to_writer(&mut output)?,
            Self::Tsv => {
                for row in result.text_rows(TextStyle::Hive)? {
                    writeln!(output, "{}", row?.join("\t")).map_err(failed)?;
                }
            }
            Self::Null => result.run()?,
        }
        output.flush().map_err(failed)
    }
}

fn failed(cause: io::Error) -> Error {
    Error::io("write to standard output", cause)
}
