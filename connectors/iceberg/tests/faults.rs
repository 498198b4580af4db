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
fn the_folder_of_a_catalogs_table_is_only_read() {
    let table = Fixture::new();
    table.run("create table $t as select 1 id");
    let named = |digit: &str| {
        table.path().join(format!("metadata/00001-{}.metadata.json", digit.repeat(36)))
    };
    fs::rename(table.path().join("metadata/v1.metadata.json"), named("a")).unwrap();
    assert_eq!(table.ids("select id from $t"), [1]);
    table.assert_fails("insert into $t values (2)", "write through that catalog");
    fs::copy(named("a"), named("b")).unwrap();
    table.assert_fails("select id from $t", "only its catalog knows");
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
