//! Metadata that is damaged, old, or from a later format.

use std::fs;

use serde_json::json;

use crate::Fixture;

#[test]
fn damaged_metadata_never_panics_and_a_cut_file_is_an_error() {
    let mut random = fastrand::Rng::with_seed(3);
    let mut table = Fixture::sample("vectors");
    let whole = table.ids("select sum(id) from $t");
    for file in [table.files(".avro"), table.files(".json"), table.files(".puffin")].concat() {
        let bytes = fs::read(&file).unwrap();
        for is_cut in [true, false, true, false] {
            let (mut damaged, at) = (bytes.clone(), random.usize(..bytes.len()));
            if is_cut {
                damaged.truncate(at)
            } else {
                damaged[at] ^= 1 << random.u8(..8)
            }
            fs::write(&file, damaged).unwrap();
            table = table.reopened();
            match table.session.sql(&table.spelled("select sum(id) from $t")).collect() {
                Ok(rows) => assert!(!is_cut || rows[0].get::<i64>(0) == whole[0], "{file:?}"),
                Err(error) => assert_ne!(error.kind(), firesteel::ErrorKind::Internal, "{error}"),
            }
        }
        fs::write(&file, bytes).unwrap();
    }
}

#[test]
fn what_is_unknown_is_refused_by_name() {
    let table = Fixture::new();
    table.run("create table $t partitioned by (bucket(2, id)) as select 1 id, x'00' shape");
    table.edit_metadata(|json| {
        json["partition-specs"][0]["fields"][0]["transform"] = json!("zorder")
    });
    assert_eq!(table.ids("select id from $t where id = 1"), [1]);
    table.assert_fails("insert into $t values (2, null)", "the partition transform zorder");

    table.edit_metadata(|json| json["schemas"][0]["fields"][1]["type"] = json!("geometry"));
    assert_eq!(table.ids("select id from $t"), [1]);
    table.assert_fails("select shape from $t", "the Iceberg type geometry in column `shape`");
    table.assert_fails("insert into $t values (2, null)", "the Iceberg type geometry");

    table.edit_metadata(|json| *json = json!({"format-version": 4}));
    table.assert_fails("select id from $t", "version 4 of the Iceberg format");
    Fixture::new().assert_fails("select * from $t", "there is no Iceberg table");
}

#[test]
fn the_oldest_metadata_is_read() {
    let table = Fixture::new();
    table.run("create table $t partitioned by (id) tblproperties ('format-version' = 1) as select 1 id, 2 n");
    let manifests = table.files("-m0.avro");
    table.edit_metadata(|json| {
        let later = ["schemas", "current-schema-id", "partition-specs", "default-spec-id", "refs"];
        json.as_object_mut().unwrap().retain(|key, _| !later.contains(&key.as_str()));
        let id = json["current-snapshot-id"].clone();
        json["snapshots"] = json!([{"snapshot-id": id, "timestamp-ms": 1, "manifests": manifests}]);
    });
    assert_eq!(table.ids("select n from $t where id = 1"), [2]);
}

#[test]
fn the_last_version_is_found_whatever_the_hint_says() {
    let table = Fixture::new();
    table.run(
        "create table $t (id int) tblproperties ('write.metadata.compression-codec' = 'gzip')",
    );
    let hint = table.path().join("metadata/version-hint.text");
    for (id, text) in ["1", "", "99", "junk"].into_iter().enumerate() {
        table.run(&format!("insert into $t values ({id})"));
        fs::write(&hint, text).unwrap();
        assert_eq!(table.ids("select count(*) from $t"), [id as i64 + 1]);
    }
    fs::remove_dir_all(table.path()).unwrap();
    table.run("create table $t as select 9 id");
    assert_eq!(table.ids("select id from $t"), [9]);
}

#[test]
fn a_catalogs_table_is_read_by_its_file_and_not_by_its_folder() {
    let table = Fixture::new();
    table.run("create table $t as select 1 id");
    let file = table.path().join(format!("metadata/00001-{}.metadata.json", "a".repeat(36)));
    fs::rename(table.path().join("metadata/v1.metadata.json"), &file).unwrap();
    assert_eq!(table.ids(&format!("select id from iceberg.`{}`", file.display())), [1]);
    for script in ["select id from $t", "insert into $t values (2)"] {
        table.assert_fails(script, "use the catalog, or name the metadata file");
    }
}

#[test]
fn a_query_that_fails_leaves_no_table_and_no_rows() {
    let table = Fixture::new();
    let failing = "select if(id = 9000, raise_error('stop'), id) id from range(10000)";
    table.assert_fails(&format!("create table $t as {failing}"), "stop");
    table.run("create table $t (id bigint)");
    table.assert_fails(&format!("insert into $t {failing}"), "stop");
    assert_eq!(table.ids("select count(*) from $t"), [0]);
    assert!(table.files(".parquet").is_empty());
}

