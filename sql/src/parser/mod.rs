//! A recursive-descent parser, which never backtracks and so takes linear time.
//!
//! Hardly any keyword is reserved in Spark. So a keyword is known by its place and by the tokens
//! after it, and tokens are matched by their text: `self.eat("ORDER BY")`.

mod command;
mod data_type;
mod expression;
mod query;

use std::fmt::Display;
use std::sync::Arc;

use firesteel_core::{Error, ErrorKind, Origin, Result};
use firesteel_plan::unresolved::Name;

use crate::lexer::{MAX_NESTING, Token, TokenKind, origin, tokenize, too_deep};
use crate::{Parameters, TableName};

pub(crate) struct Parser<'a> {
    text: Arc<str>,
    tokens: Vec<Token>,
    /// The index of the next token.
    position: usize,
    depth: usize,
    parameters: &'a Parameters,
    /// How many `?` markers have been read.
    markers: usize,
    /// The tables that the current statement has named.
    tables: Vec<TableName>,
    /// The `WITH` tables that can be seen from here, and how often each has been named.
    common_tables: Vec<(Name, usize)>,
    /// Whether this is a [stored](Self::stored) expression, whose random values each query draws anew.
    is_stored: bool,
}

impl<'a> Parser<'a> {
    /// Parses all of `text` by `rule`.
    pub fn whole<T>(
        text: &str,
        parameters: &'a Parameters,
        rule: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let text = Arc::from(text);
        let tokens = tokenize(&text)?;
        let mut parser = Self {
            text,
            tokens,
            position: 0,
            depth: 0,
            parameters,
            markers: 0,
            tables: vec![],
            common_tables: vec![],
            is_stored: false,
        };
        let parsed = rule(&mut parser)?;
        if !parser.is_at_end() {
            return Err(parser.expected("the end of the text"));
        }
        let (given, markers) = (parameters.positional.len(), parser.markers);
        if given > markers {
            let message =
                format_args!("there are {given} parameters, but only {markers} `?` markers");
            return Err(Error::analysis(message));
        }
        Ok(parsed)
    }

    /// Runs a recursive rule, within the nesting limit.
    #[recursive::recursive]
    fn nested<T>(&mut self, rule: fn(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_NESTING {
            return Err(too_deep().at(&self.here()));
        }
        self.depth += 1;
        let parsed = rule(self);
        self.depth -= 1;
        parsed
    }

    fn token(&self, ahead: usize) -> &Token {
        &self.tokens[(self.position + ahead).min(self.tokens.len() - 1)]
    }

    fn kind(&self, ahead: usize) -> &TokenKind {
        &self.token(ahead).kind
    }

    /// A token as it was written, with any quotes.
    fn spelling(&self, ahead: usize) -> &str {
        &self.text[self.token(ahead).span.clone()]
    }

    fn is_at_end(&self) -> bool {
        *self.kind(0) == TokenKind::End
    }

    fn is_at_statement_end(&self) -> bool {
        self.is_at_end() || self.sees(";")
    }

    /// Whether the keywords and symbols of `phrase`, which has spaces between them, come next.
    fn sees(&self, phrase: &str) -> bool {
        self.sees_at(0, phrase)
    }

    fn sees_at(&self, ahead: usize, phrase: &str) -> bool {
        // Fast path: the first letter rejects most phrases without splitting them.
        let first = self.text.as_bytes().get(self.token(ahead).span.start);
        first.is_some_and(|first| first.eq_ignore_ascii_case(&phrase.as_bytes()[0]))
            && phrase
                .split(' ')
                .zip(ahead..)
                .all(|(word, at)| self.spelling(at).eq_ignore_ascii_case(word))
    }

    fn sees_any_at(&self, ahead: usize, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.sees_at(ahead, phrase))
    }

    /// Takes `phrase` if it comes next.
    fn eat(&mut self, phrase: &str) -> bool {
        let is_next = self.sees(phrase);
        if is_next {
            self.position += phrase.split(' ').count();
        }
        is_next
    }

