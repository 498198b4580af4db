//! Where a server is and how to log in, from a JDBC URL and the driver's properties.

use std::time::Duration;
use std::{env, fmt};

use firesteel_core::{Error, ErrorKind, Result};
use firesteel_formats::Options;
use percent_encoding::percent_decode_str;

use super::tls::TlsOptions;

const DEFAULT_PORT: u16 = 5432;
const DEFAULT_CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// These tune the JDBC driver's own ways, and no result depends on them.
const IGNORED: [&str; 5] = [
    "defaultRowFetchSize",
    "prepareThreshold",
    "reWriteBatchedInserts",
    "stringtype",
    "tcpKeepAlive",
];

/// It has no `Debug`, and displays without its login.
pub struct Server {
    pub(super) host: String,
    pub(super) port: u16,
    pub(super) database: String,
    pub(super) user: String,
    pub(super) password: Option<String>,
    pub(super) tls: TlsOptions,
    pub(super) application_name: String,
    pub(super) startup_options: Option<String>,
    pub(super) search_path: Option<String>,
    pub(super) init_statement: Option<String>,
    pub(super) connect_timeout: Option<Duration>,
    pub(super) socket_timeout: Option<Duration>,
    pub(super) query_timeout: Option<Duration>,
}

impl Server {
    /// Takes the option `url` and the properties. No error quotes the URL, which may hold a password.
    pub fn take(options: &mut Options) -> Result<Self> {
        let url = options.text(&["url"]).ok_or_else(|| wrong_url("is missing"))?;
        let (address, parameters) = url.trim().split_once('?').unwrap_or((url.trim(), ""));
        let (host, port, database) = parse_address(address)?;
        let given = Vec::from_iter(options.pairs().iter().map(|(name, _)| name.clone()));
        // As in the JDBC driver, the URL's parameters come before the options.
        for parameter in parameters.split('&').filter(|it| !it.is_empty()) {
            let (name, value) = parameter.split_once('=').unwrap_or((parameter, "true"));
            // It would be shown and stored as a part of that value.
            if !name.eq_ignore_ascii_case("password") && value.to_lowercase().contains("password=")
            {
                return Err(Error::analysis("`url` needs an `&` before its password"));
            }
            options.set(name, decoded(value)?);
        }
        let user = options.text(&["user"]);
        let user = ["PGUSER", "USER", "USERNAME"]
            .iter()
            .fold(user, |user, variable| user.or_else(|| env::var(variable).ok()));
        let user = user.ok_or_else(|| Error::analysis("jdbc needs the option `user`"))?;
        options.text(&IGNORED);
        let server = Self {
            host,
            port,
            database: if database.is_empty() { user.clone() } else { database },
            user,
            password: options.text(&["password"]),
            tls: TlsOptions::take(options)?,
            application_name: options.text(&["ApplicationName"]).unwrap_or("firesteel".into()),
            startup_options: options.text(&["options"]),
            search_path: options.text(&["currentSchema"]),
            init_statement: options.text(&["sessionInitStatement"]),
            connect_timeout: timeout(options, &["connectTimeout", "loginTimeout"])?
                .unwrap_or(Some(DEFAULT_CONNECT_TIMEOUT)),
            socket_timeout: timeout(options, &["socketTimeout"])?.flatten(),
            query_timeout: timeout(options, &["queryTimeout"])?.flatten(),
        };
        // It is not named, since it may be the end of a password with a bare `&`.
        if options.pairs().iter().any(|(name, _)| !given.contains(name)) {
            return Err(Error::analysis(
                "`url` has a parameter that is not supported; give each as an option to see \
                 which, and write an `&` in a value as %26",
            ));
        }
        Ok(server)
    }
}

impl fmt::Display for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { host, port, database, .. } = self;
        match host.contains(':') {
            true => write!(f, "[{host}]:{port}/{database}"),
            false => write!(f, "{host}:{port}/{database}"),
        }
    }
}

/// The host, the port and the database.
fn parse_address(address: &str) -> Result<(String, u16, String)> {
    let subprotocol = address.strip_prefix("jdbc:").and_then(|rest| rest.split_once(':'));
    let rest = match subprotocol {
        Some(("postgresql", rest)) => rest,
        Some((other, _)) if other.chars().all(|c| c.is_ascii_alphanumeric() || c == '-') => {
            let message = format_args!("jdbc:{other} is not supported; only jdbc:postgresql is");
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        _ => return Err(wrong_url("is no JDBC URL")),
    };
    if rest.contains('@') {
        return Err(Error::analysis("`url` cannot hold a login; use `user` and `password`"));
    }
    let (authority, database) = match rest.strip_prefix("//") {
        Some(rest) => rest.split_once('/').unwrap_or((rest, "")),
        None => ("", rest.trim_start_matches('/')),
    };
    if authority.contains(',') {
        return Err(wrong_url("has several hosts"));
    } else if rest.contains([';', '&', '=']) {
        return Err(wrong_url("has parameters with no `?` before them"));
    }
    let (host, port) = match authority.rsplit_once(':').filter(|_| !authority.ends_with(']')) {
        Some((host, port)) => (host, port.parse().map_err(|_| wrong_url("has a wrong port"))?),
        None => (authority, DEFAULT_PORT),
    };
    let host = if host.is_empty() { "localhost" } else { host.trim_matches(['[', ']']) };
    Ok((host.to_owned(), port, decoded(database)?))
}

fn decoded(text: &str) -> Result<String> {
    let text = text.replace('+', " ");
    let text = percent_decode_str(&text).decode_utf8();
    Ok(text.map_err(|_| wrong_url("has an escape that is not UTF-8"))?.into_owned())
}

fn wrong_url(problem: &str) -> Error {
    Error::analysis(format_args!(
        "the option `url` {problem}; write it as jdbc:postgresql://host:5432/database"
    ))
}

/// Takes a number of seconds, of which zero means no limit.
fn timeout(options: &mut Options, names: &[&'static str]) -> Result<Option<Option<Duration>>> {
    options.parse(names, "a whole number of seconds", |text| {
        let seconds: u32 = text.parse().ok()?;
        Some((seconds > 0).then(|| Duration::from_secs(seconds.into())))
    })
}
