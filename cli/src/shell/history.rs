//! What was typed in earlier sessions, in a file that only the user can read.

use std::path::{Path, PathBuf};
use std::{env, fs};

use rustyline::history::{FileHistory, History};

use crate::terminal::note;

/// An entry that names one of these options is forgotten.
const SECRET_OPTIONS: [&str; 4] = ["secret.key", "s3a.session.token", "aws_secret", "aws_session"];
/// So is one that has the setting of a catalog and one of these.
const CATALOG_SECRETS: [&str; 6] =
    [".header.", ".token", ".credential", "secret-access-key", "session-token", "?"];
const CATALOG_PREFIX: &str = "spark.sql.catalog.";
/// And one that has the word "password" and one of these.
const PASSWORD_PLACES: [&str; 3] = ["jdbc", "options", "postgres"];

/// The file, as long as it has not failed. The shell works without it.
pub struct HistoryFile(Option<PathBuf>);

impl HistoryFile {
    pub fn load(history: &mut FileHistory) -> Self {
        let mut file = Self(state_folder().map(|folder| folder.join("firesteel").join("history")));
        file.attempt(|path| if path.exists() { history.load(path) } else { make_folder_of(path) });
        file
    }

    /// Saves `entry` at once, so that other shells and a crash lose nothing.
    pub fn add(&mut self, history: &mut FileHistory, entry: &str) {
        if !has_secret(entry) && matches!(history.add(entry.trim_end()), Ok(true)) {
            self.attempt(|path| history.append(path));
        }
    }

    fn attempt(&mut self, step: impl FnOnce(&Path) -> rustyline::Result<()>) {
        let Some(path) = &self.0 else { return };
        if let Err(cause) = step(path) {
            note(format_args!("history is not saved: {}: {cause}", path.display()));
            self.0 = None;
        }
    }
}

/// Whether `entry` names a secret option, or has a URL with a password.
fn has_secret(entry: &str) -> bool {
    let has_login = |rest: &str| {
        let url = rest.split(|c: char| c.is_whitespace() || "'\"`".contains(c)).next();
        url.and_then(|url| url.rsplit_once('@')).is_some_and(|(login, _)| login.contains(':'))
    };
    let entry = entry.to_lowercase();
    let has_any = |parts: &[&str]| parts.iter().any(|part| entry.contains(part));
    has_any(&SECRET_OPTIONS)
        || entry.contains(CATALOG_PREFIX) && has_any(&CATALOG_SECRETS)
        || entry.contains("password") && has_any(&PASSWORD_PLACES)
        || entry.split("://").skip(1).any(has_login)
}

fn state_folder() -> Option<PathBuf> {
    let named = |variable| env::var_os(variable).map(PathBuf::from).filter(|it| it.is_absolute());
    named("XDG_STATE_HOME")
        .or_else(|| named("LOCALAPPDATA"))
        .or_else(|| Some(env::home_dir()?.join(".local/state")))
}

fn make_folder_of(path: &Path) -> rustyline::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    Ok(builder.recursive(true).create(path.parent().unwrap_or(path))?)
}

#[test]
fn passwords_in_urls_are_secrets() {
    assert!(has_secret("options ('fs.s3a.endpoint' 'https://ada:pass/word@host')"));
    assert!(!has_secret("from csv.`s3://bucket/a.csv` where at = '12:00' and mail = 'ada@host'"));
}

#[test]
fn tokens_are_secrets_only_in_settings() {
    assert!(has_secret("SET spark.sql.catalog.lake.token = a"));
    assert!(has_secret("set spark.sql.catalog.lake.uri = https://host?key=a"));
    assert!(has_secret("options ('fs.s3a.session.token' 'a')"));
    assert!(!has_secret("select t.token, t.credential, t.header.size from t"));
}

#[test]
fn passwords_of_databases_are_secrets() {
    assert!(has_secret("create table t using JDBC options (dbtable 't',\n PASSWORD 'a')"));
    assert!(has_secret("options (url 'jdbc:postgresql://host/shop?user=ada&password=a')"));
    assert!(!has_secret("create table t using jdbc options (url 'jdbc:postgresql://host/shop')"));
    assert!(!has_secret("select password from users"));
}
