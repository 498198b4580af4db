//! Finds a password that no option gives, where libpq does.

use std::path::PathBuf;
use std::{env, fs};

use super::Server;

impl Server {
    pub(super) fn find_password(&self) -> Option<String> {
        let from_file = || {
            let wanted = [&*self.host, &self.port.to_string(), &self.database, &self.user];
            password_file()?.lines().find_map(|line| password_in(line, wanted))
        };
        self.password.clone().or_else(|| env::var("PGPASSWORD").ok()).or_else(from_file)
    }
}

fn password_file() -> Option<String> {
    let named = env::var_os("PGPASSFILE").map(PathBuf::from);
    fs::read_to_string(named.or_else(|| Some(env::home_dir()?.join(".pgpass")))?).ok()
}

/// A line is `host:port:database:user:password`, with `*` for any value and `\` as the escape.
fn password_in(line: &str, wanted: [&str; 4]) -> Option<String> {
    let (mut fields, mut characters) = (vec![String::new()], line.chars());
    while let Some(character) = characters.next() {
        match character {
            ':' => fields.push(String::new()),
            '\\' => fields.last_mut()?.push(characters.next().unwrap_or('\\')),
            _ => fields.last_mut()?.push(character),
        }
    }
    let matches = fields.iter().zip(wanted).all(|(field, wanted)| field == "*" || field == wanted);
    fields.into_iter().nth(4).filter(|_| matches)
}
