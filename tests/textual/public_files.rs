//! The files of csv-spectrum, spark-csv and Spark's examples, if `FIRESTEEL_DATA` has them.

use std::path::PathBuf;

use super::Sample;

fn folder(name: &str) -> Option<PathBuf> {
    let default = || PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../../shared/data");
    let folder = std::env::var_os("FIRESTEEL_DATA")
        .map_or_else(default, PathBuf::from)
        .join("csv")
        .join(name);
    if !folder.is_dir() {
        eprintln!("skipped: there is no {}", folder.display());
    }
    Some(folder).filter(|folder| folder.is_dir())
}

fn sample(path: PathBuf) -> Sample {
    Sample::new(path.file_name().unwrap().to_str().unwrap(), std::fs::read(&path).unwrap())
}

#[test]
fn csv_spectrum_reads_as_its_json() {
    let Some(folder) = folder("csv-spectrum") else { return };
    for entry in folder.join("csvs").read_dir().unwrap() {
        let path = entry.unwrap().path();
        let expected =
            sample(folder.join("json").join(path.with_extension("json").file_name().unwrap()))
                .read();
        let csv = sample(path.clone()).option("inferSchema", false);
        let names = expected.schema.split(", ").map(|field| field.trim_end_matches(" string"));
        let frame = csv.frame(7).select(names.collect::<Vec<_>>());
        let rows =
            frame.text_rows(firesteel::TextStyle::Hive).unwrap().map(|row| row.unwrap().join("|"));
        assert_eq!(rows.collect::<Vec<_>>(), expected.rows, "{}", path.display());
    }
}

#[test]
fn spark_csv_files_read_with_their_options() {
    let Some(folder) = folder("spark-csv") else { return };
    let (permissive, no_header) = (("mode", "permissive"), ("header", "false"));
    let cases: [(_, &[_], _, _); _] = [
        ("ages.csv", &[], 4, "Bob|10.0|180|Unknown"),
        ("ages-alternative.csv", &[], 8, "Alex|22.0|180|1995-01-01 00:00:00"),
        ("bool.csv", &[], 4, "true"),
        ("cars.csv", &[permissive], 3, "2012|Tesla|S|No comment|NULL"),
        ("cars.tsv", &[permissive], 3, "2012|Tesla|S|80000.65|NULL|NULL"),
        ("cars-alternative.csv", &[permissive, ("quote", "'")], 3, "2012|Tesla|S|No comment"),
        (
            "cars_iso-8859-1.csv",
            &[permissive, ("sep", "þ"), ("charset", "iso-8859-1")],
            3,
            "2012|Tesla|S|No comment|NULL",
        ),
        ("comments.csv", &[no_header, ("comment", "~")], 3, "1|2|3|4|5.01|2015-08-20 15:57:00"),
        ("dates.csv", &[("nullValue", "?")], 4, "2015-08-26 18:00:00"),
        ("disable_comments.csv", &[no_header], 2, "#1|2|3"),
        ("escape.csv", &[("escape", "|")], 1, "\"thing"),
        ("long-cols.csv", &[permissive], 3, "1|bacon is yummy"),
        ("null-numbers.csv", &[], 3, "alice|35"),
        ("null_null_numbers.csv", &[("nullValue", "null")], 3, "alice|35"),
        ("null_slashn_numbers.csv", &[("nullValue", "\\N")], 3, "alice|35"),
        ("simple.csv", &[], 4, "1|NULL|NULL|NULL"),
    ];
    for (name, options, rows, first) in cases {
        let table = options
            .iter()
            .fold(sample(folder.join(name)), |sample, (name, value)| sample.option(name, value))
            .read();
        assert_eq!((table.rows.len(), &*table.rows[0]), (rows, first), "{name}");
    }
    sample(folder.join("cars.csv")).fails_with(&["line 5:", "column `comment` is missing"]);
    sample(folder.join("empty.csv")).gives("", &[]);
}

#[test]
fn the_inputs_of_spark_s_examples_need_no_options() {
    let Some(folder) = folder("spark-examples") else { return };
    sample(folder.join("people.csv"))
        .gives("name string, age int, job string", &["Jorge|30|Developer", "Bob|32|Developer"]);
    sample(folder.join("people.json"))
        .gives("age bigint, name string", &["NULL|Michael", "30|Andy", "19|Justin"]);
    assert_eq!(sample(folder.join("employees.json")).read().rows[3], "Berta|4000");
    assert_eq!(sample(folder.join("kv1.txt")).read().rows.len(), 500);
}
