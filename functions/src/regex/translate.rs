//! Respells a Java pattern for Rust's engines, whose classes, anchors and escapes differ.

use std::fmt::Write;

pub(super) const LINE_BREAKS: [char; 5] = ['\n', '\r', '\u{85}', '\u{2028}', '\u{2029}'];
/// Java's `$`: the end of the text, or just before a line break that ends it.
pub(super) const END: &str = r"(?:\z|(?=(?:\r\n?|(?<!\r)\n|[\x85\u2028\u2029])\z))";
const LINE_END: &str = r"(?:\z|(?=(?<!\r)\n|[\r\x85\u2028\u2029]))";
const LINE_START: &str = r"(?:(?:\A|(?<=[\n\x85\u2028\u2029])|(?<=\r)(?!\n))(?!\z))";

/// Why a pattern is not valid.
type Fault = &'static str;

/// `pattern` in the syntax of `regex_syntax`, if it has a spelling there.
pub fn translate(pattern: &str) -> Option<String> {
    let (translated, backtracks) = translate_fully(pattern).ok()?;
    (!backtracks && !translated.contains(END)).then_some(translated)
}

/// `pattern` in the syntax of `fancy_regex`, and whether more than [`END`] needs that engine.
pub(super) fn translate_fully(pattern: &str) -> Result<(String, bool), Fault> {
    let mut translator = Translator { rest: pattern, ..Translator::default() };
    while let Some(next) = translator.next() {
        translator.element(next)?;
    }
    Ok((translator.out, translator.backtracks))
}

#[derive(Default)]
struct Translator<'a> {
    rest: &'a str,
    out: String,
    /// The letters of the flags that are on, and of those outside each open group.
    flags: String,
    outer_flags: Vec<String>,
    class_depth: usize,
    backtracks: bool,
}

impl<'a> Translator<'a> {
    fn element(&mut self, next: char) -> Result<(), Fault> {
        let in_class = self.class_depth > 0;
        match next {
            '\\' => self.escape()?,
            ' ' | '\t'..='\r' if self.has('x') => {}
            '#' if self.has('x') => {
                self.rest = self.rest.split_once('\n').map_or("", |line| line.1)
            }
            '[' => self.open_class(),
            ']' if in_class => {
                self.class_depth -= 1;
                self.out.push(']');
            }
            '&' if in_class && self.eat("&") => self.out.push_str("&&"),
            '-' if in_class && !self.out.ends_with(['-', '[', '^', ']']) => self.out.push('-'),
            _ if in_class => self.literal(next),
            '(' => self.open_group()?,
            ')' => {
                self.flags = self.outer_flags.pop().ok_or("unopened group")?;
                self.out.push(')');
            }
            '.' if self.has('s') => self.out.push_str("(?s:.)"),
            '.' if !self.has('d') => self.out.push_str(r"[^\n\r\x85\u2028\u2029]"),
            '^' if self.has('m') => self.backtracking(LINE_START),
            '$' if self.has('m') => self.backtracking(LINE_END),
            '$' => self.out.push_str(END),
            '*' | '+' | '?' | '{' => self.quantifier(next)?,
            '.' | '^' | '|' => self.out.push(next),
            _ => self.literal(next),
        }
        Ok(())
    }

    fn quantifier(&mut self, first: char) -> Result<(), Fault> {
        self.out.push(first);
        if first == '{' {
            let counts = self.until('}')?;
            self.out.extend([counts, "}"]);
        }
        if self.eat("+") {
            self.backtracking("+");
        }
        Ok(())
    }

    fn open_class(&mut self) {
        self.class_depth += 1;
        let opening = if self.eat("^") { "[^" } else { "[" };
        self.out.push_str(opening);
        // Neither closes the class here, nor starts a POSIX name.
        if let Some(first) = ["]", ":"].into_iter().find(|first| self.eat(first)) {
            self.out.extend(["\\", first]);
        }
    }

    fn open_group(&mut self) -> Result<(), Fault> {
        self.outer_flags.push(self.flags.clone());
        self.out.push('(');
        if let Some(kind) = ["?=", "?!", "?<=", "?<!", "?>"].into_iter().find(|kind| self.eat(kind))
        {
            self.backtracking(kind);
        } else if self.eat("?<") {
            let name = self.until('>')?;
            self.out.extend(["?<", name, ">"]);
        } else if self.eat("?") {
            self.change_flags()?;
        }
        Ok(())
    }

    /// Reads the rest of `(?i-s)` or `(?i-s:`. The engines need to know only of `i`.
    fn change_flags(&mut self) -> Result<(), Fault> {
        let mut turns_on = true;
        let end = loop {
            match self.next().ok_or("unclosed group")? {
                '-' => turns_on = false,
                flag if "idmsuxU".contains(flag) => {
                    self.flags.retain(|other| other != flag);
                    self.flags.extend(turns_on.then_some(flag));
                }
                end @ (':' | ')') => break end,
                _ => return Err("unknown flag"),
            }
        };
        if end == ')' {
            self.outer_flags.pop();
        }
        self.out.push_str(if self.has('i') { "?i" } else { "?-i" });
        self.out.push(end);
        Ok(())
    }

