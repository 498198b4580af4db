//! Delta Lake's own golden tables, which are in the folder `delta` of `FIRESTEEL_DATA`.

use std::env;
use std::path::Path;
use std::process::{Command, Stdio};

use firesteel::{col, expr};

use super::*;

#[test]
fn each_has_its_expected_rows() {
    let folder = env::var_os("FIRESTEEL_DATA").map(|data| Path::new(&data).join("delta"));
    let Some(archives) = folder.and_then(|folder| folder.read_dir().ok()) else {
        return eprintln!("skipped: FIRESTEEL_DATA has no golden Delta tables");
    };
    let check = |archive: std::io::Result<fs::DirEntry>| {
        let archive = archive.unwrap().path();
        compare(&archive).err().map(|error| format!("{}: {error}", archive.display()))
    };
    let failures = Vec::from_iter(archives.filter_map(check));
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

fn compare(archive: &Path) -> Result<()> {
    let unpacked = TempDir::new().unwrap();
    let mut tar =
        Command::new("tar").arg("-x").current_dir(&unpacked).stdin(Stdio::piped()).spawn().unwrap();
    zstd::stream::copy_decode(fs::File::open(archive).unwrap(), tar.stdin.take().unwrap()).unwrap();
    assert!(tar.wait().unwrap().success());
    let name = archive.file_name().unwrap().to_str().unwrap().trim_end_matches(".tar.zst");
    let folder = unpacked.path().join(name);

    let session = Session::builder().warehouse("memory").time_zone("UTC").build()?;
    let table = session.read().delta(folder.join("delta"));
    let expected = match folder.join("expected").exists() {
        true => session.read().parquet(folder.join("expected")),
        false => table.limit(0),
    };
    let (found, wanted) = (lines(&table)?, lines(&expected)?);
    if found != wanted || table.count()? as usize != wanted.len() {
        return Err(Error::data(format!("{:?} is not {:?}", found.first(), wanted.first())));
    }
    // No statistics may rule out the file of a value that is there.
    let in_memory = table.cache()?;
    for field in table.schema()?.iter().filter(|field| !field.data_type.is_nested()) {
        let column = || col(&format!("`{}`", field.name));
        let some = in_memory.select(column().alias("some")).distinct().limit(2).cache()?;
        let matching = |rows: &DataFrame| {
            rows.filter_by(column().eq(expr("(select max(some) from some)"))).count()
        };
        some.create_or_replace_temp_view("some")?;
        assert_eq!(matching(&table)?, matching(&in_memory)?, "{name}: {}", field.name);
    }
    Ok(())
}