#[test]
fn a_list_that_lacks_files_is_refused() {
    // An earlier snapshot's list has some of the manifests, as a list that is cut off does.
    let use_list_of = |table: &Fixture, earlier: usize| {
        table.edit_metadata(|json| {
            let list = json["snapshots"][earlier]["manifest-list"].clone();
            json["snapshots"].as_array_mut().unwrap().last_mut().unwrap()["manifest-list"] = list;
        });
    };
    let table = Fixture::new();
    table.run("create table $t as select 1 id; insert into $t values (2)");
    for wrong in ["1", "3", "2"] {
        table.edit_metadata(|it| it["snapshots"][1]["summary"]["total-data-files"] = json!(wrong));
        assert_eq!(table.ids("select id from $t"), [1, 2]);
    }
    use_list_of(&table, 0);
    for script in ["select id from $t", "insert into $t values (3)"] {
        table.assert_fails(script, "1 files where `total-data-files` is 2");
    }
    let table = Fixture::sample("positions");
    use_list_of(&table, 1);
    table.assert_fails("select id from $t", "0 files where `total-delete-files` is 2");
}

#[test]
fn metadata_in_a_folder_of_its_own_is_no_move() {
    let table = Fixture::new();
    let create = |key, path: &str| {
        format!("create table $t tblproperties ('write.{key}.path' = '{path}') as select 1 id")
    };
    for key in ["data", "metadata"] {
        table.assert_fails(&create(key, "relative"), "must be an absolute path");
    }
    let folder = table.folder.path().join("other/metadata");
    table.run(&create("metadata", folder.to_str().unwrap()));
    let file = folder.join("current.metadata.json");
    fs::copy(table.path().join("metadata/v1.metadata.json"), &file).unwrap();
    assert_eq!(table.ids(&format!("select id from iceberg.`{}`", file.display())), [1]);

    table.edit_metadata(|json| json["properties"]["write.data.path"] = json!("relative"));
    table.assert_fails("insert into $t values (2)", "must be an absolute path");
}

#[test]
fn a_truncated_decimal_must_fit_its_type() {
    let table = Fixture::new();
    let create = |width| {
        let rows = "select cast(-5 as decimal(2, 0)) p";
        format!("create table $t partitioned by (truncate({width}, p)) as {rows}")
    };
    table.assert_fails(&create(1000), "out of the range of `truncate[1000]`");
    table.run(&create(10));
    // The stored -10 is no result of the second transform, like one that has overflowed.
    for transform in ["truncate[10]", "truncate[3]"] {
        table.edit_metadata(|it| {
            it["partition-specs"][0]["fields"][0]["transform"] = json!(transform)
        });
        assert_eq!(table.ids("select count(*) from $t where p = -5"), [1]);
    }
}

#[test]
fn avro_that_would_fill_the_memory_is_refused() {
    let long = |number: usize| {
        let (mut rest, mut bytes) = (number << 1, Vec::new());
        while rest >= 0x80 {
            bytes.push(rest as u8 | 0x80);
            rest >>= 7;
        }
        [bytes, vec![rest as u8]].concat()
    };
    let sized = |bytes: &[u8]| [&long(bytes.len()), bytes].concat();
    let record = |name: String, types: Vec<serde_json::Value>| {
        let fields = Vec::from_iter(types.iter().map(|it| json!({"name": "f", "type": it})));
        json!({"type": "record", "name": name, "fields": fields})
    };
    // Each record has the one before it so many times.
    let nested = |levels: usize, times| {
        let inner = |at| if at == 0 { json!("null") } else { json!(format!("r{}", at - 1)) };
        let records = (0..levels).map(|at| record(format!("r{at}"), vec![inner(at); times]));
        record("all".into(), records.collect())
    };
    let wide = json!({"type": "array", "items": record("r".into(), vec![json!("null"); 2000])});
    let zeros = zstd::encode_all(&vec![0; 1 << 20][..], 1).unwrap().repeat(129);
    let mut table = Fixture::new();
    table.run("create table $t as select 1 id");
    for (schema, codec, block, expected) in [
        (nested(40, 2), "null", vec![0], "over 10000 types"),
        (nested(40, 1), "null", vec![0], "32 levels"),
        (wide, "null", [long(1000), vec![0; 1000]].concat(), "over 1000000 values"),
        (json!("long"), "zstandard", zeros, "over 128 MiB"),
        (json!("long"), "snappy", vec![0xff, 0xff, 0xff, 0xff, 0x07, 0, 0, 0, 0], "over 128 MiB"),
    ] {
        let header = ["avro.schema", &schema.to_string(), "avro.codec", codec];
        let (header, sync) = (header.map(|it| sized(it.as_bytes())).concat(), [7; 16]);
        let file = [&b"Obj\x01\x04"[..], &header, &[0], &sync, &long(1), &sized(&block), &sync];
        fs::write(&table.files("snap-")[0], file.concat()).unwrap();
        table = table.reopened();
        table.assert_fails("select id from $t", expected);
    }
}
