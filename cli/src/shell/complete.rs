//! What the word before the cursor may become.

use firesteel::Session;
use firesteel::io::FileFormat;
use firesteel_core::printable;
use firesteel_sql::{LexemeKind, lexemes};
use rustyline::completion::Pair;

use super::commands::COMMANDS;
use super::keywords::keywords;
use super::paths::complete_path;
use crate::script::spellings;

/// The words that a table follows.
const BEFORE_TABLE: [&str; 14] = [
    "describe",
    "detail",
    "from",
    "history",
    "into",
    "join",
    "optimize",
    "partitions",
    "schema",
    "table",
    "tblproperties",
    "update",
    "vacuum",
    "view",
];
const BEFORE_DATABASE: [&str; 2] = ["use", "database"];
const FORMATS: [&str; 7] = ["csv", "delta", "ipc", "json", "parquet", "text", "tsv"];

/// Where the text to replace starts, and the candidates for it in order.
pub fn complete(session: &Session, entry: &str, cursor: usize) -> (usize, Vec<Pair>) {
    let (start, mut found) = candidates(session, entry, cursor);
    // Names come from files, and the editor prints them as they are.
    found.retain(|pair| printable(&pair.replacement) == pair.replacement);
    found.sort_by(|a, b| a.replacement.cmp(&b.replacement));
    found.dedup_by(|a, b| a.replacement == b.replacement);
    (start, found)
}

fn candidates(session: &Session, entry: &str, cursor: usize) -> (usize, Vec<Pair>) {
    let (before, after) = entry.split_at(cursor);
    if before.starts_with('.') && !before.contains(' ') {
        let commands = COMMANDS.iter().filter(|(name, ..)| name.starts_with(before));
        return (0, commands.map(|(name, ..)| plain(name.to_string())).collect());
    }
    let current = lexemes(before).pop().filter(|last| last.span.end == cursor);
    let start = match current.as_ref().map(|it| (it.kind, it.is_closed, it.span.start)) {
        None | Some((LexemeKind::Symbol, ..)) => cursor,
        Some((LexemeKind::Word, _, start)) => start,
        Some((LexemeKind::String | LexemeKind::QuotedName, false, start)) => start,
        Some(_) => return (cursor, vec![]),
    };
    let (earlier, typed) = (spellings(&before[..start]), &before[start..]);
    let qualifier = match earlier[..] {
        [.., name, "."] => Some(name),
        _ => None,
    };
    let quote = typed.find(['\'', '"', '`']).map(|at| (&typed[at..=at], &typed[at + 1..]));
    let name = match quote {
        Some((quote, path)) if quote != "`" || qualifier.is_some_and(is_format) => {
            let closing = if after.starts_with(quote) { "" } else { quote };
            return (cursor - path.len(), complete_path(path, closing));
        }
        Some((_, name)) => name.to_lowercase(),
        None => typed.to_lowercase(),
    };

    let fits = |candidate: &&str| candidate.to_lowercase().starts_with(&name);
    let names = |names: Vec<String>| -> Vec<Pair> {
        let fitting = names.iter().map(String::as_str).filter(fits);
        fitting.map(|name| as_name(name, quote.is_some())).collect()
    };
    let previous = earlier.last().copied().unwrap_or_default();
    let is_among =
        |words: &[&str], word: &str| words.iter().any(|it| it.eq_ignore_ascii_case(word));
    if is_among(&BEFORE_DATABASE, previous) {
        return (start, names(session.database_names().unwrap_or_default()));
    }
    let (before_name, prefix) = qualifiers(&earlier);
    if is_among(&BEFORE_TABLE, before_name) {
        let formats =
            FORMATS.into_iter().filter(|it| quote.is_none() && prefix.is_empty() && fits(it));
        let (tables, files) =
            (names(next_parts(session, &prefix)), formats.map(|it| format!("{it}.`")));
        return (start, if tables.is_empty() { files.map(plain).collect() } else { tables });
    }
    let is_first_word = matches!(previous, "" | ";");
    // The open quote would swallow the tables that are named after the cursor.
    let others = [earlier.clone(), spellings(after)].concat();
    let mut found =
        if is_first_word { vec![] } else { names(columns(session, &others, qualifier)) };
    if qualifier.is_none() && quote.is_none() && !name.is_empty() {
        let shouts = !typed.contains(char::is_lowercase);
        let cased = |word: String| plain(if shouts { word.to_uppercase() } else { word });
        found.extend(keywords().filter(fits).map(|keyword| cased(keyword.into())));
        if !is_first_word {
            let functions = session.function_names().into_iter().filter(|it| fits(&it.as_str()));
            found.extend(functions.map(|function| cased(function + "(")));
        }
    }
    (start, found)
}

/// The word before the name that is being typed, and the parts of that name so far, as in `sales.`.
fn qualifiers<'w>(mut words: &[&'w str]) -> (&'w str, String) {
    let mut prefix = String::new();
    while let [rest @ .., part, "."] = words {
        (words, prefix) = (rest, format!("{}.{prefix}", unquoted(part).to_lowercase()));
    }
    (words.last().copied().unwrap_or_default(), prefix)
}

