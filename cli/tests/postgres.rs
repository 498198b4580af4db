//! The command against the server that `.ci/postgres` starts. Each case has its own environment.
#![cfg(feature = "postgres")]

use std::process::Command;
use std::{env, fs};

#[test]
#[ignore = "needs a server"]
fn a_later_run_finds_the_password_where_psql_does() {
    assert!(env::var_os("TEST_POSTGRES_CERTIFICATES").is_some(), "run this by .ci/postgres");
    let [port, password] = ["PGPORT", "PGPASSWORD"].map(|name| env::var(name).unwrap());
    let folder = tempfile::tempdir().unwrap();
    let run = |script: &str| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_firesteel"));
        command.args(["sql", "--format", "tsv", script]).current_dir(&folder);
        command.env_remove("PGPASSWORD").env("PGPASSFILE", folder.path().join("pgpass"));
        let output = command.output().unwrap();
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
    };
    let table = format!("command_{}", std::process::id());
    let created = run(&format!(
        "create table t using jdbc options (url 'jdbc:postgresql://127.0.0.1:{port}/postgres',
             dbtable '{table}', password '{password}') as from range(5);
         insert into t values (32); select sum(id) from t"
    ));
    assert_eq!(created, "42\n");
    let refused = run("select sum(id) from t");
    assert!(refused.contains("give the option `password`, or set PGPASSWORD"), "{refused}");
    let lines = format!("127.0.0.1:1:*:*:wrong\n127.0.0.1:{port}:*:firesteel:\\{password}\n");
    fs::write(folder.path().join("pgpass"), lines).unwrap();
    assert_eq!(run("select sum(id) from t"), "42\n");
}

#[test]
#[ignore = "needs a server"]
fn the_authorities_of_the_system_are_trusted_only_with_the_name() {
    let [port, folder] = ["PGPORT", "TEST_POSTGRES_CERTIFICATES"].map(|it| env::var(it).unwrap());
    let run = |host: &str, parameters: &str| {
        let script = format!(
            "create temp view v using jdbc options (query 'select 42',
                 url 'jdbc:postgresql://{host}:{port}/postgres?{parameters}'); from v"
        );
        let mut command = Command::new(env!("CARGO_BIN_EXE_firesteel"));
        command.args(["sql", "--format", "tsv", &script]).current_dir(&folder);
        let output = command.env("SSL_CERT_FILE", "authority.crt").output().unwrap();
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
    };
    for parameters in ["sslmode=verify-ca", "sslrootcert=system"] {
        assert_eq!(run("127.0.0.1", parameters), "42\n");
        let refused = run("localhost", parameters);
        assert!(refused.contains("not valid for name"), "{refused}");
    }
}
