//! Intact inputs, for mutations to start from.

use parquet::arrow::arrow_reader::ParquetRecordBatchReader;
use parquet::arrow::arrow_writer::{ArrowWriter, ArrowWriterOptions};
use parquet::basic::Encoding;
use parquet::file::properties::{EnabledStatistics, WriterProperties, WriterVersion};

use super::*;

/// A file's name and content.
pub type Seed = (String, Vec<u8>);

const ROWS: &str = "
    select id, if(id % 3 = 0, null, 'the name of ' || id % 4) as s, id / 7 as x, id % 2 = 0 as b,
        cast(id as decimal(20, 2)) as d, date'2024-01-31' + int(id) as day,
        array(struct(id, if(id = 2, null, 'a' || id) as t)) as a, map('k', id) as m
    from range(12)";

pub const STATEMENTS: [&str; 8] = [
    "select id, s, x / 2, substr(s, 2, 3), d * 1.5 from t where id between 1 and 5 and s like 'the%'",
    "select s, count(distinct id), avg(d) from t group by rollup (s) having sum(x) > 0 order by 1 desc limit 3",
    "select l.id, r.day from t l left join t r on l.id = r.id + 1 where exists (select 1 from t where id = l.id)",
    "select rank() over (partition by b order by x), sum(id) over (order by id rows 2 preceding) from t",
    "with u as (select explode(a) as e from t) select e.id, e.t from u union all select 1, 'x'",
    "select transform(a, v -> v.id + 1)[0], m['k'], to_json(a), case when b then 1 else null end from t",
    "select date_format(day + interval 1 month, 'yyyy-MM'), cast('1e3' as double), round(d, -1) from t",
    "select * from (select b, s, id from t) pivot (max(id) for b in (true, false)) where s in ('a', null)",
];

/// Makes the table that [`STATEMENTS`] read.
pub fn create_table(lab: &Lab) {
    lab.session.sql(ROWS).cache().unwrap().create_or_replace_temp_view("t").unwrap();
}

/// The same rows in a format, compressed in each of some ways.
pub fn written(lab: &Lab, format: &str, codecs: &[(&str, &str)]) -> Vec<Seed> {
    let write = |&(codec, name): &(&str, &str)| {
        let writer = lab.session.sql(ROWS).write().format(format).option("compression", codec);
        writer.mode(SaveMode::Overwrite).save(lab.path(name)).unwrap();
        (name.to_owned(), fs::read(lab.path(name)).unwrap())
    };
    codecs.iter().map(write).collect()
}

/// Parquet files of one column, in each encoding that we read and do not write.
pub fn other_encodings(lab: &Lab) -> Vec<Seed> {
    let columns = [
        ("id * id", Encoding::DELTA_BINARY_PACKED),
        ("'name ' || id", Encoding::DELTA_LENGTH_BYTE_ARRAY),
        ("'name ' || id", Encoding::DELTA_BYTE_ARRAY),
        ("cast(id as decimal(20, 2))", Encoding::DELTA_BYTE_ARRAY),
        ("id / 3", Encoding::BYTE_STREAM_SPLIT),
        ("cast(id as decimal(20, 2))", Encoding::BYTE_STREAM_SPLIT),
        ("id % 2 = 0", Encoding::RLE),
    ];
    let versions = [WriterVersion::PARQUET_1_0, WriterVersion::PARQUET_2_0].into_iter().cycle();
    let write = |((value, encoding), version)| {
        let query = format!("select if(id = 3, null, {value}) v from range(40)");
        let file = fs::File::open(lab.save("column.parquet", &query)).unwrap();
        let batch = ParquetRecordBatchReader::try_new(file, 40);
        let batch = batch.unwrap().next().unwrap().unwrap();
        let properties = WriterProperties::builder()
            .set_writer_version(version)
            .set_dictionary_enabled(false)
            .set_statistics_enabled(EnabledStatistics::None)
            .set_encoding(encoding);
        let options = ArrowWriterOptions::new().with_skip_arrow_metadata(true);
        let options = options.with_properties(properties.build());
        let mut writer =
            ArrowWriter::try_new_with_options(vec![], batch.schema(), options).unwrap();
        writer.write(&batch).unwrap();
        (format!("{encoding}.parquet"), writer.into_inner().unwrap())
    };
    columns.into_iter().zip(versions).map(write).collect()
}

/// The stream within an IPC file.
pub fn as_stream(file: &[u8]) -> Vec<u8> {
    let start = file.windows(4).position(|bytes| bytes == [0xff; 4]).unwrap();
    let (rest, tail) = file.split_at(file.len() - 10);
    rest[start..rest.len() - u32::from_le_bytes(*tail.first_chunk().unwrap()) as usize].to_vec()
}

/// The small columnar files of other writers, which use features that we do not, if they are here.
pub fn public_files() -> Vec<Seed> {
    let Some(folder) = std::env::var_os("FIRESTEEL_DATA") else { return Vec::new() };
    let folder = Path::new(&folder).join("parquet");
    let paths = if folder.is_dir() { files(&folder) } else { Vec::new() };
    let is_wanted = |path: &PathBuf| {
        path.extension().is_some_and(|extension| extension == "parquet" || extension == "arrow")
            && path.metadata().unwrap().len() < 6 << 10
            // Its few bytes really do stand for gigabytes.
            && !path.ends_with("large_string_map.brotli.parquet")
    };
    let read =
        |path: PathBuf| (path.file_name().unwrap().display().to_string(), fs::read(path).unwrap());
    paths.into_iter().filter(is_wanted).map(read).collect()
}