/// What may follow `prefix` in the name of a table: a database, or the table itself.
fn next_parts(session: &Session, prefix: &str) -> Vec<String> {
    let current = session.sql("select current_database()").typed::<String>().collect();
    let is_current = current.is_ok_and(|it| format!("{}.", it.concat().to_lowercase()) == prefix);
    let next = |name: &String| {
        let rest = match name.split_at_checked(prefix.len()) {
            Some((start, rest)) if start.to_lowercase() == prefix => rest,
            _ => Some(name).filter(|name| is_current && !name.contains('.'))?,
        };
        rest.split('.').next().map(str::to_owned)
    };
    session.table_names().iter().filter_map(next).collect()
}

/// The columns of the table `qualifier`, or else of the tables and files among `words`, or else
/// of every table.
fn columns(session: &Session, words: &[&str], qualifier: Option<&str>) -> Vec<String> {
    let tables_among = |words: &[&str]| {
        let is_named = |table: &String| {
            table
                .split('.')
                .all(|part| words.iter().any(|word| unquoted(word).eq_ignore_ascii_case(part)))
        };
        let tables = session.table_names().into_iter().filter(is_named);
        let files = words.windows(3).filter_map(|words| match *words {
            [format, ".", path] if is_format(format) && path.starts_with('`') => {
                Some(session.read().format(format).load(unquoted(path).as_str()))
            }
            _ => None,
        });
        tables.map(|name| session.table(&name)).chain(files).collect::<Vec<_>>()
    };
    let mut tables = tables_among(qualifier.as_slice());
    if tables.is_empty() {
        tables = tables_among(words);
    }
    if tables.is_empty() {
        tables.extend(session.table_names().iter().map(|name| session.table(name)));
    }
    tables.iter().flat_map(|table| table.columns().unwrap_or_default()).collect()
}

fn is_format(word: &str) -> bool {
    FileFormat::named(word).is_ok()
        || FORMATS.iter().any(|format| format.eq_ignore_ascii_case(word))
}

fn unquoted(name: &str) -> String {
    let inner = name.strip_prefix('`').and_then(|rest| rest.strip_suffix('`'));
    inner.map_or_else(|| name.to_owned(), |inner| inner.replace("``", "`"))
}

/// `name` as SQL, in backticks if it needs them or one is typed.
fn as_name(name: &str, is_quote_typed: bool) -> Pair {
    let is_word = matches!(&lexemes(name)[..], [it] if it.kind == LexemeKind::Word && it.span == (0..name.len()));
    if is_word && !is_quote_typed {
        return plain(name.to_owned());
    }
    Pair { display: name.to_owned(), replacement: format!("`{}`", name.replace('`', "``")) }
}

fn plain(text: String) -> Pair {
    Pair { display: text.clone(), replacement: text }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What `entry` may become at its `|`.
    fn completed(entry: &str) -> Vec<String> {
        let session = Session::builder().warehouse("memory").build().unwrap();
        let views = "create temp view teas as select 1 grams, 2 `Leaf size`, 3 `gr\u{1b}`;
                     create temp view shops as select 1 grade;
                     create database stock; create table stock.tins (lid int)";
        session.execute(views).unwrap();
        let (before, after) = entry.split_once('|').unwrap();
        let (start, found) = complete(&session, &format!("{before}{after}"), before.len());
        found
            .iter()
            .map(|pair| format!("{}{}{after}", &before[..start], pair.replacement))
            .collect()
    }

    #[test]
    fn completes_by_place() {
        for (entry, wanted) in [
            ("sel|", "select"),
            ("select 1 WHER|", "select 1 WHERE"),
            ("select date_tr|", "select date_trunc("),
            ("select * from te|", "select * from teas"),
            ("use st|", "use stock"),
            ("update sto|", "update stock"),
            ("from stock.|", "from stock.tins"),
            ("select lid| from stock.tins", "select lid from stock.tins"),
            ("from par|", "from parquet.`"),
            ("select gra| from teas", "select grams from teas"),
            ("from teas, shops where shops.|", "from teas, shops where shops.grade"),
            ("select t.gr| from teas t", "select t.grams from teas t"),
            ("select leaf|", "select `Leaf size`"),
            ("select `Leaf s| from teas", "select `Leaf size` from teas"),
            (".ti|", ".timing"),
        ] {
            assert_eq!(completed(entry), [wanted]);
        }
        assert_eq!(completed("select gra|"), ["select grade", "select grams"]);
        assert!(completed("-- sel|").is_empty());
    }

    #[test]
    fn completes_paths_and_the_columns_of_files() {
        let folder = tempfile::TempDir::new().unwrap();
        std::fs::write(folder.path().join("my teas.csv"), "origin\nAssam\n").unwrap();
        let folder = folder.path().display();
        let file = format!("{folder}/my teas.csv");
        assert_eq!(completed(&format!("from csv.`{folder}/|")), [format!("from csv.`{file}`")]);
        assert_eq!(completed(&format!("path '{folder}/my t|'")), [format!("path '{file}'")]);
        let query = format!("select orig| from csv.`{file}`");
        assert_eq!(completed(&query), [query.replace('|', "in")]);
    }
}