    fn escape(&mut self) -> Result<(), Fault> {
        let letter = self.next().ok_or("it ends with a backslash")?;
        match letter {
            'd' | 'D' | 's' | 'S' | 'w' | 'W' if self.has('U') => self.out.extend(['\\', letter]),
            'd' | 'D' => self.class(letter, "0-9"),
            's' | 'S' => self.class(letter, r" \t-\r"),
            'w' | 'W' => self.class(letter, "0-9A-Za-z_"),
            'h' | 'H' => self.class(letter, r"\t\p{Zs}\u180e"),
            'v' | 'V' => self.class(letter, r"\n-\r\x85\u2028\u2029"),
            'p' | 'P' => {
                let name = if self.eat("{") { self.until('}')? } else { self.take(1)? };
                self.class(letter, &property(name));
            }
            'Q' => {
                let (quoted, rest) = self.rest.split_once(r"\E").unwrap_or((self.rest, ""));
                self.rest = rest;
                quoted.chars().for_each(|character| self.literal(character));
            }
            'A' | 'z' | 'b' | 'B' | 'a' | 'f' | 'n' | 'r' | 't' => self.out.extend(['\\', letter]),
            'Z' => self.out.push_str(END),
            'R' => self.out.push_str(r"(?:\r\n|[\n-\r\x85\u2028\u2029])"),
            'G' | 'k' | '1'..='9' => self.backtracking(&format!("\\{letter}")),
            _ => {
                let code = self.code_point(letter)?;
                self.literal(char::from_u32(code).ok_or("no such character")?);
            }
        }
        Ok(())
    }

    fn code_point(&mut self, letter: char) -> Result<u32, Fault> {
        let number =
            |digits, radix| u32::from_str_radix(digits, radix).map_err(|_| "malformed escape");
        Ok(match letter {
            'e' => 0x1b,
            'c' => u32::from(self.next().ok_or("malformed escape")?) ^ 0x40,
            'x' if self.eat("{") => number(self.until('}')?, 16)?,
            'x' => number(self.take(2)?, 16)?,
            'u' => match number(self.take(4)?, 16)? {
                high @ 0xd800..0xdc00 if self.eat(r"\u") => {
                    0x10000 + ((high & 0x3ff) << 10 | number(self.take(4)?, 16)? & 0x3ff)
                }
                code => code,
            },
            '0' => {
                let most = if self.rest.starts_with(['0', '1', '2', '3']) { 3 } else { 2 };
                let digits = self.rest.chars().take(most).take_while(|digit| digit.is_digit(8));
                number(self.take(digits.count())?, 8)?
            }
            _ if letter.is_ascii_alphabetic() => return Err("unknown or unsupported escape"),
            _ => letter.into(),
        })
    }

    /// Adds a class, or its complement if the escape's `letter` is a capital.
    fn class(&mut self, letter: char, members: &str) {
        self.out.extend([if letter.is_uppercase() { "[^" } else { "[" }, members, "]"]);
    }

    fn literal(&mut self, character: char) {
        // Unless `u` is on too, Java's `i` folds only ASCII letters.
        let folds_ascii = self.has('i') && !self.has('u') && !self.has('U');
        if folds_ascii && !character.is_ascii() && self.class_depth == 0 {
            _ = write!(self.out, "(?-i:{character})");
        } else if regex_syntax::is_meta_character(character) {
            _ = write!(self.out, r"\x{:02x}", u32::from(character));
        } else {
            self.out.push(character);
        }
    }

    fn backtracking(&mut self, syntax: &str) {
        self.backtracks = true;
        self.out.push_str(syntax);
    }

    fn has(&self, flag: char) -> bool {
        self.flags.contains(flag)
    }

    fn next(&mut self) -> Option<char> {
        let next = self.rest.chars().next()?;
        self.rest = &self.rest[next.len_utf8()..];
        Some(next)
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn take(&mut self, bytes: usize) -> Result<&'a str, Fault> {
        let (taken, rest) = self.rest.split_at_checked(bytes).ok_or("malformed escape")?;
        self.rest = rest;
        Ok(taken)
    }

    fn until(&mut self, end: char) -> Result<&'a str, Fault> {
        let (taken, rest) = self.rest.split_once(end).ok_or("a bracket is not closed")?;
        self.rest = rest;
        Ok(taken)
    }
}

/// The members of Java's `\p{name}`.
fn property(name: &str) -> String {
    const POSIX: [&str; 13] = [
        "Lower", "Upper", "ASCII", "Alpha", "Digit", "Alnum", "Punct", "Graph", "Print", "Blank",
        "Cntrl", "XDigit", "Space",
    ];
    if POSIX.contains(&name) {
        return format!("[:{}:]", name.to_lowercase());
    }
    // The engines know no blocks, but most of those in use are named after a script.
    let prefixes = ["Is", "In", "java"];
    format!(
        r"\p{{{}}}",
        prefixes.iter().find_map(|prefix| name.strip_prefix(prefix)).unwrap_or(name)
    )
}