    fn eat_any(&mut self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.eat(phrase))
    }

    /// Takes the first of the phrases that comes next, and gives its meaning.
    fn choose<T: Clone>(&mut self, choices: &[(&str, T)]) -> Option<T> {
        choices.iter().find(|(phrase, _)| self.eat(phrase)).map(|(_, meaning)| meaning.clone())
    }

    fn expect(&mut self, phrase: &str) -> Result<()> {
        phrase.split(' ').try_for_each(|word| match self.eat(word) {
            true => Ok(()),
            false => Err(self.expected(format_args!("`{word}`"))),
        })
    }

    /// Parses what follows `phrase`, if that comes next.
    fn after<T>(
        &mut self,
        phrase: &str,
        rule: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<Option<T>> {
        self.eat(phrase).then(|| rule(self)).transpose()
    }

    /// One or more items, with `separator` between them.
    fn separated<T>(
        &mut self,
        separator: &str,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(separator) {
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn list<T>(&mut self, item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.separated(",", item)
    }

    /// The list that follows `phrase`, or an empty one if that does not come next.
    fn list_after<T>(
        &mut self,
        phrase: &str,
        item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        Ok(self.after(phrase, |parser| parser.list(item))?.unwrap_or_default())
    }

    fn in_parentheses<T>(&mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.expect("(")?;
        let parsed = rule(self)?;
        self.expect(")")?;
        Ok(parsed)
    }

    fn list_in_parentheses<T>(
        &mut self,
        item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.in_parentheses(|parser| parser.list(item))
    }

    /// A list in parentheses, or one item without them.
    fn one_or_list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        if self.sees("(") { self.list_in_parentheses(item) } else { Ok(vec![item(self)?]) }
    }

    /// How far ahead the token is that follows the parentheses which open at `ahead`.
    fn past_parentheses(&self, ahead: usize) -> Option<usize> {
        match *self.kind(ahead) {
            TokenKind::Open(close) => Some(close + 1 - self.position),
            _ => None,
        }
    }

    fn is_name_at(&self, ahead: usize) -> bool {
        matches!(self.kind(ahead), TokenKind::Word | TokenKind::Quoted(_))
    }

    fn name(&mut self) -> Result<Name> {
        let name = match self.kind(0) {
            TokenKind::Word => self.spelling(0).into(),
            TokenKind::Quoted(name) => name.as_str().into(),
            _ => return Err(self.expected("a name")),
        };
        self.position += 1;
        Ok(name)
    }

    /// Names with dots between them. `IDENTIFIER(..)` takes them from a string or a parameter.
    fn path(&mut self) -> Result<Vec<Name>> {
        if self.eat("IDENTIFIER (") {
            let path = self.path_in_string()?;
            return self.expect(")").map(|()| path);
        }
        let mut path = vec![self.name()?];
        while self.is_name_at(1) && self.eat(".") {
            path.push(self.name()?);
        }
        Ok(path)
    }

    fn path_in_string(&mut self) -> Result<Vec<Name>> {
        let (origin, text) = (self.here(), self.separated("||", Self::string)?.concat());
        let path =
            Parser::whole(&text, &Parameters::default(), |it| it.separated(".", Parser::name));
        path.map_err(|_| {
            syntax(format_args!("'{text}' is not a name; quote it in backticks"), &origin)
        })
    }

    /// Names in parentheses, if those come next.
    fn column_names(&mut self) -> Result<Vec<Name>> {
        if self.sees("(") { self.list_in_parentheses(Self::name) } else { Ok(vec![]) }
    }

    /// The next token, as a place for an error.
    fn here(&self) -> Origin {
        origin(&self.text, self.token(0).span.clone())
    }

    /// The text from the token at `start` to the last one taken.
    fn since(&self, start: usize) -> Origin {
        origin(&self.text, self.tokens[start].span.start..self.tokens[self.position - 1].span.end)
    }

    /// The same text itself.
    fn text_since(&self, start: usize) -> String {
        self.text[self.tokens[start].span.start..self.tokens[self.position - 1].span.end].to_owned()
    }

    fn expected(&self, what: impl Display) -> Error {
        let found = match self.kind(0) {
            TokenKind::End => "the text ends".to_owned(),
            TokenKind::String(_) => "found a string".to_owned(),
            _ => format!("found `{}`", self.spelling(0)),
        };
        syntax(format_args!("expected {what}, but {found}"), &self.here())
    }

    /// Fails if one of `phrases` comes next, which Spark supports and Firesteel does not.
    fn refuse(&self, phrases: &[&str]) -> Result<()> {
        match phrases.iter().find(|phrase| self.sees(phrase)) {
            Some(phrase) => Err(Error::unsupported(phrase.trim_end_matches(" (")).at(&self.here())),
            None => Ok(()),
        }
    }
}

fn syntax(message: impl Display, origin: &Origin) -> Error {
    Error::new(ErrorKind::Syntax, message).at(origin)
}
