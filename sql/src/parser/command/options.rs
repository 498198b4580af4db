//! Storage clauses, options and properties.

use firesteel_core::Result;

use crate::lexer::TokenKind;
use crate::parser::{Parser, syntax};
use crate::{Properties, Storage};

impl Parser<'_> {
    pub(super) fn properties(&mut self) -> Result<Properties> {
        let pair = |parser: &mut Self| {
            let (origin, key) = (parser.here(), parser.option_name()?);
            let lower = key.to_ascii_lowercase();
            if ["fs.s3a.", "aws_secret", "aws_session"].iter().any(|part| lower.contains(part)) {
                return Err(syntax(
                    "properties are stored and shown, so this belongs in OPTIONS",
                    &origin,
                ));
            }
            Ok((key, parser.setting()?))
        };
        self.list_in_parentheses(pair).map(Properties::from_iter)
    }

    /// Takes `USING`, `OPTIONS` or `LOCATION`, and says whether one came.
    pub(super) fn storage_clause(&mut self, storage: &mut Storage) -> Result<bool> {
        if self.eat("USING") {
            storage.format = self.path()?.pop();
        } else if self.eat("STORED AS") {
            (storage.format, storage.is_hive) = (self.path()?.pop(), true);
        } else if self.eat("LOCATION") {
            self.set_path(storage)?;
        } else if self.eat("OPTIONS") {
            self.list_in_parentheses(|parser| parser.option(storage))?;
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    pub(super) fn set_path(&mut self, storage: &mut Storage) -> Result<()> {
        let origin = self.here();
        match storage.path.replace(self.string()?) {
            Some(_) => Err(syntax("the path is given twice", &origin)),
            None => Ok(()),
        }
    }

    fn option(&mut self, storage: &mut Storage) -> Result<()> {
        let key = self.option_name()?;
        if key.eq_ignore_ascii_case("path") {
            self.eat("=");
            return self.set_path(storage);
        }
        // The usual error would quote the word that it found.
        let (is_secret, origin) = (key.eq_ignore_ascii_case("password"), self.here());
        let hide = |error| if is_secret { syntax("expected a string", &origin) } else { error };
        storage.options.push((key, self.setting().map_err(hide)?));
        Ok(())
    }

    /// The name of an option or a property.
    pub(in crate::parser) fn option_name(&mut self) -> Result<String> {
        if self.is_name_at(0) {
            Ok(self.path()?.join("."))
        } else if let TokenKind::String(key) = self.kind(0).clone() {
            // The value may follow at once, and must not be joined to the key.
            self.position += 1;
            Ok(key)
        } else {
            Err(self.expected("the name of an option"))
        }
    }

    /// The value that follows a [name](Self::option_name).
    pub(in crate::parser) fn setting(&mut self) -> Result<String> {
        self.eat("=");
        match self.choose(&[("TRUE", "true"), ("FALSE", "false")]) {
            Some(flag) => Ok(flag.to_owned()),
            None if self.sees_number() => Ok(self.signed_number()),
            None => self.string(),
        }
    }
}
