//! TLS, and connections that end early.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::thread;

use firesteel::prelude::*;
use firesteel::{Cancellation, ErrorKind};

use crate::{Database, assert_fails, variable};

const LOST: &str = "the connection was lost";

#[test]
#[ignore = "needs a server"]
fn sslmode_says_what_is_checked() {
    // A role outlasts a run, and `.ci/postgres` makes two on one server.
    let db = Database::with("drop role if exists client; create role client login");
    let folder = variable("TEST_POSTGRES_CERTIFICATES");
    let is_encrypted = |host: &str, parameters: &str| {
        let url =
            format!("{}?{}", db.url().replace("127.0.0.1", host), parameters.replace('$', &folder));
        let own = "(select ssl from pg_stat_ssl where pid = pg_backend_pid()) q";
        db.session.read().jdbc(&url, own).collect().map(|rows| rows[0].get::<bool>(0))
    };
    assert!(!is_encrypted("127.0.0.1", "sslmode=disable").unwrap());
    for (host, parameters) in [
        ("127.0.0.1", ""),
        ("127.0.0.1", "sslmode=require"),
        ("127.0.0.1", "ssl=true&sslrootcert=$/authority.crt"),
        ("localhost", "sslmode=verify-ca&sslrootcert=$/authority.crt"),
        ("127.0.0.1", "user=client&sslcert=$/client.crt&sslkey=$/client.key"),
    ] {
        assert!(is_encrypted(host, parameters).unwrap(), "{parameters}");
    }
    for (host, parameters, words) in [
        ("localhost", "sslmode=verify-full&sslrootcert=$/authority.crt", "not valid for name"),
        ("127.0.0.1", "sslmode=require&sslrootcert=$/stranger.crt", "invalid peer certificate"),
        ("127.0.0.1", "sslrootcert=$/stranger.crt", "invalid peer certificate"),
        ("127.0.0.1", "ssl", "invalid peer certificate"),
        ("127.0.0.1", "ssl&sslrootcert=$/absent.crt", "absent.crt"),
        ("127.0.0.1", "user=client", "client certificate"),
    ] {
        assert_fails(is_encrypted(host, parameters), words);
    }
}

#[test]
fn a_server_that_is_silent_or_has_no_tls_is_an_error() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("jdbc:postgresql://{}/shop", listener.local_addr().unwrap());
    let read = |parameters: &str| {
        Session::new().read().jdbc(&format!("{url}?user=ada&password=a&{parameters}"), "t").count()
    };
    thread::scope(|scope| {
        scope.spawn(|| {
            let (mut client, _) = listener.accept().unwrap();
            client.write_all(b"N").unwrap();
            _ = client.read_to_end(&mut Vec::new());
        });
        assert_fails(read("sslmode=require"), "does not support TLS");
    });
    assert_fails(read("connectTimeout=1"), "silent for 1 s");
}

#[test]
#[ignore = "needs a server"]
fn a_killed_backend_is_one_error_and_changes_nothing() {
    let db = Database::with(
        "create table t as select 1::int8 as id;
         create function die(id int8) returns boolean
             return case when id = 50000 then pg_terminate_backend(pg_backend_pid()) else true end;
         alter table t add check (die(id));
         create view v as select id from generate_series(1, 99999) id where die(id)",
    );
    assert_eq!(assert_fails(db.read("v").collect(), LOST).kind(), ErrorKind::Io);
    for mode in [SaveMode::Append, SaveMode::Overwrite] {
        assert_fails(db.write("from range(500000)", mode, "t"), LOST);
        assert_eq!(db.psql("table t"), "1");
    }
}

/// The URL of a proxy that cuts a connection once the client has sent `last`. The server gets that
/// message if it `delivers`.
fn proxy(db: &Database, last: &'static [u8], delivers: bool) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (own, port) = (listener.local_addr().unwrap(), variable("PGPORT"));
    let relay = move |mut client: TcpStream, port: String| -> io::Result<()> {
        let mut server = TcpStream::connect(format!("127.0.0.1:{port}"))?;
        let (mut from, mut to) = (server.try_clone()?, client.try_clone()?);
        thread::spawn(move || io::copy(&mut from, &mut to));
        let mut buffer = [0; 1 << 16];
        while let count @ 1.. = client.read(&mut buffer)? {
            let is_last = buffer[..count].windows(last.len()).any(|it| it == last);
            if is_last {
                client.shutdown(Shutdown::Both)?;
            }
            if delivers || !is_last {
                server.write_all(&buffer[..count])?;
            }
        }
        server.shutdown(Shutdown::Write)
    };
    thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let port = port.clone();
            thread::spawn(move || relay(client, port));
        }
    });
    format!("jdbc:postgresql://{own}/{}?sslmode=disable", db.name)
}

#[test]
#[ignore = "needs a server"]
fn a_commit_that_is_cut_off_reports_what_happened() {
    let db = Database::with("create table t (id int8)");
    let append = |url: String| db.writer("from range(9)", SaveMode::Append).jdbc(&url, "t");
    assert_fails(append(proxy(&db, b"COMMIT\0", false)), LOST);
    assert_eq!(db.psql("select count(*) from t"), "0");
    append(proxy(&db, b"COMMIT\0", true)).unwrap();
    assert_eq!(db.psql("select count(*) from t"), "9");
    assert_fails(db.session.read().jdbc(&proxy(&db, b"TO STDOUT", true), "t").collect(), LOST);
}

#[test]
#[ignore = "needs a server"]
fn a_cancellation_or_a_timeout_stops_the_server_too() {
    let db = Database::with("create view v as select pg_sleep(600)::text as nap");
    let cancellation = Cancellation::default();
    let rows = db.session.cancelled_by(cancellation.clone()).read().jdbc(&db.url(), "v");
    thread::scope(|scope| {
        let query = scope.spawn(|| rows.collect());
        db.await_true(
            "select count(*) > 0 from pg_stat_activity
             where datname = current_database() and wait_event = 'PgSleep'",
        );
        cancellation.cancel();
        assert_eq!(query.join().unwrap().unwrap_err().kind(), ErrorKind::Cancelled);
    });
    for (option, words) in [("queryTimeout", "statement timeout"), ("socketTimeout", "silent")] {
        assert_fails(db.reader().option(option, 2).jdbc(&db.url(), "v").collect(), words);
    }
    db.await_no_connections();
}

#[test]
#[ignore = "needs a server"]
fn it_works_inside_tokio() {
    let db = Database::with("");
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    let count = runtime.block_on(async {
        db.write("from range(100000)", SaveMode::Append, "t")?;
        db.read("t").collect().map(|rows| rows.len())
    });
    assert_eq!(count.unwrap(), 100_000);
}
