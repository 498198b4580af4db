//! Keeps credentials out of the text that errors and reports quote.

/// The names of all options and settings that hold credentials have one of these in them.
const CREDENTIAL_MARKS: [&str; 5] =
    ["s3a.", "aws_secret", "aws_session", "password", "spark.sql.catalog."];

/// `text` without the logins of URLs, and only up to the first name that may be a credential's.
pub fn redact(text: &str) -> String {
    let text = without_logins(text);
    let lower = text.to_ascii_lowercase();
    match CREDENTIAL_MARKS.iter().filter_map(|mark| lower.find(mark)).min() {
        Some(at) => format!("{}… (hidden)", &text[..at]),
        None => text,
    }
}

/// Hides the `user:password@` of URLs. A key may have slashes, so only a space or quote ends one.
fn without_logins(text: &str) -> String {
    let hide = |(at, piece): (usize, &str)| {
        let url = piece.split(|c: char| c.is_whitespace() || "'\"`".contains(c)).next();
        match url.and_then(|url| url.rsplit_once('@')) {
            Some((login, _)) if at > 0 && login.contains(':') => {
                format!("…{}", &piece[login.len()..])
            }
            _ => piece.to_owned(),
        }
    };
    text.split("://").enumerate().map(hide).collect::<Vec<_>>().join("://")
}
