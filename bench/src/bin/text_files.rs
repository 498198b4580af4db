//! Times the reading and writing of CSV and JSON. Prints the seconds of a second, warm run.
//!
//! `read PATH [inferred]` keeps all rows as Arrow batches. Unless `inferred`, the schema is known.
//! `write SOURCE PATH` saves cached rows.

use std::time::Instant;

use firesteel::Result;
use firesteel::prelude::*;

fn main() -> Result<()> {
    let session = Session::new();
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let seconds = match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["read", path] => {
            let schema = session.read().load(path).schema()?;
            time(|| keep(&session.read().schema(schema.clone()).load(path)))?
        }
        ["read", path, "inferred"] => time(|| keep(&session.read().load(path)))?,
        ["write", source, path] => {
            let rows = session.read().load(source).cache()?;
            time(|| rows.write().mode(SaveMode::Overwrite).save(path))?
        }
        _ => panic!("usage: text_files read PATH [inferred] | write SOURCE PATH"),
    };
    println!("{seconds}");
    Ok(())
}

fn keep(rows: &DataFrame) -> Result<Vec<impl Sized + use<>>> {
    rows.stream_record_batches()?.collect()
}

fn time<T>(work: impl Fn() -> Result<T>) -> Result<f64> {
    work()?;
    let start = Instant::now();
    let _kept = work()?;
    Ok(start.elapsed().as_secs_f64())
}
