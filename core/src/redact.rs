//! Keeps credentials out of the text that errors and reports quote.

/// Apart from a password, all options and settings that hold credentials have one of these in their names.
const CREDENTIAL_MARKS: [&str; 4] = ["s3a.", "aws_secret", "aws_session", "spark.sql.catalog."];
const QUOTES: [char; 3] = ['\'', '"', '`'];

/// `text` without the logins of URLs, and only up to the first name that may be a credential's.
pub fn redact(text: &str) -> String {
    let text = without_logins(text);
    let lower = text.to_ascii_lowercase();
    let marks = CREDENTIAL_MARKS.iter().filter_map(|mark| lower.find(mark));
    match marks.chain(password_in(&lower)).min() {
        Some(at) => format!("{}… (hidden)", &text[..at]),
        None => text,
    }
}

/// Where "password" first stands before a value, or among options. Elsewhere it is a column's name.
fn password_in(lower: &str) -> Option<usize> {
    let options = ["options", "jdbc"].iter().filter_map(|word| lower.find(word)).min();
    let is_credential = |&(at, word): &(usize, &str)| {
        let after = &lower[at + word.len()..];
        let after = after.strip_prefix(QUOTES).unwrap_or(after).trim_start();
        after.starts_with(['=', '\'', '"']) || options.is_some_and(|start| start < at)
    };
    lower.match_indices("password").find(is_credential).map(|(at, _)| at)
}

/// Hides the `user:password@` of URLs. A key may have slashes, so only a space or quote ends one.
fn without_logins(text: &str) -> String {
    let hide = |(at, piece): (usize, &str)| {
        let url = piece.split(|c: char| c.is_whitespace() || QUOTES.contains(&c)).next();
        match url.and_then(|url| url.rsplit_once('@')) {
            Some((login, _)) if at > 0 && login.contains(':') => {
                format!("…{}", &piece[login.len()..])
            }
            _ => piece.to_owned(),
        }
    };
    text.split("://").enumerate().map(hide).collect::<Vec<_>>().join("://")
}
