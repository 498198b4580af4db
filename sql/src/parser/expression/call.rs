//! Calls of functions, some of which have keywords between their arguments.

use firesteel_core::{Error, Result};
use firesteel_plan::unresolved::{Callee, Expression, ExpressionKind, FunctionCall, Name};

use crate::parser::{Parser, syntax};

const NULL_TREATMENTS: &[(&str, bool)] = &[("IGNORE NULLS", true), ("RESPECT NULLS", false)];

impl Parser<'_> {
    /// What follows a function's name.
    pub(super) fn function(&mut self, path: &[Name], start: usize) -> Result<Expression> {
        let [name] = path else {
            return Err(Error::unsupported("a function of a database").at(&self.since(start)));
        };
        self.expect("(")?;
        let lower_case = name.to_lowercase();
        if let "cast" | "try_cast" = &*lower_case {
            let operand = self.expression()?;
            self.expect("AS")?;
            let cast =
                if lower_case == "cast" { ExpressionKind::Cast } else { ExpressionKind::TryCast };
            let kind = cast(operand, self.data_type()?);
            return self.expect(")").map(|()| self.node(kind, start));
        }
        let mut call = match self.special_arguments(&lower_case)? {
            Some((name, arguments)) => FunctionCall::new(Callee::Named(name.into()), arguments),
            None => self.plain_arguments(name)?,
        };
        self.expect(")")?;
        if lower_case == "count" && call.arguments.is_empty() {
            return Err(syntax("write count(*) to count rows", &self.since(start)));
        }
        self.call_clauses(&mut call)?;
        call.seed.take_if(|_| self.is_stored);
        if matches!(&*lower_case, "percentile_cont" | "percentile_disc")
            && call.within_group.is_empty()
        {
            return Err(self.expected("`WITHIN GROUP`"));
        }
        Ok(self.node(ExpressionKind::Call(call), start))
    }

    fn plain_arguments(&mut self, name: &Name) -> Result<FunctionCall> {
        let mut call = FunctionCall::new(Callee::Named(name.clone()), vec![]);
        call.distinct = self.quantifier();
        if !self.sees(")") {
            call.arguments =
                self.list(|parser| parser.argument(name.eq_ignore_ascii_case("struct")))?;
        }
        call.ignore_nulls = self.choose(NULL_TREATMENTS).unwrap_or(false);
        Ok(call)
    }

    /// Takes `DISTINCT` or `ALL`, and says whether it was the first.
    pub(in crate::parser) fn quantifier(&mut self) -> bool {
        let is_column = self.sees_any_at(1, &[",", ")", "FROM", "AS"]);
        !is_column && self.choose(&[("DISTINCT", true), ("ALL", false)]).unwrap_or(false)
    }

    fn argument(&mut self, may_have_alias: bool) -> Result<Expression> {
        let start = self.position;
        self.refuse(&["TABLE ("])?;
        if self.sees_at(1, "=>") {
            let name = self.name()?;
            self.position += 1;
            let value = self.expression()?;
            return Ok(self.node(ExpressionKind::NamedArgument(name, value), start));
        }
        if may_have_alias { self.named_expression() } else { self.expression() }
    }

    fn call_clauses(&mut self, call: &mut FunctionCall) -> Result<()> {
        if self.eat("WITHIN GROUP") {
            self.expect("( ORDER BY")?;
            call.within_group = self.list(|parser| parser.ordering(Self::expression))?;
            self.expect(")")?;
        }
        if self.eat("FILTER ( WHERE") {
            call.filter = Some(self.expression()?);
            self.expect(")")?;
        }
        call.ignore_nulls |= self.choose(NULL_TREATMENTS).unwrap_or(false);
        if self.eat("OVER") {
            match self.window_name()? {
                Some(name) => call.over_named = Some(name),
                None => call.over = Some(self.window_spec()?),
            }
        }
        Ok(())
    }

    /// The function and its arguments, if they are written with keywords.
    fn special_arguments<'n>(
        &mut self,
        name: &'n str,
    ) -> Result<Option<(&'n str, Vec<Expression>)>> {
        let arguments = match name {
            "extract" if self.sees_at(1, "FROM") => self.unit_and_arguments("FROM")?,
            "timestampadd" | "timestampdiff" | "timediff" => self.unit_and_arguments(",")?,
            "dateadd" | "date_add" | "datediff" | "date_diff" if self.count_of(",") == 2 => {
                let name = if name.ends_with("add") { "timestampadd" } else { "timestampdiff" };
                return Ok(Some((name, self.unit_and_arguments(",")?)));
            }
            "position" if self.count_of("IN") == 1 && self.count_of(",") == 0 => {
                self.keyword_arguments(&["IN"], None)?
            }
            "substring" | "substr" if self.count_of("FROM") > 0 => {
                self.keyword_arguments(&["FROM"], Some("FOR"))?
            }
            "overlay" if self.count_of("PLACING") > 0 => {
                self.keyword_arguments(&["PLACING", "FROM"], Some("FOR"))?
            }
            "trim" if self.count_of("FROM") > 0 => return self.trim().map(Some),
            _ => return Ok(None),
        };
        Ok(Some((name, arguments)))
    }

    /// How often `word` stands between here and the closing parenthesis, outside any others.
    fn count_of(&self, word: &str) -> usize {
        let next = |&ahead: &usize| Some(self.past_parentheses(ahead).unwrap_or(ahead + 1));
        let inside = std::iter::successors(Some(0), next)
            .take_while(|&ahead| !matches!(self.spelling(ahead), ")" | ""));
        inside.filter(|&ahead| self.sees_at(ahead, word)).count()
    }

    /// A unit such as `DAY`, which becomes a string, and the arguments after it.
    fn unit_and_arguments(&mut self, separator: &str) -> Result<Vec<Expression>> {
        let start = self.position;
        let unit = self.name().map_err(|_| self.expected("a unit with no quotes, such as DAY"))?;
        let unit = self.string_literal(&*unit, start);
        self.expect(separator)?;
        Ok([vec![unit], self.list(Self::expression)?].concat())
    }

    /// Arguments with the `required` keywords between them, and perhaps one more after `last`.
    fn keyword_arguments(
        &mut self,
        required: &[&str],
        last: Option<&str>,
    ) -> Result<Vec<Expression>> {
        let mut arguments = vec![self.nested(Self::value)?];
        for keyword in required {
            self.expect(keyword)?;
            arguments.push(self.nested(Self::value)?);
        }
        if last.is_some_and(|last| self.eat_any(&[last, ","])) {
            arguments.push(self.nested(Self::value)?);
        }
        Ok(arguments)
    }

    fn trim(&mut self) -> Result<(&'static str, Vec<Expression>)> {
        let side = self.choose(&[("BOTH", "trim"), ("LEADING", "ltrim"), ("TRAILING", "rtrim")]);
        let arguments = match self.eat("FROM") {
            true => vec![self.nested(Self::value)?],
            false => self.keyword_arguments(&["FROM"], None)?,
        };
        Ok((side.unwrap_or("trim"), arguments))
    }
}
