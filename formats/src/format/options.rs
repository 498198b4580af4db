use std::fmt;

use firesteel_core::{Error, Result, near_matches};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::storage::{DefaultFs, without_credentials};

/// Options by Spark's names, in any letter case. Each is taken once, and leftovers are an error.
#[derive(Clone, Default)]
pub struct Options {
    given: Vec<(String, String)>,
    known: Vec<&'static str>,
}

impl Options {
    /// Sets an option. A later value replaces an earlier one.
    pub fn set(&mut self, name: impl Into<String>, value: impl Into<String>) {
        self.given.push((name.into(), value.into()));
    }

    /// Sets an option, as if before all the others.
    pub(crate) fn set_default(&mut self, name: &str, value: &str) {
        self.given.insert(0, (name.to_owned(), value.to_owned()));
    }

    /// Takes the option that goes by any of `names`.
    pub fn text(&mut self, names: &[&'static str]) -> Option<String> {
        self.known.extend(names);
        let is_wanted = |given: &str| names.iter().any(|name| name.eq_ignore_ascii_case(given));
        self.given.extract_if(.., |(name, _)| is_wanted(name)).last().map(|(_, value)| value)
    }

    /// Takes an option and parses it. `expected` completes "must be ..." in the error.
    pub fn parse<T>(
        &mut self,
        names: &[&'static str],
        expected: &str,
        parse: impl FnOnce(&str) -> Option<T>,
    ) -> Result<Option<T>> {
        let Some(text) = self.text(names) else { return Ok(None) };
        let name = names[0];
        parse(&text).map(Some).ok_or_else(|| {
            Error::analysis(format!("the option `{name}` must be {expected}, not '{text}'"))
        })
    }

    /// Takes an option that is true or false.
    pub fn flag(&mut self, names: &[&'static str]) -> Result<Option<bool>> {
        self.parse(names, "true or false", |text| text.to_ascii_lowercase().parse().ok())
    }

    /// Takes an option that is a positive whole number.
    pub fn count(&mut self, names: &[&'static str]) -> Result<Option<u64>> {
        self.parse(names, "a positive whole number", |text| text.parse().ok().filter(|&n| n > 0))
    }

    /// Takes the options whose names start with `prefix`.
    pub fn with_prefix(&mut self, prefix: &str) -> Vec<(String, String)> {
        let is_wanted = |name: &str| name.to_ascii_lowercase().starts_with(prefix);
        self.given.extract_if(.., |(name, _)| is_wanted(name)).collect()
    }

    /// Puts the paths among them on the default file system.
    pub fn qualify_paths(&mut self, default_fs: &DefaultFs<'_>) -> Result<()> {
        for (name, value) in &mut self.given {
            if ["basePath", "badRecordsPath"].iter().any(|it| it.eq_ignore_ascii_case(name)) {
                *value = default_fs.qualify(value)?;
            }
        }
        Ok(())
    }

    /// The options that are left.
    pub fn pairs(&self) -> &[(String, String)] {
        &self.given
    }

    /// What may be stored of them, or sent to another process.
    pub fn without_credentials(&self) -> Vec<(String, String)> {
        let public = |(name, value): &(String, String)| {
            Some((name.clone(), without_credentials(name, value)?))
        };
        self.given.iter().filter_map(public).collect()
    }

    /// Refuses any option that nothing took. `action` is such as "reading csv".
    pub fn finish(mut self, action: &str) -> Result<()> {
        let Some((name, _)) = self.given.first() else { return Ok(()) };
        self.known.sort_unstable();
        self.known.dedup();
        let hint = match near_matches(name, self.known.iter().copied()).first() {
            Some(near) => format!("did you mean `{near}`?"),
            None => format!("the options are {}", self.known.join(", ")),
        };
        Err(Error::analysis(format!("`{name}` is not an option for {action}; {hint}")))
    }
}

impl<N: Into<String>, V: Into<String>> FromIterator<(N, V)> for Options {
    fn from_iter<I: IntoIterator<Item = (N, V)>>(options: I) -> Self {
        let given = options.into_iter().map(|(name, value)| (name.into(), value.into()));
        Self { given: given.collect(), known: Vec::new() }
    }
}

// Values are left out, since some are credentials.
impl fmt::Debug for Options {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.given.iter().map(|(name, _)| name)).finish()
    }
}

/// Credentials are left out. Another process takes those from its own environment.
impl Serialize for Options {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.without_credentials().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Options {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self { given: Vec::deserialize(deserializer)?, known: Vec::new() })
    }
}
