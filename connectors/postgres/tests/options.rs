//! Mistakes in options, which are found before any connection is made.

use std::net::TcpListener;
use std::sync::LazyLock;

use firesteel::prelude::*;

use crate::assert_fails;

const URL: &str = "jdbc:postgresql://SERVER/shop";

/// `text` with the address of a socket of this process, in case a mistake is let through.
fn addressed(text: &str) -> String {
    static SERVER: LazyLock<TcpListener> =
        LazyLock::new(|| TcpListener::bind("127.0.0.1:0").unwrap());
    text.replace("SERVER", &SERVER.local_addr().unwrap().to_string())
}

fn session() -> Session {
    Session::builder().warehouse("memory").build().unwrap()
}

#[test]
fn a_wrong_url_is_explained_and_never_quoted() {
    for (url, words) in [
        ("jdbc:mysql://SERVER/shop?password=hunter2", "jdbc:mysql is not supported"),
        ("postgres://ada:hunter2@SERVER/shop", "is no JDBC URL"),
        ("jdbc:postgresql://SERVER/hunter2@SERVER/shop", "cannot hold a login"),
        ("jdbc:postgresql://127.0.0.1:hunter2/shop", "wrong port"),
        ("jdbc:postgresql://SERVER,SERVER/shop", "several hosts"),
        ("jdbc:postgresql://SERVER/shop;password=hunter2", "no `?`"),
        ("jdbc:postgresql://SERVER/shop?password=a&hunter2", "%26"),
        ("jdbc:postgresql://SERVER/shop?user=ada;password=hunter2", "needs an `&`"),
        ("jdbc:postgresql://SERVER/shop?password=hunter2%ff", "not UTF-8"),
    ] {
        let rows = session().read().option("user", "ada").jdbc(&addressed(url), "t");
        let error = assert_fails(rows.count(), words);
        assert!(!error.to_string().contains("hunter2"), "{error}");
    }
}

#[test]
fn wrong_options_say_what_is_right() {
    for (name, value, words) in [
        ("query", "select 1", "either the option `dbtable` or `query`"),
        ("numPartition", "2", "did you mean `numPartitions`?"),
        ("partitionColumn", "id", "need each other"),
        ("sslmode", "on", "verify-full"),
        ("sslcert", "client.crt", "need each other"),
        ("preferTimestampNTZ", "false", "cast the column"),
        ("upsertKeys", "a,", "names with commas"),
        ("customSchema", "a nonsense", "`customSchema`"),
        ("createTableColumnTypes", "a int); select (1", "must be columns"),
    ] {
        let reader = session().read().option("user", "ada").option(name, value);
        assert_fails(reader.jdbc(&addressed(URL), "t").count(), words);
    }
    let reader = || session().read().option("user", "ada");
    for name in ["t; drop table t", "t where true", "\"t", "a..b", ""] {
        assert_fails(reader().jdbc(&addressed(URL), name).count(), "`dbtable` must be a name");
    }
    assert_fails(reader().jdbc(&addressed(URL), &"t".repeat(64)).count(), "63 bytes");
    assert_fails(reader().schema("a int").jdbc(&addressed(URL), "t").count(), "use `customSchema`");
    assert_fails(reader().format("jdbc").load("t").count(), "takes no path");
}

#[test]
fn errors_in_sql_do_not_show_a_password() {
    for options in [
        "password 'hunter2' oops",
        "password\n'hunter2' oops",
        "password hunter2",
        "`password`\n\n'hunter2' oops",
    ] {
        let sql = format!("create table t using jdbc options (url '{URL}',\n{options})");
        let error = assert_fails(session().execute(&addressed(&sql)), "expected");
        assert!(!error.to_string().contains("hunter2"), "{error}");
    }
}

#[test]
fn a_column_called_password_hides_nothing() {
    let profile = firesteel::Profile::new();
    let session = session().profiled_by(&profile);
    let users = "from values (1, 2) users (password, password_age)";
    assert_fails(session.execute(&format!("select password,\n  oops {users}")), "oops from values");
    session.sql(&format!("select password_age + 4711 {users}")).collect().unwrap();
    assert!(profile.to_html().contains("password_age + 4711"));
    let error = session.execute(&format!("select oops {users} where password = 'hunter2'"));
    assert!(!assert_fails(error, "oops").to_string().contains("hunter2"));
}
