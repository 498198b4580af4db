//! Comparisons of `char(n)` values, whose shorter side is first filled up with spaces.

use firesteel_core::{Result, Value};
use firesteel_functions::Function;

use super::rows::passed_on;
use super::{Analyzer, Rows, try_map};
use crate::expr::count_strings;
use crate::{Attribute, CharLengths, Expr, Named, PAD_CHARS};

/// Whether `function` compares its arguments with each other.
pub(super) fn is_comparison(function: &Function) -> bool {
    let names = ["=", "!=", "<", "<=", ">", ">=", "<=>", "between", "in"];
    !function.is_users && names.contains(&&*function.name)
}

impl Analyzer<'_> {
    /// Gives one length to `operands`, if each is a `char(n)` or a constant. As in Spark, the
    /// spaces of any other string count.
    pub(super) fn pad_operands(self, operands: Vec<Expr>) -> Result<Vec<Expr>> {
        let longest = longest(&operands);
        if longest.is_empty() {
            return Ok(operands);
        }
        let (lengths, data_type) = longest.to_literal();
        let lengths = Expr::literal(lengths, data_type);
        try_map(operands, |operand| match is_null(&operand) {
            true => Ok(operand),
            false => self.call(PAD_CHARS, vec![operand, lengths.clone()]),
        })
    }

    /// The same for each of `values` and the column of `rows` that it is looked up in.
    pub(super) fn pad_lookup(self, values: Vec<Expr>, rows: Rows) -> Result<(Vec<Expr>, Rows)> {
        let pairs = try_map(values.into_iter().zip(rows.scope.entries()), |(value, entry)| {
            let padded = self.pad_operands(vec![value, Expr::from(&entry.attribute)])?;
            let column = match &padded[1] {
                Expr::Column(_) => passed_on(entry.clone()),
                longer => {
                    let column = Named::new(entry.attribute.name.clone(), longer.clone());
                    (column.value, column.output.into())
                }
            };
            Ok((padded[0].clone(), column))
        })?;
        let (values, columns): (Vec<_>, Vec<_>) = pairs.into_iter().unzip();
        Ok((values, rows.project(columns)))
    }
}

impl Rows {
    /// The same values, in columns of these `lengths`.
    pub(super) fn with_char_lengths(self, lengths: &[CharLengths]) -> Self {
        let columns = self.attributes().into_iter().zip(lengths).map(|(column, lengths)| {
            let output = Attribute { char_lengths: lengths.clone(), ..(&column.to_field()).into() };
            (Expr::from(&column), output.into())
        });
        let scope = self.scope.clone();
        let hidden =
            scope.entries().iter().skip(lengths.len()).cloned().map(super::rows::passed_on);
        self.project(columns.chain(hidden))
    }
}

/// For each string in the type of the operands, the greatest length that any of them has.
fn longest(operands: &[Expr]) -> CharLengths {
    let (constants, others): (Vec<_>, Vec<_>) =
        operands.iter().filter(|it| !is_null(it)).partition(|it| it.as_literal().is_some());
    let declared: Vec<_> = others.iter().map(|operand| operand.char_lengths()).collect();
    let strings = declared.first().map_or(0, |lengths| lengths.as_slice().len());
    if strings == 0
        || !constants.iter().chain(&others).all(|it| count_strings(it.data_type()) == strings)
    {
        return CharLengths::default();
    }
    let texts = constants.iter().filter_map(|constant| constant.as_literal()?.as_str());
    let longest_text = texts.map(|text| text.chars().count() as i32).max().unwrap_or(0);
    let longest_at = |at: usize| {
        let longer = |most: i32, own: &CharLengths| Some(most.max((*own.as_slice().get(at)?)?));
        declared.iter().try_fold(longest_text, longer)
    };
    (0..strings).map(longest_at).collect()
}

fn is_null(operand: &Expr) -> bool {
    operand.as_literal() == Some(&Value::Null)
}
